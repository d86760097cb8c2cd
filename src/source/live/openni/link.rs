//! A link whose streams are used on OpenNI's thread alone.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::streaming::Streaming;
use super::thread;
use crate::geometry::{Calibration, Frame};
use crate::source::live::driver::Link;
use crate::threads::locked;
use crate::{Error, Result};

pub struct OpenNiLink {
    /// This is emptied when the link is dropped.
    streaming: Arc<Mutex<Option<Streaming>>>,
    calibration: Calibration,
    rate_hz: f64,
    notes: Vec<String>,
}

impl OpenNiLink {
    pub fn new(streaming: Streaming) -> Self {
        Self {
            calibration: *streaming.calibration,
            rate_hz: streaming.rate_hz,
            notes: streaming.notes.clone(),
            streaming: Arc::new(Mutex::new(Some(streaming))),
        }
    }

    fn with<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Streaming) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let streaming = self.streaming.clone();
        thread::run(move || work(locked(&streaming).as_mut().ok_or(Error::Cancelled)?))
    }
}

impl Link for OpenNiLink {
    fn calibration(&self) -> Calibration {
        self.calibration
    }

    fn rate_hz(&self) -> f64 {
        self.rate_hz
    }

    fn notes(&self) -> Vec<String> {
        self.notes.clone()
    }

    fn next(&mut self, timeout: Duration) -> Result<Option<Frame>> {
        self.with(move |streaming| streaming.next(timeout))
    }

    fn has_gone(&self) -> bool {
        self.with(|streaming| Ok(streaming.has_gone())).unwrap_or(true)
    }
}

impl Drop for OpenNiLink {
    fn drop(&mut self) {
        let streaming = self.streaming.clone();
        let _ = thread::run(move || {
            *locked(&streaming) = None;
            Ok(())
        });
    }
}
