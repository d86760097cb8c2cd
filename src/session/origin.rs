//! A source by name, which the scanner thread opens, and opens again when its settings change.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use crate::threads::locked;
use crate::{Config, Result, Source};

type Opener = dyn Fn(&Config) -> Result<Source> + Send + Sync;

#[derive(Clone)]
pub struct Origin {
    pub name: PathBuf,
    /// It plays only because nothing was chosen, so its scan is nobody's work.
    pub is_backdrop: bool,
    /// It gives no frames: a saved scan is only being looked at.
    pub is_silent: bool,
    pub open: Arc<Opener>,
}

impl Origin {
    pub fn new(
        name: impl Into<PathBuf>,
        open: impl Fn(&Config) -> Result<Source> + Send + Sync + 'static,
    ) -> Self {
        Self { name: name.into(), is_backdrop: false, is_silent: false, open: Arc::new(open) }
    }

    /// If the source is `opened` already, that serves the first time.
    pub fn named(name: &Path, opened: Option<Source>) -> Self {
        let path = name.to_owned();
        let opened = Mutex::new(opened);
        Self::new(name, move |config| match locked(&opened).take() {
            Some(source) => Ok(source),
            None => Source::open(&path, config),
        })
    }
}
