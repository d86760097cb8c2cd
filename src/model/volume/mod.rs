//! The model: a hashed, coloured truncated signed distance field, of which the part in view is on the device.
//!
//! `kernels/blocks.cl` describes the storage. A block's place in the pool depends on thread timing, but its
//! contents do not, and everything that leaves the volume is ordered by position. So results repeat exactly.

mod extract;
mod guidance;
mod integrate;
mod live;
mod painting;
mod raycast;
#[cfg(test)]
mod tests;

use std::sync::atomic::{AtomicU64, Ordering};

use nalgebra::Vector3;

use crate::config::{SensorSettings, Settings, VolumeSettings};
use crate::geometry::{Intrinsics, Mask, Pose};
use crate::gpu::{Gpu, float};
use crate::model::blocks::{
    BLOCK_BYTES, BLOCK_SIDE, BLOCK_VOXELS, BLOCK_WORDS, Ball, Blocks, CHANGED, Frustum, Grid, Place, Pool,
};
use crate::model::evidence::{self, Evidence};
use crate::odometry::Raycast;
use crate::odometry::prepare::Prepared;
use crate::store::Store;
use crate::{Error, Result};
pub use guidance::{Guidance, Wanting};
pub use live::{LiveSurface, Part};
pub use raycast::View;

const SHORTENING: f32 = 0.85;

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
    pub blocks: Blocks,
    pub evidence: Option<Evidence>,
    pub ignores_moving: bool,
    integrator: integrate::Integrator,
    raycaster: raycast::Raycaster,
    extractor: extract::Extractor,
}

fn new_id() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

/// In blocks. A device that shares the host's memory leaves most of it to everything else.
fn budget(gpu: &Gpu, settings: &VolumeSettings) -> usize {
    let bytes = match settings.device_budget_mb {
        0 if gpu.device.is_discrete => (gpu.device.memory_bytes / 2).min(4 << 30),
        0 => (gpu.device.memory_bytes / 4).min(1 << 30),
        megabytes => (megabytes << 20).min(gpu.device.memory_bytes),
    };
    (bytes / BLOCK_BYTES as u64) as usize
}

/// Out to its corners, and the neighbours that interpolation reads.
fn ball_of(place: &Place) -> Ball {
    (Vector3::from_fn(|axis, _| f64::from(place[axis]) * BLOCK_SIDE as f64 + 3.5), 9.0)
}

impl Volume {
    pub fn new(gpu: &Gpu, settings: &Settings, store: &Store) -> Result<Self> {
        let Settings { volume, sensor, .. } = settings;
        let sources = [
            include_str!("../../../kernels/blocks.cl"),
            include_str!("../../../kernels/allocate.cl"),
            include_str!("../../../kernels/integrate.cl"),
            include_str!("../../../kernels/raycast.cl"),
            include_str!("../../../kernels/extract.cl"),
            include_str!("../../../kernels/evidence.cl"),
        ];
        let defines = [
            ("BLOCK_VOXELS", BLOCK_VOXELS.to_string()),
            ("BLOCK_WORDS", BLOCK_WORDS.to_string()),
            ("CHANGED", CHANGED.to_string()),
            ("TILES_X", raycast::TILES[0].to_string()),
            ("TILES_Y", raycast::TILES[1].to_string()),
            ("NAME_BITS", extract::NAME_BITS.to_string()),
            ("MAX_CROSSING_BANDS", float(extract::MAX_CROSSING_BANDS)),
        ];
        let program =
            crate::gpu::Program::build(gpu, &sources, &[&defines[..], &evidence::defines()].concat())?;
        Ok(Self {
            gpu: gpu.clone(),
            fused_frames: 0,
            shortest_range_m: None,
            sensor: *sensor,
            full_range_m: sensor.max_depth_m,
            id: new_id(),
            blocks: Blocks::new(
                Pool::new(gpu, &program, Grid::of_volume(volume), budget(gpu, volume))?,
                ball_of,
                store,
            ),
            evidence: settings
                .evidence
                .enabled
                .then(|| Evidence::new(gpu, &program, sensor, store))
                .transpose()?,
            ignores_moving: settings.ignores_moving(),
            integrator: integrate::Integrator::new(&program)?,
            raycaster: raycast::Raycaster::new(gpu, &program)?,
            extractor: extract::Extractor::new(gpu, &program)?,
        })
    }

    /// What the blocks on the device take, what is allocated for them, and the budget.
    pub fn device_bytes(&self) -> [u64; 3] {
        [self.blocks.pool.used, self.blocks.pool.capacity(), self.blocks.pool.budget]
            .map(|blocks| blocks as u64 * BLOCK_BYTES as u64)
    }

    /// Depth beyond this is not fused.
    pub fn range_m(&self) -> f32 {
        self.sensor.max_depth_m
    }

    /// Keeps a quarter of the budget free for a second volume.
    pub fn leave_room_for_another(&mut self) {
        self.blocks.pool.ceiling = self.blocks.pool.ceiling.min(self.blocks.pool.budget * 3 / 4);
    }

    pub fn has_room_for_another(&self) -> bool {
        self.blocks.pool.capacity() <= self.blocks.pool.budget * 3 / 4
    }

    /// Keeps out of the part of the budget that `other` holds.
    pub fn share_budget_with(&mut self, other: Option<&Self>) {
        self.blocks.pool.lent =
            other.map_or(0, |other| other.blocks.pool.capacity().min(self.blocks.pool.budget));
    }

    pub fn clear(&mut self) -> Result<()> {
        (self.fused_frames, self.id, self.sensor.max_depth_m) = (0, new_id(), self.full_range_m);
        self.evidence.iter_mut().try_for_each(Evidence::clear)?;
        self.blocks.clear()
    }

    /// Adds a frame, which counts `repeats` times, to the voxels and the evidence.
    pub fn fuse(&mut self, frame: &Prepared, pose: &Pose, stamp_s: f64, repeats: usize) -> Result<()> {
        self.integrate(frame, pose, repeats)?;
        self.observe(frame, pose, stamp_s, repeats)
    }

    pub fn observe(&mut self, frame: &Prepared, pose: &Pose, stamp_s: f64, repeats: usize) -> Result<()> {
        self.evidence.iter_mut().try_for_each(|evidence| evidence.observe(frame, pose, stamp_s, repeats))
    }

    /// The pixels of a frame at `pose` that show something moving, if any do and that is to be ignored.
    pub fn moving(&mut self, frame: &Prepared, pose: &Pose, raycast: &Raycast) -> Result<Option<Mask>> {
        self.bring_in_view(&frame.camera, pose)?;
        let evidence = self.evidence.as_mut().filter(|_| self.ignores_moving);
        evidence.map_or(Ok(None), |evidence| evidence.moving(frame, pose, &self.blocks.pool, raycast))
    }

    fn frustum(&self, camera: &Intrinsics, world_from_camera: &Pose) -> Frustum {
        Frustum::new(camera, world_from_camera, self.sensor.max_depth_m, self.blocks.pool.grid.voxel_m)
    }

    /// Shortens the range if the blocks in view cannot all fit.
    fn bring_in_view(&mut self, camera: &Intrinsics, world_from_camera: &Pose) -> Result<()> {
        while !self.blocks.bring_in_view(&self.frustum(camera, world_from_camera))? {
            self.shorten_range()?;
        }
        Ok(())
    }

    fn shorten_range(&mut self) -> Result<()> {
        if self.sensor.max_depth_m < 1e-3 {
            return Err(Error::Device("volume.device_budget_mb is too small for any view. Raise it".into()));
        }
        self.sensor.max_depth_m *= SHORTENING;
        self.shortest_range_m = Some(self.sensor.max_depth_m.min(self.shortest_range_m.unwrap_or(f32::MAX)));
        Ok(())
    }
}
