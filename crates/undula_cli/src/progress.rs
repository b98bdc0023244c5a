//! How far long work has come, and whether it has been asked to stop.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Result, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

const STEPS: u64 = 1000;

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// Its clones share one state.
#[derive(Clone)]
pub struct Progress {
    bar: ProgressBar,
    cancelled: Arc<AtomicBool>,
}

impl Progress {
    /// A bar, if standard error is a terminal. From here on a first Ctrl-C only asks the work to stop, so that its
    /// unfinished files are removed.
    pub fn on_terminal(output: &Path) -> Self {
        // It fails only if the handler is set already.
        let _ = ctrlc::set_handler(|| {
            if INTERRUPTED.swap(true, Ordering::Relaxed) {
                std::process::exit(130);
            }
        });
        let style =
            ProgressStyle::with_template("{msg} {wide_bar} {percent}%, {eta} left").expect("the template is valid");
        let bar = ProgressBar::new(STEPS).with_style(style).with_message(output.display().to_string());
        Progress { bar: bar.with_finish(ProgressFinish::AndClear), cancelled: Arc::default() }
    }

    /// For a window to show.
    pub fn hidden() -> Self {
        Progress { bar: ProgressBar::hidden(), cancelled: Arc::default() }
    }

    pub fn share(&self) -> f32 {
        self.bar.position() as f32 / STEPS as f32
    }

    pub fn cancel(&self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        INTERRUPTED.load(Ordering::Relaxed) || self.cancelled.load(Ordering::Relaxed)
    }

    /// Notes the share that is done. An error means that the work should stop.
    pub fn set(&self, share: f32) -> Result<()> {
        self.bar.set_position((share * STEPS as f32) as u64);
        ensure!(!self.is_cancelled(), "interrupted");
        Ok(())
    }
}
