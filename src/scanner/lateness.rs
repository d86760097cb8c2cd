//! How far a live scan is behind its camera, going by the frames' stamps and the time that they took.

#[cfg(test)]
mod tests;

use crate::source::QUEUED_LIVE_FRAMES;

#[derive(Default)]
pub struct Lateness {
    last_stamp_s: Option<f64>,
    /// How long after it came the last frame was done with.
    done_after_s: f64,
    waited_s: f64,
}

impl Lateness {
    pub fn begin_frame(&mut self, stamp_s: f64) {
        let interval_s = (stamp_s - self.last_stamp_s.replace(stamp_s).unwrap_or(stamp_s)).abs();
        // A frame that would wait longer than the queue is long is dropped.
        self.waited_s = (self.done_after_s - interval_s).max(0.0).min(QUEUED_LIVE_FRAMES as f64 * interval_s);
    }

    pub fn end_frame(&mut self, taken_s: f64) {
        self.done_after_s = self.waited_s + taken_s;
    }

    /// Whether the present frame had to wait for the one before.
    pub fn is_late(&self) -> bool {
        self.waited_s > 0.0
    }
}
