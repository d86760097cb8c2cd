//! Where frames come from. Units and conventions are settled here, once.
//!
//! `formats` tells what a path holds, and gives it to a reader in `recordings` or `folders`. Each reader returns
//! `Contents`, as `demo` does, and `playback` makes calibrated frames of that. `live` has the cameras.

mod archive;
mod bytes;
mod capture;
mod captured;
mod contents;
mod damage;
pub(crate) mod demo;
mod description;
mod folders;
mod formats;
pub(crate) mod live;
mod openni;
mod pixels;
mod playback;
pub(crate) mod poses;
pub(crate) mod recorder;
mod recordings;
mod ros;
mod sensors;
#[cfg(test)]
mod tests;
mod times;
mod truth;
mod unsupported;
mod video;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use archive::Unpacked;
pub use capture::Frames;
pub(crate) use capture::{QUEUED_FRAMES, QUEUED_LIVE_FRAMES};
pub(crate) use captured::Captured;
use contents::Contents;
pub(crate) use contents::NOMINAL_RATE_HZ;
use description::Timing;
pub(crate) use description::{Assumed, Description, StreamDescription};
pub(crate) use folders::files_of;
use live::Camera;
use playback::Recording;
pub(crate) use truth::Truth;

use crate::threads::guarded;
use crate::{Config, Frame, Result, Schedule};

/// A camera is described without a sample of its depth if its first frame takes longer than this.
const FIRST_FRAME_TIMEOUT: Duration = Duration::from_secs(5);

/// A camera, a recording or a demo scene, opened and calibrated.
#[derive(Clone)]
pub struct Source(Kind);

#[derive(Clone)]
enum Kind {
    Recording(Arc<Recording>),
    Camera(Arc<Camera>),
}

impl Source {
    /// Opens a path, `camera`, `camera:SERIAL`, `camera:FILE`, `ws://HOST:PORT`, `demo` or `demo:SCENE`, with the `[source]` and `[camera]`
    /// settings of `config`.
    pub fn open(name: impl AsRef<Path>, config: &Config) -> Result<Self> {
        let name = name.as_ref();
        let text = name.to_str().unwrap_or_default();
        match text.split_once(':').unwrap_or((text, "")) {
            _ if live::is_live(name) => Ok(Self::of_camera(live::open(name, config)?)),
            ("demo", scene) => Self::of_contents(name, demo::open(scene)?, config),
            _ if archive::is_archive(name) => Self::of_archive(name, config),
            _ => {
                let contents = guarded("reader", || formats::open(name, &config.settings.source))?;
                Self::of_contents(name, contents, config)
            }
        }
    }

    pub(crate) fn of_contents(name: &Path, contents: Contents, config: &Config) -> Result<Self> {
        let recording = Recording::new(name, contents, &config.settings.source)?;
        Ok(Self(Kind::Recording(Arc::new(recording))))
    }

    fn of_archive(name: &Path, config: &Config) -> Result<Self> {
        let settings = &config.settings.source;
        let unpacked = guarded("reader", || Unpacked::new(name))?;
        let path = unpacked.recording();
        let recording = guarded("reader", || formats::open(path, settings))
            .and_then(|contents| Recording::new(path, contents, settings))
            .map_err(|error| unpacked.reworded_error(error))?;
        Ok(Self(Kind::Recording(Arc::new(recording.owning(unpacked)))))
    }

    pub(crate) fn of_camera(camera: Camera) -> Self {
        Self(Kind::Camera(Arc::new(camera)))
    }

    pub(crate) fn camera(&self) -> Option<&Arc<Camera>> {
        match &self.0 {
            Kind::Recording(_) => None,
            Kind::Camera(camera) => Some(camera),
        }
    }

    /// The schedule that a [`Scanner`](crate::Scanner) should keep for these frames: live for a camera.
    pub fn schedule(&self) -> Schedule {
        match &self.0 {
            Kind::Recording(_) => Schedule::Repeatable,
            Kind::Camera(_) => Schedule::Live,
        }
    }

    /// How many of a camera's frames were not taken in time.
    pub(crate) fn dropped(&self) -> usize {
        self.camera().map_or(0, |camera| camera.dropped.load(std::sync::atomic::Ordering::Relaxed))
    }

    /// How many frames there are, if that is known beforehand.
    pub fn frame_count(&self) -> Option<usize> {
        match &self.0 {
            Kind::Recording(recording) => Some(recording.len()),
            Kind::Camera(camera) if camera.settings.frames > 0 => Some(camera.settings.frames),
            Kind::Camera(_) => None,
        }
    }

    /// The frames, from a capture thread. A recording starts at its first frame and drops none. A camera
    /// drops its stalest frame when they are taken too slowly.
    pub fn frames(&self) -> Result<Frames> {
        self.frames_from(0)
    }

    pub(crate) fn frames_from(&self, first: usize) -> Result<Frames> {
        match &self.0 {
            Kind::Recording(recording) => Frames::play(recording.clone(), first),
            Kind::Camera(camera) => Frames::live(camera.clone()),
        }
    }

    /// One frame of a recording, if it can be read.
    pub(crate) fn frame(&self, index: usize) -> Option<Frame> {
        let Kind::Recording(recording) = &self.0 else { return None };
        if index >= recording.len() {
            return None;
        }
        let decoded = guarded("decoder", || recording.frame(index)).ok()?;
        Some(decoded.frame)
    }

    pub(crate) fn is_demo(&self) -> bool {
        matches!(&self.0, Kind::Recording(recording) if recording.description().format == demo::FORMAT)
    }

    /// Whether the two are clones of one opened source.
    pub(crate) fn is(&self, other: &Self) -> bool {
        match (&self.0, &other.0) {
            (Kind::Recording(own), Kind::Recording(other)) => Arc::ptr_eq(own, other),
            (Kind::Camera(own), Kind::Camera(other)) => Arc::ptr_eq(own, other),
            _ => false,
        }
    }

    pub(crate) fn truth(&self) -> Truth {
        match &self.0 {
            Kind::Recording(recording) => recording.truth(),
            Kind::Camera(_) => Truth::default(),
        }
    }

    /// What was assumed about the source, or is wrong with it, that the user should be told.
    pub fn notes(&self) -> Vec<String> {
        match &self.0 {
            Kind::Recording(recording) => recording.description().notes.clone(),
            Kind::Camera(camera) => camera.notes.clone(),
        }
    }

    fn description(&self) -> Option<&Description> {
        match &self.0 {
            Kind::Recording(recording) => Some(recording.description()),
            Kind::Camera(camera) => camera.description.as_ref(),
        }
    }

    /// The notes that say why the result may be wrong.
    pub(crate) fn warnings(&self) -> Vec<String> {
        self.description().map(|description| description.warnings.clone()).unwrap_or_default()
    }

    /// The notes that are not warnings.
    pub(crate) fn plain_notes(&self) -> Vec<String> {
        let warnings = self.warnings();
        self.notes().into_iter().filter(|note| !warnings.contains(note)).collect()
    }

    /// What the source does not state, and why it was taken as it was. A camera on USB states everything.
    pub(crate) fn assumed(&self) -> Assumed {
        self.description().map(|description| description.assumed.clone()).unwrap_or_default()
    }

    /// How many of the frames read so far have gone without colour because it is damaged. Each counts once, however
    /// often it is read.
    pub(crate) fn damaged_colour(&self) -> usize {
        match &self.0 {
            Kind::Recording(recording) => recording.damaged_colour(),
            Kind::Camera(_) => 0,
        }
    }

    pub(crate) fn describe(&self) -> Result<Description> {
        match &self.0 {
            Kind::Recording(recording) => Ok(recording.description().clone()),
            Kind::Camera(camera) => match &camera.description {
                Some(description) => Ok(Description { format: camera_format(camera), ..description.clone() }),
                None => describe_camera(camera, &self.frames()?),
            },
        }
    }
}

fn camera_format(camera: &Camera) -> String {
    let live::Attached { name, serial, kind, .. } = &camera.attached;
    if *kind == live::Kind::Bridge {
        format!("{name} at {serial}")
    } else {
        format!("{name}, serial number {serial}")
    }
}

/// Describes a camera from its calibration, and from its first frame if that comes soon.
fn describe_camera(camera: &Camera, frames: &Frames) -> Result<Description> {
    let sample = match frames.receiver.recv_timeout(FIRST_FRAME_TIMEOUT) {
        Ok(Captured::Frame(frame)) => vec![frame],
        Ok(Captured::Failed(error)) => return Err(error),
        _ => Vec::new(),
    };
    let timing = |name: &str| Timing { name: name.into(), frames: None, rate_hz: Some(camera.rate_hz) };
    let format = camera_format(camera);
    let mut description =
        Description::new(format, &camera.calibration, timing("Depth"), timing("Color"), &sample);
    description.notes = camera.notes.clone();
    description.add_imu(sample.first().and_then(|frame| frame.imu.as_deref()));
    Ok(description)
}
