//! Fusing a prepared frame into the volume.

use super::Volume;
use crate::Result;
use crate::geometry::Pose;
use crate::gpu::{DeviceCamera, DevicePose, DeviceSensor, Kernel, Program};
use crate::model::blocks::{BLOCK_SIDE, Pool};
use crate::odometry::prepare::Prepared;

/// The range grows back by this much a frame while the view takes less than half of the pool.
const LENGTHENING: f32 = 1.03;
/// Seeing clean through a surface counts this many times as much as seeing it did.
const CARVING: f32 = 8.0;

pub struct Integrator {
    request_blocks: Kernel,
    list_visible: Kernel,
    integrate: Kernel,
}

impl Integrator {
    pub fn new(program: &Program) -> Result<Self> {
        Ok(Self {
            request_blocks: program.kernel("request_blocks")?,
            list_visible: program.kernel("list_visible")?,
            integrate: program.kernel("integrate")?,
        })
    }
}

impl Volume {
    /// Allocates the frame's band and updates every block in view, so that free space carves old surfaces away.
    /// The frame counts `repeats` times.
    pub fn integrate(&mut self, frame: &Prepared, world_from_camera: &Pose, repeats: usize) -> Result<()> {
        self.bring_in_view(&frame.camera, world_from_camera)?;
        while let Some(wanted) = self.allocate(frame, world_from_camera)? {
            if !self.blocks.make_room_in_view(wanted, &self.frustum(&frame.camera, world_from_camera))? {
                self.shorten_range()?;
            }
        }

        let Pool { grid, places, extents, voxels, colours, list, counters, used, .. } = &self.blocks.pool;
        let (camera, sensor) = (&DeviceCamera::from(&frame.camera), &DeviceSensor::from(&self.sensor));
        let pose = &DevicePose::from(&world_from_camera.inverse());
        self.integrator
            .list_visible
            .run(*used, &[places, &(*used as i32), pose, camera, sensor, grid, list, counters])?;
        // Multiples of the golden ratio spread evenly over any run of frames. Short of 1, so 255 stays 255.
        let dither = &(0.999 * (0.5 + self.fused_frames as f64 * 0.618_033_988_749_895).fract() as f32);
        let (samples, stride, repeats) = (&frame.samples, &(frame.stride as i32), &(repeats as i32));
        let carving = &if self.ignores_moving { CARVING } else { 0.0 };
        self.integrator.integrate.run_groups(
            self.gpu.shape.work_groups,
            &[
                samples, stride, camera, sensor, pose, grid, dither, repeats, carving, list, counters,
                places, extents, voxels, colours,
            ],
        )?;
        self.fused_frames += 1;
        if self.sensor.max_depth_m < self.full_range_m && 2 * (counters.read(2)?[1] as usize) < places.len() {
            self.sensor.max_depth_m = (self.sensor.max_depth_m * LENGTHENING).min(self.full_range_m);
        }
        Ok(())
    }

    fn allocate(&mut self, frame: &Prepared, pose: &Pose) -> Result<Option<usize>> {
        let block_m = f64::from(self.blocks.pool.grid.voxel_m) * BLOCK_SIDE as f64;
        let home = pose.translation.vector.map(|metres| (metres / block_m).floor() as i32).push(0).into();
        // Two rays across a block at the greatest range. Each frame looks at other pixels.
        let spacing =
            ((block_m * frame.camera.fx / f64::from(self.sensor.max_depth_m) / 2.0) as usize).clamp(1, 4);
        let rays = frame.camera.width.div_ceil(spacing) * frame.camera.height.div_ceil(spacing);
        let (phase, spacing) = (&((self.fused_frames * 7 % (spacing * spacing)) as i32), &(spacing as i32));
        let (camera, stride) = (&DeviceCamera::from(&frame.camera), &(frame.stride as i32));
        let (sensor, pose) = (&DeviceSensor::from(&self.sensor), &DevicePose::from(pose));
        self.blocks.pool.allocate(&home, |Pool { grid, table, requests, list, counters, .. }, room| {
            self.integrator.request_blocks.run(
                rays,
                &[
                    &frame.samples,
                    stride,
                    camera,
                    sensor,
                    pose,
                    grid,
                    table,
                    spacing,
                    phase,
                    &home,
                    &room,
                    requests,
                    list,
                    counters,
                ],
            )
        })
    }
}
