//! PNG and JPEG images. The format is told by the content, since file names often lie.

use std::io::{self, Cursor, Write};
use std::path::Path;

use png::{BitDepth, ColorType, Transformations};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::{bytestream::ZCursor, colorspace::ColorSpace, options::DecoderOptions};

use crate::geometry::{Image, check_image_size};
use crate::{Error, Result, files};

const PNG_MAGIC: &[u8] = b"\x89PNG";
const JPEG_MAGIC: &[u8] = b"\xff\xd8";
/// An uncompressed 16-bit RGBA image of the largest size, with room to spare.
const MAX_FILE_BYTES: u64 = 256 << 20;
const DEPTH_REMEDY: &str = "Depth must be a 16-bit, single-channel PNG: export the sensor's raw depth again";

/// Reads the image file at `path` with one of this module's decoders.
pub fn read<T>(path: &Path, decode: fn(&[u8]) -> Result<T, String>) -> Result<T> {
    decode(&files::read(path, MAX_FILE_BYTES)?).map_err(|problem| Error::input(path, problem))
}

pub fn decode_depth(bytes: &[u8]) -> Result<Image<u16>, String> {
    if bytes.starts_with(JPEG_MAGIC) {
        return Err(format!("this is an 8-bit JPEG image. {DEPTH_REMEDY}"));
    }
    let (info, data) = decode_png(bytes, Transformations::IDENTITY)?;
    if (info.color_type, info.bit_depth) != (ColorType::Grayscale, BitDepth::Sixteen) {
        let (bits, channels) = (info.bit_depth as u8, info.color_type.samples());
        return Err(format!("this image is {bits}-bit with {channels} channel(s). {DEPTH_REMEDY}"));
    }
    let pixels = data.as_chunks().0.iter().map(|pair| u16::from_be_bytes(*pair)).collect();
    Ok(Image { size: [info.width as usize, info.height as usize], pixels })
}

pub fn decode_colour(bytes: &[u8]) -> Result<Image<[u8; 3]>, String> {
    if bytes.starts_with(JPEG_MAGIC) {
        return decode_jpeg(bytes);
    }
    let (info, data) = decode_png(bytes, Transformations::normalize_to_color8())?;
    let pixels = data.chunks_exact(info.color_type.samples());
    let pixels = pixels.map(|pixel| pixel.first_chunk().copied().unwrap_or([pixel[0]; 3])).collect();
    Ok(Image { size: [info.width as usize, info.height as usize], pixels })
}

/// With its transparency, which is not multiplied in.
pub fn decode_rgba(bytes: &[u8]) -> Result<Image<[u8; 4]>, String> {
    if bytes.starts_with(JPEG_MAGIC) {
        return Ok(decode_jpeg(bytes)?.map(|[red, green, blue]| [red, green, blue, 255]));
    }
    let (info, data) = decode_png(bytes, Transformations::normalize_to_color8() | Transformations::ALPHA)?;
    let pixels = data.chunks_exact(info.color_type.samples());
    let grey = |pixel: &[u8]| [pixel[0], pixel[0], pixel[0], pixel[pixel.len() - 1]];
    let pixels = pixels.map(|pixel| pixel.try_into().unwrap_or_else(|_| grey(pixel))).collect();
    Ok(Image { size: [info.width as usize, info.height as usize], pixels })
}

fn damaged(cause: impl std::fmt::Display) -> String {
    let cause = cause.to_string();
    format!("the image is damaged ({}). Copy it again from the original, or remove it", cause.trim())
}

fn decode_png(bytes: &[u8], transformations: Transformations) -> Result<(png::OutputInfo, Vec<u8>), String> {
    if !bytes.starts_with(PNG_MAGIC) {
        return Err(
            "this is not a PNG or JPEG image: it is damaged or in another format. Replace or convert it"
                .into(),
        );
    }
    let mut decoder = png::Decoder::new(Cursor::new(bytes));
    decoder.set_transformations(transformations);
    let (width, height) = decoder.read_header_info().map_err(damaged)?.size();
    check_image_size(width as usize, height as usize)?;
    let mut reader = decoder.read_info().map_err(damaged)?;
    let mut data = vec![0; reader.output_buffer_size().unwrap_or_default()];
    let info = reader.next_frame(&mut data).map_err(damaged)?;
    data.truncate(info.buffer_size());
    Ok((info, data))
}

fn decode_jpeg(bytes: &[u8]) -> Result<Image<[u8; 3]>, String> {
    let options = DecoderOptions::default().jpeg_set_out_colorspace(ColorSpace::RGB);
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(bytes), options);
    decoder.decode_headers().map_err(damaged)?;
    let (width, height) = decoder.dimensions().unwrap_or_default();
    check_image_size(width, height)?;
    let mut pixels = vec![[0; 3]; width * height];
    decoder.decode_into(pixels.as_flattened_mut()).map_err(damaged)?;
    Ok(Image { size: [width, height], pixels })
}

pub fn encode_png(image: &Image<[u8; 3]>, out: &mut dyn Write) -> io::Result<()> {
    let mut encoder = png::Encoder::new(out, image.size[0] as u32, image.size[1] as u32);
    encoder.set_color(ColorType::Rgb);
    encoder.set_compression(png::Compression::Fast);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(image.pixels.as_flattened())?;
    Ok(writer.finish()?)
}

pub fn encode_jpeg(image: &Image<[u8; 3]>, quality: u8) -> Result<Vec<u8>> {
    let (mut bytes, [width, height]) = (Vec::new(), image.size.map(|side| side as u16));
    let mut encoder = jpeg_encoder::Encoder::new(&mut bytes, quality);
    encoder.set_sampling_factor(jpeg_encoder::SamplingFactor::F_2_2);
    let encoded = encoder.encode(image.pixels.as_flattened(), width, height, jpeg_encoder::ColorType::Rgb);
    encoded.map(|()| bytes).map_err(|error| Error::Thread(format!("cannot compress an image: {error}")))
}
