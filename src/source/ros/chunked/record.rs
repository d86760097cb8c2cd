//! The records of a chunked file, in a form that is the same for ROS 1 bags and MCAP.

use std::ops::Range;

use crate::source::bytes::{Bytes, Parsed};
use crate::source::ros::bag::Topic;

/// Parses the record at an offset, and also returns the offset of the next one.
pub type Parser = fn(&dyn Bytes, u64) -> Parsed<(Record, u64)>;

/// What the walk has to know about a file and its format.
#[derive(Clone, Copy)]
pub struct Layout {
    /// The first record is at this byte.
    pub start: u64,
    pub parse: Parser,
    /// This quickly tells whether some bytes may be the start of a chunk or, unless the flag says that the file has
    /// all its messages in chunks, of a message.
    pub may_start_record: fn(&[u8], bool) -> bool,
    /// The summary is at this byte, if the file says so.
    pub summary_at: Option<u64>,
}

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
    /// These numbers of messages add to the totals of the channels with these ids.
    Counts(Vec<(u32, usize)>),
    /// The data ends here, and the summary follows.
    DataEnd {
        data: Checksum,
        summary: Checksum,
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
    /// This is true if the bytes right after the chunk are damaged.
    pub runs_into_damage: bool,
}

/// The CRC-32 of a section of the file. It is 0 if the file has none.
#[derive(Default)]
pub struct Checksum {
    pub covered: Range<u64>,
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
