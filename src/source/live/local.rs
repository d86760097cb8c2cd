//! The drivers for the cameras on this computer, as one.

use std::path::Path;
use std::sync::{Arc, Mutex, Weak};

use super::driver::{Attached, Driver, Kind, Link, Request};
use super::openni::OpenNi;
use super::trouble;
use crate::source::bytes::read_head;
use crate::source::recordings::{oni, ros1_bag};
use crate::threads::locked;
use crate::{Error, Result};

/// Each field is a driver, or the reason why it cannot be used.
struct Local {
    realsense: Result<Arc<dyn Driver>, String>,
    openni: Result<Arc<dyn Driver>, String>,
}

/// Fails if no kind of camera can be used. All who hold the driver at one time have the same, so each of them sees
/// the cameras that the others stream from.
pub fn driver() -> Result<Arc<dyn Driver>> {
    static IN_USE: Mutex<Weak<Local>> = Mutex::new(Weak::new());
    let mut in_use = locked(&IN_USE);
    if let Some(local) = in_use.upgrade() {
        return Ok(local);
    }
    let local = Arc::new(Local {
        realsense: realsense(None).map_err(|error| error.to_string()),
        openni: openni(None).map_err(|error| error.to_string()),
    });
    if let (Err(realsense), Err(openni)) = (&local.realsense, &local.openni) {
        return Err(Error::Camera(format!("{realsense}. Also, {openni}")));
    }
    *in_use = Arc::downgrade(&local);
    Ok(local)
}

/// The driver that plays a recording as a camera.
pub fn playing(file: &Path) -> Result<Arc<dyn Driver>> {
    let head = read_head(file)?;
    if head.starts_with(ros1_bag::MAGIC) {
        realsense(Some(file))
    } else if head.starts_with(oni::MAGIC) {
        openni(Some(file))
    } else {
        let problem =
            "only a RealSense .bag or an OpenNI .oni can be played as a camera. Leave out `camera:`";
        Err(Error::input(file, problem))
    }
}

#[cfg(feature = "realsense")]
fn realsense(file: Option<&Path>) -> Result<Arc<dyn Driver>> {
    Ok(Arc::new(super::realsense::Sdk::new(file)?))
}

#[cfg(not(feature = "realsense"))]
fn realsense(_file: Option<&Path>) -> Result<Arc<dyn Driver>> {
    Err(Error::Camera(
        "this build has no camera support for a RealSense. In the source folder, run `scripts/run camera`, which \
         installs librealsense and builds with it"
            .into(),
    ))
}

fn openni(file: Option<&Path>) -> Result<Arc<dyn Driver>> {
    Ok(Arc::new(OpenNi::new(file)?))
}

impl Driver for Local {
    fn attached(&self) -> Vec<Attached> {
        [&self.realsense, &self.openni].into_iter().flatten().flat_map(|driver| driver.attached()).collect()
    }

    fn why_none(&self) -> String {
        let [realsense, openni] = [&self.realsense, &self.openni].map(|driver| driver.as_ref().err());
        trouble::why_none(realsense, openni)
    }

    fn connect(&self, camera: &Attached, request: &Request) -> Result<Box<dyn Link>> {
        let driver = if camera.kind == Kind::OpenNi { &self.openni } else { &self.realsense };
        driver.clone().map_err(Error::Camera)?.connect(camera, request)
    }
}
