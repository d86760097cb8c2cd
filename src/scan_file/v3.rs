//! Version 3 is version 2 with its bulk packed more densely, all without loss: depth as `packed::dense` has it,
//! appearances in zstd, and blocks in batches.

#[cfg(test)]
mod tests;

use std::io;

use crate::model::Layer;

pub const BATCH_BLOCKS: usize = 256;
/// Higher levels are slower, and gain nothing on these planes.
const LEVEL: i32 = 1;
const MAX_APPEARANCE_BYTES: usize = 1 << 20;
/// A block is its extent and two cubes of words.
const CUBE_WORDS: usize = 512;
const BLOCK_WORDS: usize = 1 + 2 * CUBE_WORDS;
/// A batch starts with each block's three coordinates and its extent, and a bit for each of its words that is not 0.
const HEAD_BYTES: usize = 16;
const MASK_BYTES: usize = 2 * CUBE_WORDS / 8;

pub type Block = ([i32; 3], [u32; BLOCK_WORDS]);

/// Each byte less the one four before it, with the bytes of equal rank together.
pub fn pack_appearance(bytes: &[u8]) -> io::Result<Vec<u8>> {
    let difference = |at: usize| bytes[at].wrapping_sub(if at < 4 { 0 } else { bytes[at - 4] });
    let planes: Vec<u8> = (0..4).flat_map(|rank| (rank..bytes.len()).step_by(4)).map(difference).collect();
    zstd::bulk::compress(&planes, LEVEL)
}

pub fn unpack_appearance(packed: &[u8]) -> Option<Vec<u8>> {
    let planes = zstd::bulk::decompress(packed, MAX_APPEARANCE_BYTES).ok()?;
    let mut bytes = vec![0u8; planes.len()];
    let places = (0..4).flat_map(|rank| (rank..planes.len()).step_by(4));
    for (at, difference) in places.zip(&planes) {
        bytes[at] = difference.wrapping_add(if at < 4 { 0 } else { bytes[at - 4] });
    }
    Some(bytes)
}

/// What a cube's words are.
#[derive(Clone, Copy, PartialEq)]
enum Cube {
    Distances,
    Colours,
    Evidence,
}

impl Cube {
    fn both_of(layer: Layer) -> [Self; 2] {
        match layer {
            Layer::Voxels => [Self::Distances, Self::Colours],
            Layer::Evidence => [Self::Evidence; 2],
        }
    }

    /// The first of the neighbours before a voxel, along x, y and z, that is not 0.
    fn predicted(self, words: &[u32], at: usize) -> u32 {
        if self == Self::Evidence {
            return 0;
        }
        let steps = [1, 8, 64].into_iter().filter(|step| at & (7 * step) != 0);
        steps.map(|step| words[at - step]).find(|&word| word != 0).unwrap_or(0)
    }

    fn difference(self, word: u32, predicted: u32) -> [u8; 4] {
        let [first, second] =
            [0, 16].map(|shift| ((word >> shift) as i16).wrapping_sub((predicted >> shift) as i16));
        let [red, green, blue, weight] =
            [0, 8, 16, 24].map(|shift| ((word >> shift) as u8).wrapping_sub((predicted >> shift) as u8));
        match self {
            Self::Distances => (u32::from(zigzag(first)) | u32::from(zigzag(second)) << 16).to_le_bytes(),
            Self::Colours => [red.wrapping_sub(green), green, blue.wrapping_sub(green), weight],
            Self::Evidence => word.to_le_bytes(),
        }
    }

    fn word(self, difference: [u8; 4], predicted: u32) -> u32 {
        let whole = u32::from_le_bytes(difference);
        match self {
            Self::Distances => {
                let half = |shift: u32| {
                    ((predicted >> shift) as u16).wrapping_add_signed(unzigzag((whole >> shift) as u16))
                };
                u32::from(half(0)) | u32::from(half(16)) << 16
            }
            Self::Colours => {
                let [red, green, blue, weight] = difference;
                let steps = [red.wrapping_add(green), green, blue.wrapping_add(green), weight];
                u32::from_le_bytes(std::array::from_fn(|rank| {
                    predicted.to_le_bytes()[rank].wrapping_add(steps[rank])
                }))
            }
            Self::Evidence => whole,
        }
    }
}

/// Orders numbers as 0, -1, 1, -2 and so on.
fn zigzag(number: i16) -> u16 {
    ((number << 1) ^ (number >> 15)).cast_unsigned()
}

fn unzigzag(number: u16) -> i16 {
    (number >> 1).cast_signed() ^ -(number & 1).cast_signed()
}

pub fn pack_blocks(blocks: &[Block], layer: Layer) -> io::Result<Vec<u8>> {
    let mut heads = Vec::new();
    let mut masks = Vec::new();
    let mut planes: [[Vec<u8>; 4]; 2] = Default::default();
    for (place, [extent, cubes @ ..]) in blocks {
        heads.extend(place.map(i32::to_le_bytes).as_flattened());
        heads.extend(extent.to_le_bytes());
        masks.extend(
            cubes.chunks(8).map(|row| row.iter().rfold(0, |bits, &word| 2 * bits + u8::from(word != 0))),
        );
        for ((words, cube), planes) in cubes.chunks(CUBE_WORDS).zip(Cube::both_of(layer)).zip(&mut planes) {
            for at in (0..CUBE_WORDS).filter(|&at| words[at] != 0) {
                for (plane, byte) in
                    planes.iter_mut().zip(cube.difference(words[at], cube.predicted(words, at)))
                {
                    plane.push(byte);
                }
            }
        }
    }
    // Each part has a frame of its own, and so its own statistics.
    let mut packed = Vec::new();
    for part in [&heads, &masks].into_iter().chain(planes.as_flattened()) {
        packed.extend(zstd::bulk::compress(part, LEVEL)?);
    }
    Ok(packed)
}

/// Returns `None` unless `packed` holds exactly `count` blocks.
pub fn unpack_blocks(packed: &[u8], count: usize, layer: Layer) -> Option<Vec<Block>> {
    let bytes = zstd::bulk::decompress(packed, count * (HEAD_BYTES + MASK_BYTES + 8 * CUBE_WORDS)).ok()?;
    let (heads, rest) = bytes.split_at_checked(count * HEAD_BYTES)?;
    let (masks, mut rest) = rest.split_at_checked(count * MASK_BYTES)?;
    let mut blocks = Vec::with_capacity(count);
    for head in heads.chunks(HEAD_BYTES) {
        let [x, y, z, extent] = std::array::from_fn(|at| i32::from_le_bytes(head.as_chunks().0[at]));
        let mut words = [0; BLOCK_WORDS];
        words[0] = extent.cast_unsigned();
        blocks.push(([x, y, z], words));
    }
    for (side, cube) in Cube::both_of(layer).into_iter().enumerate() {
        let own_masks = masks.chunks(MASK_BYTES / 2).skip(side).step_by(2);
        let plane: usize = own_masks.clone().flatten().map(|bits| bits.count_ones() as usize).sum();
        let planes;
        (planes, rest) = rest.split_at_checked(4 * plane)?;
        let mut next = 0;
        for ((_, words), mask) in blocks.iter_mut().zip(own_masks) {
            let words = &mut words[1 + side * CUBE_WORDS..][..CUBE_WORDS];
            for at in (0..CUBE_WORDS).filter(|at| mask[at / 8] >> (at % 8) & 1 == 1) {
                let difference = std::array::from_fn(|rank| planes[rank * plane + next]);
                words[at] = cube.word(difference, cube.predicted(words, at));
                next += 1;
            }
        }
    }
    rest.is_empty().then_some(blocks)
}
