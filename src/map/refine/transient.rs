//! Points on things that later left, or had not yet come. Somebody who stood still for a while is in no mask, but
//! sways, and would pull the keyframes along.

use nalgebra::Vector3;

use super::pairs::neighbours;
use super::shot::Posed;
use crate::geometry::Pose;

/// A keyframe's points are checked against this many others.
const WITNESSES: usize = 12;
/// A witness sees through a point if its own surface is this much further, and this share of the depth on top.
const MARGIN_M: f64 = 0.1;
const MARGIN_SHARE: f64 = 0.05;

/// The keyframes that can tell whether one keyframe's points stayed, each with its camera from that keyframe's.
pub struct Witnesses<'a>(Vec<(Posed<'a>, Pose)>);

impl<'a> Witnesses<'a> {
    /// `fragments` holds each keyframe's.
    pub fn of(own: usize, keyframes: &[Posed<'a>], fragments: &[usize]) -> Self {
        let candidates =
            (0..keyframes.len()).filter(|&other| other != own && fragments[other] == fragments[own]);
        let chosen = neighbours(&keyframes[own], keyframes, candidates, WITNESSES).into_iter();
        Self(
            chosen
                .map(|other| (keyframes[other], keyframes[other].pose.inv_mul(&keyframes[own].pose)))
                .collect(),
        )
    }

    /// Whether none of them sees through a point in the keyframe's own frame.
    pub fn allow(&self, point: &Vector3<f64>) -> bool {
        !self.0.iter().any(|(witness, witness_from_own)| {
            let seen = witness_from_own.transform_point(&(*point).into());
            let depth_m = witness.shot.depth_at(&(seen.coords.xy() / seen.z));
            seen.z > 0.0 && depth_m.is_some_and(|depth_m| depth_m > seen.z * (1.0 + MARGIN_SHARE) + MARGIN_M)
        })
    }
}
