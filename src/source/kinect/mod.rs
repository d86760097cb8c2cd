//! Azure Kinect recordings: Matroska with DEPTH, COLOR and IMU tracks, and the calibration attached.

mod calibration;
mod matroska;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use nalgebra::Vector3;

use super::bytes::{Bytes, Parsed, Reader, SharedFile, text};
use super::pixels::Raw;
use super::recording::{Contents, Known, Listing, Streams};
use crate::geometry::{Depth, Distortion, Image, Pose, down_from};
use crate::{Error, Result};
use calibration::Factory;
pub use matroska::MAGIC;
use matroska::{Matroska, Track};

/// A time and three floats for the accelerometer, then the same for the gyroscope.
const IMU_SAMPLE_BYTES: u64 = 40;

struct Player {
    path: PathBuf,
    file: SharedFile,
    depth: Track,
    colour: Track,
    imu: Track,
    imu_from_depth: Option<Pose>,
}

impl Player {
    fn decode<T>(&self, track: &Track, index: usize, decode: fn(&Raw) -> Parsed<T>) -> Result<T> {
        // The SDK's first releases wrote little-endian depth as `Y16 `.
        let (encoding, big_endian) = match track.encoding.as_str() {
            "b16g" => ("16UC1", true),
            "Y16 " => ("16UC1", false),
            other => (other, false),
        };
        let range = &track.blocks[index].data;
        let data = self.file.at(range.start, range.end - range.start);
        data.and_then(|data| decode(&Raw { encoding, size: track.size, step: 0, big_endian, data: &data }))
            .map_err(|problem| {
                Error::input(&self.path, format!("image {index} of {}: {problem}", track.name))
            })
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
        let before =
            self.imu.blocks.partition_point(|block| block.stamp_s <= self.depth.blocks[index].stamp_s);
        let block = &self.imu.blocks.get(before.saturating_sub(1))?.data;
        // The last sample of a block is at its end, however the samples are laced.
        let sample = self
            .file
            .at(
                block.end.checked_sub(IMU_SAMPLE_BYTES).filter(|&start| start >= block.start)?,
                IMU_SAMPLE_BYTES,
            )
            .ok()?;
        let mut axes = Reader(&sample[8..]);
        let acceleration = Vector3::new(axes.f32().ok()?, axes.f32().ok()?, axes.f32().ok()?).cast();
        down_from(&self.imu_from_depth?.inverse_transform_vector(&acceleration))
    }
}

pub fn open(path: &Path) -> Result<Contents> {
    let file = SharedFile::open(path)?;
    let Matroska { mut tracks, attachments, damage, .. } = Matroska::read(&file);
    let mut warnings = Vec::from_iter(damage.map(|cause| super::cut_off(path, &cause)));
    let [depth, colour, imu] = ["DEPTH", "COLOR", "IMU"].map(|name| {
        tracks.iter_mut().find(|track| track.name == name).map(std::mem::take).unwrap_or_default()
    });
    if depth.blocks.is_empty() {
        warnings.push(
            "this Matroska file has no DEPTH images. Only Azure Kinect recordings are supported".into(),
        );
        return Err(Error::input(path, warnings.join("; ")));
    }
    let attached = attachments
        .iter()
        .find(|(name, _)| name == "calibration.json")
        .ok_or("it has no calibration.json attached".to_owned());
    let factory =
        attached.and_then(|(_, data)| Factory::parse(&text(&file.at(data.start, data.end - data.start)?)));
    let factory = factory.as_ref().map_err(String::clone);
    let depth_lens = factory.clone().and_then(|factory| factory.depth(depth.size));
    let imu_from_depth = factory.clone().ok().and_then(Factory::accelerometer_from_depth);
    let colour_camera = factory.and_then(|factory| factory.colour(colour.size));
    if let (Err(problem), false) = (&colour_camera, colour.blocks.is_empty()) {
        warnings.push(format!("colour is taken to be registered to depth, since {problem}"));
    }
    let listing = |track: &Track| Listing {
        name: track.name.clone(),
        stamps_s: track.blocks.iter().map(|block| block.stamp_s).collect(),
    };
    Ok(Contents {
        format: "Azure Kinect recording",
        depth: listing(&depth),
        colour: listing(&colour),
        streams: Box::new(Player { path: path.to_owned(), file, depth, colour, imu, imu_from_depth }),
        depth_distortion: depth_lens.as_ref().map_or(Distortion::None, |lens| lens.1),
        depth_camera: depth_lens
            .map(|lens| Known::stated(lens.0))
            .map_err(|problem| Error::input(path, format!("{problem}. Give --intrinsics fx,fy,cx,cy"))),
        depth_unit_m: Known::stated(0.001),
        colour_camera: colour_camera.ok(),
        warnings,
    })
}
