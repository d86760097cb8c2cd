//! `depthloom devices`.

use std::io::{Write, stdout};

use crate::Config;
use crate::gpu::{choose_device, list_devices};

pub fn run(config: &Config) -> anyhow::Result<()> {
    let (devices, mut out) = (list_devices()?, stdout());
    let chosen = choose_device(&config.settings.device.name);
    writeln!(out, "OpenCL devices, best first:")?;
    for (index, device) in devices.iter().enumerate() {
        let (kind, units, memory_mb) = (device.kind(), device.compute_units, device.memory_bytes >> 20);
        let mark = if chosen.as_ref().is_ok_and(|chosen| chosen == device) { "  <- used" } else { "" };
        writeln!(
            out,
            "  {index}: {} ({kind}, {units} units, {memory_mb} MiB, {}){mark}",
            device.name, device.platform
        )?;
    }
    chosen?;
    Ok(())
}
