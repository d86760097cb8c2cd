//! Saying why a camera cannot be used. The SDK leaves out of its list a camera that it may not open, so the USB
//! bus is looked at too.

use std::path::Path;

const PERMISSION: &str = "there is no permission to use the RealSense camera. Copy 99-realsense-libusb.rules from \
    librealsense's config folder to /etc/udev/rules.d, run `sudo udevadm control --reload-rules`, and plug the camera in again";
const BUSY: &str = "the RealSense camera is busy. Close the program that is using it, such as realsense-viewer or a ROS node";
/// Intel's and RealSense's USB vendor numbers.
const VENDORS: [&str; 2] = ["8086", "38e5"];

/// For each RealSense on the USB bus of the Linux system at `root`, whether this user may open it.
fn accessible(root: &Path) -> Vec<bool> {
    let check = |device: &Path| {
        let read =
            |name: &str| std::fs::read_to_string(device.join(name)).ok().map(|text| text.trim().to_owned());
        let is_camera =
            VENDORS.contains(&read("idVendor")?.as_str()) && read("product")?.contains("RealSense");
        let node = root.join(format!("dev/bus/usb/{:0>3}/{:0>3}", read("busnum")?, read("devnum")?));
        is_camera.then(|| std::fs::OpenOptions::new().read(true).write(true).open(node).is_ok())
    };
    let devices = std::fs::read_dir(root.join("sys/bus/usb/devices")).into_iter().flatten().flatten();
    devices.filter_map(|device| check(&device.path())).collect()
}

/// Why the SDK lists no camera.
pub fn why_none() -> String {
    absence(&accessible(Path::new("/"))).into()
}

fn absence(accessible: &[bool]) -> &'static str {
    match accessible {
        [] => "no RealSense camera is attached. Plug one in, if you can by USB 3, or try `depthloom demo`",
        _ if accessible.contains(&false) => PERMISSION,
        _ => BUSY,
    }
}

/// The cause and remedy behind an SDK error, if it is one that another mode would not cure.
#[cfg(any(feature = "realsense", test))]
pub fn explained(error: &str) -> Option<&'static str> {
    let text = error.to_lowercase();
    if text.contains("permission denied") || text.contains("usb_status_access") {
        Some(PERMISSION)
    } else if text.contains("busy") {
        Some(BUSY)
    } else {
        // The libusb back end says only this when it cannot claim the camera, for either reason.
        text.contains("failed to set power state")
            .then(|| if accessible(Path::new("/")).contains(&false) { PERMISSION } else { BUSY })
    }
}

#[cfg(test)]
mod tests;
