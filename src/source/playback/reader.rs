//! Making a frame of each depth image and the colour image that was taken nearest to it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::pairing;
use crate::geometry::{Calibration, Colour, ColourCamera, Frame, Imu, Pose, SensorKind};
use crate::source::contents::{Listing, Stream, Streams};
use crate::source::description::Timing;
use crate::source::poses::{Frames, Matched};
use crate::source::truth::StampedPosition;
use crate::threads::guarded;
use crate::{Error, Result};

/// A stream's usual rate is judged from this many images at its start.
const RATE_SAMPLE_IMAGES: usize = 10;
/// An IMU's stamps can be this far from those of the images that were taken at the same moment.
const IMU_MARGIN_S: f64 = 0.06;

/// A frame, and what went wrong with its colour if it had to go without.
pub struct Decoded {
    pub frame: Frame,
    pub colour_error: Option<Error>,
}

/// Where the frames' given poses come from.
pub enum Given {
    None,
    /// The recording's own, if it has any.
    Own,
    Listed(Matched),
}

/// Reads calibrated, paired frames, one for each depth image of a recording.
pub struct FrameReader {
    name: PathBuf,
    streams: Box<dyn Streams>,
    depth: Listing,
    colour: Listing,
    calibration: Arc<Calibration>,
    max_colour_gap_s: f64,
    /// This is taken off colour's stamps, to put them on depth's clock.
    colour_offset_s: f64,
    given: Given,
    sensor: SensorKind,
    /// This is false if the user's intrinsics stand in for those that each frame has.
    follows_focus: bool,
}

impl FrameReader {
    /// If `max_colour_gap_s` is 0, the limit follows from the colour stream's rate.
    pub fn new(
        name: &Path,
        streams: Box<dyn Streams>,
        depth: Listing,
        colour: Listing,
        calibration: Calibration,
        max_colour_gap_s: f64,
    ) -> Self {
        let calibration = Arc::new(calibration);
        let sensor = streams.sensor().unwrap_or_default();
        let mut reader = Self {
            name: name.to_owned(),
            streams,
            depth,
            colour,
            calibration,
            max_colour_gap_s,
            colour_offset_s: 0.0,
            given: Given::Own,
            sensor,
            follows_focus: true,
        };
        if max_colour_gap_s == 0.0 && !reader.streams.is_paired() {
            let rate_hz =
                reader.usual_rate_hz(Stream::Colour).or_else(|| reader.usual_rate_hz(Stream::Depth));
            reader.max_colour_gap_s = pairing::automatic_gap_s(rate_hz);
        }
        reader
    }

    pub fn len(&self) -> usize {
        self.depth.stamps_s.len()
    }

    pub fn calibration(&self) -> &Calibration {
        &self.calibration
    }

    pub fn set_colour_camera(&mut self, camera: ColourCamera) {
        Arc::make_mut(&mut self.calibration).colour = Some(camera);
    }

    pub fn set_depth_unit_m(&mut self, unit_m: f64) {
        Arc::make_mut(&mut self.calibration).depth_unit_m = unit_m;
    }

    pub fn colour_offset_s(&self) -> f64 {
        self.colour_offset_s
    }

    pub fn set_colour_offset_s(&mut self, offset_s: f64) {
        self.colour_offset_s = offset_s;
    }

    pub fn set_given(&mut self, given: Given) {
        self.given = given;
    }

    pub fn set_sensor(&mut self, sensor: SensorKind) {
        self.sensor = sensor;
    }

    pub fn ignore_focus(&mut self) {
        self.follows_focus = false;
    }

    pub fn sensor(&self) -> SensorKind {
        self.sensor
    }

    pub fn streams(&self) -> &dyn Streams {
        &*self.streams
    }

    pub fn given_pose(&self, index: usize) -> Option<Pose> {
        match &self.given {
            Given::None => None,
            Given::Own => self.streams.own_pose(index),
            Given::Listed(matched) => matched.pose(index, self.stamp_s(Stream::Depth, index)),
        }
    }

    /// Describes the frames to those who match poses to them. Reading every image's own stamp would unpack a whole
    /// bag, so the listed times are stretched between the first's and the last's.
    pub fn frames(&self, played: Vec<usize>) -> Frames<'_> {
        let listed_s = &self.depth.stamps_s;
        let last = self.len() - 1;
        let [early_s, late_s] = [0, last].map(|index| self.stamp_s(Stream::Depth, index) - listed_s[index]);
        let span_s = (listed_s[last] - listed_s[0]).max(f64::MIN_POSITIVE);
        let stretched =
            |stamp_s: &f64| stamp_s + early_s + (late_s - early_s) * (stamp_s - listed_s[0]) / span_s;
        Frames {
            stamps_s: listed_s.iter().map(stretched).collect(),
            has_times: self.streams.assumed_times().is_none(),
            files: (0..self.len()).map_while(|index| self.streams.depth_file(index)).collect(),
            played,
        }
    }

    pub fn depth_alone(&self, index: usize) -> Result<Frame> {
        let depth = self.streams.depth(index)?;
        self.check_size(index, "depth", depth.size(), self.calibration.depth.size())?;
        Ok(Frame::of_depth(self.stamp_s(Stream::Depth, index), self.calibration_of(index), depth))
    }

    pub fn frame(&self, index: usize) -> Result<Decoded> {
        let mut frame = self.depth_alone(index)?;
        frame.down = self.streams.down(index);
        frame.given_pose = self.given_pose(index);
        frame.sensor = self.sensor;
        if let Some(confidence) = self.streams.confidence(index)? {
            self.check_size(index, "confidence", confidence.size, self.calibration.depth.size())?;
            frame.confidence = Some(Arc::new(confidence));
        }
        let mut colour_error = None;
        match self.colour_for(index) {
            Ok(colour) => frame.colour = colour.map(Arc::new),
            Err(error) => colour_error = Some(error),
        }
        if frame.colour.is_some() {
            frame.photograph = self.colour_index(index).and_then(|index| self.streams.photograph(index));
        }
        Ok(Decoded { frame, colour_error })
    }

    fn calibration_of(&self, index: usize) -> Arc<Calibration> {
        let focused =
            self.streams.focused_camera(index).filter(|camera| self.follows_focus && camera.check().is_ok());
        let Some(focused) = focused else { return self.calibration.clone() };
        let mut calibration = *self.calibration;
        calibration.depth = focused.resized(calibration.depth.size());
        if let Some(colour) = &mut calibration.colour {
            colour.intrinsics = focused.resized(colour.intrinsics.size());
        }
        Arc::new(calibration)
    }

    /// The IMU's readings from the depth image `before` to the one at `index`, and a little to either side.
    pub fn imu_between(&self, before: usize, index: usize) -> Option<Arc<Imu>> {
        let [from_s, to_s] = [before, index].map(|index| self.stamp_s(Stream::Depth, index));
        self.streams.imu_between(index, from_s - IMU_MARGIN_S, to_s + IMU_MARGIN_S).map(Arc::new)
    }

    /// Reads a few frames that are spread over the recording, and leaves out those that are bad.
    pub fn sample(&self) -> Vec<Frame> {
        let decoded = self.sampled().filter_map(|index| guarded("decoder", || self.frame(index)).ok());
        decoded.map(|decoded| decoded.frame).collect()
    }

    /// Whether any frame of the sample has a colour image that was taken near enough in time.
    pub fn pairs_any(&self) -> bool {
        self.streams.is_paired() || self.sampled().any(|index| self.colour_index(index).is_some())
    }

    fn sampled(&self) -> impl Iterator<Item = usize> {
        (0..self.len()).step_by(self.len().div_ceil(self.streams.sample_frames()))
    }

    pub fn true_position(&self, index: usize) -> Option<StampedPosition> {
        Some(StampedPosition {
            stamp_s: self.depth.stamps_s[index],
            position: self.streams.true_position(index)?,
        })
    }

    pub fn timing(&self, stream: Stream) -> Timing {
        let listing = self.listing(stream);
        Timing {
            name: listing.name.clone(),
            frames: Some(listing.stamps_s.len()),
            rate_hz: self.mean_rate_hz(stream),
        }
    }

    fn listing(&self, stream: Stream) -> &Listing {
        match stream {
            Stream::Depth => &self.depth,
            Stream::Colour => &self.colour,
        }
    }

    fn stamp_s(&self, stream: Stream, index: usize) -> f64 {
        let stamp_s = self.streams.own_stamp_s(stream, index).unwrap_or(self.listing(stream).stamps_s[index]);
        if stream == Stream::Colour { stamp_s - self.colour_offset_s } else { stamp_s }
    }

    fn mean_rate_hz(&self, stream: Stream) -> Option<f64> {
        let last = self.listing(stream).stamps_s.len().checked_sub(1)?;
        let rate_hz = last as f64 / (self.stamp_s(stream, last) - self.stamp_s(stream, 0));
        (rate_hz.is_finite() && rate_hz > 0.0).then_some(rate_hz)
    }

    /// This rate comes from the median of the first few intervals, so missing images do not change it.
    fn usual_rate_hz(&self, stream: Stream) -> Option<f64> {
        let count = self.listing(stream).stamps_s.len().min(RATE_SAMPLE_IMAGES);
        let mut intervals_s: Vec<f64> =
            (1..count).map(|index| self.stamp_s(stream, index) - self.stamp_s(stream, index - 1)).collect();
        intervals_s.sort_by(f64::total_cmp);
        let median_s = *intervals_s.get(intervals_s.len().saturating_sub(1) / 2)?;
        (median_s > 0.0).then_some(1.0 / median_s)
    }

    /// Finds the colour image that goes with a depth image, if one was taken near enough in time.
    fn colour_index(&self, depth_index: usize) -> Option<usize> {
        let depth_s = self.stamp_s(Stream::Depth, depth_index);
        let colour_s = |index| self.stamp_s(Stream::Colour, index);
        let listed_s = self.depth.stamps_s[depth_index];
        let guess = self.colour.stamps_s.partition_point(|&other_s| other_s < listed_s);
        let index = pairing::nearest(self.colour.stamps_s.len(), colour_s, depth_s, guess)?;
        ((colour_s(index) - depth_s).abs() <= self.max_colour_gap_s).then_some(index)
    }

    fn colour_for(&self, depth_index: usize) -> Result<Option<Colour>> {
        let Some(camera) = &self.calibration.colour else { return Ok(None) };
        let Some(index) = self.colour_index(depth_index) else { return Ok(None) };
        let image = self.streams.colour(index)?;
        self.check_size(depth_index, "matching colour", image.size, camera.intrinsics.size())?;
        Ok(Some(Colour { stamp_s: self.stamp_s(Stream::Colour, index), image }))
    }

    fn check_size(&self, depth_index: usize, kind: &str, size: [usize; 2], usual: [usize; 2]) -> Result<()> {
        if size == usual {
            return Ok(());
        }
        let [width, height] = size;
        let [usual_width, usual_height] = usual;
        Err(Error::input(
            self.streams.depth_file(depth_index).unwrap_or(&self.name),
            format!(
                "the {kind} image is {width}x{height}, but the others are {usual_width}x{usual_height}. Replace it"
            ),
        ))
    }
}
