//! What ROS 1 bags and MCAP files share: a run of records, most of them compressed chunks of further records,
//! each followed by an index of its messages.
//!
//! The file is walked from the front, stepping over chunks, so the summary at its end is never needed. A chunk
//! is unpacked while opening only if its index is missing or may be incomplete. So a whole file opens quickly,
//! and a cut-off or unindexed one gives every whole chunk, by the same code.

use std::collections::{BTreeMap, VecDeque};
use std::io::Read;
use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock};

use super::bag::{Entry, Part, Store, Topic};
use crate::source::bytes::{Bytes, MAX_PIECES, Parsed, SharedFile};
use crate::threads::locked;

/// Unpacked chunks are kept for the decoders, which work on neighbouring frames, up to this many bytes.
const CACHE_BYTES: usize = 48 << 20;
/// The `chunk` of a message that lies in the file itself.
const NO_CHUNK: u32 = u32::MAX;

pub struct Chunk {
    pub packed: Range<u64>,
    pub size: usize,
    pub compression: String,
    /// Of the unpacked bytes; 0 if there is none.
    pub crc: u32,
}

/// Each message's time in nanoseconds, and its offset in a chunk.
pub type Offsets = Vec<(u64, u64)>;

pub enum Record {
    Chunk(Chunk),
    /// A channel's messages in the last chunk.
    Index(u32, Offsets),
    Schema(u32, String),
    /// With the schema that names its type, if that is not known yet.
    Channel(u32, Topic, Option<u32>),
    Message {
        channel: u32,
        time_ns: u64,
        payload: Range<u64>,
    },
    /// The writer closed the file.
    Closed,
    Other,
}

/// Parses the record at an offset, and tells where the next one starts.
pub type Parser = fn(&dyn Bytes, u64) -> Parsed<(Record, u64)>;

type Unpacked = Arc<OnceLock<Parsed<Vec<u8>>>>;

struct Chunks {
    file: SharedFile,
    parse: Parser,
    chunks: Vec<Chunk>,
    /// The most recently used last.
    cache: Mutex<VecDeque<(usize, Unpacked)>>,
}

impl Chunks {
    fn unpack(&self, chunk: &Chunk) -> Parsed<Vec<u8>> {
        let packed = self.file.at(chunk.packed.start, chunk.packed.end - chunk.packed.start)?;
        let damaged = |cause: &dyn std::fmt::Display| {
            format!("the chunk at byte {} is damaged: {cause}", chunk.packed.start)
        };
        let decoder: Box<dyn Read> = match chunk.compression.as_str() {
            "" | "none" => Box::new(&packed[..]),
            "lz4" => Box::new(lz4_flex::frame::FrameDecoder::new(&packed[..])),
            "bz2" => Box::new(bzip2::read::BzDecoder::new(&packed[..])),
            "zstd" => Box::new(zstd::Decoder::with_buffer(&packed[..]).map_err(|error| damaged(&error))?),
            other => return Err(format!("the compression {other:?} is not supported")),
        };
        let mut bytes = Vec::with_capacity(chunk.size);
        decoder.take(chunk.size as u64).read_to_end(&mut bytes).map_err(|error| damaged(&error))?;
        if bytes.len() != chunk.size || (chunk.crc != 0 && crc32fast::hash(&bytes) != chunk.crc) {
            return Err(damaged(&"its size or checksum is wrong"));
        }
        Ok(bytes)
    }

    /// Shared, so that of two threads which want a chunk one unpacks it and the other waits.
    fn cached(&self, index: usize) -> Unpacked {
        let mut cache = locked(&self.cache);
        let found = cache.iter().position(|slot| slot.0 == index).and_then(|position| cache.remove(position));
        let slot = found.map(|slot| slot.1).unwrap_or_default();
        cache.push_back((index, slot.clone()));
        // Counting a small chunk as 1 MiB keeps the list short.
        while cache.len() > 2
            && cache.iter().map(|slot| self.chunks[slot.0].size.max(1 << 20)).sum::<usize>() > CACHE_BYTES
        {
            cache.pop_front();
        }
        slot
    }
}

impl Store for Chunks {
    fn message(&self, entry: &Entry) -> Parsed<Vec<u8>> {
        let payload = |bytes: &dyn Bytes| match (self.parse)(bytes, entry.offset)?.0 {
            Record::Message { payload, .. } => {
                Ok(bytes.at(payload.start, payload.end - payload.start)?.into_owned())
            }
            _ => Err("the file's index is damaged".to_owned()),
        };
        match self.chunks.get(entry.chunk as usize) {
            Some(chunk) => {
                payload(self.cached(entry.chunk as usize).get_or_init(|| self.unpack(chunk)).as_ref()?)
            }
            None => payload(&self.file),
        }
    }
}

#[derive(Default)]
struct Catalogue {
    schemas: BTreeMap<u32, String>,
    channels: BTreeMap<u32, (Topic, Option<u32>)>,
    entries: BTreeMap<u32, Vec<Entry>>,
    count: usize,
    closed: bool,
    damage: Option<String>,
}

impl Catalogue {
    fn list(&mut self, channel: u32, time_ns: u64, chunk: u32, offset: u64) {
        self.count += 1;
        self.entries.entry(channel).or_default().push(Entry { time_ns, chunk, offset, part: 0 });
    }

    /// `place` is the chunk and offset to list a message at, if it is to be listed.
    fn note(&mut self, record: Record, place: Option<(u32, u64)>) {
        match (record, place) {
            (Record::Schema(id, name), _) => drop(self.schemas.insert(id, name)),
            (Record::Channel(id, topic, schema), _) => drop(self.channels.insert(id, (topic, schema))),
            (Record::Message { channel, time_ns, .. }, Some((chunk, offset))) => {
                self.list(channel, time_ns, chunk, offset)
            }
            (Record::Closed, _) => self.closed = true,
            _ => {}
        }
    }

    fn look_inside(&mut self, store: &Chunks, index: usize, list_messages: bool) {
        let walked = store.unpack(&store.chunks[index]).and_then(|bytes| {
            let mut at = 0;
            while at < bytes.length() {
                let (record, next) = (store.parse)(&bytes, at)?;
                self.note(record, list_messages.then_some((index as u32, at)));
                at = next;
            }
            Ok(())
        });
        self.damage = self.damage.take().or(walked.err());
    }

    fn is_declared(&self, channel: u32) -> bool {
        self.channels
            .get(&channel)
            .is_some_and(|(_, schema)| schema.is_none_or(|id| self.schemas.contains_key(&id)))
    }
}

/// Opens a file whose first record is at byte `at`.
pub fn open(file: SharedFile, mut at: u64, parse: Parser) -> Parsed<Part> {
    let mut store = Chunks { file, parse, chunks: Vec::new(), cache: Mutex::default() };
    let mut catalogue = Catalogue::default();
    // The index records since the last chunk, while more may follow.
    let mut indices: Option<Vec<(u32, Offsets)>> = None;
    while at < store.file.length() {
        let (record, next) = match parse(&store.file, at) {
            Ok(parsed) => parsed,
            Err(cause) => {
                catalogue.damage = Some(format!("at byte {at}, {cause}"));
                break;
            }
        };
        if let Record::Index(channel, entries) = record {
            if let Some(indices) = &mut indices {
                indices.push((channel, entries));
            }
        } else {
            let last = store.chunks.len().wrapping_sub(1);
            match indices.take() {
                Some(none) if none.is_empty() => catalogue.look_inside(&store, last, true),
                complete => {
                    for (channel, entries) in complete.into_iter().flatten() {
                        entries.into_iter().for_each(|(time_ns, offset)| {
                            catalogue.list(channel, time_ns, last as u32, offset)
                        });
                    }
                }
            }
            match record {
                // A killed writer leaves the header of its last chunk with no size.
                Record::Chunk(chunk) if chunk.size > 0 => {
                    store.chunks.push(chunk);
                    indices = Some(Vec::new());
                }
                other => catalogue.note(other, Some((NO_CHUNK, at))),
            }
        }
        if catalogue.count > MAX_PIECES {
            return Err(format!("it has more messages than the limit of {MAX_PIECES}. Split it"));
        }
        at = next;
    }
    if indices.is_some() {
        catalogue.look_inside(&store, store.chunks.len() - 1, true);
    }
    Ok(finish(catalogue, store))
}

fn finish(mut catalogue: Catalogue, store: Chunks) -> Part {
    // Without a summary, a channel is declared in the chunk of its first message, or in one before that.
    let mut searched = vec![false; store.chunks.len()];
    let firsts: Vec<(u32, u32)> =
        catalogue.entries.iter().map(|(channel, entries)| (*channel, entries[0].chunk)).collect();
    for (channel, first) in firsts {
        let last = store.chunks.len().min(first as usize + 1);
        for index in (0..last).rev().take(1).chain(0..last) {
            if !catalogue.is_declared(channel) && !std::mem::replace(&mut searched[index], true) {
                catalogue.look_inside(&store, index, false);
            }
        }
    }
    let Catalogue { schemas, channels, mut entries, closed, damage, .. } = catalogue;
    let topics = channels.into_iter().map(|(id, (topic, schema))| {
        let named =
            schema.and_then(|id| schemas.get(&id)).map(|name| Topic::new(String::new(), name, None).kind);
        Topic { kind: named.unwrap_or(topic.kind), entries: entries.remove(&id).unwrap_or_default(), ..topic }
    });
    let damage = damage.or((!closed).then(|| "its writer never closed it".into()));
    Part { topics: topics.collect(), store: Box::new(store), damage }
}
