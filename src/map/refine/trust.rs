//! How far the calibration is believed, as a prior on the optics.
//!
//! The depth lens and the even part of the bend trade against the scene's size and the camera's turns, which the
//! images fix only weakly. Left free, they follow any bias and change the size by a percent or two. So they are
//! held, unless the focal length is found to be clearly wrong.

use crate::geometry::SensorKind;
use crate::geometry::optics::{DEPTH_BEND, DEPTH_LENS, Optics, PARAMETERS};

/// One sigma that holds a parameter where it is.
const HELD: f64 = 1e-6;
/// One sigma of each parameter, in the order of `geometry::optics`, for a calibration that is doubted.
const SIGMAS: Optics = [
    0.02, 0.0003, 0.001, 0.001, 0.01, 0.02, 0.001, 0.003, 0.003, 0.003, 0.02, 0.003, 0.01, 0.01, 0.05, 0.05,
    0.02, 0.02,
];
const TESTED_FOCAL_SIGMA: f64 = 0.003;
/// A focal length is clearly wrong if testing it has moved it by this share.
const WRONG_FOCAL: f64 = 0.03;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trust {
    /// No part of the optics is estimated.
    Wholly,
    /// The depth camera's lens is held.
    InLens,
    /// Of that lens, only the focal length can move.
    TestingFocus,
    Doubted,
}

impl Trust {
    /// What follows from the `optics` that were estimated under this.
    pub fn after_test(self, optics: &Optics) -> Self {
        match self {
            Self::TestingFocus if optics[DEPTH_LENS].abs() > WRONG_FOCAL => Self::Doubted,
            Self::TestingFocus => Self::InLens,
            other => other,
        }
    }

    pub fn sigmas(self, kind: SensorKind) -> Optics {
        let mut sigmas = SIGMAS;
        if kind.fills_in_depth() {
            sigmas[DEPTH_BEND..][..4].fill(HELD);
        }
        if self != Self::Doubted {
            sigmas[DEPTH_LENS..][..5].fill(HELD);
            sigmas[DEPTH_BEND] = HELD;
        }
        match self {
            Self::Wholly => sigmas = [HELD; PARAMETERS],
            Self::TestingFocus => sigmas[DEPTH_LENS] = TESTED_FOCAL_SIGMA,
            Self::InLens | Self::Doubted => {}
        }
        sigmas
    }
}
