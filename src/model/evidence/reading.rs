//! Reading back the cells at given points.

use std::collections::{HashMap, HashSet};

use nalgebra::Vector3;

use super::cell::Cell;
use super::layout::{FineCell, RESIDENT_BLOCKS, blocks_covering, fine_cell_at};
use crate::Result;
use crate::gpu::{Buffer, Gpu, Kernel, Program};
use crate::model::blocks::{Blocks, Pool};

/// This many cells are read at once when every block is resident.
const BATCH_CELLS: usize = 1 << 20;
/// This many are read at once when some blocks are paged out, since each cell may need two blocks to be resident.
const PAGED_BATCH_CELLS: usize = RESIDENT_BLOCKS / 2;

pub struct CellReader {
    gpu: Gpu,
    read_cells: Kernel,
}

impl CellReader {
    pub fn new(gpu: &Gpu, program: &Program) -> Result<Self> {
        Ok(Self { gpu: gpu.clone(), read_cells: program.kernel("read_cells")? })
    }

    /// Returns the different cells that hold `points`, and for each point the index of its cell among them.
    pub fn cells_at(
        &self,
        blocks: &mut Blocks,
        points: impl Iterator<Item = Vector3<f32>>,
    ) -> Result<(Vec<Cell>, Vec<u32>)> {
        let mut wanted = DistinctCells::default();
        let mut indices = Vec::with_capacity(points.size_hint().0);
        for point in points {
            indices.push(wanted.add(fine_cell_at(point)));
        }
        let batch_cells = if blocks.paged_out() > 0 { PAGED_BATCH_CELLS } else { BATCH_CELLS };
        let mut cells = Vec::with_capacity(wanted.cells.len());
        for batch in wanted.cells.chunks(batch_cells) {
            if blocks.paged_out() > 0 {
                let needed: HashSet<_> = batch.iter().flat_map(blocks_covering).collect();
                blocks.page_in_all(&needed)?;
            }
            cells.extend(self.read_resident(&blocks.pool, batch)?);
        }
        Ok((cells, indices))
    }

    fn read_resident(&self, pool: &Pool, cells: &[FineCell]) -> Result<Vec<Cell>> {
        let Pool { grid, table, voxels: totals, colours: halves, .. } = pool;
        let count = cells.len();
        let wanted = Buffer::from_slice(&self.gpu, cells)?;
        let readings = Buffer::<Cell>::undefined(&self.gpu, count)?;
        self.read_cells.run(count, &[&wanted, &(count as i32), grid, table, totals, halves, &readings])?;
        readings.read(count)
    }
}

/// A list of cells in which none comes twice.
#[derive(Default)]
struct DistinctCells {
    cells: Vec<FineCell>,
    indices: HashMap<FineCell, u32>,
    /// The index that was last returned. Points in a row are often in one cell, so this saves most look-ups.
    last_index: u32,
}

impl DistinctCells {
    /// Returns the index of `cell`, which is added if it is new.
    fn add(&mut self, cell: FineCell) -> u32 {
        if self.cells.get(self.last_index as usize) == Some(&cell) {
            return self.last_index;
        }
        let next_index = self.cells.len() as u32;
        self.last_index = *self.indices.entry(cell).or_insert(next_index);
        if self.last_index == next_index {
            self.cells.push(cell);
        }
        self.last_index
    }
}
