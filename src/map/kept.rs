//! Frames kept, compressed, so that they can be fused again: depth without loss, and colour as JPEG.

use std::sync::Arc;

use crossbeam_channel::{Sender, bounded};
use serde::{Deserialize, Serialize};

use crate::geometry::{Calibration, Colour, Depth, Frame, Image, Mask, Pose};
use crate::store::{Blob, Store};
use crate::threads::{Worker, guarded, spare_cores};
use crate::{Error, Result, images};

const JPEG_QUALITY: u8 = 90;
const MAX_PACKERS: usize = 6;

#[derive(Clone, Serialize, Deserialize)]
pub struct KeptFrame {
    /// Its index in the path.
    pub step: usize,
    /// How many fused frames it stands for.
    pub repeats: usize,
    pub calibration: Arc<Calibration>,
    /// How the camera moved until the colour image was taken.
    pub later_from_now: Pose,
    is_float: bool,
    #[serde(default)]
    moving: Option<Arc<Mask>>,
    /// The depth, then the colour image. The second is empty where there is none.
    #[serde(skip)]
    pub images: [Blob; 2],
}

/// Each word less the one before, with the bytes of equal rank together: most of the upper ones are then zero.
fn pack_words<const BYTES: usize>(bytes: &[u8]) -> std::io::Result<Vec<u8>> {
    let (words, mut planes, mut last) = (bytes.as_chunks::<BYTES>().0, vec![0; bytes.len()], 0u32);
    for (index, word) in words.iter().enumerate() {
        let value = word.iter().rfold(0, |value, &byte| value << 8 | u32::from(byte));
        // The bias keeps a small fall from borrowing through the upper bytes.
        let change = value.wrapping_sub(std::mem::replace(&mut last, value)).wrapping_add(128).to_le_bytes();
        (0..BYTES).for_each(|rank| planes[rank * words.len() + index] = change[rank]);
    }
    zstd::bulk::compress(&planes, 1)
}

fn unpack_words<const BYTES: usize, T>(
    packed: &[u8],
    size: [usize; 2],
    pixel: fn(u32) -> T,
) -> Option<Image<T>> {
    let (count, mut last) = (size[0] * size[1], 0u32);
    let planes =
        zstd::bulk::decompress(packed, BYTES * count).ok().filter(|planes| planes.len() == BYTES * count)?;
    let pixels = (0..count).map(|index| {
        let change = (0..BYTES).rfold(0, |value, rank| value << 8 | u32::from(planes[rank * count + index]));
        last = last.wrapping_add(change).wrapping_sub(128);
        pixel(last)
    });
    Some(Image { size, pixels: pixels.collect() })
}

fn pack_depth(depth: &Depth) -> Result<Vec<u8>> {
    let packed = match depth {
        Depth::Units(_) => pack_words::<2>(depth.bytes()),
        Depth::Floats(_) => pack_words::<4>(depth.bytes()),
    };
    packed.map_err(|error| Error::Thread(format!("cannot compress a depth image: {error}")))
}

fn damaged() -> Error {
    Error::Thread("a frame that was kept for fusing again is damaged".into())
}

impl KeptFrame {
    pub fn colour(&self) -> Result<Option<Image<[u8; 3]>>> {
        let (bytes, Some(camera)) = (self.images[1].bytes()?, &self.calibration.colour) else {
            return Ok(None);
        };
        let decode =
            || images::decode_colour(&bytes).ok().filter(|image| image.size == camera.intrinsics.size());
        (!bytes.is_empty()).then(|| decode().ok_or_else(damaged)).transpose()
    }

    pub fn unpack(&self) -> Result<Frame> {
        let (packed, size) = (self.images[0].bytes()?, self.calibration.depth.size());
        let depth = if self.is_float {
            unpack_words::<4, _>(&packed, size, f32::from_bits).map(Depth::Floats)
        } else {
            unpack_words::<2, _>(&packed, size, |word| word as u16).map(Depth::Units)
        };
        let colour = self.colour()?.map(|image| Arc::new(Colour { stamp_s: 0.0, image }));
        Ok(Frame {
            colour,
            moving: self.moving.clone(),
            ..Frame::of_depth(0.0, self.calibration.clone(), depth.ok_or_else(damaged)?)
        })
    }
}

/// Threads that compress frames.
pub struct Packer {
    jobs: Sender<(Frame, [Blob; 2])>,
    _workers: Vec<Worker>,
}

impl Packer {
    pub fn start(store: &Store) -> Result<Self> {
        let (jobs, inbox) = bounded::<(Frame, [Blob; 2])>(MAX_PACKERS);
        let start = |_| {
            let (inbox, store) = (inbox.clone(), store.clone());
            Worker::spawn("packer", move || {
                for (frame, [depth, colour]) in inbox {
                    let jpeg = |colour: &Arc<Colour>| images::encode_jpeg(&colour.image, JPEG_QUALITY);
                    store.fill(&depth, guarded("packer", || pack_depth(&frame.depth)));
                    store.fill(
                        &colour,
                        guarded("packer", || frame.colour.as_ref().map_or(Ok(Vec::new()), jpeg)),
                    );
                }
            })
        };
        Ok(Self { jobs, _workers: (0..spare_cores().min(MAX_PACKERS)).map(start).collect::<Result<_>>()? })
    }

    /// Returns at once, unless the threads are behind.
    pub fn keep(
        &self,
        frame: &Frame,
        step: usize,
        repeats: usize,
        later_from_now: Pose,
    ) -> Result<KeptFrame> {
        let (images, is_float) = (<[Blob; 2]>::default(), matches!(*frame.depth, Depth::Floats(_)));
        let sent = self.jobs.send((frame.clone(), images.clone()));
        sent.map_err(|_| Error::Thread("the threads that compress frames have stopped".into()))?;
        Ok(KeptFrame {
            step,
            repeats,
            calibration: frame.calibration.clone(),
            later_from_now,
            is_float,
            moving: frame.moving.clone(),
            images,
        })
    }
}

#[cfg(test)]
mod tests;
