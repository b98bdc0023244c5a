//! Where the camera stands, so that a scene of any size fills the picture.

use anyhow::Result;
use bevy::prelude::*;
use undula::Bounds;
use undula_io::Scene;
use undula_io::scene::View;

/// The share of the picture's width or height that a framed scene fills.
const FILL: f32 = 0.78;

/// What holds for the whole animation.
pub struct Framing {
    /// Around everything.
    pub bounds: Bounds,
    /// Half the diagonal of `bounds`; never zero.
    pub radius: f32,
    /// The camera, if the scene leaves its position open.
    automatic: Eye,
}

#[derive(Clone, Copy)]
pub struct Eye {
    pub transform: Transform,
    /// To what it looks at.
    pub distance: f32,
}

impl Eye {
    pub fn target(&self) -> Vec3 {
        self.transform.translation + self.transform.forward() * self.distance
    }

    pub fn looking(position: Vec3, target: Vec3) -> Self {
        let forward = (target - position).normalize_or(Vec3::NEG_Z);
        // Straight down, the top of the picture is −Z, as on a map.
        let up = if forward.xz().length() < 1e-5 { Vec3::Z * forward.y } else { Vec3::Y };
        Eye {
            transform: Transform::from_translation(position).looking_to(forward, up),
            distance: position.distance(target),
        }
    }
}

impl Framing {
    pub fn new(scene: &Scene, aspect: f32) -> Result<Self> {
        let boxes = scene.extents()?;
        let bounds = Bounds::of_all(boxes.iter().copied());
        let radius = Some(bounds.extent().length() / 2.0).filter(|radius| radius.is_normal()).unwrap_or(1.0);

        // From the front right, and from higher up the flatter the scene is.
        let flatness = 1.0 - (bounds.extent().y / radius).min(1.0);
        let turn = Quat::from_euler(EulerRot::YXZ, 40f32.to_radians(), -(20.0 + 18.0 * flatness).to_radians(), 0.0);
        let fixed_target = scene.view.target.as_ref().map(|target| target.at(0.0));
        let origin = fixed_target.unwrap_or(bounds.center());
        let view_from_world = bevy::math::Affine3A::from_rotation_translation(turn, origin).inverse();
        let corners =
            || boxes.iter().flat_map(|bounds| bounds.corners()).map(|at| view_from_world.transform_point3(at));
        let slopes = Vec2::new(aspect, 1.0) * (scene.view.fov.at(0.0).to_radians() / 2.0).tan() * FILL;
        // How far each pair of the view's sides must reach at depth 0 to hold all corners.
        let reach = |sign: f32| {
            corners().fold(Vec2::NEG_INFINITY, |reach, corner| reach.max(corner.xy() * sign + slopes * corner.z))
        };
        let (high, low) = (reach(1.0), reach(-1.0));
        let shift = if fixed_target.is_some() { Vec2::ZERO } else { (high - low) / 2.0 };
        let distance = ((high - shift).max(low + shift) / slopes).max_element().max(radius * 0.1);
        let automatic = Eye::looking(origin + turn * shift.extend(distance), origin + turn * shift.extend(0.0));
        Ok(Framing { bounds, radius, automatic })
    }

    pub fn eye(&self, view: &View, time: f64) -> Eye {
        let target = view.target.as_ref().map(|target| target.at(time));
        match (&view.position, target) {
            (Some(position), _) => Eye::looking(position.at(time), target.unwrap_or(self.bounds.center())),
            (None, Some(target)) => Eye::looking(self.automatic.transform.translation, target),
            (None, None) => self.automatic,
        }
    }

    /// A depth beyond the scene and its ground.
    pub fn far(&self, eye: Eye) -> f32 {
        eye.transform.translation.distance(self.bounds.center()) + 8.0 * self.radius
    }
}
