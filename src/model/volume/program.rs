//! The one program that holds the kernels of the voxels and of the evidence, which share their block storage.

use super::{extract, pieces, raycast};
use crate::Result;
use crate::gpu::{Gpu, Program, float};
use crate::model::blocks::{BLOCK_VOXELS, BLOCK_WORDS, CHANGED, CONVERGED, SKIPPED};
use crate::model::evidence;

/// A source may use what the ones before it define.
const SOURCES: [&str; 7] = [
    include_str!("../../../kernels/blocks.cl"),
    include_str!("../../../kernels/packets.cl"),
    include_str!("../../../kernels/allocate.cl"),
    include_str!("../../../kernels/integrate.cl"),
    include_str!("../../../kernels/raycast.cl"),
    include_str!("../../../kernels/extract.cl"),
    include_str!("../../../kernels/evidence.cl"),
];

pub fn build(gpu: &Gpu) -> Result<Program> {
    let mut defines = vec![
        ("BLOCK_VOXELS", BLOCK_VOXELS.to_string()),
        ("BLOCK_WORDS", BLOCK_WORDS.to_string()),
        ("CHANGED", CHANGED.to_string()),
        ("CONVERGED", CONVERGED.to_string()),
        ("SKIPPED", SKIPPED.to_string()),
        ("TILES_X", raycast::TILES_X.to_string()),
        ("TILES_Y", raycast::TILES_Y.to_string()),
        ("PATCH_WIDTH", raycast::patch_width(gpu).to_string()),
        ("PATCH_HEIGHT", raycast::PATCH_HEIGHT.to_string()),
        ("NAME_BITS", pieces::NAME_BITS.to_string()),
        ("MAX_CROSSING_BANDS", float(extract::MAX_CROSSING_BANDS)),
    ];
    defines.extend(evidence::defines());
    Program::build(gpu, &SOURCES, &defines)
}
