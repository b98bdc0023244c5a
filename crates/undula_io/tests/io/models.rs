//! Readers and writers.

use base64::Engine;
use serde_json::json;
use undula::glam::{Quat, Vec2, Vec3};
use undula_io::scene::MaxEdge;
use undula_io::{Options, Scene, write};

use crate::{Folder, area, baked, load, scene};

pub const TETRAHEDRON: &str = "ply\nformat ascii 1.0\nelement vertex 5\nproperty float x\nproperty float y\nproperty float z
property uchar red\nproperty uchar green\nproperty uchar blue\nelement face 4\nproperty list uchar int vertex_indices\nend_header
9 9 9 0 0 0\n0 0 1 255 0 0\n0 1 0 0 128 0\n1 0 0 0 0 255\n0 0 0 7 7 7\n3 4 2 3\n3 4 3 1\n3 4 1 2\n3 1 3 2\n";

#[test]
fn every_format_reads_back_what_it_wrote() {
    let (folder, original) = (
        Folder::new(),
        scene("[[object]]\nshape = 'torus'\ntexture = 'builtin:checker'\n[[object.effect]]\ntype = 'wave'"),
    );
    let expected = baked(&original, 0.3);
    for name in ["a.ply", "a.OBJ", "a.stl", "a.glb"] {
        write::save(undula_io::bake(&original, 0.3, None).unwrap(), &folder.path(name)).unwrap();
        let read = baked(&load(&folder.path(name), &[]).unwrap(), 0.0);
        assert_eq!(read.triangles.len(), expected.triangles.len(), "{name}");
        for (&a, &b) in read.triangles.as_flattened().iter().zip(expected.triangles.as_flattened()) {
            let (a, b) = (a as usize, b as usize);
            assert_eq!(read.positions[a], expected.positions[b], "{name}");
            assert!(
                name == "a.stl"
                    || (read.normals[a].abs_diff_eq(expected.normals[b], 1e-5)
                        && read.uvs[a].abs_diff_eq(expected.uvs[b], 1e-6)),
                "{name}"
            );
        }
    }
    // With the validation that the reader here does without.
    let checked = gltf::Gltf::from_slice(&std::fs::read(folder.path("a.glb")).unwrap()).unwrap();
    assert!(checked.materials().next().unwrap().pbr_metallic_roughness().base_color_texture().is_some());
}

#[test]
fn a_ply_keeps_its_vertices_in_order_despite_sharp_edges() {
    use ply_rs_bw::ply::{DefaultElement, Property};
    let folder = Folder::new();
    let options = Options {
        effects: vec!["wave: amplitude=1, frequency=0, speed=1".to_owned()],
        max_edge: Some(MaxEdge::Off),
        ..Options::default()
    };
    let scene = Scene::load(&folder.file("in.ply", TETRAHEDRON), &options).unwrap();
    write::save(undula_io::bake(&scene, std::f64::consts::FRAC_PI_2, None).unwrap(), &folder.path("out.ply")).unwrap();
    let file = ply_rs_bw::parser::Parser::<DefaultElement>::new()
        .read_ply(&mut std::fs::File::open(folder.path("out.ply")).unwrap())
        .unwrap();
    let column = |name: &str| file.payload["vertex"].iter().map(|vertex| vertex[name].clone()).collect::<Vec<_>>();
    assert_eq!(column("x"), [9.0, 0.0, 0.0, 1.0, 0.0].map(Property::Float));
    assert!(
        column("y")
            .iter()
            .zip([10.0, 1.0, 2.0, 1.0, 1.0])
            .all(|(y, expected)| matches!(y, Property::Float(y) if (y - expected).abs() < 1e-5))
    );
    assert_eq!(column("green"), [0, 0, 128, 0, 7].map(Property::UChar));
    assert_eq!(file.payload["face"][3]["vertex_indices"], Property::ListInt(vec![1, 3, 2]));
}

#[test]
fn an_obj_may_have_concave_faces_negative_indices_and_no_library() {
    let folder = Folder::new();
    let arrow = "mtllib gone.mtl\nv 0 0 0\nv 2 1 0\nv 4 0 0\nv 2 4 0\nvt 0 0.25\nf -4/1 -3/1 -2/1 -1/1\n";
    let scene = load(&folder.file("arrow.obj", arrow), &[]).unwrap();
    let mesh = baked(&scene, 0.0);
    assert_eq!((area(&mesh), mesh.normals[0], mesh.uvs[0]), (6.0, Vec3::Z, Vec2::new(0.0, 0.75)));
    assert!(scene.warnings.len() == 1 && scene.warnings[0].place.ends_with("gone.mtl"));
}

#[test]
fn an_stl_may_hold_two_solids_or_pose_as_text() {
    let folder = Folder::new();
    let solid = |z| {
        format!(
            "solid a b\nfacet normal 0 0 1\nouter loop\nvertex 0 0 {z}\nvertex 1 0 {z}\nvertex 0 1 {z}\nendloop\nendfacet\nendsolid a b\n"
        )
    };
    assert_eq!(area(&baked(&load(&folder.file("two.stl", solid(0) + &solid(1)), &[]).unwrap(), 0.0)), 1.0);

    write::save(undula_io::bake(&scene("[[object]]\nshape = 'cube'"), 0.0, None).unwrap(), &folder.path("cube.stl"))
        .unwrap();
    let mut bytes = std::fs::read(folder.path("cube.stl")).unwrap();
    bytes[..11].copy_from_slice(b"solid cube\n");
    assert!((baked(&load(&folder.file("cube.stl", bytes), &[]).unwrap(), 0.0).volume() - 1.0).abs() < 1e-6);
}

/// A triangle on one joint that turns a quarter about Z in two seconds, with a morph at weight 0.5.
pub fn skinned_triangle() -> serde_json::Value {
    let lists: [(&[f32], &str); 6] = [
        (&[0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, -1.0], "VEC3"),
        (&[0.0; 12], "VEC4"),
        (&[1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0], "VEC4"),
        (&[0.0, 0.0, 0.0, 2.0, 0.0, 0.0, 0.0, 0.0, 0.0], "VEC3"),
        (&[0.0, 2.0], "SCALAR"),
        (
            &[Quat::IDENTITY, Quat::from_rotation_z(std::f32::consts::FRAC_PI_2)].map(|turn| turn.to_array()).concat(),
            "VEC4",
        ),
    ];
    let uri = |numbers: &[f32]| {
        format!(
            "data:application/octet-stream;base64,{}",
            base64::prelude::BASE64_STANDARD.encode(bytemuck::cast_slice(numbers))
        )
    };
    let each = |item: &dyn Fn(usize, &[f32], &str) -> serde_json::Value| {
        lists.iter().enumerate().map(|(i, list)| item(i, list.0, list.1)).collect::<Vec<_>>()
    };
    json!({
        "asset": { "version": "2.0" },
        "buffers": each(&|_, numbers, _| json!({ "byteLength": 4 * numbers.len(), "uri": uri(numbers) })),
        "bufferViews": each(&|i, numbers, _| json!({ "buffer": i, "byteLength": 4 * numbers.len() })),
        "accessors": each(&|i, _, kind| json!({ "bufferView": i, "componentType": 5126, "type": kind, "count": if i < 4 { 3 } else { 2 } })),
        "meshes": [{ "weights": [0.5], "primitives": [{ "attributes": { "POSITION": 0, "JOINTS_0": 1, "WEIGHTS_0": 2 }, "targets": [{ "POSITION": 3 }] }] }],
        "nodes": [{ "mesh": 0, "skin": 0, "translation": [50, 0, 0] }, { "translation": [0, 1, 0] }],
        "skins": [{ "joints": [1] }],
        "animations": [{ "name": "Lift", "samplers": [{ "input": 4, "output": 5 }], "channels": [{ "sampler": 0, "target": { "node": 1, "path": "rotation" } }] }],
    })
}

#[test]
fn effects_act_after_morphs_skins_and_the_animation() {
    let folder = Folder::new();
    let scene = load(&folder.file("arm.gltf", skinned_triangle().to_string()), &["extrude: amount=0.5"]).unwrap();
    let turn = Quat::from_rotation_z(std::f32::consts::FRAC_PI_4);
    for time in [1.0, 3.0] {
        let mesh = baked(&scene, time);
        assert!(
            mesh.positions[1].abs_diff_eq(Vec3::Y + turn * Vec3::new(2.0, 0.5, 0.0), 1e-5)
                && mesh.normals[1].abs_diff_eq(turn * Vec3::Y, 1e-5)
        );
    }
    assert_eq!(scene.duration(), 2.0);
}

#[test]
fn a_damaged_model_is_an_error_that_names_the_file_and_the_cause() {
    let folder = Folder::new();
    let edited = |pointer: &str, value| {
        let mut document = skinned_triangle();
        *document.pointer_mut(pointer).unwrap() = value;
        document.to_string()
    };
    let cases = [
        ("a.gltf", edited("/accessors/0/count", json!(400)), "reaches past the end"),
        ("a.gltf", edited("/accessors/0/count", json!(1u64 << 60)), "limit of 20000000 triangles"),
        ("a.gltf", edited("/nodes/0/mesh", json!(9)), "mesh 9 does not exist"),
        ("a.gltf", edited("/nodes/0", json!({ "children": [1, 1] })), "has two parents"),
        ("a.gltf", edited("/buffers/0/uri", json!("https://example.com/a.bin")), "not a local file"),
        ("a.gltf", edited("/nodes", json!([{ "children": [1] }, { "children": [0], "mesh": 0 }])), "cycle"),
        ("a.gltf", edited("/nodes/1/translation", json!([1e30, 0, 0])), "limit of 1e12"),
        ("a.gltf", edited("/buffers/0/uri", json!("//server/share/a.bin")), "not a local file"),
        ("a.gltf", edited("/accessors/3", json!({ "componentType": 5126, "type": "MAT4", "count": 1 })), "morph"),
        (
            "a.gltf",
            edited("/accessors/4", json!({ "componentType": 5126, "type": "MAT4", "count": 5e7 as u64 })),
            "far more",
        ),
        ("a.gltf", edited("/asset/version", json!("1.0")), "glTF 1"),
        ("a.gltf", skinned_triangle().to_string()[..300].to_owned(), "cut short"),
        ("a.obj", String::new(), "empty"),
        ("a.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 4".to_owned(), "line 4: a face uses vertex 4"),
        ("a.obj", "v 0 0 0\nv 1,5 0 0".to_owned(), "line 2: `1,5` has a decimal comma"),
        ("a.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\nf 1 2".to_owned(), "cut short"),
        ("a.ply", TETRAHEDRON.replace("3 1 3 2\n", "3 1"), "cut short at `face` 3 of 4"),
        ("a.stl", "\0".repeat(80) + "\x02\0\0\0" + &"\0".repeat(60), "promises 2 triangles"),
        ("a.glb", "glTF\x02\0\0\0\x01\0\0\0".to_owned(), "cut short"),
        ("a.ply", TETRAHEDRON.replace("3 1 3 2", "3 1 3 7"), "uses vertex 7"),
        ("a.ply", TETRAHEDRON.replace("vertex 5", "vertex 99999999999"), "more than the file can hold"),
        ("a.obj", "v 0 0 0\nv nan 0 0\nv 0 1 0\nf 1 2 3".to_owned(), "not finite"),
        ("a.obj", "v 0 0 0\n".to_owned(), "no surface"),
        ("a.stl", "solid a\nfacet normal 0 0 1\n".to_owned(), "cut short"),
    ];
    for (name, contents, cause) in cases {
        let error = load(&folder.file(name, contents), &[]).unwrap_err();
        assert!(error.place.ends_with(name) && error.cause.contains(cause), "{error}");
    }
}

#[test]
fn an_obj_whose_colours_start_late_keeps_them_on_their_vertices() {
    let folder = Folder::new();
    let text = "v 0 0 0\nv 1 0 0\nv 0 1 0 1 0 0\nf 1 2 3\n";
    let mesh = baked(&load(&folder.file("late.obj", text), &[]).unwrap(), 0.0);
    assert_eq!(mesh.colors.iter().map(|color| color.y).collect::<Vec<_>>(), [1.0, 1.0, 0.0]);
}
