//! Times reading a grid, waving it and writing it again. Prints `ending million_triangles milliseconds peak_megabytes` lines.
//!
//! Each case runs in a process of its own, so that the peak is its own. The peak is 0 on systems other than Linux.
//! `make FILE` writes a grid of 1,000,000 vertices, and `FILE` times that file alone.

use std::error::Error;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use undula::glam::Vec3;
use undula::mesh::Mesh;
use undula_io::model::{Material, Model, Part};
use undula_io::{Options, Scene, write};

fn peak_megabytes() -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kilobytes: f64 =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?.split_whitespace().next()?.parse().ok()?;
    Some(kilobytes / 1024.0)
}

fn convert(input: &Path) -> Result<(), Box<dyn Error>> {
    let start = Instant::now();
    let scene = Scene::load(input, &Options { effects: vec!["wave".to_owned()], ..Options::default() })?;
    let output = input.with_file_name("out").with_extension(undula_io::extension(input));
    write::save(undula_io::bake(&scene, 0.3, None)?, &output)?;
    println!("{:.0} {:.0}", start.elapsed().as_secs_f64() * 1e3, peak_megabytes().unwrap_or(0.0));
    Ok(())
}

fn make_file(million: u32, path: &Path) -> Result<(), Box<dyn Error>> {
    let mut mesh =
        Mesh { tangents: Vec::new(), uvs: Vec::new(), ..Mesh::plane((f64::from(million) * 5e5).sqrt() as u32) };
    mesh.positions.iter_mut().for_each(|p| *p += Vec3::Y * 0.02 * (30.0 * p.x * p.z).sin());
    let mut scene = Scene::parse("[[object]]\nshape = 'plane'", Path::new("hills.toml"))?;
    scene.objects[0].model = Model::flat(vec![Part::new(mesh, Material::default())?]);
    Ok(write::save(undula_io::bake(&scene, 0.0, None)?, path)?)
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    match &arguments[..] {
        [input] => return convert(Path::new(input)),
        [make, input] if make == "make" => return make_file(2, Path::new(input)),
        _ => {}
    }
    let folder = tempfile::tempdir()?;
    for ending in ["ply", "glb", "stl", "obj"] {
        for million in [1, 3, 10] {
            let input = folder.path().join("in").with_extension(ending);
            make_file(million, &input)?;
            let measured = Command::new(std::env::current_exe()?).arg(&input).output()?;
            if !measured.status.success() {
                return Err(String::from_utf8_lossy(&measured.stderr).into());
            }
            print!("{ending} {million} {}", String::from_utf8_lossy(&measured.stdout));
        }
    }
    Ok(())
}
