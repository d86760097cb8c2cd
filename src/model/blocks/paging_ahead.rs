//! Paging before it is needed, a slice in each frame, so that no frame takes much longer than the others.

use std::cmp::Reverse;

use super::ahead::{Ahead, MARGIN};
use super::{Blocks, Frustum, Place, most_remote};
use crate::Result;

/// A full pool keeps room for this many slices.
const SPARE_SLICES: usize = 3;
/// A slice comes in over this many frames.
const FRAMES_A_SLICE: usize = 2;
/// Looking at every block takes longer than paging a slice out, so one look chooses this many.
const CHOSEN_SLICES: usize = 8;

impl Blocks {
    /// Does a step of the paging that the views after `frustum` are likely to need. Returns whether there was any to do.
    pub fn page_ahead(&mut self, frustum: &Frustum) -> Result<bool> {
        let has_room = self.pool.room() >= SPARE_SLICES * self.slice();
        if self.pages.len() == 0 && (has_room || self.pool.can_grow()) {
            return Ok(false);
        }
        let ahead = self.ahead.take().filter(|ahead| ahead.serves(frustum));
        // The blocks of a new space have yet to be unpacked, which other threads do until the next frame.
        let is_new = ahead.is_none();
        let mut ahead = ahead.unwrap_or_else(|| self.ahead_of(frustum));
        let pages_out = !has_room && !ahead.is_given_up;
        let pages_in = has_room && !ahead.wanted.is_empty();
        if pages_out {
            ahead.is_given_up = !self.work_towards_room(&ahead.space())?;
        } else if pages_in && !is_new {
            let count = self.slice().div_ceil(FRAMES_A_SLICE);
            let mut next = ahead.wanted.split_off(ahead.wanted.len().saturating_sub(count));
            next.retain(|place| self.pages.get(place).is_some());
            self.page_in(&next)?;
        }
        self.expect(&ahead.wanted)?;
        self.keep(ahead);
        Ok(pages_out || pages_in)
    }

    fn ahead_of(&self, frustum: &Frustum) -> Ahead {
        let mut wanted = self.paged_out_in(&frustum.widened(MARGIN));
        wanted.sort_by_cached_key(|place| Reverse(frustum.margin_for((self.ball_of)(place)) as i32));
        Ahead { view: frustum.clone(), wanted, is_given_up: false }
    }

    /// Grows the pool, pages a slice out, or chooses the next slices. Returns false if `space` needs every block.
    fn work_towards_room(&mut self, space: &Frustum) -> Result<bool> {
        if self.pool.grow()? {
            return Ok(true);
        }
        let ball_of = self.ball_of;
        let places = self.pool.read_places()?;
        self.next_out.retain(|spare| {
            places.get(spare.index as usize) == Some(&spare.place) && !space.reaches(ball_of(&spare.place))
        });
        if self.next_out.is_empty() {
            let count = CHOSEN_SLICES * self.slice();
            self.next_out = most_remote(&places, count, |place| space.remoteness(ball_of(place)));
            self.next_out.sort_unstable();
            return Ok(!self.next_out.is_empty());
        }
        let count = self.slice().min(self.next_out.len());
        let indices = self.next_out.drain(..count).map(|spare| spare.index).collect();
        self.page_out(indices, &places)?;
        Ok(true)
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
