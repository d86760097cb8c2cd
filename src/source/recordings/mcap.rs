//! MCAP files. Each record is an opcode, a 64-bit length and a body.

use std::path::Path;

use mcap::records::op;

use crate::Result;
use crate::config::SourceSettings;
use crate::source::bytes::{Bytes, Parsed, Reader, SharedFile, checked_size};
use crate::source::contents::Contents;
use crate::source::ros::chunked::{self, Channel, Checksum, Chunk, Index, IndexEntry, Layout, Record};
use crate::source::ros::{self, Container, Part, Serialisation, Topic};

pub const MAGIC: &[u8] = mcap::MAGIC;
pub const CONTAINER: Container =
    Container { name: "MCAP", realsense_name: "MCAP", magic: MAGIC, can_be_split: true, read_index };

/// A record's opcode and length take this many bytes.
const PREFIX_BYTES: u64 = 9;
/// This is enough for the fields that come before the data of a chunk or a message.
const HEAD_BYTES: u64 = 128;
const INDEX_ENTRY_BYTES: usize = 16;
/// The footer's body is two offsets and a CRC-32. The magic bytes follow it.
const FOOTER_BYTES: u64 = 20;
/// A message's channel, sequence number and two times take this many bytes.
const MESSAGE_HEAD_BYTES: u64 = 22;

pub fn open(path: &Path, settings: &SourceSettings) -> Result<Contents> {
    ros::open_file(path, &CONTAINER, settings)
}

fn read_index(path: &Path) -> Result<Parsed<Part>> {
    let file = SharedFile::open(path)?;
    let summary_at =
        footer(&file).map(|footer| footer.summary_at).filter(|at| (1..file.length()).contains(at));
    let layout = Layout { start: MAGIC.len() as u64, parse: record, may_start_record, summary_at };
    Ok(chunked::read_index(file, layout))
}

struct Footer {
    summary_at: u64,
    /// The summary's checksum is at this byte, and covers all from the end of the data up to here.
    crc_at: u64,
    crc: u32,
}

/// Reads the footer, if the file ends with one.
fn footer(bytes: &dyn Bytes) -> Option<Footer> {
    let length = FOOTER_BYTES + MAGIC.len() as u64;
    let start = bytes.length().checked_sub(length)?;
    let tail = bytes.at(start, length).ok()?;
    let mut body = Reader::new(tail.strip_suffix(MAGIC)?);
    let summary_at = body.u64().ok()?;
    let _offsets_at = body.u64().ok()?;
    Some(Footer { summary_at, crc_at: start + FOOTER_BYTES - 4, crc: body.u32().ok()? })
}

fn may_start_record(head: &[u8], is_chunked: bool) -> bool {
    // No record within the limit needs the upper half of its length.
    let [opcode, a, b, c, d, 0, 0, 0, 0, body @ ..] = head else { return false };
    let length = u64::from(u32::from_le_bytes([*a, *b, *c, *d]));
    match *opcode {
        op::CHUNK => chunk_length(Reader::new(body)) == Some(length),
        op::MESSAGE => !is_chunked && length > MESSAGE_HEAD_BYTES,
        _ => false,
    }
}

/// Adds up the length of a chunk's record from its fields.
fn chunk_length(mut body: Reader) -> Option<u64> {
    let available = body.rest().len();
    let _times_size_and_crc = body.take(28).ok()?;
    let _compression = body.counted().ok()?;
    let packed_size = body.u64().ok().filter(|&size| size > 0)?;
    packed_size.checked_add((available - body.rest().len()) as u64)
}

/// Parses the record at `at`, and also returns the offset of the next one.
fn record(bytes: &dyn Bytes, at: u64) -> Parsed<(Record, u64)> {
    let prefix = bytes.at(at, PREFIX_BYTES)?;
    let opcode = prefix[0];
    let length = Reader::new(&prefix[1..]).u64()?;
    let start = at + PREFIX_BYTES;
    let end = bytes.end_of(start, length)?;
    let fetched = match opcode {
        op::SCHEMA | op::CHANNEL | op::MESSAGE_INDEX | op::STATISTICS => length,
        _ => length.min(HEAD_BYTES),
    };
    let body = bytes.at(start, fetched)?;
    let mut body = Reader::new(&body);
    let offset_of_rest = |body: &Reader| start + fetched - body.rest().len() as u64;
    let record = match opcode {
        // Zeros are what a file system leaves where data was never written.
        0 => return Err("there is no record".into()),
        op::FOOTER if length == FOOTER_BYTES => return Ok((Record::Closed, bytes.length())),
        op::DATA_END => Record::DataEnd {
            data: Checksum { covered: 0..at, crc: body.u32()? },
            summary: match footer(bytes) {
                Some(footer) => Checksum { covered: end..footer.crc_at, crc: footer.crc },
                None => Checksum::default(),
            },
        },
        op::STATISTICS => Record::Counts(counts(body)?),
        op::SCHEMA => Record::Schema { id: body.u16()?.into(), full_type: body.text()? },
        op::CHANNEL => Record::Channel(channel(body)?),
        op::MESSAGE_INDEX => Record::Index(index(body)?),
        op::MESSAGE => {
            let channel = body.u16()?.into();
            let _sequence = body.u32()?;
            let time_ns = body.u64()?;
            let _published_ns = body.u64()?;
            Record::Message { channel, time_ns, payload: offset_of_rest(&body)..end }
        }
        op::CHUNK => {
            let _first_and_last_times = body.take(16)?;
            let unpacked_size = body.u64()?;
            let crc = body.u32()?;
            let compression = body.text()?;
            let packed_size = body.u64()?;
            let packed_start = offset_of_rest(&body);
            let packed = packed_start..bytes.end_of(packed_start, packed_size)?;
            let unpacked_size = checked_size(unpacked_size)?;
            Record::Chunk(Chunk { packed, unpacked_size, compression, crc, runs_into_damage: false })
        }
        _ => Record::Other,
    };
    Ok((record, end))
}

fn channel(mut body: Reader) -> Parsed<Channel> {
    let id = body.u16()?.into();
    let schema = body.u16()?.into();
    let name = body.text()?;
    let serialisation = Serialisation::named(&body.text()?);
    let mut topic = Topic::new(name, "", serialisation);
    let mut pairs = Reader::new(body.counted()?);
    while !pairs.rest().is_empty() {
        let key = pairs.text()?;
        topic.metadata.insert(key, pairs.text()?);
    }
    // A schema of 0 says that the channel has none.
    Ok(Channel { id, topic, schema: (schema != 0).then_some(schema) })
}

/// Reads each channel's number of messages from the statistics.
fn counts(mut body: Reader) -> Parsed<Vec<(u32, usize)>> {
    let _totals_and_times = body.take(42)?;
    let mut pairs = Reader::new(body.counted()?);
    let mut counts = Vec::new();
    while !pairs.rest().is_empty() {
        counts.push((pairs.u16()?.into(), pairs.u64()? as usize));
    }
    Ok(counts)
}

fn index(mut body: Reader) -> Parsed<Index> {
    let channel = body.u16()?.into();
    let mut data = Reader::new(body.counted()?);
    let mut entries = Vec::new();
    while data.rest().len() >= INDEX_ENTRY_BYTES {
        entries.push(IndexEntry { time_ns: data.u64()?, offset: data.u64()? });
    }
    Ok(Index { channel, entries })
}
