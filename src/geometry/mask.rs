//! A part of a depth image.

use serde::{Deserialize, Serialize};

use super::Image;

/// In squares of `spacing` pixels. Its field names are part of the saved scan's format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mask {
    spacing: usize,
    /// The lengths of the runs of squares along the rows: outside it, inside it, outside, and so on.
    runs: Vec<u32>,
}

impl Mask {
    pub fn new(squares: &Image<bool>, spacing: usize) -> Self {
        let runs = squares.pixels.chunk_by(|a, b| a == b).map(|run| run.len() as u32);
        Self {
            spacing,
            runs: (squares.pixels.first() == Some(&true)).then_some(0).into_iter().chain(runs).collect(),
        }
    }

    pub fn spacing(&self) -> usize {
        self.spacing.clamp(1, 1 << 14)
    }

    /// Of the image.
    pub fn share(&self) -> f32 {
        self.runs.iter().skip(1).step_by(2).sum::<u32>() as f32 / self.runs.iter().sum::<u32>() as f32
    }

    /// For an image of `size`.
    pub fn squares(&self, size: [usize; 2]) -> Image<bool> {
        let size = size.map(|side| side.div_ceil(self.spacing()));
        let runs = self.runs.iter().zip([false, true].into_iter().cycle());
        let all = runs.flat_map(|(&length, inside)| std::iter::repeat_n(inside, length as usize));
        Image { size, pixels: all.chain(std::iter::repeat(false)).take(size[0] * size[1]).collect() }
    }
}

#[cfg(test)]
mod tests;
