//! Every model under the folder that `UNDULA_MODELS` names. With no such folder, only a built-in shape is tried.

use std::path::{Path, PathBuf};

use undula_io::read::MODEL_EXTENSIONS;
use undula_io::scene::MaxEdge;
use undula_io::{Options, Scene};

use crate::{Folder, area, load, scene};

fn models_under(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let found = entries.flat_map(|path| if path.is_dir() { models_under(&path) } else { vec![path] });
    found.filter(|path| MODEL_EXTENSIONS.contains(&undula_io::extension(path).as_str())).collect()
}

pub fn models(folder: &Folder) -> Vec<PathBuf> {
    undula_io::write::save(
        undula_io::bake(&scene("[[object]]\nshape = 'torus'"), 0.0, None).unwrap(),
        &folder.path("torus.glb"),
    )
    .unwrap();
    let more = std::env::var_os("UNDULA_MODELS").map(|folder| models_under(Path::new(&folder)));
    [folder.path("torus.glb")].into_iter().chain(more.into_iter().flatten()).collect()
}

/// The effect's name; a mask's comes after an effect to limit.
fn masked(info: &undula::EffectInfo) -> Vec<String> {
    (info.kind == undula::Kind::Mask).then_some("wave").into_iter().chain([info.name]).map(str::to_owned).collect()
}

#[test]
fn every_model_bakes_with_every_effect_or_says_why_not() {
    let folder = Folder::new();
    for path in models(&folder) {
        let name = path.display();
        let rest = match load(&path, &[]) {
            Ok(scene) => undula_io::bake(&scene, 0.4, None).unwrap(),
            Err(error) => {
                assert!(error.cause.contains("no surface"), "{error}");
                continue;
            }
        };
        let total_area = |bake: &undula_io::Bake| bake.parts.iter().map(|part| area(&part.mesh)).sum::<f32>();
        // Liquid has its own test, below.
        for info in undula_io::scene::catalogue().filter(|info| info.name != "liquid") {
            let options = Options { effects: masked(info), max_edge: Some(MaxEdge::Off), ..Options::default() };
            match Scene::load(&path, &options).and_then(|scene| undula_io::bake(&scene, 0.4, None)) {
                Ok(moved) => {
                    let size = |bake: &undula_io::Bake| {
                        undula::Bounds::of_all(bake.parts.iter().map(|part| part.mesh.bounds())).size()
                    };
                    let growth = size(&moved) / size(&rest);
                    assert!((0.4..2.5).contains(&growth), "{name} with {}: it grew {growth} times", info.name);
                }
                Err(error) => assert!(
                    ["must be flat", "mesh has none"].iter().any(|words| error.cause.contains(words)),
                    "{error}"
                ),
            }
        }
        let moved = undula_io::bake(&load(&path, &["snow", "wave"]).unwrap(), 0.4, None).unwrap();
        let growth = total_area(&moved) / total_area(&rest);
        assert!(
            rest.parts[0].mesh.positions != moved.parts[0].mesh.positions && (0.4..2.5).contains(&growth),
            "{name}: {growth}"
        );
        undula_io::write::save(moved, &folder.path("out.glb")).unwrap();
        assert!(load(&folder.path("out.glb"), &[]).unwrap().warnings.is_empty(), "{name}");
    }
}

#[test]
fn every_model_holds_its_share_of_liquid_or_says_that_it_cannot() {
    let folder = Folder::new();
    for path in models(&folder).into_iter().filter(|path| load(path, &[]).is_ok()) {
        let name = path.file_name().unwrap().to_string_lossy();
        match load(&path, &["liquid: fill=0.3"]) {
            Ok(scene) => {
                let vessel = scene.objects[0].vessel.as_ref().unwrap();
                let share = crate::baked(&scene, 0.0).volume() / vessel.capacity();
                println!("{name}: {vessel:?}, {} triangles", vessel.cavity().triangles.len());
                assert!((share - 0.3).abs() < 0.005, "{name}: {share}");
                assert!(!name.contains("glass") || vessel.is_open(), "{name}");
            }
            Err(error) => assert!(
                error.cause.contains("can hold no liquid")
                    && !["bottle", "wine", "fuze"].iter().any(|word| name.contains(word)),
                "{error}"
            ),
        }
    }
}
