//! Walking a chunked file to list its channels, and where each message is.

use std::collections::{BTreeMap, BTreeSet};

use super::checksums;
use super::record::{Channel, Checksum, Chunk, Index, Layout, Record};
use super::store::{ChunkStore, NO_CHUNK, unpack};
use crate::source::bytes::{Bytes, MAX_PIECES, Parsed, SharedFile, search};
use crate::source::damage::Damage;
use crate::source::ros::bag::{Entry, Part, kind_of};

/// Lists the topics and messages of a file.
pub fn read_index(file: SharedFile, layout: Layout) -> Parsed<Part> {
    let mut catalogue = Catalogue { file, layout, found: Found::default() };
    catalogue.walk_file()?;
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

/// The record that the walk has just left.
#[derive(Clone, Copy)]
enum Previous {
    Chunk,
    Message { channel: u32 },
    Other,
}

#[derive(Default)]
struct Messages {
    entries: Vec<Entry>,
    /// Each of these is how many entries there were when damage was met.
    gaps: BTreeSet<usize>,
}

/// What has been found in a file so far.
#[derive(Default)]
struct Found {
    chunks: Vec<Chunk>,
    /// These are the index records since the last chunk, for as long as more of them may follow.
    indexes: Option<Vec<Index>>,
    /// These are the full names of message types, by schema id.
    schemas: BTreeMap<u32, String>,
    channels: BTreeMap<u32, Channel>,
    /// These are the messages, by channel id.
    messages: BTreeMap<u32, Messages>,
    /// The summary says that each channel has this many messages.
    stated_counts: BTreeMap<u32, usize>,
    message_count: usize,
    has_unchunked_messages: bool,
    is_closed: bool,
    damage: Damage,
}

struct Catalogue {
    file: SharedFile,
    layout: Layout,
    found: Found,
}

impl Catalogue {
    fn walk_file(&mut self) -> Parsed<()> {
        let mut at = self.layout.start;
        let mut previous_at = at;
        let mut previous = Previous::Other;
        while at < self.file.length() {
            match (self.layout.parse)(&self.file, at) {
                Ok((record, next)) => {
                    previous = match record {
                        Record::Chunk(ref chunk) if chunk.unpacked_size > 0 => Previous::Chunk,
                        Record::Message { channel, .. } => Previous::Message { channel },
                        _ => Previous::Other,
                    };
                    previous_at = at;
                    at = self.take(record, at, next);
                }
                Err(cause) => {
                    // The damage may be in the length of the record before, which has then led past whole ones.
                    let Some(next) = self.resume_after(previous_at) else {
                        self.found.damage.cut_off = Some(format!("at byte {at}, {cause}"));
                        break;
                    };
                    self.distrust(previous);
                    self.list_unfinished_chunk();
                    self.lose(if next > at { at } else { previous_at }, next);
                    previous = Previous::Other;
                    previous_at = next;
                    at = next;
                }
            }
            if self.found.message_count > MAX_PIECES {
                return Err(format!("it has more messages than the limit of {MAX_PIECES}. Split it"));
            }
        }
        self.list_unfinished_chunk();
        Ok(())
    }

    /// Takes in the record from `at` to `next`, and returns where the walk goes on.
    fn take(&mut self, record: Record, at: u64, next: u64) -> u64 {
        if !matches!(record, Record::Index(_))
            && let Some(complete) = self.found.indexes.take()
        {
            self.list_last_chunk(complete);
        }
        match record {
            Record::Index(index) => match &mut self.found.indexes {
                Some(indexes) => indexes.push(index),
                // An index follows its chunk, so that chunk was not recognised as one.
                None => self.lose(self.found.chunks.last().map_or(0, |chunk| chunk.packed.end), next),
            },
            // A killed writer leaves the header of its last chunk with no size.
            Record::Chunk(chunk) if chunk.unpacked_size > 0 => {
                self.found.chunks.push(chunk);
                self.found.indexes = Some(Vec::new());
            }
            Record::Message { channel, time_ns, .. } => {
                self.found.has_unchunked_messages = true;
                self.list(channel, time_ns, NO_CHUNK, at);
            }
            Record::Counts(counts) => {
                for (channel, count) in counts {
                    let total = self.found.stated_counts.entry(channel).or_default();
                    *total = total.saturating_add(count);
                }
            }
            Record::DataEnd { data, summary } => {
                self.check_data(&data);
                if !checksums::holds(&self.file, &summary) {
                    let finding = "the checksum of its summary is wrong, so it is read without that";
                    self.found.damage.findings.push(finding.into());
                    self.found.is_closed = true;
                    return self.file.length();
                }
            }
            Record::Closed => self.found.is_closed = true,
            other => self.declare(other),
        }
        next
    }

    fn check_data(&mut self, sum: &Checksum) {
        let Found { chunks, has_unchunked_messages, damage, .. } = &mut self.found;
        let are_chunks_checked = !*has_unchunked_messages && chunks.iter().all(|chunk| chunk.crc != 0);
        // The sum of a file in which damage has been found already has nothing to add.
        if damage.stretches.is_empty() {
            damage.findings.extend(checksums::data_finding(&self.file, sum, are_chunks_checked));
        }
    }

    /// Finds the first record after byte `after` from which the walk can go on, or else the summary.
    fn resume_after(&self, after: u64) -> Option<u64> {
        let Layout { parse, may_start_record, summary_at, .. } = self.layout;
        let is_chunked = !self.found.has_unchunked_messages;
        let summary_at = summary_at.filter(|&at| at > after);
        let is_record = |at: u64| match parse(&self.file, at) {
            Ok((Record::Chunk(_), _)) => true,
            Ok((Record::Message { channel, .. }, next)) => {
                self.found.channels.contains_key(&channel) && parse(&self.file, next).is_ok()
            }
            _ => false,
        };
        let searched = after + 1..summary_at.unwrap_or(self.file.length());
        search(&self.file, searched, |at, head| may_start_record(head, is_chunked) && is_record(at))
            .or(summary_at)
    }

    /// Damage that follows a record at once has most likely begun inside it, so that is lost too unless it has a
    /// checksum to vouch for it.
    fn distrust(&mut self, previous: Previous) {
        match previous {
            Previous::Chunk => {
                if let Some(chunk) = self.found.chunks.last_mut() {
                    chunk.runs_into_damage = true;
                }
            }
            Previous::Message { channel } => {
                if let Some(entry) = self.found.messages.entry(channel).or_default().entries.last_mut() {
                    *entry = Entry::lost(entry.time_ns);
                }
            }
            Previous::Other => {}
        }
    }

    /// Notes that whatever messages were between two bytes are lost.
    fn lose(&mut self, start: u64, end: u64) {
        match self.found.damage.stretches.last_mut() {
            Some(last) if start <= last.end => last.end = last.end.max(end),
            _ => self.found.damage.stretches.push(start..end),
        }
        for messages in self.found.messages.values_mut() {
            messages.gaps.insert(messages.entries.len());
        }
    }

    /// The file ends, or is damaged, among the last chunk's index records, so some of them may be missing.
    fn list_unfinished_chunk(&mut self) {
        if self.found.indexes.take().is_some() {
            self.look_inside(self.found.chunks.len() - 1, Wanted::Everything);
        }
    }

    /// Lists the last chunk's messages from its index records or, if it has none, by unpacking it.
    fn list_last_chunk(&mut self, indexes: Vec<Index>) {
        let chunk = self.found.chunks.len() - 1;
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
        self.found.message_count += 1;
        let messages = self.found.messages.entry(channel).or_default();
        if messages.entries.is_empty() && !self.found.damage.stretches.is_empty() {
            messages.gaps.insert(0);
        }
        messages.entries.push(Entry { time_ns, chunk, offset, part: 0 });
    }

    /// Takes note of a schema or a channel, unless it is known already. Other records are ignored.
    fn declare(&mut self, record: Record) {
        match record {
            Record::Schema { id, full_type } => {
                self.found.schemas.entry(id).or_insert(full_type);
            }
            Record::Channel(channel) => {
                self.found.channels.entry(channel.id).or_insert(channel);
            }
            _ => {}
        }
    }

    /// Reads as many of a chunk's records as are whole. Those of a damaged chunk are listed too, so that its
    /// frames are counted when they fail to be read.
    fn look_inside(&mut self, chunk: usize, wanted: Wanted) {
        let unpacked = unpack(&self.file, &self.found.chunks[chunk]);
        let mut at = 0;
        while let Ok((record, next)) = (self.layout.parse)(&unpacked.bytes, at) {
            match record {
                Record::Message { channel, time_ns, .. } if wanted == Wanted::Everything => {
                    self.list(channel, time_ns, chunk as u32, at);
                }
                other => self.declare(other),
            }
            at = next;
        }
        let Chunk { packed, unpacked_size, .. } = &self.found.chunks[chunk];
        if at < *unpacked_size as u64 && wanted == Wanted::Everything {
            self.lose(packed.start, packed.end);
        }
        // Only the first such problem is told, since a file may have thousands.
        if self.found.damage.findings.is_empty() {
            self.found.damage.findings.extend(unpacked.problem);
        }
    }

    fn is_declared(&self, channel: u32) -> bool {
        let Some(channel) = self.found.channels.get(&channel) else { return false };
        channel.schema.is_none_or(|id| self.found.schemas.contains_key(&id))
    }

    /// Without a summary, a channel is declared in the chunk of its first message, or in one before that.
    fn find_missing_declarations(&mut self) {
        let Some(last_chunk) = self.found.chunks.len().checked_sub(1) else { return };
        let mut is_searched = vec![false; self.found.chunks.len()];
        let channels: Vec<u32> = self.found.messages.keys().copied().collect();
        for channel in channels {
            let likeliest = last_chunk.min(self.found.messages[&channel].entries[0].chunk as usize);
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

    fn into_part(self) -> Part {
        let Found { chunks, schemas, channels, mut messages, stated_counts, is_closed, mut damage, .. } =
            self.found;
        let mut topics = Vec::new();
        for Channel { id, mut topic, schema } in channels.into_values() {
            if let Some(full_type) = schema.and_then(|id| schemas.get(&id)) {
                topic.kind = kind_of(full_type);
            }
            let Messages { entries, gaps } = messages.remove(&id).unwrap_or_default();
            topic.entries = entries;
            // A summary that is cut off may state only some of its counts.
            let stated_count = stated_counts.get(&id).copied().filter(|_| damage.cut_off.is_none());
            let lost = topic.add_lost_images(&gaps, stated_count);
            if lost > 0 && damage.stretches.is_empty() {
                damage.findings.push(format!("{lost} images of {} are missing from its index", topic.name));
            }
            topics.push(topic);
        }
        if !is_closed && damage.cut_off.is_none() {
            damage.cut_off = Some("its writer never closed it".into());
        }
        Part { store: Box::new(ChunkStore::new(self.file, self.layout.parse, chunks)), topics, damage }
    }
}
