//! How cells are stored in blocks, on a fine and a coarse level.
//!
//! A block has 4x4x4 cells, and a coarse cell is as large as a fine block. A block's place is its corner, counted in
//! fine blocks, with x doubled and the level added: 0 for fine and 1 for coarse.

use nalgebra::Vector3;

use super::parameters::CELL_M;
use crate::model::blocks::{Ball, Place};

pub const BLOCK_CELLS: usize = 64;
/// A work-item that goes through the cells takes a row of four.
pub const ROWS_PER_BLOCK: usize = BLOCK_CELLS / 4;
/// The pool holds this many blocks: 32 MiB, and 48 MiB more for their sums. A view to 4 m takes
/// about a quarter of them.
pub const RESIDENT_BLOCKS: usize = 8192;
/// The unit of the pool's grid is an eighth of a fine block's edge.
pub const GRID_UNIT_M: f32 = CELL_M / 2.0;

/// The coordinates of a fine cell, padded to the device's `int4`.
pub type FineCell = [i32; 4];

pub fn fine_cell_at(point: Vector3<f32>) -> FineCell {
    (point / CELL_M).map(|cells| cells.floor() as i32).push(0).into()
}

pub fn fine_block_at(point: &Vector3<f64>) -> Place {
    let block = point.map(|metres| (metres / f64::from(4.0 * CELL_M)).floor() as i32);
    [2 * block.x, block.y, block.z, 0]
}

/// Returns the fine block and the coarse block that cover a fine cell's space.
pub fn blocks_covering(&[x, y, z, _]: &FineCell) -> [Place; 2] {
    let fine = [x, y, z].map(|cell| cell >> 2);
    let coarse = [x, y, z].map(|cell| (cell >> 4) << 2);
    [[2 * fine[0], fine[1], fine[2], 0], [2 * coarse[0] + 1, coarse[1], coarse[2], 0]]
}

/// Returns a ball, in grid units, that holds a block and the cells that labelling looks at around a point.
pub fn ball_of(&[x, y, z, _]: &Place) -> Ball {
    let is_coarse = x & 1 == 1;
    let half_edge = if is_coarse { 16.0 } else { 4.0 };
    let centre = Vector3::new(x >> 1, y, z).map(|corner| 8.0 * f64::from(corner) + half_edge);
    Ball { centre, radius: 1.8 * half_edge + 8.0 }
}
