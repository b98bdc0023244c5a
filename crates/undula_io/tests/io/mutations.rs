//! Seeded damage to a sample of each kind of file: the result is a scene or one line that names the file, never a panic.

use std::path::Path;

use undula_io::{Error, write};

use crate::{Folder, corpus, dialects, load, models, scene, unity};

const WORDS: [&str; 10] = ["-1", "0", "nan", "1e39", "1e30", "4294967295", "18446744073709551615", "", "null", "[]"];

fn mutated(sample: &[u8], random: &mut fastrand::Rng) -> Vec<u8> {
    let mut bytes = sample.to_vec();
    let place = random.usize(..bytes.len());
    let is_digit = |byte: &u8| byte.is_ascii_digit() || *byte == b'.';
    match random.u8(..8) {
        0 => bytes.truncate(place),
        1 => bytes[place] = random.u8(..),
        2 => bytes[place] = random.u8(b'0'..=b'9'),
        3 => _ = bytes.drain(place..(place + random.usize(..20)).min(bytes.len())),
        4 => bytes.iter_mut().skip(place).take(4).for_each(|byte| *byte = [0xff, 0x7f][random.usize(..2)]),
        _ => {
            let start = place + bytes[place..].iter().position(is_digit).unwrap_or(0);
            let end = start + bytes[start..].iter().take_while(|byte| is_digit(byte)).count();
            bytes.splice(start..end, WORDS[random.usize(..WORDS.len())].bytes());
        }
    }
    bytes
}

/// Returns how many of the damaged files were taken.
fn try_damaged(
    folder: &Folder,
    name: &str,
    sample: &[u8],
    rounds: usize,
    read: impl Fn(&Path) -> Result<(), Error>,
) -> usize {
    let mut random = fastrand::Rng::with_seed(1);
    let is_taken = |_: &usize| {
        let outcome = read(&folder.file(name, mutated(sample, &mut random)));
        outcome
            .inspect_err(|error| {
                assert!(error.to_string().contains(name) && error.to_string().lines().count() == 1, "{error}")
            })
            .is_ok()
    };
    (0..rounds).filter(is_taken).count()
}

fn bakes(path: &Path) -> Result<(), Error> {
    let baked = undula_io::bake(&load(path, &["snow"])?, 0.5, None)?;
    assert!(baked.parts.iter().flat_map(|part| &part.mesh.normals).all(|normal| normal.is_finite()), "{path:?}");
    Ok(())
}

#[test]
fn damaged_models_scenes_and_materials_never_panic() {
    let folder = Folder::new();
    let text = "solid a\nfacet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 1 0\nendloop\nendfacet\nendsolid a\n";
    let stack = "[[object]]\nshape = 'cube'\nmax_edge = 0.7\nscale = { keys = [[0, 1], [1.5, 2]] }\n[[object.effect]]\ntype = 'wave'\nspeed = 2.5";
    let mut samples = vec![
        ("m.gltf", models::skinned_triangle().to_string().into_bytes()),
        ("m.gltf", dialects::compressed_square().to_string().into()),
        ("m.ply", models::TETRAHEDRON.into()),
        ("m.stl", text.into()),
        ("m.toml", stack.into()),
    ];
    for name in ["m.ply", "m.obj", "m.stl", "m.glb"] {
        write::save(undula_io::bake(&scene("[[object]]\nshape = 'cube'"), 0.0, None).unwrap(), &folder.path(name))
            .unwrap();
        samples.push((name, std::fs::read(folder.path(name)).unwrap()));
    }
    for (name, sample) in samples {
        assert!((1..400).contains(&try_damaged(&folder, name, &sample, 400, bakes)), "{name}");
    }

    let model = folder.file("a.obj", "mtllib m.mtl\nusemtl a\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3");
    let library = b"newmtl a\nKd 0.1 0.2 0.3\nKe 1 1 1\nNs 10\nd 0.5\nmap_Kd -s 1 2 3 -o 1 a.png\nbump -bm 1 a.png\n";
    assert_eq!(try_damaged(&folder, "m.mtl", library, 400, |_| bakes(&model)), 400, "a library is at worst a warning");

    let material =
        unity::material(&[("_Amplitude", "0.5"), ("_Speed", "5"), ("_ColorA", "{r: 0, g: 0.5, b: 1, a: 1}")]);
    let imports = |path: &Path| undula_io::unity::import(path, None, None, &folder.path("gone/a.toml")).map(drop);
    assert!((1..400).contains(&try_damaged(&folder, "m.mat", material.as_bytes(), 400, imports)));
}

#[test]
fn damaged_copies_of_the_corpus_never_panic() {
    let folder = Folder::new();
    for path in corpus::models(&folder) {
        let sample = std::fs::read(&path).unwrap();
        try_damaged(
            &folder,
            &format!("m.{}", undula_io::extension(&path)),
            &sample,
            (2_000_000 / sample.len()).clamp(2, 200),
            bakes,
        );
    }
}
