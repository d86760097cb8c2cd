//! What all recordings have in common: choosing frames, pairing depth with colour, and calibration.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use nalgebra::Vector3;

use super::description::{Assumed, Description, Timing};
use super::{Truth, pairing, registration};
use crate::config::SourceSettings;
use crate::geometry::{Calibration, Colour, ColourCamera, Depth, Distortion, Frame, Image, Intrinsics};
use crate::threads::guarded;
use crate::{Error, Result};

#[derive(Clone, Copy, PartialEq)]
pub enum Stream {
    Depth,
    Colour,
}

/// Random access to the images of one format. Any thread may ask for any image.
pub trait Streams: Send + Sync {
    fn depth(&self, index: usize) -> Result<Depth>;
    fn colour(&self, index: usize) -> Result<Image<[u8; 3]>>;
    /// When an image was taken, where the listing has only the time at which it was recorded.
    fn own_stamp_s(&self, _stream: Stream, _index: usize) -> Option<f64> {
        None
    }
    /// The file that holds a depth image, for messages.
    fn depth_file(&self, _index: usize) -> Option<&Path> {
        None
    }
    /// The direction of gravity in the depth camera's frame at a depth image.
    fn down(&self, _index: usize) -> Option<Vector3<f64>> {
        None
    }
    /// Where the camera really was at a depth image.
    fn true_position(&self, index: usize) -> Option<Vector3<f64>> {
        Truth::beside(self.depth_file(index)?)
    }
    /// How many frames are looked at on opening, spread over the recording.
    fn sample_frames(&self) -> usize {
        12
    }
    /// Why the listings' times were made up, if they were.
    fn assumed_times(&self) -> Option<String> {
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

/// A stream's topic, track or folder, and the ascending times of its images.
#[derive(Default)]
pub struct Listing {
    pub name: String,
    pub stamps_s: Vec<f64>,
}

/// What a format's reader found. A camera of size 0x0 takes the size of its images.
pub struct Contents {
    pub format: &'static str,
    pub streams: Box<dyn Streams>,
    pub depth: Listing,
    pub colour: Listing,
    /// An error here is reported only if the user gave no intrinsics.
    pub depth_camera: Result<Known<Intrinsics>>,
    pub depth_distortion: Distortion,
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

/// Calibrated, paired frames, one for each depth image.
struct Reel {
    name: PathBuf,
    calibration: Arc<Calibration>,
    streams: Box<dyn Streams>,
    depth: Listing,
    colour: Listing,
    max_colour_gap_s: f64,
}

pub struct Recording {
    pub description: Description,
    reel: Reel,
    stride: usize,
    length: usize,
}

impl Recording {
    pub fn new(name: &Path, contents: Contents, settings: &SourceSettings) -> Result<Self> {
        let (format, colour_is_stated) = (contents.format, contents.colour_camera.is_some());
        let (mut reel, mut assumed, mut notes) = Reel::new(name, contents, settings)?;
        // From all of the frames, so that the calibration does not depend on which of them are played.
        let count = reel.depth.stamps_s.len();
        let spread = (0..count).step_by(count.div_ceil(reel.streams.sample_frames()));
        let decode = |index| Some(guarded("decoder", || reel.frame(index)).ok()?.frame);
        let sample: Vec<Frame> = spread.filter_map(decode).collect();

        if let Some(camera) = reel.calibration.colour {
            let search =
                settings.find_colour_camera && !colour_is_stated && camera.distortion == Distortion::None;
            if let Some(found) = search.then(|| registration::estimate(&sample, &camera)).flatten() {
                Arc::make_mut(&mut reel.calibration).colour = Some(found);
                assumed.colour_camera = Some("estimated from the images' edges".into());
                notes.push(format!(
                    "colour is not registered to depth; going by the images' edges, its focal length is {:.0} \
                     pixels and it sits {:.0} mm to the side",
                    found.intrinsics.fx,
                    1e3 * found.colour_from_depth.translation.x.abs()
                ));
            }
            if sample.iter().all(|frame| frame.colour.is_none()) {
                notes.push("colour was not taken at the same times as depth. Raise source.max_colour_gap_s to use it".into());
            }
        }
        let timings = [Stream::Depth, Stream::Colour].map(|stream| reel.timing(stream));
        let mut description = Description {
            assumed,
            notes,
            ..Description::new(format.into(), &reel.calibration, timings, &sample)
        };
        description.notes.extend(description.doubt_about_unit());
        let limit = if settings.frames == 0 { usize::MAX } else { settings.frames };
        Ok(Self {
            description,
            reel,
            stride: settings.stride,
            length: count.div_ceil(settings.stride).min(limit),
        })
    }

    pub fn len(&self) -> usize {
        self.length
    }

    pub fn truth(&self) -> Truth {
        let Reel { name, streams, depth, .. } = &self.reel;
        let own = (0..self.length).map(|index| index * self.stride);
        Truth::listed_in(name).unwrap_or_else(|| {
            Truth::new(own.filter_map(|index| Some((depth.stamps_s[index], streams.true_position(index)?))))
        })
    }

    /// Decodes frame `index`, which is less than `len`.
    pub fn frame(&self, index: usize) -> Result<Decoded> {
        self.reel.frame(index * self.stride)
    }
}

impl Reel {
    /// Also returns what was assumed, and the notes for the user.
    fn new(
        name: &Path,
        contents: Contents,
        settings: &SourceSettings,
    ) -> Result<(Self, Assumed, Vec<String>)> {
        let Contents { streams, depth, colour, depth_distortion, mut warnings, .. } = contents;
        let size = usual_size(depth.stamps_s.len(), |index| Ok(streams.depth(index)?.size()))?
            .ok_or_else(|| Error::input(name, "there are no depth images in it"))?;
        let camera = match settings.intrinsics[..] {
            [fx, fy, cx, cy] => Known::stated(Intrinsics::new(size, [fx, fy, cx, cy])),
            _ => contents.depth_camera?,
        };
        let intrinsics = fitted(camera.value, size).map_err(|problem| {
            Error::input(name, format!("{problem}. Give --intrinsics fx,fy,cx,cy in pixels"))
        })?;
        let unit_m = match settings.depth_scale {
            0.0 => contents.depth_unit_m,
            scale => Known::stated(1.0 / scale),
        };

        let colour_count = if settings.colour { colour.stamps_s.len() } else { 0 };
        let colour_size =
            usual_size(colour_count, |index| Ok(streams.colour(index)?.size)).unwrap_or_else(|error| {
                warnings.push(format!("scanning without colour: {error}"));
                None
            });
        let colour_camera = |size| match contents.colour_camera {
            Some(own) => fitted(own.intrinsics, size)
                .map(|intrinsics| ColourCamera { intrinsics, ..own })
                .map_err(|problem| Error::input(name, format!("for colour, {problem}. Use --depth-only"))),
            None => Ok(ColourCamera {
                distortion: depth_distortion,
                ..ColourCamera::coincident(intrinsics.resized(size))
            }),
        };
        let colour_camera = colour_size.map(colour_camera).transpose()?;

        let assumed = Assumed {
            intrinsics: camera.assumed.clone(),
            depth_unit: unit_m.assumed,
            colour_camera: (colour_size.is_some() && contents.colour_camera.is_none())
                .then(|| "registered to depth".into()),
            times: streams.assumed_times(),
        };
        let calibration = Calibration {
            depth: intrinsics,
            depth_distortion,
            depth_unit_m: unit_m.value,
            colour: colour_camera,
        };
        let (name, max_colour_gap_s) = (name.to_owned(), settings.max_colour_gap_s);
        let mut reel =
            Self { name, calibration: Arc::new(calibration), streams, depth, colour, max_colour_gap_s };
        if max_colour_gap_s == 0.0 {
            reel.max_colour_gap_s = pairing::automatic_gap_s(
                reel.usual_rate_hz(Stream::Colour).or(reel.usual_rate_hz(Stream::Depth)),
            );
        }
        Ok((reel, assumed, camera.assumed.into_iter().chain(warnings).collect()))
    }

    fn listing(&self, stream: Stream) -> &Listing {
        if stream == Stream::Depth { &self.depth } else { &self.colour }
    }

    fn stamp_s(&self, stream: Stream, index: usize) -> f64 {
        self.streams.own_stamp_s(stream, index).unwrap_or(self.listing(stream).stamps_s[index])
    }

    /// From the median of the first few intervals, which gaps do not change.
    fn usual_rate_hz(&self, stream: Stream) -> Option<f64> {
        let first = 1..self.listing(stream).stamps_s.len().min(10);
        let mut intervals: Vec<f64> =
            first.map(|index| self.stamp_s(stream, index) - self.stamp_s(stream, index - 1)).collect();
        intervals.sort_by(f64::total_cmp);
        intervals
            .get(intervals.len().saturating_sub(1) / 2)
            .filter(|interval| **interval > 0.0)
            .map(|interval| 1.0 / interval)
    }

    fn timing(&self, stream: Stream) -> Timing {
        let Listing { name, stamps_s } = self.listing(stream);
        let last = stamps_s.len().checked_sub(1);
        let mean_rate_hz =
            last.map(|last| last as f64 / (self.stamp_s(stream, last) - self.stamp_s(stream, 0)));
        (name.clone(), Some(stamps_s.len()), mean_rate_hz.filter(|rate| rate.is_finite() && *rate > 0.0))
    }

    /// The colour image for a depth image, and its stamp.
    fn partner(&self, depth_index: usize) -> Option<(usize, f64)> {
        let (stamp_s, listed_s) =
            (self.stamp_s(Stream::Depth, depth_index), self.depth.stamps_s[depth_index]);
        let (stamp_of, listed) = (|index| self.stamp_s(Stream::Colour, index), &self.colour.stamps_s);
        let index = pairing::nearest(
            listed.len(),
            stamp_of,
            stamp_s,
            listed.partition_point(|&other| other < listed_s),
        )?;
        ((stamp_of(index) - stamp_s).abs() <= self.max_colour_gap_s).then(|| (index, stamp_of(index)))
    }

    fn frame(&self, index: usize) -> Result<Decoded> {
        let depth = self.streams.depth(index)?;
        let file = self.streams.depth_file(index).unwrap_or(&self.name);
        same_size(file, "depth", depth.size(), self.calibration.depth.size())?;
        let colour = self.calibration.colour.and_then(|camera| Some((camera, self.partner(index)?)));
        let colour = colour.map(|(camera, (index, stamp_s))| {
            let image = self.streams.colour(index)?;
            same_size(file, "matching colour", image.size, camera.intrinsics.size())?;
            Ok(Arc::new(Colour { stamp_s, image }))
        });
        let (colour, colour_error) =
            colour.transpose().map_or_else(|error| (None, Some(error)), |colour| (colour, None));
        let frame = Frame {
            colour,
            down: self.streams.down(index),
            ..Frame::of_depth(self.stamp_s(Stream::Depth, index), self.calibration.clone(), depth)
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
        match guarded("decoder", || size_of(index)) {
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
