//! Times whole runs of the command against programs that do less. Prints `name peer_ms undula_ms` lines.
//!
//! The peers are this program again, with an argument.

#[path = "../src/stage/mod.rs"]
#[expect(dead_code, reason = "the studio's parts are not used here")]
mod stage;

use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};
use bevy::camera::RenderTarget;
use bevy::prelude::*;
use bevy::render::RenderPlugin;
use bevy::render::pipelined_rendering::PipelinedRenderingPlugin;
use bevy::render::render_resource::TextureFormat;
use bevy::render::view::screenshot::{Screenshot, save_to_disk};
use bevy::winit::WinitPlugin;
use undula_io::Scene;

const SCENE: &str = "ground = true\n[[object]]\nshape = 'sphere'\n[[object.effect]]\ntype = 'wave'\n";
const FRAMES: u32 = 120;

/// Bevy alone: a ball on a floor, with a sun, shadows and image-based light, saved as a picture.
fn minimal_bevy() {
    let windows =
        WindowPlugin { primary_window: None, exit_condition: bevy::window::ExitCondition::DontExit, ..default() };
    let plugins = stage::default_plugins().disable::<WinitPlugin>().disable::<PipelinedRenderingPlugin>().set(windows);
    let mut app = App::new();
    app.add_plugins(plugins.set(RenderPlugin { synchronous_pipeline_compilation: true, ..default() }));
    app.finish();
    app.cleanup();
    let world = app.world_mut();
    let target = world.add_asset::<Image>(Image::new_target_texture(960, 720, TextureFormat::Rgba8UnormSrgb, None));
    let sky = EnvironmentMapLight::solid_color(&mut world.resource_mut(), Color::WHITE);
    world.spawn((
        Camera3d::default(),
        RenderTarget::from(target.clone()),
        sky,
        Transform::from_xyz(1.2, 0.8, 1.4).looking_at(Vec3::ZERO, Vec3::Y),
    ));
    world.spawn((
        DirectionalLight { shadow_maps_enabled: true, ..default() },
        Transform::from_xyz(-1.0, 2.0, 1.0).looking_at(Vec3::ZERO, Vec3::Y),
    ));
    let paint = MeshMaterial3d::<StandardMaterial>(world.add_asset(Color::WHITE));
    for (mesh, height) in
        [(Sphere::new(0.5).mesh().uv(64, 32), 0.0), (Plane3d::new(Vec3::Y, Vec2::splat(3.0)).into(), -0.5)]
    {
        let mesh = Mesh3d(world.add_asset(mesh));
        world.spawn((mesh, paint.clone(), Transform::from_xyz(0.0, height, 0.0)));
    }
    // The first frames in which Bevy has all of this ready.
    (0..2).for_each(|_| app.update());
    app.world_mut().spawn(Screenshot::image(target)).observe(save_to_disk("peer.png"));
    while !Path::new("peer.png").exists() {
        app.update();
    }
}

/// The animation's frames, neither read back nor encoded.
fn frames_alone() -> Result<()> {
    let (scene, mut renderer) = (Scene::load(Path::new("scene.toml"), &default())?, stage::Renderer::new()?);
    let mut stage = stage::Stage::new(&mut renderer, &scene, UVec2::new(640, 480))?;
    (0..FRAMES).try_for_each(|frame| stage.draw(f64::from(frame) / 25.0))
}

fn milliseconds(program: impl AsRef<Path>, arguments: &str, runs: usize) -> Result<f64> {
    let run = |_| {
        let folder = tempfile::tempdir()?;
        std::fs::write(folder.path().join("scene.toml"), SCENE)?;
        let start = Instant::now();
        let output = Command::new(program.as_ref()).args(arguments.split(' ')).current_dir(&folder).output()?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        Ok(start.elapsed().as_secs_f64() * 1e3)
    };
    let mut times = (0..runs).map(run).collect::<Result<Vec<_>>>()?;
    times.sort_by(f64::total_cmp);
    Ok(times[runs / 2])
}

fn main() -> Result<()> {
    match std::env::args().nth(1).as_deref() {
        Some("minimal") => minimal_bevy(),
        Some("frames") => frames_alone()?,
        _ => {
            let own = std::env::current_exe()?;
            let undula = std::env::var_os("UNDULA").unwrap_or(env!("CARGO_BIN_EXE_undula").into());
            let [peer, picture] =
                [milliseconds(&own, "minimal", 5)?, milliseconds(&undula, "render scene.toml -o a.png", 5)?];
            println!("first_picture {peer:.0} {picture:.0}");
            let alone = milliseconds(&own, "frames", 1)?;
            for ending in ["gif", "mp4"] {
                let line = format!("render scene.toml --duration {} -o a.{ending}", f64::from(FRAMES) / 25.0);
                println!("{ending}_{FRAMES} {alone:.0} {:.0}", milliseconds(&undula, &line, 1)?);
            }
        }
    }
    Ok(())
}
