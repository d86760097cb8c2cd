//! Weighing what the images measured against the prior.

use super::prior::Prior;
use crate::geometry::Pose;
use crate::geometry::estimate::{Estimate, Measurement};

/// A prior that a convincing view finds further off than this is widened until it is not.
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
    /// `is_convincing` says that the images are believed even where they contradict the prior.
    pub fn new(prior: &Prior, measurements: &[Measurement], is_convincing: bool) -> Self {
        let mut estimate = prior.estimate;
        let mut measured_step = prior.step;
        for measurement in measurements {
            let sigmas = estimate.sigmas_to(measurement);
            if sigmas > MAX_SIGMAS && is_convincing {
                estimate.covariance *= (sigmas / MAX_SIGMAS).powi(4);
            }
            estimate = estimate.updated(measurement);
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
