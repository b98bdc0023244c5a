//! Queries, against deforming the whole mesh and searching it in `f64`.

use undula::Stack;
use undula::effects::{Bend, Clip, Gerstner, Rug, Wave};
use undula::glam::{Affine3A, DMat3, Quat, Vec3};
use undula::mesh::{Mesh, Ray};
use undula::query::Probe;

use crate::samples::{all_variants, painted, shuffled_stacks, transform, vector};
use crate::{deformed, degrees_between};

/// The distance to the first hit, and whether it is so near an edge that another triangle may count.
fn brute_force(mesh: &Mesh, ray: Ray) -> (Option<f32>, bool) {
    let (mut nearest, mut is_marginal) = (None::<f32>, false);
    for &triangle in &mesh.triangles {
        let [a, b, c] = mesh.corners(triangle).map(Vec3::as_dvec3);
        let solved = DMat3::from_cols(b - a, c - a, -ray.direction.as_dvec3()).inverse() * (ray.origin.as_dvec3() - a);
        let margin = solved.x.min(solved.y).min(1.0 - solved.x - solved.y);
        is_marginal |= margin.abs() < 5e-3;
        nearest =
            nearest.into_iter().chain((margin >= 0.0 && solved.z >= 0.0).then_some(solved.z as f32)).reduce(f32::min);
    }
    (nearest, is_marginal)
}

#[test]
fn rays_and_heights_match_the_whole_deformed_mesh_for_every_effect() {
    let (mut random, mut hits) = (fastrand::Rng::with_seed(1), 0);
    for stack in all_variants().into_iter().chain(shuffled_stacks(3, 10)) {
        for mesh in [Mesh::plane(14), Mesh::sphere(8)].map(painted) {
            let placed = transform(&mut random);
            let (probe, whole) =
                (Probe::at_time(&stack, mesh.clone(), placed, 0.7).unwrap(), deformed(&mesh, &stack, placed, 0.7));
            assert_eq!(probe.mesh().unwrap().positions, whole.positions);
            for _ in (0..12).filter(|_| !probe.instance().program().discards()) {
                let (target, direction) = (vector(&mut random) * 0.5, vector(&mut random).normalize());
                let (ray, down) = (
                    Ray { origin: target - direction * 3.0, direction },
                    Ray { origin: target.with_y(9.0), direction: Vec3::NEG_Y },
                );
                let answers =
                    [probe.cast_ray(ray).map(|hit| hit.distance), probe.height_at(target).map(|height| 9.0 - height)];
                for (answer, (expected, is_marginal)) in
                    answers.into_iter().zip([ray, down].map(|ray| brute_force(&whole, ray)))
                {
                    let gap = (answer.unwrap_or(-1.0) - expected.unwrap_or(-1.0)).abs();
                    assert!(is_marginal || gap < 1e-4, "{answer:?} for {expected:?} in {stack:?}");
                    hits += usize::from(expected.is_some());
                }
            }
        }
    }
    assert!(hits > 3000, "only {hits} hits");
}

#[test]
fn a_ray_hits_the_bulge_and_misses_where_the_cloth_was() {
    let stack = Stack::new().with(Rug { radius: Some(0.3), height: Some(0.2), ..Rug::default() });
    let rug = Probe::at_time(&stack, Mesh::plane(60), Affine3A::IDENTITY, 0.0).unwrap();
    let side = rug.cast_ray(Ray { origin: Vec3::new(-2.0, 0.1, 0.0), direction: Vec3::X }).unwrap();
    assert!(side.position.abs_diff_eq(Vec3::new(-0.2, 0.1, 0.0), 1e-3) && side.normal.x < -0.5);
    assert_eq!(rug.cast_ray(Ray { origin: Vec3::Y * 0.05, direction: Vec3::NEG_Y }), None);
}

#[test]
fn heights_hold_where_waves_move_water_sideways() {
    let placed = Affine3A::from_scale_rotation_translation(
        Vec3::new(30.0, 2.0, -20.0),
        Quat::from_rotation_y(0.7),
        Vec3::new(5.0, 1.0, 3.0),
    );
    let stack = Stack::new().with(Gerstner { steepness: 0.95, ..Gerstner::default() });
    let sea = Probe::at_time(&stack, Mesh::plane(64), placed, 0.7).unwrap();
    let whole = sea.mesh().unwrap();
    for &triangle in whole.triangles.iter().step_by(7) {
        let middle = whole.corners(triangle).into_iter().sum::<Vec3>() / 3.0;
        let normal = triangle.iter().map(|&vertex| whole.normals[vertex as usize]).sum();
        let found = sea.surface_at(middle.with_y(-50.0)).unwrap();
        assert!(found.position.abs_diff_eq(middle, 1e-4) && degrees_between(found.normal, normal) < 0.1, "{middle}");
    }
    assert_eq!(sea.height_at(Vec3::X * 100.0), None);
}

#[test]
fn a_rolled_sheet_gives_its_top_layer() {
    let roll = Stack::new().with(Bend { angle: 355.0, ..Bend::default() });
    let height = Probe::at_time(&roll, Mesh::plane(100), Affine3A::IDENTITY, 0.0).unwrap().height_at(Vec3::X * 0.05);
    assert!((height.unwrap() - 0.3147).abs() < 1e-3, "{height:?}");
}

#[test]
fn a_ray_passes_through_what_is_clipped() {
    let stack = Stack::new().with(Clip { normal: Vec3::NEG_Y, point: Vec3::Y * 0.1, ..Clip::default() });
    let cube = Probe::at_time(&stack, Mesh::cube(), Affine3A::IDENTITY, 0.0).unwrap();
    let level =
        |y| cube.cast_ray(Ray { origin: Vec3::new(0.1, y, 2.0), direction: Vec3::NEG_Z }).map(|hit| hit.distance);
    assert_eq!([level(0.11), level(0.09), cube.height_at(Vec3::X * 0.1)], [None, Some(1.5), Some(-0.5)]);
}

#[test]
fn a_point_at_rest_is_found_where_it_is_drawn() {
    let (mesh, mut random) = (Mesh::sphere(12), fastrand::Rng::with_seed(2));
    let probe = Probe::at_time(&Stack::new().with(Wave::default()), mesh.clone(), transform(&mut random), 0.7).unwrap();
    let whole = probe.mesh().unwrap();
    for (i, &rest) in mesh.positions.iter().enumerate() {
        let found = probe.deformed_point(rest * 1.3).unwrap();
        assert!(
            found.position.abs_diff_eq(whole.positions[i], 1e-5)
                && degrees_between(found.normal, whole.normals[i]) < 0.1
        );
    }
}
