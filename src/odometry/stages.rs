//! The kernels and buffers of odometry, whose sizes depend on the source's calibration.

use super::alignment::Tracker;
use super::prepare::Preparer;
use crate::Result;
use crate::config::Settings;
use crate::geometry::Calibration;
use crate::gpu::Gpu;

/// Less effort never tracks a smaller image than this, which is 80x60.
const MIN_TRACKED_PIXELS: usize = 4800;

/// How much work a frame gets. Only a live scan in the window is given less than all.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Effort {
    #[default]
    Full,
    /// Frames are tracked at half the width.
    Reduced,
    /// Frames are tracked at half the width, and only every second one is fused.
    Least,
}

pub struct Stages {
    pub preparer: Preparer,
    pub tracker: Tracker,
}

/// Holds the stages for the last calibration, and makes others when that or the settings change.
pub struct StageCache {
    gpu: Gpu,
    settings: Settings,
    effort: Effort,
    stages: Option<Stages>,
}

impl StageCache {
    pub fn new(gpu: &Gpu, settings: &Settings) -> Self {
        Self { gpu: gpu.clone(), settings: settings.clone(), effort: Effort::Full, stages: None }
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn set_settings(&mut self, settings: &Settings) {
        if settings.tracking != self.settings.tracking {
            self.stages = None;
        }
        self.settings = settings.clone();
    }

    pub fn effort(&self) -> Effort {
        self.effort
    }

    pub fn set_effort(&mut self, effort: Effort) {
        self.effort = effort;
        self.stages = None;
    }

    /// The stages that the last frame went through, unless they have been dropped since.
    pub fn last_used(&mut self) -> Option<&mut Stages> {
        self.stages.as_mut()
    }

    pub fn suits(&self, calibration: &Calibration) -> bool {
        self.stages.as_ref().is_some_and(|stages| stages.preparer.calibration() == calibration)
    }

    pub fn for_camera(&mut self, calibration: &Calibration) -> Result<&mut Stages> {
        if !self.suits(calibration) {
            self.stages = None;
        }
        match self.stages {
            Some(ref mut stages) => Ok(stages),
            None => Ok(self.stages.insert(self.make(calibration)?)),
        }
    }

    fn make(&self, calibration: &Calibration) -> Result<Stages> {
        let mut settings = self.settings.clone();
        if self.effort != Effort::Full {
            let full_pixels = settings.tracking.max_pixels.min(calibration.depth.pixels());
            settings.tracking.max_pixels = (full_pixels / 4).max(MIN_TRACKED_PIXELS);
        }
        Ok(Stages {
            preparer: Preparer::new(&self.gpu, calibration, &settings.sensor)?,
            tracker: Tracker::new(&self.gpu, &calibration.depth, calibration.colour.as_ref(), &settings)?,
        })
    }
}
