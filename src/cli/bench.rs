//! `depthloom bench`.
//!
//! Frames are decoded beforehand, so that only the scanner is timed. They are scanned twice: once as usual for
//! the frame time, and once waiting for the device after each stage.

use std::io::{Write, stdout};
use std::path::PathBuf;

use super::{SOURCE_HELP, feed};
use crate::scanner::Spread;
use crate::{Config, Frame, Scanner};

/// Unless `--frames` says otherwise. They are all held in memory.
const FRAMES: usize = 300;
/// Frames scanned first and not counted, while the driver finishes compiling and the clocks rise.
const WARM_UP_FRAMES: usize = 10;

#[derive(clap::Args)]
pub struct Arguments {
    #[arg(help = SOURCE_HELP, default_value = "demo")]
    source: PathBuf,
}

pub fn run(arguments: &Arguments, config: &Config) -> anyhow::Result<()> {
    let mut config = config.clone();
    if config.settings.source.frames == 0 {
        config.set([format!("source.frames={FRAMES}")])?;
    }
    let (source, mut frames) = (feed::open(&arguments.source, &config)?, Vec::new());
    let mut scanner = Scanner::new(&config)?;
    let (_, decoded) = feed::feed(&source, |frame| {
        frames.push(frame.clone());
        Ok("decoding")
    });
    decoded?;
    let [width, height] = frames.first().map(|frame| frame.depth.size()).unwrap_or_default();

    scan(&mut scanner, &frames[..frames.len().min(WARM_UP_FRAMES)])?;
    scan(&mut scanner, &frames)?;
    let (whole, tracked) = (Spread::of(&scanner.stopwatch.frames_ms), scanner.trajectory().len());
    scanner.stopwatch.stages = Some(Vec::new());
    scan(&mut scanner, &frames)?;

    let (mut out, voxel_m, blocks) = (stdout(), config.settings.volume.voxel_m, scanner.volume.blocks());
    writeln!(out, "device: {}", scanner.gpu.device.name)?;
    writeln!(
        out,
        "{} frames of {width}x{height}, {tracked} tracked; {blocks} blocks of {voxel_m} m voxels",
        frames.len()
    )?;
    writeln!(out, "{:<12}{:>11}{:>11}{:>11}{:>10}", "stage", "median ms", "mean ms", "p99 ms", "launches")?;
    let mut row = |name: &str, Spread { median, mean, p99 }, launches: f64| {
        writeln!(out, "{name:<12}{median:>11.3}{mean:>11.3}{p99:>11.3}{launches:>10.1}")
    };
    let mut all_launches = 0.0;
    for stage in scanner.stopwatch.stages.iter().flatten() {
        let launches = f64::from(stage.launches.iter().sum::<f32>()) / frames.len() as f64;
        all_launches += launches;
        row(stage.name, Spread::of(&stage.times_ms), launches)?;
    }
    Ok(row("frame", whole, all_launches)?)
}

fn scan(scanner: &mut Scanner, frames: &[Frame]) -> crate::Result<()> {
    scanner.reset()?;
    frames.iter().try_for_each(|frame| scanner.process(frame).map(drop))
}
