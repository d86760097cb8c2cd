//! The latest messages of each topic of a live source, which can be read as a bag.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::Instant;

use super::bag::{Bag, Entry, Store, Topic};
use super::messages::Header;
use super::serialisation::Message;
use super::tf::is_static;
use crate::source::bytes::Parsed;

/// A topic of images keeps this many, which is half a second at 60 Hz, or as many as fit in these bytes.
const KEPT_IMAGES: usize = 32;
const KEPT_IMAGE_BYTES: usize = 256 << 20;
/// Any other keeps its messages of this long, but no more of them than this, and no more bytes unless it is one.
const KEPT_NS: u64 = 1_500_000_000;
const KEPT_MESSAGES: usize = 2000;
const KEPT_BYTES: usize = 1 << 20;
/// All topics together keep no more than this.
const MAX_BYTES: usize = 1 << 30;
/// A message's header is within this many of its first bytes.
const HEADER_BYTES: usize = 512;

/// One message.
#[derive(Clone)]
pub struct Arrival {
    /// This counts the messages of its topic, from 0.
    pub number: usize,
    /// The server had it at this time, by its own clock.
    pub time_ns: u64,
    pub at: Instant,
    bytes: Arc<[u8]>,
}

impl Arrival {
    fn start_of(&self, topic: &Topic, count: usize) -> Parsed<Message> {
        let serialisation = topic.serialisation.ok_or("it is not in ROS's serialisation")?;
        Message::new(serialisation, self.bytes[..count.min(self.bytes.len())].to_vec())
    }

    pub fn message(&self, topic: &Topic) -> Parsed<Message> {
        self.start_of(topic, usize::MAX)
    }

    /// The stamp in its header.
    pub fn stated_s(&self, topic: &Topic) -> Option<f64> {
        Some(self.start_of(topic, HEADER_BYTES).ok()?.decode::<Header>().ok()?.stamp.seconds())
    }
}

struct Queue {
    topic: Topic,
    arrivals: VecDeque<Arrival>,
    bytes: usize,
}

impl Queue {
    fn has_too_many(&self) -> bool {
        let (Some(oldest), Some(newest)) = (self.arrivals.front(), self.arrivals.back()) else {
            return false;
        };
        if self.topic.holds_images() {
            return self.arrivals.len() > KEPT_IMAGES || self.bytes > KEPT_IMAGE_BYTES;
        }
        let is_outdated = !is_static(&self.topic) && oldest.time_ns.abs_diff(newest.time_ns) > KEPT_NS;
        // Two are kept, to interpolate between.
        let spare = self.arrivals.len() - 1;
        (is_outdated && spare > 1) || spare >= KEPT_MESSAGES || (self.bytes > KEPT_BYTES && spare > 0)
    }
}

#[derive(Default)]
pub struct Heard(BTreeMap<String, Queue>);

impl Heard {
    pub fn add(&mut self, topic: &Topic, time_ns: u64, bytes: Arc<[u8]>) -> Parsed<()> {
        if self.0.values().map(|queue| queue.bytes).sum::<usize>() + bytes.len() > MAX_BYTES {
            return Err(format!("its images are past the limit of {} MiB in all", MAX_BYTES >> 20));
        }
        let new_queue = || Queue { topic: topic.clone(), arrivals: VecDeque::new(), bytes: 0 };
        let queue = self.0.entry(topic.name.clone()).or_insert_with(new_queue);
        let number = queue.arrivals.back().map_or(0, |last| last.number + 1);
        queue.bytes += bytes.len();
        queue.arrivals.push_back(Arrival { number, time_ns, at: Instant::now(), bytes });
        while queue.has_too_many() {
            queue.bytes -= queue.arrivals.pop_front().map_or(0, |oldest| oldest.bytes.len());
        }
        Ok(())
    }

    /// How many messages a topic has had.
    pub fn count(&self, name: &str) -> usize {
        self.0.get(name).and_then(|queue| queue.arrivals.back()).map_or(0, |last| last.number + 1)
    }

    pub fn topic(&self, name: &str) -> Option<&Topic> {
        Some(&self.0.get(name)?.topic)
    }

    /// The kept messages of a topic, with the oldest first.
    pub fn arrivals(&self, name: &str) -> Vec<Arrival> {
        self.0.get(name).map(|queue| queue.arrivals.iter().cloned().collect()).unwrap_or_default()
    }

    pub fn keep_only(&mut self, is_wanted: impl Fn(&Topic) -> bool) {
        self.0.retain(|_, queue| is_wanted(&queue.topic));
    }

    /// A bag of the topics that are wanted. It shares their messages.
    pub fn bag(&self, is_wanted: impl Fn(&Topic) -> bool) -> Bag {
        let mut messages = Vec::new();
        let mut topics = Vec::new();
        for queue in self.0.values().filter(|queue| is_wanted(&queue.topic)) {
            let mut topic = queue.topic.clone();
            for arrival in &queue.arrivals {
                topic.entries.push(Entry {
                    time_ns: arrival.time_ns,
                    chunk: 0,
                    offset: messages.len() as u64,
                    part: 0,
                });
                messages.push(arrival.bytes.clone());
            }
            topics.push(topic);
        }
        let mut bag = Bag::default();
        bag.add(Box::new(InMemory(messages)), topics);
        bag
    }
}

/// An entry's offset is its message's place in the list.
struct InMemory(Vec<Arc<[u8]>>);

impl Store for InMemory {
    fn message(&self, entry: &Entry) -> Parsed<Vec<u8>> {
        Ok(self.0.get(entry.offset as usize).ok_or("there is no such message")?.to_vec())
    }
}
