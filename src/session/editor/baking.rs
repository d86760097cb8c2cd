//! Making a texture on a thread of its own, so that editing goes on meanwhile.

use std::sync::Arc;

use crossbeam_channel::{Receiver, bounded};

use crate::finish::{MAX_ATLAS_SIDE, Photo};
use crate::progress::Progress;
use crate::scanner::exporting::Baked;
use crate::threads::Worker;
use crate::{Result, Surface};

/// Dropping it cancels the work.
pub struct Baking {
    pub progress: Arc<Progress>,
    outcome: Receiver<Result<Baked>>,
    _worker: Worker,
}

impl Baking {
    pub fn start(plain: Surface, photos: Vec<Photo>) -> Result<Self> {
        let progress = Progress::new("Making the texture…");
        let watched = progress.clone();
        let (sender, outcome) = bounded(1);
        let worker = Worker::spawn("texture", move || {
            let textured = watched.watch(|| plain.textured(&photos, MAX_ATLAS_SIDE));
            // After a cancellation nobody is left to hear.
            let _ = sender.send(textured.map(|textured| Baked { plain, textured }));
        })?;
        Ok(Self { progress, outcome, _worker: worker })
    }

    /// Returns `None` until the work has ended.
    pub fn outcome(&self) -> Option<Result<Baked>> {
        self.outcome.try_recv().ok()
    }
}

impl Drop for Baking {
    fn drop(&mut self) {
        self.progress.cancel();
    }
}
