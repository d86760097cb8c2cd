//! Labelling a frame's samples on the device: on the model, off it, or in space that was empty.

use super::history::History;
use super::sampling::Sampling;
use crate::Result;
use crate::geometry::moving::Sample;
use crate::gpu::{Buffer, DeviceCamera, DevicePose, Gpu, Kernel, Program};
use crate::model::blocks::Pool;
use crate::odometry::Raycast;
use crate::odometry::prepare::Prepared;

pub struct Labeller {
    samples: Buffer<Sample>,
    /// Counts the samples found in free space in all frames so far. It may wrap.
    free_total: Buffer<u32>,
    /// The value of `free_total` when it was last read.
    last_free_total: u32,
    label_pixels: Kernel,
}

impl Labeller {
    pub fn new(gpu: &Gpu, program: &Program) -> Result<Self> {
        Ok(Self {
            samples: Buffer::undefined(gpu, 0)?,
            free_total: Buffer::zeroed(gpu, 1)?,
            last_free_total: 0,
            label_pixels: program.kernel("label_pixels")?,
        })
    }

    /// Labels the samples, and returns how many of them are in free space. `cells` is the pool of the evidence, and
    /// `model` that of the voxels.
    pub fn label(
        &mut self,
        frame: &Prepared,
        sampling: &Sampling,
        cells: &Pool,
        model: &Pool,
        raycast: &Raycast,
        history: &History,
    ) -> Result<u32> {
        self.samples.make_room(sampling.count)?;
        let Pool { grid, table, colours: halves, .. } = cells;
        self.label_pixels.run(
            sampling.count,
            &[
                &frame.shades,
                &sampling.on_device,
                grid,
                table,
                halves,
                &model.grid,
                &model.table,
                &model.voxels,
                raycast.maps,
                &(raycast.first_depth() as i32),
                &DeviceCamera::from(&raycast.camera),
                &DevicePose::from(&raycast.world_from_camera.inverse()),
                &history.depths_m,
                &history.compared(&sampling.pose),
                &self.samples,
                &self.free_total,
            ],
        )?;
        let free_total = self.free_total.read(1)?[0];
        let free = free_total.wrapping_sub(self.last_free_total);
        self.last_free_total = free_total;
        Ok(free)
    }

    /// Reads back the samples that were last labelled.
    pub fn read(&self, sampling: &Sampling) -> Result<Vec<Sample>> {
        self.samples.read(sampling.count)
    }
}
