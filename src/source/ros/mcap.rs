//! The records of an MCAP file: an opcode, a 64-bit length and a body.

use super::bag::Topic;
use super::chunked::{Chunk, Record};
use super::messages::Wire;
use crate::source::bytes::{Bytes, Parsed, Reader, checked_size};

pub const MAGIC: &[u8] = ::mcap::MAGIC;
/// Enough for the fields that come before the data of a chunk or a message.
const HEAD_BYTES: u64 = 128;

pub fn record(bytes: &dyn Bytes, at: u64) -> Parsed<(Record, u64)> {
    use ::mcap::records::op;

    let prefix = bytes.at(at, 9)?;
    let (opcode, start, length) = (prefix[0], at + 9, Reader(&prefix[1..]).u64()?);
    let end = bytes.end_of(start, length)?;
    let wanted = match opcode {
        op::SCHEMA | op::CHANNEL | op::MESSAGE_INDEX => length,
        _ => length.min(HEAD_BYTES),
    };
    let body = bytes.at(start, wanted)?;
    let mut body = Reader(&body);
    // Where in the file the unread part of the body starts.
    let rest = |body: &Reader| start + wanted - body.0.len() as u64;
    let record = match opcode {
        // Zeros are what a file system leaves where data was never written.
        0 => return Err("there is no record".into()),
        op::FOOTER => return Ok((Record::Closed, bytes.length())),
        op::SCHEMA => Record::Schema(body.u16()?.into(), body.text()?),
        op::CHANNEL => {
            let (id, schema, name) = (body.u16()?, body.u16()?, body.text()?);
            let mut topic = Topic::new(name, "", Wire::named(&body.text()?));
            let mut pairs = Reader(body.counted()?);
            while !pairs.0.is_empty() {
                topic.metadata.insert(pairs.text()?, pairs.text()?);
            }
            Record::Channel(id.into(), topic, (schema != 0).then_some(schema.into()))
        }
        op::MESSAGE => {
            let (channel, _sequence, time_ns, _published) =
                (body.u16()?, body.u32()?, body.u64()?, body.u64()?);
            Record::Message { channel: channel.into(), time_ns, payload: rest(&body)..end }
        }
        op::CHUNK => {
            let (_times, size, crc, compression) = (body.take(16)?, body.u64()?, body.u32()?, body.text()?);
            let packed_length = body.u64()?;
            let packed = rest(&body)..bytes.end_of(rest(&body), packed_length)?;
            Record::Chunk(Chunk { packed, size: checked_size(size)?, compression, crc })
        }
        op::MESSAGE_INDEX => {
            let channel = body.u16()?.into();
            let entry = |entry: &[u8]| Ok((Reader(entry).u64()?, Reader(&entry[8..]).u64()?));
            Record::Index(channel, body.counted()?.chunks_exact(16).map(entry).collect::<Parsed<_>>()?)
        }
        _ => Record::Other,
    };
    Ok((record, end))
}
