//! `depthloom info`.

use std::io::{self, Write, stdout};
use std::path::PathBuf;

use super::console::SOURCE_HELP;
use super::feed;
use crate::Config;
use crate::geometry::SensorKind;
use crate::source::{Description, StreamDescription};

#[derive(clap::Args)]
pub struct Arguments {
    #[arg(help = SOURCE_HELP)]
    source: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments, config: &Config) -> anyhow::Result<()> {
    let description = feed::open(&arguments.source, config)?.describe()?;
    if arguments.json {
        return Ok(writeln!(stdout(), "{}", serde_json::to_string_pretty(&description)?)?);
    }
    Ok(print(&description)?)
}

fn row(name: &str, value: &str, assumed: &Option<String>) -> io::Result<()> {
    let mark = assumed.as_ref().map(|why| format!("  [assumed: {why}]")).unwrap_or_default();
    writeln!(stdout(), "{name:<14}{value}{mark}")
}

fn print_stream(name: &str, stream: &StreamDescription, assumed: &Option<String>) -> io::Result<()> {
    let frames = stream.frames.map(|count| format!(", {count} frames")).unwrap_or_default();
    let rate = stream.rate_hz.map(|rate_hz| format!(" at {rate_hz:.1} Hz")).unwrap_or_default();
    row(name, &format!("{}x{}{frames}{rate} ({})", stream.width, stream.height, stream.name), &None)?;
    let [fx, fy, cx, cy] = stream.intrinsics;
    row("  intrinsics", &format!("fx {fx:.2}  fy {fy:.2}  cx {cx:.2}  cy {cy:.2}"), assumed)?;
    if let Some(model) = stream.distortion_model {
        row("  distortion", &format!("{model} {:.4?}", stream.distortion), &None)?;
    }
    Ok(())
}

fn sensor_name(sensor: SensorKind) -> &'static str {
    match sensor {
        SensorKind::StructuredLight => "structured light",
        SensorKind::Stereo => "stereo",
        SensorKind::TimeOfFlight => "time of flight",
        SensorKind::PhoneLidar => "a phone's LiDAR",
    }
}

fn print(description: &Description) -> io::Result<()> {
    let Description { assumed, depth_unit_m, .. } = description;
    row("format", &description.format, &None)?;
    if let Some(duration_s) = description.duration_s {
        row("duration", &format!("{duration_s:.2} s"), &assumed.times)?;
    }
    print_stream("depth", &description.depth, &assumed.intrinsics)?;
    let unit = format!("{} mm (--depth-scale {})", (depth_unit_m * 1e3) as f32, (1.0 / depth_unit_m) as f32);
    row("  unit", &unit, &assumed.depth_unit)?;
    let range = description
        .depth_range_m
        .map(|range| format!("{:.2} to {:.2} m, median {:.2} m", range.min, range.max, range.median));
    row("  range", range.as_deref().unwrap_or("no depth in the frames looked at"), &None)?;
    row("  sensor", sensor_name(description.sensor), &None)?;
    row("  confidence", if description.has_confidence { "for each pixel" } else { "none" }, &None)?;
    match description.colour.as_ref().zip(description.colour_from_depth) {
        Some((stream, [x, y, z, .., w])) => {
            print_stream("colour", stream, &assumed.colour_camera)?;
            let [x, y, z] = [x, y, z].map(|metres| metres * 1e3);
            let degrees = 2.0 * w.abs().min(1.0).acos().to_degrees();
            row(
                "  from depth",
                &format!("{x:.1}, {y:.1}, {z:.1} mm, turned {degrees:.2} degrees"),
                &assumed.colour_camera,
            )?;
        }
        None => row("colour", "none", &None)?,
    }
    row("poses", description.poses.as_deref().unwrap_or("none"), &None)?;
    let imu = match (description.has_gyro, description.has_accelerometer) {
        (true, true) => "gyro and accelerometer",
        (true, false) => "gyro",
        (false, true) => "accelerometer",
        (false, false) => "none",
    };
    row("IMU", imu, &None)?;
    row(
        "gravity",
        if description.has_gravity { "known, so the model stands upright" } else { "not known" },
        &None,
    )
}
