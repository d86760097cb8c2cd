//! Lowering a live scan's work until it holds the camera's rate.

use crate::scanner::Effort;

/// Frames in each verdict: two seconds' worth, so that a loop closure or another program does not decide it.
const WINDOW: usize = 60;
/// The share of the time between frames that scanning may take. The rest is for drawing and decoding.
const MAX_LOAD: f32 = 0.85;
/// A step up about doubles the work, so it needs this much room.
const MIN_LOAD: f32 = 0.3;

#[derive(Default)]
pub struct Governor(Vec<f32>);

impl Governor {
    /// `load` is a frame's time over the time between frames. Returns the effort to change to.
    pub fn judge(&mut self, load: f32, effort: Effort) -> Option<Effort> {
        // One long stall is not a slow device.
        self.0.push(load.min(2.0));
        let load = (self.0.len() == WINDOW).then(|| self.0.drain(..).sum::<f32>() / WINDOW as f32)?;
        match effort {
            Effort::Full if load > MAX_LOAD => Some(Effort::Reduced),
            Effort::Reduced if load > MAX_LOAD => Some(Effort::Least),
            Effort::Reduced if load < MIN_LOAD => Some(Effort::Full),
            Effort::Least if load < MIN_LOAD => Some(Effort::Reduced),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests;
