//! TIFF images. Only a file's first page is read.

use std::io::Cursor;

use tiff::decoder::{Decoder, DecodingResult};
use tiff::{ColorType, TiffError};

use super::errors::{damaged, unsupported, wrong_samples};
use super::samples::{self, float_depth, integer_depth};
use crate::geometry::{Depth, Image, check_image_size};

/// These are classic TIFF and BigTIFF, each in both byte orders.
pub const MAGICS: &[&[u8]] = &[b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"];

fn explain(error: TiffError) -> String {
    match error {
        TiffError::UnsupportedError(what) => unsupported(what),
        other => damaged(other),
    }
}

struct Page<'a> {
    decoder: Decoder<Cursor<&'a [u8]>>,
    size: [usize; 2],
    colour_type: ColorType,
}

fn first_page(bytes: &[u8]) -> Result<Page<'_>, String> {
    let mut decoder = Decoder::new(Cursor::new(bytes)).map_err(explain)?;
    let (width, height) = decoder.dimensions().map_err(explain)?;
    check_image_size(width as usize, height as usize)?;
    let colour_type = decoder.colortype().map_err(explain)?;
    Ok(Page { decoder, size: [width as usize, height as usize], colour_type })
}

pub fn decode_depth(bytes: &[u8]) -> Result<Depth, String> {
    let Page { mut decoder, size, colour_type } = first_page(bytes)?;
    let not_depth = || wrong_samples(colour_type.bit_depth(), colour_type.num_samples().into());
    if colour_type.num_samples() != 1 || ![16, 32, 64].contains(&colour_type.bit_depth()) {
        return Err(not_depth());
    }
    match decoder.read_image().map_err(explain)? {
        DecodingResult::U16(pixels) => Ok(Depth::Units(Image { size, pixels })),
        DecodingResult::I16(values) => integer_depth(size, &values),
        DecodingResult::U32(values) => integer_depth(size, &values),
        DecodingResult::I32(values) => integer_depth(size, &values),
        DecodingResult::U64(values) => integer_depth(size, &values),
        DecodingResult::I64(values) => integer_depth(size, &values),
        DecodingResult::F16(values) => Ok(float_depth(size, values.into_iter().map(f32::from))),
        DecodingResult::F32(values) => Ok(float_depth(size, values)),
        DecodingResult::F64(values) => Ok(float_depth(size, values.into_iter().map(|value| value as f32))),
        DecodingResult::U8(_) | DecodingResult::I8(_) => Err(not_depth()),
    }
}

pub fn decode_colour(bytes: &[u8]) -> Result<Image<[u8; 3]>, String> {
    let Page { mut decoder, size, colour_type } = first_page(bytes)?;
    let not_colour = || unsupported(format!("TIFF with samples of the type {colour_type:?}"));
    let channels = match colour_type {
        ColorType::Gray(8 | 16) => 1,
        ColorType::RGB(8 | 16) => 3,
        ColorType::RGBA(8 | 16) => 4,
        _ => return Err(not_colour()),
    };
    let mut decoded = DecodingResult::U8(Vec::new());
    let layout = decoder.read_image_to_buffer(&mut decoded).map_err(explain)?;
    let mut levels = match decoded {
        DecodingResult::U8(levels) => levels,
        DecodingResult::U16(levels) => levels.into_iter().map(samples::high_byte).collect(),
        _ => return Err(not_colour()),
    };
    let pixels = size[0] * size[1];
    if levels.len() < pixels * channels {
        return Err(damaged("it has too few samples"));
    }
    if layout.planes > 1 {
        levels = (0..pixels * channels).map(|at| levels[at % channels * pixels + at / channels]).collect();
    }
    Ok(samples::colour(size, channels, &levels[..pixels * channels]))
}
