//! Models as real programs write them.

use base64::Engine;
use serde_json::{Value, json};
use undula::glam::{Vec2, Vec3, Vec4};
use undula::mesh::Mesh;
use undula_io::model::Alpha;
use undula_io::scene::Up;
use undula_io::{BakedPart, Options, Scene};

use crate::models::{TETRAHEDRON, skinned_triangle};
use crate::{Folder, area, baked, load, picture};

fn parts(folder: &Folder, name: &str, contents: impl AsRef<[u8]>) -> Vec<BakedPart> {
    let scene = load(&folder.file(name, contents), &[]).unwrap();
    assert_eq!(scene.warnings, []);
    undula_io::bake(&scene, 0.0, None).unwrap().parts
}

fn mesh(name: &str, contents: impl AsRef<[u8]>) -> Mesh {
    parts(&Folder::new(), name, contents).remove(0).mesh
}

#[test]
fn an_obj_reads_the_same_however_it_is_spelled() {
    let clean = "v 0 0 0 1 0 0\nv 1 0 0 0 1 0\nv 0 1 0 0 0 1\nvt 0.5 0\nf 1/1 2/1 3/1\n";
    let spellings = [
        format!("\u{feff}{}", clean.replace('\n', "\r\n")),
        clean.replace('\n', "\r"),
        clean.replace(' ', "\t").replace('\n', " # a remark\n\n  "),
        clean.replace("2/1 ", "2/1 \\\n"),
        clean.replace("0.5 0", "0.5"),
        clean.replace("/1", "/1/1"),
        clean.replace("vt", "usemtl\ns off\nl 1 2\np 1\nvt"),
        "v 0 0 0 255 0 0 255\nv 1 0 0 0 255 0 255\nv 0 1 0 0 0 255 255\nvt 0.5 0 0\nf -3/-1 -2/-1 -1/-1".to_owned(),
    ];
    for text in spellings {
        assert_eq!(mesh("a.OBJ", &text), mesh("a.obj", clean), "{text:?}");
    }
}

#[test]
fn an_objs_textures_are_found_as_exporters_name_them() {
    let folder = Folder::new();
    folder.file("lib/My Maps/Wood Grain.TGA", picture("a.tga", [10, 20, 30, 255]));
    let model = "mtllib lib\\a b.mtl\nusemtl wood\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nf 1/1 2/1 3/1\nusemtl paint\nf 1/1 3/1 2/1";
    let references = [
        "My Maps\\Wood Grain.TGA",
        ".\\my maps\\wood grain.tga",
        "C:\\Users\\x\\My Maps\\Wood Grain.TGA",
        "//My Maps/Wood Grain.TGA",
    ];
    for reference in references {
        let library = format!(
            "newmtl wood\n\tmap_kd -s 2 4 1 -clamp on {reference}\nnewmtl paint\nKd 0.5\nKs 1\nTr 0.25\nillum\n"
        );
        folder.file("lib/a b.mtl", library);
        let [wood, paint] = parts(&folder, "a.obj", model).try_into().unwrap();
        let texture = wood.material.texture.unwrap();
        assert_eq!(texture.picture.decode().unwrap().to_rgb8()[(0, 0)].0, [10, 20, 30]);
        assert_eq!(texture.transform.transform_point2(Vec2::new(0.5, 0.75)), Vec2::new(1.0, 0.0));
        assert_eq!((paint.material.color.0, paint.material.alpha), ([0.5, 0.5, 0.5, 0.75], Alpha::Blend));
    }
    undula_io::write::save(
        undula_io::bake(&load(&folder.path("a.obj"), &[]).unwrap(), 0.0, None).unwrap(),
        &folder.path("a.glb"),
    )
    .unwrap();
    let glb = gltf::Gltf::open(folder.path("a.glb")).unwrap();
    assert!(matches!(glb.images().next().unwrap().source(), gltf::image::Source::View { mime_type: "image/png", .. }));

    folder.file("lib/broken.png", "not a picture");
    for name in ["gone.png", "broken.png", "https://example.com/gone.png"] {
        folder.file("lib/a b.mtl", format!("newmtl wood\nmap_Kd {name}\nnewmtl paint\nmap_Kd {name}\n"));
        let warnings = load(&folder.path("a.obj"), &[]).unwrap().warnings;
        assert!(warnings.len() == 1 && warnings[0].to_string().contains(name), "{warnings:?}");
    }
}

#[test]
fn a_ply_reads_the_same_as_text_or_binary_with_byte_or_float_colours() {
    let clean = mesh("a.ply", TETRAHEDRON);
    let (header, body) = TETRAHEDRON.split_once("end_header\n").unwrap();
    let rows: Vec<Vec<f32>> =
        body.lines().map(|line| line.split(' ').map(|word| word.parse().unwrap()).collect()).collect();
    let mut big_endian = format!(
        "{}end_header\n",
        header
            .replace("ascii", "binary_big_endian")
            .replace("uchar red", "float red")
            .replace("uchar green", "float green")
            .replace("uchar blue", "float blue")
    )
    .into_bytes();
    for row in &rows[..5] {
        big_endian.extend(row.iter().enumerate().flat_map(|(i, n)| (if i < 3 { *n } else { n / 255.0 }).to_be_bytes()));
    }
    for row in &rows[5..] {
        big_endian.push(3);
        big_endian.extend(row[1..].iter().flat_map(|&index| (index as i32).to_be_bytes()));
    }
    let spellings = [
        big_endian,
        format!("\u{feff}{}", TETRAHEDRON.replace('\n', "\r\n")).into(),
        format!("{header}end_header\n{}", body.replace('\n', " \n\n")).into(),
        TETRAHEDRON.replace("property uchar", "property float").into(),
    ];
    for (i, bytes) in spellings.iter().enumerate() {
        assert_eq!(mesh("a.PLY", bytes), clean, "spelling {i}");
    }
}

#[test]
fn a_plys_faces_may_have_their_own_colours_and_uvs() {
    let folder = Folder::new();
    let text = "ply\nformat ascii 1.0\nelement vertex 4\nproperty double x\nproperty double y\nproperty double z\nelement face 2
property list uchar uint vertex_index\nproperty list uchar float texcoord\nproperty uchar red\nproperty uchar green\nproperty uchar blue
end_header\n0 0 0\n1 0 0\n1 1 0\n0 1 0\n3 0 1 2 6 0 0 1 0 1 1 255 0 0\n3 0 2 3 6 0.5 0 1 1 0 1 0 0 255\n";
    let square = mesh("a.ply", text);
    let [first, second] = [0, 1].map(|face| square.triangles[face].map(|vertex| vertex as usize));
    assert_eq!(first.map(|vertex| square.colors[vertex]), [Vec4::new(1.0, 0.0, 0.0, 1.0); 3]);
    assert_eq!(second.map(|vertex| square.colors[vertex]), [Vec4::new(0.0, 0.0, 1.0, 1.0); 3]);
    assert_eq!((square.uvs[first[0]], square.uvs[second[0]]), (Vec2::Y, Vec2::new(0.5, 1.0)));

    folder.file("scan.png", picture("a.png", [1, 2, 3, 255]));
    let scanned =
        parts(&folder, "a.ply", text.replace("element vertex", "comment TextureFile scan.png\nelement vertex"))
            .remove(0);
    assert!(scanned.material.texture.is_some() && scanned.mesh.colors.is_empty());
    undula_io::write::save(
        undula_io::bake(&load(&folder.file("a.ply", text), &[]).unwrap(), 0.0, None).unwrap(),
        &folder.path("b.ply"),
    )
    .unwrap();
    let again = std::fs::read(folder.path("b.ply")).unwrap();
    assert!(String::from_utf8_lossy(&again).contains("element vertex 4\n"));
    assert_eq!(mesh("b.ply", again), square);
}

#[test]
fn an_stl_may_shout_or_have_no_normals_or_no_count() {
    let clean = "solid\nfacet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 1e0 0\nendloop\nendfacet\nendsolid\n";
    let expected = mesh("a.stl", clean);
    let corners = [0.0f32, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0].map(f32::to_le_bytes).concat();
    let spellings = [
        clean.to_uppercase().replace('\n', "\r\n").into_bytes(),
        clean.replace("0 0 1", "nan -1.#IND nan").replace('\n', "\n\t ").into(),
        [&[0; 84], &corners[..], &[0; 2]].concat(),
    ];
    assert_eq!(area(&expected), 0.5);
    spellings.iter().for_each(|bytes| assert_eq!(mesh("a.Stl", bytes), expected));
}

fn data(bytes: &[u8]) -> Value {
    json!({ "byteLength": bytes.len(), "uri": format!("data:;base64,{}", base64::prelude::BASE64_STANDARD.encode(bytes)) })
}

/// A document whose mesh 0 has these primitives, over the corners of two unit squares at Z = 0 and Z = 5.
fn squares(primitives: Value) -> Value {
    let corners = [0.0f32, 5.0].map(|z| [[0.0, 0.0, z], [1.0, 0.0, z], [1.0, 1.0, z], [0.0, 1.0, z]]);
    json!({
        "asset": { "version": "2.0" },
        "buffers": [data(bytemuck::cast_slice(&corners)), data(&[0, 1, 2, 3, 4, 5, 7, 6])],
        "bufferViews": [{ "buffer": 0, "byteLength": 96 }, { "buffer": 1, "byteLength": 8 }],
        "accessors": [
            { "bufferView": 0, "componentType": 5126, "type": "VEC3", "count": 8 },
            { "bufferView": 1, "componentType": 5121, "type": "SCALAR", "count": 4 },
            { "bufferView": 1, "byteOffset": 4, "componentType": 5121, "type": "SCALAR", "count": 4 },
        ],
        "meshes": [{ "primitives": primitives }],
        "nodes": [{ "mesh": 0 }],
    })
}

#[test]
fn a_gltf_may_have_fans_strips_lines_instances_and_things_of_no_use() {
    let primitive =
        |indices: usize, mode: usize| json!({ "attributes": { "POSITION": 0 }, "indices": indices, "mode": mode });
    let mut document = squares(json!([primitive(1, 0), primitive(1, 6), primitive(1, 2), primitive(2, 5)]));
    document["cameras"] = json!([{ "type": "perspective", "perspective": {} }]);
    document["scenes"] = json!([{ "nodes": [0] }, {}]);
    document["animations"] =
        json!([{ "samplers": [], "channels": [{ "sampler": 0, "target": { "path": "pointer" } }] }]);
    let read = parts(&Folder::new(), "a.gltf", document.to_string());
    let facts = |part: &BakedPart| {
        (part.mesh.positions.len(), area(&part.mesh), part.mesh.normals[0], part.mesh.bounds().center().z)
    };
    assert_eq!(read.iter().map(facts).collect::<Vec<_>>(), [(4, 1.0, Vec3::Z, 0.0), (4, 1.0, Vec3::Z, 5.0)]);

    document["extensionsRequired"] = json!(["EXT_mesh_gpu_instancing"]);
    document["nodes"][0]["extensions"] = json!({ "EXT_mesh_gpu_instancing": { "attributes": { "TRANSLATION": 0 } } });
    let read = parts(&Folder::new(), "a.gltf", document.to_string());
    assert_eq!((read.len(), read[15].mesh.bounds().center()), (16, Vec3::new(0.5, 1.5, 10.0)));
}

/// Quantized, with octahedral normals.
pub fn compressed_square() -> Value {
    let positions =
        meshopt::encode_vertex_buffer(&[[0u16, 0, 0, 0], [65_535, 0, 0, 0], [65_535, 65_535, 0, 0], [0, 65_535, 0, 0]])
            .unwrap();
    let normals = meshopt::encode_vertex_buffer(&[[127i8, 0, 127, 0]; 4]).unwrap();
    let indices = meshopt::encode_index_buffer(&[0, 1, 2, 0, 2, 3], 4).unwrap();
    let view = |buffer: usize, bytes: &[u8], count: usize, stride: usize, mode: &str, filter: &str| {
        let packed = json!({ "buffer": buffer, "byteLength": bytes.len(), "count": count, "byteStride": stride, "mode": mode, "filter": filter });
        json!({ "buffer": 3, "byteLength": count * stride, "byteStride": stride, "extensions": { "EXT_meshopt_compression": packed } })
    };
    let mut document = squares(json!([{ "attributes": { "POSITION": 0, "NORMAL": 1 }, "indices": 2 }]));
    document["extensionsRequired"] = json!(["EXT_meshopt_compression", "KHR_mesh_quantization"]);
    document["buffers"] =
        json!([data(&positions), data(&normals), data(&indices), { "byteLength": 99, "uri": "fallback.bin" }]);
    document["bufferViews"] = json!([
        view(0, &positions, 4, 8, "ATTRIBUTES", "NONE"),
        view(1, &normals, 4, 4, "ATTRIBUTES", "OCTAHEDRAL"),
        view(2, &indices, 6, 2, "TRIANGLES", "NONE"),
    ]);
    document["accessors"] = json!([
        { "bufferView": 0, "componentType": 5123, "normalized": true, "type": "VEC3", "count": 4 },
        { "bufferView": 1, "componentType": 5120, "normalized": true, "type": "VEC3", "count": 4 },
        { "bufferView": 2, "componentType": 5123, "type": "SCALAR", "count": 6 },
    ]);
    document
}

#[test]
fn a_gltf_may_be_compressed_with_meshopt() {
    let square = mesh("a.gltf", compressed_square().to_string());
    assert_eq!((area(&square), square.positions[2], square.normals[0]), (1.0, Vec3::new(1.0, 1.0, 0.0), Vec3::X));
}

#[test]
fn a_glossy_material_becomes_the_metal_or_plastic_that_looks_like_it() {
    let folder = Folder::new();
    folder.file("100% gold é.webp", picture("a.webp", [255, 188, 0, 204]));
    let material = |glossy: Value, uri: &str| {
        let mut document =
            squares(json!([{ "attributes": { "POSITION": 0 }, "indices": 1, "mode": 6, "material": 0 }]));
        document["materials"] = json!([{ "extensions": { "KHR_materials_pbrSpecularGlossiness": glossy } }]);
        document["textures"] = json!([{ "extensions": { "EXT_texture_webp": { "source": 0 } } }]);
        document["images"] = json!([{ "uri": uri }]);
        parts(&folder, "a.gltf", document.to_string()).remove(0).material
    };
    for uri in ["100% gold é.webp", "100%25%20gold%20%C3%A9.webp"] {
        let plastic = material(
            json!({ "diffuseFactor": [0.5, 0.2, 0.1, 1], "specularFactor": [0.04, 0.04, 0.04], "glossinessFactor": 0.75 }),
            uri,
        );
        assert!(
            plastic.metallic < 1e-3 && plastic.roughness == 0.25 && (plastic.color.0[0] - 0.5).abs() < 1e-3,
            "{plastic:?}"
        );
        let gold = material(json!({ "diffuseFactor": [0, 0, 0, 1], "specularGlossinessTexture": { "index": 0 } }), uri);
        let [color, finish] = [gold.texture, gold.metallic_roughness]
            .map(|map| map.unwrap().picture.decode().unwrap().to_rgb8()[(0, 0)].0);
        assert_eq!((color, finish), ([255, 188, 0], [255, 51, 255]));
    }
}

#[test]
fn a_z_up_model_is_turned_upright_before_its_effects() {
    let folder = Folder::new();
    let lifted = |path, up| {
        let options = Options {
            effects: vec!["wave: amplitude=1, frequency=0, speed=1".to_owned()],
            up,
            animation: Some("off".to_owned()),
            ..Options::default()
        };
        baked(&Scene::load(path, &options).unwrap(), std::f64::consts::FRAC_PI_2)
    };
    let paths = [folder.file("a.ply", TETRAHEDRON), folder.file("a.gltf", skinned_triangle().to_string())];
    for path in &paths {
        let (plain, turned) = (lifted(path, Up::Y), lifted(path, Up::Z));
        let expected = plain.positions.iter().map(|p| Vec3::new(p.x, p.z + 1.0, 1.0 - p.y));
        assert!(expected.zip(turned.positions).all(|(expected, found)| expected.abs_diff_eq(found, 1e-5)), "{path:?}");
    }
    let scene = load(&folder.file("a.toml", "[[object]]\nmodel = 'a.ply'\nup = 'z'"), &[]).unwrap();
    assert!(baked(&scene, 0.0).positions[1].abs_diff_eq(Vec3::Y, 1e-6));
}
