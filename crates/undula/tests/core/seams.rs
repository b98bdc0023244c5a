//! Hard edges, seams, parts and odd scales.

use undula::effects::{Extrude, Snow, Wave};
use undula::glam::{Affine3A, Quat, Vec3};
use undula::mesh::{Mesh, Part, Surface};
use undula::param::Value;
use undula::{Bounds, Deformed, Instance, Placement, Stack, Vertices};

use crate::samples::{all_variants, painted, shuffled_stacks};
use crate::{deformed, degrees_between, largest_gap};

fn assert_closed(before: &[Vec3], after: &[Vec3], stack: &Stack) {
    for (i, j) in (0..before.len()).flat_map(|i| (0..i).map(move |j| (i, j))) {
        if before[i].distance(before[j]) < 1e-6 {
            assert!(after[i].distance(after[j]) < 2e-5, "a crack at {} in {stack:?}", before[i]);
        }
    }
}

#[test]
fn vertices_that_start_together_end_together() {
    for stack in all_variants().into_iter().chain(shuffled_stacks(4, 12)) {
        for mesh in [Mesh::cube(), Mesh::sphere(6), Mesh::cylinder(7)] {
            assert_closed(&mesh.positions, &deformed(&mesh, &stack, Affine3A::IDENTITY, 0.7).positions, &stack);
        }
    }
}

#[test]
fn parts_with_their_own_transforms_move_as_one_mesh() {
    let whole = painted(Mesh::cube());
    let moved =
        Affine3A::from_scale_rotation_translation(Vec3::new(2.0, 0.5, 1.0), Quat::from_rotation_y(0.7), Vec3::X);
    let faces = |range: std::ops::Range<usize>| Mesh {
        positions: whole.positions[range.clone()].to_vec(),
        normals: whole.normals[range.clone()].to_vec(),
        uvs: whole.uvs[range.clone()].to_vec(),
        colors: whole.colors[range.clone()].to_vec(),
        triangles: whole.triangles[..range.len() / 2].to_vec(),
        ..Mesh::default()
    };
    let (sides, mut lids) = (faces(0..16), faces(16..24));
    lids.transform(moved.inverse());
    let parts =
        [Part { mesh: &sides, object_from_mesh: Affine3A::IDENTITY }, Part { mesh: &lids, object_from_mesh: moved }];
    for stack in all_variants() {
        let mut joined = Vec::new();
        for (index, part) in parts.iter().enumerate() {
            let placement = Placement { object_from_mesh: part.object_from_mesh, ..Placement::default() };
            let instance = Instance::at_time(&stack, &placement, 0.7).unwrap();
            let surfaces = Surface::of_parts(&parts, &instance.fields()).unwrap();
            let mut out = part.mesh.positions.clone();
            instance
                .deform(&Vertices { surface: Some(&surfaces[index]), ..part.mesh.vertices() }, Deformed::new(&mut out))
                .unwrap();
            joined.extend(out);
        }
        assert!(largest_gap(&joined, &deformed(&whole, &stack, Affine3A::IDENTITY, 0.7).positions) < 1e-5, "{stack:?}");
    }
}

#[test]
fn an_extruded_cube_keeps_flat_faces_and_hard_edges() {
    let extrude = Extrude { amount: Some(0.3), ..Extrude::default() };
    for (stack, layers) in
        [(Stack::new().with(extrude.clone()), 1.0), (Stack::new().with(extrude.clone()).with(extrude), 2.0)]
    {
        let (cube, grown) = (Mesh::cube(), deformed(&Mesh::cube(), &stack, Affine3A::IDENTITY, 0.0));
        assert!((grown.bounds().size() - (1.0 + layers * 0.6 / 3f32.sqrt())).abs() < 1e-5);
        assert!(largest_gap(&grown.normals, &cube.normals) < 1e-5);
    }
}

fn under_rotated_parent(scale: Vec3) -> Affine3A {
    Affine3A::from_rotation_translation(
        Quat::from_rotation_z(0.5) * Quat::from_rotation_x(0.3),
        Vec3::new(0.1, 0.0, 0.1),
    ) * Affine3A::from_scale(scale)
}

#[test]
fn world_effects_match_the_mesh_with_the_scale_applied() {
    let snow = Snow { depth: Some(0.1), ..Snow::default() };
    let wave = Wave { amplitude: Some(0.1), frequency: Some(3.0), ..Wave::default() };
    let extrude = Extrude { amount: Some(0.1), ..Extrude::default() };
    let stacks = [Stack::new().with(snow.clone()), Stack::new().with(extrude), Stack::new().with(wave).with(snow)];
    for mut stack in stacks {
        stack.effects.iter_mut().for_each(|effect| effect.assign("space", Value::Choice("world")).unwrap());
        for scale in [Vec3::new(3.0, 0.4, 1.0), Vec3::new(-2.0, 1.0, 0.5), Vec3::splat(-1.0)] {
            for mesh in [Mesh::cube(), Mesh::sphere(48)] {
                let mut applied = mesh.clone();
                applied.transform(under_rotated_parent(scale));
                let live = deformed(&mesh, &stack, under_rotated_parent(scale), 0.7);
                let baked = deformed(&applied, &stack, Affine3A::IDENTITY, 0.7);
                assert!(largest_gap(&live.positions, &baked.positions) < 1e-4, "{scale} in {stack:?}");
                let errors = live.normals.iter().zip(&baked.normals).map(|(a, b)| degrees_between(*a, *b));
                assert!(errors.sum::<f32>() < mesh.normals.len() as f32, "{scale} in {stack:?}");
            }
        }
    }
}

#[test]
fn extrusion_goes_outward_under_a_mirroring() {
    for space in [undula::Space::Object, undula::Space::World] {
        let stack = Stack::new().with(Extrude { amount: Some(0.25), space, ..Extrude::default() });
        let out = deformed(&Mesh::sphere(8), &stack, Affine3A::from_scale(Vec3::new(-1.0, 1.0, 1.0)), 0.0);
        assert!(out.positions.iter().zip(&out.normals).all(|(p, n)| p.abs_diff_eq(n * 0.75, 5e-3)));
    }
}

#[test]
fn a_zero_scale_gives_no_nan_and_still_takes_snow() {
    for stack in all_variants().into_iter().chain(shuffled_stacks(8, 2)) {
        for scale in [Vec3::new(2.0, 0.0, 1.0), Vec3::X, Vec3::ZERO] {
            let out = deformed(&Mesh::sphere(5), &stack, under_rotated_parent(scale), 0.7);
            assert!(out.colors.iter().chain(&out.tangents).all(|v| v.is_finite()), "{stack:?}");
        }
    }
    let stack = Stack::new().with(Snow { depth: Some(0.1), ..Snow::default() });
    let out = deformed(&Mesh::plane(2), &stack, Affine3A::from_scale(Vec3::new(2.0, 0.0, 1.0)), 0.0);
    assert!(Bounds::around(out.positions).min.abs_diff_eq(Vec3::new(-1.0, 0.2, -0.5), 1e-6));
}
