//! A hashed, coloured truncated signed distance field, of which the part in view is on the device.
//!
//! `kernels/blocks.cl` describes the storage. A block's index in the pool depends on thread timing, but its
//! contents do not, and everything that leaves the volume is ordered by position. So results repeat exactly.

mod extract;
mod guidance;
mod integrate;
mod live;
mod part;
mod pieces;
mod program;
mod raycast;
#[cfg(test)]
mod tests;
mod view;

use std::sync::atomic::{AtomicU64, Ordering};

use bytemuck::Zeroable;
use nalgebra::Vector3;

use crate::config::{SensorSettings, Settings, VolumeSettings};
use crate::geometry::{Intrinsics, Mask, Pose, Surface, SurfacePoint};
use crate::gpu::{Buffer, Gpu};
use crate::model::blocks::{Allocation, BLOCK_BYTES, BLOCK_SIDE, Ball, Blocks, Frustum, Grid, Place, Pool};
use crate::model::evidence::{Cell, Evidence, Overlay};
use crate::odometry::Raycast;
use crate::odometry::prepare::Prepared;
use crate::store::Store;
use crate::{Error, Result};
use extract::{Extractor, Output};
pub use guidance::{Guidance, Wanting};
use integrate::{Integrator, Measurement};
pub use live::LiveSurface;
pub use part::Part;
use pieces::Pieces;
use raycast::Raycaster;
pub use view::View;

/// Unless it is set, this is the largest budget of a device that shares the host's memory.
pub const MAX_SHARED_BUDGET_BYTES: u64 = 1 << 30;
/// The range is multiplied by this until the blocks in view fit in the budget.
const RANGE_SHORTENING: f32 = 0.85;
/// The range grows back by this factor each frame while the view takes less than half of the pool.
const RANGE_LENGTHENING: f32 = 1.03;
/// A budget that does not hold even this range is an error.
const MIN_RANGE_M: f32 = 1e-3;
/// A view for people shows resident blocks out to this depth, whatever the sensor's range.
const VIEW_RANGE_M: f32 = 100.0;
/// While moving things are ignored, seeing clean through a surface counts this many times as much as seeing it did.
const CARVING: f32 = 8.0;
/// A frame is repetitive if the camera has moved less than this since the last, in metres and radians together.
const REPETITIVE_STEP: f64 = 0.05;

pub struct Volume {
    pub gpu: Gpu,
    /// The number of frames that have been integrated. It varies the sampling from one frame to the next.
    pub fused_frames: usize,
    /// The least that the budget has cut the range to, if it has.
    pub shortest_range_m: Option<f32>,
    /// The sensor's settings, with the range as the budget now allows it.
    sensor: SensorSettings,
    full_range_m: f32,
    /// The pose of the last frame that was scanned into it.
    last_pose: Option<Pose>,
    /// This differs between volumes, and changes when one is cleared.
    id: u64,
    pub blocks: Blocks,
    pub evidence: Option<Evidence>,
    pub ignores_moving: bool,
    integrator: Integrator,
    raycaster: Raycaster,
    extractor: Extractor,
}

fn new_id() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

/// Returns the number of blocks that the device may hold. A device that shares the host's memory leaves most of it
/// to everything else.
fn budget_blocks(gpu: &Gpu, settings: &VolumeSettings) -> usize {
    let bytes = match settings.device_budget_mb {
        0 if gpu.device.is_discrete => (gpu.device.memory_bytes / 2).min(4 << 30),
        0 => (gpu.device.memory_bytes / 4).min(MAX_SHARED_BUDGET_BYTES),
        megabytes => (megabytes << 20).min(gpu.device.memory_bytes),
    };
    (bytes / BLOCK_BYTES as u64) as usize
}

/// Returns a ball, in voxels, that holds a block's corners and the neighbours that interpolation reads.
fn ball_of(place: &Place) -> Ball {
    let centre = Vector3::from_fn(|axis, _| f64::from(place[axis]) * BLOCK_SIDE as f64 + 3.5);
    Ball { centre, radius: 9.0 }
}

impl Volume {
    pub fn new(gpu: &Gpu, settings: &Settings, store: &Store) -> Result<Self> {
        let Settings { volume, sensor, .. } = settings;
        let program = program::build(gpu)?;
        let pool = Pool::new(gpu, &program, Grid::of_volume(volume), budget_blocks(gpu, volume))?;
        let evidence =
            if settings.evidence.enabled { Some(Evidence::new(gpu, &program, sensor, store)?) } else { None };
        Ok(Self {
            gpu: gpu.clone(),
            fused_frames: 0,
            shortest_range_m: None,
            sensor: *sensor,
            full_range_m: sensor.max_depth_m,
            last_pose: None,
            id: new_id(),
            blocks: Blocks::new(pool, ball_of, store),
            evidence,
            ignores_moving: settings.ignores_moving(),
            integrator: Integrator::new(gpu, &program)?,
            raycaster: Raycaster::new(gpu, &program)?,
            extractor: Extractor::new(gpu, &program)?,
        })
    }

    /// Returns the bytes that the resident blocks take, those that are allocated for them, and the budget.
    pub fn device_bytes(&self) -> [u64; 3] {
        let pool = &self.blocks.pool;
        [pool.used, pool.capacity(), pool.budget].map(|blocks| blocks as u64 * BLOCK_BYTES as u64)
    }

    /// Returns the depth beyond which nothing is fused.
    pub fn range_m(&self) -> f32 {
        self.sensor.max_depth_m
    }

    /// Takes on the range and the noise of the frames that follow.
    pub fn set_sensor(&mut self, sensor: &SensorSettings) {
        self.sensor = *sensor;
        self.full_range_m = sensor.max_depth_m;
        if let Some(evidence) = &mut self.evidence {
            evidence.set_sensor(sensor);
        }
    }

    /// Keeps a quarter of the budget free for a second volume.
    pub fn leave_room_for_another(&mut self) {
        let pool = &mut self.blocks.pool;
        pool.ceiling = pool.ceiling.min(pool.budget * 3 / 4);
    }

    pub fn has_room_for_another(&self) -> bool {
        self.blocks.pool.capacity() <= self.blocks.pool.budget * 3 / 4
    }

    /// Keeps out of the part of the budget that `other` holds.
    pub fn share_budget_with(&mut self, other: Option<&Self>) {
        let pool = &mut self.blocks.pool;
        pool.lent = other.map_or(0, |other| other.blocks.pool.capacity().min(pool.budget));
    }

    pub fn clear(&mut self) -> Result<()> {
        self.fused_frames = 0;
        self.last_pose = None;
        self.id = new_id();
        self.sensor.max_depth_m = self.full_range_m;
        if let Some(evidence) = &mut self.evidence {
            evidence.clear()?;
        }
        self.blocks.clear()
    }

    /// Adds a kept frame, which counts `repeats` times, to the voxels and the evidence.
    pub fn fuse(&mut self, frame: &Prepared, pose: &Pose, stamp_s: f64, repeats: usize) -> Result<()> {
        self.add(frame, pose, repeats, false)?;
        self.observe(frame, pose, stamp_s, repeats)
    }

    /// Adds the scan's next frame to the voxels.
    pub fn integrate(&mut self, frame: &Prepared, world_from_camera: &Pose) -> Result<()> {
        let is_repetitive = self.last_pose.replace(*world_from_camera).is_some_and(|last| {
            let step = last.inv_mul(world_from_camera);
            step.translation.vector.norm() + step.rotation.angle() < REPETITIVE_STEP
        });
        self.add(frame, world_from_camera, 1, is_repetitive)
    }

    /// Allocates the frame's truncation band and updates the blocks in view, so that free space carves old surfaces away.
    fn add(
        &mut self,
        frame: &Prepared,
        world_from_camera: &Pose,
        repeats: usize,
        is_repetitive: bool,
    ) -> Result<()> {
        self.page_in_view(&frame.camera, world_from_camera)?;
        let number = self.fused_frames;
        let mut measurement =
            Measurement { frame, world_from_camera, sensor: self.sensor, number, is_repetitive };
        while let Allocation::NeedsRoom(count) =
            self.integrator.allocate(&mut self.blocks.pool, &measurement)?
        {
            let frustum = self.frustum(&frame.camera, world_from_camera);
            if !self.blocks.make_room_in_view(count, &frustum)? {
                self.shorten_range()?;
                measurement.sensor = self.sensor;
            }
        }
        let carving = if self.ignores_moving { CARVING } else { 0.0 };
        self.integrator.integrate(&self.blocks.pool, &measurement, repeats, carving)?;
        self.fused_frames += 1;
        self.recover_range()
    }

    /// Offers a frame, which counts `repeats` times, to the evidence alone.
    pub fn observe(&mut self, frame: &Prepared, pose: &Pose, stamp_s: f64, repeats: usize) -> Result<()> {
        if let Some(evidence) = &mut self.evidence {
            evidence.observe(frame, pose, stamp_s, repeats)?;
        }
        Ok(())
    }

    /// Does a slice of the paging that the next views are likely to need.
    pub fn page_ahead(&mut self, camera: &Intrinsics, pose: &Pose) -> Result<()> {
        let is_busy = self.blocks.page_ahead(&self.frustum(camera, pose))?;
        if !is_busy && let Some(evidence) = &mut self.evidence {
            evidence.page_ahead(camera, pose)?;
        }
        Ok(())
    }

    /// Returns the pixels of a frame at `pose` that show something moving, if any do and that is to be ignored.
    pub fn moving(&mut self, frame: &Prepared, pose: &Pose, raycast: &Raycast) -> Result<Option<Mask>> {
        self.page_in_view(&frame.camera, pose)?;
        match &mut self.evidence {
            Some(evidence) if self.ignores_moving => evidence.moving(frame, pose, &self.blocks.pool, raycast),
            _ => Ok(None),
        }
    }

    /// Renders all of the model that the camera faces, however far away if it is on the device, and reads it back.
    pub fn view(&mut self, camera: &Intrinsics, world_from_camera: &Pose) -> Result<View> {
        // A view that does not fit shows what is resident. It must not shorten the scan's range.
        self.blocks.page_in_view(&self.frustum(camera, world_from_camera))?;
        let range = SensorSettings { max_depth_m: VIEW_RANGE_M, ..self.sensor };
        self.raycaster.view(&self.blocks.pool, camera, world_from_camera, &range)
    }

    /// Returns an oriented point wherever the distance changes sign between two voxels.
    pub fn cloud(&mut self) -> Result<Surface> {
        let places = self.blocks.existing()?.into_iter().collect();
        let points = self.extract(places, Output::Points)?.points;
        Ok(Surface { points, triangles: Vec::new() })
    }

    /// Returns the marching-cubes mesh. Its vertices are shared, and are those of the cloud that a triangle uses.
    pub fn mesh(&mut self) -> Result<Surface> {
        let places = self.blocks.existing()?.into_iter().collect();
        Ok(self.extract(places, Output::PointsAndTriangles)?.into_mesh())
    }

    fn extract(&mut self, places: Vec<Place>, output: Output) -> Result<Pieces> {
        self.extractor.extract(&mut self.blocks, places, output)
    }

    /// Returns the different cells that hold `points`, and for each point the index of its cell among them. Without
    /// evidence, all of the points are in one cell that has seen nothing.
    pub fn cells_at(&mut self, points: impl Iterator<Item = Vector3<f32>>) -> Result<(Vec<Cell>, Vec<u32>)> {
        match &mut self.evidence {
            Some(evidence) => evidence.cells_at(points),
            None => Ok((vec![Cell::zeroed()], points.map(|_| 0).collect())),
        }
    }

    /// Replaces each point's weight with the overlay's value.
    pub fn paint(&mut self, points: &mut [SurfacePoint], overlay: Overlay) -> Result<()> {
        if overlay == Overlay::Weight {
            return Ok(());
        }
        let (cells, indices) = self.cells_at(points.iter().map(SurfacePoint::at))?;
        for (point, index) in points.iter_mut().zip(indices) {
            point.weight = overlay.value(point, &cells[index as usize]);
        }
        Ok(())
    }

    /// Replaces the weight of each pixel that shows a surface with the overlay's value.
    pub fn paint_view(&mut self, view: &mut View, overlay: Overlay) -> Result<()> {
        if overlay == Overlay::Weight {
            return Ok(());
        }
        let mut points = view.surface_points();
        self.paint(&mut points, overlay)?;
        view.set_weights(&points);
        Ok(())
    }

    fn frustum(&self, camera: &Intrinsics, world_from_camera: &Pose) -> Frustum {
        Frustum::new(camera, world_from_camera, self.sensor.max_depth_m, self.blocks.pool.grid.voxel_m)
    }

    /// Makes the blocks in view resident, and shortens the range if they cannot all fit.
    fn page_in_view(&mut self, camera: &Intrinsics, world_from_camera: &Pose) -> Result<()> {
        while !self.blocks.page_in_view(&self.frustum(camera, world_from_camera))? {
            self.shorten_range()?;
        }
        Ok(())
    }

    fn shorten_range(&mut self) -> Result<()> {
        if self.sensor.max_depth_m < MIN_RANGE_M {
            return Err(Error::Device("volume.device_budget_mb is too small for any view. Raise it".into()));
        }
        self.sensor.max_depth_m *= RANGE_SHORTENING;
        self.shortest_range_m = Some(self.sensor.max_depth_m.min(self.shortest_range_m.unwrap_or(f32::MAX)));
        Ok(())
    }

    /// Lengthens a shortened range a little, if the frame that was just integrated left room to spare.
    fn recover_range(&mut self) -> Result<()> {
        let pool = &self.blocks.pool;
        if self.sensor.max_depth_m < self.full_range_m && 2 * pool.read_visible_count()? < pool.capacity() {
            self.sensor.max_depth_m = (self.sensor.max_depth_m * RANGE_LENGTHENING).min(self.full_range_m);
        }
        Ok(())
    }
}

impl crate::odometry::Raycaster for Volume {
    fn raycast_maps(
        &mut self,
        camera: &Intrinsics,
        world_from_camera: &Pose,
        seen: Option<&Buffer<[f32; 2]>>,
        maps: &Buffer<f32>,
    ) -> Result<()> {
        self.page_in_view(camera, world_from_camera)?;
        self.raycaster.write_maps(&self.blocks.pool, camera, world_from_camera, &self.sensor, seen, maps)
    }
}
