//! As much of Matroska as an Azure Kinect recording needs: tracks, attachments and where each block is.
//!
//! Elements that hold others are stepped into, whatever size they claim, so a file whose writer was killed
//! before it could fill in sizes and cues reads like any other. After damage, reading goes on at the next cluster.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use crate::source::bytes::{Bytes, MAX_PIECES, Parsed, Reader, crc32, search, text};
use crate::source::damage::{Damage, LOST, lost_times};

pub const MAGIC: &[u8] = b"\x1a\x45\xdf\xa3";

/// The ids of elements, under their names in the specification.
pub mod id {
    pub const CRC_32: u64 = 0xbf;
    pub const SEGMENT: u64 = 0x1853_8067;
    pub const INFO: u64 = 0x1549_a966;
    pub const TIMESTAMP_SCALE: u64 = 0x2a_d7b1;
    pub const TRACKS: u64 = 0x1654_ae6b;
    pub const TRACK_ENTRY: u64 = 0xae;
    pub const TRACK_NUMBER: u64 = 0xd7;
    pub const TRACK_NAME: u64 = 0x536e;
    pub const CODEC_PRIVATE: u64 = 0x63a2;
    pub const VIDEO: u64 = 0xe0;
    pub const PIXEL_WIDTH: u64 = 0xb0;
    pub const PIXEL_HEIGHT: u64 = 0xba;
    pub const CLUSTER: u64 = 0x1f43_b675;
    pub const CLUSTER_TIMESTAMP: u64 = 0xe7;
    pub const BLOCK_GROUP: u64 = 0xa0;
    pub const BLOCK: u64 = 0xa1;
    pub const SIMPLE_BLOCK: u64 = 0xa3;
    pub const ATTACHMENTS: u64 = 0x1941_a469;
    pub const ATTACHED_FILE: u64 = 0x61a7;
    pub const FILE_NAME: u64 = 0x466e;
    pub const FILE_DATA: u64 = 0x465c;
}

/// These elements hold others, and are stepped into.
const MASTER_ELEMENTS: [u64; 9] = [
    id::SEGMENT,
    id::INFO,
    id::TRACKS,
    id::TRACK_ENTRY,
    id::VIDEO,
    id::CLUSTER,
    id::BLOCK_GROUP,
    id::ATTACHMENTS,
    id::ATTACHED_FILE,
];
/// This is enough for an element's id and size, and for the header of a block after them.
const HEAD_BYTES: u64 = 24;
/// No more than this is read of a number, a name or a codec's header.
const MAX_VALUE_BYTES: u64 = 256;
const MAX_TRACKS: usize = 1000;
/// Times are in milliseconds unless the file says otherwise.
const DEFAULT_TICK_NS: u64 = 1_000_000;

/// The CRC-32 of an element's contents. A cluster's is checked when one of its blocks is first read.
struct Checksum {
    covered: Range<u64>,
    crc: u32,
    holds: OnceLock<bool>,
}

impl Checksum {
    fn holds(&self, file: &dyn Bytes) -> bool {
        *self.holds.get_or_init(|| crc32(file, &self.covered) == Ok(self.crc))
    }
}

pub struct Block {
    pub stamp_s: f64,
    /// This is `None` for a block that was lost to damage.
    data: Option<Range<u64>>,
    cluster_sum: Option<Arc<Checksum>>,
}

impl Block {
    /// Returns where the block's data is, unless it is damaged. If the block has several frames, the range starts
    /// with the table of their sizes.
    pub fn data(&self, file: &dyn Bytes) -> Parsed<Range<u64>> {
        match &self.cluster_sum {
            Some(sum) if !sum.holds(file) => {
                Err(format!("the cluster at byte {} is damaged: its checksum is wrong", sum.covered.start))
            }
            _ => self.data.clone().ok_or_else(|| LOST.into()),
        }
    }
}

#[derive(Default)]
pub struct Track {
    number: u64,
    pub name: String,
    /// This is the four-letter code in the track's Video for Windows header.
    pub encoding: String,
    pub size: [usize; 2],
    pub blocks: Vec<Block>,
    /// Each of these is how many blocks there were when damage was met.
    gaps: BTreeSet<usize>,
}

pub struct Attachment {
    pub name: String,
    pub data: Range<u64>,
}

#[derive(Default)]
pub struct Matroska {
    tracks: Vec<Track>,
    pub attachments: Vec<Attachment>,
    pub damage: Damage,
}

impl Matroska {
    pub fn read(file: &dyn Bytes) -> Self {
        let mut parser = Parser { tick_ns: DEFAULT_TICK_NS, ..Parser::default() };
        let mut at = 0;
        while at < file.length() {
            match parser.element(file, at) {
                Ok(next) => at = next,
                Err(cause) => {
                    let Some(next) = parser.resume(file, at) else {
                        parser.found.damage.cut_off = Some(format!("at byte {at}, {cause}"));
                        break;
                    };
                    at = next;
                }
            }
        }
        for track in &mut parser.found.tracks {
            let stamps_s: Vec<f64> = track.blocks.iter().map(|block| block.stamp_s).collect();
            for stamp_s in lost_times(&stamps_s, &track.gaps, None) {
                track.blocks.push(Block { stamp_s, data: None, cluster_sum: None });
            }
            track.blocks.sort_by(|a, b| a.stamp_s.total_cmp(&b.stamp_s));
        }
        parser.found
    }

    /// Takes out the first track called `name`. If there is none, it returns an empty track.
    pub fn take_track(&mut self, name: &str) -> Track {
        match self.tracks.iter().position(|track| track.name == name) {
            Some(position) => self.tracks.remove(position),
            None => Track::default(),
        }
    }
}

#[derive(Default)]
struct Parser {
    found: Matroska,
    tick_ns: u64,
    cluster_ticks: u64,
    /// This is the last cluster that was entered, from its id to the end that it claims.
    cluster: Range<u64>,
    cluster_sum: Option<Arc<Checksum>>,
    /// These are the id and the contents of the last element that was stepped into.
    parent: (u64, Range<u64>),
    /// An attachment's name and data come in either order, so each waits here for the other.
    file_name: String,
    file_data: Option<Range<u64>>,
    block_count: usize,
}

impl Parser {
    /// Finds the next cluster after damage that was met at `failed_at`, and notes what is lost.
    fn resume(&mut self, file: &dyn Bytes, failed_at: u64) -> Option<u64> {
        if self.block_count > MAX_PIECES {
            return None;
        }
        // Damage may have been taken for elements, whose lengths have then led past whole clusters.
        let next = search(file, self.cluster.start + 1..file.length(), |_, head| starts_cluster(head))?;
        self.found.damage.stretches.push(if next > failed_at { failed_at } else { self.cluster.start }..next);
        self.cluster = next..next;
        for track in &mut self.found.tracks {
            track.gaps.insert(track.blocks.len());
            // Damage that follows a block at once has most likely begun inside it.
            if let Some(last) = track.blocks.last_mut()
                && last.cluster_sum.is_none()
                && last.data.as_ref().is_some_and(|data| data.end == failed_at)
            {
                last.data = None;
            }
        }
        Some(next)
    }

    /// A checksum is the first element in its parent, and covers the rest of that.
    fn checksum(&mut self, file: &dyn Bytes, element: Range<u64>, crc: u32) {
        let (parent_id, contents) = self.parent.clone();
        if element.start != contents.start || !(element.end..=file.length()).contains(&contents.end) {
            return;
        }
        let sum = Checksum { covered: element.end..contents.end, crc, holds: OnceLock::new() };
        if parent_id == id::CLUSTER {
            self.cluster_sum = Some(Arc::new(sum));
        } else if self.found.damage.findings.is_empty() && !sum.holds(file) {
            self.found.damage.findings.push(format!(
                "the checksum at byte {} is wrong, so the calibration or the images may be",
                element.start
            ));
        }
    }

    /// Reads the element at `at`, and returns where the next one starts.
    fn element(&mut self, file: &dyn Bytes, at: u64) -> Parsed<u64> {
        let head = file.at(at, (file.length() - at).min(HEAD_BYTES))?;
        let mut rest = &head[..];
        let id = take_variable_integer(&mut rest)?.with_marker;
        let length = take_variable_integer(&mut rest)?.value;
        let start = at + (head.len() - rest.len()) as u64;
        if id == id::SEGMENT && (length == 0 || start + length > file.length()) {
            self.found.damage.cut_off = Some("it is shorter than it should be, or was never closed".into());
        }
        if id == id::TRACK_ENTRY && self.found.tracks.len() < MAX_TRACKS {
            self.found.tracks.push(Track::default());
        }
        if id == id::CLUSTER {
            self.cluster = at..start + length;
            self.cluster_sum = None;
        }
        if MASTER_ELEMENTS.contains(&id) {
            self.parent = (id, start..start + length);
            return Ok(start);
        }

        let end = file.end_of(start, length)?;
        if self.cluster.contains(&at) && end > self.cluster.end {
            return Err("an element is longer than its cluster".into());
        }
        let value = || file.at(start, length.min(MAX_VALUE_BYTES));
        match (id, self.found.tracks.last_mut()) {
            (id::CRC_32, _) => self.checksum(file, at..end, Reader::new(&value()?).u32()?),
            (id::TIMESTAMP_SCALE, _) => self.tick_ns = big_endian(&value()?),
            (id::CLUSTER_TIMESTAMP, _) => self.cluster_ticks = big_endian(&value()?),
            (id::TRACK_NUMBER, Some(track)) => track.number = big_endian(&value()?),
            (id::TRACK_NAME, Some(track)) => track.name = text(&value()?),
            (id::CODEC_PRIVATE, Some(track)) => {
                track.encoding = text(value()?.get(16..20).unwrap_or_default())
            }
            (id::PIXEL_WIDTH, Some(track)) => track.size[0] = big_endian(&value()?) as usize,
            (id::PIXEL_HEIGHT, Some(track)) => track.size[1] = big_endian(&value()?) as usize,
            (id::FILE_NAME, _) => self.file_name = text(&value()?),
            (id::FILE_DATA, _) => self.file_data = Some(start..end),
            (id::BLOCK | id::SIMPLE_BLOCK, _) => {
                self.block(&rest[..rest.len().min(length as usize)], start..end)?
            }
            _ => {}
        }
        if !self.file_name.is_empty()
            && let Some(data) = self.file_data.take()
        {
            self.found.attachments.push(Attachment { name: std::mem::take(&mut self.file_name), data });
        }
        Ok(end)
    }

    /// Adds the block at `body` to its track. `head` is the first few bytes of that body.
    fn block(&mut self, head: &[u8], body: Range<u64>) -> Parsed<()> {
        let mut rest = head;
        let track_number = take_variable_integer(&mut rest)?.value;
        let [high, low, _flags, rest @ ..] = rest else { return Err("a block is too short".into()) };
        self.block_count += 1;
        if self.block_count > MAX_PIECES {
            return Err(format!("it has more blocks than the limit of {MAX_PIECES}"));
        }
        let ticks = self.cluster_ticks as f64 + f64::from(i16::from_be_bytes([*high, *low]));
        let data_start = body.start + (head.len() - rest.len()) as u64;
        if let Some(track) = self.found.tracks.iter_mut().find(|track| track.number == track_number) {
            track.blocks.push(Block {
                stamp_s: ticks * self.tick_ns as f64 / 1e9,
                data: Some(data_start..body.end),
                cluster_sum: self.cluster_sum.clone(),
            });
        }
        Ok(())
    }
}

/// A cluster's id and size are followed by its checksum or its time.
fn starts_cluster(head: &[u8]) -> bool {
    let Some(mut rest) = head.strip_prefix(&id::CLUSTER.to_be_bytes()[4..]) else { return false };
    take_variable_integer(&mut rest).is_ok()
        && rest.first().is_some_and(|&first| [id::CRC_32, id::CLUSTER_TIMESTAMP].contains(&first.into()))
}

fn big_endian(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0, |value, &byte| (value << 8) | u64::from(byte))
}

/// A number of one to eight bytes. Its leading zeros, and the marker bit after them, give its length.
struct VariableInteger {
    /// Element ids are written down with the marker.
    with_marker: u64,
    value: u64,
}

fn take_variable_integer(bytes: &mut &[u8]) -> Parsed<VariableInteger> {
    let length = bytes.first().map_or(1, |first| first.leading_zeros() as usize + 1);
    if length > 8 || length > bytes.len() {
        return Err("there is no element".into());
    }
    let with_marker = big_endian(&bytes[..length]);
    *bytes = &bytes[length..];
    Ok(VariableInteger { with_marker, value: with_marker ^ (1 << (7 * length)) })
}
