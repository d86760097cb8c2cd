//! A view that fits two places has been recognised in neither, unless it fits one of them clearly better.

#[cfg(test)]
mod tests;

use super::atlas::change_of_view;
use super::recognise::Link;
use crate::geometry::Pose;

/// Two poses whose views differ by less than this many radians are one place, as far as drift lets a map tell.
const SAME_PLACE: f64 = 0.3;
/// A place is clearly better than another if it has this many times the landmarks.
const CLEAR_LEAD: f64 = 1.5;

/// Where a sound link says that a view was taken.
#[derive(Clone, Copy, Debug)]
pub struct Claim {
    pub fragment: usize,
    pub pose: Pose,
    /// It is 0 if shape alone placed the view.
    pub landmarks: usize,
}

impl Claim {
    pub fn of(link: &Link, fragment: usize, keyframes_pose: &Pose) -> Self {
        let landmarks = if link.has_landmarks() { link.pairs.len() } else { 0 };
        Self { fragment, pose: keyframes_pose * link.key_from_view, landmarks }
    }

    /// Whether it clearly beats each of `all` that puts the view elsewhere. `depth_m` is the view's usual depth.
    pub fn is_unrivalled(&self, all: &[Self], depth_m: f64) -> bool {
        let is_elsewhere = |other: &&Self| {
            other.fragment == self.fragment
                && change_of_view(&self.pose.inv_mul(&other.pose), depth_m) > SAME_PLACE
        };
        all.iter()
            .filter(is_elsewhere)
            .all(|other| self.landmarks as f64 > CLEAR_LEAD * other.landmarks as f64)
    }
}
