//! Lowering a live scan's work until it holds the camera's rate.

#[cfg(test)]
mod tests;

use crate::odometry::Effort;

/// Each verdict rests on this many frames, two seconds' worth, so that a loop closure or another program does not
/// decide it.
const WINDOW: usize = 60;
/// The share of the time between frames that scanning may take. The rest is for drawing and decoding.
const MAX_LOAD: f32 = 0.85;
/// A step up about doubles the work, so it is taken only below this load.
const MIN_LOAD: f32 = 0.3;
/// One long stall is not a slow device, so no frame's load counts for more than this.
const MAX_COUNTED_LOAD: f32 = 2.0;

#[derive(Default)]
pub struct Governor {
    loads: Vec<f32>,
}

impl Governor {
    /// `load` is a frame's time over the time between frames. Returns the effort to change to, if any.
    pub fn judge(&mut self, load: f32, effort: Effort) -> Option<Effort> {
        self.loads.push(load.min(MAX_COUNTED_LOAD));
        if self.loads.len() < WINDOW {
            return None;
        }
        let mean = self.loads.drain(..).sum::<f32>() / WINDOW as f32;
        match effort {
            Effort::Full if mean > MAX_LOAD => Some(Effort::Reduced),
            Effort::Reduced if mean > MAX_LOAD => Some(Effort::Least),
            Effort::Reduced if mean < MIN_LOAD => Some(Effort::Full),
            Effort::Least if mean < MIN_LOAD => Some(Effort::Reduced),
            _ => None,
        }
    }
}
