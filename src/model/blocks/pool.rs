//! The block pool and its hash table: adding, growing and removing.
//!
//! The pool is always dense, and removal rebuilds the table, so there are no free lists or tombstones.

use bytemuck::{Pod, Zeroable};

use super::layout::{BLOCK_BYTES, BLOCK_VOXELS, BLOCK_WORDS, Place};
use crate::Result;
use crate::config::VolumeSettings;
use crate::gpu::{Buffer, Gpu, Kernel, Program, device_struct};

/// This is 64 MiB, which holds a desk or a small room at 1 cm, so most scans never pause to grow.
const FIRST_CAPACITY: usize = 1 << 14;
/// This keeps a voxel's index within 31 bits.
const MAX_CAPACITY: usize = 1 << 21;
const SLOTS_PER_BLOCK: usize = 4;
/// This word marks both a slot with no block and a slot with no request.
const EMPTY: u32 = u32::MAX;

/// The twin of `Grid` in `kernels/blocks.cl`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Grid {
    pub voxel_m: f32,
    truncation_voxels: f32,
    max_weight: f32,
    table_mask: i32,
}
device_struct!(Grid, "Grid");

impl Grid {
    pub fn of_volume(settings: &VolumeSettings) -> Self {
        let VolumeSettings { voxel_m, truncation_voxels, max_weight, .. } = *settings;
        Self { voxel_m, truncation_voxels, max_weight, table_mask: 0 }
    }

    /// Makes a grid for blocks that do not hold voxels. `unit_m` is an eighth of a block's edge.
    pub fn of_unit(unit_m: f32) -> Self {
        Self { voxel_m: unit_m, ..Self::zeroed() }
    }
}

/// The outcome of a request for blocks.
#[derive(Clone, Copy)]
pub enum Allocation {
    /// All of the blocks were added.
    Done,
    /// No block was added. Room is needed for at least this many.
    NeedsRoom(usize),
}

/// The way that `stage_blocks` copies. The values are those of its `to_pool`.
#[derive(Clone, Copy)]
enum Direction {
    FromPool = 0,
    ToPool = 1,
}

pub struct Pool {
    pub grid: Grid,
    /// The number of resident blocks. They have the indices below it.
    pub used: usize,
    /// The number of blocks that the device's memory may hold.
    pub budget: usize,
    /// The number of blocks of the budget that another volume holds.
    pub lent: usize,
    /// The largest capacity that the pool may grow to.
    pub ceiling: usize,
    pub table: Buffer<[i32; 4]>,
    pub places: Buffer<Place>,
    pub extents: Buffer<u32>,
    pub voxels: Buffer<u32>,
    pub colours: Buffer<u32>,
    /// Has room for an index for each block. It lists the wanted blocks while allocating, and then the visible ones.
    pub list: Buffer<i32>,
    /// The number of wanted blocks, and the number of visible ones.
    pub counters: Buffer<i32>,
    /// The hash set of the wanted blocks, which is empty between allocations.
    pub requests: Buffer<u32>,
    /// Holds blocks on their way to or from the host.
    staging: Buffer<u32>,
    gpu: Gpu,
    add_blocks: Kernel,
    enter_blocks: Kernel,
    move_blocks: Kernel,
    stage_blocks: Kernel,
}

impl Pool {
    /// Makes a pool that has no capacity until it grows.
    pub fn new(gpu: &Gpu, program: &Program, grid: Grid, budget: usize) -> Result<Self> {
        // Distances and colours are separate buffers, so each may be as large as one allocation.
        let allocatable = (2 * gpu.device.max_allocation_bytes / BLOCK_BYTES as u64) as usize;
        let mut pool = Self {
            grid,
            used: 0,
            budget,
            lent: 0,
            ceiling: allocatable.min(MAX_CAPACITY),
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

    pub fn takes_much_of_budget(&self) -> bool {
        self.capacity() > self.budget / 4
    }

    /// Reads back the place of each resident block, by its index.
    pub fn read_places(&self) -> Result<Vec<Place>> {
        self.places.read(self.used)
    }

    /// Reads back the number of blocks that `list_visible` last found in view.
    pub fn read_visible_count(&self) -> Result<usize> {
        Ok(self.counters.read(2)?[1] as usize)
    }

    /// Removes every block, and frees the memory.
    pub fn clear(&mut self) -> Result<()> {
        self.used = 0;
        self.resize(0)
    }

    /// The old buffers and the new must fit in the budget together. So the capacity doubles up to a quarter of the
    /// budget, and then takes all the rest.
    fn next_capacity(&self) -> usize {
        let allowed = self.budget - self.lent;
        let doubled = FIRST_CAPACITY.max(2 * self.capacity());
        let wanted = if doubled <= allowed / 4 { doubled } else { allowed.saturating_sub(self.capacity()) };
        wanted.min(self.ceiling)
    }

    pub fn can_grow(&self) -> bool {
        self.next_capacity() > self.capacity()
    }

    /// Enlarges the pool, or returns false if it cannot.
    pub fn grow(&mut self) -> Result<bool> {
        if !self.can_grow() {
            return Ok(false);
        }
        self.resize(self.next_capacity())?;
        Ok(true)
    }

    /// Adds either all or none of the blocks that `request` asks for. It is given the pool and the room that is left,
    /// and launches a kernel that calls `request_block` for blocks near `home`.
    pub fn allocate(
        &mut self,
        home: &Place,
        request: impl FnOnce(&Self, i32) -> Result<()>,
    ) -> Result<Allocation> {
        if self.capacity() == 0 {
            return Ok(Allocation::NeedsRoom(1));
        }
        let room = self.room() as i32;
        request(self, room)?;
        let wanted = self.counters.read(1)?[0];
        if wanted > room {
            self.requests.fill(EMPTY)?;
            self.counters.fill(0)?;
            return Ok(Allocation::NeedsRoom(wanted as usize));
        }
        self.add_requested(wanted, home)?;
        Ok(Allocation::Done)
    }

    fn add_requested(&mut self, count: i32, home: &Place) -> Result<()> {
        let Self { grid, table, requests, list, places, extents, voxels, colours, .. } = &*self;
        let used = self.used as i32;
        self.add_blocks.run_groups(
            self.gpu.shape.work_groups.min(count as usize),
            &[requests, list, &count, home, &used, grid, table, places, extents, voxels, colours],
        )?;
        self.used += count as usize;
        Ok(())
    }

    fn resize(&mut self, capacity: usize) -> Result<()> {
        let gpu = &self.gpu;
        let used = self.used;
        if capacity == 0 || self.colours.len() < capacity * BLOCK_VOXELS {
            // A CPU takes memory only as it is written, and copies it slowly. So it has all from the start.
            let takes_all = gpu.device.is_cpu && capacity > 0;
            let blocks = if takes_all { self.budget.min(self.ceiling).max(capacity) } else { capacity };
            self.voxels = self.voxels.grown(gpu, used * BLOCK_VOXELS, blocks * BLOCK_VOXELS)?;
            self.colours = self.colours.grown(gpu, used * BLOCK_VOXELS, blocks * BLOCK_VOXELS)?;
        }
        self.extents = self.extents.grown(gpu, used, capacity)?;
        self.list = Buffer::undefined(gpu, capacity)?;
        // The length of `places` is the capacity, so it comes last: a failure above leaves the pool usable.
        self.places = self.places.grown(gpu, used, capacity)?;
        self.rebuild_table()
    }

    fn rebuild_table(&mut self) -> Result<()> {
        let slots = (SLOTS_PER_BLOCK * self.capacity()).next_power_of_two();
        if slots != self.table.len() {
            // Both are allocated before either is replaced, so that a failure leaves them the same size.
            let table = Buffer::undefined(&self.gpu, slots)?;
            let requests = Buffer::undefined(&self.gpu, slots)?;
            self.table = table;
            self.requests = requests;
            self.requests.fill(EMPTY)?;
            self.grid.table_mask = slots as i32 - 1;
        }
        self.table.fill(EMPTY)?;
        self.enter_in_table(0)
    }

    /// Enters the blocks from index `first` on in the table.
    fn enter_in_table(&self, first: usize) -> Result<()> {
        let Self { places, used, grid, table, .. } = self;
        self.enter_blocks.run(used - first, &[places, &(first as i32), &(*used as i32), grid, table])
    }

    /// Copies the blocks at `indices` between the pool and `staging`.
    fn stage(&mut self, indices: &[i32], direction: Direction) -> Result<()> {
        self.list.write(indices)?;
        self.staging.make_room(indices.len() * BLOCK_WORDS)?;
        let Self { list, staging, extents, voxels, colours, .. } = &*self;
        let to_pool = direction as i32;
        self.stage_blocks.run_groups(indices.len(), &[list, &to_pool, staging, extents, voxels, colours])
    }

    pub fn read_blocks(&mut self, indices: &[i32]) -> Result<Vec<[u32; BLOCK_WORDS]>> {
        let mut blocks = vec![[0; BLOCK_WORDS]; indices.len()];
        self.stage(indices, Direction::FromPool)?;
        self.staging.read_into(blocks.as_flattened_mut())?;
        Ok(blocks)
    }

    /// Adds blocks that the table lacks and that there is room for.
    pub fn write_blocks(&mut self, places: &[Place], blocks: &[[u32; BLOCK_WORDS]]) -> Result<()> {
        let first = self.used;
        let indices: Vec<i32> = (first as i32..).take(places.len()).collect();
        self.staging.replace(blocks.as_flattened())?;
        self.stage(&indices, Direction::ToPool)?;
        self.places.write_at(first, places)?;
        self.used += places.len();
        self.enter_in_table(first)
    }

    /// Removes the blocks at `indices`. The pool's last blocks move into the holes.
    pub fn remove(&mut self, mut indices: Vec<i32>) -> Result<()> {
        indices.sort_unstable();
        let kept = self.used - indices.len();
        let last_kept = (kept as i32..self.used as i32).filter(|index| indices.binary_search(index).is_err());
        let moves: Vec<[i32; 2]> = last_kept.zip(&indices).map(|(from, &hole)| [from, hole]).collect();
        let Self { list, places, extents, voxels, colours, .. } = &*self;
        list.write(moves.as_flattened())?;
        self.move_blocks.run_groups(moves.len(), &[list, places, extents, voxels, colours])?;
        self.used = kept;
        self.rebuild_table()
    }
}
