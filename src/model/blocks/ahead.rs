//! The space that is paged in ahead of the camera.

use super::frustum::Frustum;
use super::layout::Place;

/// Blocks within this many grid units of the view are paged in. They are looked for anew when the view has used up a
/// third of that.
pub const MARGIN: f64 = 48.0;

/// The space around a recent view that is being made resident.
pub struct Ahead {
    pub view: Frustum,
    /// The paged-out blocks in that space. The last are nearest to the view, and are paged in first.
    pub wanted: Vec<Place>,
    /// It does not fit in the pool, so nothing more is done for it.
    pub is_given_up: bool,
}

impl Ahead {
    pub fn space(&self) -> Frustum {
        self.view.widened(MARGIN)
    }

    pub fn serves(&self, frustum: &Frustum) -> bool {
        self.view.widened(MARGIN / 3.0).contains(frustum)
    }
}
