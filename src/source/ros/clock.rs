//! Putting the messages of other topics on the clock by which the depth images are played.

/// A topic whose stamps miss the depth images' by more than this is stamped by another clock.
const MAX_MISS_S: f64 = 1.0;

#[derive(Clone, Copy)]
pub struct DepthClock {
    /// These are the first and the last image's own stamps, unless they play at their times of recording.
    pub span_s: Option<[f64; 2]>,
    /// The images' stamps are this far ahead of their times of recording.
    pub lead_s: f64,
}

impl DepthClock {
    /// Whether a topic's own stamps serve, given an early and a late one.
    pub fn is_shared(&self, [early_s, late_s]: [f64; 2]) -> bool {
        let Some([first_s, last_s]) = self.span_s else { return false };
        early_s < late_s && early_s < last_s + MAX_MISS_S && late_s > first_s - MAX_MISS_S
    }
}
