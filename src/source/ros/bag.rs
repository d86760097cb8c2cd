//! Topics and their messages, whichever container holds them, over one file or several.

use std::collections::BTreeMap;

use super::messages::{Message, Wire};
use crate::source::bytes::Parsed;

/// Where a message is, and when it was recorded.
#[derive(Clone, Copy)]
pub struct Entry {
    pub time_ns: u64,
    /// The meaning of these two is the store's own.
    pub chunk: u32,
    pub offset: u64,
    /// Which of the bag's files; set by [`Bag::add`].
    pub part: u16,
}

impl Entry {
    pub fn time_s(&self) -> f64 {
        seconds(self.time_ns / 1_000_000_000, self.time_ns % 1_000_000_000)
    }
}

pub fn seconds(whole: u64, nanoseconds: u64) -> f64 {
    whole as f64 + nanoseconds as f64 / 1e9
}

#[derive(Clone, Default)]
pub struct Topic {
    pub name: String,
    /// The message type without its package, such as `Image`.
    pub kind: String,
    pub metadata: BTreeMap<String, String>,
    /// In order of time, once the topic is in a bag.
    pub entries: Vec<Entry>,
    /// `None` for a serialisation that is not ROS's, such as JSON or Protobuf.
    pub wire: Option<Wire>,
}

impl Topic {
    pub fn new(name: String, full_type: &str, wire: Option<Wire>) -> Self {
        Self { name, kind: full_type.rsplit('/').next().unwrap_or_default().into(), wire, ..Self::default() }
    }

    /// The message recorded nearest to `time_ns`.
    pub fn nearest(&self, time_ns: u64) -> Option<usize> {
        let after = self.entries.partition_point(|entry| entry.time_ns < time_ns);
        let around = after.saturating_sub(1)..self.entries.len().min(after + 1);
        around.min_by_key(|&index| self.entries[index].time_ns.abs_diff(time_ns))
    }
}

/// One file's messages.
pub trait Store: Send + Sync {
    fn message(&self, entry: &Entry) -> Parsed<Vec<u8>>;
}

/// What opening one file gives.
pub struct Part {
    pub store: Box<dyn Store>,
    pub topics: Vec<Topic>,
    /// Why the file could be read only in part.
    pub damage: Option<String>,
}

#[derive(Default)]
pub struct Bag {
    stores: Vec<Box<dyn Store>>,
    /// Those with messages, by name.
    pub topics: BTreeMap<String, Topic>,
}

impl Bag {
    pub fn add(&mut self, store: Box<dyn Store>, topics: Vec<Topic>) {
        let part = self.stores.len() as u16;
        self.stores.push(store);
        // librealsense's metadata is most of a bag's messages, and none of it is needed.
        for mut topic in
            topics.into_iter().filter(|topic| !topic.entries.is_empty() && topic.kind != "KeyValue")
        {
            let entries = std::mem::take(&mut topic.entries);
            let all = &mut self.topics.entry(topic.name.clone()).or_insert(topic).entries;
            all.extend(entries.into_iter().map(|entry| Entry { part, ..entry }));
            all.sort_by_key(|entry| entry.time_ns);
        }
    }

    pub fn read(&self, topic: &Topic, index: usize) -> Parsed<Message> {
        let wire =
            topic.wire.ok_or("its messages are not in ROS's serialisation, and no other is supported")?;
        let entry = topic.entries.get(index).ok_or("there is no such message")?;
        Message::new(wire, self.stores[usize::from(entry.part)].message(entry)?)
    }

    pub fn of_kind<'a>(&'a self, kinds: &'a [&str]) -> impl Iterator<Item = &'a Topic> {
        self.topics.values().filter(|topic| kinds.contains(&topic.kind.as_str()))
    }

    /// What `parse` makes of the first of a topic's messages that it accepts, among the first few.
    pub fn first<T>(&self, topic: &Topic, parse: impl Fn(&Message) -> Parsed<T>) -> Parsed<T> {
        let attempt = |index: usize| parse(&self.read(topic, index)?);
        attempt(0).or_else(|error| {
            (1..topic.entries.len().min(20)).find_map(|index| attempt(index).ok()).ok_or(error)
        })
    }
}
