//! Every model under the folder that `UNDULA_MODELS` names. With no such folder, only a built-in shape is tried.

use std::path::{Path, PathBuf};

use undula_io::read::MODEL_EXTENSIONS;

use crate::{Folder, area, load, scene};

fn models_under(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let found = entries.flat_map(|path| if path.is_dir() { models_under(&path) } else { vec![path] });
    found.filter(|path| MODEL_EXTENSIONS.contains(&undula_io::extension(path).as_str())).collect()
}

fn models(folder: &Folder) -> Vec<PathBuf> {
    undula_io::write::save(
        undula_io::bake(&scene("[[object]]\nshape = 'torus'"), 0.0, None).unwrap(),
        &folder.path("torus.glb"),
    )
    .unwrap();
    let more = std::env::var_os("UNDULA_MODELS").map(|folder| models_under(Path::new(&folder)));
    [folder.path("torus.glb")].into_iter().chain(more.into_iter().flatten()).collect()
}

#[test]
fn every_model_takes_snow_and_a_wave_or_says_why_not() {
    let folder = Folder::new();
    let models = models(&folder);
    println!("{} models", models.len());
    for path in models {
        match load(&path, &["snow", "wave"]) {
            Ok(scene) => {
                let rest = undula_io::bake(&load(&path, &[]).unwrap(), 0.4, None).unwrap();
                let moved = undula_io::bake(&scene, 0.4, None).unwrap();
                let [before, after] =
                    [&rest, &moved].map(|bake| bake.parts.iter().map(|part| area(&part.mesh)).sum::<f32>());
                assert!(
                    rest.parts[0].mesh.positions != moved.parts[0].mesh.positions
                        && (0.7..2.5).contains(&(after / before)),
                    "{}: an area of {before} became {after}",
                    path.display()
                );
            }
            Err(error) => assert!(
                ["no surface", "requires EXT_meshopt_compression"].iter().any(|cause| error.cause.contains(cause)),
                "{error}"
            ),
        }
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
