//! Handing a camera's frames to a scanner that may be slower.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use crossbeam_channel::{Receiver, Sender, TrySendError};

use crate::source::Captured;

/// The channel to the scanner, on which sending never waits.
pub struct Outbox<'a> {
    pub sender: &'a Sender<Captured>,
    /// The stalest frame is taken back from the scanner's end of the channel.
    pub receiver: &'a Receiver<Captured>,
    /// This counts the frames that were taken back.
    pub dropped: &'a AtomicUsize,
}

impl Outbox<'_> {
    pub fn warn(&self, warning: String) {
        self.send(Captured::Warning(warning));
    }

    /// Makes room by dropping the stalest frame. A message is dropped only if there is no frame to drop.
    pub fn send(&self, item: Captured) {
        let Err(TrySendError::Full(item)) = self.sender.try_send(item) else { return };
        let mut waiting: Vec<Captured> = self.receiver.try_iter().collect();
        waiting.push(item);
        if self.sender.capacity().is_some_and(|capacity| waiting.len() > capacity) {
            if let Some(stalest) = waiting.iter().position(|item| matches!(item, Captured::Frame(_))) {
                self.dropped.fetch_add(1, Relaxed);
                waiting.remove(stalest);
            } else {
                waiting.remove(0);
            }
        }
        for item in waiting {
            // This is the only sender, and the items fit.
            let _ = self.sender.try_send(item);
        }
    }
}
