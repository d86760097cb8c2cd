//! `depthloom devices --check`. What it prints is what a bug report needs.

use std::env::consts::{ARCH, OS};
use std::io::{self, Read, Seek, Write, stdout};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, bail};

use crate::cli::console::say;
use crate::gpu::{Device, Gpu, choose_device, list_devices};
use crate::scanner::self_check;
use crate::source::live::{self, Health};
use crate::{Config, Error};

/// A device that has not finished after this long has hung. Building the kernels takes a slow CPU a minute.
const TIMEOUT: Duration = Duration::from_secs(300);
const POLL_INTERVAL: Duration = Duration::from_millis(20);
/// The user is told why a check is slow once it has taken this long.
const PATIENCE: Duration = Duration::from_secs(10);

pub fn everything(camera: &Path, config: &Config) -> anyhow::Result<()> {
    if !live::is_live(camera) {
        return Err(Error::Setting(
            "--check takes `camera:SERIAL`, `camera:FILE` or `ws://HOST:PORT`".into(),
        )
        .into());
    }
    writeln!(stdout(), "Depthloom {} on {OS}, {ARCH}", env!("CARGO_PKG_VERSION"))?;
    let failures = devices(config)? + cameras(camera, config)?;
    if failures > 0 {
        bail!("{failures} of the devices and cameras failed the check");
    }
    Ok(())
}

/// Checks one device in this process, and fails if it does.
pub fn device_here(index: &str) -> anyhow::Result<()> {
    let gpu = Gpu::open(choose_device(index)?)?;
    // If no one reads the verdicts, the status still tells.
    if !self_check::check(&gpu, |verdict| _ = writeln!(stdout(), "{verdict}")) {
        bail!("its results are wrong");
    }
    Ok(())
}

/// A device that is being checked in a process of its own.
struct Trial {
    child: Child,
    /// This takes all that the process prints.
    output: std::fs::File,
}

impl Trial {
    fn start(index: usize) -> io::Result<Self> {
        let output = tempfile::tempfile()?;
        let child = Command::new(std::env::current_exe()?)
            .args(["devices", "--check-here", &index.to_string()])
            .stdin(Stdio::null())
            .stdout(output.try_clone()?)
            .stderr(output.try_clone()?)
            .spawn()?;
        Ok(Self { child, output })
    }

    /// Returns whether it passed, and what it printed.
    fn finish(mut self, started: Instant) -> io::Result<(bool, String)> {
        let mut is_explained = started.elapsed() > PATIENCE;
        while self.child.try_wait()?.is_none() && started.elapsed() < TIMEOUT {
            if !is_explained && started.elapsed() > PATIENCE {
                say("The driver is still building the kernels, which it does only once");
                is_explained = true;
            }
            std::thread::sleep(POLL_INTERVAL);
        }
        let has_hung = self.child.try_wait()?.is_none();
        if has_hung {
            self.child.kill()?;
        }
        let status = self.child.wait()?;
        let mut bytes = Vec::new();
        self.output.rewind()?;
        self.output.read_to_end(&mut bytes)?;
        let mut text = String::from_utf8_lossy(&bytes).into_owned();
        if has_hung {
            text.push_str(&format!("FAILED it hung for {} s\n", TIMEOUT.as_secs()));
        } else if !matches!(status.code(), Some(0 | 1)) {
            text.push_str(&format!("FAILED it crashed ({status})\n"));
        }
        Ok((status.success(), text))
    }
}

/// Returns how many have failed.
fn devices(config: &Config) -> anyhow::Result<usize> {
    let mut out = stdout();
    let devices: Vec<Device> = match list_devices() {
        Ok(devices) => devices,
        Err(error) => {
            writeln!(out, "FAILED {error}")?;
            return Ok(1);
        }
    };
    let started = Instant::now();
    let trials: Vec<Trial> =
        (0..devices.len()).map(Trial::start).collect::<io::Result<_>>().context("cannot start the check")?;
    let mut failures = 0;
    for (index, (device, trial)) in devices.iter().zip(trials).enumerate() {
        writeln!(out, "Device {index}: {device}, driver {}", device.driver)?;
        let (has_passed, text) = trial.finish(started).context("cannot follow the check")?;
        for line in text.lines() {
            writeln!(out, "  {line}")?;
        }
        failures += usize::from(!has_passed);
        if let Err(error) = device.note_check(has_passed) {
            say(&format!("warning: the result is not kept for later runs: {error}"));
        }
    }
    match choose_device(&config.settings.device.name) {
        Ok(device) => writeln!(out, "Scans use {}", device.name)?,
        Err(error) => writeln!(out, "No device is used: {error}")?,
    }
    Ok(failures)
}

/// Returns how many have failed. Having no camera is no failure, unless one was named.
fn cameras(name: &Path, config: &Config) -> io::Result<usize> {
    let mut out = stdout();
    let is_named = name != Path::new("camera");
    let (driver, serial) = match live::driver_for(name) {
        Ok(found) => found,
        Err(error) => return no_camera(&error.to_string(), is_named),
    };
    let mut cameras = driver.attached();
    if cameras.is_empty() {
        return no_camera(&driver.why_none(), is_named);
    }
    cameras.retain(|camera| serial.is_empty() || camera.serial == serial);
    if cameras.is_empty() {
        return no_camera(&format!("none has the serial number {serial}"), is_named);
    }
    let mut failures = 0;
    for camera in cameras {
        writeln!(out, "Camera {camera}")?;
        let faults = match Health::measure(driver.as_ref(), &camera, &config.settings.source) {
            Ok(health) => {
                print_health(&health)?;
                health.faults().into_iter().map(String::from).collect()
            }
            Err(error) => vec![error.to_string()],
        };
        for fault in &faults {
            writeln!(out, "  FAILED {fault}")?;
        }
        failures += usize::from(!faults.is_empty());
    }
    Ok(failures)
}

fn no_camera(why: &str, is_failure: bool) -> io::Result<usize> {
    writeln!(stdout(), "No camera was checked: {why}")?;
    Ok(usize::from(is_failure))
}

fn print_health(health: &Health) -> io::Result<()> {
    let mut out = stdout();
    let [width, height] = health.depth_size;
    writeln!(out, "  rate    {:.1} frames a second, of {:.0}", health.measured_hz, health.nominal_hz)?;
    writeln!(out, "  depth   {width}x{height}, valid in {:.0}% of the image", 100.0 * health.depth_share)?;
    match health.colour_size {
        Some([width, height]) => {
            writeln!(out, "  colour  {width}x{height}, in {:.0}% of the frames", 100.0 * health.colour_share)?
        }
        None => writeln!(out, "  colour  none")?,
    }
    let gyro = if health.has_gyro { "a gyro" } else { "no gyro" };
    match health.acceleration_m_s2 {
        Some(strength) => {
            writeln!(out, "  IMU     {gyro}, and an accelerometer that reads {strength:.2} m/s²")?
        }
        None => writeln!(out, "  IMU     {gyro}, and no accelerometer")?,
    }
    for note in &health.notes {
        writeln!(out, "  note    {note}")?;
    }
    Ok(())
}
