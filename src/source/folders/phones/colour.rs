//! A phone's colour, from image files or a video, at a size that suits the engine.

use std::path::PathBuf;
use std::sync::Arc;

use super::export::Export;
use crate::geometry::{Image, Photograph};
use crate::source::video::Video;
use crate::{Result, images};

/// Colour is shrunk until its longer side is near this. That is two and a half pixels for each of a LiDAR image's,
/// and the size that features are made for.
const KEPT_SIDE: usize = 640;
/// The size of the images is that of the first which can be read, among this many.
const SIZE_TRIES: usize = 8;
const PHOTOGRAPH_QUALITY: u8 = 90;

enum Pictures {
    Files(Vec<PathBuf>),
    Video { video: Arc<Video>, numbers: Vec<usize> },
}

pub struct ColourStream {
    pictures: Pictures,
    /// For each picture, this is the index of its shot.
    pub shots: Vec<usize>,
    pub full_size: [usize; 2],
}

impl ColourStream {
    /// Returns `None` if the export has no colour. What is odd about a video is added to the export's remarks.
    pub fn open(export: &mut Export, stride: usize) -> Result<Option<Self>> {
        match export.video.clone() {
            Some(path) => {
                Ok(Some(Self::of_video(Video::open(&path, stride)?, &path.display().to_string(), export)))
            }
            None => Self::of_files(export),
        }
    }

    fn of_files(export: &Export) -> Result<Option<Self>> {
        let listed = export.shots.iter().enumerate();
        let (shots, paths): (Vec<usize>, Vec<PathBuf>) =
            listed.filter_map(|(index, shot)| Some((index, shot.colour.clone()?))).unzip();
        let size_of = |path: &PathBuf| images::read(path, images::decode_colour).map(|image| image.size);
        let Some(first) = paths.first() else { return Ok(None) };
        let full_size = match paths.iter().take(SIZE_TRIES).find_map(|path| size_of(path).ok()) {
            Some(size) => size,
            None => size_of(first)?,
        };
        Ok(Some(Self { pictures: Pictures::Files(paths), shots, full_size }))
    }

    fn of_video(video: Video, name: &str, export: &mut Export) -> Self {
        let last = export.shots.last().map_or(0, |shot| shot.number as usize);
        let expected = export.listed_frames.max(last.saturating_add(1));
        let length = video.len();
        // Stray Scanner stamps its first frame before the video's start, so a copy that obeys the stamps lacks it.
        let first = usize::from(length + 1 == expected);
        if first == 1 {
            export.notes.push(format!("{name} is one frame short, which is taken to be the first"));
        } else if length < expected {
            export.warnings.push(format!(
                "{name} has only {length} frames for the recording's {expected}, so the later depth images go \
                 without colour. If it was trimmed or converted, the others may have the wrong colour: copy it \
                 again from the phone, or use --depth-only"
            ));
        }
        let mut shots = Vec::new();
        let mut numbers = Vec::new();
        for (index, shot) in export.shots.iter().enumerate() {
            if let Some(number) = (shot.number as usize).checked_sub(first).filter(|&number| number < length)
            {
                shots.push(index);
                numbers.push(number);
            }
        }
        Self { full_size: video.size(), pictures: Pictures::Video { video: Arc::new(video), numbers }, shots }
    }

    pub fn is_video(&self) -> bool {
        matches!(self.pictures, Pictures::Video { .. })
    }

    /// The factor divides both sides, so that the smaller image has exactly the same view.
    fn factor(&self) -> usize {
        let [width, height] = self.full_size;
        let divides = |factor: &usize| width.is_multiple_of(*factor) && height.is_multiple_of(*factor);
        (1..=width.max(height) / KEPT_SIDE).rev().find(divides).unwrap_or(1)
    }

    pub fn size(&self) -> [usize; 2] {
        self.full_size.map(|side| side / self.factor())
    }

    pub fn photograph(&self, index: usize) -> Option<Photograph> {
        if self.factor() == 1 {
            return None;
        }
        let compressed = |image: Result<Image<[u8; 3]>>| images::encode_jpeg(&image?, PHOTOGRAPH_QUALITY);
        let size = self.full_size;
        Some(match &self.pictures {
            Pictures::Files(paths) => {
                let path = paths[index].clone();
                Photograph {
                    size,
                    read: Arc::new(move || compressed(images::read(&path, images::decode_colour))),
                }
            }
            Pictures::Video { video, numbers } => {
                let video = video.clone();
                let number = numbers[index];
                Photograph { size, read: Arc::new(move || compressed(video.still(number))) }
            }
        })
    }

    pub fn image(&self, index: usize) -> Result<Image<[u8; 3]>> {
        match &self.pictures {
            Pictures::Files(paths) => {
                Ok(images::read(&paths[index], images::decode_colour)?.shrunk(self.factor()))
            }
            Pictures::Video { video, numbers } => video.frame(numbers[index], self.size()),
        }
    }
}
