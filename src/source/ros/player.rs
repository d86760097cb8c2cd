//! Reading the images of a bag's chosen topics, with their stamps and all else that goes with them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use nalgebra::Vector3;

use super::bag::{Bag, Entry, Topic};
use super::clock::DepthClock;
use super::extras::Extras;
use super::images::ImageMessage;
use super::inertial::{self, Quantity, Series};
use super::messages::Header;
use super::rig::{ImuTopic, Rig};
use super::stamps::{Stamps, Verdict};
use super::{pose_topics, realsense};
use crate::geometry::{Depth, Image, Imu, Intrinsics, Pose, SensorKind};
use crate::source::bytes::Parsed;
use crate::source::contents::{Interpretation, Listing, NOMINAL_RATE_HZ, Stream, Streams};
use crate::source::folders::stamps::median;
use crate::{Error, Result};

/// If images that were recorded together are stamped further apart than this, their clocks differ.
const MAX_CLOCK_GAP_S: f64 = 1.0;
/// Images that were recorded further apart than this say nothing about each other's clocks.
const MAX_TOGETHER_S: f64 = 0.5;

struct ImageTopic {
    topic: Arc<Topic>,
    stamps: Stamps,
    is_cropped: bool,
}

impl ImageTopic {
    fn new(bag: &Arc<Bag>, topic: Topic, is_cropped: bool) -> Self {
        let topic = Arc::new(topic);
        let recorded_s = topic.entries.iter().map(Entry::time_s).collect();
        let own_bag = bag.clone();
        let own_topic = topic.clone();
        let read = move |index| message_stamp_s(&own_bag, &own_topic, index);
        Self { topic, stamps: Stamps::new(recorded_s, Box::new(read)), is_cropped }
    }
}

fn message_stamp_s(bag: &Bag, topic: &Topic, index: usize) -> Option<f64> {
    let in_header = || Some(bag.decode::<Header>(topic, index).ok()?.stamp.seconds());
    realsense::stamp_in_metadata(bag, topic, index).or_else(in_header)
}

pub struct Player {
    name: PathBuf,
    bag: Arc<Bag>,
    depth: ImageTopic,
    colour: ImageTopic,
    /// Depth in metres is turned back into whole units of this size.
    requantise_m: Option<f64>,
    depth_frame: String,
    sensor: Option<SensorKind>,
    gravity: Option<ImuTopic>,
    rates: Option<Series>,
    accelerations: Option<Series>,
    extras: Extras,
    /// This is the verdict on the worse of the two topics' stamps.
    verdict: Verdict,
    colour_offset_s: f64,
}

impl Player {
    /// The depth topic has at least one message. The colour topic may have none.
    pub fn new(name: &Path, bag: Arc<Bag>, depth: Topic, colour: Topic, rig: &Rig) -> Self {
        let depth = ImageTopic::new(&bag, depth, rig.is_depth_cropped);
        let colour = ImageTopic::new(&bag, colour, rig.is_colour_cropped);
        let verdict = depth.stamps.judge().max(colour.stamps.judge());
        let colour_offset_s =
            if verdict <= Verdict::Mendable { colour_offset_s(&depth, &colour) } else { 0.0 };
        let mut player = Self {
            name: name.to_owned(),
            extras: Extras::find(&bag, &depth.topic, &rig.depth_frame),
            bag,
            depth,
            colour,
            requantise_m: rig.requantise_m,
            depth_frame: rig.depth_frame.clone(),
            sensor: rig.sensor,
            gravity: rig.gravity.clone(),
            rates: None,
            accelerations: None,
            verdict,
            colour_offset_s,
        };
        player.rates = player.series(rig.gyro.as_ref(), |imu| imu.angular_velocity);
        player.accelerations = player.series(rig.accelerometer.as_ref(), |imu| imu.linear_acceleration);
        player
    }

    fn series(&self, topic: Option<&ImuTopic>, quantity: Quantity) -> Option<Series> {
        Series::new(&self.bag, topic?, quantity, self.clock())
    }

    fn clock(&self) -> DepthClock {
        if !self.trusts_stamps() {
            return DepthClock { span_s: None, lead_s: 0.0 };
        }
        let stamps = &self.depth.stamps;
        let lead_s = |index: usize| Some(stamps.sound_s(index)? - stamps.recorded_s[index]);
        DepthClock {
            span_s: Some([0, stamps.recorded_s.len() - 1].map(|index| stamps.mended_s(index))),
            lead_s: median(stamps.sample().into_iter().filter_map(lead_s).collect()).unwrap_or(0.0),
        }
    }

    fn recorded_ns(&self, index: usize) -> u64 {
        self.depth.topic.entries[index].time_ns
    }

    /// Whether the messages' own stamps are used, and not the times at which they were recorded.
    fn trusts_stamps(&self) -> bool {
        self.verdict <= Verdict::Mendable && self.colour_offset_s.abs() <= MAX_CLOCK_GAP_S
    }

    /// Says what is done about stamps that are bad.
    pub fn stamps_note(&self) -> Option<String> {
        let fault = match self.verdict {
            Verdict::Sound => return None,
            Verdict::Mendable => {
                let note = "some images' stamps are zero, repeated or out of order, so they are given times \
                            between their neighbours'";
                return Some(note.into());
            }
            Verdict::StartAgain => "the images' stamps start again part of the way through",
            Verdict::Missing => "the images' stamps are zero or repeated",
        };
        if self.depth.stamps.has_recorded_times {
            Some(format!("{fault}, so the times of recording are used"))
        } else {
            Some(format!("{fault}, so they play in their order, {NOMINAL_RATE_HZ} a second"))
        }
    }

    pub fn clocks_warning(&self) -> Option<String> {
        if self.colour_offset_s.abs() <= MAX_CLOCK_GAP_S {
            return None;
        }
        Some(format!(
            "depth and colour are stamped by different clocks, {:.1} s apart, so they are paired by the times of \
             recording. If the model's colour is smeared, use --depth-only",
            self.colour_offset_s.abs()
        ))
    }

    pub fn listing(&self, stream: Stream) -> Listing {
        let ImageTopic { topic, stamps, .. } = self.images(stream);
        Listing { name: topic.name.clone(), stamps_s: stamps.recorded_s.clone() }
    }

    fn images(&self, stream: Stream) -> &ImageTopic {
        match stream {
            Stream::Depth => &self.depth,
            Stream::Colour => &self.colour,
        }
    }

    fn decode<T>(&self, stream: Stream, index: usize, pixels: fn(&ImageMessage) -> Parsed<T>) -> Result<T> {
        let topic = &self.images(stream).topic;
        let named = |problem| Error::input(&self.name, format!("image {index} of {}: {problem}", topic.name));
        let message = self.bag.read(topic, index).map_err(named)?;
        let image = ImageMessage::decode(topic, &message).map_err(named)?;
        pixels(&image).map_err(named)
    }
}

/// Measures how far colour's stamps are ahead of those of the depth that was recorded at the same time.
fn colour_offset_s(depth: &ImageTopic, colour: &ImageTopic) -> f64 {
    if !depth.stamps.has_recorded_times || !colour.stamps.has_recorded_times {
        return 0.0;
    }
    let offset_s = |index: usize| {
        let other = colour.topic.nearest(depth.topic.entries[index].time_ns)?;
        let recorded_apart_s = colour.stamps.recorded_s[other] - depth.stamps.recorded_s[index];
        if recorded_apart_s.abs() > MAX_TOGETHER_S {
            return None;
        }
        Some(colour.stamps.sound_s(other)? - depth.stamps.sound_s(index)? - recorded_apart_s)
    };
    let mut offsets_s: Vec<f64> = depth.stamps.sample().into_iter().filter_map(offset_s).collect();
    offsets_s.sort_by(f64::total_cmp);
    offsets_s.get(offsets_s.len() / 2).copied().unwrap_or(0.0)
}

impl Streams for Player {
    fn depth(&self, index: usize) -> Result<Depth> {
        let depth = self.decode(Stream::Depth, index, |image| image.depth())?;
        if let Depth::Floats(metres) = &depth
            && let Some(unit_m) = self.requantise_m
        {
            // The cast turns NaN into 0 and infinity into 65535, as the recorder wrote them.
            return Ok(Depth::Units(metres.map(|z| (f64::from(z) / unit_m + 0.5) as u16)));
        }
        Ok(depth)
    }

    fn colour(&self, index: usize) -> Result<Image<[u8; 3]>> {
        self.decode(Stream::Colour, index, |image| image.colour())
    }

    fn own_stamp_s(&self, stream: Stream, index: usize) -> Option<f64> {
        if self.trusts_stamps() { Some(self.images(stream).stamps.mended_s(index)) } else { None }
    }

    fn colour_offset_s(&self) -> f64 {
        if self.trusts_stamps() { self.colour_offset_s } else { 0.0 }
    }

    fn is_cropped(&self, stream: Stream) -> bool {
        self.images(stream).is_cropped
    }

    fn assumed_times(&self) -> Option<String> {
        let clocks =
            self.clocks_warning().map(|_| "the times of recording, since the streams' clocks differ");
        clocks.map(String::from).or_else(|| self.stamps_note())
    }

    fn imu_between(&self, index: usize, from_s: f64, to_s: f64) -> Option<Imu> {
        if self.rates.is_none() && self.accelerations.is_none() {
            return None;
        }
        let [rates, accelerations] = [&self.rates, &self.accelerations].map(|series| match series {
            Some(series) => series.between(&self.bag, self.recorded_ns(index), from_s, to_s),
            None => Vec::new(),
        });
        Some(Imu { rates, accelerations })
    }

    fn poses_in_topic(&self, name: &str) -> Result<Vec<Interpretation>> {
        pose_topics::read(&self.bag, name, &self.depth_frame, self.clock())
            .map_err(|problem| Error::input(&self.name, problem))
    }

    fn own_pose(&self, index: usize) -> Option<Pose> {
        self.extras.pose(&self.bag, self.recorded_ns(index))
    }

    fn confidence(&self, index: usize) -> Result<Option<Image<u8>>> {
        let named = |problem| Error::input(&self.name, format!("the confidence of image {index}: {problem}"));
        self.extras.confidence(&self.bag, self.recorded_ns(index)).map_err(named)
    }

    fn focused_camera(&self, index: usize) -> Option<Intrinsics> {
        self.extras.focused_camera(&self.bag, self.recorded_ns(index))
    }

    fn sensor(&self) -> Option<SensorKind> {
        self.sensor
    }

    fn down(&self, index: usize) -> Option<Vector3<f64>> {
        inertial::down(&self.bag, self.gravity.as_ref()?, self.recorded_ns(index))
    }
}
