//! The kernels and buffers of odometry, whose sizes depend on the source's calibration.

use super::alignment::Tracker;
use super::prepare::Preparer;
use crate::Result;
use crate::config::{SensorSettings, Settings};
use crate::geometry::{Calibration, Frame, SensorKind};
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
    kind: SensorKind,
    stages: Option<Stages>,
}

impl StageCache {
    pub fn new(gpu: &Gpu, settings: &Settings) -> Self {
        Self {
            gpu: gpu.clone(),
            settings: settings.clone(),
            effort: Effort::Full,
            kind: SensorKind::default(),
            stages: None,
        }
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

    /// The sensor's settings for frames from the present kind of camera.
    pub fn sensor(&self) -> SensorSettings {
        self.settings.sensor.for_kind(self.kind)
    }

    /// Fits the stages that there are to a frame, and returns false if new ones have to be made.
    pub fn adapt_to(&mut self, frame: &Frame) -> bool {
        let has_same_kind = std::mem::replace(&mut self.kind, frame.sensor) == frame.sensor;
        if has_same_kind
            && let Some(Stages { preparer, tracker }) = &mut self.stages
            && preparer.refocus(&frame.calibration)
        {
            tracker.refocus(&frame.calibration.depth);
            return true;
        }
        self.stages = None;
        false
    }

    pub fn for_frame(&mut self, frame: &Frame) -> Result<&mut Stages> {
        self.adapt_to(frame);
        match self.stages {
            Some(ref mut stages) => Ok(stages),
            None => Ok(self.stages.insert(self.make(&frame.calibration)?)),
        }
    }

    fn make(&self, calibration: &Calibration) -> Result<Stages> {
        let mut settings = Settings { sensor: self.sensor(), ..self.settings.clone() };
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
