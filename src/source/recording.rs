//! What all recordings have in common: choosing frames, pairing depth with colour, and calibration.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use nalgebra::Vector3;

use super::registration;
use crate::config::SourceSettings;
use crate::geometry::{Calibration, Colour, ColourCamera, Depth, Frame, Image, Intrinsics};
use crate::{Error, Result};

/// Random access to the images of one format. Any thread may ask for any image.
pub trait Streams: Send + Sync {
    fn depth(&self, index: usize) -> Result<Depth>;
    fn colour(&self, index: usize) -> Result<Image<[u8; 3]>>;
    /// The file that holds a depth image, for messages.
    fn depth_file(&self, _index: usize) -> Option<&Path> {
        None
    }
    /// The direction of gravity in the depth camera's frame at a depth image.
    fn down(&self, _index: usize) -> Option<Vector3<f64>> {
        None
    }
}

/// A value, and if the source did not state it, why it was chosen.
#[derive(Clone, Debug)]
pub struct Known<T> {
    pub value: T,
    pub assumed: Option<String>,
}

impl<T> Known<T> {
    pub fn stated(value: T) -> Self {
        Self { value, assumed: None }
    }

    pub fn assumed(value: T, why: impl Into<String>) -> Self {
        Self { value, assumed: Some(why.into()) }
    }
}

/// What a format's reader found. A camera of size 0x0 takes the size of its images.
pub struct Contents {
    pub streams: Box<dyn Streams>,
    /// In ascending order, as are the colour stamps.
    pub depth_stamps_s: Vec<f64>,
    pub colour_stamps_s: Vec<f64>,
    /// An error here is reported only if the user gave no intrinsics.
    pub depth_camera: Result<Known<Intrinsics>>,
    pub depth_unit_m: Known<f64>,
    /// `None` where colour is taken to share the depth camera's view.
    pub colour_camera: Option<ColourCamera>,
    pub warnings: Vec<String>,
}

/// A frame, and what went wrong with its colour if it had to go without.
pub struct Decoded {
    pub frame: Frame,
    pub colour_error: Option<Error>,
}

pub struct Recording {
    pub name: PathBuf,
    pub calibration: Arc<Calibration>,
    pub notes: Vec<String>,
    streams: Box<dyn Streams>,
    depth_stamps_s: Vec<f64>,
    colour_stamps_s: Vec<f64>,
    /// The depth image and colour image of each frame that is played.
    pairs: Vec<(usize, Option<usize>)>,
}

impl Recording {
    pub fn new(name: &Path, contents: Contents, settings: &SourceSettings) -> Result<Self> {
        let Contents { streams, depth_stamps_s, mut colour_stamps_s, mut warnings, .. } = contents;
        let size = usual_size(depth_stamps_s.len(), |index| Ok(streams.depth(index)?.size))?
            .ok_or_else(|| Error::input(name, "there are no depth images in it"))?;
        let camera = match settings.intrinsics[..] {
            [fx, fy, cx, cy] => Known::stated(Intrinsics::new(size, [fx, fy, cx, cy])),
            _ => contents.depth_camera?,
        };
        let depth = fitted(camera.value, size).map_err(|problem| {
            Error::input(name, format!("{problem}. Give --intrinsics fx,fy,cx,cy in pixels"))
        })?;
        let unit_m = match settings.depth_scale {
            0.0 => contents.depth_unit_m,
            scale => Known::stated(1.0 / scale),
        };

        if !settings.colour {
            colour_stamps_s.clear();
        }
        let colour_size = usual_size(colour_stamps_s.len(), |index| Ok(streams.colour(index)?.size));
        let colour_size = colour_size.unwrap_or_else(|error| {
            warnings.push(format!("scanning without colour: {error}"));
            None
        });
        let mut calibration = Calibration::registered(depth, unit_m.value, colour_size);
        if let (Some(size), Some(own)) = (colour_size, contents.colour_camera) {
            let intrinsics = fitted(own.intrinsics, size)
                .map_err(|problem| Error::input(name, format!("for colour, {problem}. Use --depth-only")))?;
            calibration.colour = Some(ColourCamera { intrinsics, ..own });
        }

        let colour_for =
            |stamp_s| colour_size.and(nearest(&colour_stamps_s, stamp_s, settings.max_colour_gap_s));
        let pairs: Vec<_> = depth_stamps_s.iter().map(|&stamp_s| colour_for(stamp_s)).enumerate().collect();
        if colour_size.is_some() && pairs.iter().all(|pair| pair.1.is_none()) {
            warnings.push("no colour image is within source.max_colour_gap_s of a depth image".into());
        }
        let notes = camera.assumed.into_iter().chain(warnings).collect();
        let (name, calibration) = (name.to_owned(), Arc::new(calibration));
        let mut recording =
            Self { name, calibration, notes, streams, depth_stamps_s, colour_stamps_s, pairs };
        // On all of the frames, so that the calibration does not depend on which of them are played.
        if settings.find_colour_camera && contents.colour_camera.is_none() {
            recording.find_colour_camera();
        }
        let limit = if settings.frames == 0 { usize::MAX } else { settings.frames };
        recording.pairs = recording.pairs.into_iter().step_by(settings.stride).take(limit).collect();
        Ok(recording)
    }

    fn find_colour_camera(&mut self) {
        let Some(assumed) = self.calibration.colour else { return };
        let spread = (0..self.len()).step_by(self.len().div_ceil(registration::FRAMES));
        let frames: Vec<Frame> = spread.filter_map(|index| Some(self.frame(index).ok()?.frame)).collect();
        if let Some(found) = registration::estimate(&frames, &assumed) {
            Arc::make_mut(&mut self.calibration).colour = Some(found);
            self.notes.push(format!(
                "colour is not registered to depth; going by the images' edges, its focal length is {:.0} pixels \
                 and it sits {:.0} mm to the side",
                found.intrinsics.fx,
                1e3 * found.colour_from_depth.translation.x.abs()
            ));
        }
    }

    pub fn len(&self) -> usize {
        self.pairs.len()
    }

    /// Decodes frame `index`, which is less than `len`.
    pub fn frame(&self, index: usize) -> Result<Decoded> {
        let (depth_index, colour_index) = self.pairs[index];
        let depth = self.streams.depth(depth_index)?;
        let file = self.streams.depth_file(depth_index).unwrap_or(&self.name);
        same_size(file, "depth", depth.size, self.calibration.depth.size())?;
        let colour = colour_index.zip(self.calibration.colour).map(|(index, camera)| {
            let image = self.streams.colour(index)?;
            same_size(file, "matching colour", image.size, camera.intrinsics.size())?;
            Ok(Arc::new(Colour { stamp_s: self.colour_stamps_s[index], image }))
        });
        let (colour, colour_error) =
            colour.transpose().map_or_else(|error| (None, Some(error)), |colour| (colour, None));
        let frame = Frame {
            stamp_s: self.depth_stamps_s[depth_index],
            calibration: self.calibration.clone(),
            depth: Arc::new(depth),
            colour,
            down: self.streams.down(depth_index),
        };
        Ok(Decoded { frame, colour_error })
    }
}

fn same_size(file: &Path, kind: &str, [width, height]: [usize; 2], usual: [usize; 2]) -> Result<()> {
    if [width, height] == usual {
        return Ok(());
    }
    let [w, h] = usual;
    Err(Error::input(
        file,
        format!("the {kind} image is {width}x{height}, but the others are {w}x{h}. Replace it"),
    ))
}

/// The size of a stream's images, from a few of them so that one bad image cannot decide it.
/// Fails with the first image's error if none of those tried can be read.
fn usual_size(count: usize, size_of: impl Fn(usize) -> Result<[usize; 2]>) -> Result<Option<[usize; 2]>> {
    let (mut sizes, mut first_error) = (Vec::new(), None);
    for index in (0..count.min(4)).chain((4..count).step_by(count / 16 + 1)) {
        match size_of(index) {
            Ok(size) if sizes.contains(&size) => return Ok(Some(size)),
            Ok(size) => sizes.push(size),
            Err(error) => first_error = first_error.or(Some(error)),
        }
    }
    match (sizes.first(), first_error) {
        (None, Some(error)) => Err(error),
        (size, _) => Ok(size.copied()),
    }
}

/// `camera` for images of `size`.
fn fitted(mut camera: Intrinsics, size: [usize; 2]) -> Result<Intrinsics, String> {
    // A negative fy (ICL-NUIM) describes the same upright image with the y axis pointing up.
    camera.fy = camera.fy.abs();
    let aspect = |[width, height]: [usize; 2]| width as f64 / height as f64;
    if camera.width == 0 || camera.height == 0 {
        [camera.width, camera.height] = size;
    } else if (aspect(camera.size()) / aspect(size) - 1.0).abs() < 0.02 {
        // The images were resized, or decimated, after calibration.
        camera = if camera.size() == size { camera } else { camera.resized(size) };
    } else {
        let ([w, h], [width, height]) = (camera.size(), size);
        return Err(format!("the calibration is for {w}x{h} images, but they are {width}x{height}"));
    }
    camera.check().map(|()| camera)
}

/// The index of the ascending `stamps_s` nearest to `stamp_s`, if it is within `max_gap_s`.
pub fn nearest(stamps_s: &[f64], stamp_s: f64, max_gap_s: f64) -> Option<usize> {
    let after = stamps_s.partition_point(|&other| other < stamp_s);
    let gap = |index: &usize| (stamps_s[*index] - stamp_s).abs();
    let around = after.saturating_sub(1)..stamps_s.len().min(after + 1);
    around.min_by(|a, b| gap(a).total_cmp(&gap(b))).filter(|index| gap(index) <= max_gap_s)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pairing_equals_a_search_of_every_stamp() {
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..2000 {
            let mut stamps: Vec<f64> = (0..random.usize(0..12)).map(|_| random.f64()).collect();
            stamps.sort_by(f64::total_cmp);
            let (stamp, limit) = (random.f64() * 1.4 - 0.2, random.f64() * 0.2);
            let gap = |index: usize| (stamps[index] - stamp).abs();
            let best =
                (0..stamps.len()).filter(|&i| gap(i) <= limit).min_by(|&a, &b| gap(a).total_cmp(&gap(b)));
            assert_eq!(nearest(&stamps, stamp, limit), best);
        }
    }
}
