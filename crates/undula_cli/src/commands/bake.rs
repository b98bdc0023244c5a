use std::path::PathBuf;

use anyhow::Result;
use undula_io::write;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    input: super::Input,
    /// The file to write: .ply, .obj, .stl or .glb
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// The moment to bake, in seconds
    #[arg(long, default_value_t = 0.0, value_parser = super::finite, allow_negative_numbers = true)]
    time: f64,
    /// Bake only this object of a scene
    #[arg(long, value_name = "NAME")]
    object: Option<String>,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    write::Format::of(&arguments.output)?;
    let scene = arguments.input.load()?;
    super::check_not_input(&scene.inputs, &arguments.output)?;
    let baked = undula_io::bake(&scene, arguments.time, arguments.object.as_deref())?;
    let left_out = baked.left_out.clone();
    write::save(baked, &arguments.output)?;
    left_out.iter().for_each(super::warn);
    Ok(())
}
