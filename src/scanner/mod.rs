//! The engine: one frame, start to end. The window and the command line both drive it.

mod results;
#[cfg(test)]
mod tests;
mod timing;

use nalgebra::{UnitQuaternion, Vector3};

use crate::config::Settings;
use crate::geometry::{Calibration, Frame, Pose};
use crate::gpu::{Gpu, choose_device};
use crate::prepare::Preparer;
use crate::tracking::{Fit, Track, Tracker, Verdict};
use crate::volume::{View, Volume};
use crate::{Config, Grade, Result, StampedPose, Surface};
pub(crate) use results::Run;
pub(crate) use timing::Spread;
use timing::Stopwatch;

/// A model is started only from a frame with depth in this share of its pixels, so that it can be tracked.
const MIN_STARTING_SHARE: f64 = 0.05;

/// Tracks frames and fuses them into a model on one OpenCL device. It stays on the thread that made it.
pub struct Scanner {
    pub(crate) gpu: Gpu,
    pub(crate) volume: Volume,
    pub(crate) stopwatch: Stopwatch,
    /// How well the last frame fitted.
    pub(crate) fit: Fit,
    /// `None` until a frame has started the model.
    pub(crate) track: Option<Track>,
    settings: Settings,
    stages: Option<Stages>,
}

/// The parts whose buffers depend on the source's calibration.
struct Stages {
    preparer: Preparer,
    tracker: Tracker,
}

impl Scanner {
    /// Opens the device that `config` names, or the best one, with an empty model.
    pub fn new(config: &Config) -> Result<Self> {
        Self::on(Gpu::open(choose_device(&config.settings.device.name)?)?, &config.settings)
    }

    pub(crate) fn on(gpu: Gpu, settings: &Settings) -> Result<Self> {
        Ok(Self {
            volume: Volume::new(&gpu, &settings.volume, &settings.sensor)?,
            stopwatch: Stopwatch::new(&gpu),
            fit: Fit::default(),
            track: None,
            settings: settings.clone(),
            stages: None,
            gpu,
        })
    }

    /// Finds the frame's pose and, if that is good, fuses it. Losing track is a [`Grade`], not an error.
    pub fn process(&mut self, frame: &Frame) -> Result<Grade> {
        let mut stages = self.take_stages(&frame.calibration)?;
        self.stopwatch.start();
        let verdict = self.run(&mut stages, frame);
        self.stages = Some(stages);
        self.stopwatch.stop()?;
        Ok(match verdict? {
            Verdict::Fuse => Grade::Good,
            Verdict::Follow => Grade::Poor,
            Verdict::Lost => Grade::Lost,
        })
    }

    fn run(&mut self, Stages { preparer, tracker }: &mut Stages, frame: &Frame) -> Result<Verdict> {
        preparer.prepare(frame, &self.motion_until_colour(frame))?;
        self.stopwatch.lap("prepare")?;

        let (track, verdict) = match &mut self.track {
            Some(track) => {
                let alignment = tracker.align(&preparer.prepared, &track.motion.predict(frame.stamp_s))?;
                self.fit = alignment.fit;
                let verdict = track.judge(&alignment, frame.stamp_s);
                (track, verdict)
            }
            None if can_start_from(frame, &self.settings) => {
                (self.track.insert(Track::starting_at(upright(frame), frame.stamp_s)), Verdict::Fuse)
            }
            None => return Ok(Verdict::Lost),
        };
        self.stopwatch.lap("track")?;

        if verdict == Verdict::Fuse {
            self.volume.integrate(&preparer.prepared, &track.motion.pose)?;
            self.stopwatch.lap("integrate")?;
        }
        tracker.look_from(&mut self.volume, &track.motion.pose)?;
        self.stopwatch.lap("raycast")?;
        Ok(verdict)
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
        let preparer = Preparer::new(&self.gpu, calibration, &self.settings.sensor)?;
        let mut tracker = Tracker::new(&self.gpu, calibration, &self.settings)?;
        if let Some(track) = &self.track {
            tracker.look_from(&mut self.volume, &track.motion.pose)?;
        }
        Ok(Stages { preparer, tracker })
    }

    /// The pose of every tracked frame so far.
    pub fn trajectory(&self) -> &[StampedPose] {
        self.track.as_ref().map_or(&[], |track| &track.poses)
    }

    /// The model as a mesh with shared vertices.
    pub fn mesh(&self) -> Result<Surface> {
        self.volume.mesh()
    }

    /// The model as oriented points, about one for each voxel of surface.
    pub fn cloud(&self) -> Result<Surface> {
        self.volume.cloud()
    }

    /// Clears the model and the trajectory.
    pub fn reset(&mut self) -> Result<()> {
        (self.track, self.fit) = (None, Fit::default());
        self.stopwatch.frames_ms.clear();
        self.volume.clear()
    }

    /// The model from the last known pose, at the depth image's size or the smaller one that is tracked.
    pub(crate) fn view(&mut self, full_size: bool) -> Result<Option<View>> {
        let (Some(stages), Some(track)) = (&self.stages, &self.track) else { return Ok(None) };
        let camera = if full_size { &stages.preparer.prepared.camera } else { stages.tracker.camera() };
        self.volume.view(camera, &track.motion.pose).map(Some)
    }
}

fn can_start_from(frame: &Frame, settings: &Settings) -> bool {
    let (pixels, range) =
        (frame.calibration.depth.pixels(), settings.sensor.min_depth_m..=settings.sensor.max_depth_m);
    let usable = (0..pixels).filter_map(|index| frame.depth_m(index)).filter(|z| range.contains(z)).count();
    usable as f64 >= MIN_STARTING_SHARE * pixels as f64
}

/// The first pose: at the origin, turned so that gravity, if it is known, is the world's +y.
fn upright(frame: &Frame) -> Pose {
    let turn = frame.down.map_or(UnitQuaternion::identity(), |down| {
        UnitQuaternion::rotation_between(&down, &Vector3::y())
            .unwrap_or_else(|| UnitQuaternion::from_axis_angle(&Vector3::z_axis(), std::f64::consts::PI))
    });
    Pose::from_parts(Default::default(), turn)
}
