//! An object inside another: its own effects act first, then those of the one around it.

use std::sync::Arc;

use undula::effects::{Bend, Squash, Twist, Wave};
use undula::mesh::Mesh;
use undula::{Clock, Enclosing, Error, Instance, Mount, Placement, Program, Stack};

use crate::{deformed, deformed_by, degrees_between, largest_gap, samples};

#[test]
fn a_nested_program_equals_two_passes() {
    const TIME: f64 = 0.7;
    let stacks = [
        Stack::new().with(Wave::default()),
        Stack::new().with(Twist::default()),
        Stack::new().with(Squash::default()).with(Bend::default()),
    ];
    let mesh = Mesh::sphere(12);
    let mut random = fastrand::Rng::with_seed(5);
    for inner in &stacks {
        for outer in &stacks {
            let outer_from_inner = samples::transform(&mut random);
            let outer_placement = Placement::new(mesh.bounds().transformed(outer_from_inner).grown(0.5));
            let first_pass = deformed(&mesh, inner, outer_from_inner, TIME);
            let mut second_pass = Instance::at_time(outer, &outer_placement, TIME).unwrap();
            let mut outer_clock = Clock::at(TIME);
            second_pass.tick(&mut outer_clock, 0.0);
            let expected = deformed_by(&first_pass, outer, &second_pass);

            let mut nested = Instance::new(Arc::new(Program::compile_nested(inner, &[outer], Mount::Part)));
            let placement = Placement { world_from_object: outer_from_inner, ..Placement::new(mesh.bounds()) };
            let enclosing = Enclosing {
                stack: outer,
                placement: Placement { object_from_mesh: outer_from_inner, ..outer_placement },
            };
            assert!(matches!(nested.update(inner, &placement), Err(Error::ShapeChanged)));
            nested.update_nested(inner, &placement, &[enclosing]).unwrap();
            nested.tick_nested(&mut Clock::at(TIME), 0.0, &[&outer_clock]);
            let actual = deformed_by(&mesh, inner, &nested);

            let gap = largest_gap(&actual.positions, &expected.positions) / expected.bounds().size();
            assert!(gap < 1e-4, "{gap} for {inner:?} in {outer:?}");
            for (actual, expected) in actual.normals.iter().zip(&expected.normals) {
                assert!(degrees_between(*actual, *expected) < 0.1, "{inner:?} in {outer:?}");
            }
        }
    }
}
