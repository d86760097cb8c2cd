//! The blocks that are not on the device. They are kept compressed, and are found by where they are.

use std::collections::BTreeMap;

use super::layout::{BLOCK_WORDS, Place, Region, region_of};
use crate::store::Blob;

/// Compresses a block with LZ4. The words are first split into four byte planes, since the bytes of a plane are alike.
pub fn pack(words: &[u32; BLOCK_WORDS]) -> Vec<u8> {
    let planes: [[u8; BLOCK_WORDS]; 4] =
        std::array::from_fn(|plane| std::array::from_fn(|at| (words[at] >> (8 * plane)) as u8));
    lz4_flex::block::compress(planes.as_flattened())
}

/// Undoes [`pack`]. Returns `None` unless `packed` holds exactly one block.
pub fn unpack(packed: &[u8]) -> Option<[u32; BLOCK_WORDS]> {
    let mut planes = [[0; BLOCK_WORDS]; 4];
    let length = lz4_flex::block::decompress_into(packed, planes.as_flattened_mut()).ok()?;
    if length != 4 * BLOCK_WORDS {
        return None;
    }
    Some(std::array::from_fn(|at| u32::from_le_bytes([0, 1, 2, 3].map(|plane| planes[plane][at]))))
}

#[derive(Default)]
pub struct PageStore {
    regions: BTreeMap<Region, BTreeMap<Place, Blob>>,
    count: usize,
}

impl PageStore {
    pub fn len(&self) -> usize {
        self.count
    }

    pub fn put(&mut self, place: Place, packed: Blob) {
        let blocks = self.regions.entry(region_of(&place)).or_default();
        if blocks.insert(place, packed).is_none() {
            self.count += 1;
        }
    }

    pub fn get(&self, place: &Place) -> Option<&Blob> {
        self.regions.get(&region_of(place))?.get(place)
    }

    pub fn remove(&mut self, place: &Place) {
        let region = region_of(place);
        let Some(blocks) = self.regions.get_mut(&region) else { return };
        if blocks.remove(place).is_some() {
            self.count -= 1;
        }
        if blocks.is_empty() {
            self.regions.remove(&region);
        }
    }

    /// Lists every block, in order of region and then of place.
    pub fn blocks(&self) -> impl Iterator<Item = (&Place, &Blob)> {
        self.regions.values().flatten()
    }

    /// Lists the places of the blocks in the regions that `is_wanted` picks.
    pub fn places_in(&self, is_wanted: impl Fn(&Region) -> bool) -> impl Iterator<Item = Place> {
        let wanted = self.regions.iter().filter(move |(region, _)| is_wanted(region));
        wanted.flat_map(|(_, blocks)| blocks.keys().copied())
    }
}
