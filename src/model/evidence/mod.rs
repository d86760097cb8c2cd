//! What rays say of each cell of space: how it was seen, whether it holds a surface, and whether it is trusted to
//! be empty. `docs/evidence.md` has the model, and `kernels/evidence.cl` the storage.

mod cell;
mod moving;
mod overlay;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};

use bytemuck::{Pod, Zeroable};
use nalgebra::Vector3;

use crate::Result;
use crate::config::SensorSettings;
use crate::geometry::{Intrinsics, Mask, Pose};
use crate::gpu::{
    Buffer, DeviceCamera, DevicePose, DeviceSensor, Gpu, Kernel, Program, device_struct, float,
};
use crate::model::blocks::{Ball, Blocks, Frustum, Grid, Place, Pool};
use crate::odometry::Raycast;
use crate::odometry::prepare::Prepared;
use crate::store::Store;
pub use cell::Cell;
pub use overlay::{Need, Overlay};

/// The edge of a fine cell. A coarse one has four times that.
const CELL_M: f32 = 0.05;
/// 32 MiB, and 48 MiB more for their sums when all are in use. A view to 4 m takes about a quarter.
const RESIDENT_BLOCKS: usize = 8192;
const SUM_WORDS_A_BLOCK: usize = 64 * 24;
/// Rays cast from a frame, on a CPU and on a GPU.
const RAYS: [usize; 2] = [1200, 4800];
/// Pixels that ask for blocks. It is the same on every device, so that what is seen as moving is too.
const REQUESTING_PIXELS: usize = 4800;
/// A frame is taken once this long and this many frames have passed. A longer gap counts as the longest.
const INTERVAL_S: [f64; 2] = [0.09, 0.5];
const INTERVAL_FRAMES: usize = 3;
const PRIOR_ODDS: f32 = 0.01;

/// The model's numbers, as `kernels/evidence.cl` names them.
const MODEL: [(&str, f32); 18] = [
    ("CELL_M", CELL_M),
    // Cells within this of the camera are fine ones.
    ("NEAR_M", 1.0),
    // A ray crosses at least this much of a cell.
    ("SLIVER_M", 1e-4),
    // Added to the sensor's noise.
    ("POSE_SIGMA_M", 0.005),
    // Of ranges that have nothing to do with the surface.
    ("STRAY_SHARE", 0.01),
    ("PRIOR_ODDS", PRIOR_ODDS),
    ("MIN_ODDS", 0.0001 / 0.9999),
    ("MAX_ODDS", 0.995 / 0.005),
    // Of the mixture: the uniform part, the least sigma, and the weight at which old frames start to fade.
    ("UNIFORM_WEIGHT", 0.25),
    ("MIN_SIGMA", 0.05),
    ("MAX_MIXTURE_WEIGHT", 30.0),
    // The least that one frame counts for in a running mean.
    ("MIN_NEW_SHARE", 0.1),
    // About the likelihood, over the background's, of a pixel that the model explains well.
    ("WELL_EXPLAINED", 256.0),
    // Space seen empty for this long is trusted, and what then stays in it for this long has settled.
    ("TRUSTED_S", 0.8),
    ("SETTLED_S", 2.0),
    // What has stood this far before a known surface for less than this time is not yet believed to be still.
    ("INTRUSION_M", 0.15),
    ("JUST_COME_S", 0.7),
    // The least share of its surprise that a cell keeps from one frame taken to the next, so that it can be seen.
    ("SURPRISE_FADING", 0.92),
];

pub fn defines() -> Vec<(&'static str, String)> {
    let whole = [
        ("MAX_CROSSINGS", 160),
        ("LABEL_KNOWN", moving::KNOWN),
        ("LABEL_NEW", moving::NEW),
        ("LABEL_FREE", moving::FREE),
    ];
    MODEL
        .iter()
        .map(|&(name, value)| (name, float(value)))
        .chain(whole.map(|(name, value)| (name, value.to_string())))
        .collect()
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Sampling {
    camera: DeviceCamera,
    sensor: DeviceSensor,
    world_from_camera: DevicePose,
    stride: i32,
    spacing: i32,
    first: [i32; 2],
}
device_struct!(Sampling, "Sampling");

/// The least spacing at which an image has about `count` samples at most.
fn spacing_for(camera: &Intrinsics, count: usize) -> usize {
    (camera.pixels() as f64 / count as f64).sqrt().round().max(1.0) as usize
}

/// In halves of a fine cell, with room for the cells that labelling looks at around a point.
fn ball_of(&[x, y, z, _]: &Place) -> Ball {
    let half = if x & 1 == 1 { 16.0 } else { 4.0 };
    (Vector3::new(x >> 1, y, z).map(|corner| 8.0 * f64::from(corner) + half), 1.8 * half + 8.0)
}

pub struct Evidence {
    pub blocks: Blocks,
    sensor: SensorSettings,
    rays: usize,
    /// Frames taken, the stamp of the last, and frames passed over since.
    taken: usize,
    last_stamp_s: Option<f64>,
    passed: usize,
    /// All zero between frames.
    sums: Buffer<u32>,
    labels: Buffer<u32>,
    /// Samples found in free space in all frames so far, on the device and as last read. It may wrap.
    free_count: (Buffer<u32>, u32),
    mover: moving::Mover,
    request_cells: Kernel,
    inherit: Kernel,
    cross_cells: Kernel,
    weigh_rays: Kernel,
    update_cells: Kernel,
    read_cells: Kernel,
    label_pixels: Kernel,
    gpu: Gpu,
}

impl Evidence {
    pub fn new(gpu: &Gpu, program: &Program, sensor: &SensorSettings, store: &Store) -> Result<Self> {
        Ok(Self {
            blocks: Blocks::new(
                Pool::new(gpu, program, Grid::of_unit(CELL_M / 2.0), RESIDENT_BLOCKS)?,
                ball_of,
                store,
            ),
            sensor: *sensor,
            rays: RAYS[usize::from(!gpu.device.is_cpu)],
            taken: 0,
            last_stamp_s: None,
            passed: 0,
            sums: Buffer::zeroed(gpu, 0)?,
            labels: Buffer::undefined(gpu, 0)?,
            free_count: (Buffer::zeroed(gpu, 1)?, 0),
            mover: moving::Mover::default(),
            request_cells: program.kernel("request_cells")?,
            inherit: program.kernel("inherit")?,
            cross_cells: program.kernel("cross_cells")?,
            weigh_rays: program.kernel("weigh_rays")?,
            update_cells: program.kernel("update_cells")?,
            read_cells: program.kernel("read_cells")?,
            label_pixels: program.kernel("label_pixels")?,
            gpu: gpu.clone(),
        })
    }

    pub fn clear(&mut self) -> Result<()> {
        (self.last_stamp_s, self.mover) = Default::default();
        self.blocks.clear()
    }

    /// Also returns the number of samples. `turn` varies them.
    fn sampling(&self, frame: &Prepared, pose: &Pose, spacing: usize, turn: usize) -> (Sampling, usize) {
        // The plastic number's sequence, which covers a square evenly.
        let first = [0.754_877_666, 0.569_840_291]
            .map(|step| ((0.5 + step * turn as f64).fract() * spacing as f64) as i32);
        let (camera, sensor, stride) = ((&frame.camera).into(), (&self.sensor).into(), frame.stride as i32);
        let count = frame.camera.size().map(|side| side.div_ceil(spacing));
        (
            Sampling {
                camera,
                sensor,
                world_from_camera: pose.into(),
                stride,
                spacing: spacing as i32,
                first,
            },
            count[0] * count[1],
        )
    }

    /// Brings in what a camera can reach, with room for `more`. The range is cut until that fits.
    fn bring_in_view(&mut self, camera: &Intrinsics, pose: &Pose, more: usize) -> Result<()> {
        let full_range_m = self.sensor.max_depth_m;
        while self.sensor.max_depth_m > CELL_M {
            let frustum = Frustum::new(camera, pose, self.sensor.max_depth_m, CELL_M / 2.0);
            if self.blocks.bring_in_view(&frustum)?
                && (self.sensor.max_depth_m < full_range_m
                    || self.blocks.make_room_in_view(more, &frustum)?)
            {
                break;
            }
            self.sensor.max_depth_m *= 0.85;
        }
        Ok(())
    }

    /// Takes the frame if it is its turn. It stands for `repeats` frames.
    pub fn observe(&mut self, frame: &Prepared, pose: &Pose, stamp_s: f64, repeats: usize) -> Result<()> {
        let elapsed_s = self.last_stamp_s.map(|last_s| (stamp_s - last_s).abs());
        self.passed += repeats;
        if elapsed_s.is_some_and(|elapsed_s| elapsed_s < INTERVAL_S[0] || self.passed < INTERVAL_FRAMES) {
            return Ok(());
        }
        (self.last_stamp_s, self.passed) = (Some(stamp_s), 0);
        self.take(frame, pose, elapsed_s.unwrap_or(0.0).min(INTERVAL_S[1]) as f32)
    }

    fn take(&mut self, frame: &Prepared, pose: &Pose, elapsed_s: f32) -> Result<()> {
        self.allocate(frame, pose)?;
        let (sampling, rays) = &self.sampling(frame, pose, spacing_for(&frame.camera, self.rays), self.taken);
        let Pool { grid, table, places, voxels: totals, colours: halves, used, .. } = &self.blocks.pool;
        if self.sums.len() < used * SUM_WORDS_A_BLOCK {
            self.sums = Buffer::zeroed(&self.gpu, used.next_power_of_two().max(1024) * SUM_WORDS_A_BLOCK)?;
        }
        let (shades, sums) = (&frame.shades, &self.sums);
        self.cross_cells.run(*rays, &[shades, sampling, grid, table, sums])?;
        self.weigh_rays.run(*rays, &[shades, sampling, grid, table, totals, halves, sums])?;
        self.taken += 1;
        self.update_cells
            .run(16 * used, &[shades, sampling, &elapsed_s, places, &(*used as i32), totals, halves, sums])
    }

    fn allocate(&mut self, frame: &Prepared, pose: &Pose) -> Result<()> {
        let [x, y, z] =
            pose.translation.vector.map(|metres| (metres / f64::from(4.0 * CELL_M)).floor() as i32).into();
        let (home, mut wanted) = ([2 * x, y, z, 0], Some(1));
        while let Some(more) = wanted.filter(|_| self.sensor.max_depth_m > CELL_M) {
            self.bring_in_view(&frame.camera, pose, more)?;
            let (sampling, count) =
                &self.sampling(frame, pose, spacing_for(&frame.camera, REQUESTING_PIXELS), self.taken);
            let first = self.blocks.pool.used;
            wanted = self.blocks.pool.allocate(
                &home,
                |Pool { grid, table, requests, list, counters, .. }, room| {
                    self.request_cells.run(
                        *count,
                        &[&frame.shades, sampling, grid, table, &home, &room, requests, list, counters],
                    )
                },
            )?;
            let Pool { places, used, grid, table, colours: halves, counters, .. } = &self.blocks.pool;
            self.inherit.run(
                64 * (used - first),
                &[places, &(first as i32), &(*used as i32), grid, table, halves, counters],
            )?;
        }
        Ok(())
    }

    /// The pixels of a frame at `pose` that show something moving, if any do. `model` has the voxels in view.
    pub fn moving(
        &mut self,
        frame: &Prepared,
        pose: &Pose,
        model: &Pool,
        raycast: &Raycast,
    ) -> Result<Option<Mask>> {
        let (first, lens) = (&(2 * raycast.maps.len() as i32 / 7), &DeviceCamera::from(&raycast.camera));
        let raycast_from_world = &DevicePose::from(&raycast.world_from_camera.inverse());
        self.bring_in_view(&frame.camera, pose, 0)?;
        let spacing = spacing_for(&frame.camera, moving::SAMPLES);
        let (sampling, count) = &self.sampling(frame, pose, spacing, 0);
        self.labels.make_room(*count)?;
        let Pool { grid, table, colours: halves, .. } = &self.blocks.pool;
        self.label_pixels.run(
            *count,
            &[
                &frame.shades,
                sampling,
                grid,
                table,
                halves,
                &model.grid,
                &model.table,
                &model.voxels,
                raycast.maps,
                first,
                lens,
                raycast_from_world,
                &self.labels,
                &self.free_count.0,
            ],
        )?;
        let total = self.free_count.0.read(1)?[0];
        if self.mover.is_quiet(total.wrapping_sub(std::mem::replace(&mut self.free_count.1, total)), *count) {
            return Ok(None);
        }
        Ok(self.mover.find(self.labels.read(*count)?, &frame.camera, spacing))
    }

    /// The different cells that hold `points`, and for each point the index of its own.
    pub fn cells_at(&mut self, points: impl Iterator<Item = Vector3<f32>>) -> Result<(Vec<Cell>, Vec<u32>)> {
        let (mut places, mut known, mut last) = (Vec::new(), HashMap::new(), None);
        let mut index_of = |point: Vector3<f32>| {
            let place: Place = (point / CELL_M).map(|cells| cells.floor() as i32).push(0).into();
            let mut look_up = || {
                *known.entry(place).or_insert_with(|| {
                    places.push(place);
                    places.len() as u32 - 1
                })
            };
            let index =
                last.filter(|(before, _)| *before == place).map_or_else(&mut look_up, |(_, index)| index);
            last.insert((place, index)).1
        };
        let indices = points.map(&mut index_of).collect();
        let mut cells = Vec::with_capacity(places.len());
        for batch in places.chunks(if self.blocks.paged_out() > 0 { RESIDENT_BLOCKS / 2 } else { 1 << 20 }) {
            if self.blocks.paged_out() > 0 {
                let keys = |&[x, y, z, _]: &Place| {
                    [[x >> 2 << 1, y >> 2, z >> 2, 0], [(x >> 4 << 3) + 1, y >> 4 << 2, z >> 4 << 2, 0]]
                };
                self.blocks.bring_in_all(&batch.iter().flat_map(keys).collect::<HashSet<_>>())?;
            }
            let Pool { grid, table, voxels: totals, colours: halves, .. } = &self.blocks.pool;
            let (asked, readings) =
                (Buffer::from_slice(&self.gpu, batch)?, Buffer::<Cell>::undefined(&self.gpu, batch.len())?);
            self.read_cells
                .run(batch.len(), &[&asked, &(batch.len() as i32), grid, table, totals, halves, &readings])?;
            cells.extend(readings.read(batch.len())?);
        }
        Ok((cells, indices))
    }
}
