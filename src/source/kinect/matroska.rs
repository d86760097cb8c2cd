//! As much of Matroska as an Azure Kinect recording needs: tracks, attachments and where each block is.
//!
//! Elements that hold others are stepped into, whatever size they claim, so a file whose writer was killed
//! before it could fill in sizes and cues reads like any other.

use std::ops::Range;

use crate::source::bytes::{Bytes, MAX_PIECES, Parsed, text};

pub const MAGIC: &[u8] = b"\x1a\x45\xdf\xa3";

const SEGMENT: u64 = 0x1853_8067;
const TRACK_ENTRY: u64 = 0xae;
/// Info, Tracks, Video, Cluster, BlockGroup, Attachments and AttachedFile.
const OTHER_PARENTS: [u64; 7] = [0x1549_a966, 0x1654_ae6b, 0xe0, 0x1f43_b675, 0xa0, 0x1941_a469, 0x61a7];
const TIMESTAMP_SCALE: u64 = 0x2a_d7b1;
const TRACK_NUMBER: u64 = 0xd7;
const TRACK_NAME: u64 = 0x536e;
const CODEC_PRIVATE: u64 = 0x63a2;
const PIXEL_WIDTH: u64 = 0xb0;
const PIXEL_HEIGHT: u64 = 0xba;
const CLUSTER_TIMESTAMP: u64 = 0xe7;
const BLOCK: u64 = 0xa1;
const SIMPLE_BLOCK: u64 = 0xa3;
const FILE_NAME: u64 = 0x466e;
const FILE_DATA: u64 = 0x465c;

#[derive(Clone)]
pub struct Block {
    pub stamp_s: f64,
    /// With the table of its frames first, if it has several.
    pub data: Range<u64>,
}

#[derive(Default)]
pub struct Track {
    number: u64,
    pub name: String,
    /// The four-letter code in a Video for Windows header.
    pub encoding: String,
    pub size: [usize; 2],
    pub blocks: Vec<Block>,
}

#[derive(Default)]
pub struct Matroska {
    pub tracks: Vec<Track>,
    pub attachments: Vec<(String, Range<u64>)>,
    pub damage: Option<String>,
    tick_ns: u64,
    cluster_ticks: u64,
    file_name: String,
    file_data: Option<Range<u64>>,
    blocks: usize,
}

fn big_endian(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0, |value, &byte| value << 8 | u64::from(byte))
}

/// Takes a number whose leading zeros give its length, and returns it with and without its length marker.
fn variable(bytes: &mut &[u8]) -> Parsed<(u64, u64)> {
    let length = bytes.first().map_or(1, |first| first.leading_zeros() as usize + 1);
    let marked = big_endian(bytes.split_off(..length).filter(|_| length <= 8).ok_or("there is no element")?);
    Ok((marked, marked ^ 1 << (7 * length)))
}

impl Matroska {
    pub fn read(file: &dyn Bytes) -> Self {
        let (mut matroska, mut at) = (Self { tick_ns: 1_000_000, ..Self::default() }, 0);
        while at < file.length() {
            match matroska.element(file, at) {
                Ok(next) => at = next,
                Err(cause) => {
                    matroska.damage = Some(format!("at byte {at}, {cause}"));
                    break;
                }
            }
        }
        matroska
            .tracks
            .iter_mut()
            .for_each(|track| track.blocks.sort_by(|a, b| a.stamp_s.total_cmp(&b.stamp_s)));
        matroska
    }

    /// Returns where the next one starts.
    fn element(&mut self, file: &dyn Bytes, at: u64) -> Parsed<u64> {
        let head = file.at(at, (file.length() - at).min(24))?;
        let mut rest = &head[..];
        let ((id, _), (_, length)) = (variable(&mut rest)?, variable(&mut rest)?);
        let start = at + (head.len() - rest.len()) as u64;
        match id {
            SEGMENT if length == 0 || start + length > file.length() => {
                self.damage = Some("it is shorter than it should be, or was never closed".into())
            }
            TRACK_ENTRY if self.tracks.len() < 1000 => self.tracks.push(Track::default()),
            _ => {}
        }
        if id == SEGMENT || id == TRACK_ENTRY || OTHER_PARENTS.contains(&id) {
            return Ok(start);
        }
        let end = file.end_of(start, length)?;
        let small = || file.at(start, length.min(256));
        match (id, self.tracks.last_mut()) {
            (TIMESTAMP_SCALE, _) => self.tick_ns = big_endian(&small()?),
            (CLUSTER_TIMESTAMP, _) => self.cluster_ticks = big_endian(&small()?),
            (TRACK_NUMBER, Some(track)) => track.number = big_endian(&small()?),
            (TRACK_NAME, Some(track)) => track.name = text(&small()?),
            (CODEC_PRIVATE, Some(track)) => track.encoding = text(small()?.get(16..20).unwrap_or_default()),
            (PIXEL_WIDTH, Some(track)) => track.size[0] = big_endian(&small()?) as usize,
            (PIXEL_HEIGHT, Some(track)) => track.size[1] = big_endian(&small()?) as usize,
            (FILE_NAME, _) => self.file_name = text(&small()?),
            (FILE_DATA, _) => self.file_data = Some(start..end),
            (BLOCK | SIMPLE_BLOCK, _) => self.block(&rest[..rest.len().min(length as usize)], start..end)?,
            _ => {}
        }
        // An attachment's name and data come in either order.
        if let Some(data) = self.file_data.take_if(|_| !self.file_name.is_empty()) {
            self.attachments.push((std::mem::take(&mut self.file_name), data));
        }
        Ok(end)
    }

    fn block(&mut self, head: &[u8], body: Range<u64>) -> Parsed<()> {
        let mut rest = head;
        let (_, number) = variable(&mut rest)?;
        let [high, low, _flags, rest @ ..] = rest else { return Err("a block is too short".into()) };
        self.blocks += 1;
        if self.blocks > MAX_PIECES {
            return Err(format!("it has more blocks than the limit of {MAX_PIECES}"));
        }
        let ticks = self.cluster_ticks as f64 + f64::from(i16::from_be_bytes([*high, *low]));
        let data = body.start + (head.len() - rest.len()) as u64..body.end;
        if let Some(track) = self.tracks.iter_mut().find(|track| track.number == number) {
            track.blocks.push(Block { stamp_s: ticks * self.tick_ns as f64 / 1e9, data });
        }
        Ok(())
    }
}
