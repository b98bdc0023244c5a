//! Times the CPU's positions and normals, for every effect. Prints `name grid_ms ball_ms small_us` lines.
//!
//! The grid and the ball have 1,000,000 vertices, and the small mesh 100. The ball is turned and unevenly scaled, so
//! that none of its numbers are the zeros that a flat grid at the origin is full of.

use std::hint::black_box;
use std::time::Instant;

use undula::effects::{Noise, Twist, Wave, catalogue};
use undula::glam::{Affine3A, Quat, Vec3};
use undula::mesh::{Mesh, Surface};
use undula::{Deformed, Error, Instance, Kind, Placement, Stack, Vertices};

fn median_ms(mut work: impl FnMut()) -> f64 {
    let time = |_| {
        let start = Instant::now();
        work();
        start.elapsed().as_secs_f64() * 1e3
    };
    let mut times: Vec<f64> = (0..21).map(time).collect();
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

struct Subject {
    mesh: Mesh,
    surface: Surface,
    placement: Placement,
    out: [Vec<Vec3>; 2],
    /// Runs for each timing; a thousand make milliseconds microseconds.
    repeats: usize,
}

impl Subject {
    fn new(mut mesh: Mesh, world_from_object: Affine3A, repeats: usize) -> Result<Self, Error> {
        mesh.transform(Affine3A::from_scale(Vec3::splat(10.0)));
        mesh.colors = mesh.uvs.iter().map(|uv| uv.extend(0.0).extend(1.0)).collect();
        let (surface, out) =
            (Surface::of(&mesh, &[undula::mesh::Field::Color(0)])?, [mesh.positions.clone(), mesh.normals.clone()]);
        Ok(Subject {
            placement: Placement { world_from_object, ..Placement::new(mesh.bounds()) },
            mesh,
            surface,
            out,
            repeats,
        })
    }

    fn time(&mut self, stack: Option<&Stack>) -> Result<f64, Error> {
        let instance = stack.map(|stack| Instance::at_time(stack, &self.placement, 0.3)).transpose()?;
        let (vertices, [positions, normals]) =
            (Vertices { surface: Some(&self.surface), ..self.mesh.vertices() }, &mut self.out);
        let mut run = || match &instance {
            Some(instance) => {
                instance.deform(&vertices, Deformed { normals: Some(normals), ..Deformed::new(positions) })
            }
            None => {
                black_box(&mut *positions).copy_from_slice(vertices.positions);
                black_box(&mut *normals).copy_from_slice(vertices.normals);
                Ok(())
            }
        };
        run()?;
        Ok(median_ms(|| (0..self.repeats).for_each(|_| drop(run()))))
    }
}

fn main() -> Result<(), Error> {
    let askew = Affine3A::from_scale_rotation_translation(
        Vec3::new(1.2, 0.9, 1.0),
        Quat::from_scaled_axis(Vec3::new(0.3, 0.5, 0.2)),
        Vec3::X,
    );
    let mut subjects = [
        Subject::new(Mesh::plane(999), Affine3A::IDENTITY, 1)?,
        Subject::new(Mesh::sphere(706), askew, 1)?,
        Subject::new(Mesh::plane(9), askew, 1000)?,
    ];
    let mut cases = vec![
        ("copy", None),
        ("wave+noise+twist", Some(Stack::new().with(Wave::default()).with(Noise::default()).with(Twist::default()))),
    ];
    for info in catalogue().filter(|info| info.kind != Kind::Color) {
        let mut stack = if info.kind == Kind::Mask { Stack::new().with(Wave::default()) } else { Stack::new() };
        stack.effects.push((info.create)());
        cases.push((info.name, Some(stack)));
    }
    let only: Vec<String> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    for (name, stack) in cases.iter().filter(|case| only.is_empty() || only.iter().any(|only| only == case.0)) {
        let [grid, ball, small] = subjects.each_mut().map(|subject| subject.time(stack.as_ref()));
        println!("{name} {:.2} {:.2} {:.2}", grid?, ball?, small?);
    }
    let [grid, ball, small] = subjects.map(|subject| {
        let start = Instant::now();
        Surface::of(&subject.mesh, &[]).map(|_| start.elapsed().as_secs_f64() * 1e3 * subject.repeats as f64)
    });
    println!("Surface::of {:.2} {:.2} {:.2}", grid?, ball?, small?);
    Ok(())
}
