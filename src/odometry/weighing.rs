//! Weighing what the images measured against the prior.

use crate::geometry::Pose;
use crate::geometry::estimate::{Estimate, Measurement};

/// A prior and a measurement that are further apart than this contradict each other, and one of them gives way.
const MAX_SIGMAS: f64 = 4.0;
/// A step is uncertain if one sigma of what was measured of it is over this, in metres or radians.
const UNCERTAIN_SIGMA: f64 = 0.15;

/// What is known of a frame's pose after looking.
#[derive(Clone, Copy, Debug)]
pub struct Posterior {
    /// Its covariance is against the model near the camera, and grows for as long as a direction stays open.
    pub estimate: Estimate,
    /// Neither the images nor a prior fixed the step in every direction.
    pub is_uncertain: bool,
}

impl Posterior {
    /// Starts from a prior's `estimate` and its `measured_step`.
    /// `overrules` says that the images are believed even where they contradict the prior.
    pub fn new(
        mut estimate: Estimate,
        mut measured_step: Estimate,
        measurements: &[Measurement],
        overrules: bool,
    ) -> Self {
        for measurement in measurements {
            let sigmas = estimate.sigmas_to(measurement);
            let mut weighed = *measurement;
            if sigmas > MAX_SIGMAS && overrules {
                estimate.covariance *= (sigmas / MAX_SIGMAS).powi(4);
            } else if sigmas > MAX_SIGMAS {
                weighed.information *= (MAX_SIGMAS / sigmas).powi(4);
            }
            estimate = estimate.updated(&weighed);
            measured_step.covariance =
                Estimate { pose: measurement.pose, ..measured_step }.updated(measurement).covariance;
        }
        let is_uncertain = measured_step.position_sigma_m().max(measured_step.turn_sigma()) > UNCERTAIN_SIGMA;
        Self { estimate, is_uncertain }
    }

    pub fn exact(pose: Pose) -> Self {
        Self { estimate: Estimate::exact(pose), is_uncertain: false }
    }
}
