//! Frames that are kept, compressed, so that they can be fused again: depth without loss, and colour as JPEG.
//!
//! Depth has a quick form for scanning, and a dense one for saving. A saved scan may hold either, so both are part of
//! its format (`docs/files.md`).

mod bits;
mod dense;
mod rectify;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use crossbeam_channel::{Receiver, Sender, bounded};
use nalgebra::{Point3, Vector2, Vector3};

use crate::config::SensorSettings;
use crate::geometry::optics::{Exposure, Optics};
use crate::geometry::{Calibration, Colour, Depth, Frame, Image, Mask, Photograph, Pose};
use crate::store::{Blob, Store};
use crate::threads::{Worker, guarded, spare_cores};
use crate::{Error, Result, images};

/// A plain image is small anyway, and its faint patterns may be all that places it. A busy one hides a coarser code.
const PLAIN_QUALITY: u8 = 90;
const BUSY_QUALITY: u8 = 75;
/// An image is busy if neighbours on a grid of this many columns differ by this many levels on average. Desks have 15
/// to 25, and bare rooms 5.
const CONTRAST_COLUMNS: usize = 80;
const BUSY_CONTRAST: usize = 12;
const MAX_PACKERS: usize = 6;
/// Added to the difference between two pixels, so that a small fall does not borrow from the upper bytes.
const DIFFERENCE_BIAS: u32 = 128;

/// A compressed frame, with what is needed to prepare it as it was prepared the first time.
#[derive(Clone)]
pub struct PackedFrame {
    pub calibration: Arc<Calibration>,
    /// How the camera moved until the colour image was taken.
    pub later_from_now: Pose,
    /// Until a refinement has estimated the optics, they are all zero.
    pub exposure: Exposure,
    /// The range and the noise that it was taken with.
    pub sensor: SensorSettings,
    /// The part of the frame that was moving.
    pub moving: Option<Arc<Mask>>,
    /// The depth is in floats, not in 16-bit units.
    pub is_float: bool,
    pub depth: Blob,
    /// It has no bytes if the frame had no colour.
    pub colour: Blob,
    pub full_size: FullSize,
}

/// The colour image as the source has it, where that is larger than what was scanned.
#[derive(Clone, Default)]
pub enum FullSize {
    #[default]
    None,
    InSource(Photograph),
    /// Its size, and a JPEG file.
    Kept([usize; 2], Blob),
}

/// A packed frame and where to fuse it.
#[derive(Clone)]
pub struct PosedFrame {
    pub frame: PackedFrame,
    pub world_from_camera: Pose,
    pub stamp_s: f64,
    /// How many fused frames it stands for.
    pub repeats: usize,
}

fn damaged() -> Error {
    Error::Thread("a frame that was kept for fusing again is damaged".into())
}

impl PackedFrame {
    pub fn unpack_colour(&self) -> Result<Option<Image<[u8; 3]>>> {
        let bytes = self.colour.bytes()?;
        let Some(camera) = &self.calibration.colour else { return Ok(None) };
        if bytes.is_empty() {
            return Ok(None);
        }
        match images::decode_colour(&bytes) {
            Ok(image) if image.size == camera.intrinsics.size() => Ok(Some(image)),
            _ => Err(damaged()),
        }
    }

    /// The size of what [`Self::unpack_largest`] gives.
    pub fn largest_size(&self) -> [usize; 2] {
        match &self.full_size {
            FullSize::Kept(size, _) => *size,
            _ => self.calibration.colour.map_or([0; 2], |colour| colour.intrinsics.size()),
        }
    }

    /// The full-size photograph if that was kept, and otherwise the colour image.
    pub fn unpack_largest(&self) -> Result<Option<Image<[u8; 3]>>> {
        let FullSize::Kept(size, jpeg) = &self.full_size else { return self.unpack_colour() };
        match images::decode_colour(&jpeg.bytes()?) {
            Ok(image) if image.size == *size => Ok(Some(image)),
            _ => Err(damaged()),
        }
    }

    /// Where the colour image, as it was taken, has a point that is in the depth camera's frame.
    pub fn colour_pixel(&self, point: &Vector3<f64>) -> Option<Vector2<f64>> {
        if self.exposure.optics != Optics::default() {
            return Some(self.exposure.colour_sight(&self.calibration, point)?.pixel);
        }
        let camera = self.calibration.colour?;
        let seen = camera.colour_from_depth * self.later_from_now * Point3::from(*point);
        let [x, y] = camera.distortion.apply([seen.x / seen.z, seen.y / seen.z]);
        Some(camera.intrinsics.project(&[x, y, 1.0].into()).into())
    }

    /// The frame, rectified if its optics have been estimated. Its stamps are not kept, and come back as 0.
    pub fn unpack(&self) -> Result<Frame> {
        Ok(self.rectified(self.unpack_as_taken()?))
    }

    /// Likewise, but with no colour.
    pub fn unpack_rectified_depth(&self) -> Result<Frame> {
        Ok(self.rectified(self.unpack_depth()?))
    }

    fn rectified(&self, frame: Frame) -> Frame {
        if self.exposure.optics == Optics::default() {
            return frame;
        }
        rectify::rectified(&frame, &self.exposure, &self.later_from_now)
    }

    pub fn unpack_as_taken(&self) -> Result<Frame> {
        let colour = self.unpack_colour()?.map(|image| Arc::new(Colour { stamp_s: 0.0, image }));
        Ok(Frame { colour, ..self.unpack_depth()? })
    }

    /// The frame as it was taken, but with no colour.
    pub fn unpack_depth(&self) -> Result<Frame> {
        let packed = self.depth.bytes()?;
        let size = self.calibration.depth.size();
        let depth = if self.is_float {
            unpack_words::<4, _>(&packed, size, f32::from_bits).map(Depth::Floats)
        } else if dense::is_dense(&packed) {
            dense::unpack(&packed, size).map(|pixels| Depth::Units(Image { size, pixels }))
        } else {
            unpack_words::<2, _>(&packed, size, |word| word as u16).map(Depth::Units)
        };
        Ok(Frame::of_depth(0.0, self.calibration.clone(), depth.ok_or_else(damaged)?))
    }

    /// The depth in as few bytes as it can take. Floats have only the quick form.
    pub fn dense_depth(&self) -> Result<Arc<[u8]>> {
        let packed = self.depth.bytes()?;
        if self.is_float || dense::is_dense(&packed) {
            return Ok(packed);
        }
        let size = self.calibration.depth.size();
        // What cannot be unpacked is saved as it is, so that one damaged frame does not cost the whole scan.
        let Some(image) = unpack_words::<2, _>(&packed, size, |word| word as u16) else { return Ok(packed) };
        Ok(dense::pack(&image.pixels, size[0]).into())
    }

    /// The depth in the form that the first release reads.
    pub fn quick_depth(&self) -> Result<Arc<[u8]>> {
        let packed = self.depth.bytes()?;
        if !dense::is_dense(&packed) {
            return Ok(packed);
        }
        Ok(pack_depth(&self.unpack_depth()?.depth)?.into())
    }
}

/// Stores each word less the one before, with the bytes of equal rank together. Most upper bytes are then zero.
fn pack_words<const BYTES: usize>(bytes: &[u8]) -> std::io::Result<Vec<u8>> {
    let words = bytes.as_chunks::<BYTES>().0;
    let mut planes = vec![0; bytes.len()];
    let mut last = 0u32;
    for (index, word) in words.iter().enumerate() {
        let value = word.iter().rfold(0, |value, &byte| value << 8 | u32::from(byte));
        let difference = value.wrapping_sub(last).wrapping_add(DIFFERENCE_BIAS).to_le_bytes();
        for rank in 0..BYTES {
            planes[rank * words.len() + index] = difference[rank];
        }
        last = value;
    }
    zstd::bulk::compress(&planes, 1)
}

fn unpack_words<const BYTES: usize, T>(
    packed: &[u8],
    size: [usize; 2],
    pixel: fn(u32) -> T,
) -> Option<Image<T>> {
    let count = size[0] * size[1];
    let planes = zstd::bulk::decompress(packed, BYTES * count).ok()?;
    if planes.len() != BYTES * count {
        return None;
    }
    let mut pixels = Vec::with_capacity(count);
    let mut value = 0u32;
    for index in 0..count {
        let difference =
            (0..BYTES).rfold(0, |word, rank| word << 8 | u32::from(planes[rank * count + index]));
        value = value.wrapping_add(difference).wrapping_sub(DIFFERENCE_BIAS);
        pixels.push(pixel(value));
    }
    Some(Image { size, pixels })
}

fn pack_depth(depth: &Depth) -> Result<Vec<u8>> {
    let packed = match depth {
        Depth::Units(_) => pack_words::<2>(depth.bytes()),
        Depth::Floats(_) => pack_words::<4>(depth.bytes()),
    };
    packed.map_err(|error| Error::Thread(format!("cannot compress a depth image: {error}")))
}

fn quality_for(image: &Image<[u8; 3]>) -> u8 {
    let step = (image.size[0] / CONTRAST_COLUMNS).max(1);
    let mut sum = 0;
    let mut count = 0;
    for row in image.pixels.chunks(image.size[0].max(1)).step_by(step) {
        for (left, right) in row.iter().zip(row.iter().skip(step)).step_by(step) {
            sum += usize::from(left[1].abs_diff(right[1]));
            count += 1;
        }
    }
    if sum > BUSY_CONTRAST * count { BUSY_QUALITY } else { PLAIN_QUALITY }
}

fn pack_colour(colour: Option<&Colour>) -> Result<Vec<u8>> {
    match colour {
        Some(colour) => images::encode_jpeg(&colour.image, quality_for(&colour.image)),
        None => Ok(Vec::new()),
    }
}

/// A frame, and the empty blobs that its images go into.
struct Job {
    frame: Frame,
    depth: Blob,
    colour: Blob,
}

/// Threads that compress frames.
pub struct Packer {
    jobs: Sender<Job>,
    _workers: Vec<Worker>,
}

fn pack_all(jobs: Receiver<Job>, store: &Store) {
    for Job { frame, depth, colour } in jobs {
        store.fill(&depth, guarded("packer", || pack_depth(&frame.depth)));
        store.fill(&colour, guarded("packer", || pack_colour(frame.colour.as_deref())));
    }
}

impl Packer {
    pub fn start(store: &Store) -> Result<Self> {
        let (jobs, inbox) = bounded(MAX_PACKERS);
        let mut workers = Vec::new();
        for _ in 0..spare_cores().min(MAX_PACKERS) {
            let inbox = inbox.clone();
            let store = store.clone();
            workers.push(Worker::spawn_helper("packer", move || pack_all(inbox, &store))?);
        }
        Ok(Self { jobs, _workers: workers })
    }

    /// Returns at once, unless the threads are behind. Reading the result waits until it is compressed.
    pub fn pack(
        &self,
        frame: &Frame,
        sensor: SensorSettings,
        later_from_now: Pose,
        moving: Option<Arc<Mask>>,
    ) -> Result<PackedFrame> {
        let colour_after_s = frame.colour.as_ref().map_or(0.0, |colour| colour.stamp_s - frame.stamp_s);
        let packed = PackedFrame {
            exposure: Exposure { colour_after_s, ..Exposure::default() },
            calibration: frame.calibration.clone(),
            later_from_now,
            sensor,
            moving,
            is_float: matches!(*frame.depth, Depth::Floats(_)),
            depth: Blob::default(),
            colour: Blob::default(),
            full_size: frame.photograph.clone().map_or(FullSize::None, FullSize::InSource),
        };
        let job = Job { frame: frame.clone(), depth: packed.depth.clone(), colour: packed.colour.clone() };
        if self.jobs.send(job).is_err() {
            return Err(Error::Thread("the threads that compress frames have stopped".into()));
        }
        Ok(packed)
    }
}
