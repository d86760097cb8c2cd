//! A part of a depth image.

use super::Image;

/// A larger spacing than this, which only a damaged file has, counts as this.
const MAX_SPACING: usize = 1 << 14;

/// A set of squares of pixels.
#[derive(Clone, Debug, PartialEq)]
pub struct Mask {
    /// The side of a square in pixels.
    spacing: usize,
    /// The lengths of the runs of squares along the rows: outside the mask, inside it, outside, and so on.
    runs: Vec<u32>,
}

impl Mask {
    pub fn new(squares: &Image<bool>, spacing: usize) -> Self {
        let mut runs = Vec::new();
        if squares.pixels.first() == Some(&true) {
            runs.push(0);
        }
        runs.extend(squares.pixels.chunk_by(|a, b| a == b).map(|run| run.len() as u32));
        Self::of_runs(runs, spacing)
    }

    pub fn of_runs(runs: Vec<u32>, spacing: usize) -> Self {
        Self { spacing: spacing.clamp(1, MAX_SPACING), runs }
    }

    pub fn spacing(&self) -> usize {
        self.spacing
    }

    pub fn runs(&self) -> &[u32] {
        &self.runs
    }

    /// All that this does not cover.
    pub fn inverted(&self) -> Self {
        Self::of_runs([&[0], &self.runs[..]].concat(), self.spacing)
    }

    /// The share of the image that it covers.
    pub fn share(&self) -> f32 {
        self.runs.iter().skip(1).step_by(2).sum::<u32>() as f32 / self.runs.iter().sum::<u32>() as f32
    }

    /// Whether each square of an image of `size` pixels is in the mask. Runs that do not fit are cut or padded.
    pub fn squares(&self, size: [usize; 2]) -> Image<bool> {
        let size = size.map(|side| side.div_ceil(self.spacing));
        let count = size[0] * size[1];
        let mut pixels = Vec::with_capacity(count);
        for (index, &length) in self.runs.iter().enumerate() {
            let is_inside = index % 2 == 1;
            pixels.resize(count.min(pixels.len() + length as usize), is_inside);
        }
        pixels.resize(count, false);
        Image { size, pixels }
    }
}

#[cfg(test)]
mod tests;
