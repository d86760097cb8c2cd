//! Blocks that are not on the device, compressed, and found by where they are.

use std::collections::BTreeMap;

use super::BLOCK_VOXELS;
use super::pool::Place;
use crate::store::Blob;

/// A block's words: its extent, its voxels and its colours (`kernels/blocks.cl`).
pub const BLOCK_WORDS: usize = 1 + 2 * BLOCK_VOXELS;
/// Blocks along a region's edge, as a power of two.
const REGION_BITS: i32 = 3;

/// A cube of 8x8x8 blocks.
pub type Region = [i32; 3];

pub fn region_of(place: &Place) -> Region {
    [0, 1, 2].map(|axis| place[axis] >> REGION_BITS)
}

pub fn middle_of(&[x, y, z]: &Region) -> Place {
    let middle = |region: i32| (2 * region + 1) << (REGION_BITS - 1);
    [middle(x), middle(y), middle(z), 0]
}

/// The bytes of equal rank are put together, since those are alike, and compressed as one LZ4 block.
pub fn pack(words: &[u32; BLOCK_WORDS]) -> Vec<u8> {
    let planes: [[u8; BLOCK_WORDS]; 4] =
        std::array::from_fn(|rank| std::array::from_fn(|at| (words[at] >> (8 * rank)) as u8));
    lz4_flex::block::compress(planes.as_flattened())
}

pub fn unpack(packed: &[u8]) -> Option<[u32; BLOCK_WORDS]> {
    let mut planes = [[0; BLOCK_WORDS]; 4];
    let length = lz4_flex::block::decompress_into(packed, planes.as_flattened_mut()).ok()?;
    (length == 4 * BLOCK_WORDS)
        .then(|| std::array::from_fn(|at| u32::from_le_bytes([0, 1, 2, 3].map(|rank| planes[rank][at]))))
}

#[derive(Default)]
pub struct Shelf {
    regions: BTreeMap<Region, BTreeMap<Place, Blob>>,
    count: usize,
}

impl Shelf {
    pub fn len(&self) -> usize {
        self.count
    }

    pub fn put(&mut self, place: Place, packed: Blob) {
        self.count +=
            usize::from(self.regions.entry(region_of(&place)).or_default().insert(place, packed).is_none());
    }

    pub fn get(&self, place: &Place) -> Option<&Blob> {
        self.regions.get(&region_of(place))?.get(place)
    }

    pub fn remove(&mut self, place: &Place) {
        let Some(blocks) = self.regions.get_mut(&region_of(place)) else { return };
        self.count -= usize::from(blocks.remove(place).is_some());
        if blocks.is_empty() {
            self.regions.remove(&region_of(place));
        }
    }

    /// The blocks of the regions that `wanted` picks.
    pub fn blocks(&self, wanted: impl Fn(&Region) -> bool) -> impl Iterator<Item = (&Place, &Blob)> {
        self.regions.iter().filter(move |(region, _)| wanted(region)).flat_map(|(_, blocks)| blocks)
    }
}
