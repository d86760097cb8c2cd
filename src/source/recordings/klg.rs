//! The `.klg` logs of Logger2, Kintinuous and ElasticFusion. They state neither the images' size nor the camera.

use std::path::{Path, PathBuf};

use super::plain_frames::{Stored, colour_listing, damaged_frame, depth_of, inflate, walk};
use crate::config::SourceSettings;
use crate::geometry::{Depth, Distortion, Image, Intrinsics};
use crate::source::bytes::{Bytes, Parsed, Reader, SharedFile};
use crate::source::contents::{Contents, Known, Listing, NOMINAL_RATE_HZ, Streams};
use crate::source::folders::stamps;
use crate::source::pixels::Raw;
use crate::source::times::Times;
use crate::{Error, Result, images};

/// The file starts with the number of frames, which is still 0 if the logger did not end cleanly.
const COUNT_BYTES: u64 = 4;
/// A frame starts with its time and the lengths of its depth and its colour.
const FRAME_HEADER_BYTES: u64 = 8 + 4 + 4;
/// Depth that has no JPEG of its own size beside it must be of one of these sizes.
const USUAL_SIZES: [[usize; 2]; 9] = [
    [640, 480],
    [320, 240],
    [160, 120],
    [512, 424],
    [640, 360],
    [640, 576],
    [848, 480],
    [960, 540],
    [1280, 720],
];
/// ElasticFusion takes these for an image of 640x480, unless it is given others.
const USUAL_CAMERA: [f64; 4] = [528.0, 528.0, 320.0, 240.0];
/// The size is that of the first frame which can be read, among this many.
const SIZE_TRIES: usize = 8;
/// Stamps that are closer together than this count frames, and not microseconds.
const MIN_STEP: f64 = 2.0;

/// The format has no signature, so a file of another name must look like a log with packed depth.
pub fn recognise(path: &Path, head: &[u8]) -> bool {
    let is_named_so = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("klg"));
    match head.get((COUNT_BYTES + FRAME_HEADER_BYTES) as usize..) {
        Some(depth) => is_named_so || (is_zlib(depth) && [head[3], head[15], head[19]] == [0; 3]),
        None => false,
    }
}

/// A zlib stream's first two bytes are a multiple of 31.
fn is_zlib(bytes: &[u8]) -> bool {
    matches!(bytes, [0x78, flags, ..] if u16::from_be_bytes([0x78, *flags]).is_multiple_of(31))
}

pub fn open(path: &Path, _settings: &SourceSettings) -> Result<Contents> {
    let file = SharedFile::open(path)?;
    let count = file.at(0, COUNT_BYTES).and_then(|bytes| Reader::new(&bytes).u32());
    let stated = count.ok().filter(|&count| count > 0).map(u64::from);
    let found = walk(path, &file, COUNT_BYTES, stated, |start| read_frame(&file, start))?;
    let size = match found.frames.iter().take(SIZE_TRIES).find_map(|frame| size_of(&file, frame).ok()) {
        Some(size) => size,
        None => size_of(&file, &found.frames[0]).map_err(|problem| damaged_frame(path, 0, &problem))?,
    };
    let times = times(&found.frames);
    let (coloured, colour) = colour_listing(&found.frames, &times);
    Ok(Contents {
        format: ".klg log",
        depth: Listing { name: "depth".into(), stamps_s: times.stamps_s },
        colour,
        depth_camera: usual_camera(path, size),
        depth_distortion: Distortion::None,
        depth_unit_m: Known::assumed(0.001, "millimetres, as the logger writes it"),
        colour_camera: None,
        notes: Vec::from_iter(times.note),
        warnings: found.warnings,
        lost_frames: 0,
        streams: Box::new(Player {
            path: path.to_owned(),
            file,
            size,
            frames: found.frames,
            coloured,
            assumed_times: times.assumed,
        }),
    })
}

fn read_frame(file: &SharedFile, start: u64) -> Parsed<Stored> {
    let header = file.at(start, FRAME_HEADER_BYTES)?;
    let mut reader = Reader::new(&header);
    let stamp = reader.u64()?.cast_signed() as f64;
    let depth_start = start + FRAME_HEADER_BYTES;
    let colour_start = file.end_of(depth_start, reader.u32()?.into())?;
    let end = file.end_of(colour_start, reader.u32()?.into())?;
    Ok(Stored { start, stamp, depth: depth_start..colour_start, colour: colour_start..end })
}

/// The logger counts microseconds, but converters write whatever unit they were given.
fn times(frames: &[Stored]) -> Times {
    let stamps: Vec<f64> = frames.iter().map(|frame| frame.stamp).collect();
    if stamps::usual_step(&stamps).is_none_or(|step| step < MIN_STEP) {
        return Times::nominal(frames.len(), NOMINAL_RATE_HZ);
    }
    let unit = stamps::unit_of(&stamps);
    let stated_s: Vec<Option<f64>> = stamps.iter().map(|stamp| Some(stamp / unit.per_second)).collect();
    Times::mended(&stated_s)
}

fn size_of(file: &SharedFile, frame: &Stored) -> Parsed<[usize; 2]> {
    let stored = file.range(&frame.depth)?;
    // Raw depth can start as a zlib stream does, by chance.
    let length = inflate(&stored).map_or(stored.len(), |bytes| bytes.len());
    let colour_size = images::decode_colour(&file.range(&frame.colour)?).ok().map(|image| image.size);
    let mut sizes = colour_size.into_iter().chain(USUAL_SIZES);
    sizes
        .find(|[width, height]| 2 * width * height == length)
        .ok_or_else(|| format!("its depth has {length} bytes, which is no usual size of image"))
}

fn usual_camera(path: &Path, size: [usize; 2]) -> Result<Known<Intrinsics>> {
    if size[0] * 3 != size[1] * 4 {
        let problem = format!(
            "a .klg log does not hold its camera's intrinsics, and none are usual for {}x{}. Give --intrinsics \
             fx,fy,cx,cy",
            size[0], size[1]
        );
        return Err(Error::input(path, problem));
    }
    Ok(Known::assumed(
        Intrinsics::new([640, 480], USUAL_CAMERA).resized(size),
        "a .klg log does not hold its camera's intrinsics, so ElasticFusion's are used (528,528,320,240 at 640x480); \
         --intrinsics sets others",
    ))
}

struct Player {
    path: PathBuf,
    file: SharedFile,
    size: [usize; 2],
    frames: Vec<Stored>,
    /// These are the numbers of the frames that have colour.
    coloured: Vec<usize>,
    assumed_times: Option<String>,
}

impl Player {
    fn read_depth(&self, frame: &Stored) -> Parsed<Depth> {
        let bytes = self.file.range(&frame.depth)?;
        if bytes.len() == 2 * self.size[0] * self.size[1] {
            return depth_of(&bytes, self.size);
        }
        depth_of(&inflate(&bytes)?, self.size)
    }

    fn read_colour(&self, frame: &Stored) -> Parsed<Image<[u8; 3]>> {
        let data = &self.file.range(&frame.colour)?;
        if data.len() == 3 * self.size[0] * self.size[1] {
            return Raw { encoding: "rgb8", size: self.size, step: 0, big_endian: false, data }.colour();
        }
        // The logger gives RGB to an encoder that expects BGR, and its readers swap them back.
        Ok(images::decode_colour(data)?.map(|[blue, green, red]| [red, green, blue]))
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

    fn assumed_times(&self) -> Option<String> {
        self.assumed_times.clone()
    }
}

#[cfg(test)]
mod tests;
