use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use undula_io::{Output, unity};

#[derive(clap::Args)]
pub struct Arguments {
    /// A Unity material (.mat)
    material: PathBuf,
    /// The scene file to write (.toml)
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// The model that wears the material [default: a fitting built-in shape]
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
    /// The effect to read it as [default: found from its shader or its properties]
    #[arg(long = "as", value_name = "TYPE", value_parser = clap::builder::PossibleValuesParser::new(unity::effect_names()))]
    effect: Option<String>,
}

pub fn run(Arguments { material, output, model, effect }: &Arguments) -> Result<()> {
    ensure!(undula_io::extension(output) == "toml", "{}: a scene file's name must end in .toml", output.display());
    let imported = unity::import(material, model.as_deref(), effect.as_deref(), output)?;
    super::check_not_input(&imported.inputs, output)?;
    Output::write(output, |out| out.write_all(imported.text.as_bytes()))?;
    imported.notes.iter().for_each(|note| eprintln!("note: {}: {note}", material.display()));
    Ok(())
}
