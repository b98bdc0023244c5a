//! Starts apps and times their frames.

use std::time::Instant;

use bevy::camera::RenderTarget;
use bevy::log::LogPlugin;
use bevy::prelude::*;
use bevy::render::renderer::RenderAdapterInfo;
use bevy::winit::WinitPlugin;
use bevy_undula::headless::{Headless, HeadlessError};

/// An app with a camera and a sun, and the size of its picture.
pub fn stage(eye: Transform, shadows: bool) -> Result<(Headless, UVec2), HeadlessError> {
    let mut app = Headless::new(DefaultPlugins.build().disable::<WinitPlugin>().disable::<LogPlugin>(), |app| {
        app.add_plugins((
            MaterialPlugin::<crate::waves::Extended>::default(),
            bevy_water::material::WaterMaterialPlugin,
        ));
    })?;
    let size = if is_software(&app) { UVec2::new(640, 360) } else { UVec2::new(1920, 1080) };
    let target = app.add_target(size)?;
    app.world_mut().spawn((Camera3d::default(), RenderTarget::from(target), eye));
    app.world_mut().spawn((
        DirectionalLight { shadow_maps_enabled: shadows, ..default() },
        Transform::from_xyz(-1.0, 2.0, 1.0).looking_at(Vec3::ZERO, Vec3::Y),
    ));
    Ok((app, size))
}

/// Places for `count` objects, in a square that fills the view.
pub fn places(count: usize) -> impl Iterator<Item = Transform> {
    let side = (count as f32).sqrt().ceil() as usize;
    let cell = 10.0 / side as f32;
    (0..count).map(move |i| {
        let [x, z] = [i % side, i / side].map(|step| (step as f32 + 0.5) * cell - 5.0);
        Transform::from_xyz(x, 0.0, z).with_scale(Vec3::splat(cell * 0.8))
    })
}

pub fn is_software(app: &App) -> bool {
    app.world().resource::<RenderAdapterInfo>().device_type == wgpu::DeviceType::Cpu
}

pub fn is_chosen(name: &str) -> bool {
    let mut parts = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).peekable();
    parts.peek().is_none() || parts.any(|part| name.contains(&part))
}

/// In milliseconds. The apps run in turns, so that a busy machine slows them alike.
pub fn median_frames<const N: usize>(apps: &mut [Headless; N]) -> Result<[f64; N], HeadlessError> {
    median_frames_within(apps, 8.0)
}

pub fn median_frames_within<const N: usize>(apps: &mut [Headless; N], seconds: f64) -> Result<[f64; N], HeadlessError> {
    let mut times = [(); N].map(|()| Vec::new());
    let (most, begun) = (if is_software(&apps[0]) { 41 } else { 301 }, Instant::now());
    while times[0].len() < 5 || (times[0].len() < most && begun.elapsed().as_secs_f64() < seconds) {
        for (app, times) in apps.iter_mut().zip(&mut times) {
            let start = Instant::now();
            app.step(1.0 / 60.0)?;
            times.push(start.elapsed().as_secs_f64() * 1e3);
        }
    }
    Ok(times.map(|mut times| {
        times.sort_by(f64::total_cmp);
        times[times.len() / 2]
    }))
}

pub fn print(name: &str, peer: f64, undula: f64, app: &App) {
    println!("{name} {peer:.2} {undula:.2} {}", app.world().resource::<RenderAdapterInfo>().name);
}
