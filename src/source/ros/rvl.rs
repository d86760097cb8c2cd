//! Wilson's RVL depth compression (2017): runs of zeros, and runs of zigzag-coded differences.
//!
//! Each number is a string of nibbles that carry three bits each, from the low end. The nibbles fill 32-bit words
//! from the high end.

use crate::geometry::{Image, check_image_size};
use crate::source::bytes::{Parsed, Reader};

/// Decodes an image that is preceded by its width and height, as ROS stores it.
pub fn decode(bytes: &[u8]) -> Parsed<Image<u16>> {
    let mut reader = Reader::new(bytes);
    let width = reader.u32()? as usize;
    let height = reader.u32()? as usize;
    check_image_size(width, height)?;
    let (words, _) = reader.rest().as_chunks();
    let mut nibbles = words.iter().flat_map(|&word| nibbles_of(u32::from_le_bytes(word)));
    let pixels = unpack(&mut nibbles, width * height).ok_or("the RVL image is damaged")?;
    Ok(Image { size: [width, height], pixels })
}

fn nibbles_of(word: u32) -> impl Iterator<Item = u32> {
    (0..8).rev().map(move |place| (word >> (4 * place)) & 15)
}

fn unpack(nibbles: &mut impl Iterator<Item = u32>, count: usize) -> Option<Vec<u16>> {
    let mut pixels = vec![0; count];
    let mut at = 0;
    let mut depth = 0u16;
    while at < count {
        let zeros = next_number(nibbles)?;
        at += zeros as usize;
        let measured = next_number(nibbles)?;
        for _ in 0..measured {
            let zigzag = next_number(nibbles)?;
            let difference = (zigzag >> 1) ^ (zigzag & 1).wrapping_neg();
            depth = depth.wrapping_add(difference as u16);
            *pixels.get_mut(at)? = depth;
            at += 1;
        }
    }
    Some(pixels)
}

/// A nibble's top bit says that the number goes on.
fn next_number(nibbles: &mut impl Iterator<Item = u32>) -> Option<u32> {
    let mut value = 0;
    for shift in (0..30).step_by(3) {
        let nibble = nibbles.next()?;
        value |= (nibble & 7) << shift;
        if nibble < 8 {
            return Some(value);
        }
    }
    None
}
