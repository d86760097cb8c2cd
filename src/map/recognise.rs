//! Placing one view against another: features propose a motion, and the two thumbnails check and refine it.

use nalgebra::Vector3;

use super::appearance::Appearance;
use super::features::{Features, Matcher, Options, Surf};
use super::rigid::{self, Pair};
use crate::Result;
use crate::config::Settings;
use crate::geometry::Pose;
use crate::gpu::Gpu;
use crate::odometry::{Fit, Observation, PairAligner, Starts};

/// This many features of a keyframe are described. Some of them will have no depth.
const MAX_FEATURES: usize = 1000;
/// A colour image with more pixels than this is shrunk before SURF.
const MAX_PIXELS: usize = 600_000;
/// This many landmarks that agree are believed over the shape.
const MANY_LANDMARKS: usize = 30;

/// Where a view is relative to a keyframe, and the evidence.
#[derive(Clone, Debug)]
pub struct Link {
    pub key_from_view: Pose,
    pub fit: Fit,
    /// The landmarks that agree, each as the keyframe and then as the view saw it. It is empty if shape alone
    /// placed the view.
    pub pairs: Vec<Pair>,
}

impl Link {
    pub fn has_landmarks(&self) -> bool {
        self.pairs.len() >= rigid::MIN_INLIERS
    }

    /// Parts of one view are hidden from the other, so even a right link does not agree everywhere. Without
    /// landmarks, the shape must say it all.
    pub fn is_sound(&self) -> bool {
        let Fit { explained, agreement, similarity, open_directions, .. } = self.fit;
        if self.has_landmarks() {
            explained >= 0.15 && agreement >= 0.65 && similarity >= 0.5
        } else {
            explained >= 0.45 && agreement >= 0.85 && similarity >= 0.8 && open_directions == 0
        }
    }
}

/// Landmarks of a view and of a keyframe that look alike.
#[derive(Default)]
pub struct Matches {
    /// For each match, the index of the view's landmark and then that of the keyframe's.
    pub indices: Vec<[usize; 2]>,
    /// For each match, the keyframe's point and then the view's.
    pub pairs: Vec<Pair>,
    /// The motion that enough of them agree on.
    pub key_from_view: Option<Pose>,
}

/// Holds one thread's kernels, which are made when they are first needed.
pub struct Recogniser {
    gpu: Gpu,
    settings: Settings,
    surf: Option<Surf>,
    matcher: Option<Matcher>,
    aligner: Option<PairAligner>,
}

impl Recogniser {
    pub fn new(gpu: Gpu, settings: &Settings) -> Self {
        Self { gpu, settings: settings.clone(), surf: None, matcher: None, aligner: None }
    }

    /// There are no features if SURF is turned off or the frame has no colour.
    pub fn features(&mut self, observation: &Observation, options: &Options) -> Result<Features> {
        let Some(colour) = &observation.frame.colour else { return Ok(Features::default()) };
        if !self.settings.features.enabled {
            return Ok(Features::default());
        }
        let mut shrink = 1;
        while colour.image.pixels.len() > MAX_PIXELS * shrink * shrink {
            shrink += 1;
        }
        // The two cameras see much the same, so the depth's mask is stretched over the colour image. A landmark's
        // own depth is checked against the mask exactly, later.
        let still = observation.moving.as_ref().map(|mask| {
            mask.squares(observation.frame.depth.size()).map(|moves| !moves).stretched(colour.image.size)
        });
        let surf = match &mut self.surf {
            Some(surf) => surf,
            none => none.insert(Surf::new(&self.gpu)?),
        };
        surf.find(&colour.image, still.as_ref(), &Options { shrink, ..*options })
    }

    pub fn strongest_features(&mut self, observation: &Observation) -> Result<Features> {
        self.features(observation, &Options { most: MAX_FEATURES, ..(&self.settings.features).into() })
    }

    pub fn appearance(&mut self, observation: &Observation) -> Result<Appearance> {
        Ok(Appearance::new(observation, &self.strongest_features(observation)?))
    }

    /// The index of the view's feature and then the keyframe's, for each match. Each of the keyframe's is matched
    /// once at most, by the strongest of the view's that chose it.
    pub fn match_features(&mut self, key: &Features, view: &Features) -> Result<Vec<[usize; 2]>> {
        if key.keypoints.is_empty() || view.keypoints.is_empty() {
            return Ok(Vec::new());
        }
        let matcher = match &mut self.matcher {
            Some(matcher) => matcher,
            none => none.insert(Matcher::new(&self.gpu)?),
        };
        let mut is_taken = vec![false; key.keypoints.len()];
        let mut indices = Vec::new();
        for [in_view, in_key] in matcher.matches(view, key)? {
            if !is_taken[in_key] {
                is_taken[in_key] = true;
                indices.push([in_view, in_key]);
            }
        }
        Ok(indices)
    }

    pub fn matches(&mut self, key: &Appearance, view: &Appearance) -> Result<Matches> {
        let mut matches = Matches::default();
        if key.landmarks.is_empty() || view.landmarks.is_empty() {
            return Ok(matches);
        }
        matches.indices = self.match_features(&key.features(), &view.features())?;
        for &[in_view, in_key] in &matches.indices {
            let points = [key.landmarks[in_key].point, view.landmarks[in_view].point];
            matches.pairs.push(points.map(|point| Vector3::from(point).cast()));
        }
        matches.key_from_view = rigid::fit(&matches.pairs);
        Ok(matches)
    }

    /// Places the view by landmarks or, where they find nothing and there is a `guess`, by a search around that.
    pub fn link(&mut self, key: &Appearance, view: &Appearance, guess: Option<Pose>) -> Result<Option<Link>> {
        let matches = self.matches(key, view)?;
        let (start, starts, mut pairs) = match (matches.key_from_view, guess) {
            (Some(by_landmarks), _) => (by_landmarks, Starts::Given, matches.pairs),
            (None, Some(guess)) => (guess, Starts::Many, Vec::new()),
            (None, None) => return Ok(None),
        };
        let aligner = match &mut self.aligner {
            Some(aligner) if aligner.suits(&view.thumbnail) => aligner,
            other => other.insert(PairAligner::new(&self.gpu, &view.thumbnail, &self.settings)?),
        };
        let alignment = aligner.align(&key.thumbnail, &view.thumbnail, &start, starts)?;
        let agreeing = |pose: &Pose| pairs.iter().filter(|pair| rigid::agrees(pose, pair)).count();
        // Smooth shape lets a view slide off its landmarks, and still fit.
        let has_slid = agreeing(&start) >= MANY_LANDMARKS
            && 2 * agreeing(&alignment.world_from_camera) < agreeing(&start)
            && !view.thumbnail.colour_is_estimated;
        let key_from_view = if has_slid { start } else { alignment.world_from_camera };
        pairs.retain(|pair| rigid::agrees(&key_from_view, pair));
        Ok(Some(Link { key_from_view, fit: alignment.fit, pairs }))
    }
}
