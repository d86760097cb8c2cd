//! The model: a hashed, coloured truncated signed distance field on the device.
//!
//! `kernels/blocks.cl` describes the storage. A block's place in the pool depends on thread timing, but its
//! contents do not, and everything that leaves the volume is ordered by position. So results repeat exactly.

mod allocate;
mod cases;
mod extract;
mod integrate;
mod raycast;
#[cfg(test)]
mod tests;

use crate::Result;
use crate::config::{SensorSettings, VolumeSettings};
use crate::gpu::{Gpu, float};
use allocate::Pool;
pub use raycast::View;

/// Voxels along a block's edge.
const BLOCK_SIDE: usize = 8;
const BLOCK_VOXELS: usize = BLOCK_SIDE.pow(3);

pub struct Volume {
    pub gpu: Gpu,
    sensor: SensorSettings,
    pool: Pool,
    integrator: integrate::Integrator,
    raycaster: raycast::Raycaster,
    extractor: extract::Extractor,
}

impl Volume {
    pub fn new(gpu: &Gpu, settings: &VolumeSettings, sensor: &SensorSettings) -> Result<Self> {
        let sources = [
            include_str!("../../kernels/blocks.cl"),
            include_str!("../../kernels/allocate.cl"),
            include_str!("../../kernels/integrate.cl"),
            include_str!("../../kernels/raycast.cl"),
            include_str!("../../kernels/extract.cl"),
        ];
        let defines = [
            ("BLOCK_VOXELS", BLOCK_VOXELS.to_string()),
            ("TILES_X", raycast::TILES[0].to_string()),
            ("TILES_Y", raycast::TILES[1].to_string()),
            ("NAME_BITS", extract::NAME_BITS.to_string()),
            ("MAX_CROSSING_BANDS", float(extract::MAX_CROSSING_BANDS)),
        ];
        let program = gpu.build(&sources, &defines)?;
        Ok(Self {
            gpu: gpu.clone(),
            sensor: *sensor,
            pool: Pool::new(gpu, &program, settings)?,
            integrator: integrate::Integrator::new(&program)?,
            raycaster: raycast::Raycaster::new(gpu, &program)?,
            extractor: extract::Extractor::new(gpu, &program)?,
        })
    }

    /// Blocks in the pool.
    pub fn blocks(&self) -> usize {
        self.pool.used
    }

    /// Frames that saw new surface for which the pool had no room.
    pub fn starved_frames(&self) -> usize {
        self.pool.starved_frames
    }

    /// Empties the volume, keeping its memory.
    pub fn clear(&mut self) -> Result<()> {
        self.integrator.frames = 0;
        self.pool.clear()
    }
}
