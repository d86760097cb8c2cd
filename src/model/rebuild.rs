//! Reintegration: fusing kept frames into a new model. A capped weight cannot be taken back out of a voxel, so a
//! model whose poses have been corrected is replaced, not mended.

use std::time::{Duration, Instant};

use super::owner::Model;
use crate::config::{SensorSettings, Settings};
use crate::geometry::Frame;
use crate::odometry::prepare::Preparer;
use crate::packed::PosedFrame;
use crate::schedule::Schedule;
use crate::threads::{InOrder, spare_cores};
use crate::{Result, progress};

/// What a live scan spends on the new model after a frame, unless it is late.
const LIVE_SLICE: Duration = Duration::from_millis(12);
/// A scan that stays late must still come to an end. So beyond a backlog of this many frames, it fuses those that it
/// adds, and one more in every few turns.
const MAX_BACKLOG: usize = 120;
const LATE_TURNS_A_FRAME: usize = 4;

/// How much of a rebuild is done at once.
#[derive(Clone, Copy, PartialEq)]
pub enum Turn {
    Whole,
    Slice,
    /// This is for a live scan that is behind its camera.
    Least,
}

/// A model that is being made to replace another.
pub struct Rebuild {
    model: Model,
    /// The sensor's settings for new frames, which the model gets back at the end.
    new_sensor: SensorSettings,
    /// The settings that the last kept frame was taken with, and those that it was fused with.
    taken_with: SensorSettings,
    sensor: SensorSettings,
    preparer: Option<Preparer>,
    /// Frames that have not been handed to the decoders yet.
    waiting: Vec<PosedFrame>,
    decoded: Option<InOrder<(PosedFrame, Frame)>>,
    added: usize,
    fused: usize,
    /// How many frames were there at the first turn, and how many turns there have been.
    first_added: usize,
    turns: usize,
}

impl Rebuild {
    pub fn begin(old: &mut Model, settings: &Settings, schedule: Schedule) -> Result<Self> {
        Ok(Self {
            model: old.successor(settings, schedule)?,
            new_sensor: old.sensor(),
            taken_with: settings.sensor,
            sensor: settings.sensor,
            preparer: None,
            waiting: Vec::new(),
            decoded: None,
            added: 0,
            fused: 0,
            first_added: 0,
            turns: 0,
        })
    }

    pub fn add(&mut self, frames: Vec<PosedFrame>) {
        self.added += frames.len();
        self.waiting.extend(frames);
    }

    /// Fuses frames that were added. Returns whether all are in.
    /// Until then, `old` keeps out of the device memory that the new model has taken.
    pub fn advance(&mut self, old: &mut Model, turn: Turn) -> Result<bool> {
        old.share_budget_with(None);
        if self.turns == 0 {
            self.first_added = self.added;
        }
        self.turns += 1;
        let due =
            (self.added - self.first_added + self.turns / LATE_TURNS_A_FRAME).saturating_sub(MAX_BACKLOG);
        let started = Instant::now();
        while turn == Turn::Whole
            || self.fused < due
            || (turn == Turn::Slice && started.elapsed() < LIVE_SLICE)
        {
            match self.decoded.as_mut().and_then(Iterator::next) {
                Some(decoded) => {
                    let (posed, frame) = decoded?;
                    progress::reached(self.fused, self.added)?;
                    self.fuse(&posed, &frame)?;
                }
                None if self.waiting.is_empty() => return Ok(true),
                None => self.decode_waiting()?,
            }
        }
        old.share_budget_with(Some(&self.model));
        Ok(false)
    }

    /// The new model, for use beside the old one, whose share of the device's memory it keeps out of.
    pub fn model(&mut self) -> &mut Model {
        &mut self.model
    }

    pub fn replace(mut self, old: &mut Model) {
        if self.taken_with != self.new_sensor {
            self.model.set_sensor(self.new_sensor);
        }
        *old = self.model;
        old.share_budget_with(None);
    }

    fn decode_waiting(&mut self) -> Result<()> {
        let frames = std::mem::take(&mut self.waiting);
        let count = frames.len();
        let decode = move |index: usize| Ok((frames[index].clone(), frames[index].frame.unpack()?));
        self.decoded = Some(InOrder::start("decoder", count, spare_cores().min(count), decode)?);
        Ok(())
    }

    fn fuse(&mut self, posed: &PosedFrame, frame: &Frame) -> Result<()> {
        if posed.frame.sensor != self.taken_with {
            self.taken_with = posed.frame.sensor;
            self.sensor = self.model.set_sensor(self.taken_with);
            self.preparer = None;
        }
        if !self.preparer.as_mut().is_some_and(|preparer| preparer.refocus(&frame.calibration)) {
            self.preparer = None;
        }
        let preparer = match &mut self.preparer {
            Some(preparer) => preparer,
            none => none.insert(Preparer::new(self.model.gpu(), &frame.calibration, &self.sensor)?),
        };
        let pose = &posed.world_from_camera;
        preparer.limit(self.sensor.max_depth_m, self.model.object().as_ref(), pose);
        preparer.prepare(frame, &posed.frame.later_from_now)?;
        if let Some(mask) = &posed.frame.moving {
            preparer.hide(mask)?;
        }
        self.fused += 1;
        self.model.fuse_kept(&preparer.prepared, pose, posed.stamp_s, posed.repeats)
    }
}
