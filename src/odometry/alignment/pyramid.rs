//! The live frame and the raycast model at every size that is tracked.

use bytemuck::{Pod, Zeroable};

use crate::Result;
use crate::config::Settings;
use crate::geometry::Intrinsics;
use crate::gpu::{Buffer, DeviceCamera, DeviceSensor, Gpu, Kernel, MAX_LANES, Program, device_struct};

/// Levels are halved down to about 40x30, where a turn of 7 degrees is four pixels.
const MAX_COARSEST_PIXELS: usize = 2400;

#[derive(Clone, Copy)]
pub struct Level {
    pub camera: Intrinsics,
    /// Index of its first pixel.
    pub first: usize,
}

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
    /// Finest first. Each is padded with empty pixels to whole lanes.
    pub levels: Vec<Level>,
    /// Depth and intensity.
    pub live: Buffer<[f32; 2]>,
    /// Seven planes as long as `live`: the model's points, normals and intensity.
    pub maps: Buffer<f32>,
    pub sensor: DeviceSensor,
    factor: usize,
    shrink_live: Kernel,
    halve: Kernel,
}

impl Pyramids {
    pub fn new(gpu: &Gpu, program: &Program, camera: &Intrinsics, settings: &Settings) -> Result<Self> {
        let factor =
            (1..).find(|&factor| camera.shrunk(factor).pixels() <= settings.tracking.max_pixels).unwrap_or(1);
        let (mut levels, mut camera, mut length) = (Vec::new(), camera.shrunk(factor), 0);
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
            maps: Buffer::zeroed(gpu, 7 * length)?,
            sensor: (&settings.sensor).into(),
            factor,
            shrink_live: program.kernel("shrink_live")?,
            halve: program.kernel("halve")?,
        })
    }

    /// Fills every level from a frame's `shades`, and from the raycast in the finest level of `maps`.
    pub fn build(&self, shades: &Buffer<[f32; 2]>, stride: usize) -> Result<()> {
        let Self { live, maps, sensor, .. } = self;
        let (stride, side, finest) = (stride as i32, self.factor as i32, DeviceLevel::from(&self.levels[0]));
        self.shrink_live
            .run(self.levels[0].camera.pixels(), &[shades, &stride, &side, &finest, sensor, live])?;
        for pair in self.levels.windows(2) {
            let (fine, coarse) = (DeviceLevel::from(&pair[0]), DeviceLevel::from(&pair[1]));
            self.halve
                .run(pair[1].camera.pixels(), &[&fine, &coarse, sensor, live, &(live.len() as i32), maps])?;
        }
        Ok(())
    }
}
