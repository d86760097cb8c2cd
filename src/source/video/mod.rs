//! Colour from an MP4 or QuickTime video, by frame number.
//!
//! Phones record HEVC, for which Rust has no decoder, so an `ffmpeg` process does the work. A video decodes quickly
//! only in order, while the decoding threads ask in nearly that order. So the last frames are kept, and the process
//! starts again only for a real jump.

mod decoder;
mod index;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use decoder::Decoder;
use index::Index;

use super::bytes::Parsed;
use crate::geometry::Image;
use crate::threads::locked;
use crate::{Error, Result};

/// This is more than the decoding threads can be apart: there are up to 12, each up to two of its frames ahead.
const KEPT_FRAMES: usize = 40;

pub struct Video {
    path: PathBuf,
    index: Index,
    /// Frames are asked for this far apart, so those between are not worth keeping.
    stride: usize,
    playing: Mutex<Playing>,
    /// This decodes at the full size.
    stills: Mutex<Option<Decoder>>,
}

#[derive(Default)]
struct Playing {
    decoder: Option<Decoder>,
    kept: VecDeque<(usize, Image<[u8; 3]>)>,
    /// This is the frame at which decoding last failed, and why. No later frame decodes until the next keyframe.
    failure: Option<(usize, String)>,
}

impl Video {
    pub fn open(path: &Path, stride: usize) -> Result<Self> {
        let index = Index::read(path).map_err(|problem| Error::input(path, problem))?;
        Ok(Self { path: path.to_owned(), index, stride, playing: Mutex::default(), stills: Mutex::default() })
    }

    pub fn len(&self) -> usize {
        self.index.frames.len()
    }

    pub fn size(&self) -> [usize; 2] {
        self.index.size
    }

    /// Decodes frame `number`, which is less than `len`. Every call must ask for the same `size`.
    pub fn frame(&self, number: usize, size: [usize; 2]) -> Result<Image<[u8; 3]>> {
        let mut playing = locked(&self.playing);
        if let Some((_, image)) = playing.kept.iter().find(|(kept, _)| *kept == number) {
            return Ok(image.clone());
        }
        self.decode(&mut playing, number, size).map_err(|problem| Error::input(&self.path, problem))
    }

    /// Decodes frame `number` at its full size. This is quick only if the numbers rise from call to call.
    pub fn still(&self, number: usize) -> Result<Image<[u8; 3]>> {
        let failed = |problem| Error::input(&self.path, problem);
        let keyframe = self.index.keyframe_before(number);
        let mut stills = locked(&self.stills);
        let mut decoder = match stills.take().filter(|decoder| (keyframe..=number).contains(&decoder.next)) {
            Some(decoder) => decoder,
            None => Decoder::start(&self.path, &self.index, keyframe, self.size()).map_err(failed)?,
        };
        while decoder.next < number {
            decoder.read().map_err(failed)?;
        }
        let image = decoder.read().map_err(failed)?;
        *stills = Some(decoder);
        Ok(image)
    }

    /// A decoder that fails is dropped, so the next frame starts another.
    fn decode(&self, playing: &mut Playing, number: usize, size: [usize; 2]) -> Parsed<Image<[u8; 3]>> {
        let keyframe = self.index.keyframe_before(number);
        if let Some((failed, problem)) = &playing.failure
            && (keyframe..=number).contains(failed)
        {
            return Err(problem.clone());
        }
        let reach = KEPT_FRAMES * self.stride;
        let is_on_its_way = |decoder: &Decoder| decoder.next <= number && keyframe <= decoder.next + reach;
        let mut decoder = match playing.decoder.take().filter(is_on_its_way) {
            Some(decoder) => decoder,
            None => Decoder::start(&self.path, &self.index, keyframe, size)?,
        };
        loop {
            let current = decoder.next;
            let image = match decoder.read() {
                Ok(image) => image,
                // Damage before the keyframe does not reach this frame.
                Err(_) if decoder.first < keyframe => {
                    decoder = Decoder::start(&self.path, &self.index, keyframe, size)?;
                    continue;
                }
                Err(problem) => {
                    playing.failure = Some((current, problem.clone()));
                    return Err(problem);
                }
            };
            if (number - current).is_multiple_of(self.stride) {
                playing.kept.truncate(KEPT_FRAMES - 1);
                playing.kept.push_front((current, image.clone()));
            }
            if current == number {
                playing.decoder = Some(decoder);
                return Ok(image);
            }
        }
    }
}
