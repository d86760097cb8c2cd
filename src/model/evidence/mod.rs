//! What rays say of each cell of space: how it was seen, whether it holds a surface, and whether it is trusted to
//! be empty. `docs/evidence.md` has the model, and `kernels/evidence.cl` the storage.
//!
//! It has a queue of its own, so that its few long rays run beside the next frame's tracking. It has finished
//! reading a frame or the voxels whenever it returns.

mod casting;
mod cell;
mod history;
mod labelling;
mod layout;
mod overlay;
mod parameters;
mod reading;
mod sampling;
#[cfg(test)]
mod tests;

use nalgebra::Vector3;

use crate::Result;
use crate::config::SensorSettings;
use crate::geometry::moving::Segmenter;
use crate::geometry::{Intrinsics, Mask, Pose};
use crate::gpu::{Gpu, Kernel, Program};
use crate::model::blocks::{Allocation, Blocks, Frustum, Grid, Pool};
use crate::odometry::Raycast;
use crate::odometry::prepare::Prepared;
use crate::store::Store;
use casting::Caster;
pub use cell::Cell;
use history::History;
use labelling::Labeller;
use layout::{BLOCK_CELLS, GRID_UNIT_M, RESIDENT_BLOCKS, ROWS_PER_BLOCK};
pub use overlay::{Need, Overlay};
use parameters::CELL_M;
pub use parameters::defines;
use reading::CellReader;
use sampling::Sampling;

/// About this many rays are cast from a frame.
const RAYS_ON_CPU: usize = 1200;
const RAYS_ON_GPU: usize = 4800;
/// About this many pixels ask for blocks. It is the same on every device, so that what is seen as moving is too.
const REQUESTING_PIXELS: usize = 4800;
/// About 160x120 pixels are labelled, to find what is moving.
const LABELLED_PIXELS: usize = 19_200;
/// A frame is taken once this long and this many frames have passed.
const MIN_INTERVAL_S: f64 = 0.09;
const MIN_INTERVAL_FRAMES: usize = 3;
/// A longer gap between two frames taken counts as this long.
const MAX_INTERVAL_S: f64 = 0.5;
/// The range is multiplied by this until the blocks in view fit in the pool.
const RANGE_SHORTENING: f32 = 0.85;

pub struct Evidence {
    blocks: Blocks,
    /// The sensor's settings, with the range as the pool allows it.
    sensor: SensorSettings,
    full_range_m: f32,
    /// The least that the pool has cut the range to, if it has.
    pub shortest_range_m: Option<f32>,
    rays: usize,
    frames_taken: usize,
    /// The stamp of the last frame that was taken.
    last_stamp_s: Option<f64>,
    /// The number of frames that have been offered since then.
    frames_passed: usize,
    caster: Caster,
    history: History,
    labeller: Labeller,
    segmenter: Segmenter,
    reader: CellReader,
    request_cells: Kernel,
    inherit: Kernel,
    time_cells: Kernel,
    gpu: Gpu,
    /// The queue of the frames and the voxels.
    scanners_gpu: Gpu,
}

impl Evidence {
    pub fn new(
        scanners_gpu: &Gpu,
        program: &Program,
        sensor: &SensorSettings,
        store: &Store,
    ) -> Result<Self> {
        let gpu = &scanners_gpu.side_queue()?;
        let program = &program.on(gpu);
        let pool = Pool::new(gpu, program, Grid::of_unit(GRID_UNIT_M), RESIDENT_BLOCKS)?;
        Ok(Self {
            blocks: Blocks::new(pool, layout::ball_of, store),
            sensor: *sensor,
            full_range_m: sensor.max_depth_m,
            shortest_range_m: None,
            rays: if gpu.device.is_cpu { RAYS_ON_CPU } else { RAYS_ON_GPU },
            frames_taken: 0,
            last_stamp_s: None,
            frames_passed: 0,
            caster: Caster::new(gpu, program)?,
            history: History::new(gpu, program)?,
            labeller: Labeller::new(gpu, program)?,
            segmenter: Segmenter::default(),
            reader: CellReader::new(gpu, program)?,
            request_cells: program.kernel("request_cells")?,
            inherit: program.kernel("inherit")?,
            time_cells: program.kernel("time_cells")?,
            gpu: gpu.clone(),
            scanners_gpu: scanners_gpu.clone(),
        })
    }

    pub fn set_sensor(&mut self, sensor: &SensorSettings) {
        self.sensor = *sensor;
        self.full_range_m = sensor.max_depth_m;
    }

    pub fn clear(&mut self) -> Result<()> {
        self.sensor.max_depth_m = self.full_range_m;
        self.last_stamp_s = None;
        self.history.clear();
        self.segmenter = Segmenter::default();
        self.blocks()?.clear()
    }

    pub fn block_count(&self) -> usize {
        self.blocks.count()
    }

    /// The blocks, with every frame's rays in them. They can be read and moved.
    pub fn blocks(&mut self) -> Result<&mut Blocks> {
        self.caster.complete(&self.blocks.pool)?;
        Ok(&mut self.blocks)
    }

    /// Takes the frame if it is its turn. It stands for `repeats` frames. It must have been added to the voxels, which
    /// has waited for its images.
    pub fn observe(&mut self, frame: &Prepared, pose: &Pose, stamp_s: f64, repeats: usize) -> Result<()> {
        self.history.follow(pose, stamp_s);
        self.frames_passed += repeats;
        let elapsed_s = self.last_stamp_s.map(|last_s| (stamp_s - last_s).abs());
        if let Some(elapsed_s) = elapsed_s
            && (elapsed_s < MIN_INTERVAL_S || self.frames_passed < MIN_INTERVAL_FRAMES)
        {
            return self.caster.go_on(&self.blocks.pool);
        }
        self.last_stamp_s = Some(stamp_s);
        self.frames_passed = 0;
        let sampling = Sampling::new(frame, pose, &self.sensor, LABELLED_PIXELS, 0);
        self.history.add(frame, &sampling, pose, stamp_s)?;
        self.take(frame, pose, elapsed_s.unwrap_or(0.0).min(MAX_INTERVAL_S) as f32)
    }

    /// Returns the pixels of a frame at `pose` that show something moving, if any do. `model` has the voxels in view.
    pub fn moving(
        &mut self,
        frame: &Prepared,
        pose: &Pose,
        model: &Pool,
        raycast: &Raycast,
    ) -> Result<Option<Mask>> {
        if !self.blocks.is_resident(&self.frustum(&frame.camera, pose)) {
            self.page_in_view(&frame.camera, pose, 0)?;
        }
        let sampling = Sampling::new(frame, pose, &self.sensor, LABELLED_PIXELS, 0);
        self.scanners_gpu.finish()?;
        let Self { labeller, blocks, history, .. } = self;
        let free = labeller.label(frame, &sampling, &blocks.pool, model, raycast, history)?;
        if self.segmenter.is_quiet(free, sampling.count) {
            return Ok(None);
        }
        let samples = self.labeller.read(&sampling)?;
        Ok(self.segmenter.find(&samples, &frame.camera, sampling.spacing))
    }

    /// Returns the different cells that hold `points`, and for each point the index of its cell among them.
    pub fn cells_at(&mut self, points: impl Iterator<Item = Vector3<f32>>) -> Result<(Vec<Cell>, Vec<u32>)> {
        self.caster.complete(&self.blocks.pool)?;
        self.reader.cells_at(&mut self.blocks, points)
    }

    pub fn page_ahead(&mut self, camera: &Intrinsics, pose: &Pose) -> Result<()> {
        if self.caster.is_idle() {
            self.blocks.page_ahead(&self.frustum(camera, pose))?;
        }
        Ok(())
    }

    fn frustum(&self, camera: &Intrinsics, pose: &Pose) -> Frustum {
        Frustum::new(camera, pose, self.sensor.max_depth_m, GRID_UNIT_M)
    }

    /// Times the cells that a frame sees, and begins to cast its rays.
    fn take(&mut self, frame: &Prepared, pose: &Pose, elapsed_s: f32) -> Result<()> {
        self.caster.complete(&self.blocks.pool)?;
        self.caster.shades.make_room(frame.shades.len())?;
        self.caster.shades.copy_from(&frame.shades, frame.shades.len())?;
        self.allocate(frame, pose)?;
        let rays = Sampling::new(frame, pose, &self.sensor, self.rays, self.frames_taken);
        self.frames_taken += 1;
        let Pool { places, voxels: totals, colours: halves, used, .. } = &self.blocks.pool;
        self.time_cells.run(
            ROWS_PER_BLOCK * used,
            &[&self.caster.shades, &rays.on_device, &elapsed_s, places, &(*used as i32), totals, halves],
        )?;
        self.caster.begin(rays, &self.blocks.pool)
    }

    /// Waits for all that has been launched.
    pub fn finish(&self) -> Result<()> {
        self.gpu.finish()
    }

    /// Adds the missing blocks that a frame's rays cross, making room for them as needed. Nothing reads
    /// the frame after this.
    fn allocate(&mut self, frame: &Prepared, pose: &Pose) -> Result<()> {
        let mut room = 1;
        while self.sensor.max_depth_m > CELL_M {
            self.page_in_view(&frame.camera, pose, room)?;
            match self.try_to_allocate(frame, pose)? {
                // Counting the blocks has waited for the queue.
                Allocation::Done => return Ok(()),
                Allocation::NeedsRoom(count) => room = count,
            }
        }
        self.finish()
    }

    fn try_to_allocate(&mut self, frame: &Prepared, pose: &Pose) -> Result<Allocation> {
        let home = layout::fine_block_at(&pose.translation.vector);
        let sampling = Sampling::new(frame, pose, &self.sensor, REQUESTING_PIXELS, self.frames_taken);
        let first_new = self.blocks.pool.used;
        let allocation = self.blocks.pool.allocate(&home, |pool, room| {
            let Pool { grid, table, requests, list, counters, .. } = pool;
            self.request_cells.run(
                sampling.count,
                &[&frame.shades, &sampling.on_device, grid, table, &home, &room, requests, list, counters],
            )
        })?;
        let Pool { places, used, grid, table, colours: halves, counters, .. } = &self.blocks.pool;
        self.inherit.run(
            BLOCK_CELLS * (used - first_new),
            &[places, &(first_new as i32), &(*used as i32), grid, table, halves, counters],
        )?;
        Ok(allocation)
    }

    /// Pages in the blocks that a camera can reach, with `room` for that many more. The range is cut until that fits.
    fn page_in_view(&mut self, camera: &Intrinsics, pose: &Pose, room: usize) -> Result<()> {
        self.caster.complete(&self.blocks.pool)?;
        let first_range_m = self.sensor.max_depth_m;
        while self.sensor.max_depth_m > CELL_M {
            let frustum = self.frustum(camera, pose);
            if self.blocks.page_in_view(&frustum)? {
                // A shorter range wants fewer new blocks, so after a cut the caller has to count them again.
                let was_cut = self.sensor.max_depth_m < first_range_m;
                if was_cut || self.blocks.make_room_in_view(room, &frustum)? {
                    break;
                }
            }
            self.sensor.max_depth_m *= RANGE_SHORTENING;
            self.shortest_range_m =
                Some(self.sensor.max_depth_m.min(self.shortest_range_m.unwrap_or(f32::MAX)));
        }
        Ok(())
    }
}
