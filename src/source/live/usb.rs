//! The depth cameras on a Linux computer's USB bus, whether or not a driver lists them.

use std::path::{Path, PathBuf};

const INTEL: u16 = 0x8086;
/// All that these two vendors make is a depth camera.
pub const REALSENSE: u16 = 0x38e5;
pub const PRIMESENSE: u16 = 0x1d27;
const MICROSOFT: u16 = 0x045e;

/// These are Intel's product numbers for the D400 and D500 cameras and modules.
pub const INTEL_CAMERAS: [u16; 22] = [
    0x0ad1, 0x0ad2, 0x0ad3, 0x0ad4, 0x0ad5, 0x0ad6, 0x0af6, 0x0afe, 0x0aff, 0x0b00, 0x0b01, 0x0b03, 0x0b07,
    0x0b0c, 0x0b3a, 0x0b49, 0x0b4b, 0x0b52, 0x0b56, 0x0b5b, 0x0b5c, 0x1155,
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Family {
    RealSense,
    /// This model was dropped in librealsense 2.55.
    Dropped(&'static str),
    /// The Xtion, the Carmine and the first Structure Sensor are among these.
    PrimeSense,
    FirstKinect,
}

fn family_of(vendor: u16, product: u16) -> Option<Family> {
    Some(match (vendor, product) {
        (INTEL, 0x0b64 | 0x0b3d | 0x0b0d) => Family::Dropped("L515"),
        (INTEL, 0x0b68) => Family::Dropped("L535"),
        (INTEL, 0x0aa5 | 0x0aa2 | 0x0aa3 | 0x0b48) => Family::Dropped("SR300"),
        (INTEL, _) if INTEL_CAMERAS.contains(&product) => Family::RealSense,
        (REALSENSE, _) => Family::RealSense,
        (PRIMESENSE, _) => Family::PrimeSense,
        (MICROSOFT, 0x02ae | 0x02bf) => Family::FirstKinect,
        _ => return None,
    })
}

pub struct Plugged {
    pub family: Family,
    /// The USB version of its connection, such as "2.00".
    pub version: String,
    /// The numbers of its bus and of its place on that.
    pub address: [u16; 2],
    node: PathBuf,
}

impl Plugged {
    pub fn may_open(&self) -> bool {
        std::fs::OpenOptions::new().read(true).write(true).open(&self.node).is_ok()
    }
}

/// `root` is the root of the system's files. On other systems the list is empty.
pub fn plugged(root: &Path) -> Vec<Plugged> {
    let Ok(devices) = std::fs::read_dir(root.join("sys/bus/usb/devices")) else { return Vec::new() };
    let mut cameras: Vec<Plugged> =
        devices.flatten().filter_map(|device| camera(root, &device.path())).collect();
    cameras.sort_by_key(|camera| camera.address);
    cameras
}

/// The camera that the folder `device` describes, if it is one.
fn camera(root: &Path, device: &Path) -> Option<Plugged> {
    let text = |name: &str| Some(std::fs::read_to_string(device.join(name)).ok()?.trim().to_owned());
    let number = |name: &str, radix: u32| u16::from_str_radix(&text(name)?, radix).ok();
    let family = family_of(number("idVendor", 16)?, number("idProduct", 16)?)?;
    let [bus, place] = [number("busnum", 10)?, number("devnum", 10)?];
    Some(Plugged {
        family,
        version: text("version").unwrap_or_default(),
        address: [bus, place],
        node: root.join(format!("dev/bus/usb/{bus:03}/{place:03}")),
    })
}
