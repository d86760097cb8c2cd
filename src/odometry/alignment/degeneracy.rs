//! Motions that the view does not constrain, such as sliding along a blank wall.
//!
//! Along those the solver follows noise, so they are taken from the prediction instead.

use nalgebra::{Matrix3, Matrix6, Vector3, Vector6};

use super::sums::Sums;
use crate::geometry::Pose;

/// A direction is open if it has less than this share of the information that all the points would give if they
/// faced along it. Normals that scatter by 3 degrees give that much, so noise on a blank wall stays below it.
const OPEN_SHARE: f64 = 2.5e-3;
/// A direction is firm if it has ten times that.
const FIRM_SHARE: f64 = 0.025;

pub struct Held {
    pub live_from_model: Pose,
    /// The number of directions, out of six, that were taken from the prediction.
    pub open_directions: usize,
    /// What the view says of a small motion of the live camera, where a pixel's error counts as 1.
    pub shares: Matrix6<f64>,
    /// The same, of the firm directions alone.
    pub firm_shares: Matrix6<f64>,
    /// Every direction is firm.
    pub is_firm: bool,
}

/// Returns `solved` with its open directions set to those of `predicted`.
pub fn hold(sums: &Sums, solved: &Pose, predicted: &Pose) -> Held {
    // Turning about the points' centre, measured at their mean radius, makes all six unknowns comparable.
    let count = f64::from(sums.inliers);
    let centre = Vector3::from(sums.centre).cast::<f64>() / count;
    let radius = (f64::from(sums.spread) / count - centre.norm_squared()).max(1e-4).sqrt();
    let mut twist_from_scaled = Matrix6::identity();
    twist_from_scaled.fixed_view_mut::<3, 3>(0, 3).copy_from(&(centre.cross_matrix() / radius));
    twist_from_scaled.fixed_view_mut::<3, 3>(3, 3).copy_from(&(Matrix3::identity() / radius));
    let scaled = twist_from_scaled.transpose() * sums.information() * twist_from_scaled;
    let Some(eigen) = scaled.try_symmetric_eigen(1e-12, 1000) else {
        return Held {
            live_from_model: *predicted,
            open_directions: 6,
            shares: Matrix6::zeros(),
            firm_shares: Matrix6::zeros(),
            is_firm: false,
        };
    };

    let correction = solved * predicted.inverse();
    let shift = correction.transform_point(&centre.into()).coords - centre;
    let turn = correction.rotation.scaled_axis() * radius;
    let mut change = Vector6::new(shift.x, shift.y, shift.z, turn.x, turn.y, turn.z);
    let least_information = OPEN_SHARE * f64::from(sums.shape_weight);
    let mut open_directions = 0;
    let whole = f64::from(sums.shape_weight).max(1.0);
    let mut scaled_shares = Matrix6::zeros();
    let mut scaled_firm_shares = Matrix6::zeros();
    for (direction, &information) in eigen.eigenvectors.column_iter().zip(&eigen.eigenvalues) {
        if information <= least_information {
            change -= direction * direction.dot(&change);
            open_directions += 1;
        } else {
            let share = direction * direction.transpose() * ((information - least_information) / whole);
            scaled_shares += share;
            if information / whole >= FIRM_SHARE {
                scaled_firm_shares += share;
            }
        }
    }
    let mut kept = Pose::new(Vector3::zeros(), change.fixed_rows::<3>(3) / radius);
    kept.translation.vector = centre + change.fixed_rows::<3>(0) - kept.rotation * centre;
    let scaled_from_twist = twist_from_scaled.try_inverse().unwrap_or_default();
    let unscaled = |shares: Matrix6<f64>| scaled_from_twist.transpose() * shares * scaled_from_twist;
    Held {
        live_from_model: kept * predicted,
        open_directions,
        shares: unscaled(scaled_shares),
        firm_shares: unscaled(scaled_firm_shares),
        is_firm: eigen.eigenvalues.min() / whole >= FIRM_SHARE,
    }
}
