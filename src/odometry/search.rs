//! Two ways to mend an alignment that is not good enough: leaving out what moves, and starting from a place that
//! the map recognises.

use super::alignment::{Alignment, Grade, Raycast, Raycaster};
use super::prepare::Prepared;
use super::stages::Stages;
use super::track::Reach;
use super::view::View;
use crate::Result;
use crate::geometry::estimate::Measurement;
use crate::geometry::{Mask, Pose};
use crate::schedule::Schedule;

/// With less of a frame on the model, the pose is more likely to be wrong than the rest to be moving.
const MIN_STILL_SHARE: f32 = 0.2;
/// A frame that fits only without something that has just appeared must match the model's colours this well.
const MIN_SUDDEN_SIMILARITY: f32 = 0.85;
/// The robust weights are enough for something that covers less of the image than this.
const MAX_SLIGHT_SHARE: f32 = 0.04;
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

/// Where the view fits without what was moving in the frame before, if that is much. Such a thing has not gone far,
/// and would drag an alignment of the whole view to where the rest seems to move.
fn without_last_mask(
    stages: &mut Stages,
    view: &View,
    last: &Mask,
    predicted: &Pose,
) -> Result<Option<Pose>> {
    if last.share() < MAX_SLIGHT_SHARE {
        return Ok(None);
    }
    let Stages { preparer, tracker } = stages;
    preparer.hide(last)?;
    tracker.take_frame(&view.images)?;
    let alignment = tracker.align(predicted)?;
    unmask(stages, view)?;
    Ok(alignment.fit.is_convincing().then_some(alignment.world_from_camera))
}

/// Preparing the frame again takes a mask off.
fn unmask(stages: &mut Stages, view: &View) -> Result<()> {
    stages.preparer.prepare(&view.frame, &view.later_from_now)?;
    stages.tracker.take_frame(&view.images)
}

/// Masks what is moving in the view, and aligns the rest again. `whole` is the alignment of all of it, and
/// `last` is the mask of the frame before.
pub fn without_what_moves(
    stages: &mut Stages,
    view: &mut View,
    whole: Alignment,
    last: Option<&Mask>,
    predicted: &Pose,
    model: &mut impl Surroundings,
) -> Result<Alignment> {
    let mut steadier = None;
    if let Some(last) = last {
        steadier = without_last_mask(stages, view, last, predicted)?;
    }
    let pose = steadier.unwrap_or(whole.world_from_camera);
    let Stages { preparer, tracker } = stages;
    if steadier.is_none() && whole.fit.explained < MIN_STILL_SHARE {
        return Ok(whole);
    }
    let Some(mask) = model.moving(&view.images, &pose, &tracker.raycast())? else {
        return Ok(whole);
    };
    preparer.hide(&mask)?;
    tracker.take_frame(&view.images)?;
    let still = if mask.share() < MAX_SLIGHT_SHARE { whole } else { tracker.align(&pose)? };

    // At a wrong pose, all that does not fit seems to move, and the rest fits well. People come into view by
    // degrees, so a mask that appears suddenly in a frame that fits badly needs stronger proof.
    let is_sudden = whole.fit.grade() != Grade::Good && last.is_none();
    let is_proven = still.fit.is_convincing() && still.fit.similarity >= MIN_SUDDEN_SIMILARITY;
    if is_sudden && !is_proven {
        unmask(stages, view)?;
        return Ok(whole);
    }
    view.moving = Some(mask.into());
    Ok(still)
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
