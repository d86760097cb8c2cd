//! Measuring a frame's pose by its features, against a frame that was tracked a little earlier.
//!
//! Features are found only when odometry asks, which it does for the few frames that need them.

use super::appearance::ray_of;
use super::atlas::{Atlas, change_of_view};
use super::features::Features;
use super::recognise::Recogniser;
use super::two_views::{self, Ray};
use crate::Result;
use crate::geometry::Pose;
use crate::geometry::estimate::Measurement;
use crate::odometry::{Observation, View};

/// A frame serves as the reference until the view has changed by this many radians. Until then no error adds up.
const REFERENCE_CHANGE: f64 = 0.08;

struct Sighted {
    /// The number of its frame in the scan.
    number: usize,
    observation: Observation,
    features: Option<Features>,
}

impl Sighted {
    fn of(view: &View) -> Self {
        Self { number: view.number, observation: view.observation_without_thumbnail(), features: None }
    }

    fn features(&mut self, recogniser: &mut Recogniser) -> Result<&Features> {
        let features = match self.features.take() {
            Some(features) => features,
            None => recogniser.strongest_features(&self.observation)?,
        };
        Ok(self.features.insert(features))
    }

    fn ray(&self, index: usize, usual_depth_m: f64) -> Option<Ray> {
        ray_of(&self.observation, self.features.as_ref()?.keypoints.get(index)?, usual_depth_m)
    }
}

#[derive(Default)]
pub struct Sighter {
    /// Its index in the path, and the frame.
    reference: Option<(usize, Sighted)>,
    /// The last frame that was measured, in case it becomes the reference.
    latest: Option<Sighted>,
}

impl Sighter {
    /// Considers the view of the path's last step as the next reference.
    pub fn offer(&mut self, view: &View, atlas: &Atlas) {
        let Some(last) = atlas.path.last().filter(|_| view.frame.colour.is_some()) else { return };
        if let Some((step, _)) = &self.reference {
            let reference = &atlas.path[*step];
            let change =
                change_of_view(&reference.pose.inv_mul(&last.pose), atlas.keyframes[last.keyframe].depth_m);
            if change < REFERENCE_CHANGE && atlas.fragment_of(reference) == atlas.fragment_of(last) {
                return;
            }
        }
        let measured = self.latest.take().filter(|latest| latest.number == view.number);
        self.reference = Some((atlas.path.len() - 1, measured.unwrap_or_else(|| Sighted::of(view))));
    }

    pub fn measure(
        &mut self,
        view: &View,
        guess: &Pose,
        atlas: &Atlas,
        recogniser: &mut Recogniser,
    ) -> Result<Option<Measurement>> {
        let Some((step, reference)) = &mut self.reference else { return Ok(None) };
        let step = &atlas.path[*step];
        if view.frame.colour.is_none() || Some(atlas.fragment_of(step)) != atlas.current_fragment() {
            return Ok(None);
        }
        let latest = self.latest.insert(Sighted::of(view));
        let key_features = reference.features(recogniser)?;
        let view_features = latest.features(recogniser)?;
        let depth_m = atlas.keyframes[step.keyframe].depth_m;
        let mut pairs = Vec::new();
        for [in_view, in_key] in recogniser.match_features(key_features, view_features)? {
            if let (Some(first), Some(second)) =
                (reference.ray(in_key, depth_m), latest.ray(in_view, depth_m))
            {
                pairs.push([first, second]);
            }
        }
        let measured = two_views::measure(&pairs, &step.pose.inv_mul(guess));
        Ok(measured.map(|measured| Measurement { pose: step.pose * measured.pose, ..measured }))
    }
}
