//! What ROS 1 bags and MCAP files share: a run of records, most of them compressed chunks of further records,
//! each followed by an index of its messages.
//!
//! The file is walked from the front, stepping over chunks, so the summary at its end is never needed. A chunk
//! is unpacked while opening only if its index is missing or may be incomplete. So a whole file opens quickly,
//! and a cut-off or unindexed one gives every whole chunk, by the same code. That is why this is our own code,
//! and not the `mcap` crate's reader, which needs the summary to seek.
//!
//! Where a record cannot be parsed, the walk searches for the next chunk and goes on from there.

mod catalogue;
mod checksums;
mod record;
mod store;

pub use catalogue::read_index;
pub use record::{Channel, Checksum, Chunk, Index, IndexEntry, Layout, Record};
