//! Times preparing a vessel, in milliseconds, and one step of a moving bottle, in nanoseconds. Prints `name time unit` lines.

use std::hint::black_box;
use std::time::Instant;

use undula::Error;
use undula::glam::{Affine3A, Quat, Vec2, Vec3};
use undula::liquid::{Cavity, Contents, EARTH_GRAVITY, Interior, Lens, Liquid, Vessel};
use undula::mesh::{Mesh, Part};

/// A vase of about `triangles` triangles: closed, or with an open mouth and thick walls.
fn vase(triangles: usize, is_open: bool) -> Mesh {
    let side = (triangles as f32 / 2.0).sqrt() as usize;
    let rings = if is_open { side / 2 } else { side };
    let outside = (0..rings)
        .map(|ring| 1.0 - ring as f32 / (rings - 1) as f32)
        .map(|y| Vec2::new(0.2 + 0.12 * (5.0 * y).sin(), y) * 0.25);
    let inside =
        outside.clone().rev().map(|point| point * Vec2::new(0.85, 0.95) + Vec2::Y * 0.0125).filter(|_| is_open);
    let top = Vec2::Y * if is_open { 0.0125 } else { 0.25 };
    Mesh::turned(&[top].into_iter().chain(inside).chain(outside).chain([Vec2::ZERO]).collect::<Vec<_>>(), side as u32)
}

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

fn seconds<T>(work: impl FnOnce() -> T) -> f64 {
    let start = Instant::now();
    black_box(work());
    start.elapsed().as_secs_f64()
}

/// The seconds that it takes to fit the higher modes to a vessel, which is done for each frame that draws them.
fn waves(vessel: &Vessel) -> f64 {
    let mut contents = Contents::default();
    let mut times = Vec::new();
    for frame in 0..200 {
        let pose = Affine3A::from_translation(Vec3::X * 0.05 * (frame as f32 * 0.25).sin());
        contents.step(vessel, &Liquid::default(), pose, EARTH_GRAVITY, 1.0 / 60.0);
        times.push(seconds(|| contents.waves(vessel)));
    }
    median(times)
}

fn main() -> Result<(), Error> {
    const BOTTLES: usize = 10_000;
    for (name, is_open) in [("closed", false), ("open", true)] {
        let mesh = vase(5000, is_open);
        let times = (0..9).map(|_| seconds(|| Vessel::of(&mesh, &Liquid::default()))).collect();
        println!("prepare_{name}_{}_triangles {:.1} ms", mesh.triangles.len(), median(times) * 1e3);
    }
    let mesh = vase(5000, true);
    let parts = [Part { mesh: &mesh, object_from_mesh: Affine3A::IDENTITY }];
    let times = (0..9).map(|_| seconds(|| Lens::new(&parts, Interior::Hollow(Cavity::Auto, None)))).collect();
    println!("lens_{}_triangles {:.1} ms", mesh.triangles.len(), median(times) * 1e3);
    println!("waves_of_a_hard_shake {:.0} ns", waves(&Vessel::of(&mesh, &Liquid::default())?) * 1e9);
    for triangles in [200, 5000, 200_000] {
        let vessel = Vessel::of(&vase(triangles, false), &Liquid::default())?;
        let liquids: Vec<Liquid> =
            (0..BOTTLES).map(|i| Liquid { fill: (i as f32 * 0.618).fract(), ..Liquid::default() }).collect();
        let mut bottles = vec![Contents::default(); BOTTLES];
        let frame =
            |frame: usize| {
                let pose = |i: usize| {
                    let swing = (frame as f32 * 0.15 + i as f32).sin();
                    Affine3A::from_rotation_translation(
                        Quat::from_rotation_y(i as f32) * Quat::from_rotation_z(i as f32 * 0.37 + swing * 0.3),
                        Vec3::X * swing * 0.05,
                    )
                };
                let poses: Vec<Affine3A> = (0..BOTTLES).map(pose).collect();
                seconds(|| {
                    bottles.iter_mut().zip(&liquids).zip(poses).for_each(|((bottle, liquid), pose)| {
                        bottle.step(&vessel, liquid, pose, EARTH_GRAVITY, 1.0 / 60.0)
                    })
                })
            };
        println!("step_{triangles}_triangles {:.0} ns", median((0..101).map(frame).collect()) * 1e9 / BOTTLES as f64);
    }
    Ok(())
}
