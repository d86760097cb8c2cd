//! The live frame and the raycast model at every size that is tracked.

use bytemuck::{Pod, Zeroable};

use super::raycast::Raycast;
use crate::Result;
use crate::config::Settings;
use crate::geometry::Intrinsics;
use crate::gpu::{Buffer, DeviceCamera, DeviceSensor, Gpu, Kernel, MAX_LANES, Program, device_struct};

/// Levels are halved down to about 40x30, where a turn of 7 degrees is four pixels.
const MAX_COARSEST_PIXELS: usize = 2400;

#[derive(Clone, Copy)]
pub struct Level {
    pub camera: Intrinsics,
    /// The index of the level's first pixel, in the buffer that holds all of the levels.
    pub first: usize,
}

/// The twin of `Level` in `kernels/pyramid.cl`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct DeviceLevel {
    camera: DeviceCamera,
    pub first: i32,
}
device_struct!(DeviceLevel, "Level");

impl From<&Level> for DeviceLevel {
    fn from(level: &Level) -> Self {
        Self { camera: (&level.camera).into(), first: level.first as i32 }
    }
}

pub struct Pyramids {
    /// The finest level comes first. Each is padded with empty pixels to whole lanes.
    pub levels: Vec<Level>,
    /// The frame's depth and intensity.
    pub live: Buffer<[f32; 2]>,
    /// The model's points, normals and intensity, in the planes of a [`Raycast`]. Each plane is as long as `live`.
    pub maps: Buffer<f32>,
    pub sensor: DeviceSensor,
    /// The finest level is this many times smaller than the frame.
    factor: usize,
    shrink_live: Kernel,
    halve: Kernel,
}

impl Pyramids {
    pub fn new(gpu: &Gpu, program: &Program, camera: &Intrinsics, settings: &Settings) -> Result<Self> {
        let mut factor = 1;
        while camera.shrunk(factor).pixels() > settings.tracking.max_pixels {
            factor += 1;
        }
        let mut camera = camera.shrunk(factor);
        let mut levels = Vec::new();
        let mut length = 0;
        loop {
            levels.push(Level { camera, first: length });
            length += camera.pixels().next_multiple_of(MAX_LANES);
            if camera.pixels() <= MAX_COARSEST_PIXELS {
                break;
            }
            camera = camera.shrunk(2);
        }
        Ok(Self {
            levels,
            live: Buffer::zeroed(gpu, length)?,
            maps: Buffer::zeroed(gpu, Raycast::PLANES * length)?,
            sensor: (&settings.sensor).into(),
            factor,
            shrink_live: program.kernel("shrink_live")?,
            halve: program.kernel("halve")?,
        })
    }

    /// Takes on the lens of a camera with the same image size.
    pub fn refocus(&mut self, camera: &Intrinsics) {
        let mut camera = camera.shrunk(self.factor);
        for level in &mut self.levels {
            level.camera = camera;
            camera = camera.shrunk(2);
        }
    }

    pub fn plane_length(&self) -> usize {
        self.live.len()
    }

    /// Fills every level from a frame's `shades`, and from the raycast in the finest level of `maps`.
    pub fn build(&self, shades: &Buffer<[f32; 2]>, stride: usize) -> Result<()> {
        let Self { levels, live, maps, sensor, .. } = self;
        let finest = &levels[0];
        self.shrink_live.run(
            finest.camera.pixels(),
            &[shades, &(stride as i32), &(self.factor as i32), &DeviceLevel::from(finest), sensor, live],
        )?;
        let plane = self.plane_length() as i32;
        for (fine, coarse) in levels.iter().zip(&levels[1..]) {
            self.halve.run(
                coarse.camera.pixels(),
                &[&DeviceLevel::from(fine), &DeviceLevel::from(coarse), sensor, live, &plane, maps],
            )?;
        }
        Ok(())
    }
}
