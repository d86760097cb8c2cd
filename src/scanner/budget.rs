//! What finishing a model will take of memory, so that one which is too large is refused before the work begins.
//!
//! The mesh is held whole. The work on it is done in pieces of bounded size. The figures are fitted to the peaks in
//! `docs/performance.md`, with a margin.

#[cfg(test)]
mod tests;

use crate::model::blocks::BLOCK_BYTES;
use crate::model::volume::MAX_SHARED_BUDGET_BYTES;
use crate::{Error, Result};

const MEBIBYTE: f64 = (1 << 20) as f64;
/// This is the program, and the kept frames that are in memory.
const FIXED_MB: f64 = 400.0;
/// A CPU's voxels are in the same memory until the mesh has been extracted, up to their usual budget.
const MAX_VOXELS_MB: f64 = MAX_SHARED_BUDGET_BYTES as f64 / MEBIBYTE;
/// These are the photographs' views, a batch of texels and the atlas.
const TEXTURE_MB: f64 = 750.0;
const TRIANGLES_A_BLOCK: f64 = 67.0;
/// Each raw triangle takes this much while it is extracted, and each textured one this much.
const TRIANGLE_BYTES: f64 = 65.0;
const TEXTURED_TRIANGLE_BYTES: f64 = 120.0;

/// What is to be made of a model.
#[derive(Clone, Copy, Default)]
pub struct Job {
    pub is_textured: bool,
    /// The count that it is decimated to before that.
    pub triangles: Option<usize>,
}

impl Job {
    pub fn memory_mb(self, blocks: f64) -> f64 {
        let raw = TRIANGLES_A_BLOCK * blocks;
        let textured = self.triangles.map_or(raw, |count| raw.min(count as f64));
        let texture_mb =
            if self.is_textured { TEXTURE_MB + textured * TEXTURED_TRIANGLE_BYTES / MEBIBYTE } else { 0.0 };
        let voxels_mb = MAX_VOXELS_MB.min(blocks * BLOCK_BYTES as f64 / MEBIBYTE);
        FIXED_MB + texture_mb.max(voxels_mb + raw * TRIANGLE_BYTES / MEBIBYTE)
    }

    pub fn refuse_past(self, budget_mb: usize, blocks: usize, voxel_m: f32) -> Result<()> {
        let needed_mb = self.memory_mb(blocks as f64);
        if needed_mb <= budget_mb as f64 {
            return Ok(());
        }
        // The blocks of a surface fall with the square of the voxel, or a little less where things are thin.
        let fits = |&voxel_mm: &u32| {
            let share = (1e3 * f64::from(voxel_m) / f64::from(voxel_mm)).powi(2);
            self.memory_mb(1.2 * share * blocks as f64) <= budget_mb as f64
        };
        let enough_m = f64::from((1..200).find(fits).unwrap_or(200)) / 1e3;
        Err(Error::Setting(format!(
            "finishing this model would take about {needed_mb:.0} MiB, and `finish.memory_mb` allows {budget_mb}. Use --voxel \
             {enough_m}, or in the window rebuild it with less detail, or raise that setting"
        )))
    }
}
