//! Reading the images of a bag's chosen topics, with their stamps and the direction of gravity.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use nalgebra::Vector3;

use super::bag::{Bag, Entry, Topic};
use super::images::ImageMessage;
use super::messages::{Header, Imu};
use super::realsense;
use super::rig::Accelerometer;
use crate::geometry::{Depth, Image, down_from};
use crate::source::bytes::Parsed;
use crate::source::contents::{Listing, Stream, Streams};
use crate::{Error, Result};

/// If images that were recorded together are stamped further apart than this, their clocks differ.
const MAX_CLOCK_GAP_S: f64 = 1.0;
/// An acceleration that was recorded this long before or after an image says nothing about it.
const MAX_IMU_GAP_NS: u64 = 200_000_000;

struct ImageTopic {
    topic: Topic,
    /// Each message's own stamp is kept here once it has been read.
    stamps_s: Vec<OnceLock<Option<f64>>>,
}

impl ImageTopic {
    fn new(topic: Topic) -> Self {
        Self { stamps_s: vec![OnceLock::new(); topic.entries.len()], topic }
    }
}

pub struct Player {
    name: PathBuf,
    bag: Bag,
    depth: ImageTopic,
    colour: ImageTopic,
    /// Depth in metres is turned back into whole units of this size.
    requantise_m: Option<f64>,
    accelerometer: Option<Accelerometer>,
    trusts_stamps: bool,
}

impl Player {
    /// The depth topic has at least one message. The colour topic may have none.
    pub fn new(
        name: &Path,
        bag: Bag,
        depth: Topic,
        colour: Topic,
        requantise_m: Option<f64>,
        accelerometer: Option<Accelerometer>,
    ) -> Self {
        let mut player = Self {
            name: name.to_owned(),
            bag,
            depth: ImageTopic::new(depth),
            colour: ImageTopic::new(colour),
            requantise_m,
            accelerometer,
            trusts_stamps: false,
        };
        player.trusts_stamps = !player.stamps_stand_still() && !player.clocks_differ();
        player
    }

    /// Whether the messages' own stamps are used, and not the times at which they were recorded.
    pub fn trusts_stamps(&self) -> bool {
        self.trusts_stamps
    }

    pub fn listing(&self, stream: Stream) -> Listing {
        let topic = &self.images(stream).topic;
        Listing { name: topic.name.clone(), stamps_s: topic.entries.iter().map(Entry::time_s).collect() }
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

    fn message_stamp_s(&self, stream: Stream, index: usize) -> Option<f64> {
        let ImageTopic { topic, stamps_s } = self.images(stream);
        let in_header = || Some(self.bag.decode::<Header>(topic, index).ok()?.stamp.seconds());
        *stamps_s[index]
            .get_or_init(|| realsense::stamp_in_metadata(&self.bag, topic, index).or_else(in_header))
    }

    fn stamps_stand_still(&self) -> bool {
        let last = self.depth.topic.entries.len() - 1;
        let first_s = self.message_stamp_s(Stream::Depth, 0);
        last > 0 && first_s.is_some() && first_s == self.message_stamp_s(Stream::Depth, last)
    }

    /// Compares the stamps of a depth image and a colour image that were recorded together, half way through.
    fn clocks_differ(&self) -> bool {
        let depth_index = (self.depth.topic.entries.len() - 1) / 2;
        let depth_entry = self.depth.topic.entries[depth_index];
        let Some(colour_index) = self.colour.topic.nearest(depth_entry.time_ns) else { return false };
        let Some(colour_s) = self.message_stamp_s(Stream::Colour, colour_index) else { return false };
        let Some(depth_s) = self.message_stamp_s(Stream::Depth, depth_index) else { return false };
        let recorded_apart_s = self.colour.topic.entries[colour_index].time_s() - depth_entry.time_s();
        (colour_s - depth_s).abs() - recorded_apart_s.abs() > MAX_CLOCK_GAP_S
    }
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
        if self.trusts_stamps { self.message_stamp_s(stream, index) } else { None }
    }

    fn down(&self, index: usize) -> Option<Vector3<f64>> {
        let accelerometer = self.accelerometer.as_ref()?;
        let topic = self.bag.topic(&accelerometer.topic)?;
        let time_ns = self.depth.topic.entries[index].time_ns;
        let nearest = topic.nearest(time_ns)?;
        if topic.entries[nearest].time_ns.abs_diff(time_ns) >= MAX_IMU_GAP_NS {
            return None;
        }
        let imu: Imu = self.bag.decode(topic, nearest).ok()?;
        down_from(&accelerometer.imu_from_depth.inverse_transform_vector(&imu.linear_acceleration.into()))
    }
}
