//! OpenNI's devices and streams, as values that release themselves. They are for OpenNI's thread alone.
#![expect(unsafe_code, reason = "these are the calls into OpenNI's C interface")]

use std::ffi::{CStr, CString, c_int};
use std::ptr::null_mut;
use std::sync::Arc;
use std::time::Duration;

use bytemuck::Pod;

use super::library::{Api, Getter, Handle, OK, RawFrame, Setter, VideoMode};
use crate::source::bytes::Parsed;
use crate::source::openni::{Crop, Layout};

#[derive(Clone, Copy)]
pub enum Sensor {
    Colour = 2,
    Depth = 3,
}

#[derive(Clone, Copy)]
pub enum DeviceProperty {
    SerialNumber = 3,
    Registration = 5,
    Speed = 100,
    Repeats = 101,
}

#[derive(Clone, Copy)]
pub enum StreamProperty {
    HorizontalFieldOfView = 1,
    VerticalFieldOfView = 2,
    Mode = 3,
    Mirroring = 7,
}

/// A device that OpenNI has found.
pub struct Listed {
    pub uri: CString,
    pub name: String,
}

fn text_of(bytes: &[u8]) -> &CStr {
    CStr::from_bytes_until_nul(bytes).unwrap_or_default()
}

fn count_of(number: c_int) -> usize {
    usize::try_from(number).unwrap_or(0)
}

pub fn list(api: &Api) -> Vec<Listed> {
    let mut devices = null_mut();
    let mut count = 0;
    // SAFETY: on success, `devices` has `count` elements until it is released.
    unsafe {
        if (api.list_devices)(&mut devices, &mut count) != OK {
            return Vec::new();
        }
        let mut listed = Vec::new();
        for index in 0..count_of(count) {
            let info = &*devices.add(index);
            let [vendor, name] = [&info.vendor, &info.name].map(|bytes| text_of(bytes).to_string_lossy());
            listed.push(Listed { uri: text_of(&info.uri).into(), name: format!("{vendor} {name}") });
        }
        (api.release_list)(devices);
        listed
    }
}

fn get<T: Pod>(getter: Getter, handle: Handle, property: c_int) -> Option<T> {
    let mut value = T::zeroed();
    let mut size = size_of::<T>() as c_int;
    // SAFETY: the handle is open, at most `size` bytes are written, and any bytes are a `T`.
    let status = unsafe { getter(handle, property, (&raw mut value).cast(), &mut size) };
    (status == OK).then_some(value)
}

fn set<T: Pod>(setter: Setter, handle: Handle, property: c_int, value: T) -> bool {
    // SAFETY: the handle is open, and only the value's own bytes are read.
    unsafe { setter(handle, property, (&raw const value).cast(), size_of::<T>() as c_int) == OK }
}

pub struct Device {
    api: &'static Api,
    handle: Handle,
}

// SAFETY: other threads only hold it. Every call, and the drop, is made on OpenNI's thread.
unsafe impl Send for Device {}
// SAFETY: as above.
unsafe impl Sync for Device {}

impl Device {
    pub fn open(api: &'static Api, uri: &CStr) -> Parsed<Self> {
        let mut handle = null_mut();
        // SAFETY: it reads the string, and writes the handle.
        api.check(unsafe { (api.open)(uri.as_ptr(), &mut handle) })?;
        Ok(Self { api, handle })
    }

    pub fn serial(&self) -> Option<String> {
        let bytes: [u8; 256] = get(self.api.device_get, self.handle, DeviceProperty::SerialNumber as c_int)?;
        Some(text_of(&bytes).to_string_lossy().into_owned()).filter(|serial| !serial.is_empty())
    }

    /// Returns whether the device took it.
    pub fn switch(&self, property: DeviceProperty, is_on: bool) -> bool {
        set(self.api.device_set, self.handle, property as c_int, c_int::from(is_on))
    }

    /// A file that is held gives a frame only when one is waited for.
    pub fn hold_playback(&self, is_held: bool) {
        let speed: f32 = if is_held { -1.0 } else { 1.0 };
        set(self.api.device_set, self.handle, DeviceProperty::Speed as c_int, speed);
    }

    pub fn modes(&self, sensor: Sensor) -> Vec<VideoMode> {
        // SAFETY: the description is null or belongs to the open device, and has as many modes as it counts.
        unsafe {
            let Some(info) = (self.api.sensor_info)(self.handle, sensor as c_int).as_ref() else {
                return Vec::new();
            };
            (0..count_of(info.mode_count)).map(|index| *info.modes.add(index)).collect()
        }
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        // SAFETY: each of its streams holds the device, so none is left.
        unsafe { (self.api.close)(self.handle) };
    }
}

pub struct Stream {
    device: Arc<Device>,
    handle: Handle,
}

// SAFETY: as for a device.
unsafe impl Send for Stream {}

/// One image, for as long as OpenNI lends it.
pub struct Lent<'a> {
    pub stamp_s: f64,
    pub layout: Layout,
    pub step: usize,
    pub data: &'a [u8],
}

impl Stream {
    pub fn create(device: &Arc<Device>, sensor: Sensor) -> Parsed<Self> {
        let mut handle = null_mut();
        // SAFETY: the device is open, and the call writes the handle.
        let status = unsafe { (device.api.create_stream)(device.handle, sensor as c_int, &mut handle) };
        device.api.check(status)?;
        Ok(Self { device: device.clone(), handle })
    }

    pub fn get<T: Pod>(&self, property: StreamProperty) -> Option<T> {
        get(self.device.api.stream_get, self.handle, property as c_int)
    }

    /// A stream that refuses a value stays as it was, which `get` shows.
    pub fn ask_for<T: Pod>(&self, property: StreamProperty, value: T) {
        set(self.device.api.stream_set, self.handle, property as c_int, value);
    }

    pub fn layout_of(&self, mode: &VideoMode) -> Layout {
        Layout {
            size: [mode.width, mode.height].map(count_of),
            format: mode.format,
            is_mirrored: self.get::<c_int>(StreamProperty::Mirroring).is_some_and(|flag| flag != 0),
            crop: None,
        }
    }

    pub fn start(&self) -> Parsed<()> {
        // SAFETY: the stream exists.
        self.device.api.check(unsafe { (self.device.api.start)(self.handle) })
    }

    /// The pixel of `colour` that sees what this stream sees at `pixel`, by the factory's calibration.
    pub fn seen_by(&self, colour: &Self, pixel: [c_int; 2], depth: u16) -> Option<[c_int; 2]> {
        let [mut x, mut y] = [0, 0];
        // SAFETY: both streams exist, and the caller's pixel is inside the depth image.
        let status = unsafe {
            (self.device.api.depth_to_colour)(
                self.handle,
                colour.handle,
                pixel[0],
                pixel[1],
                depth,
                &mut x,
                &mut y,
            )
        };
        (status == OK).then_some([x, y])
    }

    /// Gives `decode` the next image, if one comes within `timeout`.
    pub fn read<T>(&self, timeout: Duration, decode: impl FnOnce(Lent) -> T) -> Parsed<Option<T>> {
        let api = self.device.api;
        let mut handle = self.handle;
        let mut raw: *mut RawFrame = null_mut();
        // SAFETY: a frame is read only once it is there, since reading would wait for ever. It and its `length` bytes
        // of data last until it is released, and `decode` cannot keep them.
        unsafe {
            if (api.wait)(&mut handle, 1, &mut 0, timeout.as_millis() as c_int) != OK {
                return Ok(None);
            }
            api.check((api.read)(self.handle, &mut raw))?;
            let Some(frame) = raw.as_ref() else { return Ok(None) };
            let crop = Crop {
                corner: [frame.left, frame.top].map(count_of),
                size: [frame.width, frame.height].map(count_of),
            };
            let decoded = decode(Lent {
                stamp_s: frame.stamp_us as f64 / 1e6,
                layout: Layout {
                    crop: (frame.is_cropped != 0).then_some(crop),
                    ..self.layout_of(&frame.mode)
                },
                step: count_of(frame.step),
                data: if frame.data.is_null() {
                    &[]
                } else {
                    std::slice::from_raw_parts(frame.data, count_of(frame.length))
                },
            });
            (api.release)(raw);
            Ok(Some(decoded))
        }
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // SAFETY: the stream exists, and is not used again. Stopping one that has not started does nothing.
        unsafe {
            (self.device.api.stop)(self.handle);
            (self.device.api.destroy_stream)(self.handle);
        }
    }
}
