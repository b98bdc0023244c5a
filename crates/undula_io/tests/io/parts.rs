//! `parts` and `except`.

use serde_json::json;
use undula::glam::{Affine3A, Vec3};
use undula_io::bake::ClipOptions;
use undula_io::{BakedPart, Scene};

use crate::clips::save;
use crate::gltf_file::{GltfFile, shape, strip};
use crate::player::Player;
use crate::{Folder, load};

/// A trunk, and apart from it a crown of two leaves, of which one has the material `Dry`.
fn tree() -> GltfFile {
    let cube = |center: Vec3| shape("cube", 2.0, Affine3A::from_translation(center));
    let parts = [("Trunk", &cube(Vec3::ZERO)), ("Leaf.001", &cube(Vec3::Y * 2.0)), ("Leaf.002", &cube(Vec3::Y * 4.0))];
    let mut file = GltfFile::of_parts(&parts);
    file.push("nodes", json!({ "name": "Crown", "children": [1, 2] }));
    file.json["meshes"][0]["name"] = "Cylinder".into();
    file.primitive(2)["material"] = file.push("materials", json!({ "name": "Dry" })).into();
    file
}

fn parts_of(scene: &Scene) -> Vec<BakedPart> {
    undula_io::bake(scene, 0.3, None).unwrap().parts
}

#[test]
fn a_part_is_known_by_its_node_the_nodes_above_its_mesh_and_its_material() {
    let folder = Folder::new();
    let path = tree().save(&folder, "tree.gltf");
    let rest = parts_of(&load(&path, &[]).unwrap());
    let whole = parts_of(&load(&path, &["twist"]).unwrap());
    let cases = [
        ("parts=Trunk", [true, false, false]),
        ("parts=Cylinder", [true, false, false]),
        ("parts=Crown", [false, true, true]),
        ("parts=Leaf*", [false, true, true]),
        ("parts=[Trunk, Dry]", [true, false, true]),
        ("except=Dry", [true, true, false]),
        ("parts=Crown, except='Leaf.001'", [false, false, true]),
    ];
    for (choice, expected) in cases {
        let moved = parts_of(&load(&path, &[&format!("twist: {choice}, angle=90")]).unwrap());
        for (number, is_taken) in expected.into_iter().enumerate() {
            let has_moved = |from: &[BakedPart]| {
                let mut pairs = from[number].mesh.positions.iter().zip(&moved[number].mesh.positions);
                pairs.any(|(from, to)| from.distance(*to) > 0.01)
            };
            assert_eq!(has_moved(&rest), is_taken, "{choice}: part {number}");
            assert_eq!(whole[number].name, moved[number].name);
        }
    }
}

#[test]
fn a_name_that_matches_nothing_is_an_error_that_lists_the_names() {
    let folder = Folder::new();
    let path = tree().save(&folder, "tree.gltf");
    for effect in ["wind: parts=Leaves", "snow: except=[Trunk, Leaves]", "glass: parts=Leaves", "mirror: parts=Leaves"]
    {
        let error = load(&path, &[effect]).unwrap_err().to_string();
        for name in ["`Leaves`", "Trunk", "Leaf.002", "Crown", "Cylinder", "Dry"] {
            assert!(error.contains(name), "{error}");
        }
    }
}

#[test]
fn parts_that_share_an_edge_do_not_tear_under_any_effect() {
    let folder = Folder::new();
    let stem = strip(Vec3::ZERO, Vec3::X, Vec3::new(0.0, 1.0, -0.5), 1);
    let blade = strip(Vec3::new(0.0, 1.0, -0.5), Vec3::X, Vec3::new(0.0, 1.0, -0.8), 1);
    let path = GltfFile::of_parts(&[("Stem", &stem), ("Blade", &blade)]).save(&folder, "a.gltf");
    let mut moved_count = 0;
    for info in undula_io::scene::catalogue().filter(|info| info.kind == undula::Kind::Deform) {
        if info.name == "displace" {
            continue;
        }
        let parts = parts_of(&load(&path, &[&format!("{}: parts=Blade", info.name)]).unwrap());
        let rest = parts_of(&load(&path, &[&format!("{}: parts=Blade, strength=0", info.name)]).unwrap());
        for point in &parts[0].mesh.positions {
            assert!((point.z + 0.5 * point.y).abs() < 1e-5, "{} moves the stem", info.name);
        }
        if rest[1].mesh.positions.len() != parts[1].mesh.positions.len() {
            continue;
        }
        let mut farthest = 0f32;
        for (from, to) in rest[1].mesh.positions.iter().zip(&parts[1].mesh.positions) {
            assert!(from.y > 1.0 + 1e-6 || from.distance(*to) < 1e-5, "{} tears", info.name);
            farthest = farthest.max(from.distance(*to));
        }
        moved_count += usize::from(farthest > 1e-3);
    }
    assert!(moved_count >= 12, "{moved_count}");
}

#[test]
fn only_the_parts_that_move_get_frames() {
    let folder = Folder::new();
    let live = load(&tree().save(&folder, "tree.gltf"), &["wind: parts=Crown"]).unwrap();
    save(&live, &folder.path("a.glb"), ClipOptions::default());
    let file = Player::open(&folder.path("a.glb"));
    let has_frames = [0, 1, 2].map(|mesh| file.json["meshes"][mesh]["primitives"][0]["targets"].is_array());
    assert_eq!(has_frames, [false, true, true]);
}

#[test]
fn paint_and_masks_keep_to_their_parts() {
    let folder = Folder::new();
    let path = tree().save(&folder, "tree.gltf");
    let painted = parts_of(&load(&path, &["vertex_color: tint=blue, parts=Trunk"]).unwrap());
    let is_blue = |part: &BakedPart| part.mesh.colors.first().is_some_and(|color| color.x == 0.0);
    assert_eq!(painted.iter().map(is_blue).collect::<Vec<_>>(), [true, false, false]);

    // The mask is far from everything, and so hides the effect wherever it acts.
    let effects = ["vertex_color: tint=blue", "sphere_mask: center=[99, 0, 0], radius=1, parts=Crown"];
    let masked = parts_of(&load(&path, &effects).unwrap());
    assert_eq!(masked.iter().map(is_blue).collect::<Vec<_>>(), [true, false, false]);
}

#[test]
fn liquid_fills_the_part_that_it_names() {
    let folder = Folder::new();
    let live = load(&tree().save(&folder, "tree.gltf"), &["liquid: parts=Dry, fill=0.5, wall=0"]).unwrap();
    let parts = parts_of(&live);
    let liquid = parts.iter().find(|part| part.name.contains("liquid")).unwrap().mesh.bounds();
    assert!((liquid.min.y - 3.5).abs() < 0.01 && (liquid.max.y - 4.0).abs() < 0.01, "{liquid:?}");
    assert!(parts.iter().any(|part| part.name == "Trunk"));
}

#[test]
fn the_floor_and_the_camera_allow_for_an_effect_only_on_its_parts() {
    let folder = Folder::new();
    let live = load(&tree().save(&folder, "tree.gltf"), &["wave: parts=Dry, amplitude=1"]).unwrap();
    let extent = undula::Bounds::of_all(live.extents().unwrap());
    assert!((extent.min.y + 0.5).abs() < 1e-4 && (extent.max.y - 5.5).abs() < 0.01, "{extent:?}");
}

#[test]
fn options_for_one_object_leave_the_others_alone() {
    let folder = Folder::new();
    tree().save(&folder, "tree.gltf");
    let path = folder.file("a.toml", "object = [{ shape = 'cube' }, { name = 'tree', model = 'tree.gltf' }]");
    let mut options = undula_io::Options { effects: vec!["wind: parts=Crown".into()], ..Default::default() };
    assert!(Scene::load(&path, &options).unwrap_err().cause.contains("`object 1`"));
    options.object = Some("tree".into());
    let counts: Vec<usize> =
        Scene::load(&path, &options).unwrap().objects.iter().map(|object| object.effects.len()).collect();
    assert_eq!(counts, [0, 1]);
}
