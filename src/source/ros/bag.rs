//! Topics and their messages, whichever container holds them, over one file or several.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use serde::de::DeserializeOwned;

use super::serialisation::{Message, Serialisation};
use crate::source::bytes::Parsed;
use crate::source::damage::{Damage, LOST, lost_times, usual_interval};

pub const IMAGE_KINDS: &[&str] = &["Image", "CompressedImage"];
/// librealsense describes the camera in this topic.
pub const DEVICE_TOPIC: &str = "/device_0/info";
/// In search of a message that is not damaged, this many are tried at a topic's start, and as many over the rest.
const FIRST_MESSAGES: usize = 20;
/// An entry with this as its `chunk` stands for a message that was lost to damage.
const LOST_CHUNK: u32 = u32::MAX - 1;
/// A clock that starts again leaves runs of at least this many messages. Shorter ones were written out of order.
const MIN_RUN_MESSAGES: usize = 5;

/// Where a message is, and when it was recorded.
#[derive(Clone, Copy)]
pub struct Entry {
    pub time_ns: u64,
    /// Each store gives `chunk` and `offset` a meaning of its own.
    pub chunk: u32,
    pub offset: u64,
    /// This is the number of the file that holds the message. [`Bag::add`] sets it.
    pub part: u16,
}

impl Entry {
    pub fn lost(time_ns: u64) -> Self {
        Self { time_ns, chunk: LOST_CHUNK, offset: 0, part: 0 }
    }

    pub fn time_s(&self) -> f64 {
        (self.time_ns / 1_000_000_000) as f64 + (self.time_ns % 1_000_000_000) as f64 / 1e9
    }
}

#[derive(Clone, Default)]
pub struct Topic {
    pub name: String,
    /// This is the message type without its package, such as `Image`.
    pub kind: String,
    pub metadata: BTreeMap<String, String>,
    /// The entries are in order of time once the topic is in a bag.
    pub entries: Vec<Entry>,
    /// This is `None` for a serialisation that is not ROS's, such as JSON or Protobuf.
    pub serialisation: Option<Serialisation>,
}

/// Drops the package from a message type such as `sensor_msgs/msg/Image`.
pub fn kind_of(full_type: &str) -> String {
    full_type.rsplit('/').next().unwrap_or_default().into()
}

impl Topic {
    pub fn new(name: String, full_type: &str, serialisation: Option<Serialisation>) -> Self {
        Self { name, kind: kind_of(full_type), serialisation, ..Self::default() }
    }

    /// People leave out a name's leading slash.
    pub fn is_called(&self, name: &str) -> bool {
        self.name.trim_matches('/') == name.trim_matches('/')
    }

    pub fn holds_images(&self) -> bool {
        IMAGE_KINDS.contains(&self.kind.as_str())
    }

    fn times_ns(&self) -> Vec<f64> {
        self.entries.iter().map(|entry| entry.time_ns as f64).collect()
    }

    /// Gives each image that was lost to damage an entry, so that it is counted when it fails to be read. The
    /// arguments are those of [`lost_times`]. Returns how many there are.
    pub fn add_lost_images(&mut self, gaps: &BTreeSet<usize>, stated_count: Option<usize>) -> usize {
        if !self.holds_images() {
            return 0;
        }
        let lost = lost_times(&self.times_ns(), gaps, stated_count);
        self.entries.extend(lost.iter().map(|&time_ns| Entry::lost(time_ns as u64)));
        lost.len()
    }

    /// Where the recorder's own clock went back over times that it had passed, as a simulator's does, moves the
    /// later messages on. Sorting would otherwise shuffle the two runs together.
    fn continue_restarted_clock(&mut self) {
        let Some(interval_ns) = usual_interval(&self.times_ns()) else { return };
        let interval_ns = interval_ns as u64;
        let mut runs: Vec<&mut [Entry]> = self.entries.chunk_by_mut(|a, b| a.time_ns <= b.time_ns).collect();
        let is_whole_run = |run: &[Entry]| run.len() >= MIN_RUN_MESSAGES && run[0].chunk != LOST_CHUNK;
        let last_ns = |run: &[Entry]| run[run.len() - 1].time_ns;
        let goes_back_over = |earlier: &[Entry], later: &[Entry]| {
            later[MIN_RUN_MESSAGES / 2].time_ns <= last_ns(earlier) && last_ns(later) >= earlier[0].time_ns
        };
        if !runs.iter().all(|run| is_whole_run(run))
            || !runs.windows(2).all(|two| goes_back_over(two[0], two[1]))
        {
            return;
        }
        for index in 1..runs.len() {
            let start_ns = last_ns(runs[index - 1]).saturating_add(interval_ns);
            let shift_ns = start_ns.saturating_sub(runs[index][0].time_ns);
            for entry in runs[index].iter_mut() {
                entry.time_ns = entry.time_ns.saturating_add(shift_ns);
            }
        }
    }

    /// Returns the index of the message that was recorded nearest to `time_ns`.
    pub fn nearest(&self, time_ns: u64) -> Option<usize> {
        let after = self.entries.partition_point(|entry| entry.time_ns < time_ns);
        let neighbours = after.saturating_sub(1)..self.entries.len().min(after + 1);
        neighbours.min_by_key(|&index| self.entries[index].time_ns.abs_diff(time_ns))
    }
}

/// Reads the messages of one file.
pub trait Store: Send + Sync {
    fn message(&self, entry: &Entry) -> Parsed<Vec<u8>>;

    /// Returns what is left of a message whose chunk is damaged somewhere.
    fn salvage(&self, _entry: &Entry) -> Option<Vec<u8>> {
        None
    }
}

/// What opening one of a bag's files gives.
pub struct Part {
    pub store: Box<dyn Store>,
    pub topics: Vec<Topic>,
    pub damage: Damage,
}

#[derive(Default)]
pub struct Bag {
    stores: Vec<Box<dyn Store>>,
    /// Only topics that have messages are here, by name.
    topics: BTreeMap<String, Topic>,
    has_salvaged: AtomicBool,
}

impl Bag {
    pub fn add(&mut self, store: Box<dyn Store>, topics: Vec<Topic>) {
        let part = self.stores.len() as u16;
        self.stores.push(store);
        for mut topic in topics {
            // librealsense's `KeyValue` metadata is most of a bag's messages, and only the device's is needed.
            if topic.entries.is_empty() || (topic.kind == "KeyValue" && topic.name != DEVICE_TOPIC) {
                continue;
            }
            topic.continue_restarted_clock();
            let entries = std::mem::take(&mut topic.entries);
            let merged = self.topics.entry(topic.name.clone()).or_insert(topic);
            merged.entries.extend(entries.into_iter().map(|entry| Entry { part, ..entry }));
            merged.entries.sort_by_key(|entry| entry.time_ns);
        }
    }

    pub fn topic(&self, name: &str) -> Option<&Topic> {
        self.topics.get(name)
    }

    /// Returns the topics in the order of their names.
    pub fn topics(&self) -> impl Iterator<Item = &Topic> {
        self.topics.values()
    }

    pub fn of_kind<'a>(&'a self, kinds: &'a [&str]) -> impl Iterator<Item = &'a Topic> {
        self.topics().filter(|topic| kinds.contains(&topic.kind.as_str()))
    }

    pub fn read(&self, topic: &Topic, index: usize) -> Parsed<Message> {
        let serialisation = topic
            .serialisation
            .ok_or("its messages are not in ROS's serialisation, and no other is supported")?;
        let entry = topic.entries.get(index).ok_or("there is no such message")?;
        if entry.chunk == LOST_CHUNK {
            return Err(LOST.into());
        }
        let store = &self.stores[usize::from(entry.part)];
        let problem = match store.message(entry) {
            Ok(bytes) => return Message::new(serialisation, bytes),
            Err(problem) => problem,
        };
        // Calibration is often written once, beside the first images. A damaged pixel there should not cost the
        // whole recording.
        let is_only_copy =
            !topic.holds_images() && topic.entries.iter().all(|other| other.chunk == entry.chunk);
        if is_only_copy && let Some(bytes) = store.salvage(entry) {
            self.has_salvaged.store(true, Relaxed);
            return Message::new(serialisation, bytes);
        }
        Err(problem)
    }

    /// Whether a message has been read from a chunk that is known to be damaged.
    pub fn has_salvaged(&self) -> bool {
        self.has_salvaged.load(Relaxed)
    }

    pub fn decode<T: DeserializeOwned>(&self, topic: &Topic, index: usize) -> Parsed<T> {
        self.read(topic, index)?.decode()
    }

    /// Returns what `parse` makes of the first message that it accepts, among the few that are tried. If it accepts
    /// none, the error is that of the very first.
    pub fn first<T>(&self, topic: &Topic, parse: impl Fn(&Message) -> Parsed<T>) -> Parsed<T> {
        let attempt = |index: usize| parse(&self.read(topic, index)?);
        let first_error = match attempt(0) {
            Ok(value) => return Ok(value),
            Err(error) => error,
        };
        let count = topic.entries.len();
        let spread = (FIRST_MESSAGES..count).step_by(count / FIRST_MESSAGES + 1);
        let mut later = (1..count.min(FIRST_MESSAGES)).chain(spread);
        later.find_map(|index| attempt(index).ok()).ok_or(first_error)
    }

    /// Decodes the first message that is not damaged, among the few that are tried.
    pub fn decode_first<T: DeserializeOwned>(&self, topic: &Topic) -> Parsed<T> {
        self.first(topic, |message| message.decode())
    }
}
