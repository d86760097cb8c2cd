//! Where frames come from. Units and conventions are settled here, once.

mod bytes;
mod capture;
pub(crate) mod demo;
mod description;
mod folder;
mod formats;
mod kinect;
pub(crate) mod live;
mod pairing;
mod pixels;
pub(crate) mod recorder;
mod recording;
mod registration;
mod ros;
mod truth;

use std::path::Path;
use std::sync::Arc;

pub(crate) use capture::Captured;
pub use capture::Frames;
pub(crate) use description::{Description, StreamDescription};
use formats::cut_off;
use live::Camera;
use recording::{Contents, Recording};
pub(crate) use truth::Truth;

use crate::threads::guarded;
use crate::{Config, Frame, Result};

/// The rate given to frames that have no times of their own.
const NOMINAL_RATE_HZ: f64 = 30.0;

/// A camera, a recording or a demo scene, opened and calibrated.
#[derive(Clone)]
pub struct Source(Kind);

#[derive(Clone)]
enum Kind {
    Recording(Arc<Recording>),
    Camera(Arc<Camera>),
}

impl Source {
    /// Opens a path, `camera`, `camera:SERIAL`, `demo` or `demo:SCENE`, with the `[source]` and `[camera]`
    /// settings of `config`.
    pub fn open(name: impl AsRef<Path>, config: &Config) -> Result<Self> {
        let name = name.as_ref();
        match name.to_str().map(|text| text.split_once(':').unwrap_or((text, ""))) {
            Some(("camera", serial)) => Ok(Self::of_camera(Camera::open(live::driver()?, serial, config)?)),
            Some(("demo", scene)) => Self::of_contents(name, demo::open(scene)?, config),
            _ => Self::of_contents(
                name,
                guarded("reader", || formats::open(name, &config.settings.source))?,
                config,
            ),
        }
    }

    pub(crate) fn of_contents(name: &Path, contents: Contents, config: &Config) -> Result<Self> {
        Ok(Self(Kind::Recording(Arc::new(Recording::new(name, contents, &config.settings.source)?))))
    }

    pub(crate) fn of_camera(camera: Camera) -> Self {
        Self(Kind::Camera(Arc::new(camera)))
    }

    pub(crate) fn camera(&self) -> Option<&Arc<Camera>> {
        if let Kind::Camera(camera) = &self.0 { Some(camera) } else { None }
    }

    /// How many frames there are, if that is known beforehand.
    pub fn frame_count(&self) -> Option<usize> {
        match &self.0 {
            Kind::Recording(recording) => Some(recording.len()),
            Kind::Camera(camera) => Some(camera.settings.frames).filter(|&count| count > 0),
        }
    }

    /// The frames, from a capture thread. A recording starts at its first frame and drops none. A camera
    /// drops its stalest frame when they are taken too slowly.
    pub fn frames(&self) -> Result<Frames> {
        self.frames_from(0)
    }

    pub(crate) fn is_demo(&self) -> bool {
        matches!(&self.0, Kind::Recording(recording) if recording.description.format == demo::FORMAT)
    }

    pub(crate) fn is(&self, other: &Self) -> bool {
        match (&self.0, &other.0) {
            (Kind::Recording(own), Kind::Recording(other)) => Arc::ptr_eq(own, other),
            (Kind::Camera(own), Kind::Camera(other)) => Arc::ptr_eq(own, other),
            _ => false,
        }
    }

    /// One frame of a recording, if it can be read.
    pub(crate) fn frame(&self, index: usize) -> Option<Frame> {
        let Kind::Recording(recording) = &self.0 else { return None };
        (index < recording.len())
            .then(|| guarded("decoder", || recording.frame(index)))?
            .ok()
            .map(|decoded| decoded.frame)
    }

    pub(crate) fn truth(&self) -> Truth {
        if let Kind::Recording(recording) = &self.0 { recording.truth() } else { Truth::default() }
    }

    pub(crate) fn frames_from(&self, first: usize) -> Result<Frames> {
        match &self.0 {
            Kind::Recording(recording) => Frames::play(recording.clone(), first),
            Kind::Camera(camera) => Frames::live(camera.clone()),
        }
    }

    /// What was assumed about the source, or is wrong with it, that the user should be told.
    pub fn notes(&self) -> Vec<String> {
        match &self.0 {
            Kind::Recording(recording) => recording.description.notes.clone(),
            Kind::Camera(camera) => camera.notes.clone(),
        }
    }

    pub(crate) fn describe(&self) -> Result<Description> {
        match &self.0 {
            Kind::Recording(recording) => Ok(recording.description.clone()),
            Kind::Camera(camera) => Description::of_camera(camera, &self.frames()?),
        }
    }
}
