//! Leaving what moves out of a view's alignment.

use super::alignment::{Alignment, Grade, Starts};
use super::search::Surroundings;
use super::stages::Stages;
use super::view::View;
use crate::Result;
use crate::geometry::{Mask, Pose};

/// With less of a frame on the model, the pose is more likely to be wrong than the rest to be moving.
const MIN_STILL_SHARE: f32 = 0.2;
/// A frame that fits only without something that has just appeared must match the model's colours this well.
const MIN_SUDDEN_SIMILARITY: f32 = 0.85;
/// The robust weights are enough for something that covers less of the image than this.
const MAX_SLIGHT_SHARE: f32 = 0.04;
/// A mask that grows by this share of the image in one frame may be the room's, seen from a wrong pose.
const SUSPECT_GROWTH: f32 = 0.04;
/// The other pose is then taken if this many times as much of the image fits it.
const CLEAR_LEAD: f32 = 1.1;

/// Aligns the view without what was moving in the frame before, if that is much, and then masks what moves now. Such
/// a thing has not gone far, and would drag an alignment of the whole view to where the rest seems to move.
/// Returns `None`, with no mask on the view, unless the rest fits well.
pub fn following_last_mask(
    stages: &mut Stages,
    view: &mut View,
    last: Option<&Mask>,
    predicted: &Pose,
    model: &mut impl Surroundings,
) -> Result<Option<Alignment>> {
    let Some(last) = last.filter(|last| last.share() >= MAX_SLIGHT_SHARE) else { return Ok(None) };
    set_mask(stages, view, Some(last))?;
    let first = stages.tracker.align(predicted)?;
    if !first.fit.is_convincing() {
        set_mask(stages, view, None)?;
        return Ok(None);
    }
    let pose = first.world_from_camera;
    let mask = model.moving(&view.images, &pose, &stages.tracker.raycast())?;
    set_mask(stages, view, mask.as_ref())?;
    let growth = mask.as_ref().map_or(0.0, Mask::share) - last.share();
    view.moving = mask.map(Into::into);
    if growth > SUSPECT_GROWTH {
        let still = stages.tracker.align(&pose)?;
        return Ok(Some(better_of_two_motions(stages, view, still, predicted, model)?));
    }
    // Where little is left to hold the pose, the thing's new edge can have dragged it beyond the finest level's reach.
    let starts = if first.is_firm { Starts::Settled } else { Starts::Given };
    Ok(Some(stages.tracker.align_from(&pose, starts)?))
}

/// Replaces the mask on the device.
fn set_mask(stages: &mut Stages, view: &View, mask: Option<&Mask>) -> Result<()> {
    match mask {
        Some(mask) => stages.preparer.hide(mask)?,
        None => stages.preparer.reveal()?,
    }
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
    let pose = whole.world_from_camera;
    let Stages { preparer, tracker } = stages;
    if whole.fit.explained < MIN_STILL_SHARE {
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
        set_mask(stages, view, None)?;
        return Ok(whole);
    }
    let growth = mask.share() - last.map_or(0.0, Mask::share);
    view.moving = Some(mask.into());
    if growth > SUSPECT_GROWTH {
        return better_of_two_motions(stages, view, still, predicted, model);
    }
    Ok(still)
}

/// Something near that was fused while it stood can take the alignment with it when it starts, and then it is the room
/// that seems to move. So the masked part is aligned too, and is taken for the room if more of the image goes with it.
fn better_of_two_motions(
    stages: &mut Stages,
    view: &mut View,
    still: Alignment,
    predicted: &Pose,
    model: &mut impl Surroundings,
) -> Result<Alignment> {
    let Some(mask) = view.moving.clone() else { return Ok(still) };
    set_mask(stages, view, Some(&mask.inverted()))?;
    let by_masked = stages.tracker.align(predicted)?;
    let pose = by_masked.world_from_camera;
    if by_masked.fit.grade() == Grade::Good
        && let Some(other) = model.moving(&view.images, &pose, &stages.tracker.raycast())?
    {
        set_mask(stages, view, Some(&other))?;
        let rival = stages.tracker.align_from(&pose, Starts::Given)?;
        if rival.fit.is_convincing() && rival.fit.support > CLEAR_LEAD * still.fit.support {
            view.moving = Some(other.into());
            return Ok(rival);
        }
    }
    set_mask(stages, view, Some(&mask))?;
    Ok(still)
}
