//! What the viewer shows of mapping. None of it changes the scan.

use std::sync::Arc;
use std::time::Instant;

use nalgebra::Point3;

use super::sketch::Sketch;
use super::{Mapping, Sighting, rigid};
use crate::Result;
use crate::geometry::{Frame, Image, Pose};
use crate::map::features::{Keypoint, Options};
use crate::threads::locked;

/// The 3D view gets about this many landmarks at most.
const MAX_SHOWN_LANDMARKS: usize = 6000;

type Picture = Arc<Image<[u8; 3]>>;

/// A frame's SURF features, and how they match the nearest keyframe's.
pub struct FeatureView {
    pub frame: Frame,
    pub keypoints: Vec<Keypoint>,
    /// How long finding and describing them took.
    pub time_ms: f32,
    /// Its number and its colour image.
    pub keyframe: Option<(usize, Picture)>,
    /// A pixel of the frame, one of the keyframe, and whether they agree with one rigid motion.
    pub matches: Vec<([[f32; 2]; 2], bool)>,
    /// Of the current fragment's keyframes, in the world.
    pub landmarks: Vec<[f32; 3]>,
}

/// The current fragment's path and loops.
#[derive(Clone, Default)]
pub struct Outline {
    pub path: Vec<[f32; 3]>,
    pub loops: Vec<[[f32; 3]; 2]>,
    /// Fragments that are not joined to it.
    pub other_fragments: usize,
    /// Its world's y axis is gravity.
    pub is_upright: bool,
    /// Indices into the whole scan's path: of each keyframe, and of each that closed a loop.
    pub keyframe_steps: Vec<usize>,
    pub loop_steps: Vec<usize>,
}

/// The keyframe that was last looked at, so that it is decoded once.
#[derive(Default)]
pub struct Inspected {
    picture: Option<(usize, Option<Picture>)>,
    sketch: Option<(usize, Options, Sketch)>,
}

impl Mapping {
    pub fn outline(&self) -> Outline {
        let (atlas, fragment) = (&self.record.atlas, self.fragment());
        let place = |pose: &Pose| pose.translation.vector.cast::<f32>().into();
        let steps = atlas.path.iter().filter(|step| Some(atlas.fragment_of(step)) == fragment);
        let loops =
            self.record.loops.iter().filter(|ends| Some(atlas.keyframes[ends[0]].fragment) == fragment);
        let roots =
            atlas.keyframes.iter().enumerate().filter(|(index, keyframe)| keyframe.fragment == *index);
        let step_of = |keyframe: usize| atlas.kept[atlas.keyframes[keyframe].kept].step;
        Outline {
            is_upright: fragment.is_some_and(|fragment| atlas.keyframes[fragment].is_upright),
            keyframe_steps: (0..atlas.keyframes.len()).map(step_of).collect(),
            loop_steps: self.record.loops.iter().map(|ends| step_of(ends[0].max(ends[1]))).collect(),
            path: steps.map(|step| place(&step.pose)).collect(),
            loops: loops.map(|ends| ends.map(|end| place(&atlas.keyframes[end].pose))).collect(),
            other_fragments: roots.count().saturating_sub(1),
        }
    }

    fn picture(&mut self, keyframe: usize) -> Result<Option<Picture>> {
        if self.inspected.picture.as_ref().is_none_or(|(shown, _)| *shown != keyframe) {
            let atlas = &self.record.atlas;
            self.inspected.picture =
                Some((keyframe, atlas.kept[atlas.keyframes[keyframe].kept].colour()?.map(Arc::new)));
        }
        Ok(self.inspected.picture.as_ref().and_then(|(_, picture)| picture.clone()))
    }

    /// The last frame that was kept before tracking was lost.
    pub fn last_kept_frame(&self) -> Result<Option<Frame>> {
        self.record.atlas.kept.last().map(|kept| kept.unpack()).transpose()
    }

    /// Finds the features of a frame at `pose`, and those of the nearest keyframe, with the same `options`.
    pub fn feature_view(
        &mut self,
        sighting: &Sighting,
        pose: &Pose,
        options: &Options,
    ) -> Result<FeatureView> {
        let started = Instant::now();
        let features = self.recogniser.features(&sighting.frame, options)?;
        let time_ms = started.elapsed().as_secs_f32() * 1e3;
        let nearest = self.fragment().and_then(|fragment| self.record.atlas.nearest_keyframe(fragment, pose));
        let (mut keyframe, mut matches) = (None, Vec::new());
        if let Some(index) = nearest {
            // Landmarks have short descriptors.
            let short = Options { extended: false, ..*options };
            let again =
                options.extended.then(|| self.recogniser.features(&sighting.frame, &short)).transpose()?;
            let own = sighting.sketch(again.as_ref().unwrap_or(&features));
            let key = self.sketch_with(index, sighting, &short)?;
            let found = self.recogniser.matches(&key, &own)?;
            matches.extend(found.indices.iter().zip(&found.pairs).map(|(&[a, b], pair)| {
                let agrees = found.key_from_view.is_some_and(|motion| rigid::agrees(&motion, pair));
                ([own.landmarks[a].pixel, key.landmarks[b].pixel], agrees)
            }));
            keyframe = self.picture(index)?.map(|picture| (index, picture));
        }
        let (frame, landmarks) = (sighting.frame.clone(), self.landmarks());
        Ok(FeatureView { frame, keypoints: features.keypoints, time_ms, keyframe, matches, landmarks })
    }

    fn sketch_with(&mut self, keyframe: usize, like: &Sighting, options: &Options) -> Result<Sketch> {
        if let Some((.., sketch)) =
            self.inspected.sketch.as_ref().filter(|made| (made.0, made.1) == (keyframe, *options))
        {
            return Ok(sketch.clone());
        }
        let kept = &self.record.atlas.kept[self.record.atlas.keyframes[keyframe].kept];
        // The mapping thread may not have come to this keyframe yet.
        let thumbnail = locked(&self.closer.knowledge.places)
            .sketch(keyframe)
            .map_or_else(|_| like.thumbnail.clone(), |own| own.thumbnail);
        let sighting = Sighting { frame: kept.unpack()?, later_from_now: kept.later_from_now, thumbnail };
        let sketch = sighting.sketch(&self.recogniser.features(&sighting.frame, options)?);
        self.inspected.sketch = Some((keyframe, *options, sketch.clone()));
        Ok(sketch)
    }

    fn landmarks(&self) -> Vec<[f32; 3]> {
        let (places, keyframes) = (locked(&self.closer.knowledge.places), &self.record.atlas.keyframes);
        let own = keyframes
            .iter()
            .zip(&places.shown_landmarks)
            .filter(|(keyframe, _)| Some(keyframe.fragment) == self.fragment());
        let each = MAX_SHOWN_LANDMARKS.div_ceil(keyframes.len().max(1));
        own.flat_map(|(keyframe, points)| {
            let pose = keyframe.pose.cast::<f32>();
            points.iter().take(each).map(move |&point| (pose * Point3::from(point)).into())
        })
        .collect()
    }
}
