//! Cameras with a driver for OpenNI 2. `docs/camera.md` lists what this relies on in it.

mod colour_camera;
mod handles;
mod library;
mod link;
mod streaming;
#[cfg(test)]
mod tests;
mod thread;

use std::ffi::CString;
use std::path::Path;

use super::driver::{Attached, Driver, Kind, Link, Request};
use super::{trouble, usb};
use crate::geometry::Intrinsics;
use crate::source::contents::Known;
use crate::source::recordings::oni;
use crate::{Error, Result};
use handles::{Device, Listed};
use library::Api;
use link::OpenNiLink;
use streaming::{Streaming, failed};

#[derive(Clone)]
pub struct OpenNi {
    api: &'static Api,
    /// This plays as the only camera.
    file: Option<Played>,
}

#[derive(Clone)]
struct Played {
    uri: CString,
    /// The file's field of view may not be that of its depth.
    camera: Known<Intrinsics>,
}

impl Played {
    fn new(file: &Path) -> Result<Self> {
        let uri = CString::new(file.as_os_str().as_encoded_bytes())
            .map_err(|error| Error::input(file, error.to_string()))?;
        Ok(Self { uri, camera: oni::check_for_playing(file)? })
    }
}

impl OpenNi {
    pub fn new(file: Option<&Path>) -> Result<Self> {
        Ok(Self {
            api: thread::run(|| Api::get().map_err(Error::Camera))?,
            file: file.map(Played::new).transpose()?,
        })
    }

    /// The cameras that can be opened, each with the name that OpenNI opens it by. Call it on OpenNI's thread.
    fn cameras(&self) -> Vec<(Attached, CString)> {
        if let Some(file) = &self.file {
            let name = "OpenNI playback".into();
            let camera =
                Attached { kind: Kind::OpenNi, name, serial: "0".into(), usb: String::new(), is_file: true };
            return vec![(camera, file.uri.clone())];
        }
        handles::list(self.api).into_iter().filter_map(|listed| self.described(listed)).collect()
    }

    /// A camera has a new URI each time that it is plugged in, so it is opened for its serial number.
    fn described(&self, Listed { uri, name }: Listed) -> Option<(Attached, CString)> {
        let serial = Device::open(self.api, &uri).ok()?.serial().unwrap_or_else(|| name.replace(' ', "-"));
        // A PrimeSense's URI ends with its place on the bus.
        let is_there = |plugged: &usb::Plugged| {
            let [bus, place] = plugged.address;
            uri.to_bytes().ends_with(format!("@{bus}/{place}").as_bytes())
        };
        let usb = usb::plugged(Path::new("/")).into_iter().find(is_there).map(|plugged| plugged.version);
        Some((
            Attached { kind: Kind::OpenNi, name, serial, usb: usb.unwrap_or_default(), is_file: false },
            uri,
        ))
    }
}

impl Driver for OpenNi {
    fn attached(&self) -> Vec<Attached> {
        let driver = self.clone();
        let cameras = thread::run(move || Ok(driver.cameras())).unwrap_or_default();
        cameras.into_iter().map(|(camera, _)| camera).collect()
    }

    fn why_none(&self) -> String {
        trouble::why_none(None, None)
    }

    fn connect(&self, camera: &Attached, request: &Request) -> Result<Box<dyn Link>> {
        let driver = self.clone();
        let serial = camera.serial.clone();
        let with_colour = request.settings.colour;
        let streaming = thread::run(move || {
            let Some((_, uri)) = driver.cameras().into_iter().find(|(own, _)| own.serial == serial) else {
                return Err(Error::Camera(driver.why_none()));
            };
            let played = driver.file.as_ref().map(|file| &file.camera);
            Streaming::start(driver.api, uri, played, with_colour).map_err(failed)
        })?;
        Ok(Box::new(OpenNiLink::new(streaming)))
    }
}
