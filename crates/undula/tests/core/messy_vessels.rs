//! Vessels as people really model them: cracked, scanned, leaning, and with labels and straws.

use std::f64::consts::PI;

use undula::glam::{Affine3A, Quat, Vec3};
use undula::liquid::{Cavity, Finish, Interior, Lens, Liquid, Role, Vessel};
use undula::mesh::{Mesh, Part};

use crate::samples::vector;
use crate::vessels::{joined, moved, turned, unwalled};

fn can(radius: f32, bottom: f32, top: f32) -> Mesh {
    turned(&[[0.0, top], [radius, top], [radius, bottom], [0.0, bottom]])
}

/// Its cavity has a radius of 0.28, and runs from 0.1 to 1.
fn tumbler() -> Mesh {
    turned(&[[0.0, 0.1], [0.28, 0.1], [0.28, 1.0], [0.3, 1.0], [0.3, 0.0], [0.0, 0.0]])
}

fn assert_holds(vessel: &Vessel, capacity: f64) {
    assert!((vessel.capacity() / capacity - 1.0).abs() < 0.015, "{} for {capacity}", vessel.capacity());
}

#[test]
fn cracks_and_holes_are_closed_and_a_warning_names_their_place() {
    let whole = PI * 0.09;
    // The cracks run down the wall, so that some line of any grid lies in one.
    let mut staves = Mesh::default();
    for stave in 0..48 {
        let corner = |side: f32, y: f32| {
            Quat::from_rotation_y((stave as f32 + side) * 7.5f32.to_radians()) * Vec3::new(0.3, y, 0.0)
        };
        let positions = vec![corner(0.012, 0.0), corner(0.988, 0.0), corner(0.988, 1.0), corner(0.012, 1.0)];
        staves.append(&Mesh { positions, triangles: vec![[0, 1, 2], [0, 2, 3]], ..Mesh::default() });
    }
    let bare = |mesh: Mesh| Mesh { positions: mesh.positions, triangles: mesh.triangles, ..Mesh::default() };
    let ends = [turned(&[[0.0, 1.0], [0.302, 1.0]]), turned(&[[0.302, 0.0], [0.0, 0.0]])].map(bare);
    let cracked = Vessel::of(&joined(&[staves, ends[0].clone(), ends[1].clone()]), &unwalled(1.0)).unwrap();
    assert_holds(&cracked, whole);
    let place = cracked.leak().unwrap().0;
    assert!((place.with_y(0.0).length() - 0.3).abs() < 0.01, "{place}");

    for (hole, has_mouth) in [(0.05, false), (0.3, false), (0.05, true)] {
        let top = if has_mouth { 0.1 } else { 0.0 };
        let scan =
            Vessel::of(&turned(&[[top, 1.0], [0.3, 1.0], [0.3, 0.0], [hole - 1e-3, 0.0]]), &unwalled(1.0)).unwrap();
        assert_holds(&scan, whole);
        let leak = scan.leak().unwrap();
        assert!(scan.up() == Vec3::Y && leak.0.y.abs() < 0.01 && leak.0.length() <= hole + 0.01, "{leak}");
        assert!(leak.to_string().starts_with("it leaks near ("));
    }

    let label = turned(&[[0.301, 0.8], [0.301, 0.2]]);
    for sound in [tumbler(), joined(&[tumbler(), label]), turned(&[[0.3, 1.0], [0.3, 0.0], [0.0, 0.0]])] {
        let vessel = Vessel::of(&sound, &Liquid::default()).unwrap();
        assert!(vessel.leak().is_none() && vessel.is_open());
    }
}

#[test]
fn a_cup_is_filled_rather_than_its_saucer() {
    let saucer = turned(&[[0.0, 0.0], [0.9, 0.0], [1.0, 0.2], [1.02, 0.2], [0.92, -0.03], [0.0, -0.03]]);
    let vessel = Vessel::of(&joined(&[saucer, tumbler()]), &unwalled(1.0)).unwrap();
    assert_holds(&vessel, PI * 0.28 * 0.28 * 0.9);
}

#[test]
fn a_slender_tube_holds_the_same_in_any_pose() {
    let mut hollow = can(0.02, 0.01, 0.99);
    hollow.flip_winding();
    let closed = joined(&[can(0.024, 0.0, 1.0), hollow]);
    let open = turned(&[[0.0, 0.02], [0.02, 0.02], [0.02, 1.0], [0.024, 1.0], [0.024, 0.0], [0.0, 0.0]]);
    let mut random = fastrand::Rng::with_seed(1);
    for (tube, is_open) in [(closed, false), (open, true)] {
        for _ in 0..3 {
            let axis = vector(&mut random).normalize();
            let turn = Affine3A::from_quat(Quat::from_rotation_arc(Vec3::Y, axis));
            let vessel = Vessel::of(&moved(tube.clone(), turn), &unwalled(1.0)).unwrap();
            assert_holds(&vessel, PI * 0.02 * 0.02 * 0.98);
            assert!(vessel.is_open() == is_open && (!is_open || vessel.up().dot(axis) > 0.999));
            assert!(vessel.sides(Affine3A::IDENTITY).abs_diff_eq(Vec3::new(0.04, 0.04, 0.98), 0.002));
        }
    }
}

#[test]
fn there_is_no_liquid_where_the_wall_leaves_no_room() {
    let bottle =
        turned(&[[0.0, 1.0], [0.08, 1.0], [0.08, 0.95], [0.05, 0.95], [0.05, 0.6], [0.3, 0.6], [0.3, 0.0], [0.0, 0.0]]);
    let vessel = Vessel::of(&bottle, &Liquid { wall: Some(0.1), ..Liquid::default() }).unwrap();
    assert_holds(&vessel, PI * 0.2 * 0.2 * 0.4);
    // Under the neck it bulges a little, to where the neck's edge is 0.1 away.
    assert!(vessel.bounds().max.y < 0.52 && vessel.bounds().min.y > 0.095, "{:?}", vessel.bounds());
}

#[test]
fn the_glass_is_what_is_see_through_or_else_what_bounds_the_cavity() {
    let meshes = [
        tumbler(),
        turned(&[[0.301, 0.7], [0.301, 0.3]]),
        can(0.02, 0.1, 1.3),
        moved(can(0.08, 0.5, 0.65), Affine3A::from_translation(Vec3::X * 0.15)),
    ];
    let parts = meshes.each_ref().map(|mesh| Part { mesh, object_from_mesh: Affine3A::IDENTITY });
    let roles = |see_through: [bool; 4], chosen: Option<[bool; 4]>| {
        let finish = |part: usize| Finish {
            material: part as u64,
            is_see_through: see_through[part],
            is_chosen: chosen.map(|chosen| chosen[part]),
        };
        let roles = Role::of_parts(&parts, &[0, 1, 2, 3].map(finish), Cavity::Auto);
        let marks = roles
            .iter()
            .map(|role| format!("{}{}", ["-", "g"][role.is_glass as usize], ["-", "w"][role.is_wall as usize]));
        marks.collect::<Vec<_>>().join(" ")
    };
    // The tumbler, its label, a straw and ice.
    assert_eq!(roles([false; 4], None), "gw -- -- --");
    assert_eq!(roles([true, false, false, true], None), "gw -- -- g-");
    assert_eq!(roles([false, false, false, true], None), "-w -- -- g-");
    assert_eq!(roles([true, false, false, true], Some([true, false, true, false])), "gw -- g- --");
}

#[test]
fn a_lens_has_the_distances_and_normals_of_its_vessel() {
    let mesh = tumbler();
    let lens =
        Lens::new(&[Part { mesh: &mesh, object_from_mesh: Affine3A::IDENTITY }], Interior::Hollow(Cavity::Auto, None));
    let lens = lens.unwrap();
    assert!((lens.mouth.unwrap().level - 1.0).abs() < 1e-3 && (lens.thickness - 0.04).abs() < 2e-3);
    let count = Lens::SIDES.element_product();
    let mut checked = 0;
    for (field, radius, floor) in [(0, 0.3, 0.0), (1, 0.28, 0.1)] {
        for index in 0..count {
            let texel =
                [index % Lens::SIDES.x, index / Lens::SIDES.x % Lens::SIDES.y, index / (Lens::SIDES.x * Lens::SIDES.y)];
            let point = lens.grid_from_object.inverse().transform_point3(Vec3::from(texel.map(|i| i as f32)));
            let [to_wall, to_floor] = [point.with_y(0.0).length() - radius, floor - point.y];
            let (normal, distance) =
                if to_wall > to_floor { (point.with_y(0.0).normalize(), to_wall) } else { (Vec3::NEG_Y, to_floor) };
            let stored = lens.texels[(field * count + index) as usize];
            assert!(distance.abs() < 1e-3 || (stored.w < 0.0) == (distance < 0.0), "{point}: {stored}");
            if point.y < 1.0 && distance.abs() < 0.012 && (to_wall - to_floor).abs() > 0.05 {
                assert!(
                    (stored.w - distance).abs() < 1e-3 && stored.truncate().dot(normal) > 0.9995,
                    "{point}: {stored}"
                );
                checked += 1;
            }
        }
    }
    assert!(checked > 10_000);
}
