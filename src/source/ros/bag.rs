//! Topics and their messages, whichever container holds them, over one file or several.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;

use super::serialisation::{Message, Serialisation};
use crate::source::bytes::Parsed;

/// This many of a topic's first messages are tried in search of one that is not damaged.
const FIRST_MESSAGES: usize = 20;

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
}

/// What opening one of a bag's files gives.
pub struct Part {
    pub store: Box<dyn Store>,
    pub topics: Vec<Topic>,
    /// This says why the file could be read only in part, if that is so.
    pub damage: Option<String>,
}

#[derive(Default)]
pub struct Bag {
    stores: Vec<Box<dyn Store>>,
    /// Only topics that have messages are here, by name.
    topics: BTreeMap<String, Topic>,
}

impl Bag {
    pub fn add(&mut self, store: Box<dyn Store>, topics: Vec<Topic>) {
        let part = self.stores.len() as u16;
        self.stores.push(store);
        for mut topic in topics {
            // librealsense's `KeyValue` metadata is most of a bag's messages, and none of it is needed.
            if topic.entries.is_empty() || topic.kind == "KeyValue" {
                continue;
            }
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
        Message::new(serialisation, self.stores[usize::from(entry.part)].message(entry)?)
    }

    pub fn decode<T: DeserializeOwned>(&self, topic: &Topic, index: usize) -> Parsed<T> {
        self.read(topic, index)?.decode()
    }

    /// Returns what `parse` makes of the first message that it accepts, among a topic's first few. If it accepts
    /// none, the error is that of the very first.
    pub fn first<T>(&self, topic: &Topic, parse: impl Fn(&Message) -> Parsed<T>) -> Parsed<T> {
        let attempt = |index: usize| parse(&self.read(topic, index)?);
        let first_error = match attempt(0) {
            Ok(value) => return Ok(value),
            Err(error) => error,
        };
        let mut later = 1..topic.entries.len().min(FIRST_MESSAGES);
        later.find_map(|index| attempt(index).ok()).ok_or(first_error)
    }

    /// Decodes the first message that is not damaged, among a topic's first few.
    pub fn decode_first<T: DeserializeOwned>(&self, topic: &Topic) -> Parsed<T> {
        self.first(topic, |message| message.decode())
    }
}
