//! Normal equations in 6x6 blocks, solved by elimination in order of least degree, which keeps a graph of
//! long chains sparse.

#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

use nalgebra::{Matrix6, Vector6};

/// What the residuals between two unknowns add to the normal equations.
#[derive(Default)]
pub struct Terms {
    /// J^T W J, with a row and a column of blocks for each of the two.
    pub matrix: [[Matrix6<f64>; 2]; 2],
    /// -J^T W r.
    pub right: [Vector6<f64>; 2],
}

pub struct System {
    diagonal: Vec<Matrix6<f64>>,
    /// The other blocks of each row by their column, on both sides of the diagonal.
    rows: Vec<BTreeMap<usize, Matrix6<f64>>>,
    right: Vec<Vector6<f64>>,
}

impl System {
    /// Starts with that multiple of the identity on the diagonal for each unknown.
    pub fn new(priors: impl Iterator<Item = f64>) -> Self {
        let diagonal: Vec<_> = priors.map(Matrix6::from_diagonal_element).collect();
        Self {
            rows: vec![BTreeMap::new(); diagonal.len()],
            right: vec![Vector6::zeros(); diagonal.len()],
            diagonal,
        }
    }

    pub fn add(&mut self, unknowns: [usize; 2], terms: &Terms) {
        for own in 0..2 {
            let other = 1 - own;
            let row = unknowns[own];
            self.diagonal[row] += terms.matrix[own][own];
            *self.rows[row].entry(unknowns[other]).or_default() += terms.matrix[own][other];
            self.right[row] += terms.right[own];
        }
    }

    /// Adds residuals that depend on one unknown alone.
    pub fn add_single(&mut self, unknown: usize, matrix: &Matrix6<f64>, right: &Vector6<f64>) {
        self.diagonal[unknown] += matrix;
        self.right[unknown] += right;
    }

    /// Adds the block in the first unknown's row and the second's column, and its mirror image.
    pub fn add_between(&mut self, [first, second]: [usize; 2], block: &Matrix6<f64>) {
        *self.rows[first].entry(second).or_default() += block;
        *self.rows[second].entry(first).or_default() += block.transpose();
    }

    pub fn diagonal(&self) -> &[Matrix6<f64>] {
        &self.diagonal
    }

    pub fn right(&self) -> &[Vector6<f64>] {
        &self.right
    }

    /// One row of the matrix times the vector whose blocks `block_of` gives.
    pub fn row_times(&self, row: usize, block_of: impl Fn(usize) -> Vector6<f64>) -> Vector6<f64> {
        let others: Vector6<f64> =
            self.rows[row].iter().map(|(&column, block)| block * block_of(column)).sum();
        others + self.diagonal[row] * block_of(row)
    }

    /// Returns `None` if the matrix is not positive definite.
    pub fn solve(self) -> Option<Vec<Vector6<f64>>> {
        let Self { mut diagonal, mut rows, mut right } = self;
        // The unknowns that are left, each behind its number of neighbours.
        let mut waiting: BTreeSet<(usize, usize)> = rows.iter().map(BTreeMap::len).zip(0..).collect();
        let mut eliminated = Vec::with_capacity(rows.len());
        while let Some((_, pivot)) = waiting.pop_first() {
            let row = std::mem::take(&mut rows[pivot]);
            let inverse = diagonal[pivot].cholesky()?.inverse();
            right[pivot] = inverse * right[pivot];
            let scaled_row: Vec<_> = row.iter().map(|(&column, block)| (column, inverse * block)).collect();
            for (&other, block) in &row {
                waiting.remove(&(rows[other].len(), other));
                rows[other].remove(&pivot);
                let change = block.tr_mul(&right[pivot]);
                right[other] -= change;
                for (column, scaled) in &scaled_row {
                    let target = if *column == other {
                        &mut diagonal[other]
                    } else {
                        rows[other].entry(*column).or_default()
                    };
                    *target -= block.tr_mul(scaled);
                }
                waiting.insert((rows[other].len(), other));
            }
            eliminated.push((pivot, scaled_row));
        }
        for (pivot, scaled_row) in eliminated.into_iter().rev() {
            let known: Vector6<f64> = scaled_row.iter().map(|(column, block)| block * right[*column]).sum();
            right[pivot] -= known;
        }
        right.iter().flatten().all(|value| value.is_finite()).then_some(right)
    }
}
