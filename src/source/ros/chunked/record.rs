//! The records of a chunked file, in a form that is the same for ROS 1 bags and MCAP.

use std::ops::Range;

use crate::source::bytes::{Bytes, Parsed};
use crate::source::ros::bag::Topic;

/// Parses the record at an offset, and also returns the offset of the next one.
pub type Parser = fn(&dyn Bytes, u64) -> Parsed<(Record, u64)>;

pub enum Record {
    Chunk(Chunk),
    Index(Index),
    Schema {
        id: u32,
        full_type: String,
    },
    Channel(Channel),
    Message {
        channel: u32,
        time_ns: u64,
        payload: Range<u64>,
    },
    /// This record shows that the writer closed the file.
    Closed,
    Other,
}

pub struct Chunk {
    pub packed: Range<u64>,
    pub unpacked_size: usize,
    pub compression: String,
    /// This is the CRC-32 of the unpacked bytes, or 0 if the file has none.
    pub crc: u32,
}

/// One channel's messages in the chunk before this record.
pub struct Index {
    pub channel: u32,
    pub entries: Vec<IndexEntry>,
}

pub struct IndexEntry {
    pub time_ns: u64,
    /// The message's record starts this far into the unpacked chunk.
    pub offset: u64,
}

pub struct Channel {
    pub id: u32,
    pub topic: Topic,
    /// This is the schema that names the topic's type, where the channel's own record does not.
    pub schema: Option<u32>,
}
