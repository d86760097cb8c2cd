//! The live frame and the raycast model at every size that is tracked.

use bytemuck::{Pod, Zeroable};

use super::raycast::Raycast;
use crate::Result;
use crate::config::Settings;
use crate::geometry::Intrinsics;
use crate::gpu::{Buffer, DeviceCamera, DeviceSensor, Gpu, Kernel, MAX_LANES, Program, device_struct};

/// Levels are halved down to about 40x30, where a turn of 7 degrees is four pixels.
const MAX_COARSEST_PIXELS: usize = 2400;
/// This many levels are enough for the most that `tracking.max_pixels` allows.
pub const MAX_LEVELS: usize = 8;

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

impl From<&Level> for DeviceLevel {
    fn from(level: &Level) -> Self {
        Self { camera: (&level.camera).into(), first: level.first as i32 }
    }
}

/// The twin of `Levels` in `kernels/pyramid.cl`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct DeviceLevels {
    of: [DeviceLevel; MAX_LEVELS],
    count: i32,
}
device_struct!(DeviceLevels, "Levels");

/// A work-group builds the tile that is this many pixels of one row on the coarsest level.
pub fn tile_width(gpu: &Gpu) -> usize {
    gpu.shape.lanes.max(4)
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
    tiles: usize,
    build_pyramids: Kernel,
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
        let [width, height] = levels[0].camera.size();
        let tile_height = 1 << (levels.len() - 1);
        Ok(Self {
            tiles: width.div_ceil(tile_width(gpu) * tile_height) * height.div_ceil(tile_height),
            levels,
            live: Buffer::zeroed(gpu, length)?,
            maps: Buffer::zeroed(gpu, Raycast::PLANES * length)?,
            sensor: (&settings.sensor).into(),
            factor,
            build_pyramids: program.kernel("build_pyramids")?,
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
        let Self { live, maps, sensor, .. } = self;
        let mut levels = DeviceLevels { count: self.levels.len() as i32, ..DeviceLevels::zeroed() };
        for (on_device, level) in levels.of.iter_mut().zip(&self.levels) {
            *on_device = level.into();
        }
        let plane = self.plane_length() as i32;
        self.build_pyramids.run_groups(
            self.tiles,
            &[shades, &(stride as i32), &(self.factor as i32), &levels, sensor, live, &plane, maps],
        )
    }
}
