use std::path::{Path, PathBuf};

use anyhow::Result;
use undula::export::Language;
use undula_io::Scene;
use undula_io::export::{THREE_URL, Target, export};

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum To {
    /// A WGSL function
    Wgsl,
    /// A GLSL function
    Glsl,
    /// An HLSL function, with entry points for Unity's Shader Graph
    Hlsl,
    /// A folder with a page and a module for three.js
    Three,
}

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    input: super::Input,
    /// The file to write; for three, the folder
    #[arg(short, long, value_name = "PATH")]
    output: PathBuf,
    #[command(flatten)]
    job: Job,
}

#[derive(clap::Args)]
pub struct Job {
    /// What to export as
    #[arg(long)]
    pub to: To,
    /// The object whose effects to export [default: the first that has any]
    #[arg(long, value_name = "NAME")]
    pub object: Option<String>,
    /// The moment at which keyed parameters are read, in seconds
    #[arg(long, default_value_t = 0.0, value_parser = super::finite, allow_negative_numbers = true)]
    pub time: f64,
    /// Where the page loads the three.js package from
    #[arg(long, value_name = "URL", default_value = THREE_URL)]
    pub three_url: String,
    /// Replace side files even if Undula did not write them
    #[arg(long)]
    pub force: bool,
}

pub fn run(Arguments { input, output, job }: &Arguments) -> Result<()> {
    job.run(&input.load(job.object.as_deref())?, output).map(|outcome| outcome.print())
}

impl Job {
    pub fn run(&self, scene: &Scene, output: &Path) -> Result<super::Outcome> {
        let target = match self.to {
            To::Wgsl => Target::Shader(Language::Wgsl),
            To::Glsl => Target::Shader(Language::Glsl),
            To::Hlsl => Target::Shader(Language::Hlsl),
            To::Three => Target::Three(self.three_url.clone()),
        };
        let exported = export(scene, self.object.as_deref(), self.time, &target, output)?;
        super::check_not_input(&scene.inputs, output)?;
        let side_files = exported.files.iter().map(|file| &file.0).filter(|path| *path != output);
        super::check_side_files(&scene.inputs, side_files, self.force)?;
        exported.save()?;
        Ok(super::Outcome { summary: None, left_out: exported.left_out })
    }
}
