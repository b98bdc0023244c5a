use std::ffi::OsString;
use std::fs::File;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, bail};
use bevy::math::UVec2;
use undula_io::{Draft, Output};

use super::Encoder;

/// H.264 through the `ffmpeg` program.
pub struct Mp4 {
    // Declared first, so that it is stopped before its file is removed.
    ffmpeg: Ffmpeg,
    messages: File,
    draft: Draft,
    path: PathBuf,
}

struct Ffmpeg(Child);

impl Drop for Ffmpeg {
    fn drop(&mut self) {
        // It may have ended already.
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

impl Mp4 {
    pub fn new(path: &Path, size: UVec2, fps: f64) -> Result<Self> {
        let (draft, messages) = (Output::create(path)?.close()?, tempfile::tempfile()?);
        // The prefix keeps any name from being read as an option or a protocol.
        let mut target = OsString::from("file:");
        target.push(draft.path());
        let child = Command::new("ffmpeg")
            .args(["-v", "error", "-y", "-f", "rawvideo", "-pix_fmt", "rgba"])
            .args(["-s", &format!("{}x{}", size.x, size.y), "-r", &fps.to_string(), "-i", "-"])
            // Players need even sides and 4:2:0 colour.
            .args([
                "-vf",
                "scale=ceil(iw/2)*2:ceil(ih/2)*2:out_color_matrix=bt709",
                "-pix_fmt",
                "yuv420p",
                "-colorspace",
                "bt709",
            ])
            .args(["-crf", "17", "-movflags", "+faststart", "-f", "mp4"])
            .arg(target)
            .stdin(Stdio::piped())
            .stderr(messages.try_clone()?)
            .spawn()
            .with_context(|| {
                format!("{}: an MP4 needs ffmpeg on the PATH; install it, or write a .gif", path.display())
            })?;
        Ok(Mp4 { ffmpeg: Ffmpeg(child), messages, draft, path: path.to_owned() })
    }

    fn wait(&mut self) -> Result<()> {
        let status = self.ffmpeg.0.wait()?;
        if !status.success() {
            self.messages.rewind()?;
            bail!(
                "{}: ffmpeg failed ({status}): {}",
                self.path.display(),
                std::io::read_to_string(&self.messages)?.trim()
            );
        }
        Ok(())
    }
}

impl Encoder for Mp4 {
    fn add(&mut self, frame: Vec<u8>) -> Result<()> {
        let sent = self.ffmpeg.0.stdin.as_mut().context("ffmpeg has ended")?.write_all(&frame);
        // A broken pipe says less than ffmpeg's own words.
        sent.or_else(|error| self.wait().and(Err(error).with_context(|| self.path.display().to_string())))
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        self.wait()?;
        Ok(self.draft.publish()?)
    }
}
