//! Fusing a prepared frame into the volume.

use super::Volume;
use super::allocate::Pool;
use crate::Result;
use crate::geometry::Pose;
use crate::gpu::{DeviceCamera, DevicePose, DeviceSensor, Kernel, Program};
use crate::prepare::Prepared;

pub struct Integrator {
    list_visible: Kernel,
    integrate: Kernel,
}

impl Integrator {
    pub fn new(program: &Program) -> Result<Self> {
        Ok(Self { list_visible: program.kernel("list_visible")?, integrate: program.kernel("integrate")? })
    }
}

impl Volume {
    /// Allocates the frame's band and updates every block in view, so that free space carves old surfaces away.
    /// The frame counts `repeats` times.
    pub fn integrate(&mut self, frame: &Prepared, world_from_camera: &Pose, repeats: usize) -> Result<()> {
        let turn = self.fused_frames;
        self.fused_frames += 1;
        self.bring_in_view(&frame.camera, world_from_camera)?;
        while let Some(wanted) = self.pool.allocate(frame, &self.sensor, world_from_camera, turn)? {
            if !self.make_room_in_view(wanted, &self.frustum(&frame.camera, world_from_camera))? {
                self.shorten_range()?;
            }
        }

        let Pool { grid, places, extents, voxels, colours, list, counters, used, .. } = &self.pool;
        let (camera, sensor) = (&DeviceCamera::from(&frame.camera), &DeviceSensor::from(&self.sensor));
        let pose = &DevicePose::from(&world_from_camera.inverse());
        self.integrator
            .list_visible
            .run(*used, &[places, &(*used as i32), pose, camera, sensor, grid, list, counters])?;
        // Multiples of the golden ratio spread evenly over any run of frames. Short of 1, so 255 stays 255.
        let dither = &(0.999 * (0.5 + turn as f64 * 0.618_033_988_749_895).fract() as f32);
        let (samples, stride) = (&frame.samples, &(frame.stride as i32));
        self.integrator.integrate.run_teams(
            self.gpu.shape.teams,
            &[
                samples,
                stride,
                camera,
                sensor,
                pose,
                grid,
                dither,
                &(repeats as i32),
                list,
                counters,
                places,
                extents,
                voxels,
                colours,
            ],
        )?;
        self.lengthen_range()
    }
}
