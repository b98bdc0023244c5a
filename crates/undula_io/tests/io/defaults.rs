//! Plain defaults on tall, wide, lying and standing models.

use undula::glam::{Affine3A, Vec3};
use undula::mesh::Mesh;

use crate::gltf_file::{GltfFile, shape, strip};
use crate::{Folder, area, baked, load, scene};

/// The sizes of a post, a chest, a log along each level axis, a wall and a slab.
const SIZES: [[f32; 3]; 6] =
    [[0.4, 3.0, 0.4], [1.2, 1.0, 0.8], [3.0, 0.4, 0.4], [0.4, 0.4, 3.0], [3.0, 1.0, 0.1], [3.0, 0.2, 2.0]];

/// A mesh at rest and with an effect, with the same vertices.
fn before_and_after(mesh: &Mesh, effect: &str) -> (Mesh, Mesh) {
    let folder = Folder::new();
    GltfFile::of_parts(&[("model", mesh)]).save(&folder, "a.gltf");
    let edge = mesh.bounds().size() / 40.0;
    let path = folder.file("a.toml", format!("[[object]]\nmodel = 'a.gltf'\nmax_edge = {edge}"));
    (baked(&load(&path, &[]).unwrap(), 0.0), baked(&load(&path, &[effect]).unwrap(), 0.4))
}

/// A box that stands on the ground.
fn standing(size: [f32; 3]) -> Mesh {
    shape("cube", 2.0, Affine3A::from_scale(size.into()) * Affine3A::from_translation(Vec3::Y * 0.5))
}

#[test]
fn a_sheet_bends_into_an_arc_of_its_own_area_however_it_stands() {
    for across in Vec3::AXES {
        for along in Vec3::AXES.into_iter().filter(|&along| along != across) {
            let (_, bent) = before_and_after(&strip(Vec3::ZERO, across * 0.5, along * 2.0, 1), "bend");
            let depth = bent.bounds().extent().dot(across.cross(along).abs());
            assert!((area(&bent) - 1.0).abs() < 0.002 && depth > 0.1, "{across} by {along}: {}", area(&bent));
        }
    }
}

#[test]
fn plants_sway_from_their_roots_however_wide_the_patch() {
    for width in [0.1, 1.0, 20.0] {
        let mut patch = Mesh::default();
        for step in 0..10 {
            let root = Vec3::new(step as f32, 0.0, (step * 7 % 10) as f32) * width / 10.0;
            let blade = strip(root, Vec3::X * 0.02, Vec3::Y * 0.4, 4);
            let first = patch.positions.len() as u32;
            patch.triangles.extend(blade.triangles.iter().map(|corners| corners.map(|corner| corner + first)));
            patch.positions.extend(blade.positions);
        }
        let (rest, blown) = before_and_after(&patch, "wind");
        let mut farthest = 0f32;
        for (from, to) in rest.positions.iter().zip(&blown.positions) {
            assert!(from.distance(*to) <= from.y + 1e-5 && to.y < 0.42, "{width}: {from} goes to {to}");
            farthest = farthest.max(from.distance(*to));
        }
        assert!(farthest > 0.02, "{width}: {farthest}");
    }
}

#[test]
fn what_stands_on_the_ground_squashes_leans_and_melts_with_its_base_there() {
    for size in SIZES {
        for effect in ["squash", "skew", "melt", "wind"] {
            let (rest, moved) = before_and_after(&standing(size), effect);
            for (from, to) in rest.positions.iter().zip(&moved.positions) {
                assert!(from.y > 1e-6 || to.y.abs() < 0.03 * size[1], "{effect} on {size:?}: {from} goes to {to}");
            }
            assert!(moved.bounds().max.y < 1.1 * size[1] + 0.02 * size[0], "{effect} on {size:?} grows");
        }
    }
}

#[test]
fn a_long_model_twists_tapers_and_bulges_along_its_length() {
    for (size, axis) in [(SIZES[0], Vec3::Y), (SIZES[1], Vec3::Y), (SIZES[2], Vec3::X), (SIZES[3], Vec3::Z)] {
        for effect in ["twist", "taper", "bulge"] {
            let (rest, moved) = before_and_after(&standing(size), effect);
            for (from, to) in rest.positions.iter().zip(&moved.positions) {
                assert!((to - from).dot(axis).abs() < 1e-4, "{effect} on {size:?}");
            }
        }
    }
}

#[test]
fn ripples_rise_out_of_a_floor_and_out_of_a_wall() {
    for [across, along] in [[Vec3::X, Vec3::Z], [Vec3::X, Vec3::Y], [Vec3::Z, Vec3::Y]] {
        let (_, moved) = before_and_after(&strip(Vec3::ZERO, across * 2.0, along * 1.5, 1), "ripple");
        assert!(moved.bounds().extent().dot(across.cross(along).abs()) > 0.02, "{across} by {along}");
    }
}

#[test]
fn no_deformer_turns_a_model_of_any_proportions_inside_out() {
    for info in undula_io::scene::catalogue().filter(|info| info.kind == undula::Kind::Deform) {
        // These two blow a model up on purpose, and by its whole size.
        let most = if ["spherify", "explosion"].contains(&info.name) { f64::INFINITY } else { 8.0 };
        for size in SIZES {
            let (rest, moved) = before_and_after(&standing(size), info.name);
            let ratio = moved.volume() / rest.volume();
            assert!((0.25..most).contains(&ratio), "{} on {size:?}: {ratio} times the volume", info.name);
        }
    }
}

#[test]
fn a_model_is_subdivided_alike_on_its_own_and_in_a_scene() {
    let folder = Folder::new();
    let bare = GltfFile::of_parts(&[("box", &standing(SIZES[0]))]).save(&folder, "a.gltf");
    let in_scene = folder.file("a.toml", "[[object]]\nmodel = 'a.gltf'\neffect = [{ type = 'twist' }]");
    let mesh = baked(&load(&bare, &["twist"]).unwrap(), 0.0);
    assert!(mesh.triangles.len() > 100 && mesh == baked(&load(&in_scene, &[]).unwrap(), 0.0));
}

#[test]
fn whatever_feeds_a_phase_is_integrated_over_its_keys() {
    let with_speed = |name: &str, speed: &str| {
        scene(&format!(
            "[[object]]\nshape = 'torus'\nmax_edge = 'off'\neffect = [{{ type = '{name}', speed = {speed} }}]"
        ))
    };
    for name in ["wave", "explosion", "ripple", "gerstner", "noise", "wind"] {
        // From 0 to 6 in two seconds is as far as 3 throughout.
        let keyed = baked(&with_speed(name, "{ keys = [[0, 0], [2, 6]] }"), 2.0);
        let steady = baked(&with_speed(name, "3"), 2.0);
        for (keyed, steady) in keyed.positions.iter().zip(&steady.positions) {
            assert!(keyed.abs_diff_eq(*steady, 1e-4), "{name}");
        }
    }
}

#[test]
fn a_speed_with_very_many_keys_is_integrated_exactly() {
    let with_speed = |speed: &str| {
        scene(&format!("[[object]]\nshape = 'plane'\nmax_edge = 0.3\neffect = [{{ type = 'wave', speed = {speed} }}]"))
    };
    // A zigzag between 0 and 2, whose mean is 1.
    let keys: Vec<String> = (0..=100_000).map(|key| format!("[{}, {}]", f64::from(key) / 100.0, key % 2 * 2)).collect();
    let keyed = with_speed(&format!("{{ keys = [{}] }}", keys.join(", ")));
    for (keyed, steady) in baked(&keyed, 1000.0).positions.iter().zip(baked(&with_speed("1"), 1000.0).positions) {
        assert!(keyed.abs_diff_eq(steady, 1e-4));
    }
}
