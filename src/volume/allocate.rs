//! The block pool and its hash table: adding, growing and removing.
//!
//! The pool is always dense, and removal rebuilds the table, so there are no free lists or tombstones.

use bytemuck::{Pod, Zeroable};

use super::{BLOCK_SIDE, BLOCK_VOXELS};
use crate::Result;
use crate::config::{SensorSettings, VolumeSettings};
use crate::geometry::Pose;
use crate::gpu::{Buffer, DeviceCamera, DevicePose, DeviceSensor, Gpu, Kernel, Program, device_struct};
use crate::prepare::Prepared;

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
    voxel_m: f32,
    truncation_voxels: f32,
    max_weight: f32,
    table_mask: i32,
}
device_struct!(Grid, "Grid");

pub struct Pool {
    pub grid: Grid,
    pub used: usize,
    pub starved_frames: usize,
    pub table: Buffer<[i32; 4]>,
    pub places: Buffer<Place>,
    pub extents: Buffer<u32>,
    pub voxels: Buffer<u32>,
    pub colours: Buffer<u32>,
    /// Room for an index for each block: the wanted ones while allocating, then the visible ones.
    pub list: Buffer<i32>,
    /// The lengths of those two lists.
    pub counters: Buffer<i32>,
    requests: Buffer<u32>,
    not_resident: Vec<Place>,
    max_capacity: usize,
    gpu: Gpu,
    request_blocks: Kernel,
    add_blocks: Kernel,
    enter_blocks: Kernel,
    move_blocks: Kernel,
}

impl Pool {
    pub fn new(gpu: &Gpu, program: &Program, settings: &VolumeSettings) -> Result<Self> {
        // Distances and colours are separate buffers, so each may be as large as one allocation.
        let array_bytes = 4 * BLOCK_VOXELS as u64;
        let budget_bytes = match settings.device_budget_mb {
            0 => gpu.device.memory_bytes / 2,
            megabytes => megabytes << 20,
        };
        let fitting = (budget_bytes / 2).min(gpu.device.max_allocation_bytes) / array_bytes;
        let VolumeSettings { voxel_m, truncation_voxels, max_weight, .. } = *settings;
        let mut pool = Self {
            grid: Grid { voxel_m, truncation_voxels, max_weight, table_mask: 0 },
            used: 0,
            starved_frames: 0,
            table: Buffer::undefined(gpu, 0)?,
            places: Buffer::undefined(gpu, 0)?,
            extents: Buffer::undefined(gpu, 0)?,
            voxels: Buffer::undefined(gpu, 0)?,
            colours: Buffer::undefined(gpu, 0)?,
            list: Buffer::undefined(gpu, 0)?,
            counters: Buffer::zeroed(gpu, 2)?,
            requests: Buffer::undefined(gpu, 0)?,
            not_resident: Vec::new(),
            max_capacity: (fitting as usize).clamp(1, MAX_CAPACITY),
            gpu: gpu.clone(),
            request_blocks: program.kernel("request_blocks")?,
            add_blocks: program.kernel("add_blocks")?,
            enter_blocks: program.kernel("enter_blocks")?,
            move_blocks: program.kernel("move_blocks")?,
        };
        pool.resize(FIRST_CAPACITY.min(pool.max_capacity))?;
        Ok(pool)
    }

    pub fn clear(&mut self) -> Result<()> {
        (self.used, self.starved_frames) = (0, 0);
        self.not_resident.clear();
        self.rebuild_table()
    }

    /// Adds the blocks that a frame needs, growing the pool if it must. If they cannot all fit it adds
    /// none, and counts the frame as starved. `turn` varies the pixels that are looked at.
    pub fn allocate(
        &mut self,
        frame: &Prepared,
        sensor: &SensorSettings,
        pose: &Pose,
        turn: usize,
    ) -> Result<()> {
        let block_m = f64::from(self.grid.voxel_m) * BLOCK_SIDE as f64;
        let home = pose.translation.vector.map(|metres| (metres / block_m).floor() as i32);
        let home: Place = [home.x, home.y, home.z, 0];
        // Two rays across a block at the greatest range.
        let spacing =
            ((block_m * frame.camera.fx / f64::from(sensor.max_depth_m) / 2.0) as usize).clamp(1, 4);
        let rays = frame.camera.width.div_ceil(spacing) * frame.camera.height.div_ceil(spacing);
        let (phase, spacing) = ((turn * 7 % (spacing * spacing)) as i32, spacing as i32);
        let (camera, stride) = (DeviceCamera::from(&frame.camera), frame.stride as i32);
        let (sensor, pose) = (DeviceSensor::from(sensor), DevicePose::from(pose));
        loop {
            let room = (self.places.len() - self.used) as i32;
            let Self { grid, table, requests, list, counters, .. } = &*self;
            self.request_blocks.run(
                rays,
                &[
                    &frame.samples,
                    &stride,
                    &camera,
                    &sensor,
                    &pose,
                    grid,
                    table,
                    &spacing,
                    &phase,
                    &home,
                    &room,
                    requests,
                    list,
                    counters,
                ],
            )?;
            let mut wanted = [0];
            counters.read_into(&mut wanted)?;
            if wanted[0] <= room {
                return self.add(wanted[0], &home);
            }
            requests.fill(EMPTY)?;
            counters.fill(0)?;
            if self.places.len() == self.max_capacity {
                self.starved_frames += 1;
                return Ok(());
            }
            self.resize((2 * self.places.len()).min(self.max_capacity))?;
        }
    }

    fn add(&mut self, count: i32, home: &Place) -> Result<()> {
        let Self { grid, table, requests, list, places, extents, voxels, colours, .. } = &*self;
        self.add_blocks.run_teams(
            self.gpu.shape.teams.min(count as usize),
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
        let slots = (SLOTS_PER_BLOCK * (self.places.len() + self.not_resident.len())).next_power_of_two();
        if slots != self.table.len() {
            (self.table, self.requests) =
                (Buffer::undefined(&self.gpu, slots)?, Buffer::undefined(&self.gpu, slots)?);
            self.grid.table_mask = slots as i32 - 1;
        }
        self.table.fill(EMPTY)?;
        self.requests.fill(EMPTY)?;
        let away = Buffer::from_slice(&self.gpu, &self.not_resident)?;
        for (places, count, resident) in [(&self.places, self.used, 1), (&away, away.len(), 0)] {
            self.enter_blocks.run(count, &[places, &(count as i32), &resident, &self.grid, &self.table])?;
        }
        Ok(())
    }

    /// Takes the blocks that `leaves` picks out of the pool. With `remember`, the table keeps them as not
    /// resident, and they are not allocated again; otherwise it forgets them.
    #[cfg_attr(not(test), expect(dead_code, reason = "the table's contract, which paging builds on"))]
    pub fn remove(&mut self, leaves: impl Fn(&Place) -> bool, remember: bool) -> Result<()> {
        let places = self.places.read(self.used)?;
        let (gone, kept): (Vec<usize>, Vec<usize>) =
            (0..self.used).partition(|&index| leaves(&places[index]));
        let last_kept = kept.iter().filter(|&&index| index >= kept.len());
        let moves: Vec<[i32; 2]> =
            last_kept.zip(&gone).map(|(&from, &hole)| [from as i32, hole as i32]).collect();
        let moves = Buffer::from_slice(&self.gpu, &moves)?;
        self.move_blocks
            .run_teams(moves.len(), &[&moves, &self.places, &self.extents, &self.voxels, &self.colours])?;
        self.used = kept.len();
        if remember {
            self.not_resident.extend(gone.iter().map(|&index| places[index]));
        }
        self.rebuild_table()
    }
}
