//! What odometry asks of the model and the map, and aligning a view from a place that the map recognises.

use super::alignment::{Alignment, Raycast, Raycaster};
use super::prepare::Prepared;
use super::stages::Stages;
use super::track::Reach;
use super::view::View;
use crate::Result;
use crate::geometry::estimate::Measurement;
use crate::geometry::{Mask, Pose};
use crate::schedule::Schedule;

/// One corner of a room fits another, so a pose that no keyframe confirms must match the colours this well.
const MIN_GUESSED_SIMILARITY: f32 = 0.85;
/// A recognised pose replaces the tracked one if it has at least this share of that one's merit.
const MIN_MERIT_RATIO: f32 = 0.95;

/// All that odometry asks of the model: a raycast, and what is moving.
pub trait Surroundings: Raycaster {
    /// The pixels of a frame at `pose` that show something moving, if any do and that is to be ignored.
    fn moving(&mut self, frame: &Prepared, pose: &Pose, raycast: &Raycast) -> Result<Option<Mask>>;
}

/// All that odometry asks of the map.
pub trait Recall {
    /// Where the view might have been taken from, by the keyframes that look like it.
    fn candidates(
        &mut self,
        view: &View,
        search: Search,
        reach: &Reach,
        schedule: Schedule,
    ) -> Result<Candidates>;

    /// The view's pose by the features that it shares with a recent frame, if enough of them agree.
    fn sighting(&mut self, view: &View, guess: &Pose) -> Result<Option<Measurement>>;
}

/// Which keyframes a view is compared with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Search {
    LastKeyframe,
    Everywhere,
}

#[derive(Default)]
pub struct Candidates {
    /// Poses in the current fragment, likeliest first.
    pub poses: Vec<Pose>,
    /// A keyframe's own images confirm the first of them.
    pub is_confirmed: bool,
    /// Landmarks do so too.
    pub has_landmarks: bool,
    /// The view was recognised as one of another fragment's.
    pub is_elsewhere: bool,
}

/// Aligns the view to the model from each candidate in turn, until one convinces and is about as good as `tracked`.
pub fn first_convincing(
    stages: &mut Stages,
    view: &View,
    candidates: &Candidates,
    tracked: &Alignment,
    model: &mut impl Surroundings,
) -> Result<Option<Alignment>> {
    for pose in &candidates.poses {
        stages.tracker.look_from(model, pose)?;
        stages.tracker.take_frame(&view.images)?;
        let alignment = stages.tracker.align(pose)?;
        let is_alike = candidates.is_confirmed || alignment.fit.similarity >= MIN_GUESSED_SIMILARITY;
        if is_alike
            && alignment.fit.is_convincing()
            && alignment.fit.merit() > MIN_MERIT_RATIO * tracked.fit.merit()
        {
            return Ok(Some(alignment));
        }
    }
    Ok(None)
}
