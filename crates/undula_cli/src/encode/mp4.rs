use std::ffi::OsString;
use std::fs::File;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, bail};
use bevy::math::UVec2;
use undula_io::{Draft, Output};

use super::Encoder;

/// Players need even sides. The frames are sRGB, and newer versions of ffmpeg take the tags that say so from the frames.
const FILTERS: &str =
    "scale=ceil(iw/2)*2:ceil(ih/2)*2:out_color_matrix=bt709,setparams=color_primaries=bt709:color_trc=iec61966-2-1";
/// The encoders of H.264 that need no particular graphics card, best first.
const ENCODERS: [&str; 4] = ["libx264", "h264_videotoolbox", "h264_mf", "libopenh264"];
/// For an encoder that has no setting for quality.
const BITS_PER_PIXEL: f64 = 0.4;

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

/// Left to itself, an ffmpeg with no H.264 writes MPEG-4 Part 2, which browsers do not play.
fn h264_options(size: UVec2, fps: f64) -> Result<[String; 4]> {
    let listed = Command::new("ffmpeg").args(["-hide_banner", "-encoders"]).stdin(Stdio::null()).output();
    let listed = listed.context("an MP4 needs ffmpeg on the PATH; install it, or write a .gif")?;
    let listed = String::from_utf8_lossy(&listed.stdout);
    let Some(encoder) = ENCODERS.into_iter().find(|encoder| listed.split_whitespace().any(|word| word == *encoder))
    else {
        bail!("this ffmpeg has no H.264 encoder; install one that has libx264, or write a .gif");
    };
    let bits_per_second = format!("{:.0}", f64::from(size.x) * f64::from(size.y) * fps * BITS_PER_PIXEL);
    let [option, value] = if encoder == "libx264" { ["-crf", "17"] } else { ["-b:v", &bits_per_second] };
    Ok(["-c:v", encoder, option, value].map(str::to_owned))
}

impl Mp4 {
    pub fn new(path: &Path, size: UVec2, fps: f64) -> Result<Self> {
        let codec_options = h264_options(size, fps).with_context(|| path.display().to_string())?;
        let draft = Output::create(path)?.close()?;
        let messages = tempfile::tempfile()?;
        // The prefix keeps any name from being read as an option or a protocol.
        let mut target = OsString::from("file:");
        target.push(draft.path());
        let child = Command::new("ffmpeg")
            .args(["-v", "error", "-y", "-f", "rawvideo", "-pix_fmt", "rgba"])
            .args(["-s", &format!("{}x{}", size.x, size.y), "-r", &fps.to_string(), "-i", "-"])
            .args(["-vf", FILTERS, "-pix_fmt", "yuv420p"])
            .args([
                "-colorspace",
                "bt709",
                "-color_primaries",
                "bt709",
                "-color_trc",
                "iec61966-2-1",
                "-color_range",
                "tv",
            ])
            .args(codec_options)
            .args(["-movflags", "+faststart", "-f", "mp4"])
            .arg(target)
            .stdin(Stdio::piped())
            .stderr(messages.try_clone()?)
            .spawn()
            .with_context(|| format!("{}: ffmpeg cannot be started", path.display()))?;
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
