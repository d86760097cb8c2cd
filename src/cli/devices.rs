//! `depthloom devices`.

use std::io::{self, Write, stdout};

use crate::Config;
use crate::gpu::{Device, choose_device, list_devices};
use crate::source::live;

pub fn run(config: &Config) -> anyhow::Result<()> {
    let chosen = choose_device(&config.settings.device.name);
    // With no device, `chosen` says what to install. Cameras are listed all the same, since recording needs none.
    print_devices(chosen.as_ref().ok())?;
    print_cameras()?;
    chosen?;
    Ok(())
}

fn print_devices(chosen: Option<&Device>) -> io::Result<()> {
    let mut out = stdout();
    let devices = list_devices().unwrap_or_default();
    if !devices.is_empty() {
        writeln!(out, "OpenCL devices, best first:")?;
    }
    for (index, device) in devices.iter().enumerate() {
        let Device { name, platform, compute_units, .. } = device;
        let kind = device.kind();
        let memory_mb = device.memory_bytes >> 20;
        let mark = if chosen == Some(device) { "  <- used" } else { "" };
        writeln!(
            out,
            "  {index}: {name} ({kind}, {compute_units} units, {memory_mb} MiB, {platform}){mark}"
        )?;
    }
    Ok(())
}

fn print_cameras() -> io::Result<()> {
    let mut out = stdout();
    writeln!(out, "Cameras:")?;
    let cameras = match live::driver() {
        Ok(driver) => driver.attached(),
        Err(error) => return writeln!(out, "  {error}"),
    };
    if cameras.is_empty() {
        writeln!(out, "  {}", live::why_none())?;
    }
    for live::Attached { name, serial, usb } in cameras {
        let connection = if usb.is_empty() { String::new() } else { format!(" (USB {usb})") };
        writeln!(out, "  camera:{serial}: {name}{connection}")?;
    }
    Ok(())
}
