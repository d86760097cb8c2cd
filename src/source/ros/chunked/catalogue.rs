//! Walking a chunked file to list its channels, and where each message is.

use std::collections::BTreeMap;

use super::record::{Channel, Chunk, Index, Parser, Record};
use super::store::{ChunkStore, NO_CHUNK, unpack};
use crate::source::bytes::{Bytes, MAX_PIECES, Parsed, SharedFile};
use crate::source::ros::bag::{Entry, Part, kind_of};

/// Lists the topics and messages of a file whose first record is at byte `start`.
pub fn read_index(file: SharedFile, start: u64, parse: Parser) -> Parsed<Part> {
    let mut catalogue = Catalogue::new(file, parse);
    catalogue.walk_file(start)?;
    catalogue.find_missing_declarations();
    Ok(catalogue.into_part())
}

/// What a chunk is unpacked for.
#[derive(Clone, Copy, PartialEq)]
enum Wanted {
    /// The chunk's messages are listed already, and only its schemas and channels are wanted.
    Declarations,
    Everything,
}

/// What has been found in a file so far.
struct Catalogue {
    file: SharedFile,
    parse: Parser,
    chunks: Vec<Chunk>,
    /// These are the full names of message types, by schema id.
    schemas: BTreeMap<u32, String>,
    channels: BTreeMap<u32, Channel>,
    /// These are the messages, by channel id.
    entries: BTreeMap<u32, Vec<Entry>>,
    message_count: usize,
    is_closed: bool,
    damage: Option<String>,
}

impl Catalogue {
    fn new(file: SharedFile, parse: Parser) -> Self {
        Self {
            file,
            parse,
            chunks: Vec::new(),
            schemas: BTreeMap::new(),
            channels: BTreeMap::new(),
            entries: BTreeMap::new(),
            message_count: 0,
            is_closed: false,
            damage: None,
        }
    }

    fn walk_file(&mut self, start: u64) -> Parsed<()> {
        // This holds the index records since the last chunk, for as long as more of them may follow.
        let mut indexes: Option<Vec<Index>> = None;
        let mut at = start;
        while at < self.file.length() {
            let (record, next) = match (self.parse)(&self.file, at) {
                Ok(parsed) => parsed,
                Err(cause) => {
                    self.damage = Some(format!("at byte {at}, {cause}"));
                    break;
                }
            };
            if !matches!(record, Record::Index(_))
                && let Some(complete) = indexes.take()
            {
                self.list_last_chunk(complete);
            }
            match record {
                Record::Index(index) => {
                    if let Some(indexes) = &mut indexes {
                        indexes.push(index);
                    }
                }
                // A killed writer leaves the header of its last chunk with no size.
                Record::Chunk(chunk) if chunk.unpacked_size > 0 => {
                    self.chunks.push(chunk);
                    indexes = Some(Vec::new());
                }
                Record::Message { channel, time_ns, .. } => self.list(channel, time_ns, NO_CHUNK, at),
                other => self.declare(other),
            }
            if self.message_count > MAX_PIECES {
                return Err(format!("it has more messages than the limit of {MAX_PIECES}. Split it"));
            }
            at = next;
        }
        // The file ends among the last chunk's index records, so some of them may be missing.
        if indexes.is_some() {
            self.look_inside(self.chunks.len() - 1, Wanted::Everything);
        }
        Ok(())
    }

    /// Lists the last chunk's messages from its index records or, if it has none, by unpacking it.
    fn list_last_chunk(&mut self, indexes: Vec<Index>) {
        let chunk = self.chunks.len() - 1;
        if indexes.is_empty() {
            self.look_inside(chunk, Wanted::Everything);
        }
        for index in indexes {
            for entry in index.entries {
                self.list(index.channel, entry.time_ns, chunk as u32, entry.offset);
            }
        }
    }

    fn list(&mut self, channel: u32, time_ns: u64, chunk: u32, offset: u64) {
        self.message_count += 1;
        self.entries.entry(channel).or_default().push(Entry { time_ns, chunk, offset, part: 0 });
    }

    /// Takes note of a schema, a channel or the closing of the file. Other records are ignored.
    fn declare(&mut self, record: Record) {
        match record {
            Record::Schema { id, full_type } => {
                self.schemas.insert(id, full_type);
            }
            Record::Channel(channel) => {
                self.channels.insert(channel.id, channel);
            }
            Record::Closed => self.is_closed = true,
            _ => {}
        }
    }

    /// Reads as many of a chunk's records as are whole. Only the first damage in a file is reported.
    fn look_inside(&mut self, chunk: usize, wanted: Wanted) {
        if let Err(cause) = self.walk_chunk(chunk, wanted)
            && self.damage.is_none()
        {
            self.damage = Some(cause);
        }
    }

    fn walk_chunk(&mut self, chunk: usize, wanted: Wanted) -> Parsed<()> {
        let bytes = unpack(&self.file, &self.chunks[chunk])?;
        let mut at = 0;
        while at < bytes.length() {
            let (record, next) = (self.parse)(&bytes, at)?;
            match record {
                Record::Message { channel, time_ns, .. } if wanted == Wanted::Everything => {
                    self.list(channel, time_ns, chunk as u32, at);
                }
                other => self.declare(other),
            }
            at = next;
        }
        Ok(())
    }

    fn is_declared(&self, channel: u32) -> bool {
        let Some(channel) = self.channels.get(&channel) else { return false };
        channel.schema.is_none_or(|id| self.schemas.contains_key(&id))
    }

    /// Without a summary, a channel is declared in the chunk of its first message, or in one before that.
    fn find_missing_declarations(&mut self) {
        let Some(last_chunk) = self.chunks.len().checked_sub(1) else { return };
        let mut is_searched = vec![false; self.chunks.len()];
        let channels: Vec<u32> = self.entries.keys().copied().collect();
        for channel in channels {
            let likeliest = last_chunk.min(self.entries[&channel][0].chunk as usize);
            for chunk in std::iter::once(likeliest).chain(0..likeliest) {
                if self.is_declared(channel) {
                    break;
                }
                if !is_searched[chunk] {
                    is_searched[chunk] = true;
                    self.look_inside(chunk, Wanted::Declarations);
                }
            }
        }
    }

    fn into_part(mut self) -> Part {
        let mut topics = Vec::new();
        for Channel { id, mut topic, schema } in self.channels.into_values() {
            if let Some(full_type) = schema.and_then(|id| self.schemas.get(&id)) {
                topic.kind = kind_of(full_type);
            }
            topic.entries = self.entries.remove(&id).unwrap_or_default();
            topics.push(topic);
        }
        if !self.is_closed && self.damage.is_none() {
            self.damage = Some("its writer never closed it".into());
        }
        Part {
            store: Box::new(ChunkStore::new(self.file, self.parse, self.chunks)),
            topics,
            damage: self.damage,
        }
    }
}
