//! Unity materials.

use std::path::Path;

use undula::glam::Vec3;
use undula_io::unity::{Imported, import};

use crate::{Folder, baked, load, picture};

const SHADER: &str = "5aa0000000000000000000000000beef";
const TEXTURE: &str = "00123456789012345678901234567890";

/// A material as Unity 2018 and later write it. A value is a number, a colour, or a texture's GUID.
pub fn material(properties: &[(&str, &str)]) -> String {
    let list = |wanted: fn(&str) -> bool, entry: &dyn Fn(&str, &str) -> String| {
        properties
            .iter()
            .filter(|property| wanted(property.1))
            .map(|(name, value)| entry(name, value))
            .collect::<String>()
    };
    let plain = |name: &str, value: &str| format!("    - {name}: {value}\n");
    let texture = |name: &str, guid: &str| {
        format!(
            "    - {name}:\n        m_Texture: {{fileID: 2800000, guid: {guid}, type: 3}}\n        m_Scale: {{x: 2, y: 3}}\n        m_Offset: {{x: 0.25, y: 0.5}}\n"
        )
    };
    format!(
        "%YAML 1.1\n%TAG !u! tag:unity3d.com,2011:\n--- !u!114 &-83\nMonoBehaviour:\n  m_Name: \n--- !u!21 &2100000\nMaterial:\n  m_Name: 'It''s \"mine\"'
  m_Shader: {{fileID: 4800000, guid: {SHADER}, type: 3}}\n  m_ShaderKeywords: \n  m_SavedProperties:\n    m_TexEnvs:\n{}    m_Floats:\n{}    m_Colors:\n{}",
        list(|value| value == TEXTURE, &texture),
        list(|value| value != TEXTURE && !value.starts_with('{'), &plain),
        list(|value| value.starts_with('{'), &plain),
    )
}

const ORANGE: &str = "{r: 1, g: 0.5019608, b: 0, a: 0}";

/// A project with one texture.
fn project() -> Folder {
    let folder = Folder::new();
    folder.file("Assets/Art é/a b.png", picture("a.png", [255; 4]));
    folder.file("Assets/Art é/a b.png.meta", format!("fileFormatVersion: 2\r\nguid: {TEXTURE}\r\n"));
    folder
}

fn imported(folder: &Folder, text: &str, effect: Option<&str>) -> Result<Imported, undula_io::Error> {
    import(&folder.file("Assets/Materials/a.mat", text), None, effect, &folder.path("out/scene.toml"))
}

#[test]
fn each_importable_effect_carries_its_values_over() {
    type Case = (&'static [(&'static str, &'static str)], &'static str);
    let cases: [Case; 10] = [
        (&[("_MainTint", ORANGE)], "type = 'vertex_color'\ntint = '#ff800000'"),
        (
            &[
                ("_Amplitude", "0.5"),
                ("_Frequency", "3"),
                ("_Speed", "50"),
                ("_tintAmount", "0.25"),
                ("_ColorA", ORANGE),
            ],
            "type = 'wave'\namplitude = 0.5\nfrequency = 3.0\nspeed = 2.5\ntint_amount = 0.25\ncolor_a = '#ff8000'\ndirection = [-1.0, 0.0, 0.0]\nspace = 'world'",
        ),
        (
            &[("_CyclePosition", "0.75"), ("_WaveHeight", "2"), ("_WSizeX", "3"), ("_WSizeZ", "4")],
            "type = 'manual_wave'\ncycle = 0.75\nheight = 2.0\nsize_x = 3.0\nsize_z = 4.0\nspace = 'world'",
        ),
        (
            &[("_Amount", "-0.01"), ("_ExtrusionTex", TEXTURE)],
            "type = 'extrude'\namount = -0.01\nmap = { file = '../Assets/Art é/a b.png', uv_scale = [2.0, 3.0], uv_offset = [0.25, -2.5] }",
        ),
        (
            &[
                ("_Snow", "0.575"),
                ("_SnowDepth", "0.2"),
                ("_SnowDirection", "{r: 1, g: 2, b: 3, a: 1}"),
                ("_SnowColor", ORANGE),
            ],
            "type = 'snow'\ncoverage = 0.25\ndepth = 0.115\ndirection = [-1.0, 2.0, 3.0]\ncolor = '#ff8000'",
        ),
        (
            &[
                ("_Amount", "0.35"),
                ("_Period", "0.5"),
                ("_RampOffset", "-0.2"),
                ("_ClipRange", "0.6"),
                ("_RampTex", TEXTURE),
            ],
            "type = 'explosion'\namount = 0.35\nspeed = 1.5\nramp_offset = -0.2\nclip_range = 0.6\nramp = '../Assets/Art é/a b.png'",
        ),
        (
            &[("_Radiu", "2"), ("_Height", "0.5"), ("_W", "7"), ("_CenterPos", "{r: 1, g: 0, b: 2, a: 0}")],
            "type = 'rug'\nradius = 2.0\nheight = 0.5\nsweep = 2.0\ncenter = [-1.0, 0.0, 2.0]\nspace = 'world'",
        ),
        (
            &[("_FillAmount", "-9"), ("_Tint", ORANGE), ("_Rim", "0.03"), ("_RimPower", "2"), ("_TopColor", ORANGE)],
            "type = 'liquid'\nfill = 0.95\ncolor = '#ff8000'\ntop_color = '#ff8000'\nfoam_width = 0.03\nrim_power = 2.0",
        ),
        (
            &[
                ("_SpecSize", "0.9"),
                ("_Offset", "3"),
                ("_FADE", "1"),
                ("_TopBottomOffset", "2"),
                ("_RIM", "0"),
                ("_RimColor", ORANGE),
                ("_Color", ORANGE),
            ],
            "type = 'glass'\nspecular_size = 0.9\ngradient_offset = 3.0\nspecular_fade = 2.0\nrim_color = '#00000000'\ncolor = '#ff800000'",
        ),
        (
            &[
                ("_MirrorRange", "2"),
                ("_MirrorFadeAlpha", "0.1"),
                ("_NoiseScaleX", "0.1"),
                ("_NoiseScaleY", "0.2"),
                ("_NoiseSpeedX", "1"),
                ("_NoiseSpeedY", "10"),
            ],
            "type = 'mirror'\nrange = 2.0\nfade_alpha = 0.1\nnoise_scale = [0.1, 0.2]\nnoise_speed = [0.05, 0.5]\nnoise_size = 1.0",
        ),
    ];
    let folder = project();
    for (properties, expected) in cases {
        let text = imported(&folder, &material(properties), None).unwrap().text;
        let objects = text.parse::<toml::Table>().unwrap()["object"].as_array().unwrap().clone();
        assert_eq!(objects.last().unwrap()["effect"][0].as_table(), Some(&expected.parse().unwrap()));
        assert_eq!(load(&folder.file("out/scene.toml", text), &[]).unwrap().objects[0].name, "It's \"mine\"");
    }
}

#[test]
fn the_imported_wave_is_unitys_wave_mirrored() {
    let folder = project();
    let text = material(&[("_Amplitude", "0.5"), ("_Frequency", "0.7"), ("_Speed", "30")]);
    let mesh =
        baked(&load(&folder.file("out/scene.toml", imported(&folder, &text, None).unwrap().text), &[]).unwrap(), 2.0);
    let in_unity = |x: f32| 0.5 * (2.0 / 20.0 * 30.0 + x * 0.7).sin();
    assert!(mesh.bounds().size() == 10.0 && mesh.positions.iter().all(|p| (p.y - in_unity(-p.x)).abs() < 1e-5));
}

#[test]
fn the_object_takes_the_surface_and_a_liquid_its_level() {
    let folder = project();
    let text = material(&[
        ("_Amount", "0"),
        ("_MainTex", TEXTURE),
        ("_Color", ORANGE),
        ("_Glossiness", "0.25"),
        ("_Parallax", "1"),
    ]);
    let Imported { text, notes, .. } = imported(&folder, &text, None).unwrap();
    assert!(notes[0].contains("built-in sphere") && notes[1].ends_with("no use for them: _Parallax"), "{notes:?}");
    let scene = load(&folder.file("out/scene.toml", text), &[]).unwrap();
    let look = undula_io::bake(&scene, 0.0, None).unwrap().parts.remove(0).material;
    assert!(look.texture.is_some() && look.roughness == 0.75 && look.color.to_hex_text() == "#ff8000");
    // Unity's bottom left corner, which it takes to (0.25, 0.5) with V up.
    assert_eq!(look.tiling.transform_point2([0.0, 1.0].into()), [0.25, 0.5].into());

    let tank = folder.path("models/tank.stl");
    let cube = crate::scene("[[object]]\nshape = 'cube'\nscale = 2\nposition = [0, 1, 0]");
    undula_io::write::save(undula_io::bake(&cube, 0.0, None).unwrap(), &tank).unwrap();
    let path = folder.file("a.mat", material(&[("_FillAmount", "-0.2")]));
    let text = import(&path, Some(&tank), None, &folder.path("out/scene.toml")).unwrap().text;
    let body = baked(&load(&folder.file("out/scene.toml", text), &[]).unwrap(), 0.0);
    assert!(body.bounds().max.abs_diff_eq(Vec3::new(0.95, 0.7, 0.95), 0.02), "{:?}", body.bounds());
}

#[test]
fn the_shader_settles_what_left_over_properties_leave_open() {
    let text = material(&[("_Snow", "0.5"), ("_Amplitude", "1"), ("_MainTex", TEXTURE)]);
    let folder = Folder::new();
    let error = imported(&folder, &text, None).unwrap_err();
    assert!(error.cause.contains("ambiguous") && error.cause.ends_with("--as wave or --as snow"), "{error}");
    let notes = imported(&folder, &text, Some("wave")).unwrap().notes.join("\n");
    assert!(notes.contains(&format!("no texture has the GUID {TEXTURE}")) && notes.ends_with("_Snow"), "{notes}");

    folder.file(
        "Assets/S.shader",
        "Shader \"S\" { Properties { _Snow(\"Level\", Float) = 1 // was _Amplitude\n /* _Amplitude */ } }",
    );
    folder.file("Assets/S.shader.meta", format!("guid: {SHADER}"));
    let found = imported(&folder, &text, None).unwrap();
    assert!(
        found.text.contains("type = \"snow\"")
            && found.notes.last().unwrap().ends_with("earlier shaders: _Amplitude, _MainTex")
    );
    let standard = text.replace(SHADER, "0000000000000000f000000000000000");
    assert!(imported(&folder, &standard, None).unwrap_err().cause.contains("one of Unity's own shaders"));
}

#[test]
fn old_windows_and_variant_materials_read_the_same() {
    let folder = project();
    let clean = material(&[("_Amount", "0.5")]);
    let expected = imported(&folder, &clean, None).unwrap().text;
    folder.file("Assets/base.mat", &clean);
    folder.file("Assets/base.mat.meta", "guid: abcdefabcdefabcdefabcdefabcdefab");
    let spellings = [
        format!("\u{feff}{}", clean.replace('\n', "\r\n")),
        clean.replace("    - _Amount: 0.5", "    - first:\n        name: _Amount\n      second: 0.5"),
        clean.replace("    - _Amount: 0.5", "      data:\n        first:\n          name: _Amount\n        second: .5"),
        material(&[]).replace(
            "  m_Shader:",
            "  m_Parent: {fileID: 2100000, guid: abcdefabcdefabcdefabcdefabcdefab}\n  m_Shader:",
        ),
    ];
    spellings.iter().for_each(|text| assert_eq!(imported(&folder, text, None).unwrap().text, expected));
    let faults =
        [(&clean[..clean.len() - 14], "cut short"), ("a: &a [1]\nb: *a", "alias"), ("hello", "not a Unity material")];
    for (text, cause) in faults.into_iter().chain([(clean.replace("0.5", "NaN").as_str(), "_Amount is damaged")]) {
        assert!(imported(&folder, text, None).unwrap_err().cause.contains(cause), "{cause}");
    }
}

#[test]
fn the_corpus_materials_are_recognised_or_refused() {
    let Some(folder) = std::env::var_os("UNDULA_MODELS").map(|folder| Path::new(&folder).join("unity")) else { return };
    let out = Folder::new();
    for path in std::fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path()) {
        let name = path.file_name().unwrap().to_string_lossy().into_owned();
        let known = [("Extrusion", "extrude"), ("Snow", "snow"), ("Animation", "wave"), ("Explosion", "explosion")];
        match (import(&path, None, None, &out.path("a.toml")), known.iter().find(|known| name.contains(known.0))) {
            (Ok(imported), Some((_, effect))) => {
                assert!(imported.text.contains(&format!("type = \"{effect}\"")), "{name}")
            }
            (Err(error), None) => assert!(error.cause.contains("--as"), "{error}"),
            (outcome, _) => panic!("{name}: {outcome:?}"),
        }
    }
}

#[test]
fn a_data_map_is_decoded_tiled_and_wrapped_as_unity_would() {
    let imported_with = |color_space: u8, meta: &str| {
        let folder = project();
        folder.file(
            "ProjectSettings/ProjectSettings.asset",
            format!("PlayerSettings:\n  m_ActiveColorSpace: {color_space}\n"),
        );
        folder.file("Assets/Art é/a b.png", picture("a.png", [160, 160, 160, 255]));
        folder.file("Assets/Art é/a b.png.meta", format!("guid: {TEXTURE}\nTextureImporter:\n{meta}"));
        let text = imported(&folder, &material(&[("_Amount", "0.1"), ("_ExtrusionTex", TEXTURE)]), None).unwrap().text;
        let size = |text: &str| baked(&load(&folder.file("out/scene.toml", text), &[]).unwrap(), 0.0).bounds().size();
        let growth = size(&text) - size(&text.replace("amount = 0.1", "amount = 0.0"));
        (text, growth)
    };
    // The shader takes 2 · red − 1, and 160 is 0.627 as it stands and 0.352 from sRGB.
    for (color_space, is_srgb, level) in [(1, 1, 0.3515), (1, 0, 0.6275), (0, 1, 0.6275)] {
        let (text, growth) = imported_with(color_space, &format!("  mipmaps:\n    sRGBTexture: {is_srgb}\n"));
        assert!((growth - 2.0 * 0.1 * (2.0 * level - 1.0)).abs() < 1e-3, "{growth}: {text}");
    }
    let (text, _) = imported_with(0, "  textureSettings:\n    wrapU: 1\n    wrapV: 2\n");
    assert!(text.contains(r#"wrap = ["clamp", "mirror"]"#), "{text}");
}
