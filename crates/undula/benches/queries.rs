//! Times heights and rays on a mesh of 100,000 triangles. Prints `name nanoseconds peer_nanoseconds` lines.
//!
//! A ray's peer deforms the whole mesh and then tries every triangle.

use std::hint::black_box;
use std::time::Instant;

use undula::effects::{Gerstner, Noise, Rug, Twist, Wave};
use undula::glam::{Affine3A, Vec3};
use undula::mesh::{Mesh, Ray};
use undula::query::Probe;
use undula::{Deformed, Error, Stack, Vertices};

/// The median of several rounds, for each of `count` seeded points.
fn nanoseconds<T>(count: usize, mut ask: impl FnMut(Vec3) -> T) -> f64 {
    let mut random = fastrand::Rng::with_seed(1);
    let points: Vec<Vec3> = (0..count).map(|_| Vec3::new(random.f32() - 0.5, 0.0, random.f32() - 0.5) * 0.8).collect();
    let round = |_| {
        let start = Instant::now();
        points.iter().for_each(|&point| drop(black_box(ask(point))));
        start.elapsed().as_secs_f64() * 1e9 / count as f64
    };
    let mut times: Vec<f64> = (0..7).map(round).collect();
    times.sort_by(f64::total_cmp);
    times[3]
}

fn main() -> Result<(), Error> {
    let [sheet, ball] = [Mesh::plane(224), Mesh::sphere(159)];
    let cases = [
        ("wave", Stack::new().with(Wave::default()), &sheet),
        ("gerstner", Stack::new().with(Gerstner::default()), &sheet),
        ("rug", Stack::new().with(Rug::default()), &sheet),
        ("twist", Stack::new().with(Twist::default()), &ball),
        ("noise", Stack::new().with(Noise::default()), &ball),
    ];
    for (name, stack, mesh) in cases {
        let probe = Probe::at_time(&stack, mesh.clone(), Affine3A::from_translation(Vec3::Y * 0.01), 0.3)?;
        if std::ptr::eq(mesh, &sheet) {
            println!("height_{name} {:.0} 0", nanoseconds(20_000, |point| probe.height_at(point)));
        }
        let origin = Vec3::new(0.6, 1.5, 1.2);
        let toward = |point: Vec3| Ray { origin, direction: (point - origin).normalize() };
        let (mut moved, vertices) =
            (mesh.positions.clone(), Vertices { surface: probe.body().surface(), ..mesh.vertices() });
        let whole = nanoseconds(20, |point| {
            let ray = toward(point);
            probe.instance().deform(&vertices, Deformed::new(&mut moved)).ok()?;
            let hits =
                mesh.triangles.iter().filter_map(|triangle| ray.hit(triangle.map(|vertex| moved[vertex as usize])));
            hits.map(|hit| hit.0).reduce(f32::min)
        });
        println!("ray_{name} {:.0} {whole:.0}", nanoseconds(500, |point| probe.cast_ray(toward(point))));
    }
    Ok(())
}
