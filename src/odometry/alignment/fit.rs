//! How well a frame fits the model.

use super::sums::{Moments, Sums};

/// Intensity that varies by less than this is noise and shading, and says nothing of where a view is.
const BLANK_CONTRAST: f32 = 0.03;

/// How far a frame's pose can be trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Grade {
    /// The frame fits the model, and was fused.
    Good,
    /// The pose is probably right, but the frame was not fused.
    Poor,
    /// The pose is unknown. The model is kept, and the next frame is tried.
    Lost,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Fit {
    /// The share of the image where the frame lies on the model.
    pub support: f32,
    /// The share of the frame's depth that lies on the model.
    pub explained: f32,
    /// Where both the frame and the model have a surface, the share in which they agree.
    pub agreement: f32,
    /// The correlation of the frame's intensity with the model's. It is 1 where they have no colour or no contrast.
    pub similarity: f32,
    /// The root mean square distance between the frame and the model, where they agree.
    pub residual_m: f32,
    /// How many of the six degrees of freedom the view leaves open.
    pub open_directions: usize,
}

impl Fit {
    pub(super) fn new(sums: &Sums, pixels: usize, open_directions: usize) -> Self {
        Self {
            similarity: correlation(&sums.light),
            support: sums.inliers / pixels as f32,
            explained: sums.inliers / sums.live,
            agreement: sums.inliers / sums.overlap,
            residual_m: (sums.squares / sums.inliers).sqrt(),
            open_directions,
        }
    }

    /// Tells whether the fit is good enough to believe a pose that tracking did not lead to.
    pub fn is_convincing(&self) -> bool {
        self.grade() == Grade::Good
            && self.explained >= 0.3
            && self.agreement >= 0.75
            && self.similarity >= 0.6
    }

    /// Tells whether so little contradicts the pose that it can be believed after a wide step, with no features.
    pub fn proves_a_leap(&self) -> bool {
        self.is_convincing() && self.agreement >= 0.88 && self.similarity >= 0.85
    }

    /// Returns a score by which two poses of one frame can be compared. More is better.
    pub fn merit(&self) -> f32 {
        self.agreement * self.similarity
    }

    /// A rightly placed frame of a still scene has an agreement above 0.8; the room below that is for things
    /// that move, and for a model that has drifted.
    pub fn grade(&self) -> Grade {
        if self.support < 0.01 || self.explained < 0.1 || self.agreement < 0.45 {
            Grade::Lost
        } else if self.explained < 0.2 || self.agreement < 0.65 {
            Grade::Poor
        } else {
            Grade::Good
        }
    }
}

/// Returns the correlation of the two intensities, or 1 if no point has both.
fn correlation(moments: &Moments) -> f32 {
    if moments.weight == 0.0 || !moments.weight.is_finite() {
        return 1.0;
    }
    let mean = |sum: f32| sum / moments.weight;
    let model = mean(moments.model);
    let live = mean(moments.live);
    // Both get a little contrast in common, so that two blank views correlate fully.
    let blank = BLANK_CONTRAST * BLANK_CONTRAST;
    let covariance = mean(moments.product) - model * live + blank;
    let model_variance = mean(moments.model_squared) - model * model + blank;
    let live_variance = mean(moments.live_squared) - live * live + blank;
    covariance / (model_variance * live_variance).sqrt()
}
