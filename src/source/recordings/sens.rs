//! ScanNet's and BundleFusion's `.sens` files, version 4.
//!
//! A frame's pose is the result of a reconstruction, and is what papers measure against. So it is the recording's
//! truth, and is never tracked from. The IMU's readings at the end are not read, since their axes are not stated.

use std::path::{Path, PathBuf};

use nalgebra::Vector3;

use super::plain_frames::{Stored, colour_listing, damaged_frame, depth_of, inflate, walk};
use crate::config::SourceSettings;
use crate::geometry::{
    ColourCamera, Depth, Distortion, Image, Intrinsics, Pose, check_image_size, pose_from_columns,
};
use crate::source::bytes::{Bytes, Parsed, Reader, SharedFile, as_decimal};
use crate::source::contents::{Contents, Known, Listing, Streams};
use crate::source::pixels::Raw;
use crate::source::times::Times;
use crate::{Error, Result, images};

const VERSION: u32 = 4;
const MAX_NAME_BYTES: u64 = 1024;
/// After the name come four matrices, two kinds of compression, two sizes, the depth's scale and the frames' count.
const FIELDS_BYTES: u64 = 4 * 64 + 2 * 4 + 4 * 4 + 4 + 8;
/// A frame starts with its pose, two times and two lengths.
const FRAME_HEADER_BYTES: u64 = 64 + 4 * 8;
/// These are kinds of compression. Any other for colour is an image file.
const RAW: u32 = 0;
const ZLIB: u32 = 1;

struct Camera {
    intrinsics: Intrinsics,
    base_from_camera: Option<Pose>,
    compression: u32,
}

struct Header {
    colour: Camera,
    depth: Camera,
    units_in_a_metre: f64,
    frames: u64,
    length: u64,
}

pub fn recognise(_path: &Path, head: &[u8]) -> bool {
    let mut reader = Reader::new(head);
    reader.u32() == Ok(VERSION) && reader.u64().is_ok_and(|name_bytes| name_bytes <= MAX_NAME_BYTES)
}

pub fn open(path: &Path, _settings: &SourceSettings) -> Result<Contents> {
    let file = SharedFile::open(path)?;
    let header = read_header(&file)
        .map_err(|problem| Error::input(path, format!("its header is damaged ({problem}). Copy it again")))?;
    if ![RAW, ZLIB].contains(&header.depth.compression) {
        return Err(Error::input(
            path,
            "its depth is neither raw nor packed with zlib, as that straight from a Structure Sensor is not. \
             Convert it with ScanNet's tools",
        ));
    }
    let found = walk(path, &file, header.length, Some(header.frames), |start| read_frame(&file, start))?;
    let stated_s: Vec<Option<f64>> = found.frames.iter().map(|frame| Some(frame.stamp / 1e6)).collect();
    let times = Times::mended(&stated_s);
    let (coloured, colour) = colour_listing(&found.frames, &times);
    let mounts = header.colour.base_from_camera.zip(header.depth.base_from_camera);
    let colour_camera = ColourCamera {
        colour_from_depth: mounts.map_or(Pose::identity(), |(colour, depth)| colour.inverse() * depth),
        ..ColourCamera::coincident(header.colour.intrinsics)
    };
    Ok(Contents {
        format: "ScanNet .sens",
        depth: Listing { name: "depth".into(), stamps_s: times.stamps_s },
        colour,
        depth_camera: Ok(Known::stated(header.depth.intrinsics)),
        depth_distortion: Distortion::None,
        depth_unit_m: match header.units_in_a_metre {
            units @ 1.0..=1e6 => Known::stated(1.0 / units),
            _ => Known::assumed(0.001, "millimetres, as is usual"),
        },
        colour_camera: Some(colour_camera),
        notes: Vec::from_iter(times.note),
        warnings: found.warnings,
        lost_frames: 0,
        streams: Box::new(Player {
            path: path.to_owned(),
            file,
            header,
            frames: found.frames,
            coloured,
            assumed_times: times.assumed,
        }),
    })
}

/// Reads a 4x4 matrix, which is stored by rows.
fn matrix(reader: &mut Reader) -> Parsed<[f64; 16]> {
    let mut matrix = [0.0; 16];
    for cell in &mut matrix {
        *cell = as_decimal(reader.f32()?);
    }
    Ok(matrix)
}

fn pose_of([a, b, c, x, d, e, f, y, g, h, i, z, ..]: [f64; 16]) -> Option<Pose> {
    pose_from_columns([a, d, g, b, e, h, c, f, i], [x, y, z])
}

fn read_camera(reader: &mut Reader) -> Parsed<Camera> {
    let [fx, _, cx, _, _, fy, cy, ..] = matrix(reader)?;
    let base_from_camera = pose_of(matrix(reader)?);
    Ok(Camera { intrinsics: Intrinsics::new([0, 0], [fx, fy, cx, cy]), base_from_camera, compression: RAW })
}

fn read_header(file: &SharedFile) -> Parsed<Header> {
    let name_bytes = Reader::new(&file.at(4, 8)?).u64()?;
    let fields_start = file.end_of(12, name_bytes)?;
    let fields = file.at(fields_start, FIELDS_BYTES)?;
    let mut reader = Reader::new(&fields);
    let mut colour = read_camera(&mut reader)?;
    let mut depth = read_camera(&mut reader)?;
    colour.compression = reader.u32()?;
    depth.compression = reader.u32()?;
    for camera in [&mut colour, &mut depth] {
        camera.intrinsics.width = reader.u32()? as usize;
        camera.intrinsics.height = reader.u32()? as usize;
    }
    check_image_size(depth.intrinsics.width, depth.intrinsics.height)?;
    let units_in_a_metre = as_decimal(reader.f32()?);
    Ok(Header { colour, depth, units_in_a_metre, frames: reader.u64()?, length: fields_start + FIELDS_BYTES })
}

fn read_frame(file: &SharedFile, start: u64) -> Parsed<Stored> {
    let header = file.at(start, FRAME_HEADER_BYTES)?;
    let mut reader = Reader::new(&header);
    // The pose and colour's own time come first. Both images are of one frame, whatever their times say.
    reader.take(64 + 8)?;
    let stamp = reader.u64()? as f64;
    let colour_start = start + FRAME_HEADER_BYTES;
    let depth_start = file.end_of(colour_start, reader.u64()?)?;
    let end = file.end_of(depth_start, reader.u64()?)?;
    Ok(Stored { start, stamp, depth: depth_start..end, colour: colour_start..depth_start })
}

struct Player {
    path: PathBuf,
    file: SharedFile,
    header: Header,
    frames: Vec<Stored>,
    /// These are the numbers of the frames that have colour.
    coloured: Vec<usize>,
    assumed_times: Option<String>,
}

impl Player {
    fn read_depth(&self, frame: &Stored) -> Parsed<Depth> {
        let Camera { intrinsics, compression, .. } = self.header.depth;
        let bytes = self.file.range(&frame.depth)?;
        if compression == RAW {
            return depth_of(&bytes, intrinsics.size());
        }
        depth_of(&inflate(&bytes)?, intrinsics.size())
    }

    fn read_colour(&self, frame: &Stored) -> Parsed<Image<[u8; 3]>> {
        let Camera { intrinsics, compression, .. } = self.header.colour;
        let data = &self.file.range(&frame.colour)?;
        if compression == RAW {
            return Raw { encoding: "rgb8", size: intrinsics.size(), step: 0, big_endian: false, data }
                .colour();
        }
        images::decode_colour(data)
    }

    /// A frame where tracking was lost has infinities.
    fn pose(&self, index: usize) -> Option<Pose> {
        pose_of(matrix(&mut Reader::new(&self.file.at(self.frames[index].start, 64).ok()?)).ok()?)
    }
}

impl Streams for Player {
    fn depth(&self, index: usize) -> Result<Depth> {
        self.read_depth(&self.frames[index]).map_err(|problem| damaged_frame(&self.path, index, &problem))
    }

    fn colour(&self, index: usize) -> Result<Image<[u8; 3]>> {
        let number = self.coloured[index];
        self.read_colour(&self.frames[number]).map_err(|problem| damaged_frame(&self.path, number, &problem))
    }

    fn is_paired(&self) -> bool {
        true
    }

    /// A file that was never reconstructed has the identity for every pose.
    fn true_position(&self, index: usize) -> Option<Vector3<f64>> {
        let is_reconstructed = self.pose(self.frames.len() - 1) != Some(Pose::identity());
        self.pose(index).filter(|_| is_reconstructed).map(|pose| pose.translation.vector)
    }

    fn assumed_times(&self) -> Option<String> {
        self.assumed_times.clone()
    }
}

#[cfg(test)]
mod tests;
