//! Where frames come from. Units and conventions are settled here, once.

mod capture;
pub(crate) mod demo;
mod folder;
pub(crate) mod image;
mod recording;
mod registration;

use std::path::Path;
use std::sync::Arc;

pub(crate) use capture::Captured;
pub use capture::Frames;
use recording::{Contents, Recording};

use crate::{Config, Error, Result};

/// The rate given to frames that have no times of their own.
const NOMINAL_RATE_HZ: f64 = 30.0;

/// A recording or a demo scene, opened and calibrated.
#[derive(Clone)]
pub struct Source {
    pub(crate) recording: Arc<Recording>,
}

impl Source {
    /// Opens a path, `demo` or `demo:SCENE`, applying the `[source]` settings of `config`.
    pub fn open(name: impl AsRef<Path>, config: &Config) -> Result<Self> {
        let name = name.as_ref();
        let contents = match name.to_str().map(|text| text.split_once(':').unwrap_or((text, ""))) {
            Some(("demo", scene)) => demo::open(scene)?,
            _ => open_path(name)?,
        };
        Self::of_contents(name, contents, config)
    }

    pub(crate) fn of_contents(name: &Path, contents: Contents, config: &Config) -> Result<Self> {
        Ok(Self { recording: Arc::new(Recording::new(name, contents, &config.settings.source)?) })
    }

    /// How many frames there are, if that is known beforehand.
    pub fn frame_count(&self) -> Option<usize> {
        Some(self.recording.len())
    }

    /// The frames from the first on, decoded ahead on other threads.
    pub fn frames(&self) -> Result<Frames> {
        Frames::play(self.recording.clone(), 0)
    }

    /// What was assumed about the source, or is wrong with it, that the user should be told.
    pub fn notes(&self) -> Vec<String> {
        self.recording.notes.clone()
    }
}

fn open_path(path: &Path) -> Result<Contents> {
    if std::fs::metadata(path).map_err(Error::io("open", path))?.is_dir() {
        return folder::open(path);
    }
    Err(Error::input(path, "this is a file. Give the folder that holds the recording's images"))
}
