//! The absolute trajectory error and the relative pose error (Sturm et al., 2012).

use nalgebra::{Point3, Vector3};

use super::pairing::{MAX_GAP_S, Pair, nearest};
use crate::geometry::Pose;
use crate::map::best_motion;

/// The relative error is that of the motion over this many seconds, or over one frame if there are no times.
const INTERVAL: f64 = 1.0;
/// An interval may be out by this many of the usual steps. It is over a half, since steps are not all equal.
const INTERVAL_SLACK_STEPS: f64 = 0.6;

/// How far each position is from the true one, after the best rigid alignment. Scale is not adjusted.
pub struct Absolute {
    pub truth_from_estimate: Pose,
    pub errors_m: Vec<f64>,
}

impl Absolute {
    pub fn of(pairs: &[Pair]) -> Option<Self> {
        let positions: Vec<_> = pairs
            .iter()
            .map(|pair| [pair.truth.translation.vector, pair.estimate.translation.vector])
            .collect();
        let truth_from_estimate = best_motion(&positions)?.first_from_second;
        let error_m = |&[truth, estimate]: &[Vector3<f64>; 2]| {
            ((truth_from_estimate * Point3::from(estimate)).coords - truth).norm()
        };
        Some(Self { truth_from_estimate, errors_m: positions.iter().map(error_m).collect() })
    }

    pub fn rmse_m(&self) -> f64 {
        root_mean_square(&self.errors_m)
    }
}

/// How far the motion from each pose to the one an interval later is from the true motion.
#[derive(Clone, Copy)]
pub struct Relative {
    pub rmse_m: f64,
    pub rmse_rad: f64,
    /// The mean of the intervals that were used, in the stamps' unit.
    pub interval: f64,
}

impl Relative {
    /// The interval is shortened to fit a brief trajectory, and lengthened to the step of a sparse one. Returns
    /// `None` if no two poses are that far apart.
    pub fn of(pairs: &[Pair]) -> Option<Self> {
        let end = pairs.last()?.stamp;
        let step = median(pairs.windows(2).map(|two| two[1].stamp - two[0].stamp).collect());
        let wanted = INTERVAL.min(end - pairs[0].stamp).max(step);
        let slack = MAX_GAP_S.max(INTERVAL_SLACK_STEPS * step);
        let mut shifts_m = Vec::new();
        let mut turns_rad = Vec::new();
        let mut total_interval = 0.0;
        for (index, from) in pairs.iter().enumerate() {
            let later = &pairs[index + 1..];
            if let Some(to) = nearest(later, |pair| pair.stamp, from.stamp + wanted, slack) {
                let error = from.truth.inv_mul(&to.truth).inv_mul(&from.estimate.inv_mul(&to.estimate));
                shifts_m.push(error.translation.vector.norm());
                turns_rad.push(error.rotation.angle());
                total_interval += to.stamp - from.stamp;
            }
        }
        if shifts_m.is_empty() {
            return None;
        }
        Some(Self {
            rmse_m: root_mean_square(&shifts_m),
            rmse_rad: root_mean_square(&turns_rad),
            interval: total_interval / shifts_m.len() as f64,
        })
    }
}

fn root_mean_square(values: &[f64]) -> f64 {
    (values.iter().map(|value| value * value).sum::<f64>() / values.len() as f64).sqrt()
}

/// Of an even number of values this is the upper of the middle two, and of none it is 0.
pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied().unwrap_or(0.0)
}

/// The standard deviation of the positions along each axis.
pub fn spread(positions: &[Vector3<f64>]) -> Vector3<f64> {
    let count = positions.len() as f64;
    let mean = positions.iter().sum::<Vector3<f64>>() / count;
    let squares: Vector3<f64> = positions.iter().map(|position| (position - mean).map(|m| m * m)).sum();
    (squares / count).map(f64::sqrt)
}
