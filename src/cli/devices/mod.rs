//! `depthloom devices`.

mod check;

use std::io::{self, Write, stdout};
use std::path::PathBuf;

use super::console::say;
use crate::Config;
use crate::gpu::{Device, choose_device, list_devices};
use crate::source::live;
pub use check::device_here;

#[derive(clap::Args)]
pub struct Arguments {
    /// Run the kernels against known answers on each device, and try each camera, or only the one named
    #[arg(long, value_name = "CAMERA", num_args = 0..=1, default_missing_value = "camera")]
    check: Option<PathBuf>,
    /// Write the udev rules that let users open a camera on Linux. It needs sudo
    #[arg(long, conflicts_with = "check")]
    install_rules: bool,
    /// `--check` runs this for each device, so that a driver's crash is a result too
    #[arg(long, hide = true, value_name = "INDEX")]
    pub check_here: Option<String>,
}

pub fn run(arguments: &Arguments, config: &Config) -> anyhow::Result<()> {
    if arguments.install_rules {
        let (path, is_loaded) = live::install_rules()?;
        let next = if is_loaded {
            "Plug the camera in again"
        } else {
            "Restart the computer, since udev did not answer"
        };
        say(&format!("Wrote {}. {next}", path.display()));
        return Ok(());
    }
    if let Some(camera) = &arguments.check {
        return check::everything(camera, config);
    }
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
        let failure = if device.has_failed() { "  failed --check" } else { "" };
        let mark = if chosen == Some(device) { "  <- used" } else { "" };
        writeln!(out, "  {index}: {device}{failure}{mark}")?;
    }
    Ok(())
}

fn print_cameras() -> io::Result<()> {
    let mut out = stdout();
    writeln!(out, "Cameras:")?;
    let driver = match live::driver() {
        Ok(driver) => driver,
        Err(error) => return writeln!(out, "  {error}"),
    };
    let cameras = driver.attached();
    if cameras.is_empty() {
        writeln!(out, "  {}", driver.why_none())?;
    }
    for camera in cameras {
        writeln!(out, "  {camera}")?;
    }
    Ok(())
}
