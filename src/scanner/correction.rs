//! Replacing the volume when a loop has closed or two fragments have joined.

use std::time::Duration;

use super::Scanner;
use crate::Result;
use crate::map::{Correction, Refusion};
use crate::model::volume::Volume;

/// What a live scan spends on the new volume after each frame: a quarter of the time between two.
const LIVE_SLICE: Duration = Duration::from_millis(8);

impl Scanner {
    /// A recording is fused again within this frame, so that it repeats exactly. A live scan goes on with the
    /// old volume until the new one has caught up.
    pub(super) fn correct(&mut self, is_live: bool) -> Result<()> {
        self.has_news |= self.mapping.listen((!is_live).then_some(self.frames))?;
        if self.refusion.is_none()
            && std::mem::take(&mut self.has_news)
            && let Some(correction) = self.mapping.due_correction()
        {
            self.begin_refusion(correction, is_live)?;
        }
        self.advance_refusion(is_live.then_some(LIVE_SLICE))
    }

    /// Waits for loops that are still being looked for, and makes the correction that all of them call for.
    /// Call it before reading the results. Scanning can go on afterwards.
    pub fn finish(&mut self) -> Result<()> {
        self.advance_refusion(None)?;
        if let Some(correction) = self.mapping.last_correction()? {
            self.refuse(correction)?;
        }
        self.look_afresh()
    }

    /// Builds the model again from the kept frames, with another voxel.
    pub(crate) fn fuse_again(&mut self, voxel_m: f32) -> Result<()> {
        self.advance_refusion(None)?;
        let before = self.config.clone();
        self.config.set([format!("volume.voxel_m={voxel_m:?}")])?;
        self.refuse(Correction::default()).inspect_err(|_| self.config = before)?;
        self.mapping.voxel_m = voxel_m.into();
        self.look_afresh()
    }

    pub(super) fn refuse(&mut self, correction: Correction) -> Result<()> {
        self.begin_refusion(correction, false)?;
        self.advance_refusion(None)
    }

    fn look_afresh(&mut self) -> Result<()> {
        self.stages =
            self.stages.take().map(|mut stages| self.look(&mut stages).map(|()| stages)).transpose()?;
        Ok(())
    }

    /// The two volumes keep within one budget. Unless it must stay in use, the old one leaves the device.
    fn refusion_of(&mut self, step: usize, correction: Correction, is_live: bool) -> Result<Refusion> {
        let mut volume = Volume::new(&self.gpu, &self.config.settings, &self.store)?;
        if !is_live || !self.volume.has_room_for_another() {
            self.volume.blocks.page_out_all()?;
        }
        if is_live {
            volume.leave_room_for_another();
        }
        volume.share_budget_with(Some(&self.volume));
        Ok(Refusion::new(volume, &self.config.settings.sensor, correction, step))
    }

    fn begin_refusion(&mut self, correction: Correction, is_live: bool) -> Result<()> {
        let last = self.mapping.record.atlas.path.len().checked_sub(1);
        self.refusion = last.map(|last| self.refusion_of(last, correction, is_live)).transpose()?;
        Ok(())
    }

    /// A failure leaves the old volume and the old poses.
    pub(super) fn advance_refusion(&mut self, time: Option<Duration>) -> Result<()> {
        let Some(mut refusion) = self.refusion.take() else { return Ok(()) };
        self.volume.share_budget_with(None);
        if !refusion.advance(&self.mapping.record.atlas, time)? {
            self.volume.share_budget_with(Some(&refusion.volume));
            self.refusion = Some(refusion);
            return Ok(());
        }
        let new_from_old = self.mapping.apply(&refusion.correction);
        self.track.iter_mut().for_each(|track| track.shift(&new_from_old));
        (self.volume, self.corrections) = (refusion.volume, self.corrections + 1);
        self.volume.share_budget_with(None);
        Ok(())
    }

    /// Gives `read` the volume of a fragment, which is fused again if the camera is not in it.
    pub(super) fn with_volume<T>(
        &mut self,
        fragment: Option<usize>,
        read: impl FnOnce(&mut Volume) -> Result<T>,
    ) -> Result<T> {
        let atlas = &self.mapping.record.atlas;
        let step = atlas.path.iter().position(|step| Some(atlas.fragment_of(step)) == fragment);
        let Some(step) = step.filter(|_| fragment != self.mapping.fragment()) else {
            return read(&mut self.volume);
        };
        let mut refusion = self.refusion_of(step, Correction::default(), false)?;
        refusion.advance(&self.mapping.record.atlas, None)?;
        read(&mut refusion.volume)
    }
}
