//! Placing one view against another: features propose a motion, and the two thumbnails check and refine it.

use nalgebra::Vector3;

use super::rigid::{self, Pair};
use super::sketch::{Sighting, Sketch};
use crate::Result;
use crate::config::Settings;
use crate::geometry::{Frame, Pose};
use crate::gpu::Gpu;
use crate::map::features::{Features, Matcher, Options, Surf};
use crate::odometry::{Fit, PairAligner, Starts};

/// Features that are described; some of them have no depth.
const MAX_FEATURES: usize = 1000;
/// A larger colour image is shrunk to this before SURF.
const MAX_PIXELS: usize = 600_000;

/// Where a view is relative to a keyframe, and the evidence.
#[derive(Clone, Debug)]
pub struct Link {
    pub key_from_view: Pose,
    pub fit: Fit,
    /// The landmarks that agree, the keyframe's first. None if shape alone placed it.
    pub pairs: Vec<Pair>,
}

impl Link {
    /// Parts of one view are hidden from the other, so even a right link does not agree everywhere. Without
    /// landmarks, the shape must say it all.
    pub fn is_sound(&self) -> bool {
        let Fit { explained, agreement, similarity, open_directions, .. } = self.fit;
        if self.pairs.len() >= rigid::MIN_INLIERS {
            explained >= 0.15 && agreement >= 0.65 && similarity >= 0.5
        } else {
            explained >= 0.45 && agreement >= 0.85 && similarity >= 0.8 && open_directions == 0
        }
    }
}

/// Landmarks of a view and of a keyframe that look alike.
pub struct Matches {
    /// The view's, then the keyframe's.
    pub indices: Vec<[usize; 2]>,
    pub pairs: Vec<Pair>,
    pub key_from_view: Option<Pose>,
}

/// Kernels for one thread, made when first needed.
pub struct Recogniser {
    gpu: Gpu,
    settings: Settings,
    surf: Option<Surf>,
    matcher: Option<Matcher>,
    aligner: Option<PairAligner>,
}

/// What is in `slot`, made first if that is empty.
pub fn made<T>(slot: &mut Option<T>, make: impl FnOnce() -> Result<T>) -> Result<&mut T> {
    Ok(match slot {
        Some(value) => value,
        none => none.insert(make()?),
    })
}

impl Recogniser {
    pub fn new(gpu: Gpu, settings: &Settings) -> Self {
        Self { gpu, settings: settings.clone(), surf: None, matcher: None, aligner: None }
    }

    /// None if SURF is turned off or the frame has no colour.
    pub fn features(&mut self, frame: &Frame, options: &Options) -> Result<Features> {
        let Some(colour) = frame.colour.as_ref().filter(|_| self.settings.features.enabled) else {
            return Ok(Features::default());
        };
        let shrink =
            (1..).find(|factor| colour.image.pixels.len() <= MAX_PIXELS * factor * factor).unwrap_or(1);
        // The two cameras see much the same. A landmark's own depth is checked against the mask exactly.
        let still = frame
            .moving
            .as_ref()
            .map(|mask| mask.squares(frame.depth.size()).map(|moves| !moves).stretched(colour.image.size));
        made(&mut self.surf, || Surf::new(&self.gpu))?.find(
            &colour.image,
            still.as_ref(),
            &Options { shrink, ..*options },
        )
    }

    pub fn sketch(&mut self, sighting: &Sighting) -> Result<Sketch> {
        let options = Options { most: MAX_FEATURES, ..(&self.settings.features).into() };
        Ok(sighting.sketch(&self.features(&sighting.frame, &options)?))
    }

    pub fn matches(&mut self, key: &Sketch, view: &Sketch) -> Result<Matches> {
        let mut indices = Vec::new();
        if !key.landmarks.is_empty() && !view.landmarks.is_empty() {
            let matcher = made(&mut self.matcher, || Matcher::new(&self.gpu))?;
            let mut taken = vec![false; key.landmarks.len()];
            indices = matcher.matches(&view.features(), &key.features())?;
            indices.retain(|&[_, other]| !std::mem::replace(&mut taken[other], true));
        }
        let pair = |&[own, other]: &[usize; 2]| {
            [key.landmarks[other].point, view.landmarks[own].point].map(|point| Vector3::from(point).cast())
        };
        let pairs: Vec<Pair> = indices.iter().map(pair).collect();
        Ok(Matches { key_from_view: rigid::fit(&pairs), indices, pairs })
    }

    /// By landmarks, or where they find nothing and there is a `guess`, by a search around that.
    pub fn link(&mut self, key: &Sketch, view: &Sketch, guess: Option<Pose>) -> Result<Option<Link>> {
        let Matches { mut pairs, key_from_view, .. } = self.matches(key, view)?;
        let Some(start) = key_from_view.or(guess) else { return Ok(None) };
        let starts = key_from_view.map_or(Starts::Many, |_| Starts::Given);
        self.aligner.take_if(|aligner| !aligner.suits(&view.thumbnail));
        let aligner =
            made(&mut self.aligner, || PairAligner::new(&self.gpu, &view.thumbnail, &self.settings))?;
        let alignment = aligner.align(&key.thumbnail, &view.thumbnail, &start, starts)?;
        pairs.retain(|pair| key_from_view.is_some() && rigid::agrees(&alignment.world_from_camera, pair));
        Ok(Some(Link { key_from_view: alignment.world_from_camera, fit: alignment.fit, pairs }))
    }
}
