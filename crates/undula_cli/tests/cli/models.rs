//! A user's model, through `info`, `render` and `bake`.

use std::fmt::Write;
use std::fs;

use serde_json::{Value, json};

use crate::{Desk, assert_fails};

#[test]
fn info_lists_the_parts_the_materials_and_the_size() {
    let desk = Desk::new();
    let model = "mtllib a.mtl\nv 0 0 0\nv 2 0 0\nv 2 3 0\nv 0 3 0.5\no Trunk\nusemtl Bark\nf 1 2 3\no Leaves\nusemtl Leaf\nf 1 2 3 4";
    fs::write(desk.path("a.obj"), model).unwrap();
    fs::write(desk.path("a.mtl"), "newmtl Bark\nKd 1 0 0\nnewmtl Leaf\nKd 0 1 0").unwrap();
    let printed = desk.run("info a.obj");
    let words = printed.split_whitespace().collect::<Vec<_>>().join(" ");
    for expected in ["size: 2 x 3 x 0.5", "triangles: 3", "Trunk - Bark 1", "Leaves - Leaf 2", "animations: 0"] {
        assert!(words.contains(expected), "{printed}");
    }
    assert_fails(&mut desk.command("bake a.obj -e wind:parts=leaves -o a.glb"), 1, "Leaves");
}

/// A red backdrop, and before it a square that fills the picture and has `material`. Its texture is black on the left.
fn draw_square(material: &Value, effect: &str) -> image::RgbImage {
    let desk = Desk::with_scene(&format!(
        "[camera]\nposition = [0, 0, 3]\ntarget = [0, 0, 0]\nfov = 30\n[light]\ndirection = [0, 0, 1]\nshadows = false
        [[object]]\nmodel = 'a.gltf'\neffect = [{effect}]
        [[object]]\nshape = 'cube'\nscale = 4\nposition = [0, 0, -3]\ncolor = 'red'\nunlit = true"
    ));
    let corners = [[-1f32, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]];
    let mut numbers = Vec::new();
    for [x, y] in corners {
        numbers.extend([x, y, 0.0, (x + 1.0) / 2.0, (1.0 - y) / 2.0]);
    }
    fs::write(desk.path("a.bin"), numbers.iter().flat_map(|number| number.to_le_bytes()).collect::<Vec<_>>()).unwrap();
    image::RgbImage::from_fn(16, 16, |x, _| [if x < 8 { 0 } else { 255 }; 3].into()).save(desk.path("a.png")).unwrap();
    let model = json!({
        "asset": { "version": "2.0" },
        "buffers": [{ "uri": "a.bin", "byteLength": 120 }],
        "bufferViews": [{ "buffer": 0, "byteLength": 120, "byteStride": 20 }],
        "accessors": [
            { "bufferView": 0, "componentType": 5126, "type": "VEC3", "count": 6 },
            { "bufferView": 0, "byteOffset": 12, "componentType": 5126, "type": "VEC2", "count": 6 },
        ],
        "images": [{ "uri": "a.png" }],
        "textures": [{ "source": 0 }],
        "materials": [material],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0, "TEXCOORD_0": 1 }, "material": 0 }] }],
        "nodes": [{ "mesh": 0 }],
    });
    fs::write(desk.path("a.gltf"), model.to_string()).unwrap();
    desk.run("render scene.toml -o out.png --size 64x64");
    desk.picture("out.png")
}

#[cfg(not(target_vendor = "apple"))]
#[test]
fn transmission_shows_what_is_behind_where_its_map_allows_with_or_without_an_effect() {
    let glass = json!({
        "pbrMetallicRoughness": { "metallicFactor": 0, "roughnessFactor": 0 },
        "extensions": { "KHR_materials_transmission": { "transmissionFactor": 1, "transmissionTexture": { "index": 0 } } },
    });
    for effect in ["", "{ type = 'twist', angle = 5 }"] {
        let picture = draw_square(&glass, effect);
        let [opaque, clear] = [16, 48].map(|x| picture.get_pixel(x, 20).0);
        assert!(opaque[1] > 150 && clear[0] > 200 && clear[1] < 90, "{effect}: {opaque:?} and {clear:?}");
    }
}

#[test]
fn snow_covers_glass() {
    let glass = json!({
        "pbrMetallicRoughness": { "metallicFactor": 0, "roughnessFactor": 0 },
        "extensions": { "KHR_materials_transmission": { "transmissionFactor": 1 } },
    });
    let pixel = draw_square(&glass, "{ type = 'snow', direction = [0, 0, 1] }").get_pixel(48, 20).0;
    assert!(pixel[1] > 200 && pixel[2] > 200, "{pixel:?}");
}

#[test]
fn a_morph_bake_draws_as_the_live_effect_does() {
    let stage = "[camera]\nposition = [0, 1, 2]\ntarget = [0, 0, 0]\n[[object]]\n";
    let desk = Desk::with_scene(&format!("{stage}shape = 'plane'\neffect = [{{ type = 'wave', amplitude = 0.15 }}]"));
    desk.run("bake scene.toml -o a.glb");
    fs::write(desk.path("baked.toml"), format!("{stage}model = 'a.glb'")).unwrap();
    let [live, baked] = ["scene", "baked"].map(|name| {
        desk.run(&format!("render {name}.toml -o a.png --size 96x72 --time 0.3"));
        desk.picture("a.png")
    });
    let differs = |(a, b): &(&image::Rgb<u8>, &image::Rgb<u8>)| (0..3).any(|c| a[c].abs_diff(b[c]) > 24);
    let differing = live.pixels().zip(baked.pixels()).filter(differs).count();
    assert!(differing < 30, "{differing} pixels differ");
}

#[test]
fn a_clearcoat_adds_a_highlight_to_a_matte_surface() {
    let mut paint = json!({ "pbrMetallicRoughness": { "baseColorFactor": [0, 0, 0.2, 1], "metallicFactor": 0 } });
    let matte = draw_square(&paint, "").get_pixel(32, 32).0;
    paint["extensions"] =
        json!({ "KHR_materials_clearcoat": { "clearcoatFactor": 1, "clearcoatRoughnessFactor": 0.2 } });
    let coated = draw_square(&paint, "").get_pixel(32, 32).0;
    assert!(matte[1] < 70 && coated[1] > 200, "{matte:?} and {coated:?}");
}

#[test]
fn each_texture_has_its_own_transform() {
    // The glow is shifted by half, and so lies where the base colour is black.
    let shifted = json!({ "index": 0, "extensions": { "KHR_texture_transform": { "offset": [0.5, 0] } } });
    let material = json!({
        "pbrMetallicRoughness": { "baseColorFactor": [0, 0, 1, 1], "baseColorTexture": { "index": 0 }, "metallicFactor": 0 },
        "emissiveFactor": [0, 1, 0],
        "emissiveTexture": shifted,
    });
    let picture = draw_square(&material, "");
    let [left, right] = [16, 48].map(|x| picture.get_pixel(x, 20).0);
    assert!(left[1] > 200 && left[2] < 90 && right[1] < 90 && right[2] > 150, "{left:?} and {right:?}");
}

#[cfg(unix)]
#[test]
fn a_bake_of_many_parts_or_many_frames_holds_little_memory() {
    let desk = Desk::new();
    let mut model = String::new();
    for part in 0..8000 {
        writeln!(model, "o p{part}\nv {part} 0 0\nv {part}.5 0 0\nv {part} 1 0\nf -3 -2 -1").unwrap();
    }
    fs::write(desk.path("parts.obj"), model).unwrap();
    // The frames of the second take 800 MB together.
    for line in ["parts.obj -e wave --frames 4 --max-edge off", "wave --frames 256 --max-edge 0.01"] {
        let script = format!("ulimit -d 600000; exec \"$0\" bake {line} -o a.glb");
        let mut command = std::process::Command::new("sh");
        command.args(["-c", &script, env!("CARGO_BIN_EXE_undula")]).current_dir(desk.0.path());
        let output = command.env("RAYON_NUM_THREADS", "2").output().unwrap();
        assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
    }
    assert!(fs::metadata(desk.path("a.glb")).unwrap().len() > 600_000_000);
}

#[test]
fn a_texture_bake_that_cannot_fit_is_refused() {
    let desk = Desk::new();
    assert_fails(
        &mut desk.command("bake wave --vat --frames 4096 --max-edge 0.01 -o a.glb"),
        1,
        "do not fit a texture",
    );
}
