//! What a model has comes out of a bake as it went in, or its loss is named.

use std::path::Path;

use serde_json::{Value, json};
use undula::glam::{Affine3A, DVec3, Quat, Vec2, Vec3};
use undula_io::bake::{ClipOptions, Style};
use undula_io::losses::{self, Carrier};
use undula_io::{Scene, write};

use crate::clips::{positions, save};
use crate::gltf_file::{GltfFile, shape, strip};
use crate::player::{Player, list};
use crate::{Folder, baked, load, picture, scene};

/// Three cubes, of which two share a material that has a little of everything.
fn furnished() -> GltfFile {
    let cube = |x: f32| shape("cube", 2.0, Affine3A::from_translation(Vec3::X * x));
    let mut file = GltfFile::of_parts(&[("Wall", &cube(0.0)), ("Wall.001", &cube(2.0)), ("Window", &cube(4.0))]);
    for level in [10, 20, 30] {
        file.texture("image/png", &picture("a.png", [level; 4]));
    }
    file.json["textures"][1]["sampler"] =
        file.push("samplers", json!({ "magFilter": 9728, "minFilter": 9986, "wrapS": 33648 })).into();
    let tiled = json!({ "KHR_texture_transform": { "scale": [8, 4], "rotation": 0.25 } });
    file.json["materials"] = json!([
        {
            "name": "Bricks",
            "extras": { "footsteps": "stone" },
            "pbrMetallicRoughness": { "metallicFactor": 0, "baseColorTexture": { "index": 2, "extensions": tiled } },
            "normalTexture": { "index": 1, "scale": 0.2 },
            "occlusionTexture": { "index": 2, "strength": 0.3 },
            "extensions": {
                "KHR_materials_clearcoat": { "clearcoatFactor": 1 },
                "KHR_materials_sheen": { "sheenColorFactor": [1, 0, 0] },
                "ACME_moss": { "growth": 7, "layers": [{ "mossTexture": { "index": 0 } }] },
            },
        },
        {
            "name": "Glass",
            "doubleSided": true,
            "extensions": {
                "KHR_materials_transmission": { "transmissionFactor": 1, "transmissionTexture": { "index": 1 } },
                "KHR_materials_ior": { "ior": 1.33 },
                "KHR_materials_volume": { "thicknessFactor": 0.1, "attenuationColor": [0.9, 0.5, 0.1] },
            },
        },
    ]);
    for (mesh, material) in [0, 0, 1].into_iter().enumerate() {
        file.primitive(mesh)["material"] = material.into();
    }
    file.json["nodes"][0]["extras"] = json!({ "tag": "solid" });
    file
}

/// A material with each texture's index replaced by its sampler and the grey level of its picture.
fn resolved(material: &Value, file: &Value, level_of: &dyn Fn(usize) -> u8) -> Value {
    let mut copy = material.clone();
    match &mut copy {
        Value::Array(entries) => {
            for entry in entries {
                *entry = resolved(entry, file, level_of);
            }
        }
        Value::Object(fields) => {
            for (key, field) in fields {
                *field = resolved(field, file, level_of);
                if key == "index" {
                    let texture = &file["textures"][field.as_u64().unwrap() as usize];
                    let sampler = texture["sampler"].as_u64().map(|sampler| &file["samplers"][sampler as usize]);
                    *field = json!([level_of(texture["source"].as_u64().unwrap() as usize), sampler]);
                }
            }
        }
        _ => {}
    }
    copy
}

#[test]
fn materials_come_out_of_every_kind_of_bake_as_they_went_in() {
    let folder = Folder::new();
    let source = furnished();
    let live = load(&source.save(&folder, "in.gltf"), &["wave"]).unwrap();
    write::save(undula_io::bake(&live, 0.5, None).unwrap(), &folder.path("still.glb")).unwrap();
    for (name, style) in [("morphs.glb", Style::Morphs), ("textures.glb", Style::Textures)] {
        let report = save(&live, &folder.path(name), ClipOptions { style, frames: Some(4), ..ClipOptions::default() });
        assert_eq!(report.left_out, []);
    }
    let expected = resolved(&source.json["materials"], &source.json, &|image| [10, 20, 30][image]);
    for name in ["still.glb", "morphs.glb", "textures.glb"] {
        let file = Player::open(&folder.path(name));
        let level_of = |image: usize| {
            image::load_from_memory(file.view(&file.json["images"][image]["bufferView"])).unwrap().to_rgba8()[(0, 0)][0]
        };
        assert_eq!(resolved(&file.json["materials"], &file.json, &level_of), expected, "{name}");
        assert_eq!(list(&file.json["images"]).len(), 3, "{name}");
        assert!(list(&file.json["extensionsUsed"]).contains(&json!("ACME_moss")), "{name}");
        assert_eq!(file.names("nodes"), ["Wall", "Wall.001", "Window"], "{name}");
        assert_eq!(file.json["nodes"][0]["extras"], json!({ "tag": "solid" }), "{name}");
    }
}

#[test]
fn a_scenes_colour_changes_only_that_of_a_material() {
    let folder = Folder::new();
    let source = furnished();
    source.save(&folder, "in.gltf");
    let live = load(&folder.file("a.toml", "[[object]]\nmodel = 'in.gltf'\ncolor = 'red'"), &[]).unwrap();
    save(&live, &folder.path("a.glb"), ClipOptions::default());
    let glass = &Player::open(&folder.path("a.glb")).json["materials"][1];
    assert_eq!(glass["pbrMetallicRoughness"]["baseColorFactor"], json!([1, 0, 0, 1]));
    assert_eq!(
        glass["extensions"]["KHR_materials_volume"],
        source.json["materials"][1]["extensions"]["KHR_materials_volume"]
    );
}

/// A triangle whose corners hang from eight joints, by weights of 1 to 8 in 36. Each of two clips lifts the joints.
fn eight_joints() -> GltfFile {
    let mut file = GltfFile::of_parts(&[("tail", &strip(Vec3::ZERO, Vec3::X, Vec3::NEG_Z, 1))]);
    let joints: Vec<usize> =
        (0..8).map(|joint| file.push("nodes", json!({ "name": format!("joint{joint}") }))).collect();
    file.json["nodes"][0]["skin"] = file.push("skins", json!({ "name": "rig", "joints": joints })).into();
    for set in 0..2 {
        let joints = [0, 1, 2, 3].map(|slot| 4 * set + slot);
        let weights = joints.map(|joint| f32::from(joint + 1) / 36.0);
        file.add_influences(0, set.into(), &joints.repeat(4), &weights.repeat(4));
    }
    for (name, height) in [("Lift", 1.0), ("Sink", -1.0)] {
        file.clip(name);
        for (joint, &node) in joints.iter().enumerate() {
            file.channel(node, "translation", "LINEAR", &[0.0, 2.0], &[0.0, 0.0, 0.0, 0.0, height * joint as f32, 0.0]);
        }
    }
    file
}

/// How far `eight_joints` has been lifted after a second: the sum of joint · (joint + 1) / 36, halved.
const LIFT: f64 = 168.0 / 36.0 / 2.0;

#[test]
fn all_weights_count_and_an_effect_that_does_not_move_keeps_the_rig_and_all_clips() {
    let folder = Folder::new();
    let path = eight_joints().save(&folder, "in.gltf");
    assert!((f64::from(baked(&load(&path, &[]).unwrap(), 1.0).positions[0].y) - LIFT).abs() < 1e-5);

    let report = save(&load(&path, &["extrude: amount=0.25"]).unwrap(), &folder.path("a.glb"), ClipOptions::default());
    let file = Player::open(&folder.path("a.glb"));
    assert_eq!((report.frames, file.names("animations"), file.names("skins")), (0, vec!["Lift", "Sink"], vec!["rig"]));
    for (clip, height) in [(0, LIFT), (1, -LIFT)] {
        assert!(file.positions(clip, 1.0)[0].abs_diff_eq(DVec3::Y * (height + 0.25), 1e-5));
    }
}

#[test]
fn a_moving_effect_keeps_the_rig_and_the_clips_beside_its_own_animation() {
    let folder = Folder::new();
    let live = load(&eight_joints().save(&folder, "in.gltf"), &["wave"]).unwrap();
    let report = save(&live, &folder.path("a.glb"), ClipOptions::default());
    let file = Player::open(&folder.path("a.glb"));
    assert_eq!((file.names("animations"), file.names("skins")), (vec!["undula", "Lift", "Sink"], vec!["rig"]));
    for (played, expected) in file.positions(0, 0.77).iter().zip(positions(&live, 0.77)) {
        assert!(played.distance(expected.as_dvec3()) <= report.error.into());
    }
}

#[test]
fn a_gpu_gets_the_four_largest_weights_and_they_sum_to_one() {
    let folder = Folder::new();
    let live = load(&eight_joints().save(&folder, "in.gltf"), &[]).unwrap();
    let strongest = live.objects[0].model.parts[0].mesh.strongest_influences().next().unwrap();
    for (joint, weight) in strongest.pairs() {
        assert!(joint >= 4 && (weight - f32::from(joint + 1) / 26.0).abs() < 1e-6, "{strongest:?}");
    }
}

#[track_caller]
fn assert_names(losses: &[undula_io::Error], words: &[&str]) {
    for word in words {
        assert!(losses.iter().any(|loss| loss.cause.contains(word)), "no `{word}` in {losses:?}");
    }
    assert!(!words.is_empty() || losses.is_empty(), "{losses:?}");
}

#[test]
fn keys_that_a_bake_cannot_carry_are_named() {
    let folder = Folder::new();
    let cases: [(&str, &[&str]); 4] = [
        (
            "shape = 'bottle'\neffect = [{ type = 'liquid', fill = { keys = [[0, 0.1], [2, 0.9]] } }]",
            &["keys of its fill"],
        ),
        (
            "shape = 'cube'\neffect = [{ type = 'vertex_color', tint = { keys = [[1, 'red'], [1.1, 'blue'], [1.2, 'red']] } }]",
            &["colours that change"],
        ),
        ("shape = 'cube'\nroughness = { keys = [[0, 0], [1, 1]] }", &["colours that change"]),
        ("shape = 'cube'\neffect = [{ type = 'twist', angle = { keys = [[0, 0], [1, 9]] } }]", &[]),
    ];
    for (object, words) in cases {
        let live = scene(&format!("duration = 40\n[[object]]\n{object}"));
        assert_names(&save(&live, &folder.path("a.glb"), ClipOptions::default()).left_out, words);
    }
}

#[test]
fn each_kind_of_output_names_what_it_loses_of_a_model() {
    let folder = Folder::new();
    let losses_of = |file: GltfFile, carrier| {
        let live = load(&file.save(&folder, "in.gltf"), &[]).unwrap();
        undula_io::bake::bake_start(&live, None).unwrap().losses(carrier)
    };
    assert_names(&losses_of(furnished(), Carrier::StillGlb), &[]);
    assert_names(&losses_of(furnished(), Carrier::Obj), &["materials", "textures"]);
    assert_names(&losses_of(furnished(), Carrier::Stl), &["materials", "UVs", "names of parts"]);
    assert_names(&losses_of(eight_joints(), Carrier::Ply), &["rig", "clips", "motion"]);

    let mut with_camera = furnished();
    with_camera.json["cameras"] = json!([{ "type": "perspective", "perspective": { "yfov": 1, "znear": 1 } }]);
    with_camera.push("nodes", json!({ "camera": 0 }));
    assert_names(&losses_of(with_camera, Carrier::StillGlb), &["cameras"]);

    let live = load(&furnished().save(&folder, "in.gltf"), &[]).unwrap();
    assert_names(&losses::of_picture(&live, true).unwrap(), &["ACME_moss", "KHR_materials_sheen"]);
}

#[test]
fn snow_lies_on_a_two_sided_card_whichever_way_it_is_wound() {
    let folder = Folder::new();
    let up = strip(Vec3::ZERO, Vec3::X, Vec3::NEG_Z, 1);
    let down = strip(Vec3::X * 2.0, Vec3::X, Vec3::Z, 1);
    let mut file = GltfFile::of_parts(&[("up", &up), ("down", &down)]);
    let green = json!({ "baseColorFactor": [0, 0.5, 0, 1] });
    file.push("materials", json!({ "doubleSided": true, "pbrMetallicRoughness": green }));
    for mesh in 0..2 {
        file.primitive(mesh)["material"] = 0.into();
    }
    let live = load(&file.save(&folder, "in.gltf"), &["snow"]).unwrap();
    for part in undula_io::bake(&live, 0.0, None).unwrap().parts {
        let red = part.material.color.0[0] * part.mesh.colors[0].x;
        assert!(red > 0.8, "{}: {red}", part.name);
    }
}

#[test]
fn quantized_uvs_are_read_through_their_texture_transform() {
    let folder = Folder::new();
    let mut file = GltfFile::of_parts(&[("plane", &strip(Vec3::ZERO, Vec3::X, Vec3::NEG_Z, 1))]);
    // Twelve of sixteen bits, as gltfpack stores them.
    let levels: [u16; 8] = [0, 0, 4095, 0, 0, 4095, 4095, 4095];
    let fields = json!({ "componentType": 5123, "normalized": true, "type": "VEC2", "count": 4 });
    let uvs = file.accessor(bytemuck::cast_slice(&levels), fields);
    file.primitive(0)["attributes"]["TEXCOORD_0"] = uvs.into();
    let transform = json!({ "KHR_texture_transform": { "scale": [65535.0 / 4095.0, 65535.0 / 4095.0] } });
    let texture = json!({ "index": file.texture("image/png", &picture("a.png", [255; 4])), "extensions": transform });
    file.primitive(0)["material"] =
        file.push("materials", json!({ "pbrMetallicRoughness": { "baseColorTexture": texture } })).into();
    file.json["extensionsUsed"] = json!(["KHR_mesh_quantization", "KHR_texture_transform"]);
    file.json["extensionsRequired"] = json!(["KHR_mesh_quantization"]);

    let through_glb = |path: &Path| {
        let part = undula_io::bake(&load(path, &[]).unwrap(), 0.0, None).unwrap().parts.remove(0);
        assert!(part.mesh.uvs[3].abs_diff_eq(Vec2::ONE, 1e-5), "{:?}", part.mesh.uvs);
        assert!(part.material.texture.unwrap().transform.transform_point2(Vec2::ONE).abs_diff_eq(Vec2::ONE, 1e-5));
    };
    let path = file.save(&folder, "in.gltf");
    through_glb(&path);
    save(&load(&path, &[]).unwrap(), &folder.path("a.glb"), ClipOptions::default());
    through_glb(&folder.path("a.glb"));
}

#[test]
fn nodes_keep_their_pivots_under_an_effect_that_does_not_move() {
    let folder = Folder::new();
    let mut file = GltfFile::of_parts(&[("Door", &shape("cube", 0.5, Affine3A::IDENTITY))]);
    let turn = Quat::from_rotation_y(0.5).to_array();
    file.push("nodes", json!({ "name": "Hinge", "children": [0], "translation": [1.0, 2.0, 3.0], "rotation": turn }));
    let live: Scene = load(&file.save(&folder, "in.gltf"), &["twist"]).unwrap();
    save(&live, &folder.path("a.glb"), ClipOptions::default());
    let played = Player::open(&folder.path("a.glb"));
    assert_eq!(played.names("nodes"), ["Hinge", "Door"]);
    assert_eq!(played.json["nodes"][0]["translation"], json!([1.0, 2.0, 3.0]));
    for (played, expected) in played.positions(0, 0.0).iter().zip(positions(&live, 0.0)) {
        assert!(played.distance(expected.as_dvec3()) < 1e-5);
    }
}

#[test]
fn an_effect_that_does_not_move_is_exact_at_the_models_own_morph_weights() {
    let folder = Folder::new();
    let mesh = shape("cube", 0.5, Affine3A::IDENTITY);
    let mut file = GltfFile::of_parts(&[("box", &mesh)]);
    let target = file.floats(bytemuck::cast_slice(&mesh.positions), 3);
    file.primitive(0)["targets"] = json!([{ "POSITION": target }]);
    file.json["meshes"][0]["weights"] = json!([0.5]);
    let live = load(&file.save(&folder, "in.gltf"), &["twist"]).unwrap();
    assert!(save(&live, &folder.path("a.glb"), ClipOptions::default()).error < 1e-5);
    for (played, expected) in Player::open(&folder.path("a.glb")).positions(0, 0.0).iter().zip(positions(&live, 0.0)) {
        assert!(played.distance(expected.as_dvec3()) < 1e-5);
    }
}
