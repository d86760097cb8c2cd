//! The viewer's Record button: writing the source's frames to a file while they are scanned.

use std::path::Path;

use super::snapshot::{Mailbox, Severity};
use crate::source::recorder::{Recorder, Tally};
use crate::threads::locked;
use crate::{Frame, Result, Source, files};

#[derive(Default)]
pub struct Recording {
    recorder: Option<Recorder>,
}

impl Recording {
    pub fn start(&mut self, path: &Path, source: &Source, mailbox: &Mailbox) -> Result<()> {
        self.stop(source, mailbox);
        let recorder = Recorder::create(path)?;
        if let Some(camera) = source.camera() {
            *locked(&camera.recorder) = Some(recorder.feeder.clone());
        }
        self.recorder = Some(recorder);
        Ok(())
    }

    /// Closes the file, and tells the user what it holds.
    pub fn stop(&mut self, source: &Source, mailbox: &Mailbox) {
        if let Some(camera) = source.camera() {
            *locked(&camera.recorder) = None;
        }
        let Some(recorder) = self.recorder.take() else { return };
        let path = files::in_full(&recorder.path);
        match recorder.finish() {
            Ok(tally) if tally.dropped > 0 => mailbox.tell(Severity::Warning, tally.summary(&path)),
            Ok(tally) => mailbox.tell(Severity::Note, tally.summary(&path)),
            Err(error) => mailbox.tell(Severity::Error, error.to_string()),
        }
    }

    /// Adds a frame that is about to be scanned. A camera's capture thread adds its frames itself.
    pub fn add(&self, frame: &Frame, source: &Source) {
        if let Some(recorder) = &self.recorder
            && source.camera().is_none()
        {
            recorder.feeder.push(frame);
        }
    }

    pub fn has_failed(&self) -> bool {
        self.recorder.as_ref().is_some_and(Recorder::has_failed)
    }

    pub fn tally(&self) -> Option<Tally> {
        self.recorder.as_ref().map(Recorder::tally)
    }
}
