//! Files and options as people really save and type them.

use std::fmt::Write;
use std::path::Path;

use undula::glam::Vec3;
use undula::mesh::Mesh;
use undula_io::Scene;
use undula_io::bake::{Clip, ClipOptions};

use crate::gltf_file::GltfFile;
use crate::models::TETRAHEDRON;
use crate::{Folder, area, baked, load, scene};

fn mesh(name: &str, contents: impl AsRef<[u8]>) -> Mesh {
    baked(&load(&Folder::new().file(name, contents), &[]).unwrap(), 0.0)
}

#[test]
fn a_ply_opens_whatever_its_header_and_its_unused_fields_hold() {
    let (header, body) = TETRAHEDRON.split_once("end_header\n").unwrap();
    let mut with_field =
        header.replace("element face", "property float scalar_Quality[0]\nelement face") + "end_header\n";
    for (row, line) in body.lines().enumerate() {
        writeln!(with_field, "{line} {}", ["nan", "-1.#IND", "inf", ".5", "1e400"].get(row).unwrap_or(&"")).unwrap();
    }
    let latin1 = [b"ply\ncomment caf\xe9\n", &TETRAHEDRON.as_bytes()[4..]].concat();
    let spellings = [
        TETRAHEDRON.replace("\nelement face", "\n\nelement face").into_bytes(),
        TETRAHEDRON.replace('\n', "\r").into_bytes(),
        TETRAHEDRON.replace("\n0 0 1 ", "\n.0 0. +1 ").into_bytes(),
        with_field.into_bytes(),
        latin1,
    ];
    for (number, bytes) in spellings.iter().enumerate() {
        assert_eq!(mesh("a.ply", bytes), mesh("a.ply", TETRAHEDRON), "spelling {number}");
    }
}

#[test]
fn a_binary_ply_opens_with_any_line_ends_in_its_header() {
    let header = "ply\nformat binary_little_endian 1.0\nelement vertex 3\nproperty float x\nproperty float y
property float z\nelement face 1\nproperty list uchar uchar vertex_indices\nend_header\n";
    // The first byte of the data is that of a line feed.
    let first = f32::from_bits(0x3f80_000a);
    let points = [first, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0];
    for line_end in ["\n", "\r\n", "\r"] {
        let bytes = [header.replace('\n', line_end).as_bytes(), bytemuck::cast_slice(&points), &[3, 0, 1, 2]].concat();
        assert_eq!(mesh("a.ply", bytes).positions, [Vec3::X * first, Vec3::Y, Vec3::Z], "{line_end:?}");
    }
}

#[test]
fn an_obj_opens_with_nan_normals_as_windows_prints_them() {
    for nan in ["-1.#IND00", "1.#QNAN", "-nan(ind)"] {
        let text = format!("v 0 0 0\nv 1 0 0\nv 0 1 0\nvn {nan} {nan} {nan}\nf 1//1 2//1 3//1\n");
        assert_eq!(mesh("a.obj", text).normals, [Vec3::Z; 3]);
    }
}

#[test]
fn any_polygon_gives_two_triangles_fewer_than_it_has_corners() {
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..300 {
        let count = random.usize(3..12);
        // Star-shaped and flat, with a known area; or else anywhere in space, and crossing itself.
        let is_flat = random.bool();
        let mut corners = Vec::new();
        for corner in 0..count {
            let angle = std::f32::consts::TAU * corner as f32 / count as f32;
            let on_star = Vec3::new(angle.cos(), angle.sin(), 0.0) * (0.1 + random.f32());
            corners.push(if is_flat { on_star } else { Vec3::from([(); 3].map(|()| random.f32())) });
        }
        let mut text = String::new();
        for corner in &corners {
            writeln!(text, "v {} {} {}", corner.x, corner.y, corner.z).unwrap();
        }
        text += &(1..=count).fold("f".to_owned(), |face, corner| format!("{face} {corner}"));
        let mesh = mesh("a.obj", &text);
        assert_eq!(mesh.triangles.len(), count - 2, "{text}");
        let expected: f32 = (0..count).map(|i| corners[i].cross(corners[(i + 1) % count]).z / 2.0).sum();
        assert!(!is_flat || (area(&mesh) - expected).abs() < 1e-4, "{text}");
    }
}

#[test]
fn a_file_that_cannot_be_read_gets_its_real_cause() {
    let folder = Folder::new();
    let utf16 = |text: &str| -> Vec<u8> { text.encode_utf16().flat_map(u16::to_le_bytes).collect() };
    let far = "v 5400000 0 0\nv 5400000.1 0 0\nv 5400000 0.1 0\nf 1 2 3\n";
    let cases = [
        ("a.obj", b"v 0,5 0,0 0,0\n".to_vec(), "decimal comma"),
        ("a.ply", TETRAHEDRON.replace("9 9 9", "9,5 9 9").into_bytes(), "decimal comma"),
        ("a.obj", utf16("\u{feff}v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"), "UTF-16"),
        ("a.ply", utf16(TETRAHEDRON), "UTF-16"),
        ("a.obj", far.into(), "move it to the origin"),
        ("a.toml", br#"object = [{ model = "Models\Rock.obj" }]"#.to_vec(), "backslash"),
        ("a.fbx", b"Kaydara FBX Binary  \0\x1a\0".to_vec(), "cut short"),
    ];
    for (name, contents, cause) in cases {
        let error = load(&folder.file(name, contents), &[]).unwrap_err();
        assert!(error.place.contains(name) && error.cause.contains(cause), "{error}");
    }
    let one_frame = ClipOptions { frames: Some(1), ..ClipOptions::default() };
    let cause = Clip::new(&scene("[[object]]\nshape = 'cube'"), one_frame).err().unwrap().cause;
    assert!(cause.contains("at least 2") && cause.contains("--time"), "{cause}");
}

#[test]
fn a_large_model_far_from_the_origin_keeps_its_shape() {
    let field = "v 5400000 0 0\nv 5400200 0 0\nv 5400000 100 0\nf 1 2 3\n";
    assert_eq!(area(&mesh("a.obj", field)), 10_000.0);
}

#[test]
fn an_effect_is_the_same_typed_loosely_or_as_toml() {
    let cases = [
        ("Wave", "wave"),
        ("ManualWave", "manual_wave"),
        ("manual-wave", "manual_wave"),
        ("wave: amplitude=.2", "wave: amplitude=0.2"),
        ("wave: axis=[-.5, 1., 0]", "wave: axis=[-0.5, 1.0, 0]"),
        ("wave: space=world", "wave: space='world'"),
        ("snow: color=#ff0000", "snow: color='#ff0000'"),
        ("snow: color=red, sheltered=True", "snow: color='#ff0000', sheltered=true"),
        ("displace: map=builtin:ribs", "displace: map='builtin:ribs'"),
    ];
    let folder = Folder::new();
    let path = folder.file("a.toml", "[[object]]\nshape = 'torus'\nposition = [0.3, 0, 0]\nmax_edge = 'off'");
    for (loose, strict) in cases {
        assert!(baked(&load(&path, &[loose]).unwrap(), 0.3) == baked(&load(&path, &[strict]).unwrap(), 0.3), "{loose}");
    }
}

/// A KTX2 file of one level in `R8G8B8A8_SRGB`, laid out as its specification says.
fn ktx2(width: u32, height: u32, scheme: u32, data: &[u8]) -> Vec<u8> {
    const DESCRIPTOR_START: u32 = 104;
    const DATA_START: u64 = 132;
    let header = [43, 1, width, height, 0, 0, 1, 1, scheme, DESCRIPTOR_START, 28, 0, 0];
    let levels = [0, 0, DATA_START, data.len() as u64, u64::from(4 * width * height)];
    let descriptor = [28u32, 0, 2 | 24 << 16, 0x0002_0101, 0, 4, 0];
    let pieces: [&[u8]; 5] = [
        b"\xabKTX 20\xbb\r\n\x1a\n",
        bytemuck::cast_slice(&header),
        bytemuck::cast_slice(&levels),
        bytemuck::cast_slice(&descriptor),
        data,
    ];
    pieces.concat()
}

#[test]
fn a_plain_ktx2_texture_is_decoded_with_or_without_zstandard() {
    let pixels: Vec<u8> = (0..24).collect();
    // One frame, with one block that is stored as it is.
    let compressed = [&[0x28, 0xb5, 0x2f, 0xfd, 0x20, 24, 24 << 3 | 1, 0, 0], &pixels[..]].concat();
    for bytes in [ktx2(3, 2, 0, &pixels), ktx2(3, 2, 2, &compressed)] {
        let picture = undula_io::model::Picture::from_bytes("a.ktx2".to_owned(), bytes).unwrap();
        assert_eq!(picture.decode().unwrap().into_rgba8().into_raw(), pixels);
    }
    let short = undula_io::model::Picture::from_bytes("a.ktx2".to_owned(), ktx2(3, 3, 0, &pixels)).unwrap();
    assert!(short.decode().unwrap_err().cause.contains("fewer pixels"));
}

#[test]
fn a_model_of_too_many_nodes_is_refused() {
    let folder = Folder::new();
    let mut file = GltfFile::new();
    file.json["nodes"] = vec![serde_json::json!({ "name": "a blade of grass" }); undula_io::read::MAX_PARTS + 1].into();
    assert!(load(&file.save(&folder, "a.gltf"), &[]).unwrap_err().cause.contains("200000 parts or nodes"));
}

#[test]
fn motion_too_fast_to_bake_is_refused() {
    let text = "duration = 1000\n[[object]]\nshape = 'cube'\neffect = [{ type = 'wave', speed = { keys = [[0, 1], [1, 1e6]] } }]";
    let live = Scene::parse(text, Path::new("a.toml")).unwrap();
    let saved = Clip::new(&live, ClipOptions::default()).unwrap().save(&Folder::new().path("a.glb"), &|_| Ok(()));
    assert!(saved.unwrap_err().cause.contains("--duration"));
}
