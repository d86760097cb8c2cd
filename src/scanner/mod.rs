//! The engine: one frame, start to end. The window and the command line both drive it.

mod container;
mod correction;
mod export;
#[cfg(test)]
mod mapping_tests;
#[cfg(test)]
mod moving_tests;
mod recovery;
mod results;
mod saving;
#[cfg(test)]
mod saving_tests;
#[cfg(test)]
mod tests;
mod timing;
mod views;

use std::sync::Arc;

use nalgebra::Vector3;

use crate::geometry::{Calibration, Frame, Mask, ObjectBox, Pose};
use crate::gpu::{Gpu, choose_device};
use crate::map::{Mapping, Refusion};
use crate::model::volume::Volume;
use crate::odometry::prepare::Preparer;
use crate::odometry::{Fit, Track, Tracker, Verdict};
use crate::store::Store;
use crate::{Config, Grade, Result, StampedPose, Surface};
pub(crate) use container::{is_scan, refuse_other_file};
pub(crate) use export::Export;
use recovery::Placed;
pub(crate) use results::{Run, result_files};
pub(crate) use saving::Backup;
use timing::Stopwatch;
pub(crate) use timing::{STAGES, Spread};

const MIN_TRACKED_PIXELS: usize = 4800;

/// Tracks frames and fuses them into a model on one OpenCL device.
///
/// If the camera is lost and carries on somewhere unseen, the scan has several fragments until they overlap.
/// The results here are those of the largest.
pub struct Scanner {
    pub(crate) gpu: Gpu,
    pub(crate) volume: Volume,
    pub(crate) mapping: Mapping,
    pub(crate) stopwatch: Stopwatch,
    pub(crate) store: Store,
    /// How well the last frame fitted.
    pub(crate) fit: Fit,
    /// What was moving in it.
    pub(crate) moving: Option<Arc<Mask>>,
    /// `None` until a frame has started the model.
    pub(crate) track: Option<Track>,
    /// The volume that will replace `volume`.
    pub(crate) refusion: Option<Refusion>,
    /// Times that it has been replaced, and that tracking came back after being lost.
    pub(crate) corrections: usize,
    recoveries: usize,
    /// Mapping has a solution that has not been considered.
    has_news: bool,
    pub(crate) config: Config,
    /// Frames given to it, those before it was saved included.
    pub(crate) frames: usize,
    pub(crate) effort: Effort,
    stages: Option<Stages>,
}

/// How much work a frame gets. Only a live scan in the window is given less than all.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Effort {
    #[default]
    Full,
    /// Tracked at half the width.
    Reduced,
    /// That, and only every second frame is fused.
    Least,
}

/// The parts whose buffers depend on the source's calibration.
struct Stages {
    preparer: Preparer,
    tracker: Tracker,
}

impl Scanner {
    /// Opens the device that `config` names, or the best one, with an empty model.
    pub fn new(config: &Config) -> Result<Self> {
        Self::on(Gpu::open(choose_device(&config.settings.device.name)?)?, config)
    }

    pub(crate) fn on(gpu: Gpu, config: &Config) -> Result<Self> {
        let settings = &config.settings;
        let store = Store::new(settings.mapping.memory_mb);
        Ok(Self {
            volume: Volume::new(&gpu, settings, &store)?,
            mapping: Mapping::new(&gpu, settings, &store)?,
            stopwatch: Stopwatch::new(&gpu),
            fit: Fit::default(),
            moving: None,
            track: None,
            refusion: None,
            corrections: 0,
            recoveries: 0,
            has_news: false,
            config: config.clone(),
            frames: 0,
            effort: Effort::Full,
            stages: None,
            store,
            gpu,
        })
    }

    /// Finds the frame's pose and, if that is good, fuses it. Losing track is a [`Grade`], not an error.
    pub fn process(&mut self, frame: &Frame) -> Result<Grade> {
        let mut stages = self.take_stages(&frame.calibration)?;
        self.stopwatch.start();
        let mut frame = frame.clone();
        let placed = self.run(&mut stages, &mut frame);
        self.moving = frame.moving;
        self.stages = Some(stages);
        self.frames += 1;
        self.stopwatch.stop();
        Ok(match placed? {
            Placed::First | Placed::Judged(Verdict::Fuse) => Grade::Good,
            Placed::Judged(Verdict::Follow) => Grade::Poor,
            Placed::Judged(Verdict::Lost) => Grade::Lost,
        })
    }

    fn run(&mut self, stages: &mut Stages, frame: &mut Frame) -> Result<Placed> {
        let later_from_now = self.motion_until_colour(frame);
        self.set_limits(&mut stages.preparer, frame);
        stages.preparer.prepare(frame, &later_from_now)?;
        self.stopwatch.lap("prepare")?;

        let placed = self.place(stages, frame, later_from_now)?;
        self.stopwatch.lap("track")?;

        let rests = self.effort == Effort::Least && self.frames % 2 == 1;
        let fuses = placed == Placed::First || (placed == Placed::Judged(Verdict::Fuse) && !rests);
        if let Some(track) = self.track.as_ref().filter(|_| fuses) {
            self.volume.integrate(&stages.preparer.prepared, &track.motion.pose, 1)?;
            self.stopwatch.lap("integrate")?;
        }
        if fuses && placed != Placed::First {
            let now = self.frames;
            self.mapping.fused(frame, later_from_now, now, || stages.tracker.thumbnail_reader().read())?;
        }
        (!rests).then(|| self.correct(frame.is_live)).transpose()?;
        self.stopwatch.lap("map")?;

        match (&self.track, &placed) {
            (_, Placed::Judged(Verdict::Fuse)) if !fuses => {}
            (Some(track), _) if fuses => {
                stages.tracker.look_from_frame(&mut self.volume, &track.motion.pose)?
            }
            _ => self.look(stages)?,
        }
        self.gpu.finish()?;
        self.stopwatch.lap("raycast")?;

        // The device works through this while the next frame is copied to it.
        if let Some(track) = self.track.as_ref().filter(|_| fuses) {
            self.volume.observe(&stages.preparer.prepared, &track.motion.pose, frame.stamp_s, 1)?;
            self.gpu.flush()?;
            self.stopwatch.lap("evidence")?;
        }
        Ok(placed)
    }

    /// In object mode, the first frame with depth places the box.
    fn set_limits(&mut self, preparer: &mut Preparer, frame: &Frame) {
        if frame.is_live {
            self.volume.leave_room_for_another();
        }
        let pose =
            self.track.as_ref().map_or(recovery::upright(frame), |track| track.motion.predict(frame.stamp_s));
        let (settings, object) = (&self.config.settings.object, &mut self.mapping.record.atlas.object);
        if settings.enabled && self.track.is_none() {
            *object = ObjectBox::in_front_of(
                frame,
                &pose,
                Vector3::from_row_slice(&settings.size_m),
                settings.distance_m,
            );
        }
        preparer.limit(self.volume.range_m(), object.as_ref(), &pose);
    }

    /// Raycasts the model that the next frame is aligned to.
    fn look(&mut self, stages: &mut Stages) -> Result<()> {
        self.track
            .as_ref()
            .map_or(Ok(()), |track| stages.tracker.look_from(&mut self.volume, &track.motion.pose))
    }

    /// The camera when it took the colour image from the camera when it took the depth image.
    fn motion_until_colour(&self, frame: &Frame) -> Pose {
        match (&self.track, &frame.colour) {
            (Some(track), Some(colour)) => track.motion.over(colour.stamp_s - frame.stamp_s).inverse(),
            _ => Pose::identity(),
        }
    }

    fn take_stages(&mut self, calibration: &Calibration) -> Result<Stages> {
        if let Some(stages) = self.stages.take().filter(|stages| stages.preparer.calibration() == calibration)
        {
            return Ok(stages);
        }
        let mut settings = self.config.settings.clone();
        if self.effort != Effort::Full {
            settings.tracking.max_pixels =
                (settings.tracking.max_pixels.min(calibration.depth.pixels()) / 4).max(MIN_TRACKED_PIXELS);
        }
        let mut stages = Stages {
            preparer: Preparer::new(&self.gpu, calibration, &self.config.settings.sensor)?,
            tracker: Tracker::new(&self.gpu, &calibration.depth, calibration.colour.as_ref(), &settings)?,
        };
        self.look(&mut stages)?;
        Ok(stages)
    }

    fn largest_fragment(&self) -> Option<usize> {
        self.mapping.record.atlas.fragments().first().copied()
    }

    /// The pose of every tracked frame so far. Closing a loop changes earlier ones.
    pub fn trajectory(&self) -> Vec<StampedPose> {
        self.largest_fragment()
            .map(|fragment| self.mapping.record.atlas.trajectory(fragment))
            .unwrap_or_default()
    }

    /// The model as a mesh with shared vertices.
    pub fn mesh(&mut self) -> Result<Surface> {
        self.with_volume(self.largest_fragment(), |volume| volume.mesh())
    }

    /// The model as oriented points, about one for each voxel of surface.
    pub fn cloud(&mut self) -> Result<Surface> {
        self.with_volume(self.largest_fragment(), |volume| volume.cloud())
    }

    /// Clears the model and the trajectory.
    pub(crate) fn reset(&mut self) -> Result<()> {
        *self = Self { stages: self.stages.take(), ..Self::on(self.gpu.clone(), &self.config)? };
        Ok(())
    }
}
