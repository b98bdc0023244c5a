//! The time that a mirror adds to a frame, against a full-screen second camera as in Bevy's own mirror example.

use bevy::camera::RenderTarget;
use bevy::math::reflection_matrix;
use bevy::prelude::*;
use bevy_undula::headless::{Headless, HeadlessError};
use bevy_undula::prelude::*;

use crate::rig;

const OBJECTS: usize = 1000;
const FOV: f32 = std::f32::consts::FRAC_PI_4;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    None,
    SecondCamera,
    Undula,
}

/// The camera stands in a cloud of objects, and looks a little askew at a wall mirror that covers `share` of the screen.
fn start(kind: Kind, share: f32, shadows: bool, waves: bool) -> Result<Headless, HeadlessError> {
    let eye = Transform::from_xyz(0.6, 0.3, 6.0).looking_at(Vec3::ZERO, Vec3::Y);
    let (mut app, size) = rig::stage(eye, shadows)?;
    let picture = app.add_target(size)?;
    let world = app.world_mut();
    let mut random = fastrand::Rng::with_seed(1);
    let (ball, paint) = (
        world.add_asset::<Mesh>(Sphere::new(0.17).mesh().uv(16, 10)),
        world.add_asset::<StandardMaterial>(Color::WHITE),
    );
    for _ in 0..OBJECTS {
        let place = Vec3::new(random.f32() * 24.0 - 12.0, random.f32() * 14.0 - 7.0, 0.5 + random.f32() * 14.0);
        world.spawn((Mesh3d(ball.clone()), MeshMaterial3d(paint.clone()), Transform::from_translation(place)));
    }

    let aspect = size.x as f32 / size.y as f32;
    let screen = Vec2::new(aspect, 1.0) * (FOV / 2.0).tan() * eye.translation.length();
    let half_size = screen * if share < 1.0 { share.sqrt() } else { 1.3 };
    // The example looks the picture up by screen position. By UV it costs the same.
    let emissive_texture = (kind == Kind::SecondCamera).then(|| picture.clone());
    let silver =
        StandardMaterial { base_color: Color::BLACK, emissive: LinearRgba::WHITE * 0.1, emissive_texture, ..default() };
    let pane = (
        Mesh3d(world.add_asset(Plane3d::new(Vec3::Z, half_size))),
        MeshMaterial3d::<StandardMaterial>(world.add_asset(silver)),
    );
    let mut pane = world.spawn(pane);
    if waves {
        let wave = Ripple { amplitude: Some(0.02), wavelength: Some(2.0), ..default() };
        pane.insert(Effects::new().with(wave));
    }
    if kind == Kind::Undula {
        pane.insert(Mirror::default());
    } else if kind == Kind::SecondCamera {
        let near_clip_plane = (eye.rotation.inverse() * Vec3::NEG_Z).extend(-eye.translation.z);
        world.spawn((
            Camera3d::default(),
            Camera { order: -1, invert_culling: true, ..default() },
            RenderTarget::from(picture),
            Transform::from_matrix(Mat4::from_mat3a(reflection_matrix(Vec3::Z)) * eye.to_matrix()),
            Projection::from(PerspectiveProjection { near_clip_plane, ..default() }),
        ));
    }
    app.draw(0.0)?;
    Ok(app)
}

/// Prints the times that a second camera and a mirror add.
pub fn compare(name: &str, share: f32, shadows: bool) -> Result<(), HeadlessError> {
    if rig::is_chosen(name) {
        let start = |kind| start(kind, share, shadows, false);
        let mut apps = [start(Kind::None)?, start(Kind::SecondCamera)?, start(Kind::Undula)?];
        let [plain, baseline, undula] = rig::median_frames(&mut apps)?;
        rig::print(name, baseline - plain, undula - plain, &apps[0]);
    }
    Ok(())
}

/// Prints the times that a mirror adds to a flat pane and to a waving one.
pub fn compare_waves(name: &str, share: f32) -> Result<(), HeadlessError> {
    if rig::is_chosen(name) {
        let start = |kind, waves| start(kind, share, false, waves);
        let mut apps = [
            start(Kind::None, false)?,
            start(Kind::Undula, false)?,
            start(Kind::None, true)?,
            start(Kind::Undula, true)?,
        ];
        let [flat, flat_mirror, waving, waving_mirror] = rig::median_frames(&mut apps)?;
        rig::print(name, flat_mirror - flat, waving_mirror - waving, &apps[0]);
    }
    Ok(())
}
