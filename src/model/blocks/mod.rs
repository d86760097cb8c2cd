//! A sparse set of 4 KiB blocks. The part in use is resident on the device, and the rest is paged out to the host.
//!
//! Every block that a kernel can reach is paged in first, so results do not depend on the budget.

mod ahead;
mod frustum;
mod layout;
pub mod packing;
mod page_store;
mod paging_ahead;
mod pool;

use std::cmp::Reverse;
use std::collections::HashSet;

use crate::store::Store;
use crate::{Error, Result};
use ahead::Ahead;
pub use frustum::{Ball, Frustum};
pub use layout::{
    BLOCK_BYTES, BLOCK_SIDE, BLOCK_VOXELS, BLOCK_WORDS, CHANGED, CONVERGED, Place, Region, SKIPPED, region_of,
};
use page_store::PageStore;
pub use pool::{Allocation, Grid, Pool};

/// The ball of every block in a region lies within this many grid units of the middle block's centre.
const REGION_RADIUS: f64 = 120.0;
/// This many blocks, or 4 MiB, are moved at once.
const BATCH_BLOCKS: usize = 1024;
/// Paging out takes this many blocks beyond what is needed, since it looks at every block and rebuilds the table.
const SLICE_BLOCKS: usize = 256;
/// Blocks within this many grid units of the view are paged in too, so that the next few views need no search.
const VIEW_MARGIN: f64 = 24.0;
/// This is the margin while blocks are being paged in ahead, which brings the rest in slices.
const SLIGHT_MARGIN: f64 = 4.0;
/// A saved block's coordinates must be smaller than this.
const MAX_COORDINATE: u32 = 1 << 24;

pub struct Blocks {
    pub pool: Pool,
    pages: PageStore,
    /// Gives the space in which a kernel may need a block.
    ball_of: fn(&Place) -> Ball,
    /// The blocks that changed before they were paged out.
    changed: HashSet<Place>,
    /// A frustum that is known to reach no paged-out block.
    resident_view: Option<Frustum>,
    ahead: Option<Ahead>,
    /// The blocks that are next to be paged out ahead of need, the most remote first. Some may have moved since.
    next_out: Vec<Spare>,
    /// Holds blocks on their way in. It is kept, since new memory is slow to touch.
    arriving: Vec<packing::Words>,
}

/// A resident block that is not needed now. The most remote sorts first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Spare {
    remoteness: Reverse<u64>,
    place: Place,
    index: i32,
}

/// Returns up to `count` of the most remote among the pool's `places`, in no order. One with no remoteness is left out.
fn most_remote(places: &[Place], count: usize, remoteness: impl Fn(&Place) -> Option<u64>) -> Vec<Spare> {
    let mut spares = Vec::with_capacity(places.len());
    for (index, place) in (0..).zip(places) {
        if let Some(distance) = remoteness(place) {
            spares.push(Spare { remoteness: Reverse(distance), place: *place, index });
        }
    }
    if spares.len() > count {
        spares.select_nth_unstable(count);
        spares.truncate(count);
    }
    spares
}

impl Blocks {
    pub fn new(pool: Pool, ball_of: fn(&Place) -> Ball, store: &Store) -> Self {
        Self {
            pool,
            pages: PageStore::new(store),
            ball_of,
            changed: HashSet::new(),
            resident_view: None,
            ahead: None,
            next_out: Vec::new(),
            arriving: Vec::new(),
        }
    }

    /// Counts all of the blocks, whether resident or paged out.
    pub fn count(&self) -> usize {
        self.pool.used + self.pages.len()
    }

    pub fn paged_out(&self) -> usize {
        self.pages.len()
    }

    pub fn clear(&mut self) -> Result<()> {
        self.pages.clear();
        self.ahead = None;
        self.changed = HashSet::new();
        self.pool.clear()
    }

    /// Returns the places of all of the blocks, whether resident or paged out.
    pub fn existing(&self) -> Result<HashSet<Place>> {
        let paged_out = self.pages.blocks().map(|(place, _)| *place);
        Ok(self.pool.read_places()?.into_iter().chain(paged_out).collect())
    }

    /// Returns the blocks that have been marked as changed since the last call.
    pub fn take_changed(&mut self) -> Result<HashSet<Place>> {
        let places = self.pool.read_places()?;
        let mut extents = self.pool.extents.read(self.pool.used)?;
        for (place, extent) in places.into_iter().zip(&mut extents) {
            if *extent & CHANGED != 0 {
                self.changed.insert(place);
                *extent &= !CHANGED;
            }
        }
        self.pool.extents.write(&extents)?;
        Ok(std::mem::take(&mut self.changed))
    }

    /// Tells whether `frustum` is known to reach no paged-out block.
    pub fn is_resident(&self, frustum: &Frustum) -> bool {
        self.pages.len() == 0 || self.resident_view.as_ref().is_some_and(|view| view.contains(frustum))
    }

    /// Pages in every block that `frustum` reaches. Returns false if they cannot all fit.
    pub fn page_in_view(&mut self, frustum: &Frustum) -> Result<bool> {
        if self.is_resident(frustum) {
            return Ok(true);
        }
        let wider = frustum.widened(if self.ahead.is_some() { SLIGHT_MARGIN } else { VIEW_MARGIN });
        if self.page_in_reached(&wider)? {
            self.resident_view = Some(wider);
            return Ok(true);
        }
        self.resident_view = None;
        self.page_in_reached(frustum)
    }

    fn slice(&self) -> usize {
        SLICE_BLOCKS.min(self.pool.capacity() / 16).max(1)
    }

    fn paged_out_in(&self, frustum: &Frustum) -> Vec<Place> {
        let ball_of = self.ball_of;
        let is_near = |region: &Region| {
            frustum
                .reaches(Ball { centre: ball_of(&layout::middle_of(region)).centre, radius: REGION_RADIUS })
        };
        self.pages.places_in(is_near).filter(|place| frustum.reaches(ball_of(place))).collect()
    }

    fn page_in_reached(&mut self, frustum: &Frustum) -> Result<bool> {
        let wanted = self.paged_out_in(frustum);
        if !self.make_room_in_view(wanted.len(), frustum)? {
            return Ok(false);
        }
        self.page_in(&wanted)?;
        Ok(true)
    }

    /// Makes room for `count` more blocks, and keeps those that `frustum` reaches. Returns false if it cannot.
    pub fn make_room_in_view(&mut self, count: usize, frustum: &Frustum) -> Result<bool> {
        let ball_of = self.ball_of;
        self.make_room(count, |place| frustum.remoteness(ball_of(place)))
    }

    /// Makes all of `places` that exist resident. They must be no more than the pool can hold.
    pub fn page_in_all(&mut self, places: &HashSet<Place>) -> Result<()> {
        let wanted: Vec<Place> =
            places.iter().filter(|place| self.pages.get(place).is_some()).copied().collect();
        let remoteness = |place: &Place| if places.contains(place) { None } else { Some(0) };
        if !self.make_room(wanted.len(), remoteness)? {
            return Err(Error::Device(
                "volume.device_budget_mb is too small to extract the model. Raise it".into(),
            ));
        }
        self.page_in(&wanted)
    }

    /// Grows the pool or pages blocks out, the most remote first, until `count` more fit. A block that has no
    /// remoteness stays. Returns false if they cannot fit.
    fn make_room(&mut self, count: usize, remoteness: impl Fn(&Place) -> Option<u64>) -> Result<bool> {
        while self.pool.room() < count {
            if !self.pool.grow()? {
                break;
            }
        }
        let shortfall = count.saturating_sub(self.pool.room());
        if shortfall == 0 {
            return Ok(true);
        }
        let places = self.pool.read_places()?;
        let spares = most_remote(&places, shortfall + self.slice(), remoteness);
        if spares.len() < shortfall {
            return Ok(false);
        }
        self.page_out(spares.iter().map(|spare| spare.index).collect(), &places)?;
        Ok(true)
    }

    /// Pages out the first half of the pool, which the second half then replaces. It is for checking a device.
    pub fn page_out_half(&mut self) -> Result<()> {
        let places = self.pool.read_places()?;
        self.page_out((0..places.len() as i32 / 2).collect(), &places)
    }

    /// Pages out the blocks at `indices` of the pool. `places` has the place of every block in the pool.
    fn page_out(&mut self, indices: Vec<i32>, places: &[Place]) -> Result<()> {
        let leaving: Vec<Place> = indices.iter().map(|&index| places[index as usize]).collect();
        let mut packed = Vec::with_capacity(indices.len());
        for (batch, places) in indices.chunks(BATCH_BLOCKS).zip(leaving.chunks(BATCH_BLOCKS)) {
            let mut blocks = self.pool.read_blocks(batch)?;
            for ([extent, ..], place) in blocks.iter_mut().zip(places) {
                if *extent & CHANGED != 0 {
                    self.changed.insert(*place);
                    *extent &= !CHANGED;
                }
            }
            packed.extend(self.pages.pack(blocks)?);
        }
        let ball_of = self.ball_of;
        let loses_a_block = |view: &Frustum| leaving.iter().any(|place| view.reaches(ball_of(place)));
        self.resident_view.take_if(|view| loses_a_block(view));
        self.ahead.take_if(|ahead| loses_a_block(&ahead.space()));
        self.pool.remove(indices)?;
        for (place, blob) in leaving.into_iter().zip(packed) {
            self.pages.put(place, blob);
        }
        Ok(())
    }

    /// Moves paged-out blocks to the pool, which must have room for them.
    fn page_in(&mut self, places: &[Place]) -> Result<()> {
        for batch in places.chunks(BATCH_BLOCKS) {
            self.arriving.clear();
            for place in batch {
                self.arriving.push(self.pages.read(place)?);
            }
            self.pool.write_blocks(batch, &self.arriving)?;
            for place in batch {
                self.pages.remove(place);
            }
        }
        Ok(())
    }

    /// Pages every block out and frees the pool's memory, if that is much of the budget.
    pub fn page_out_all(&mut self) -> Result<()> {
        if self.pool.takes_much_of_budget() {
            let places = self.pool.read_places()?;
            self.page_out((0..self.pool.used as i32).collect(), &places)?;
            self.pool.clear()?;
        }
        Ok(())
    }

    /// Gives every block to `take`: first those that are paged out, and then the resident ones.
    pub fn each(&mut self, mut take: impl FnMut(&Place, &packing::Words) -> Result<()>) -> Result<()> {
        for (place, blob) in self.pages.blocks() {
            take(place, &packing::read(blob)?)?;
        }
        let mut resident: Vec<(Place, i32)> = self.pool.read_places()?.into_iter().zip(0..).collect();
        resident.sort_unstable();
        for batch in resident.chunks(BATCH_BLOCKS) {
            let indices: Vec<i32> = batch.iter().map(|&(_, index)| index).collect();
            for (words, (place, _)) in self.pool.read_blocks(&indices)?.iter().zip(batch) {
                take(place, words)?;
            }
        }
        Ok(())
    }

    /// Adds a block that is not there yet, as [`packing::pack`] gave it. Returns false if its place is out of range.
    pub fn add_packed(&mut self, place: Place, packed: Vec<u8>) -> bool {
        if place.iter().any(|at| at.unsigned_abs() >= MAX_COORDINATE) {
            return false;
        }
        self.pages.put_bytes(place, packed);
        self.changed.insert(place);
        self.resident_view = None;
        self.ahead = None;
        true
    }
}
