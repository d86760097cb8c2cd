//! Walking the records of an `.oni` file, to find its streams and their frames.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::source::bytes::{Bytes, MAX_PIECES, Parsed, Reader, search};
use crate::source::damage::Damage;
use crate::source::openni::{self, Crop, Layout};

const FILE_HEADER_BYTES: u64 = 24;
const RECORD_MAGIC: &[u8] = b"NIR\0";
/// A record starts with its magic, kind, node, and the lengths of its fields and of its payload.
const COMMON_HEADER_BYTES: u64 = 20;
/// From this version on, the offset that ends a record's header has eight bytes and not four.
const FIRST_LONG_VERSION: (u8, u8, u16) = (1, 0, 1);
/// A record's fields hold a table of 128 KiB at most.
const MAX_FIELDS_BYTES: u64 = 1 << 20;
const MAX_NODES: usize = 200;

/// These are the kinds of record. The one that adds a node has had three forms, which start alike.
const NODE_ADDED: [u32; 3] = [0x02, 0x0c, 0x0d];
const INTEGER_PROPERTY: u32 = 0x03;
const GENERAL_PROPERTY: u32 = 0x06;
const NEW_DATA: u32 = 0x0a;
const END: u32 = 0x0b;
const LAST_KIND: u32 = 0x0e;
/// These are the kinds of node.
pub const DEPTH: u32 = 2;
pub const COLOUR: u32 = 3;

pub struct Stored {
    pub stamp_us: u64,
    pub bytes: Range<u64>,
    pub layout: Layout,
}

#[derive(Default)]
pub struct Node {
    pub kind: u32,
    pub codec: [u8; 4],
    pub fields_of_view: Option<[f64; 2]>,
    /// OpenNI 1 says whether depth was moved into the colour camera's view. OpenNI 2 does not.
    pub is_registered: Option<bool>,
    pub frames: Vec<Stored>,
    /// This is the layout of the next frame.
    layout: Layout,
}

struct Record {
    kind: u32,
    node: u32,
    fields: Range<u64>,
    payload: Range<u64>,
}

fn read_record(file: &dyn Bytes, start: u64, header_bytes: u64) -> Parsed<Record> {
    let header = file.at(start, COMMON_HEADER_BYTES)?;
    let mut reader = Reader::new(&header);
    let has_magic = reader.take(RECORD_MAGIC.len())? == RECORD_MAGIC;
    let kind = reader.u32()?;
    let node = reader.u32()?;
    // This length includes the header.
    let fields_bytes = u64::from(reader.u32()?);
    if !has_magic || kind > LAST_KIND || !(header_bytes..=MAX_FIELDS_BYTES).contains(&fields_bytes) {
        return Err("a record's header is damaged".into());
    }
    let fields_end = file.end_of(start, fields_bytes)?;
    let end = file.end_of(fields_end, reader.u32()?.into())?;
    Ok(Record { kind, node, fields: start + header_bytes..fields_end, payload: fields_end..end })
}

/// Returns the nodes in the order of their numbers. The counts and tables of the file are not relied on, since a
/// recorder that is killed never writes them.
pub fn walk(file: &dyn Bytes) -> Parsed<(Vec<Node>, Damage)> {
    let head = file.at(4, 4)?;
    let version = (head[0], head[1], u16::from_le_bytes([head[2], head[3]]));
    let header_bytes = COMMON_HEADER_BYTES + if version < FIRST_LONG_VERSION { 4 } else { 8 };
    let mut nodes = BTreeMap::new();
    let mut damage = Damage::default();
    let mut start = FILE_HEADER_BYTES;
    for _ in 0..MAX_PIECES {
        let taken = read_record(file, start, header_bytes)
            .and_then(|record| take(file, &record, &mut nodes).map(|()| record));
        match taken {
            Ok(record) if record.kind == END => break,
            Ok(record) => start = record.payload.end,
            Err(problem) => {
                let is_record = |at: u64, bytes: &[u8]| {
                    bytes.starts_with(RECORD_MAGIC) && read_record(file, at, header_bytes).is_ok()
                };
                let Some(next) = search(file, start + 1..file.length(), is_record) else {
                    damage.cut_off = Some(problem);
                    break;
                };
                damage.stretches.push(start..next);
                start = next;
            }
        }
    }
    Ok((nodes.into_values().collect(), damage))
}

fn take(file: &dyn Bytes, record: &Record, nodes: &mut BTreeMap<u32, Node>) -> Parsed<()> {
    let fields = file.range(&record.fields)?;
    let mut reader = Reader::new(&fields);
    if NODE_ADDED.contains(&record.kind) && nodes.len() < MAX_NODES {
        let _name = reader.counted()?;
        let kind = reader.u32()?;
        let format = if kind == DEPTH { openni::MILLIMETRES } else { openni::RGB };
        let layout = Layout { format, ..Layout::default() };
        nodes.entry(record.node).or_insert(Node { kind, codec: reader.array()?, layout, ..Node::default() });
        return Ok(());
    }
    let Some(node) = nodes.get_mut(&record.node) else { return Ok(()) };
    match record.kind {
        INTEGER_PROPERTY | GENERAL_PROPERTY => {
            let name = reader.text()?;
            let _length = reader.u32()?;
            node.set(&name, reader)?;
        }
        NEW_DATA => {
            let stamp_us = reader.u64()?;
            // OpenNI 1 starts a stream with a frame of number 0, which is from before the recording.
            if reader.u32()? > 0 || stamp_us > 0 {
                node.frames.push(Stored { stamp_us, bytes: record.payload.clone(), layout: node.layout });
            }
        }
        _ => {}
    }
    Ok(())
}

impl Node {
    fn set(&mut self, property: &str, mut value: Reader) -> Parsed<()> {
        let layout = &mut self.layout;
        match property {
            "xnMapOutputMode" => layout.size = [value.u32()? as usize, value.u32()? as usize],
            "xnFOV" => self.fields_of_view = Some([value.f64()?, value.f64()?]),
            "xnMirror" => layout.is_mirrored = value.u32()? != 0,
            "Registration" => self.is_registered = Some(value.u32()? != 0),
            "oniPixelFormat" => layout.format = value.u32()?.cast_signed(),
            "xnPixelFormat" if self.kind == COLOUR => match value.u32()? {
                1 => layout.format = openni::RGB,
                2 => layout.format = openni::UYVY,
                3 => layout.format = openni::GREY,
                5 => layout.format = openni::JPEG,
                _ => layout.format = 0,
            },
            "xnCropping" => {
                let is_cropped = value.u32()? != 0;
                let corner = [value.u16()?, value.u16()?].map(usize::from);
                let size = [value.u16()?, value.u16()?].map(usize::from);
                layout.crop = is_cropped.then_some(Crop { corner, size });
            }
            _ => {}
        }
        Ok(())
    }
}
