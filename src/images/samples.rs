//! Turning a decoder's samples, of whatever type, into depth or colour.

use crate::geometry::{Depth, Image};

pub fn float_depth(size: [usize; 2], values: impl IntoIterator<Item = f32>) -> Depth {
    Depth::Floats(Image { size, pixels: values.into_iter().collect() })
}

/// Integers of any width become 16-bit units. A value that does not fit, such as -1, marks a hole.
pub fn integer_depth<T>(size: [usize; 2], values: &[T]) -> Result<Depth, String>
where
    T: Copy + Into<i128>,
{
    let pixels: Vec<u16> = values.iter().map(|&value| u16::try_from(value.into()).unwrap_or(0)).collect();
    // Holes all have one value, so many different values past 16 bits are measurements.
    let too_large = || values.iter().map(|&value| value.into()).filter(|&value| value > i128::from(u16::MAX));
    let measured = pixels.iter().filter(|&&units| units > 0).count();
    if too_large().count() > measured && too_large().min() != too_large().max() {
        return Err("most of this image's integers are over 65535, so its unit is too fine. Save depth in \
                    millimetres, or as floats in metres"
            .into());
    }
    Ok(Depth::Units(Image { size, pixels }))
}

/// Each pixel of `levels` has `channels` of them: grey or RGB, and then perhaps alpha.
pub fn colour(size: [usize; 2], channels: usize, levels: &[u8]) -> Image<[u8; 3]> {
    let pixels = levels.chunks_exact(channels).map(|pixel| match *pixel {
        [red, green, blue, ..] => [red, green, blue],
        _ => [pixel[0]; 3],
    });
    Image { size, pixels: pixels.collect() }
}

pub fn high_byte(level: u16) -> u8 {
    (level >> 8) as u8
}
