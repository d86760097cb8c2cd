//! PNG images.

use std::io::{self, Cursor, Write};

use png::{BitDepth, ColorType, Transformations};

use super::errors::{damaged, wrong_samples};
use super::samples;
use crate::geometry::{Depth, Image, check_image_size};

pub const MAGIC: &[u8] = b"\x89PNG";

/// An image's samples, pixel after pixel, and what they mean.
struct Samples {
    size: [usize; 2],
    colour_type: ColorType,
    bit_depth: BitDepth,
    bytes: Vec<u8>,
}

fn decode(bytes: &[u8], transformations: Transformations) -> Result<Samples, String> {
    let mut decoder = png::Decoder::new(Cursor::new(bytes));
    // By default the chunks' CRCs are checked, but not the Adler sum of the pixels.
    decoder.ignore_checksums(false);
    decoder.set_transformations(transformations);
    let (width, height) = decoder.read_header_info().map_err(damaged)?.size();
    check_image_size(width as usize, height as usize)?;
    let mut reader = decoder.read_info().map_err(damaged)?;
    let mut bytes = vec![0; reader.output_buffer_size().unwrap_or_default()];
    let info = reader.next_frame(&mut bytes).map_err(damaged)?;
    bytes.truncate(info.buffer_size());
    Ok(Samples {
        size: [info.width as usize, info.height as usize],
        colour_type: info.color_type,
        bit_depth: info.bit_depth,
        bytes,
    })
}

pub fn decode_depth(bytes: &[u8]) -> Result<Depth, String> {
    let samples = decode(bytes, Transformations::IDENTITY)?;
    if samples.colour_type != ColorType::Grayscale || samples.bit_depth != BitDepth::Sixteen {
        return Err(wrong_samples(samples.bit_depth as u8, samples.colour_type.samples()));
    }
    let (pairs, _) = samples.bytes.as_chunks();
    let pixels = pairs.iter().map(|pair| u16::from_be_bytes(*pair)).collect();
    Ok(Depth::Units(Image { size: samples.size, pixels }))
}

pub fn decode_colour(bytes: &[u8]) -> Result<Image<[u8; 3]>, String> {
    let decoded = decode(bytes, Transformations::normalize_to_color8())?;
    Ok(samples::colour(decoded.size, decoded.colour_type.samples(), &decoded.bytes))
}

pub fn decode_rgba(bytes: &[u8]) -> Result<Image<[u8; 4]>, String> {
    let samples = decode(bytes, Transformations::normalize_to_color8() | Transformations::ALPHA)?;
    let pixels = samples.bytes.chunks_exact(samples.colour_type.samples()).map(|pixel| match *pixel {
        [red, green, blue, alpha] => [red, green, blue, alpha],
        _ => [pixel[0], pixel[0], pixel[0], pixel[pixel.len() - 1]],
    });
    Ok(Image { size: samples.size, pixels: pixels.collect() })
}

pub fn encode_png(image: &Image<[u8; 3]>, out: &mut dyn Write) -> io::Result<()> {
    let [width, height] = image.size;
    let mut encoder = png::Encoder::new(out, width as u32, height as u32);
    encoder.set_color(ColorType::Rgb);
    encoder.set_compression(png::Compression::Fast);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(image.pixels.as_flattened())?;
    Ok(writer.finish()?)
}
