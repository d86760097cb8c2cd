//! `depthloom devices`.

use std::io::{Write, stdout};

use crate::Config;
use crate::gpu::{choose_device, list_devices};
use crate::source::live;

pub fn run(config: &Config) -> anyhow::Result<()> {
    let (chosen, mut out) = (choose_device(&config.settings.device.name), stdout());
    // With no device, `chosen` says what to install; cameras are listed all the same, since recording needs none.
    for (index, device) in list_devices().unwrap_or_default().iter().enumerate() {
        let heading = if index == 0 { "OpenCL devices, best first:\n" } else { "" };
        let (kind, units, memory_mb) = (device.kind(), device.compute_units, device.memory_bytes >> 20);
        let mark = if chosen.as_ref().is_ok_and(|chosen| chosen == device) { "  <- used" } else { "" };
        writeln!(
            out,
            "{heading}  {index}: {} ({kind}, {units} units, {memory_mb} MiB, {}){mark}",
            device.name, device.platform
        )?;
    }
    writeln!(out, "Cameras:")?;
    match live::driver().map(|driver| driver.attached()) {
        Ok(cameras) if cameras.is_empty() => writeln!(out, "  {}", live::why_none())?,
        Ok(cameras) => {
            for live::Attached { name, serial, usb } in cameras {
                writeln!(
                    out,
                    "  camera:{serial}: {name}{}",
                    if usb.is_empty() { usb } else { format!(" (USB {usb})") }
                )?;
            }
        }
        Err(error) => writeln!(out, "  {error}")?,
    }
    chosen?;
    Ok(())
}
