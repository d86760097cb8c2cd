//! The normal equations of the bundle adjustment: every keyframe's pose, and the optics that they share.
//!
//! Keyframes of one room are all linked, so elimination would cost their cube. Conjugate gradients cost their number.

use nalgebra::{DVector, Matrix6, SMatrix, SVector, Vector6};

use super::dense::{ALL_UNKNOWNS, POSE_UNKNOWNS, Sums};
use crate::geometry::Pose;
use crate::geometry::estimate::adjoint;
use crate::geometry::optics::PARAMETERS;
use crate::map::sparse::System;

/// A flat of 500 keyframes takes up to 700.
const MAX_ITERATIONS: usize = 1500;
/// The solver stops when the preconditioned square of the residual has fallen to this share.
const SETTLED: f64 = 1e-8;
/// This keeps the matrix definite where nothing holds a keyframe.
const DAMPING: f64 = 1.0;

pub type OpticsVector = SVector<f64, PARAMETERS>;

pub struct Equations {
    pub poses: System,
    pub pose_with_optics: Vec<SMatrix<f64, 6, PARAMETERS>>,
    pub optics_matrix: SMatrix<f64, PARAMETERS, PARAMETERS>,
    pub optics_right: OpticsVector,
}

impl Equations {
    pub fn new(keyframes: usize) -> Self {
        Self {
            poses: System::new(std::iter::repeat_n(DAMPING, keyframes)),
            pose_with_optics: vec![SMatrix::zeros(); keyframes],
            optics_matrix: SMatrix::zeros(),
            optics_right: SVector::zeros(),
        }
    }

    /// Adds the dense terms of the source's samples in the target.
    pub fn add_pair(
        &mut self,
        [source, target]: [usize; 2],
        target_from_source: &Pose,
        sums: &Sums<ALL_UNKNOWNS>,
    ) {
        let at = |row: usize, column: usize| f64::from(sums.matrix[row][column]);
        let motion = Matrix6::from_fn(at);
        let motion_with_optics =
            SMatrix::<f64, 6, PARAMETERS>::from_fn(|row, column| at(row, POSE_UNKNOWNS + column));
        let right = Vector6::from_fn(|row, _| f64::from(sums.right[row]));
        // The samples move with the source, and against the target.
        let by_source = adjoint(target_from_source);
        self.poses.add_single(source, &(by_source.tr_mul(&motion) * by_source), &by_source.tr_mul(&right));
        self.poses.add_single(target, &motion, &-right);
        self.poses.add_between([source, target], &-by_source.tr_mul(&motion));
        self.pose_with_optics[source] += by_source.tr_mul(&motion_with_optics);
        self.pose_with_optics[target] -= motion_with_optics;
        self.optics_matrix += SMatrix::<f64, PARAMETERS, PARAMETERS>::from_fn(|row, column| {
            at(POSE_UNKNOWNS + row, POSE_UNKNOWNS + column)
        });
        self.optics_right += OpticsVector::from_fn(|row, _| f64::from(sums.right[POSE_UNKNOWNS + row]));
    }

    /// The unknowns are the poses' in order, and then the optics.
    fn times(&self, unknowns: &DVector<f64>) -> DVector<f64> {
        let count = self.pose_with_optics.len();
        let pose = |keyframe: usize| unknowns.fixed_rows::<6>(6 * keyframe).into_owned();
        let optics = unknowns.fixed_rows::<PARAMETERS>(6 * count).into_owned();
        let mut product = DVector::zeros(unknowns.len());
        let mut of_optics = self.optics_matrix * optics;
        for (keyframe, with_optics) in self.pose_with_optics.iter().enumerate() {
            let row = self.poses.row_times(keyframe, pose) + with_optics * optics;
            product.fixed_rows_mut::<6>(6 * keyframe).copy_from(&row);
            of_optics += with_optics.tr_mul(&pose(keyframe));
        }
        product.fixed_rows_mut::<PARAMETERS>(6 * count).copy_from(&of_optics);
        product
    }

    /// The change of each pose and of the optics, or `None` if the equations are not made of numbers.
    pub fn solve(&self) -> Option<(Vec<Vector6<f64>>, OpticsVector)> {
        let count = self.pose_with_optics.len();
        let inverses: Vec<Matrix6<f64>> = self
            .poses
            .diagonal()
            .iter()
            .map(|block| Some(block.cholesky()?.inverse()))
            .collect::<Option<_>>()?;
        let optics_inverse = self.optics_matrix.cholesky()?.inverse();
        let precondition = |residual: &DVector<f64>| {
            let mut result = DVector::zeros(residual.len());
            for (keyframe, inverse) in inverses.iter().enumerate() {
                result
                    .fixed_rows_mut::<6>(6 * keyframe)
                    .copy_from(&(inverse * residual.fixed_rows::<6>(6 * keyframe)));
            }
            let of_optics = optics_inverse * residual.fixed_rows::<PARAMETERS>(6 * count);
            result.fixed_rows_mut::<PARAMETERS>(6 * count).copy_from(&of_optics);
            result
        };

        let right = self.poses.right().iter().flatten().chain(&self.optics_right).copied();
        let mut residual = DVector::from_iterator(6 * count + PARAMETERS, right);
        let mut solution = DVector::zeros(residual.len());
        let mut direction = precondition(&residual);
        let mut size = residual.dot(&direction);
        let settled = SETTLED * size;
        for _ in 0..MAX_ITERATIONS {
            if size <= settled {
                break;
            }
            let product = self.times(&direction);
            let length = size / direction.dot(&product);
            solution += &direction * length;
            residual -= product * length;
            let preconditioned = precondition(&residual);
            let new_size = residual.dot(&preconditioned);
            direction = preconditioned + direction * (new_size / size);
            size = new_size;
        }
        let poses = (0..count).map(|keyframe| solution.fixed_rows::<6>(6 * keyframe).into_owned()).collect();
        let optics = solution.fixed_rows::<PARAMETERS>(6 * count).into_owned();
        solution.iter().all(|value| value.is_finite()).then_some((poses, optics))
    }
}
