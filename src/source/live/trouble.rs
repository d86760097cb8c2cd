//! Saying why a camera cannot be used. A driver leaves out of its list a camera that it may not open or does not
//! know, so the USB bus is looked at too.

use std::path::Path;

use super::usb::{self, Family, Plugged};

const ABSENT: &str = "no depth camera is attached. Plug one in, if you can by USB 3, or try `depthloom demo`";
const BUSY: &str =
    "the camera is busy. Close the program that is using it, such as realsense-viewer or a ROS node";
const FIRST_KINECT: &str = "a first Kinect needs libfreenect's OpenNI2-FreenectDriver, which OpenNI 2 does not come \
    with. Build it, and copy it into the OpenNI2/Drivers folder beside libOpenNI2";

fn forbidden() -> String {
    // `sudo` has a search path of its own.
    let program = std::env::current_exe().unwrap_or("depthloom".into());
    format!(
        "there is no permission to use the camera. Run `sudo {} devices --install-rules`, and plug it in again",
        program.display()
    )
}

/// Why no camera is listed. Each argument says why that driver cannot be used, if it cannot.
pub fn why_none(realsense: Option<&String>, openni: Option<&String>) -> String {
    why_none_of(&usb::plugged(Path::new("/")), realsense, openni)
}

fn why_none_of(plugged: &[Plugged], realsense: Option<&String>, openni: Option<&String>) -> String {
    let Some(camera) = plugged.first() else {
        return match realsense {
            Some(problem) => format!("{ABSENT}. Also, {problem}"),
            None => ABSENT.into(),
        };
    };
    let missing_driver = match camera.family {
        Family::Dropped(model) => return dropped(model),
        Family::RealSense => realsense,
        Family::PrimeSense | Family::FirstKinect => openni,
    };
    if let Some(problem) = missing_driver {
        problem.clone()
    } else if !camera.may_open() {
        forbidden()
    } else if camera.family == Family::FirstKinect {
        FIRST_KINECT.into()
    } else {
        BUSY.into()
    }
}

fn dropped(model: &str) -> String {
    format!(
        "an {model} is attached, but librealsense dropped it in version 2.55. Record a .bag with realsense-viewer \
         2.54.2 or older and scan that, or run its ROS driver with a Foxglove bridge and give ws://localhost:8765"
    )
}

/// The cause and remedy behind an error of librealsense, if it is one that another mode would not cure.
#[cfg(any(feature = "realsense", test))]
pub fn explained(error: &str) -> Option<String> {
    let text = error.to_lowercase();
    if text.contains("permission denied") || text.contains("usb_status_access") {
        Some(forbidden())
    } else if text.contains("busy") {
        Some(BUSY.into())
    } else if text.contains("failed to set power state") {
        // The libusb back end says only this when it cannot claim the camera, for either reason.
        Some(if usb::plugged(Path::new("/")).iter().all(Plugged::may_open) {
            BUSY.into()
        } else {
            forbidden()
        })
    } else if let Some((_, rest)) = text.split_once("was compiled with api version ") {
        let version = rest.split(' ').next().unwrap_or_default();
        Some(format!(
            "librealsense {version} is too old: Depthloom needs 2.56 or later. Upgrade it, or in the source folder run \
             `scripts/run camera`, which installs one of its own"
        ))
    } else {
        None
    }
}

#[cfg(test)]
mod tests;
