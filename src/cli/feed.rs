//! A source's frames for a command, with a progress bar, warnings and Ctrl-C.

use std::path::Path;
use std::time::Duration;

use crossbeam_channel::RecvTimeoutError;
use indicatif::{ProgressBar, ProgressStyle};

use super::console::{say, warn_of};
use crate::gpu::Gpu;
use crate::interrupt;
use crate::source::Captured;
use crate::{Config, Frame, Frames, Result, Source};

/// After this many warnings about single frames, the rest are not shown.
const MAX_WARNINGS: usize = 10;
/// Ctrl-C is noticed within this time while no frame comes.
const POLL: Duration = Duration::from_millis(100);

/// Opens a source and prints its notes and warnings.
pub fn open(name: &Path, config: &Config) -> Result<Source> {
    let source = Source::open(name, config)?;
    for note in source.plain_notes() {
        say(&format!("note: {note}"));
    }
    warn_of(&source.warnings());
    Ok(source)
}

pub enum Fed {
    Frame(Frame),
    /// A frame could not be read, and the user has been told.
    Skipped,
}

pub struct Feed {
    frames: Frames,
    bar: ProgressBar,
    warnings: usize,
    is_interrupted: bool,
}

impl Feed {
    pub fn start(source: &Source) -> Result<Self> {
        Ok(Self {
            frames: source.frames()?,
            bar: progress_bar(source.frame_count()),
            warnings: 0,
            is_interrupted: false,
        })
    }

    pub fn pin_for(&self, gpu: &Gpu) {
        self.frames.pin_for(gpu);
    }

    /// Returns `None` at the source's end, and after Ctrl-C.
    pub fn take(&mut self) -> Result<Option<Fed>> {
        while !interrupt::has_come() {
            match self.frames.receiver.recv_timeout(POLL) {
                Ok(Captured::Frame(frame)) => {
                    self.bar.inc(1);
                    return Ok(Some(Fed::Frame(frame)));
                }
                Ok(Captured::Skipped(error)) => {
                    self.bar.inc(1);
                    self.warn(&format!("skipped a frame: {error}"));
                    return Ok(Some(Fed::Skipped));
                }
                Ok(Captured::Warning(text)) => self.warn(&text),
                Ok(Captured::Failed(error)) => return Err(error),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Ok(None),
            }
        }
        self.is_interrupted = true;
        Ok(None)
    }

    pub fn is_interrupted(&self) -> bool {
        self.is_interrupted
    }

    /// Puts a few words beside the progress bar.
    pub fn set_status(&self, status: &'static str) {
        self.bar.set_message(status);
    }

    fn warn(&mut self, text: &str) {
        self.warnings += 1;
        if self.warnings <= MAX_WARNINGS {
            let more = if self.warnings == MAX_WARNINGS { " (no more of these are shown)" } else { "" };
            self.bar.suspend(|| say(&format!("warning: {text}{more}")));
        }
    }
}

impl Drop for Feed {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

fn progress_bar(frames: Option<usize>) -> ProgressBar {
    let (bar, template) = match frames {
        Some(count) => (ProgressBar::new(count as u64), "{bar:36} {pos}/{len} frames, {eta} left  {msg}"),
        None => (ProgressBar::no_length(), "{spinner} {pos} frames, {elapsed}; Ctrl-C ends  {msg}"),
    };
    bar.with_style(ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar()))
}
