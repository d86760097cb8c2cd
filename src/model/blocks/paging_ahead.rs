//! Paging before it is needed, a slice in each frame, so that no frame takes much longer than the others.

use super::ahead::{Ahead, MARGIN};
use super::{Blocks, Frustum, Place};
use crate::Result;

/// A full pool keeps room for this many slices.
const SPARE_SLICES: usize = 3;
/// A slice comes in over this many frames.
const FRAMES_A_SLICE: usize = 3;

impl Blocks {
    /// Does at most one slice of the paging that the views after `frustum` are likely to need. Returns
    /// whether there was any to do.
    pub fn page_ahead(&mut self, frustum: &Frustum) -> Result<bool> {
        let has_room = self.pool.room() >= SPARE_SLICES * self.slice();
        if self.pages.len() == 0 && (has_room || self.pool.can_grow()) {
            return Ok(false);
        }
        let Some(mut ahead) = self.ahead.take().filter(|ahead| ahead.serves(frustum)) else {
            let wanted = self.paged_out_in(&frustum.widened(MARGIN));
            self.expect(&wanted)?;
            self.keep(Ahead { view: frustum.clone(), wanted, is_given_up: false });
            return Ok(true);
        };
        let pages_out = !has_room && !ahead.is_given_up;
        let pages_in = has_room && !ahead.wanted.is_empty();
        if pages_out {
            ahead.is_given_up = !self.make_room_in_view(self.pool.room() + 1, &ahead.space())?;
        } else if pages_in {
            let count = self.slice().div_ceil(FRAMES_A_SLICE);
            let mut next = ahead.wanted.split_off(ahead.wanted.len().saturating_sub(count));
            next.retain(|place| self.pages.get(place).is_some());
            self.page_in(&next)?;
            self.expect(&ahead.wanted)?;
        }
        self.keep(ahead);
        Ok(pages_out || pages_in)
    }

    fn keep(&mut self, ahead: Ahead) {
        if ahead.wanted.is_empty() {
            self.resident_view = Some(ahead.space());
        }
        self.ahead = Some(ahead);
    }

    /// Has the next of the `wanted` blocks unpacked, a few frames before their turn.
    fn expect(&mut self, wanted: &[Place]) -> Result<()> {
        self.pages.expect_next(&wanted[wanted.len().saturating_sub(2 * self.slice())..])
    }
}
