//! ROS 1 bags in format 2.0, which librealsense also writes. Each record is a header of `name=value` fields and
//! then its data, each after its length.

use std::path::Path;

use crate::Result;
use crate::config::SourceSettings;
use crate::source::bytes::{Bytes, Parsed, Reader, SharedFile, checked_size, text};
use crate::source::contents::Contents;
use crate::source::ros::chunked::{self, Channel, Chunk, Index, IndexEntry, Layout, Record};
use crate::source::ros::messages::Time;
use crate::source::ros::{self, Container, Part, Serialisation, Topic};

pub const MAGIC: &[u8] = b"#ROSBAG V2.0\n";
pub const CONTAINER: Container = Container {
    name: "ROS 1 bag",
    realsense_name: "RealSense bag",
    magic: MAGIC,
    can_be_split: false,
    read_index,
};

/// A header is a handful of short fields.
const MAX_HEADER_BYTES: u64 = 1 << 16;
const INDEX_ENTRY_BYTES: usize = 12;

// These are the values of a header's `op` field.
const MESSAGE: u8 = 2;
const BAG_HEADER: u8 = 3;
const INDEX: u8 = 4;
const CHUNK: u8 = 5;
const CHUNK_INFO: u8 = 6;
const CONNECTION: u8 = 7;

pub fn open(path: &Path, settings: &SourceSettings) -> Result<Contents> {
    ros::open_file(path, &CONTAINER, settings)
}

fn read_index(path: &Path) -> Result<Parsed<Part>> {
    let file = SharedFile::open(path)?;
    let layout =
        Layout { start: MAGIC.len() as u64, parse: record, may_start_record, summary_at: summary_at(&file) };
    Ok(chunked::read_index(file, layout))
}

/// The writer fills in the position of the summary, in the first record, when it closes the file.
fn summary_at(bytes: &dyn Bytes) -> Option<u64> {
    let rest = bytes.length().checked_sub(MAGIC.len() as u64)?;
    let head = bytes.at(MAGIC.len() as u64, rest.min(MAX_HEADER_BYTES)).ok()?;
    let header = Reader::new(&head).counted().ok()?;
    field(header, "index_pos").ok()?.u64().ok().filter(|at| (1..bytes.length()).contains(at))
}

/// A bag has all its messages in chunks, whose headers are three short fields.
fn may_start_record(head: &[u8], _is_chunked: bool) -> bool {
    let [length @ 1..=u8::MAX, 0, 0, 0, rest @ ..] = head else { return false };
    let Some(header @ [1..=u8::MAX, 0, 0, 0, b'a'..=b'z', ..]) = rest.get(..usize::from(*length)) else {
        return false;
    };
    field(header, "op").is_ok_and(|op| op.rest() == [CHUNK])
}

/// Parses the record at `at`, and also returns the offset of the next one.
fn record(bytes: &dyn Bytes, at: u64) -> Parsed<(Record, u64)> {
    let header_length = u64::from(Reader::new(&bytes.at(at, 4)?).u32()?);
    if header_length > MAX_HEADER_BYTES {
        return Err(format!("a header claims {header_length} bytes, past the limit of {MAX_HEADER_BYTES}"));
    }
    let head = bytes.at(at + 4, header_length + 4)?;
    let (header, data_length) = head.split_at(header_length as usize);
    let data_length = u64::from(Reader::new(data_length).u32()?);
    let start = at + header_length + 8;
    let end = bytes.end_of(start, data_length)?;
    let data = start..end;
    let [op] = field(header, "op")?.array()?;
    let record = match op {
        MESSAGE => Record::Message {
            channel: field(header, "conn")?.u32()?,
            time_ns: time_ns(&mut field(header, "time")?)?,
            payload: data,
        },
        BAG_HEADER if summary_at(bytes).is_some() => Record::Closed,
        INDEX => Record::Index(index(header, &bytes.range(&data)?)?),
        CHUNK => Record::Chunk(Chunk {
            packed: data,
            unpacked_size: checked_size(field(header, "size")?.u32()?.into())?,
            compression: text(field(header, "compression")?.rest()),
            crc: 0,
            runs_into_damage: false,
        }),
        CHUNK_INFO => Record::Counts(counts(&bytes.range(&data)?)?),
        CONNECTION => Record::Channel(connection(header, &bytes.range(&data)?)?),
        _ => Record::Other,
    };
    Ok((record, end))
}

/// Finds the value of the field `name`.
fn field<'a>(fields: &'a [u8], name: &str) -> Parsed<Reader<'a>> {
    let mut fields = Reader::new(fields);
    while !fields.rest().is_empty() {
        if let Some([b'=', value @ ..]) = fields.counted()?.strip_prefix(name.as_bytes()) {
            return Ok(Reader::new(value));
        }
    }
    Err(format!("a record has no `{name}` field"))
}

fn time_ns(reader: &mut Reader) -> Parsed<u64> {
    Ok(Time { sec: reader.u32()?, nanosec: reader.u32()? }.nanoseconds())
}

fn index(header: &[u8], data: &[u8]) -> Parsed<Index> {
    let channel = field(header, "conn")?.u32()?;
    let mut data = Reader::new(data);
    let mut entries = Vec::new();
    while data.rest().len() >= INDEX_ENTRY_BYTES {
        entries.push(IndexEntry { time_ns: time_ns(&mut data)?, offset: data.u32()?.into() });
    }
    Ok(Index { channel, entries })
}

/// Reads how many messages each connection has in one chunk.
fn counts(data: &[u8]) -> Parsed<Vec<(u32, usize)>> {
    let mut data = Reader::new(data);
    let mut counts = Vec::new();
    while !data.rest().is_empty() {
        counts.push((data.u32()?, data.u32()? as usize));
    }
    Ok(counts)
}

/// A connection's data is a list of fields too.
fn connection(header: &[u8], data: &[u8]) -> Parsed<Channel> {
    let full_type = text(field(data, "type")?.rest());
    let id = field(header, "conn")?.u32()?;
    let name = text(field(header, "topic")?.rest());
    Ok(Channel { id, topic: Topic::new(name, &full_type, Some(Serialisation::Ros1)), schema: None })
}

#[cfg(test)]
mod tests;
