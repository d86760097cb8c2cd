//! MCAP files. Each record is an opcode, a 64-bit length and a body.

use std::path::Path;

use mcap::records::op;

use crate::Result;
use crate::config::SourceSettings;
use crate::source::bytes::{Bytes, Parsed, Reader, SharedFile, checked_size};
use crate::source::contents::Contents;
use crate::source::ros::chunked::{self, Channel, Chunk, Index, IndexEntry, Record};
use crate::source::ros::{self, Container, Part, Serialisation, Topic};

pub const MAGIC: &[u8] = mcap::MAGIC;
pub const CONTAINER: Container =
    Container { name: "MCAP", realsense_name: "MCAP", magic: MAGIC, can_be_split: true, read_index };

/// A record's opcode and length take this many bytes.
const PREFIX_BYTES: u64 = 9;
/// This is enough for the fields that come before the data of a chunk or a message.
const HEAD_BYTES: u64 = 128;
const INDEX_ENTRY_BYTES: usize = 16;

pub fn open(path: &Path, settings: &SourceSettings) -> Result<Contents> {
    ros::open_file(path, &CONTAINER, settings)
}

fn read_index(path: &Path) -> Result<Parsed<Part>> {
    Ok(chunked::read_index(SharedFile::open(path)?, MAGIC.len() as u64, record))
}

/// Parses the record at `at`, and also returns the offset of the next one.
fn record(bytes: &dyn Bytes, at: u64) -> Parsed<(Record, u64)> {
    let prefix = bytes.at(at, PREFIX_BYTES)?;
    let opcode = prefix[0];
    let length = Reader::new(&prefix[1..]).u64()?;
    let start = at + PREFIX_BYTES;
    let end = bytes.end_of(start, length)?;
    let fetched = match opcode {
        op::SCHEMA | op::CHANNEL | op::MESSAGE_INDEX => length,
        _ => length.min(HEAD_BYTES),
    };
    let body = bytes.at(start, fetched)?;
    let mut body = Reader::new(&body);
    let offset_of_rest = |body: &Reader| start + fetched - body.rest().len() as u64;
    let record = match opcode {
        // Zeros are what a file system leaves where data was never written.
        0 => return Err("there is no record".into()),
        op::FOOTER => return Ok((Record::Closed, bytes.length())),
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
            Record::Chunk(Chunk { packed, unpacked_size: checked_size(unpacked_size)?, compression, crc })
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

fn index(mut body: Reader) -> Parsed<Index> {
    let channel = body.u16()?.into();
    let mut data = Reader::new(body.counted()?);
    let mut entries = Vec::new();
    while data.rest().len() >= INDEX_ENTRY_BYTES {
        entries.push(IndexEntry { time_ns: data.u64()?, offset: data.u64()? });
    }
    Ok(Index { channel, entries })
}
