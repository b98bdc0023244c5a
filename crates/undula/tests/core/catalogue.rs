//! What every registered effect must pass. A new effect inherits all of it.

use undula::effects::{ManualWave, Rug, Wave, catalogue};
use undula::glam::{Affine3A, Vec3};
use undula::mesh::Mesh;
use undula::param::Value;
use undula::{Bounds, Instance, Mount, Placement, Program, Stack};

use crate::samples::{all_variants, alone, shuffled_stacks, transform, vector};
use crate::{deformed, deformed_by, degrees_between, largest_gap};

/// Compares normals and tangents with central differences, at seeded points with seeded normals.
fn check_against_finite_differences(stack: &Stack, random: &mut fastrand::Rng) {
    const STEP: f32 = 5e-4;
    const POINTS: usize = 400;
    let mut probes = Mesh::default();
    for _ in 0..POINTS {
        let (point, normal) =
            (vector(random) * Vec3::new(0.5, 0.05, 0.5), (vector(random) * 0.3 + Vec3::Y).normalize());
        let tangent = normal.any_orthonormal_vector();
        let across = normal.cross(tangent);
        probes.positions.extend([Vec3::ZERO, tangent, -tangent, across, -across].map(|offset| point + offset * STEP));
        probes.normals.extend([normal; 5]);
        probes.tangents.extend([tangent.extend(1.0); 5]);
        probes.uvs.extend([undula::glam::Vec2::ZERO; 5]);
    }
    let placement = Placement { world_from_object: transform(random), ..Placement::default() };
    let out = deformed_by(&probes, stack, &Instance::at_time(stack, &placement, 0.7).unwrap());
    let mut creased = 0;
    for (i, points) in out.positions.chunks(5).enumerate() {
        let [center, right, left, up, down] = points.try_into().unwrap();
        // A crease or a cliff between the probes has no derivative to compare with.
        if degrees_between(right - center, center - left).max(degrees_between(up - center, center - down)) > 0.9 {
            creased += 1;
            continue;
        }
        let normal_error = degrees_between(out.normals[5 * i], (right - left).cross(up - down));
        let tangent_error = degrees_between(out.tangents[5 * i].truncate(), right - left);
        assert!(normal_error < 0.5 && tangent_error < 0.5, "{normal_error}° and {tangent_error}° off in {stack:?}");
    }
    assert!(creased < POINTS / 10, "{creased} creased points in {stack:?}");
}

fn reads_normal(stack: &Stack) -> bool {
    Program::compile(stack, Mount::Origin).reads_surface()
}

#[test]
fn normals_driven_by_position_match_finite_differences() {
    let mut random = fastrand::Rng::with_seed(1);
    for stack in all_variants().iter().filter(|stack| !reads_normal(stack)) {
        check_against_finite_differences(stack, &mut random);
    }
}

#[test]
fn a_stack_of_three_matches_finite_differences() {
    let stack = Stack::new().with(Wave::default()).with(ManualWave::default()).with(Rug::default());
    check_against_finite_differences(&stack, &mut fastrand::Rng::with_seed(2));
}

/// The mean angle between a coarse sphere's normals and those of the triangles of a sphere `FINER` times as fine.
fn mean_error_against_fine_sphere(stack: &Stack, rings: u32, placed: Affine3A) -> f32 {
    const FINER: u32 = 3;
    let coarse = deformed(&Mesh::sphere(rings), stack, placed, 0.7);
    let mut fine = deformed(&Mesh::sphere(rings * FINER), stack, placed, 0.7);
    fine.compute_smooth_normals();
    let columns = 2 * rings + 1;
    let error = |i: u32| {
        let twin = i / columns * FINER * (2 * rings * FINER + 1) + i % columns * FINER;
        degrees_between(coarse.normals[i as usize], fine.normals[twin as usize])
    };
    let between_poles = columns..columns * rings;
    between_poles.clone().map(error).sum::<f32>() / between_poles.len() as f32
}

#[test]
fn normals_driven_by_the_normal_match_a_finely_tessellated_result() {
    let mut random = fastrand::Rng::with_seed(3);
    for stack in all_variants().iter().filter(|stack| reads_normal(stack)) {
        let error = mean_error_against_fine_sphere(stack, 56, transform(&mut random));
        println!("{}: mean {error:.2}°", stack.effects[0].info().name);
        assert!(error < 3.0, "a mean of {error}° in {stack:?}");
    }
}

#[test]
fn an_effect_that_reads_a_bent_normal_matches_a_finely_tessellated_result() {
    for info in catalogue() {
        let stack = Stack { effects: vec![Box::new(Wave::default()), (info.create)()] };
        let error = mean_error_against_fine_sphere(&stack, 64, Affine3A::IDENTITY);
        assert!(error < 3.0, "a mean of {error}° for {} after a wave", info.name);
    }
}

#[test]
fn bounds_contain_every_vertex_at_every_time() {
    let mut random = fastrand::Rng::with_seed(4);
    for stack in all_variants().into_iter().chain(shuffled_stacks(3, 8)) {
        for mesh in [Mesh::sphere(12), Mesh::plane(24), Mesh::cube()] {
            let placement = Placement { world_from_object: transform(&mut random), ..Placement::new(mesh.bounds()) };
            let mut instance = Instance::at_time(&stack, &placement, 0.0).unwrap();
            let reach = instance.reach(mesh.bounds());
            let in_world = reach.world_bounds(mesh.bounds(), placement.world_from_object);
            let in_mesh = reach.mesh_bounds(mesh.bounds(), &placement).unwrap();
            let cells = mesh.bounds().cells_around(8, mesh.positions.iter().copied());
            let snug = Bounds::of_all(cells.into_iter().map(|cell| instance.snug_bounds(cell)));
            // Each oblique axis and each further effect widens the quick box.
            let most = if stack.effects.len() < 3 { 12.0 } else { 30.0 };
            assert!(in_mesh.size() < most && snug.size() < most / 3.0, "{in_mesh:?}, {snug:?} for {stack:?}");
            for _ in 0..6 {
                instance.tick(&mut undula::Clock::at(random.f64() * 100.0), 0.0);
                let positions = deformed_by(&mesh, &stack, &instance).positions;
                let to_mesh = placement.world_from_object.inverse();
                assert!(
                    in_mesh.contains(Bounds::around(positions.iter().map(|&p| to_mesh.transform_point3(p)))),
                    "{stack:?}"
                );
                assert!(
                    [in_world, snug].iter().all(|bounds| bounds.contains(Bounds::around(positions.clone()))),
                    "{stack:?}"
                );
            }
        }
    }
}

#[test]
fn a_waves_bounds_are_tight() {
    let stack = Stack::new().with(Wave { amplitude: Some(0.25), ..Wave::default() });
    let reach = Instance::at_time(&stack, &Placement::default(), 0.0).unwrap().reach(Placement::default().bounds);
    assert!(reach.object.max.abs_diff_eq(Vec3::Y * 0.25, 1e-3) && reach.object.min.abs_diff_eq(Vec3::Y * -0.25, 1e-3));
}

#[test]
fn wgsl_validates_for_every_mount() {
    let host = "fn undula_row(index: u32) -> vec4<f32> { return vec4(f32(index)); }
        fn undula_sample(map: u32, uv: vec2<f32>) -> vec4<f32> { return vec4(uv, uv); }";
    for stack in all_variants().into_iter().chain(shuffled_stacks(8, 3)).chain([Stack::new()]) {
        for mount in [Mount::Origin, Mount::Whole, Mount::Part, Mount::Skinned] {
            let source = format!("{host}\n{}", Program::compile(&stack, mount).wgsl().code);
            let module = naga::front::wgsl::parse_str(&source)
                .unwrap_or_else(|error| panic!("{}", error.emit_to_string(&source)));
            let mut validator =
                naga::valid::Validator::new(naga::valid::ValidationFlags::all(), naga::valid::Capabilities::empty());
            validator.validate(&module).unwrap_or_else(|error| panic!("{}", error.emit_to_string(&source)));
        }
    }
}

#[test]
fn strength_zero_changes_nothing() {
    let mesh = Mesh::sphere(8);
    for mut stack in all_variants() {
        stack.effects[0].assign("strength", Value::Number(0.0)).unwrap();
        let out = deformed(&mesh, &stack, Affine3A::IDENTITY, 0.7);
        assert_eq!(out.positions, mesh.positions, "{stack:?}");
        assert!(largest_gap(&out.normals, &mesh.normals) < 1e-6, "{stack:?}");
        assert!(out.colors.iter().all(|color| *color == undula::glam::Vec4::ONE), "{stack:?}");
        assert_eq!(stack.needs(), undula::Needs::default());
    }
}

#[test]
fn defaults_follow_the_objects_size() {
    for info in catalogue() {
        let stack = alone((info.create)());
        let small = deformed(&Mesh::sphere(16), &stack, Affine3A::IDENTITY, 0.7);
        for scale in [1e-3, 1e3] {
            let mut mesh = Mesh::sphere(16);
            mesh.transform(Affine3A::from_scale(Vec3::splat(scale)));
            let shrunk: Vec<Vec3> =
                deformed(&mesh, &stack, Affine3A::IDENTITY, 0.7).positions.iter().map(|p| p / scale).collect();
            assert!(largest_gap(&shrunk, &small.positions) < 1e-4, "{} at {scale}", info.name);
        }
    }
}

#[test]
fn editing_numbers_keeps_the_shape() {
    let wave = |amplitude| Stack::new().with(Wave { amplitude, ..Wave::default() });
    assert_eq!(wave(None).survey().shape(), wave(Some(2.0)).survey().shape());
    assert_ne!(wave(None).survey().shape(), wave(None).with(Wave::default()).survey().shape());
}

#[test]
fn a_long_mesh_gives_the_same_as_its_pieces() {
    let (mesh, stack) = (Mesh::plane(200), Stack::new().with(Wave::default()));
    let instance = Instance::at_time(&stack, &Placement::default(), 0.4).unwrap();
    let whole = deformed_by(&mesh, &stack, &instance).positions;
    for (piece, expected) in mesh.positions.chunks(333).zip(whole.chunks(333)) {
        let mut out = piece.to_vec();
        instance.deform(&undula::Vertices::new(piece), undula::Deformed::new(&mut out)).unwrap();
        assert_eq!(out, expected);
    }
}

#[test]
fn bad_numbers_and_buffers_are_errors() {
    let stack = Stack::new().with(Wave { amplitude: Some(f32::NAN), ..Wave::default() });
    let error = Instance::at_time(&stack, &Placement::default(), 0.0).unwrap_err();
    assert_eq!(error.to_string(), "wave: `amplitude` must be a finite number");

    let instance =
        Instance::at_time(&Stack::new().with(undula::effects::Snow::default()), &Placement::default(), 0.0).unwrap();
    let error =
        instance.deform(&undula::Vertices::new(&[Vec3::ZERO]), undula::Deformed::new(&mut [Vec3::ZERO])).unwrap_err();
    assert_eq!(error.to_string(), "expected 1 surface entries, one for each vertex, but got 0");
}
