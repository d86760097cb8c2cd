//! The block pool and its hash table: adding, growing and removing.
//!
//! The pool is always dense, and removal rebuilds the table, so there are no free lists or tombstones.

use bytemuck::{Pod, Zeroable};

use super::BLOCK_VOXELS;
use super::shelf::BLOCK_WORDS;
use crate::Result;
use crate::config::VolumeSettings;
use crate::gpu::{Buffer, Gpu, Kernel, Program, device_struct};

pub const BLOCK_BYTES: usize = 8 * BLOCK_VOXELS;
/// The bit of a block's extent that says that its surface has changed.
pub const CHANGED: u32 = 1 << 24;
/// 64 MiB: a desk or a small room at 1 cm, so most scans never pause to grow.
const FIRST_CAPACITY: usize = 1 << 14;
/// Keeps a voxel's index within 31 bits.
const MAX_CAPACITY: usize = 1 << 21;
const SLOTS_PER_BLOCK: usize = 4;
/// Both a slot with no block and no request.
const EMPTY: u32 = u32::MAX;

/// A block's coordinates, padded to the device's `int4`.
pub type Place = [i32; 4];

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Grid {
    pub voxel_m: f32,
    truncation_voxels: f32,
    max_weight: f32,
    table_mask: i32,
}
device_struct!(Grid, "Grid");

pub struct Pool {
    pub grid: Grid,
    pub used: usize,
    /// In blocks: the budget, the part of it that another volume holds, and the largest capacity.
    pub budget: usize,
    pub lent: usize,
    pub ceiling: usize,
    pub table: Buffer<[i32; 4]>,
    pub places: Buffer<Place>,
    pub extents: Buffer<u32>,
    pub voxels: Buffer<u32>,
    pub colours: Buffer<u32>,
    /// Room for an index for each block: the wanted ones while allocating, then the visible ones.
    pub list: Buffer<i32>,
    /// The lengths of those two lists.
    pub counters: Buffer<i32>,
    pub requests: Buffer<u32>,
    /// Blocks on their way to or from the host.
    staging: Buffer<u32>,
    gpu: Gpu,
    add_blocks: Kernel,
    enter_blocks: Kernel,
    move_blocks: Kernel,
    stage_blocks: Kernel,
}

impl Grid {
    pub fn of_volume(
        &VolumeSettings { voxel_m, truncation_voxels, max_weight, .. }: &VolumeSettings,
    ) -> Self {
        Self { voxel_m, truncation_voxels, max_weight, table_mask: 0 }
    }

    /// For blocks that do not hold voxels.
    pub fn of_unit(voxel_m: f32) -> Self {
        Self { voxel_m, ..Self::zeroed() }
    }
}

impl Pool {
    /// It has no capacity until it grows.
    pub fn new(gpu: &Gpu, program: &Program, grid: Grid, budget: usize) -> Result<Self> {
        let mut pool = Self {
            grid,
            used: 0,
            budget,
            lent: 0,
            // Distances and colours are separate buffers, so each may be as large as one allocation.
            ceiling: ((2 * gpu.device.max_allocation_bytes / BLOCK_BYTES as u64) as usize).min(MAX_CAPACITY),
            table: Buffer::undefined(gpu, 0)?,
            places: Buffer::undefined(gpu, 0)?,
            extents: Buffer::undefined(gpu, 0)?,
            voxels: Buffer::undefined(gpu, 0)?,
            colours: Buffer::undefined(gpu, 0)?,
            list: Buffer::undefined(gpu, 0)?,
            counters: Buffer::zeroed(gpu, 2)?,
            requests: Buffer::undefined(gpu, 0)?,
            staging: Buffer::undefined(gpu, 0)?,
            gpu: gpu.clone(),

            add_blocks: program.kernel("add_blocks")?,
            enter_blocks: program.kernel("enter_blocks")?,
            move_blocks: program.kernel("move_blocks")?,
            stage_blocks: program.kernel("stage_blocks")?,
        };
        pool.rebuild_table()?;
        Ok(pool)
    }

    pub fn capacity(&self) -> usize {
        self.places.len()
    }

    pub fn room(&self) -> usize {
        self.capacity() - self.used
    }

    pub fn takes_much(&self) -> bool {
        self.capacity() > self.budget / 4
    }

    /// Also frees its memory.
    pub fn clear(&mut self) -> Result<()> {
        self.used = 0;
        self.resize(0)
    }

    /// The old buffers and the new must fit in the budget together. So it doubles up to a quarter of the budget,
    /// and then takes all the rest. False if it cannot grow.
    pub fn grow(&mut self) -> Result<bool> {
        let (allowed, doubled) = (self.budget - self.lent, FIRST_CAPACITY.max(2 * self.capacity()));
        let next = if doubled <= allowed / 4 { doubled } else { allowed.saturating_sub(self.capacity()) }
            .min(self.ceiling);
        if next <= self.capacity() {
            return Ok(false);
        }
        self.resize(next).map(|()| true)
    }

    /// Adds all of the blocks near `home` that `request` asks for, given the room, or none and returns at least
    /// how much room they take.
    pub fn allocate(
        &mut self,
        home: &Place,
        request: impl FnOnce(&Self, i32) -> Result<()>,
    ) -> Result<Option<usize>> {
        if self.capacity() == 0 {
            return Ok(Some(1));
        }
        let (room, Self { requests, counters, .. }) = (self.room() as i32, &*self);
        request(self, room)?;
        let mut wanted = [0];
        counters.read_into(&mut wanted)?;
        if wanted[0] <= room {
            return self.add(wanted[0], home).map(|()| None);
        }
        requests.fill(EMPTY)?;
        counters.fill(0)?;
        Ok(Some(wanted[0] as usize))
    }

    fn add(&mut self, count: i32, home: &Place) -> Result<()> {
        let Self { grid, table, requests, list, places, extents, voxels, colours, .. } = &*self;
        self.add_blocks.run_groups(
            self.gpu.shape.work_groups.min(count as usize),
            &[
                requests,
                list,
                &count,
                home,
                &(self.used as i32),
                grid,
                table,
                places,
                extents,
                voxels,
                colours,
            ],
        )?;
        self.used += count as usize;
        Ok(())
    }

    fn resize(&mut self, capacity: usize) -> Result<()> {
        let (gpu, used) = (&self.gpu, self.used);
        self.voxels = self.voxels.grown(gpu, used * BLOCK_VOXELS, capacity * BLOCK_VOXELS)?;
        self.colours = self.colours.grown(gpu, used * BLOCK_VOXELS, capacity * BLOCK_VOXELS)?;
        self.extents = self.extents.grown(gpu, used, capacity)?;
        self.list = Buffer::undefined(gpu, capacity)?;
        // Last, since its length is the capacity: a failure above leaves the pool usable.
        self.places = self.places.grown(gpu, used, capacity)?;
        self.rebuild_table()
    }

    fn rebuild_table(&mut self) -> Result<()> {
        let slots = (SLOTS_PER_BLOCK * self.capacity()).next_power_of_two();
        if slots != self.table.len() {
            (self.table, self.requests) =
                (Buffer::undefined(&self.gpu, slots)?, Buffer::undefined(&self.gpu, slots)?);
            self.requests.fill(EMPTY)?;
            self.grid.table_mask = slots as i32 - 1;
        }
        self.table.fill(EMPTY)?;
        self.enter(0)
    }

    /// Enters the blocks from index `first` on in the table.
    fn enter(&self, first: usize) -> Result<()> {
        let Self { places, used, grid, table, .. } = self;
        self.enter_blocks.run(used - first, &[places, &(first as i32), &(*used as i32), grid, table])
    }

    fn stage(&mut self, indices: &[i32], to_pool: bool) -> Result<()> {
        self.list.write(indices)?;
        self.staging.make_room(indices.len() * BLOCK_WORDS)?;
        let Self { list, staging, extents, voxels, colours, .. } = &*self;
        self.stage_blocks
            .run_groups(indices.len(), &[list, &i32::from(to_pool), staging, extents, voxels, colours])
    }

    pub fn read_blocks(&mut self, indices: &[i32]) -> Result<Vec<[u32; BLOCK_WORDS]>> {
        let mut blocks = vec![[0; BLOCK_WORDS]; indices.len()];
        self.stage(indices, false)?;
        self.staging.read_into(blocks.as_flattened_mut())?;
        Ok(blocks)
    }

    /// Adds blocks that the table lacks and that there is room for.
    pub fn write_blocks(&mut self, places: &[Place], blocks: &[[u32; BLOCK_WORDS]]) -> Result<()> {
        let first = self.used;
        self.staging.replace(blocks.as_flattened())?;
        self.stage(&(first as i32..).take(places.len()).collect::<Vec<_>>(), true)?;
        self.places.write_at(first, places)?;
        self.used += places.len();
        self.enter(first)
    }

    /// The last blocks take the places of those removed.
    pub fn remove(&mut self, mut indices: Vec<i32>) -> Result<()> {
        indices.sort_unstable();
        let kept = self.used - indices.len();
        let last_kept = (kept as i32..self.used as i32).filter(|index| indices.binary_search(index).is_err());
        let moves: Vec<i32> = last_kept.zip(&indices).flat_map(|(from, &hole)| [from, hole]).collect();
        self.list.write(&moves)?;
        self.move_blocks.run_groups(
            moves.len() / 2,
            &[&self.list, &self.places, &self.extents, &self.voxels, &self.colours],
        )?;
        self.used = kept;
        self.rebuild_table()
    }
}
