//! Bounds on what the map holds of one view, so that it grows with the place and not with the time spent there.
//!
//! Keyframes are never taken out, since the graph rests on them: where there are enough, no more are made. Of the
//! kept frames it is the older that go, so that a model which is fused again shows the place as it last was.

#[cfg(test)]
mod tests;

use super::atlas::{Atlas, MAX_REPEATS, change_of_view};

/// A view needs no keyframe if this many have nearly the same one. By then the place has been passed often enough for
/// its loops to be closed, and the refinement has several passes to compare.
const ENOUGH_KEYFRAMES: usize = 16;
/// A keyframe has at most this many kept frames beside its own. One steady pass gives it about six.
const MAX_KEPT: usize = 32;

/// The keyframe that can serve the path's last step, if enough are within `change` radians of its view.
pub fn known_view(atlas: &Atlas, change: f64) -> Option<usize> {
    let step = atlas.path.last()?;
    let fragment = atlas.fragment_of(step);
    let near = atlas.keyframes.iter().filter(|keyframe| {
        keyframe.fragment == fragment
            && change_of_view(&keyframe.pose.inv_mul(&step.pose), keyframe.depth_m) < change
    });
    if near.count() < ENOUGH_KEYFRAMES {
        return None;
    }
    atlas.nearest_keyframe(fragment, &step.pose)
}

/// If `keyframe` has too many kept frames, drops the one that a later frame is most like. That one takes its weight.
pub fn thin_kept(atlas: &mut Atlas, keyframe: usize) {
    let Atlas { keyframes, path, kept } = atlas;
    let is_own = |&index: &usize| path[kept[index].step].keyframe == keyframe;
    let own: Vec<usize> = (keyframes[keyframe].kept + 1..kept.len()).filter(is_own).collect();
    if own.len() <= MAX_KEPT {
        return;
    }
    let change = |[older, newer]: &[usize; 2]| {
        let motion = path[kept[*older].step].pose.inv_mul(&path[kept[*newer].step].pose);
        change_of_view(&motion, keyframes[keyframe].depth_m)
    };
    let pairs = (0..own.len()).flat_map(|newer| (0..newer).map(move |older| [older, newer]));
    let pairs = pairs.map(|pair| pair.map(|end| own[end]));
    let Some([older, newer]) = pairs.min_by(|a, b| change(a).total_cmp(&change(b))) else { return };
    kept[newer].repeats = (kept[newer].repeats + kept[older].repeats).min(MAX_REPEATS);
    kept.remove(older);
    for later in keyframes.iter_mut().filter(|later| later.kept > older) {
        later.kept -= 1;
    }
}
