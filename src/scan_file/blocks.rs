//! The records that end a saved scan: the blocks of its model, singly or, from version 3, in batches.

use std::io::{self, Write};

use super::container::{Records, write_record};
use super::v3::{self, BATCH_BLOCKS, Block};
use crate::model::blocks::packing;
use crate::model::{Layer, Model};
use crate::threads::on_all_cores;
use crate::{Error, Result, progress};

/// This many blocks are packed or unpacked at once, on all cores.
const GROUP_BLOCKS: usize = 16 * BATCH_BLOCKS;

fn write_group(out: &mut dyn Write, blocks: &[Block], layer: Layer, is_dense: bool) -> io::Result<()> {
    if !is_dense {
        for (place, words) in blocks {
            write_record(out, &[place.map(i32::to_le_bytes).as_flattened(), &packing::pack(words)].concat())?;
        }
        return Ok(());
    }
    let batches: Vec<&[Block]> = blocks.chunks(BATCH_BLOCKS).collect();
    let records = on_all_cores(batches.len(), |index| Ok(v3::pack_blocks(batches[index], layer)));
    for record in records.map_err(io::Error::other)? {
        write_record(out, &record?)?;
    }
    Ok(())
}

pub fn write(out: &mut dyn Write, model: &mut Model, layer: Layer, is_dense: bool) -> io::Result<()> {
    let count = model.block_count(layer);
    let mut group = Vec::new();
    let mut done = 0;
    let mut written = Ok(());
    let read = model.each_block(layer, |&[x, y, z, _], words| {
        group.push(([x, y, z], *words));
        done += 1;
        if group.len() == GROUP_BLOCKS || done == count {
            written = write_group(out, &group, layer, is_dense);
            group.clear();
        }
        if written.is_err() {
            // This only stops the reading. The cause that is reported is in `written`.
            return Err(Error::Cancelled);
        }
        progress::reached(done, count)
    });
    written?;
    read.map_err(io::Error::other)
}

/// Adds `count` blocks to the model.
pub fn read(records: &mut Records, model: &mut Model, layer: Layer, count: usize) -> Result<()> {
    let is_dense = records.version() >= 3;
    let batch = if is_dense { BATCH_BLOCKS } else { 1 };
    for done in (0..count).step_by(GROUP_BLOCKS) {
        progress::reached(done, count)?;
        let mut group = Vec::new();
        for first in (done..count.min(done + GROUP_BLOCKS)).step_by(batch) {
            group.push((records.read()?, batch.min(count - first)));
        }
        let batches = on_all_cores(group.len(), |index| {
            let (record, count) = &group[index];
            Ok(if is_dense { batch_in(record, *count, layer) } else { block_in(record) })
        })?;
        let damaged = || records.damaged("a block cannot be read");
        for blocks in batches {
            for ([x, y, z], packed) in blocks.ok_or_else(damaged)? {
                if !model.add_packed_block(layer, [x, y, z, 0], packed)? {
                    return Err(damaged());
                }
            }
        }
    }
    Ok(())
}

/// Each block's coordinates, and its words as the model keeps them on the host.
type PackedBlocks = Vec<([i32; 3], Vec<u8>)>;

fn block_in(record: &[u8]) -> Option<PackedBlocks> {
    let (place, packed) = record.split_first_chunk::<12>()?;
    packing::unpack(packed)?;
    Some(vec![(std::array::from_fn(|axis| i32::from_le_bytes(place.as_chunks().0[axis])), packed.to_vec())])
}

fn batch_in(record: &[u8], count: usize, layer: Layer) -> Option<PackedBlocks> {
    let blocks = v3::unpack_blocks(record, count, layer)?;
    Some(blocks.iter().map(|(place, words)| (*place, packing::pack(words))).collect())
}
