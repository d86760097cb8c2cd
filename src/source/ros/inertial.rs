//! The readings of a bag's gyro and accelerometer.
//!
//! They lie between the images, so reading them all on opening would unpack the whole bag. Each is read when a frame
//! first needs it.

use std::sync::OnceLock;

use nalgebra::Vector3;

use super::bag::{Bag, Topic};
use super::clock::DepthClock;
use super::messages::Imu;
use super::realsense;
use super::rig::ImuTopic;
use crate::geometry::{Reading, down_from};

/// A reading and an image of one moment are recorded at most this far apart.
const MAX_DELAY_S: f64 = 1.0;
/// This many messages are tried at each end of a topic, in search of one that is not damaged.
const END_MESSAGES: usize = 20;
/// An acceleration that was recorded this long before or after an image says nothing about it.
const MAX_GRAVITY_GAP_NS: u64 = 200_000_000;

/// The direction of gravity in the depth camera's frame, for the image that was recorded at `time_ns`.
pub fn down(bag: &Bag, accelerometer: &ImuTopic, time_ns: u64) -> Option<Vector3<f64>> {
    let topic = bag.topic(&accelerometer.topic)?;
    let nearest = topic.nearest(time_ns)?;
    if topic.entries[nearest].time_ns.abs_diff(time_ns) >= MAX_GRAVITY_GAP_NS {
        return None;
    }
    let imu: Imu = bag.decode(topic, nearest).ok()?;
    down_from(&accelerometer.imu_from_depth.inverse_transform_vector(&imu.linear_acceleration.into()))
}

/// Picks what one sensor measures out of a message.
pub type Quantity = fn(&Imu) -> [f64; 3];

/// One quantity of one topic.
pub struct Series {
    source: ImuTopic,
    quantity: Quantity,
    /// This is added to the times of recording, where they stand in for the topic's own stamps.
    lead_s: Option<f64>,
    readings: Vec<OnceLock<Option<Reading>>>,
}

fn stated_s(bag: &Bag, topic: &Topic, index: usize, message: &Imu) -> f64 {
    realsense::stamp_in_metadata(bag, topic, index).unwrap_or(message.header.stamp.seconds())
}

impl Series {
    pub fn new(bag: &Bag, source: &ImuTopic, quantity: Quantity, clock: DepthClock) -> Option<Self> {
        let topic = bag.topic(&source.topic)?;
        let count = topic.entries.len();
        let stamp_s = |index| Some(stated_s(bag, topic, index, &bag.decode(topic, index).ok()?));
        let first_s = (0..count).take(END_MESSAGES).find_map(stamp_s)?;
        let last_s = (0..count).rev().take(END_MESSAGES).find_map(stamp_s).unwrap_or(f64::INFINITY);
        Some(Self {
            source: source.clone(),
            quantity,
            lead_s: (!clock.is_shared([first_s, last_s])).then_some(clock.lead_s),
            readings: vec![OnceLock::new(); count],
        })
    }

    /// Returns `None` if the message is damaged.
    fn read(&self, bag: &Bag, topic: &Topic, index: usize) -> Option<Reading> {
        let message: Imu = bag.decode(topic, index).ok()?;
        let stamp_s = match self.lead_s {
            Some(lead_s) => topic.entries[index].time_s() + lead_s,
            None => stated_s(bag, topic, index, &message),
        };
        let value = self.source.imu_from_depth.inverse_transform_vector(&(self.quantity)(&message).into());
        value.norm().is_finite().then_some(Reading { stamp_s, value })
    }

    /// The readings after `from_s` and up to `to_s`, which is near the image that was recorded at `recorded_ns`.
    pub fn between(&self, bag: &Bag, recorded_ns: u64, from_s: f64, to_s: f64) -> Vec<Reading> {
        let Some(topic) = bag.topic(&self.source.topic) else { return Vec::new() };
        let start = topic.nearest(recorded_ns).unwrap_or(0);
        let is_within = |index: &usize, reach_s: f64| {
            topic.entries[*index].time_ns.abs_diff(recorded_ns) as f64 <= 1e9 * reach_s
        };
        let reading = |index: usize| *self.readings[index].get_or_init(|| self.read(bag, topic, index));
        let earlier = (0..start).rev().take_while(|index| is_within(index, to_s - from_s + MAX_DELAY_S));
        let later = (start..topic.entries.len()).take_while(|index| is_within(index, MAX_DELAY_S));
        // A stamp of zero was never set, and must not end the walk.
        let is_after_start = |reading: &Reading| reading.stamp_s > from_s || reading.stamp_s == 0.0;
        let mut readings: Vec<Reading> = earlier.filter_map(reading).take_while(is_after_start).collect();
        readings.extend(later.filter_map(reading).take_while(|reading| reading.stamp_s <= to_s));
        readings.retain(|reading| reading.stamp_s > from_s && reading.stamp_s <= to_s);
        readings.sort_by(|a, b| a.stamp_s.total_cmp(&b.stamp_s));
        readings.dedup_by_key(|reading| reading.stamp_s);
        readings
    }
}
