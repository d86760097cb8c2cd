//! JPEG images.

use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::{bytestream::ZCursor, colorspace::ColorSpace, options::DecoderOptions};

use super::errors::{damaged, not_depth};
use crate::geometry::{Depth, Image, check_image_size};
use crate::{Error, Result};

pub const MAGIC: &[u8] = b"\xff\xd8";

pub fn refuse_depth(_bytes: &[u8]) -> Result<Depth, String> {
    Err(not_depth("this is an 8-bit JPEG image"))
}

pub fn decode_colour(bytes: &[u8]) -> Result<Image<[u8; 3]>, String> {
    let options = DecoderOptions::default().set_strict_mode(false).jpeg_set_out_colorspace(ColorSpace::RGB);
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(bytes), options);
    decoder.decode_headers().map_err(damaged)?;
    let (width, height) = decoder.dimensions().unwrap_or_default();
    check_image_size(width, height)?;
    // A lenient decoder fills what is missing or damaged with grey. It reads only the headers, which cameras pad.
    decoder.set_options(options.set_strict_mode(true));
    let mut pixels = vec![[0; 3]; width * height];
    decoder.decode_into(pixels.as_flattened_mut()).map_err(damaged)?;
    Ok(Image { size: [width, height], pixels })
}

pub fn encode_jpeg(image: &Image<[u8; 3]>, quality: u8) -> Result<Vec<u8>> {
    let [width, height] = image.size.map(|side| side as u16);
    let mut bytes = Vec::new();
    let mut encoder = jpeg_encoder::Encoder::new(&mut bytes, quality);
    encoder.set_sampling_factor(jpeg_encoder::SamplingFactor::F_2_2);
    encoder
        .encode(image.pixels.as_flattened(), width, height, jpeg_encoder::ColorType::Rgb)
        .map_err(|error| Error::Thread(format!("cannot compress an image: {error}")))?;
    Ok(bytes)
}
