//! Where might a frame be that tracking could not place? The scanner checks the answers against the model.

use super::places::FEW_LANDMARKS;
use super::{Mapping, Sighting, rigid};
use crate::Result;
use crate::geometry::Pose;
use crate::odometry::Fit;
use crate::threads::locked;

/// Keyframes tried for a frame: those most like it by landmarks, and by shape.
const BY_LANDMARKS: usize = 3;
const BY_SHAPE: usize = 3;
/// Further keyframes by shape, of which each frame tries one in turn.
const BY_TURNS: usize = 8;
/// Each guess costs a raycast and an alignment.
const MAX_GUESSES: usize = 2;

#[derive(Default)]
pub struct Whereabouts {
    /// Poses in the current fragment, likeliest first.
    pub guesses: Vec<Pose>,
    /// The view is one of another fragment's.
    pub is_elsewhere: bool,
}

impl Mapping {
    /// Compares frame number `now` with the last keyframe and, if the camera `is_lost`, with all that are like it.
    pub fn whereabouts(&mut self, sighting: &Sighting, is_lost: bool, now: usize) -> Result<Whereabouts> {
        if !sighting.frame.is_live {
            self.closer.catch_up();
        }
        let (sketch, fragment) = (self.recogniser.sketch(sighting)?, self.fragment());
        let (places, atlas) = (&self.closer.knowledge.places, &self.record.atlas);
        let last =
            atlas.path.last().map(|step| step.keyframe).filter(|&last| last < locked(places).sketches.len());
        let mut tries: Vec<(usize, Option<Pose>)> = last.map(|last| (last, None)).into_iter().collect();
        if is_lost {
            let by_landmarks = locked(places).by_landmarks(&sketch);
            let by_shape = locked(places).by_shape(&sketch);
            let others = by_landmarks
                .into_iter()
                .filter(|&other| Some(other) != last && sketch.landmarks.len() >= FEW_LANDMARKS / 2);
            tries.extend(others.take(BY_LANDMARKS).map(|other| (other, None)));
            let shaped = by_shape.iter().take(BY_SHAPE).chain(by_shape.get(BY_SHAPE + now % BY_TURNS));
            tries.extend(shaped.map(|&other| (other, Some(Pose::identity()))));
        }

        let (mut found, mut is_elsewhere) = (Vec::new(), false);
        for (index, guess) in tries {
            let (key, keyframe) = (locked(places).sketch(index)?, &atlas.keyframes[index]);
            let Some(link) = self.recogniser.link(&key, &sketch, guess)? else { continue };
            let Fit { explained, agreement, .. } = link.fit;
            if Some(keyframe.fragment) != fragment {
                is_elsewhere |= link.is_sound();
            } else if link.is_sound() {
                return Ok(Whereabouts {
                    guesses: vec![keyframe.pose * link.key_from_view],
                    is_elsewhere: false,
                });
            } else if link.pairs.len() >= rigid::MIN_INLIERS || (agreement > 0.6 && explained > 0.2) {
                found.push((agreement + link.pairs.len() as f32, keyframe.pose * link.key_from_view));
            }
        }
        found.sort_by(|a, b| b.0.total_cmp(&a.0));
        Ok(Whereabouts {
            guesses: found.into_iter().take(MAX_GUESSES).map(|(_, pose)| pose).collect(),
            is_elsewhere,
        })
    }
}
