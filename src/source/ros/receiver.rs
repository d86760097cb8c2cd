//! Making frames of a live source's messages. The first few are opened as a bag, so that the topics and the
//! calibration are those that a recording of them would give.

use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::bag::{Bag, Topic};
use super::clock::DepthClock;
use super::heard::{Arrival, Heard};
use super::images::ImageMessage;
use super::inertial::{self, Quantity, Series};
use super::listening::wants_poses;
use super::open::open_bag;
use super::pose_topics;
use super::rig::{ImuTopic, Rig};
use super::tf::{TF_KINDS, is_static};
use crate::config::{SourceSettings, UsePoses};
use crate::geometry::{Calibration, Colour, Frame, Imu, Pose, SensorKind};
use crate::source::bytes::Parsed;
use crate::source::contents::{NOMINAL_RATE_HZ, Stream};
use crate::source::damage::usual_interval;
use crate::source::description::Description;
use crate::source::playback::{Recording, automatic_gap_s};
use crate::source::poses::Form;
use crate::threads::locked;
use crate::{Error, Result};

/// A depth image waits this long for the colour, the pose and the gyro's reading that go with it.
const MAX_WAIT: Duration = Duration::from_millis(400);
/// One that has waited this long is dropped, if there is a newer one.
const STALE: Duration = Duration::from_millis(700);
/// Of the depth images that came before a frame was asked for, only this many are used. More would swamp the scanner.
const FIRST_IMAGES: usize = 2;
/// Stamps that are closer than this are of one moment.
const SAME_TIME_S: f64 = 0.001;
/// Each frame has the IMU's readings of this long, so that none is lost with a frame that is dropped.
const READINGS_S: f64 = 1.0;
/// The user is told when this many frames in a row have lacked their colour or their pose.
const MAX_LACKING_FRAMES: usize = 30;

pub struct Receiver {
    /// This describes the first messages, and has the notes on them.
    pub description: Description,
    pub calibration: Arc<Calibration>,
    /// None of the first depth images had a colour image from its time.
    is_unpaired: bool,
    depth: Topic,
    colour: Option<Topic>,
    rig: Rig,
    sensor: SensorKind,
    /// Where this is false, the images' stamps are of no use, and the server's times stand in.
    trusts_stamps: bool,
    max_colour_gap_s: f64,
    /// This is taken off colour's stamps, to put them on depth's clock.
    colour_offset_s: f64,
    /// These are the topic of the poses, as `--poses` names it, and their form.
    poses: Option<(String, Form)>,
    /// This is the number of the depth image that is due next, once a frame has been asked for.
    next: Option<usize>,
    /// These count the frames in a row that have had no colour, and no pose.
    lacking: [usize; 2],
    /// The caller takes these two away.
    pub dropped: usize,
    pub warnings: Vec<String>,
}

impl Receiver {
    pub fn new(name: &Path, heard: &Heard, settings: &SourceSettings) -> Result<Self> {
        // The capture loop chooses among the frames, and the poses come frame by frame.
        let all_frames =
            SourceSettings { start: 0, stride: 1, frames: 0, use_poses: UsePoses::None, ..settings.clone() };
        let (contents, rig) = open_bag(name, "bridge", heard.bag(|_| true), settings, Vec::new())?;
        let [depth, colour] =
            [&contents.depth, &contents.colour].map(|listing| heard.topic(&listing.name).cloned());
        let trusts_stamps = contents.streams.own_stamp_s(Stream::Depth, 0).is_some();
        let recording = Recording::new(name, contents, &all_frames)?;
        let calibration = Arc::new(*recording.calibration());
        let mut receiver = Self {
            description: recording.description().clone(),
            depth: depth.unwrap_or_default(),
            colour: colour.filter(|_| calibration.colour.is_some()),
            calibration,
            rig,
            sensor: recording.description().sensor,
            trusts_stamps,
            max_colour_gap_s: settings.max_colour_gap_s,
            colour_offset_s: recording.colour_offset_s(),
            poses: None,
            next: None,
            is_unpaired: !recording.pairs_any(),
            lacking: [0; 2],
            dropped: 0,
            warnings: Vec::new(),
        };
        if wants_poses(settings)
            && let Some(newest) = heard.arrivals(&receiver.depth.name).last()
        {
            let form = Form::parse(&settings.pose_form)?;
            let bag = heard.bag(|topic| !topic.holds_images());
            let (settled, notes) =
                pose_topics::settle(&bag, &settings.poses, &receiver.rig.depth_frame, receiver.clock(newest))
                    .map_err(|problem| Error::input(name, problem))?;
            receiver.description.notes.extend(notes);
            receiver.description.poses = Some(settled.clone());
            receiver.poses = Some((settled, form));
        }
        Ok(receiver)
    }

    /// Whether there is colour that has not caught up with the depth yet.
    pub fn awaits_colour(&self) -> bool {
        self.has_colour() && self.is_unpaired
    }

    /// Whether a topic that has been silent so far could still change the calibration.
    pub fn could_learn_from(&self, topic: &Topic) -> bool {
        let namespace = topic.name.rsplit_once('/').map_or("", |(namespace, _)| namespace);
        let is_beside =
            |image: &Topic| image.name.strip_prefix(namespace).is_some_and(|rest| rest.starts_with('/'));
        is_static(topic)
            || (topic.kind == "CameraInfo" && [&self.depth].into_iter().chain(&self.colour).any(is_beside))
    }

    pub fn has_colour(&self) -> bool {
        self.colour.is_some()
    }

    pub fn rate_hz(&self) -> f64 {
        self.description.depth.rate_hz.unwrap_or(NOMINAL_RATE_HZ)
    }

    /// Whether the frames need the messages of a topic.
    pub fn needs(&self, topic: &Topic) -> bool {
        let images = [Some(&self.depth), self.colour.as_ref()].into_iter().flatten().map(|own| &own.name);
        let inertial = [&self.rig.gravity, &self.rig.accelerometer, &self.rig.gyro].into_iter().flatten();
        let is_for_poses = |(wanted, _): &(String, Form)| {
            TF_KINDS.contains(&topic.kind.as_str()) || pose_topics::is_wanted(topic, wanted)
        };
        images.chain(inertial.map(|own| &own.topic)).any(|name| *name == topic.name)
            || self.poses.as_ref().is_some_and(is_for_poses)
    }

    fn stamp_s(&self, topic: &Topic, arrival: &Arrival) -> f64 {
        let stated_s = arrival
            .stated_s(topic)
            .filter(|&stated_s| self.trusts_stamps && (stated_s > 0.0 || arrival.number == 0));
        stated_s.unwrap_or(arrival.time_ns as f64 / 1e9)
    }

    fn clock(&self, depth: &Arrival) -> DepthClock {
        let stamp_s = self.stamp_s(&self.depth, depth);
        DepthClock {
            span_s: self.trusts_stamps.then_some([stamp_s; 2]),
            lead_s: stamp_s - depth.time_ns as f64 / 1e9,
        }
    }

    fn pose(&self, bag: &Bag, depth: &Arrival) -> Option<Pose> {
        let (settled, form) = self.poses.as_ref()?;
        let stamp_s = self.stamp_s(&self.depth, depth);
        Some(form.to_ours(&pose_topics::at(bag, settled, &self.rig.depth_frame, self.clock(depth), stamp_s)?))
    }

    /// Whether a depth image has come that is not yet a frame.
    pub fn is_waiting(&self, heard: &Heard) -> bool {
        heard.count(&self.depth.name) > self.next.unwrap_or(0)
    }

    /// The oldest depth image that has not been used, and is not stale.
    fn due(&mut self, heard: &Heard) -> Option<Arrival> {
        let mut waiting = heard.arrivals(&self.depth.name);
        let next = self.next.unwrap_or(heard.count(&self.depth.name).saturating_sub(FIRST_IMAGES));
        waiting.retain(|arrival| arrival.number >= next);
        let due = waiting.iter().find(|arrival| arrival.at.elapsed() < STALE).or(waiting.last())?;
        self.dropped += due.number - self.next.unwrap_or(due.number);
        self.next = Some(due.number);
        Some(due.clone())
    }

    /// The next frame, unless its messages have not all come yet. An error costs that one frame.
    pub fn frame(&mut self, heard: &Mutex<Heard>) -> Option<Parsed<Frame>> {
        let heard = locked(heard);
        let depth = self.due(&heard)?;
        let may_wait = depth.at.elapsed() < MAX_WAIT;
        let stamp_s = self.stamp_s(&self.depth, &depth);
        let colours = self.colours(&heard);
        let awaits_colour =
            self.has_colour() && colours.iter().all(|(colour_s, _)| *colour_s < stamp_s - SAME_TIME_S);
        let awaits_gyro = self.rig.gyro.as_ref().is_some_and(|gyro| {
            heard.arrivals(&gyro.topic).last().is_some_and(|reading| reading.time_ns < depth.time_ns)
        });
        if may_wait && (awaits_colour || awaits_gyro) {
            return None;
        }
        let bag = heard.bag(|topic| !topic.holds_images());
        drop(heard);
        let given_pose = self.pose(&bag, &depth);
        if may_wait && self.poses.is_some() && given_pose.is_none() {
            return None;
        }
        self.next = Some(depth.number + 1);

        let colour = self.colour_near(stamp_s, &colours);
        self.count_what_lacks(colour.is_some(), given_pose.is_some());
        let image = depth
            .message(&self.depth)
            .and_then(|message| ImageMessage::decode(&self.depth, &message)?.depth());
        Some(image.map_err(|problem| format!("an image of {}: {problem}", self.depth.name)).map(|image| {
            Frame {
                colour: colour.map(Arc::new),
                down: self.rig.gravity.as_ref().and_then(|topic| inertial::down(&bag, topic, depth.time_ns)),
                given_pose,
                imu: self.imu(&bag, &depth).map(Arc::new),
                sensor: self.sensor,
                ..Frame::of_depth(stamp_s, self.calibration.clone(), image)
            }
        }))
    }

    /// The colour images that are kept, each with its stamp.
    fn colours(&self, heard: &Heard) -> Vec<(f64, Arrival)> {
        let Some(topic) = &self.colour else { return Vec::new() };
        heard
            .arrivals(&topic.name)
            .into_iter()
            .map(|arrival| (self.stamp_s(topic, &arrival) - self.colour_offset_s, arrival))
            .collect()
    }

    fn colour_near(&self, depth_s: f64, colours: &[(f64, Arrival)]) -> Option<Colour> {
        let gap_s = |colour_s: f64| (colour_s - depth_s).abs();
        let (stamp_s, nearest) = colours.iter().min_by(|a, b| gap_s(a.0).total_cmp(&gap_s(b.0)))?;
        let mut max_gap_s = self.max_colour_gap_s;
        if max_gap_s == 0.0 {
            let stamps_s: Vec<f64> = colours.iter().map(|(stamp_s, _)| *stamp_s).collect();
            max_gap_s = automatic_gap_s(usual_interval(&stamps_s).map(f64::recip));
        }
        if gap_s(*stamp_s) > max_gap_s {
            return None;
        }
        let topic = self.colour.as_ref()?;
        let image = ImageMessage::decode(topic, &nearest.message(topic).ok()?).ok()?.colour().ok()?;
        (image.size == self.calibration.colour?.intrinsics.size())
            .then_some(Colour { stamp_s: *stamp_s, image })
    }

    fn imu(&self, bag: &Bag, depth: &Arrival) -> Option<Imu> {
        let stamp_s = self.stamp_s(&self.depth, depth);
        let readings = |topic: &Option<ImuTopic>, quantity: Quantity| {
            let series = Series::new(bag, topic.as_ref()?, quantity, self.clock(depth))?;
            Some(series.between(bag, depth.time_ns, stamp_s - READINGS_S, stamp_s + MAX_WAIT.as_secs_f64()))
        };
        let imu = Imu {
            rates: readings(&self.rig.gyro, |imu| imu.angular_velocity).unwrap_or_default(),
            accelerations: readings(&self.rig.accelerometer, |imu| imu.linear_acceleration)
                .unwrap_or_default(),
        };
        Some(imu).filter(|imu| !imu.is_empty())
    }

    fn count_what_lacks(&mut self, has_colour: bool, has_pose: bool) {
        let topics =
            [self.colour.as_ref().map(|topic| &topic.name), self.poses.as_ref().map(|(wanted, _)| wanted)];
        for ((count, topic), is_there) in self.lacking.iter_mut().zip(topics).zip([has_colour, has_pose]) {
            *count = if is_there { 0 } else { *count + 1 };
            if let Some(topic) = topic
                && *count == MAX_LACKING_FRAMES
            {
                self.warnings.push(format!(
                    "{topic} has nothing usable from the times of the depth images, so the scan goes on without it"
                ));
            }
        }
    }
}
