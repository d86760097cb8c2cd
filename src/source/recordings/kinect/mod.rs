//! Azure Kinect recordings: Matroska with DEPTH, COLOR and IMU tracks, and the calibration attached.

mod calibration;
mod inertial;
mod matroska;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use nalgebra::Vector3;

use crate::config::SourceSettings;
use crate::geometry::{Depth, Distortion, Image, Imu, SensorKind, down_from};
use crate::source::bytes::{Bytes, Parsed, SharedFile, text};
use crate::source::contents::{Contents, Known, Listing, Streams};
use crate::source::pixels::Raw;
use crate::{Error, Result};
use calibration::Factory;
use inertial::Inertial;
pub use matroska::MAGIC;
use matroska::{Matroska, Track};

pub fn open(path: &Path, _settings: &SourceSettings) -> Result<Contents> {
    let file = SharedFile::open(path)?;
    let mut matroska = Matroska::read(&file);
    let mut warnings = matroska.damage.warnings(path);
    let depth = matroska.take_track("DEPTH");
    let colour = matroska.take_track("COLOR");
    let imu = matroska.take_track("IMU");
    if depth.blocks.is_empty() {
        warnings.push(
            "this Matroska file has no DEPTH images. Only Azure Kinect recordings are supported".into(),
        );
        return Err(Error::input(path, warnings.join("; ")));
    }

    let factory = read_calibration(&file, &matroska);
    let factory = factory.as_ref();
    let depth_lens = factory.map_err(String::clone).and_then(|factory| factory.depth(depth.size));
    let colour_camera = factory.map_err(String::clone).and_then(|factory| factory.colour(colour.size));
    let imu = Inertial {
        track: imu,
        accelerometer_from_depth: factory.ok().and_then(|factory| factory.sensor_from_depth("Accelerometer")),
        gyro_from_depth: factory.ok().and_then(|factory| factory.sensor_from_depth("Gyro")),
    };
    if let Err(problem) = &colour_camera
        && !colour.blocks.is_empty()
    {
        warnings.push(format!("colour is taken to be registered to depth, since {problem}"));
    }
    Ok(Contents {
        format: "Azure Kinect recording",
        depth: listing(&depth),
        colour: listing(&colour),
        streams: Box::new(Player { path: path.to_owned(), file, depth, colour, imu }),
        depth_distortion: depth_lens.as_ref().map_or(Distortion::None, |lens| lens.distortion),
        depth_camera: match depth_lens {
            Ok(lens) => Ok(Known::stated(lens.intrinsics)),
            Err(problem) => Err(Error::input(path, format!("{problem}. Give --intrinsics fx,fy,cx,cy"))),
        },
        depth_unit_m: Known::stated(0.001),
        colour_camera: colour_camera.ok(),
        notes: Vec::new(),
        warnings,
        lost_frames: 0,
    })
}

fn read_calibration(file: &SharedFile, matroska: &Matroska) -> Parsed<Factory> {
    let attachment = matroska.attachments.iter().find(|attachment| attachment.name == "calibration.json");
    let attachment = attachment.ok_or("it has no calibration.json attached")?;
    Factory::parse(&text(&file.range(&attachment.data)?))
}

fn listing(track: &Track) -> Listing {
    Listing { name: track.name.clone(), stamps_s: track.blocks.iter().map(|block| block.stamp_s).collect() }
}

struct Player {
    path: PathBuf,
    file: SharedFile,
    depth: Track,
    colour: Track,
    imu: Inertial,
}

impl Player {
    fn decode<T>(&self, track: &Track, index: usize, pixels: fn(&Raw) -> Parsed<T>) -> Result<T> {
        let named = |problem| Error::input(&self.path, format!("image {index} of {}: {problem}", track.name));
        let range = track.blocks[index].data(&self.file).map_err(named)?;
        let data = self.file.range(&range).map_err(named)?;
        // Depth is big-endian `b16g`. The SDK's first releases wrote it little-endian, as `Y16 `.
        let encoding = match track.encoding.as_str() {
            "b16g" | "Y16 " => "16UC1",
            other => other,
        };
        let big_endian = track.encoding == "b16g";
        pixels(&Raw { encoding, size: track.size, step: 0, big_endian, data: &data }).map_err(named)
    }
}

impl Streams for Player {
    fn depth(&self, index: usize) -> Result<Depth> {
        self.decode(&self.depth, index, |raw| raw.depth())
    }

    fn colour(&self, index: usize) -> Result<Image<[u8; 3]>> {
        self.decode(&self.colour, index, |raw| raw.colour())
    }

    fn down(&self, index: usize) -> Option<Vector3<f64>> {
        down_from(&self.imu.acceleration_at(&self.file, self.depth.blocks[index].stamp_s)?)
    }

    fn imu_between(&self, _index: usize, from_s: f64, to_s: f64) -> Option<Imu> {
        self.imu.between(&self.file, from_s, to_s)
    }

    fn sensor(&self) -> Option<SensorKind> {
        Some(SensorKind::TimeOfFlight)
    }
}
