//! Netpbm's PGM and PPM images, in binary or as text.

use image::ImageDecoder;
use image::codecs::pnm::PnmDecoder;

use super::errors::{damaged, wrong_samples};
use super::samples;
use crate::geometry::{Depth, Image, check_image_size};

pub const MAGICS: &[&[u8]] = &[b"P2", b"P3", b"P5", b"P6"];

struct Samples {
    size: [usize; 2],
    channels: usize,
    /// The decoder stretches the samples, so that this value from the header fills their 8 or 16 bits.
    max_value: u32,
    bytes: Vec<u8>,
}

impl Samples {
    fn is_wide(&self) -> bool {
        self.max_value > u32::from(u8::MAX)
    }

    fn wide(&self) -> impl Iterator<Item = u16> {
        let (pairs, _) = self.bytes.as_chunks();
        pairs.iter().map(|pair| u16::from_ne_bytes(*pair))
    }
}

fn decode(bytes: &[u8]) -> Result<Samples, String> {
    let decoder = PnmDecoder::new(bytes).map_err(damaged)?;
    let (width, height) = decoder.dimensions();
    check_image_size(width as usize, height as usize)?;
    let mut samples = Samples {
        size: [width as usize, height as usize],
        channels: decoder.color_type().channel_count().into(),
        max_value: decoder.header().maximal_sample(),
        bytes: vec![0; decoder.total_bytes() as usize],
    };
    decoder.read_image(&mut samples.bytes).map_err(damaged)?;
    Ok(samples)
}

pub fn decode_depth(bytes: &[u8]) -> Result<Depth, String> {
    let samples = decode(bytes)?;
    if !samples.is_wide() || samples.channels != 1 {
        return Err(wrong_samples(if samples.is_wide() { 16 } else { 8 }, samples.channels));
    }
    // Depth is the number that was stored, so the stretch is undone.
    let shrink = f64::from(samples.max_value) / f64::from(u16::MAX);
    let pixels = samples.wide().map(|value| (f64::from(value) * shrink).round() as u16).collect();
    Ok(Depth::Units(Image { size: samples.size, pixels }))
}

pub fn decode_colour(bytes: &[u8]) -> Result<Image<[u8; 3]>, String> {
    let samples = decode(bytes)?;
    if !samples.is_wide() {
        return Ok(samples::colour(samples.size, samples.channels, &samples.bytes));
    }
    let levels: Vec<u8> = samples.wide().map(samples::high_byte).collect();
    Ok(samples::colour(samples.size, samples.channels, &levels))
}
