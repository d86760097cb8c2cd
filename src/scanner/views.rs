//! What the viewer can ask of a scanner between frames.

use super::{Effort, Scanner};
use crate::config::Key;
use crate::geometry::{Intrinsics, Pose};
use crate::map::features::Options;
use crate::map::{FeatureView, Sighting};
use crate::model::evidence::Overlay;
use crate::model::volume::View;
use crate::{Config, Frame, Result};

impl Scanner {
    pub(crate) fn view(&mut self, camera: &Intrinsics, pose: &Pose, overlay: Overlay) -> Result<View> {
        let mut view = self.volume.view(camera, pose)?;
        self.volume.paint_view(&mut view, overlay).map(|()| view)
    }

    /// `frame` was scanned at `pose`.
    pub(crate) fn feature_view(
        &mut self,
        frame: &Frame,
        pose: &Pose,
        options: &Options,
    ) -> Result<Option<FeatureView>> {
        let Some(stages) = &self.stages else { return Ok(None) };
        let (later_from_now, thumbnail) =
            (self.motion_until_colour(frame), stages.tracker.thumbnail_reader().read()?);
        let sighting = Sighting { frame: frame.clone(), later_from_now, thumbnail };
        self.mapping.feature_view(&sighting, pose, options).map(Some)
    }

    pub(crate) fn set_effort(&mut self, effort: Effort) {
        (self.effort, self.stages) = (effort, None);
    }

    /// Takes on those of the settings that can change during a scan.
    pub(crate) fn adjust(&mut self, config: &Config) -> Result<()> {
        let (keys, before) = (Key::all(), self.config.settings.tracking);
        self.config.copy(config, keys.iter().filter(|key| key.is_live()).map(|key| key.name.as_str()))?;
        self.volume.ignores_moving = self.config.settings.ignores_moving();
        self.stages.take_if(|_| before != self.config.settings.tracking);
        Ok(())
    }
}
