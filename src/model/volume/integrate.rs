//! Fusing a prepared frame into the voxels, with `kernels/allocate.cl` and `kernels/integrate.cl`.

#[cfg(test)]
mod tests;

use crate::Result;
use crate::config::SensorSettings;
use crate::geometry::Pose;
use crate::gpu::{Buffer, DeviceCamera, DevicePose, DeviceSensor, Gpu, Kernel, Program};
use crate::model::blocks::{Allocation, BLOCK_SIDE, Place, Pool};
use crate::odometry::prepare::Prepared;

/// The fractional parts of this number's multiples spread evenly over any run of frames.
const GOLDEN_RATIO_FRACTION: f64 = 0.618_033_988_749_895;
/// The dither stays short of 1, so that a colour level of 255 stays 255.
const MAX_DITHER: f32 = 0.999;
/// The pixels that ask for blocks are at most this far apart.
const MAX_REQUEST_SPACING: usize = 4;

/// A frame that is to be fused, and where it was taken.
pub struct Measurement<'a> {
    pub frame: &'a Prepared,
    pub world_from_camera: &'a Pose,
    pub sensor: SensorSettings,
    /// The number of frames that were fused before this one.
    pub number: usize,
    /// It is so like the frame before that blocks which have converged need only one of the two.
    pub is_repetitive: bool,
}

pub struct Integrator {
    work_groups: usize,
    lanes: usize,
    /// The greatest depth in each 8x8 pixels of the frame that was last allocated for.
    farthest: Buffer<f32>,
    request_blocks: Kernel,
    list_visible: Kernel,
    integrate: Kernel,
}

impl Integrator {
    pub fn new(gpu: &Gpu, program: &Program) -> Result<Self> {
        Ok(Self {
            work_groups: gpu.shape.work_groups,
            lanes: gpu.shape.lanes,
            farthest: Buffer::undefined(gpu, 0)?,
            request_blocks: program.kernel("request_blocks")?,
            list_visible: program.kernel("list_visible")?,
            integrate: program.kernel("integrate")?,
        })
    }

    /// Adds the missing blocks in the truncation band around the frame's depth, if there is room for all of them.
    pub fn allocate(&mut self, pool: &mut Pool, measurement: &Measurement) -> Result<Allocation> {
        let Measurement { frame, world_from_camera, sensor, number, .. } = *measurement;
        let block_m = f64::from(pool.grid.voxel_m) * BLOCK_SIDE as f64;
        let position = world_from_camera.translation.vector;
        let home: Place = position.map(|metres| (metres / block_m).floor() as i32).push(0).into();

        // Two rays cross a block at the greatest range. The phase makes each frame look at other pixels.
        let block_pixels = block_m * frame.camera.fx / f64::from(sensor.max_depth_m);
        let spacing = ((block_pixels / 2.0) as usize).clamp(1, MAX_REQUEST_SPACING);
        let phase = number * 7 % (spacing * spacing);
        let items = frame.camera.width.div_ceil(spacing * self.lanes) * frame.camera.height.div_ceil(spacing);

        self.farthest.make_room(frame.camera.width.div_ceil(8) * frame.camera.height.div_ceil(8))?;
        pool.allocate(&home, |pool, room| {
            self.request_blocks.run(
                items,
                &[
                    &frame.samples,
                    &(frame.stride as i32),
                    &DeviceCamera::from(&frame.camera),
                    &DeviceSensor::from(&sensor),
                    &DevicePose::from(world_from_camera),
                    &pool.grid,
                    &pool.table,
                    &(spacing as i32),
                    &(phase as i32),
                    &home,
                    &room,
                    &pool.requests,
                    &pool.list,
                    &pool.counters,
                    &self.farthest,
                ],
            )
        })
    }

    /// Updates every resident block in view, after [`Self::allocate`]. The frame counts `repeats` times, and `carving` times that where it sees
    /// clean through a surface. With a `carving` of 0, such voxels are updated like any others.
    pub fn integrate(
        &self,
        pool: &Pool,
        measurement: &Measurement,
        repeats: usize,
        carving: f32,
    ) -> Result<()> {
        let Pool { grid, places, extents, voxels, colours, list, counters, used, .. } = pool;
        let frame = measurement.frame;
        let camera = DeviceCamera::from(&frame.camera);
        let sensor = DeviceSensor::from(&measurement.sensor);
        let camera_from_world = DevicePose::from(&measurement.world_from_camera.inverse());
        let parity = if measurement.is_repetitive { (measurement.number % 2) as i32 } else { -1 };
        self.list_visible.run(
            *used,
            &[
                places,
                &(*used as i32),
                &camera_from_world,
                &camera,
                &sensor,
                grid,
                &parity,
                &self.farthest,
                extents,
                list,
                counters,
            ],
        )?;

        let dither = MAX_DITHER * (0.5 + measurement.number as f64 * GOLDEN_RATIO_FRACTION).fract() as f32;
        self.integrate.run_groups(
            self.work_groups,
            &[
                &frame.samples,
                &(frame.stride as i32),
                &camera,
                &sensor,
                &camera_from_world,
                grid,
                &dither,
                &(repeats as i32),
                &carving,
                list,
                counters,
                places,
                extents,
                voxels,
                colours,
            ],
        )
    }
}
