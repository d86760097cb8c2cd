//! The numbers of the model in `docs/evidence.md`. The kernels get them as macros of the same names.

use super::history::COMPARED_AGES;
use crate::geometry::moving::Label;
use crate::gpu::float;

/// The edge of a fine cell. A coarse one has four times that.
pub const CELL_M: f32 = 0.05;
/// Cells within this distance of the camera are fine ones.
const NEAR_M: f32 = 1.0;
/// A ray crosses at least this much of a cell.
const SLIVER_M: f32 = 1e-4;
/// A ray crosses at most this many cells.
const MAX_CROSSINGS: usize = 160;
/// The uncertainty of the pose adds this to the sensor's noise.
pub const POSE_SIGMA_M: f32 = 0.005;
/// This share of the measured ranges has nothing to do with the surface.
pub const STRAY_SHARE: f32 = 0.01;

/// These are the odds of a surface in a cell that has seen nothing.
pub const PRIOR_ODDS: f32 = 0.01;
/// The odds of a surface are held between these bounds.
pub const MIN_ODDS: f32 = 0.0001 / 0.9999;
pub const MAX_ODDS: f32 = 0.995 / 0.005;

/// A cell's mixture of intensities has a uniform part of this weight.
pub const UNIFORM_WEIGHT: f32 = 0.25;
/// No Gaussian of the mixture is narrower than this.
const MIN_SIGMA: f32 = 0.05;
/// Once the mixture weighs this much, old frames start to fade.
const MAX_MIXTURE_WEIGHT: f32 = 30.0;
/// One frame counts for at least this share of a running mean.
pub const MIN_NEW_SHARE: f32 = 0.1;

/// A pixel that the model explains well is about this many times as likely as under the background.
const WELL_EXPLAINED: f32 = 256.0;
/// A cell keeps at least this share of its surprise from one frame taken to the next, so that it can be seen.
const SURPRISE_FADING: f32 = 0.92;

/// Space that has been seen empty for this long is trusted to be empty.
const TRUSTED_S: f32 = 0.8;
/// What stays in trusted space for this long has settled.
const SETTLED_S: f32 = 2.0;
/// What has stood `INTRUSION_M` before a known surface for less than `JUST_COME_S` is not yet believed to be still.
const INTRUSION_M: f32 = 0.15;
const JUST_COME_S: f32 = 0.7;
/// An earlier image saw through a point if all its depth around there is beyond the point: by the noise, by
/// `PASSED_M`, and by `PASSED_SHARE` of the range.
const PASSED_M: f32 = 0.03;
const PASSED_SHARE: f32 = 0.02;
/// Of the four pixels around the point that are looked at, this many may have no depth.
const PASSED_HOLES: u32 = 2;

/// Returns the macros that `kernels/evidence.cl` needs.
pub fn defines() -> Vec<(&'static str, String)> {
    vec![
        ("CELL_M", float(CELL_M)),
        ("NEAR_M", float(NEAR_M)),
        ("SLIVER_M", float(SLIVER_M)),
        ("MAX_CROSSINGS", MAX_CROSSINGS.to_string()),
        ("POSE_SIGMA_M", float(POSE_SIGMA_M)),
        ("STRAY_SHARE", float(STRAY_SHARE)),
        ("PRIOR_ODDS", float(PRIOR_ODDS)),
        ("MIN_ODDS", float(MIN_ODDS)),
        ("MAX_ODDS", float(MAX_ODDS)),
        ("UNIFORM_WEIGHT", float(UNIFORM_WEIGHT)),
        ("MIN_SIGMA", float(MIN_SIGMA)),
        ("MAX_MIXTURE_WEIGHT", float(MAX_MIXTURE_WEIGHT)),
        ("MIN_NEW_SHARE", float(MIN_NEW_SHARE)),
        ("WELL_EXPLAINED", float(WELL_EXPLAINED)),
        ("SURPRISE_FADING", float(SURPRISE_FADING)),
        ("TRUSTED_S", float(TRUSTED_S)),
        ("SETTLED_S", float(SETTLED_S)),
        ("INTRUSION_M", float(INTRUSION_M)),
        ("JUST_COME_S", float(JUST_COME_S)),
        ("PASTS", COMPARED_AGES.len().to_string()),
        ("PASSED_M", float(PASSED_M)),
        ("PASSED_SHARE", float(PASSED_SHARE)),
        ("PASSED_HOLES", PASSED_HOLES.to_string()),
        ("LABEL_KNOWN", (Label::Known as u32).to_string()),
        ("LABEL_NEW", (Label::New as u32).to_string()),
        ("LABEL_FREE", (Label::Free as u32).to_string()),
        ("LABEL_ARRIVED", (Label::Arrived as u32).to_string()),
    ]
}
