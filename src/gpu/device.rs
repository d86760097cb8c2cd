//! Finding the OpenCL devices of all platforms, and choosing one.
#![expect(
    unsafe_code,
    reason = "one raw call avoids the ten seconds that `ocl` waits for a missing platform"
)]

use std::cmp::Reverse;
use std::fmt;
use std::sync::Mutex;

use ocl_core::{self as cl, DeviceId, DeviceInfo, DeviceInfoResult, DeviceType, PlatformId, PlatformInfo};

use super::failures;
use crate::threads::locked;
use crate::{Error, Result};

const NO_DEVICE: &str = "no OpenCL device was found, or none with version 1.2. Install a driver:
  no GPU   sudo apt install pocl-opencl-icd (Fedora: pocl, Arch: pocl)
  NVIDIA   the NVIDIA driver, with its OpenCL part (Debian: nvidia-opencl-icd)
  Intel    sudo apt install intel-opencl-icd
  AMD      ROCm's OpenCL runtime, or mesa-opencl-icd with RUSTICL_ENABLE=radeonsi set
On Windows, OpenCL comes with the graphics driver.";

const ALL_FAILED: &str = "every OpenCL device has failed `depthloom devices --check`, and would give wrong models. Update \
    the driver or install pocl-opencl-icd, and check again. --device 0 uses the first all the same";
/// Kernels count words in an `int`, and a launch is rounded up past the last.
const MAX_BUFFER_BYTES: u64 = (8 << 30) - (1 << 20);

/// An OpenCL device that can build and run kernels.
#[derive(Clone, Debug, PartialEq)]
pub struct Device {
    pub name: String,
    pub platform: String,
    pub driver: String,
    pub is_cpu: bool,
    /// Whether the device has memory of its own, as a graphics card has.
    pub is_discrete: bool,
    pub compute_units: usize,
    pub vector_width: usize,
    pub memory_bytes: u64,
    pub max_allocation_bytes: u64,
    pub(super) id: DeviceId,
    pub(super) platform_id: PlatformId,
}

impl Device {
    /// Returns `None` for a device that cannot be used, or that does not answer.
    fn describe(platform_id: PlatformId, id: DeviceId) -> Option<Self> {
        macro_rules! info {
            ($what:ident) => {
                match cl::get_device_info(id, DeviceInfo::$what) {
                    Ok(DeviceInfoResult::$what(value)) => value,
                    _ => return None,
                }
            };
        }
        // Mesa's older driver, Clover, stops at version 1.1.
        let is_usable = info!(Available) && info!(CompilerAvailable) && info!(Version) >= [1, 2].into();
        if !is_usable {
            return None;
        }
        let is_cpu = info!(Type).contains(DeviceType::CPU);
        Some(Self {
            name: info!(Name).trim().to_owned(),
            platform: cl::get_platform_info(platform_id, PlatformInfo::Name).ok()?.to_string(),
            driver: info!(DriverVersion),
            is_cpu,
            is_discrete: !is_cpu && !info!(HostUnifiedMemory),
            compute_units: info!(MaxComputeUnits) as usize,
            vector_width: info!(NativeVectorWidthFloat) as usize,
            memory_bytes: info!(GlobalMemSize),
            max_allocation_bytes: info!(MaxMemAllocSize).min(MAX_BUFFER_BYTES),
            id,
            platform_id,
        })
    }

    pub fn kind(&self) -> &'static str {
        if self.is_cpu {
            "CPU"
        } else if self.is_discrete {
            "GPU"
        } else {
            "integrated GPU"
        }
    }

    fn identity(&self) -> String {
        format!("{}, {}, {}", self.name, self.platform, self.driver)
    }

    /// Whether it failed the last `devices --check`.
    pub fn has_failed(&self) -> bool {
        failures::has_failed(&self.identity())
    }

    /// Keeps the result of a check for later runs.
    pub fn note_check(&self, has_passed: bool) -> Result<()> {
        failures::note(&self.identity(), !has_passed)
    }

    /// Tells whether the device's name, platform or kind contains `part`, in upper or lower case.
    fn is_called(&self, part: &str) -> bool {
        let part = part.to_lowercase();
        [&self.name, &self.platform, self.kind()].iter().any(|text| text.to_lowercase().contains(&part))
    }
}

impl fmt::Display for Device {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { name, platform, compute_units, .. } = self;
        write!(
            out,
            "{name} ({}, {compute_units} units, {} MiB, {platform})",
            self.kind(),
            self.memory_bytes >> 20
        )
    }
}

/// Lists every usable device, best first. Fails, saying what to install, when there is none.
pub fn list_devices() -> Result<Vec<Device>> {
    // Some loaders and drivers report nothing to a second thread while the first is initialising them.
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _guard = locked(&ONE_AT_A_TIME);
    let mut count = 0;
    // SAFETY: with no room for entries, the call only writes `count`.
    let status = unsafe { ocl_core::ffi::clGetPlatformIDs(0, std::ptr::null_mut(), &mut count) };
    let platforms = if status == 0 && count > 0 { cl::get_platform_ids()? } else { Vec::new() };
    let mut devices = Vec::new();
    for platform in platforms {
        // A driver whose hardware is absent fails here, and must not hide the others.
        let ids = cl::get_device_ids(platform, Some(DeviceType::ALL), None).unwrap_or_default();
        devices.extend(ids.into_iter().filter_map(|id| Device::describe(platform, id)));
    }
    devices.sort_by_key(|device| Reverse((!device.is_cpu, device.is_discrete, device.compute_units)));
    if devices.is_empty() { Err(Error::Device(NO_DEVICE.into())) } else { Ok(devices) }
}

/// Returns the device at index `wanted` of [`list_devices`], or else the best one with `wanted` in its name.
/// If `wanted` is empty, it is the best that has not failed a check.
pub fn choose_device(wanted: &str) -> Result<Device> {
    let devices = list_devices()?;
    if wanted.is_empty() {
        return devices
            .into_iter()
            .find(|device| !device.has_failed())
            .ok_or_else(|| Error::Device(ALL_FAILED.into()));
    }
    let found = match wanted.parse::<usize>() {
        // A longer number is part of a name, as in "4090".
        Ok(index) if wanted.len() <= 2 => devices.get(index),
        _ => devices.iter().find(|device| device.is_called(wanted)),
    };
    if let Some(device) = found {
        return Ok(device.clone());
    }
    let choices: Vec<String> =
        devices.iter().enumerate().map(|(index, device)| format!("{index}: {}", device.name)).collect();
    Err(Error::Device(format!(
        "no OpenCL device matches `{wanted}`. Give --device one of {}",
        choices.join(", ")
    )))
}
