//! The model: a hashed, coloured truncated signed distance field, of which the part in view is on the device.
//!
//! `kernels/blocks.cl` describes the storage. A block's place in the pool depends on thread timing, but its
//! contents do not, and everything that leaves the volume is ordered by position. So results repeat exactly.

mod allocate;
pub mod cases;
mod extract;
mod integrate;
mod live;
mod paging;
mod raycast;
mod shelf;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::Result;
use crate::config::{SensorSettings, VolumeSettings};
use crate::gpu::{Gpu, float};
use crate::store::Store;
use allocate::{BLOCK_BYTES, CHANGED, Place, Pool};
pub use live::{LiveSurface, Part};
pub use raycast::View;
use shelf::Shelf;

/// Voxels along a block's edge.
const BLOCK_SIDE: usize = 8;
const BLOCK_VOXELS: usize = BLOCK_SIDE.pow(3);

pub struct Volume {
    pub gpu: Gpu,
    /// It varies the sampling from one frame to the next.
    pub fused_frames: usize,
    /// The least that the budget has cut the range to.
    pub shortest_range_m: Option<f32>,
    /// With the range as it is now.
    sensor: SensorSettings,
    full_range_m: f32,
    /// Differs between volumes, and after clearing.
    id: u64,
    pool: Pool,
    shelf: Shelf,
    store: Store,
    /// Blocks that changed before they were shelved.
    changed: HashSet<Place>,
    integrator: integrate::Integrator,
    raycaster: raycast::Raycaster,
    extractor: extract::Extractor,
}

fn new_id() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

impl Volume {
    pub fn new(gpu: &Gpu, settings: &VolumeSettings, sensor: &SensorSettings, store: &Store) -> Result<Self> {
        let sources = [
            include_str!("../../kernels/blocks.cl"),
            include_str!("../../kernels/allocate.cl"),
            include_str!("../../kernels/integrate.cl"),
            include_str!("../../kernels/raycast.cl"),
            include_str!("../../kernels/extract.cl"),
        ];
        let defines = [
            ("BLOCK_VOXELS", BLOCK_VOXELS.to_string()),
            ("BLOCK_WORDS", shelf::BLOCK_WORDS.to_string()),
            ("CHANGED", CHANGED.to_string()),
            ("TILES_X", raycast::TILES[0].to_string()),
            ("TILES_Y", raycast::TILES[1].to_string()),
            ("NAME_BITS", extract::NAME_BITS.to_string()),
            ("MAX_CROSSING_BANDS", float(extract::MAX_CROSSING_BANDS)),
        ];
        let program = gpu.build(&sources, &defines)?;
        Ok(Self {
            gpu: gpu.clone(),
            fused_frames: 0,
            shortest_range_m: None,
            sensor: *sensor,
            full_range_m: sensor.max_depth_m,
            id: new_id(),
            pool: Pool::new(gpu, &program, settings)?,
            shelf: Shelf::default(),
            store: store.clone(),
            changed: HashSet::new(),
            integrator: integrate::Integrator::new(&program)?,
            raycaster: raycast::Raycaster::new(gpu, &program)?,
            extractor: extract::Extractor::new(gpu, &program)?,
        })
    }

    /// On the device or not.
    pub fn blocks(&self) -> usize {
        self.pool.used + self.shelf.len()
    }

    pub fn paged_out(&self) -> usize {
        self.shelf.len()
    }

    /// What the blocks on the device take, what is allocated for them, and the budget.
    pub fn device_bytes(&self) -> [u64; 3] {
        [self.pool.used, self.pool.capacity(), self.pool.budget]
            .map(|blocks| blocks as u64 * BLOCK_BYTES as u64)
    }

    /// Depth beyond this is not fused.
    pub fn range_m(&self) -> f32 {
        self.sensor.max_depth_m
    }

    /// Keeps a quarter of the budget free for a second volume.
    pub fn leave_room_for_another(&mut self) {
        self.pool.ceiling = self.pool.ceiling.min(self.pool.budget * 3 / 4);
    }

    pub fn has_room_for_another(&self) -> bool {
        self.pool.capacity() <= self.pool.budget * 3 / 4
    }

    /// Keeps out of the part of the budget that `other` holds.
    pub fn share_budget_with(&mut self, other: Option<&Self>) {
        self.pool.lent = other.map_or(0, |other| other.pool.capacity().min(self.pool.budget));
    }

    pub fn clear(&mut self) -> Result<()> {
        (self.fused_frames, self.id, self.sensor.max_depth_m) = (0, new_id(), self.full_range_m);
        (self.shelf, self.changed) = Default::default();
        self.pool.clear()
    }

    fn existing(&self) -> Result<HashSet<Place>> {
        let shelved = self.shelf.blocks(|_| true).map(|(place, _)| *place);
        Ok(self.pool.places.read(self.pool.used)?.into_iter().chain(shelved).collect())
    }

    /// The blocks whose surface has changed since this was last asked.
    fn take_changed(&mut self) -> Result<HashSet<Place>> {
        let (places, extents) =
            (self.pool.places.read(self.pool.used)?, self.pool.extents.read(self.pool.used)?);
        self.changed.extend(
            places.iter().zip(&extents).filter(|(_, extent)| *extent & CHANGED != 0).map(|(place, _)| place),
        );
        self.pool.extents.write(&extents.iter().map(|extent| extent & !CHANGED).collect::<Vec<_>>())?;
        Ok(std::mem::take(&mut self.changed))
    }
}
