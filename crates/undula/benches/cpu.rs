//! Times the CPU's positions and normals for 1,000,000 vertices. Prints `name milliseconds` lines.

use std::hint::black_box;
use std::time::Instant;

use undula::effects::catalogue;
use undula::glam::{Affine3A, Vec3};
use undula::mesh::{Mesh, Surface};
use undula::{Deformed, Error, Instance, Placement, Stack, Vertices};

fn median_ms(mut work: impl FnMut()) -> f64 {
    let time = |_| {
        let start = Instant::now();
        work();
        start.elapsed().as_secs_f64() * 1e3
    };
    let mut times: Vec<f64> = (0..31).map(time).collect();
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

fn main() -> Result<(), Error> {
    let mut mesh = Mesh::plane(999);
    mesh.transform(Affine3A::from_scale(Vec3::splat(10.0)));
    let (mut positions, mut normals) = (mesh.positions.clone(), mesh.normals.clone());
    let copy = median_ms(|| {
        black_box(&mut positions).copy_from_slice(&mesh.positions);
        black_box(&mut normals).copy_from_slice(&mesh.normals);
    });
    println!("copy {copy:.2}");

    let start = Instant::now();
    let surface = Surface::of(&mesh, &[])?;
    println!("prepare_surface {:.2}", start.elapsed().as_secs_f64() * 1e3);
    let vertices = Vertices { surface: Some(&surface), ..mesh.vertices() };
    for info in catalogue().filter(|info| info.kind == undula::Kind::Deform) {
        let stack = Stack { effects: vec![(info.create)()] };
        let instance = Instance::at_time(&stack, &Placement::new(mesh.bounds()), 0.3)?;
        let mut result = Ok(());
        let time = median_ms(|| {
            result =
                instance.deform(&vertices, Deformed { normals: Some(&mut normals), ..Deformed::new(&mut positions) });
        });
        result?;
        println!("{} {time:.2}", info.name);
    }
    Ok(())
}
