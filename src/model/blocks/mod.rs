//! A sparse set of 4 KiB blocks, of which the part in use is on the device and the rest is shelved on the host.
//! Every block that a kernel can reach is brought in first, so results do not depend on the budget.

mod frustum;
mod pool;
mod shelf;

use std::collections::HashSet;

use crate::store::{Blob, Store};
use crate::{Error, Result};
pub use frustum::{Ball, Frustum};
pub use pool::{BLOCK_BYTES, CHANGED, Grid, Place, Pool};
use shelf::Shelf;
pub use shelf::{BLOCK_WORDS, Region, region_of};

/// Voxels along a block's edge.
pub const BLOCK_SIDE: usize = 8;
pub const BLOCK_VOXELS: usize = BLOCK_SIDE.pow(3);
/// The ball of every block in a region lies within this of its middle block's centre.
const REGION_REACH: f64 = 120.0;
/// Blocks moved at once: 4 MiB.
const BATCH: usize = 1024;
/// Room made beyond what is needed, so that the table is not rebuilt for every frame. It takes about 3 ms.
const MAX_SLACK: usize = 384;

/// In eighths of a block: how far round the view is brought in, so that the next few views need no search.
const VIEW_MARGIN: f64 = 24.0;

pub struct Blocks {
    pub pool: Pool,
    shelf: Shelf,
    store: Store,
    /// The space in which a kernel may need a block.
    ball_of: fn(&Place) -> Ball,
    /// Blocks that changed before they were shelved.
    changed: HashSet<Place>,
    /// No shelved block is in it.
    resident: Option<Frustum>,
}

impl Blocks {
    pub fn new(pool: Pool, ball_of: fn(&Place) -> Ball, store: &Store) -> Self {
        Self {
            pool,
            shelf: Shelf::default(),
            store: store.clone(),
            ball_of,
            changed: HashSet::new(),
            resident: None,
        }
    }

    /// On the device or not.
    pub fn count(&self) -> usize {
        self.pool.used + self.shelf.len()
    }

    pub fn paged_out(&self) -> usize {
        self.shelf.len()
    }

    pub fn clear(&mut self) -> Result<()> {
        (self.shelf, self.changed) = Default::default();
        self.pool.clear()
    }

    pub fn existing(&self) -> Result<HashSet<Place>> {
        let shelved = self.shelf.blocks(|_| true).map(|(place, _)| *place);
        Ok(self.pool.places.read(self.pool.used)?.into_iter().chain(shelved).collect())
    }

    /// The blocks that have been marked as changed since this was last asked.
    pub fn take_changed(&mut self) -> Result<HashSet<Place>> {
        let (places, extents) =
            (self.pool.places.read(self.pool.used)?, self.pool.extents.read(self.pool.used)?);
        self.changed.extend(
            places.iter().zip(&extents).filter(|(_, extent)| *extent & CHANGED != 0).map(|(place, _)| place),
        );
        self.pool.extents.write(&extents.iter().map(|extent| extent & !CHANGED).collect::<Vec<_>>())?;
        Ok(std::mem::take(&mut self.changed))
    }

    /// False if they cannot all fit.
    pub fn bring_in_view(&mut self, frustum: &Frustum) -> Result<bool> {
        if self.shelf.len() == 0 || self.resident.as_ref().is_some_and(|resident| resident.contains(frustum))
        {
            return Ok(true);
        }
        let wider = frustum.widened(VIEW_MARGIN);
        self.resident = self.bring_in_reached(&wider)?.then_some(wider);
        Ok(self.resident.is_some() || self.bring_in_reached(frustum)?)
    }

    fn bring_in_reached(&mut self, frustum: &Frustum) -> Result<bool> {
        let near = self
            .shelf
            .blocks(|region| frustum.reaches(((self.ball_of)(&shelf::middle_of(region)).0, REGION_REACH)));
        let wanted: Vec<Place> =
            near.map(|(place, _)| *place).filter(|place| frustum.reaches((self.ball_of)(place))).collect();
        Ok(self.make_room_in_view(wanted.len(), frustum)? && self.bring_in(&wanted).map(|()| true)?)
    }

    pub fn make_room_in_view(&mut self, count: usize, frustum: &Frustum) -> Result<bool> {
        let ball_of = self.ball_of;
        self.make_room(count, |place| frustum.remoteness(ball_of(place)))
    }

    /// Makes all of `places` that exist resident. They must be no more than the pool can hold.
    pub fn bring_in_all(&mut self, places: &HashSet<Place>) -> Result<()> {
        let wanted: Vec<Place> =
            places.iter().filter(|place| self.shelf.get(place).is_some()).copied().collect();
        if !self.make_room(wanted.len(), |place| (!places.contains(place)).then_some(0))? {
            return Err(Error::Device(
                "volume.device_budget_mb is too small to extract the model. Raise it".into(),
            ));
        }
        self.bring_in(&wanted)
    }

    /// Grows the pool or shelves blocks, the most remote first, until `count` more fit. False if they cannot.
    fn make_room(&mut self, count: usize, remoteness: impl Fn(&Place) -> Option<u64>) -> Result<bool> {
        while self.pool.room() < count && self.pool.grow()? {}
        let Some(short) = count.checked_sub(self.pool.room()).filter(|&short| short > 0) else {
            return Ok(true);
        };
        let places = self.pool.places.read(self.pool.used)?;
        let mut spare: Vec<_> = places
            .iter()
            .zip(0..)
            .filter_map(|(place, index)| Some((!remoteness(place)?, *place, index)))
            .collect();
        if spare.len() < short {
            return Ok(false);
        }
        let leaving = spare.len().min(short + MAX_SLACK.min(self.pool.capacity() / 16));
        spare.select_nth_unstable(leaving - 1);
        self.shelve(spare[..leaving].iter().map(|spare| spare.2).collect(), &places)?;
        Ok(true)
    }

    fn shelve(&mut self, indices: Vec<i32>, places: &[Place]) -> Result<()> {
        let mut packed = Vec::with_capacity(indices.len());
        for batch in indices.chunks(BATCH) {
            for (mut words, &index) in self.pool.read_blocks(batch)?.into_iter().zip(batch) {
                self.changed.extend((words[0] & CHANGED != 0).then_some(places[index as usize]));
                words[0] &= !CHANGED;
                packed.push((places[index as usize], self.store.put(shelf::pack(&words))));
            }
        }
        self.resident = None;
        self.pool.remove(indices)?;
        packed.into_iter().for_each(|(place, blob)| self.shelf.put(place, blob));
        Ok(())
    }

    fn bring_in(&mut self, places: &[Place]) -> Result<()> {
        for batch in places.chunks(BATCH) {
            let unpack = |place: &Place| {
                let packed = self.shelf.get(place).map(Blob::bytes).transpose()?;
                packed
                    .and_then(|packed| shelf::unpack(&packed))
                    .ok_or_else(|| Error::Device("a paged-out block is damaged".into()))
            };
            let blocks: Vec<[u32; BLOCK_WORDS]> = batch.iter().map(unpack).collect::<Result<_>>()?;
            self.pool.write_blocks(batch, &blocks)?;
            batch.iter().for_each(|place| self.shelf.remove(place));
        }
        Ok(())
    }

    /// Shelves every block and frees the device's memory, if that is much of the budget.
    pub fn page_out_all(&mut self) -> Result<()> {
        if self.pool.takes_much() {
            self.shelve((0..self.pool.used as i32).collect(), &self.pool.places.read(self.pool.used)?)?;
            self.pool.clear()?;
        }
        Ok(())
    }

    /// Gives every block, packed, to `take`.
    pub fn each_packed(&mut self, mut take: impl FnMut(&Place, &[u8]) -> Result<()>) -> Result<()> {
        self.shelf.blocks(|_| true).try_for_each(|(place, blob)| take(place, &blob.bytes()?))?;
        let mut resident: Vec<(Place, i32)> =
            self.pool.places.read(self.pool.used)?.into_iter().zip(0..).collect();
        resident.sort_unstable();
        for batch in resident.chunks(BATCH) {
            let blocks = self.pool.read_blocks(&batch.iter().map(|block| block.1).collect::<Vec<_>>())?;
            blocks.iter().zip(batch).try_for_each(|(words, (place, _))| take(place, &shelf::pack(words)))?;
        }
        Ok(())
    }

    /// Adds a block from [`Self::each_packed`] that is not there yet. False if it is not one.
    pub fn add_packed(&mut self, place: Place, packed: Vec<u8>) -> bool {
        let is_sound = place.iter().all(|at| at.unsigned_abs() < 1 << 24) && shelf::unpack(&packed).is_some();
        if is_sound {
            self.shelf.put(place, self.store.put(packed));
            self.changed.insert(place);
            self.resident = None;
        }
        is_sound
    }
}
