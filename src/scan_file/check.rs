//! Refusing any index or number that a scan cannot have, so that a wrong file cannot make the engine panic.

use crate::geometry::{Calibration, Pose};
use crate::map::{Atlas, Entry, MAX_REPEATS, SavedMap};

/// No scan reaches further than this from its origin.
pub const MAX_DISTANCE_M: f64 = 1e5;

fn is_turned_rigidly(pose: &Pose) -> bool {
    (pose.rotation.coords.norm() - 1.0).abs() < 1e-3
}

pub fn is_rigid(pose: &Pose) -> bool {
    pose.translation.vector.norm() < MAX_DISTANCE_M && is_turned_rigidly(pose)
}

fn is_possible(calibration: &Calibration) -> bool {
    let colour_is_possible = calibration
        .colour
        .is_none_or(|colour| colour.intrinsics.check().is_ok() && is_rigid(&colour.colour_from_depth));
    calibration.depth.check().is_ok() && calibration.depth_unit_m > 0.0 && colour_is_possible
}

/// A fragment is named by its first keyframe, so no keyframe is in a later one's.
fn is_placed(atlas: &Atlas, keyframe: usize, fragment: usize, pose: &Pose) -> bool {
    keyframe < atlas.keyframes.len() && fragment <= keyframe && is_rigid(pose)
}

fn check_atlas(atlas: &Atlas) -> Result<(), &'static str> {
    for step in &atlas.path {
        if step.keyframe >= atlas.keyframes.len() || !is_rigid(&step.pose) {
            return Err("its path is impossible");
        }
    }
    for kept in &atlas.kept {
        let is_sound = is_possible(&kept.frame.calibration) && is_rigid(&kept.frame.later_from_now);
        if kept.step >= atlas.path.len() || kept.repeats > MAX_REPEATS || !is_sound {
            return Err("a kept frame is impossible");
        }
    }
    for (index, keyframe) in atlas.keyframes.iter().enumerate() {
        let has_later_parent = keyframe.parent.is_some_and(|parent| parent >= index);
        let is_kept = keyframe.kept < atlas.kept.len();
        if !is_placed(atlas, index, keyframe.fragment, &keyframe.pose) || has_later_parent || !is_kept {
            return Err("a keyframe is impossible");
        }
    }
    Ok(())
}

fn graph_is_possible(SavedMap { state, graph, .. }: &SavedMap) -> bool {
    let atlas = &state.atlas;
    let count = atlas.keyframes.len();
    if graph.poses.len() != count || graph.fragments.len() != count {
        return false;
    }
    let is_pair = |&[first, second]: &[usize; 2]| first < second && second < count;
    let mut solution = state.solution.as_deref().unwrap_or_default().iter().enumerate();
    (0..count).all(|index| is_placed(atlas, index, graph.fragments[index], &graph.poses[index]))
        && solution.all(|(index, solved)| is_placed(atlas, index, solved.fragment, &solved.pose))
        && graph
            .edges()
            .chain(&graph.given)
            .all(|edge| is_pair(&edge.ends) && is_rigid(&edge.first_from_second))
        && graph.gravity.is_sorted_by(|a, b| a.keyframe < b.keyframe)
        && graph.gravity.iter().all(|gravity| gravity.keyframe < count && gravity.sigma > 0.0)
        && state.links.all.iter().all(is_pair)
        && state.links.loops.iter().all(is_pair)
}

/// The error says which part is wrong.
pub fn check(map: &SavedMap) -> Result<(), &'static str> {
    check_atlas(&map.state.atlas)?;
    let is_in_path = |step: usize| step < map.state.atlas.path.len();
    let is_sound = |entry: &Entry| {
        entry.step.is_none_or(is_in_path) && entry.given.as_ref().is_none_or(is_turned_rigidly)
    };
    if !map.state.journal.entries.iter().all(is_sound) {
        return Err("its list of frames is impossible");
    }
    if !graph_is_possible(map) {
        return Err("its pose graph is impossible");
    }
    Ok(())
}
