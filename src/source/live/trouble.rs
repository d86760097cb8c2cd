//! Saying why a camera cannot be used. The SDK leaves out of its list a camera that it may not open, so the USB
//! bus is looked at too.

use std::path::{Path, PathBuf};

const ABSENT: &str =
    "no RealSense camera is attached. Plug one in, if you can by USB 3, or try `depthloom demo`";
const PERMISSION: &str = "there is no permission to use the RealSense camera. Copy 99-realsense-libusb.rules from \
    librealsense's config folder to /etc/udev/rules.d, run `sudo udevadm control --reload-rules`, and plug the camera in again";
const BUSY: &str = "the RealSense camera is busy. Close the program that is using it, such as realsense-viewer or a ROS node";
/// These are Intel's and RealSense's USB vendor numbers.
const VENDORS: [&str; 2] = ["8086", "38e5"];

/// Why the SDK lists no camera.
pub fn why_none() -> String {
    why_none_under(Path::new("/")).into()
}

/// `root` is the root of a Linux system's files.
fn why_none_under(root: &Path) -> &'static str {
    let nodes = camera_nodes(root);
    if nodes.is_empty() { ABSENT } else { why_unclaimed(&nodes) }
}

/// Why the cameras with these device `nodes` cannot be claimed.
fn why_unclaimed(nodes: &[PathBuf]) -> &'static str {
    let may_open = |node: &PathBuf| std::fs::OpenOptions::new().read(true).write(true).open(node).is_ok();
    if nodes.iter().all(may_open) { BUSY } else { PERMISSION }
}

/// The device node of each RealSense on the USB bus.
fn camera_nodes(root: &Path) -> Vec<PathBuf> {
    let Ok(devices) = std::fs::read_dir(root.join("sys/bus/usb/devices")) else { return Vec::new() };
    devices.flatten().filter_map(|device| camera_node(root, &device.path())).collect()
}

/// The node of the USB device that the folder `device` describes, if that is a RealSense.
fn camera_node(root: &Path, device: &Path) -> Option<PathBuf> {
    let read =
        |name: &str| std::fs::read_to_string(device.join(name)).ok().map(|text| text.trim().to_owned());
    if !VENDORS.contains(&read("idVendor")?.as_str()) || !read("product")?.contains("RealSense") {
        return None;
    }
    Some(root.join(format!("dev/bus/usb/{:0>3}/{:0>3}", read("busnum")?, read("devnum")?)))
}

/// The cause and remedy behind an SDK error, if it is one that another mode would not cure.
#[cfg(any(feature = "realsense", test))]
pub fn explained(error: &str) -> Option<&'static str> {
    let text = error.to_lowercase();
    if text.contains("permission denied") || text.contains("usb_status_access") {
        Some(PERMISSION)
    } else if text.contains("busy") {
        Some(BUSY)
    } else if text.contains("failed to set power state") {
        // The libusb back end says only this when it cannot claim the camera, for either reason.
        Some(why_unclaimed(&camera_nodes(Path::new("/"))))
    } else {
        None
    }
}

#[cfg(test)]
mod tests;
