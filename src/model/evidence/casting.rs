//! Casting one frame's rays through the cells, a step with each of the frames that follow, so that none is slow.
//!
//! The steps change nothing that labelling reads, so results do not depend on when they are taken. But they name
//! cells by their index, so no block may move until the last.

use super::layout::{BLOCK_CELLS, ROWS_PER_BLOCK};
use super::sampling::Sampling;
use crate::Result;
use crate::gpu::{Buffer, Gpu, Kernel, Program};
use crate::model::blocks::Pool;

/// A frame adds up twelve sums of two words for each cell.
const SUM_WORDS_PER_BLOCK: usize = BLOCK_CELLS * 24;

enum Step {
    Weigh,
    Update,
}

pub struct Caster {
    /// The rays that are on their way, and what they need next.
    pending: Option<(Sampling, Step)>,
    /// The shades of their frame.
    pub shades: Buffer<[f32; 2]>,
    /// Holds one frame's sums for each cell, and is all zero between frames.
    sums: Buffer<u32>,
    /// The number of blocks whose sums have been cleared. A CPU takes no memory for the rest.
    summed_blocks: usize,
    cross_cells: Kernel,
    weigh_rays: Kernel,
    update_cells: Kernel,
    gpu: Gpu,
}

impl Caster {
    pub fn new(gpu: &Gpu, program: &Program) -> Result<Self> {
        Ok(Self {
            pending: None,
            shades: Buffer::undefined(gpu, 0)?,
            sums: Buffer::undefined(gpu, 0)?,
            summed_blocks: 0,
            cross_cells: program.kernel("cross_cells")?,
            weigh_rays: program.kernel("weigh_rays")?,
            update_cells: program.kernel("update_cells")?,
            gpu: gpu.clone(),
        })
    }

    pub fn is_idle(&self) -> bool {
        self.pending.is_none()
    }

    /// Takes the first step with `rays` of the frame in `shades`. It must be idle.
    pub fn begin(&mut self, rays: Sampling, pool: &Pool) -> Result<()> {
        let Pool { grid, table, used, .. } = pool;
        if self.sums.len() < used * SUM_WORDS_PER_BLOCK {
            self.sums = Buffer::undefined(&self.gpu, pool.capacity() * SUM_WORDS_PER_BLOCK)?;
            self.summed_blocks = 0;
        }
        if self.summed_blocks < *used {
            self.sums.fill_words(self.summed_blocks * SUM_WORDS_PER_BLOCK..used * SUM_WORDS_PER_BLOCK, 0)?;
            self.summed_blocks = *used;
        }
        self.cross_cells.run(rays.count, &[&self.shades, &rays.on_device, grid, table, &self.sums])?;
        self.pending = Some((rays, Step::Weigh));
        self.gpu.flush()
    }

    /// Takes the next step, if there is one.
    pub fn go_on(&mut self, pool: &Pool) -> Result<()> {
        let Pool { grid, table, places, voxels: totals, colours: halves, used, .. } = pool;
        let Self { shades, sums, .. } = &*self;
        match self.pending {
            None => return Ok(()),
            Some((rays, Step::Weigh)) => {
                self.weigh_rays
                    .run(rays.count, &[shades, &rays.on_device, grid, table, totals, halves, sums])?;
                self.pending = Some((rays, Step::Update));
            }
            Some((rays, Step::Update)) => {
                let count = *used as i32;
                self.update_cells
                    .run(ROWS_PER_BLOCK * used, &[&rays.on_device, places, &count, totals, halves, sums])?;
                self.pending = None;
            }
        }
        self.gpu.flush()
    }

    pub fn complete(&mut self, pool: &Pool) -> Result<()> {
        while !self.is_idle() {
            self.go_on(pool)?;
        }
        Ok(())
    }
}
