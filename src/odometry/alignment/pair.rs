//! Aligning two small views to each other, with no model between them.

use super::{Alignment, Starts, Thumbnail, Tracker};
use crate::Result;
use crate::config::Settings;
use crate::geometry::{ColourCamera, Pose};
use crate::gpu::{Buffer, Gpu};

/// Aligns the thumbnails of one camera to those of any camera.
pub struct PairAligner {
    tracker: Tracker,
    shades: Buffer<[f32; 2]>,
    colour_is_estimated: bool,
}

impl PairAligner {
    /// Makes an aligner for live views from the same camera as `like`.
    pub fn new(gpu: &Gpu, like: &Thumbnail, settings: &Settings) -> Result<Self> {
        let Thumbnail { camera, colour_is_estimated, .. } = *like;
        let mut settings = settings.clone();
        settings.tracking.max_pixels = camera.pixels();
        let colour = ColourCamera { estimated: colour_is_estimated, ..ColourCamera::coincident(camera) };
        Ok(Self {
            tracker: Tracker::new(gpu, &camera, Some(&colour), &settings)?,
            shades: Buffer::undefined(gpu, camera.pixels())?,
            colour_is_estimated,
        })
    }

    /// Tells whether `live` is from the camera that the aligner was made for, at any focus.
    pub fn suits(&self, live: &Thumbnail) -> bool {
        self.tracker.camera().size() == live.camera.size()
            && self.colour_is_estimated == live.colour_is_estimated
    }

    /// Aligns `live` to `model`. The world of the guess and of the result is the camera of `model`.
    pub fn align(
        &mut self,
        model: &Thumbnail,
        live: &Thumbnail,
        guess: &Pose,
        starts: Starts,
    ) -> Result<Alignment> {
        self.tracker.refocus(&live.camera);
        self.tracker.look_at_thumbnail(model, live.camera.size())?;
        self.shades.write(&live.pixels)?;
        self.tracker.take_shades(&self.shades, live.camera.width)?;
        self.tracker.align_from(guess, starts)
    }
}
