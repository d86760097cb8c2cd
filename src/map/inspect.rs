//! What the viewer shows of the map. None of it changes the scan.

use std::sync::{Arc, Mutex};
use std::time::Instant;

use nalgebra::Point3;

use super::appearance::Appearance;
use super::atlas::Atlas;
use super::features::{Keypoint, Options};
use super::places::Places;
use super::recognise::Recogniser;
use super::rigid;
use crate::Result;
use crate::geometry::{Frame, Image, Pose};
use crate::odometry::Observation;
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
    /// The nearest keyframe's number and colour image.
    pub keyframe: Option<(usize, Picture)>,
    /// A pixel of the frame, one of the keyframe, and whether they agree with one rigid motion.
    pub matches: Vec<([[f32; 2]; 2], bool)>,
    /// Landmarks of the current fragment's keyframes, in the world.
    pub landmarks: Vec<[f32; 3]>,
}

/// The current fragment's path and loops.
#[derive(Clone, Default)]
pub struct Outline {
    pub path: Vec<[f32; 3]>,
    pub loops: Vec<[[f32; 3]; 2]>,
    /// How many fragments are not joined to it.
    pub other_fragments: usize,
    /// Its world's y axis is gravity.
    pub is_upright: bool,
    /// The index of each keyframe in the whole scan's path.
    pub keyframe_steps: Vec<usize>,
    /// The index in the whole scan's path of each keyframe that closed a loop.
    pub loop_steps: Vec<usize>,
}

impl Outline {
    pub(super) fn new(atlas: &Atlas, loops: &[[usize; 2]]) -> Self {
        let Some(fragment) = atlas.current_fragment() else { return Self::default() };
        let keyframes = &atlas.keyframes;
        let position = |pose: &Pose| pose.translation.vector.cast::<f32>().into();
        let own_steps = atlas.path.iter().filter(|step| atlas.fragment_of(step) == fragment);
        let own_loops = loops.iter().filter(|ends| keyframes[ends[0]].fragment == fragment);
        let fragments = (0..keyframes.len()).filter(|&index| keyframes[index].fragment == index).count();
        Self {
            path: own_steps.map(|step| position(&step.pose)).collect(),
            loops: own_loops.map(|ends| ends.map(|end| position(&keyframes[end].pose))).collect(),
            other_fragments: fragments.saturating_sub(1),
            is_upright: keyframes[fragment].is_upright,
            keyframe_steps: (0..keyframes.len()).map(|keyframe| atlas.step_of(keyframe)).collect(),
            loop_steps: loops.iter().map(|ends| atlas.step_of(ends[0].max(ends[1]))).collect(),
        }
    }
}

/// A keyframe with its features found as the user has asked.
struct Inspected {
    keyframe: usize,
    options: Options,
    appearance: Appearance,
    picture: Option<Picture>,
}

/// Remembers the keyframe that was last looked at, so that it is decoded once.
#[derive(Default)]
pub struct Inspector(Option<Inspected>);

impl Inspector {
    pub fn feature_view(
        &mut self,
        atlas: &Atlas,
        places: &Mutex<Places>,
        recogniser: &mut Recogniser,
        observation: &Observation,
        pose: &Pose,
        options: &Options,
    ) -> Result<FeatureView> {
        let started = Instant::now();
        let mut features = recogniser.features(observation, options)?;
        let mut view = FeatureView {
            time_ms: started.elapsed().as_secs_f32() * 1e3,
            frame: observation.frame.clone(),
            keypoints: features.keypoints.clone(),
            keyframe: None,
            matches: Vec::new(),
            landmarks: shown_landmarks(atlas, &locked(places)),
        };
        let nearest = atlas.current_fragment().and_then(|fragment| atlas.nearest_keyframe(fragment, pose));
        let Some(keyframe) = nearest else { return Ok(view) };

        // Landmarks have short descriptors.
        let short = Options { extended: false, ..*options };
        if options.extended {
            features = recogniser.features(observation, &short)?;
        }
        let own = Appearance::new(observation, &features);
        let key = match &mut self.0 {
            Some(last) if last.keyframe == keyframe && last.options == short => last,
            other => other.insert(inspect(atlas, places, recogniser, keyframe, observation, short)?),
        };
        let found = recogniser.matches(&key.appearance, &own)?;
        for (&[in_own, in_key], pair) in found.indices.iter().zip(&found.pairs) {
            let agrees = found.key_from_view.is_some_and(|motion| rigid::agrees(&motion, pair));
            view.matches
                .push(([own.landmarks[in_own].pixel, key.appearance.landmarks[in_key].pixel], agrees));
        }
        view.keyframe = key.picture.clone().map(|picture| (keyframe, picture));
        Ok(view)
    }
}

fn inspect(
    atlas: &Atlas,
    places: &Mutex<Places>,
    recogniser: &mut Recogniser,
    keyframe: usize,
    near: &Observation,
    options: Options,
) -> Result<Inspected> {
    let packed = &atlas.kept[atlas.keyframes[keyframe].kept].frame;
    // The mapping thread may not have come to this keyframe yet. Then the thumbnail of the view near it serves.
    let thumbnail = match locked(places).appearance(keyframe) {
        Ok(stored) => stored.thumbnail,
        Err(_) => near.thumbnail.clone(),
    };
    let frame = packed.unpack()?;
    let picture = frame.colour.as_ref().map(|colour| Arc::new(colour.image.clone()));
    let observation = Observation {
        frame,
        later_from_now: packed.later_from_now,
        moving: packed.moving.clone(),
        thumbnail,
    };
    let appearance = Appearance::new(&observation, &recogniser.features(&observation, &options)?);
    Ok(Inspected { keyframe, options, appearance, picture })
}

fn shown_landmarks(atlas: &Atlas, places: &Places) -> Vec<[f32; 3]> {
    let each = MAX_SHOWN_LANDMARKS.div_ceil(atlas.keyframes.len().max(1));
    let mut shown = Vec::new();
    for (keyframe, points) in atlas.keyframes.iter().zip(places.shown_landmarks()) {
        if Some(keyframe.fragment) == atlas.current_fragment() {
            let pose = keyframe.pose.cast::<f32>();
            shown.extend(points.iter().take(each).map(|&point| <[f32; 3]>::from(pose * Point3::from(point))));
        }
    }
    shown
}
