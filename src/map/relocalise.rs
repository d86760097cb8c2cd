//! Where might a frame be that tracking could not place? Odometry checks the answers against the model.

use std::sync::Mutex;

use super::appearance::Appearance;
use super::atlas::Atlas;
use super::places::{FEW_LANDMARKS, Places};
use super::recognise::Recogniser;
use super::rivals::Claim;
use crate::Result;
use crate::geometry::Pose;
use crate::odometry::{Candidates, Reach, Search};
use crate::threads::locked;

/// A lost frame is compared with this many keyframes that are most like it by landmarks, and by shape.
const BY_LANDMARKS: usize = 3;
const BY_SHAPE: usize = 3;
/// Of this many further keyframes by shape, each frame tries one in turn.
const BY_TURNS: usize = 8;
/// Each candidate costs odometry a raycast and an alignment.
const MAX_CANDIDATES: usize = 2;
/// The sides of a box and the corners of a room look alike, a quarter turn apart or more. So where a view has
/// landmarks, only they can show that the camera has turned by more than this many radians.
const MAX_TURN_BY_SHAPE: f64 = 1.0;

/// A keyframe to compare the view with, and where to start if their landmarks give no motion.
struct Trial {
    keyframe: usize,
    guess: Option<Pose>,
}

fn trials(
    atlas: &Atlas,
    places: &Places,
    view: &Appearance,
    search: Search,
    frame_number: usize,
) -> Result<Vec<Trial>> {
    let mut trials = Vec::new();
    // In a live scan, the mapping thread may not have come to the last keyframe yet.
    let last = atlas.path.last().map(|step| step.keyframe).filter(|&last| last < places.stored().len());
    if let Some(keyframe) = last {
        trials.push(Trial { keyframe, guess: None });
    }
    if search == Search::LastKeyframe {
        return Ok(trials);
    }
    if view.landmarks.len() >= FEW_LANDMARKS / 2 {
        let others = places.by_landmarks(view)?.into_iter().filter(|&other| Some(other) != last);
        trials.extend(others.take(BY_LANDMARKS).map(|keyframe| Trial { keyframe, guess: None }));
    }
    let by_shape = places.by_shape(view);
    for &keyframe in by_shape.iter().take(BY_SHAPE).chain(by_shape.get(BY_SHAPE + frame_number % BY_TURNS)) {
        trials.push(Trial { keyframe, guess: Some(Pose::identity()) });
    }
    Ok(trials)
}

/// The best sound link within `reach` is the only candidate, unless it has a rival. Without any sound link, the best
/// of the plausible are.
pub fn candidates(
    atlas: &Atlas,
    places: &Mutex<Places>,
    recogniser: &mut Recogniser,
    view: &Appearance,
    search: Search,
    reach: &Reach,
    frame_number: usize,
) -> Result<Candidates> {
    let trials = trials(atlas, &locked(places), view, search, frame_number)?;
    let mut plausible = Vec::new();
    let mut is_elsewhere = false;
    let mut claims: Vec<Claim> = Vec::new();
    for trial in trials {
        // Shape alone is no rival to landmarks.
        if trial.guess.is_some() && claims.iter().any(|claim| claim.landmarks > 0) {
            break;
        }
        let key = locked(places).appearance(trial.keyframe)?;
        let Some(link) = recogniser.link(&key, view, trial.guess)? else { continue };
        let keyframe = &atlas.keyframes[trial.keyframe];
        let pose = keyframe.pose * link.key_from_view;
        let turn = atlas.path.last().map_or(0.0, |last| last.pose.rotation.angle_to(&pose.rotation));
        if Some(keyframe.fragment) != atlas.current_fragment() {
            is_elsewhere |= link.is_sound();
        } else if !reach.holds(&pose)
            || (turn > MAX_TURN_BY_SHAPE && !link.has_landmarks() && !view.landmarks.is_empty())
        {
            continue;
        } else if link.is_sound() {
            claims.push(Claim::of(&link, keyframe.fragment, &keyframe.pose));
        } else if link.has_landmarks() || (link.fit.agreement > 0.6 && link.fit.explained > 0.2) {
            let score = link.fit.agreement + link.pairs.len() as f32;
            plausible.push((score, pose));
        }
    }
    if !claims.is_empty() {
        let depth_m = view.thumbnail.usual_depth_m();
        let best = claims.iter().find(|claim| claim.is_unrivalled(&claims, depth_m));
        let poses = best.iter().map(|claim| claim.pose).collect();
        let has_landmarks = best.is_some_and(|claim| claim.landmarks > 0);
        return Ok(Candidates { poses, is_confirmed: true, has_landmarks, is_elsewhere: false });
    }
    plausible.sort_by(|(a, _), (b, _)| b.total_cmp(a));
    let poses = plausible.into_iter().take(MAX_CANDIDATES).map(|(_, pose)| pose).collect();
    Ok(Candidates { poses, is_elsewhere, ..Candidates::default() })
}
