//! The records of a ROS 1 bag, format 2.0: a header of `name=value` fields, then data, each after its length.

use super::bag::Topic;
use super::chunked::{Chunk, Record};
use super::messages::Wire;
use crate::source::bytes::{Bytes, Parsed, Reader, checked_size, text};

pub const MAGIC: &[u8] = b"#ROSBAG V2.0\n";
/// A header is a handful of short fields.
const MAX_HEADER_BYTES: u64 = 1 << 16;

const MESSAGE: u8 = 2;
const BAG_HEADER: u8 = 3;
const INDEX: u8 = 4;
const CHUNK: u8 = 5;
const CONNECTION: u8 = 7;

fn field<'a>(fields: &'a [u8], name: &str) -> Parsed<Reader<'a>> {
    let mut fields = Reader(fields);
    while !fields.0.is_empty() {
        if let Some(value) =
            fields.counted()?.strip_prefix(name.as_bytes()).and_then(|rest| rest.strip_prefix(b"="))
        {
            return Ok(Reader(value));
        }
    }
    Err(format!("a record has no `{name}` field"))
}

fn time_ns(reader: &mut Reader) -> Parsed<u64> {
    Ok(u64::from(reader.u32()?) * 1_000_000_000 + u64::from(reader.u32()?))
}

pub fn record(bytes: &dyn Bytes, at: u64) -> Parsed<(Record, u64)> {
    let header_length = u64::from(Reader(&bytes.at(at, 4)?).u32()?);
    if header_length > MAX_HEADER_BYTES {
        return Err(format!("a header claims {header_length} bytes, past the limit of {MAX_HEADER_BYTES}"));
    }
    let head = bytes.at(at + 4, header_length + 4)?;
    let (header, length) = head.split_at(header_length as usize);
    let (start, length) = (at + header_length + 8, u64::from(Reader(length).u32()?));
    let end = bytes.end_of(start, length)?;
    let connection = || field(header, "conn")?.u32();
    let record = match field(header, "op")?.array()? {
        [MESSAGE] => Record::Message {
            channel: connection()?,
            time_ns: time_ns(&mut field(header, "time")?)?,
            payload: start..end,
        },
        [BAG_HEADER] if (1..bytes.length()).contains(&field(header, "index_pos")?.u64()?) => Record::Closed,
        [INDEX] => {
            let data = bytes.at(start, length)?;
            let entry =
                |entry: &[u8]| Ok((time_ns(&mut Reader(entry))?, u64::from(Reader(&entry[8..]).u32()?)));
            Record::Index(connection()?, data.chunks_exact(12).map(entry).collect::<Parsed<_>>()?)
        }
        [CHUNK] => Record::Chunk(Chunk {
            packed: start..end,
            size: checked_size(field(header, "size")?.u32()?.into())?,
            compression: text(field(header, "compression")?.0),
            crc: 0,
        }),
        [CONNECTION] => {
            let full_type = text(field(&bytes.at(start, length)?, "type")?.0);
            Record::Channel(
                connection()?,
                Topic::new(text(field(header, "topic")?.0), &full_type, Some(Wire::Ros1)),
                None,
            )
        }
        _ => Record::Other,
    };
    Ok((record, end))
}
