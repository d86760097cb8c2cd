//! A frame as the engine sees it: on the device, cut to the model's limits, and with what moves masked.

use std::sync::Arc;

use super::alignment::{Thumbnail, ThumbnailReader};
use super::prepare::Prepared;
use crate::Result;
use crate::config::SensorSettings;
use crate::geometry::{Frame, Mask, ObjectBox, Pose};

/// The part of space that the model takes depth from.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub range_m: f32,
    pub object: Option<ObjectBox>,
}

/// The frame that is being scanned. Its images are on the device until the next frame is prepared.
pub struct View {
    pub frame: Frame,
    /// How many frames the scan was given before this one.
    pub number: usize,
    pub images: Prepared,
    pub limits: Limits,
    pub sensor: SensorSettings,
    /// The camera when it took the colour image from the camera when it took the depth image.
    pub later_from_now: Pose,
    /// The part of the frame that was found to be moving while it was placed.
    pub moving: Option<Arc<Mask>>,
    pub(super) thumbnail: ThumbnailReader,
}

/// A view in host memory, which can be kept and sent to another thread.
#[derive(Clone)]
pub struct Observation {
    pub frame: Frame,
    pub later_from_now: Pose,
    pub moving: Option<Arc<Mask>>,
    pub thumbnail: Thumbnail,
}

impl View {
    /// Reads the thumbnail back from the device, so it is worth calling only for the few frames that need it.
    pub fn observation(&self) -> Result<Observation> {
        Ok(Observation { thumbnail: self.thumbnail.read()?, ..self.observation_without_thumbnail() })
    }

    /// This costs nothing. The thumbnail has no pixels.
    pub fn observation_without_thumbnail(&self) -> Observation {
        Observation {
            frame: self.frame.clone(),
            later_from_now: self.later_from_now,
            moving: self.moving.clone(),
            thumbnail: Thumbnail {
                camera: self.images.camera,
                pixels: Vec::new(),
                colour_is_estimated: false,
            },
        }
    }
}
