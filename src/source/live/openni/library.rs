//! OpenNI 2's C interface, which is loaded when it is first wanted and never unloaded.
#![expect(unsafe_code, reason = "the library is loaded at run time")]

use std::ffi::{CStr, c_char, c_int, c_void};
use std::path::PathBuf;
use std::sync::OnceLock;

use bytemuck::{Pod, Zeroable};
use libloading::{Library, library_filename};

use crate::source::bytes::Parsed;

/// The interface of version 2.2 is the last.
const API_VERSION: c_int = 2002;
/// OpenNI's installers, and those of its vendors, name its folder in these variables.
const FOLDER_VARIABLES: [&str; 2] = ["OPENNI2_REDIST64", "OPENNI2_REDIST"];
const DEBIAN_NAME: &str = "libOpenNI2.so.0";
const MISSING: &str = "OpenNI 2, which an Xtion, a Structure Sensor or a first Kinect needs, is not installed. On Debian, \
    run `sudo apt install libopenni2-0`";

pub type Handle = *mut c_void;
pub type Status = c_int;
pub const OK: Status = 0;

#[repr(C)]
pub struct DeviceInfo {
    pub uri: [u8; 256],
    pub vendor: [u8; 256],
    pub name: [u8; 256],
    usb_vendor: u16,
    usb_product: u16,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct VideoMode {
    pub format: c_int,
    pub width: c_int,
    pub height: c_int,
    pub rate_hz: c_int,
}

#[repr(C)]
pub struct SensorInfo {
    sensor: c_int,
    pub mode_count: c_int,
    pub modes: *const VideoMode,
}

#[repr(C)]
pub struct RawFrame {
    pub length: c_int,
    pub data: *const u8,
    sensor: c_int,
    pub stamp_us: u64,
    number: c_int,
    pub width: c_int,
    pub height: c_int,
    pub mode: VideoMode,
    pub is_cropped: c_int,
    pub left: c_int,
    pub top: c_int,
    pub step: c_int,
}

pub type Getter = unsafe extern "C" fn(Handle, c_int, *mut c_void, *mut c_int) -> Status;
pub type Setter = unsafe extern "C" fn(Handle, c_int, *const c_void, c_int) -> Status;

/// Declares `Api` with a field for each function, and `Api::find`, which looks them all up.
macro_rules! functions {
    ($($field:ident = $symbol:literal: $signature:ty;)*) => {
        pub struct Api {
            $(pub $field: $signature,)*
            _library: Library,
        }

        impl Api {
            fn find(library: Library) -> Result<Self, libloading::Error> {
                // SAFETY: the signatures are those of `OniCAPI.h`, and the library is kept with the functions.
                unsafe { Ok(Self { $($field: *library.get($symbol)?,)* _library: library }) }
            }
        }
    };
}

functions! {
    initialise = b"oniInitialize": unsafe extern "C" fn(c_int) -> Status;
    last_error = b"oniGetExtendedError": unsafe extern "C" fn() -> *const c_char;
    list_devices = b"oniGetDeviceList": unsafe extern "C" fn(*mut *mut DeviceInfo, *mut c_int) -> Status;
    release_list = b"oniReleaseDeviceList": unsafe extern "C" fn(*mut DeviceInfo) -> Status;
    open = b"oniDeviceOpen": unsafe extern "C" fn(*const c_char, *mut Handle) -> Status;
    close = b"oniDeviceClose": unsafe extern "C" fn(Handle) -> Status;
    sensor_info = b"oniDeviceGetSensorInfo": unsafe extern "C" fn(Handle, c_int) -> *const SensorInfo;
    device_get = b"oniDeviceGetProperty": Getter;
    device_set = b"oniDeviceSetProperty": Setter;
    create_stream = b"oniDeviceCreateStream": unsafe extern "C" fn(Handle, c_int, *mut Handle) -> Status;
    destroy_stream = b"oniStreamDestroy": unsafe extern "C" fn(Handle);
    start = b"oniStreamStart": unsafe extern "C" fn(Handle) -> Status;
    stop = b"oniStreamStop": unsafe extern "C" fn(Handle);
    stream_get = b"oniStreamGetProperty": Getter;
    stream_set = b"oniStreamSetProperty": Setter;
    wait = b"oniWaitForAnyStream": unsafe extern "C" fn(*mut Handle, c_int, *mut c_int, c_int) -> Status;
    read = b"oniStreamReadFrame": unsafe extern "C" fn(Handle, *mut *mut RawFrame) -> Status;
    release = b"oniFrameRelease": unsafe extern "C" fn(*mut RawFrame);
    depth_to_colour = b"oniCoordinateConverterDepthToColor":
        unsafe extern "C" fn(Handle, Handle, c_int, c_int, u16, *mut c_int, *mut c_int) -> Status;
}

impl Api {
    pub fn get() -> Parsed<&'static Self> {
        static API: OnceLock<Parsed<Api>> = OnceLock::new();
        API.get_or_init(Self::load).as_ref().map_err(String::clone)
    }

    fn load() -> Parsed<Self> {
        let name = library_filename("OpenNI2");
        let folders = FOLDER_VARIABLES.iter().filter_map(std::env::var_os);
        let mut paths = folders
            .map(|folder| PathBuf::from(folder).join(&name))
            .chain([DEBIAN_NAME.into(), (&name).into()]);
        // SAFETY: loading it runs only its own initialisers.
        let library = paths.find_map(|path| unsafe { Library::new(path) }.ok()).ok_or(MISSING)?;
        let api = Self::find(library)
            .map_err(|error| format!("the OpenNI that is installed is not version 2.2: {error}"))?;
        // SAFETY: this is the first call, as it must be.
        let status = unsafe { (api.initialise)(API_VERSION) };
        api.check(status).map_err(|problem| format!("OpenNI 2 cannot start: {problem}"))?;
        Ok(api)
    }

    /// Turns the status of this thread's last call into OpenNI's own words.
    pub fn check(&self, status: Status) -> Parsed<()> {
        if status == OK {
            return Ok(());
        }
        // SAFETY: it returns a string that belongs to this thread, and is never null.
        let text = unsafe { CStr::from_ptr((self.last_error)()) }.to_string_lossy();
        let words: Vec<&str> = text.split_whitespace().collect();
        Err(if words.is_empty() { format!("status {status}") } else { words.join(" ") })
    }
}
