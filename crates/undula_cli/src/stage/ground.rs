//! A floor that takes shadows and has no edge: it fades into the background.

use bevy::light::NotShadowCaster;
use bevy::prelude::*;
use bevy_undula::Effects;
use undula::param::Rgba;
use undula::{Effect, Pixel, effect};
use undula_io::scene::View;

use super::OnStage;
use super::framing::Framing;

/// The floor's radius, in radii of the scene.
const REACH: f32 = 3.6;

effect! {
    /// Turns from lit surface at the centre to a flat colour at the rim.
    struct Fade as "fade", Color in Object {
        /// The colour at the rim.
        background: Rgba = Rgba::WHITE;
    }
}

impl Effect for Fade {
    fn shade(fade: &Self::Traced, pixel: &mut Pixel) {
        let lit = 1.0 - (pixel.position.length() / pixel.object.size).smoothstep(0.0, 0.5);
        // Squared, because the eye sees the last few percent of light as a rim.
        pixel.color = pixel.color * (lit * lit);
        pixel.emission = fade.background.rgb * (1.0 - lit * lit);
    }
}

pub fn spawn(world: &mut World, view: &View, framing: &Framing) -> Option<Entity> {
    let material = StandardMaterial {
        base_color: bevy_undula::to_color(view.ground?),
        perceptual_roughness: 1.0,
        reflectance: 0.0,
        ..default()
    };
    let material = world.resource_mut::<Assets<StandardMaterial>>().add(material);
    let mesh = world.resource_mut::<Assets<Mesh>>().add(Plane3d::new(Vec3::Y, Vec2::ONE));
    Some(world.spawn((OnStage, Mesh3d(mesh), MeshMaterial3d(material), place(view, framing), NotShadowCaster)).id())
}

pub fn place(view: &View, framing: &Framing) -> Transform {
    let height = view.ground_under(framing.bounds);
    Transform::from_translation(framing.bounds.center().with_y(height)).with_scale(Vec3::splat(framing.radius * REACH))
}

pub fn set(mut ground: EntityWorldMut, view: &View, time: f64) {
    ground.insert(Effects::new().with(Fade { background: view.background.at(time), ..default() }));
}
