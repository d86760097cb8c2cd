//! What the viewer can ask of a scanner between frames.

use super::Scanner;
use crate::evidence::Overlay;
use crate::features::Options;
use crate::mapping::{FeatureView, Sighting};
use crate::volume::View;
use crate::{Frame, Result};

impl Scanner {
    /// The model from the last known pose, at the depth image's size or the smaller one that is tracked.
    pub(crate) fn view(&mut self, full_size: bool, overlay: Overlay) -> Result<Option<View>> {
        let (Some(stages), Some(track)) = (&self.stages, &self.track) else { return Ok(None) };
        let camera = if full_size { &stages.preparer.prepared.camera } else { stages.tracker.camera() };
        let mut view = self.volume.view(camera, &track.motion.pose)?;
        self.volume.paint_view(&mut view, overlay).map(|()| Some(view))
    }

    /// `frame` is the last that was scanned.
    pub(crate) fn feature_view(&mut self, frame: &Frame, options: &Options) -> Result<Option<FeatureView>> {
        let (Some(stages), Some(track)) = (&self.stages, &self.track) else { return Ok(None) };
        let (later_from_now, thumbnail) = (self.motion_until_colour(frame), stages.tracker.thumbnail()?);
        let sighting = Sighting { frame: frame.clone(), later_from_now, thumbnail };
        self.mapping.feature_view(&sighting, &track.motion.pose, options).map(Some)
    }
}
