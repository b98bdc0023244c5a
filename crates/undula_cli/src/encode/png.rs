use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use bevy::math::UVec2;
use undula_io::output::png_writer;
use undula_io::{Draft, Output};

use super::{Encoder, Format};

/// One picture, or numbered ones.
pub struct Pictures {
    format: Format,
    output: PathBuf,
    size: UVec2,
    written: Vec<Draft>,
}

impl Pictures {
    pub fn new(format: Format, output: &Path, size: UVec2) -> Result<Self> {
        // Finds an unwritable folder before anything is drawn.
        Output::create(output)?;
        Ok(Pictures { format, output: output.to_owned(), size, written: Vec::new() })
    }
}

impl Encoder for Pictures {
    fn add(&mut self, frame: Vec<u8>) -> Result<()> {
        let path = self.format.path_of(&self.output, self.written.len());
        let mut out = Output::create(&path)?;
        let written = png_writer(&mut out, self.size.x, self.size.y).and_then(|mut writer| {
            writer.write_image_data(super::without_alpha(&frame).as_flattened())?;
            writer.finish()
        });
        written.with_context(|| path.display().to_string())?;
        self.written.push(out.close()?);
        Ok(())
    }

    fn finish(self: Box<Self>) -> Result<()> {
        Ok(self.written.into_iter().try_for_each(Draft::publish)?)
    }
}
