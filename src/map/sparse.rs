//! Normal equations in 6x6 blocks, solved by elimination in order of least degree, which keeps a graph of
//! long chains sparse.

use std::collections::{BTreeMap, BTreeSet};

use nalgebra::{Matrix6, Vector6};

pub struct System {
    diagonal: Vec<Matrix6<f64>>,
    /// The other blocks of each row, on both sides of the diagonal.
    rows: Vec<BTreeMap<usize, Matrix6<f64>>>,
    right: Vec<Vector6<f64>>,
}

impl System {
    /// With a multiple of the identity on the diagonal for each unknown.
    pub fn new(priors: impl Iterator<Item = f64>) -> Self {
        let diagonal: Vec<_> = priors.map(Matrix6::from_diagonal_element).collect();
        Self {
            rows: vec![BTreeMap::new(); diagonal.len()],
            right: vec![Vector6::zeros(); diagonal.len()],
            diagonal,
        }
    }

    /// Adds J^T J and -J^T r of a residual between two unknowns.
    pub fn add(&mut self, [a, b]: [usize; 2], matrix: &[[Matrix6<f64>; 2]; 2], right: &[Vector6<f64>; 2]) {
        for (own, (row, column)) in [(a, b), (b, a)].into_iter().enumerate() {
            self.diagonal[row] += matrix[own][own];
            *self.rows[row].entry(column).or_default() += matrix[own][1 - own];
            self.right[row] += right[own];
        }
    }

    /// `None` if the matrix is not positive definite.
    pub fn solve(self) -> Option<Vec<Vector6<f64>>> {
        let Self { mut diagonal, mut rows, mut right } = self;
        let mut waiting: BTreeSet<(usize, usize)> = rows.iter().map(BTreeMap::len).zip(0..).collect();
        let mut eliminated = Vec::with_capacity(rows.len());
        while let Some((_, pivot)) = waiting.pop_first() {
            let (row, inverse) = (std::mem::take(&mut rows[pivot]), diagonal[pivot].cholesky()?.inverse());
            right[pivot] = inverse * right[pivot];
            let scaled: Vec<_> = row.iter().map(|(&column, block)| (column, inverse * block)).collect();
            for (&other, block) in &row {
                waiting.remove(&(rows[other].len(), other));
                rows[other].remove(&pivot);
                let change = block.tr_mul(&right[pivot]);
                right[other] -= change;
                for (column, scaled) in &scaled {
                    let target = if *column == other {
                        &mut diagonal[other]
                    } else {
                        rows[other].entry(*column).or_default()
                    };
                    *target -= block.tr_mul(scaled);
                }
                waiting.insert((rows[other].len(), other));
            }
            eliminated.push((pivot, scaled));
        }
        for (pivot, scaled) in eliminated.into_iter().rev() {
            let known: Vector6<f64> = scaled.iter().map(|(column, block)| block * right[*column]).sum();
            right[pivot] -= known;
        }
        right.iter().flatten().all(|value| value.is_finite()).then_some(right)
    }
}

#[cfg(test)]
mod tests;
