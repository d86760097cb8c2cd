//! NumPy's arrays, as depth: `.npy`, and `.npz`, which is a zip archive of those.

use std::io::{Cursor, Read};

use npyz::half::f16;
use npyz::{DType, NpyFile, Order, TypeChar};
use zip::ZipArchive;

use super::errors::{damaged, not_depth};
use super::samples::{float_depth, integer_depth};
use crate::geometry::{Depth, Image, check_image_size};

pub const ARRAY_MAGIC: &[u8] = b"\x93NUMPY";
pub const ARCHIVE_MAGIC: &[u8] = b"PK\x03\x04";
/// The header of an image's array takes about 120 bytes.
const MAX_HEADER_BYTES: usize = 4096;
/// The largest image takes half of this as 64-bit floats.
const MAX_ARRAY_BYTES: u64 = 256 << 20;
const MAX_ARRAYS: usize = 256;

pub fn decode_array(bytes: &[u8]) -> Result<Depth, String> {
    check_header(bytes)?;
    let array = NpyFile::new(bytes).map_err(damaged)?;
    let size = image_size(array.shape())?;
    let DType::Plain(kind) = array.dtype() else {
        return Err(not_depth("this array holds records"));
    };
    match (kind.type_char(), kind.size_field()) {
        (TypeChar::Uint, 2) => Ok(Depth::Units(Image { size, pixels: by_rows(array, size)? })),
        (TypeChar::Uint, 4) => integer_depth(size, &by_rows::<u32>(array, size)?),
        (TypeChar::Uint, 8) => integer_depth(size, &by_rows::<u64>(array, size)?),
        (TypeChar::Int, 2) => integer_depth(size, &by_rows::<i16>(array, size)?),
        (TypeChar::Int, 4) => integer_depth(size, &by_rows::<i32>(array, size)?),
        (TypeChar::Int, 8) => integer_depth(size, &by_rows::<i64>(array, size)?),
        (TypeChar::Float, 2) => {
            Ok(float_depth(size, by_rows::<f16>(array, size)?.into_iter().map(f32::from)))
        }
        (TypeChar::Float, 4) => Ok(float_depth(size, by_rows::<f32>(array, size)?)),
        (TypeChar::Float, 8) => {
            Ok(float_depth(size, by_rows::<f64>(array, size)?.into_iter().map(|value| value as f32)))
        }
        (TypeChar::Uint | TypeChar::Int, 1) => Err(not_depth("this array is 8-bit")),
        _ => Err(not_depth(&format!("this array is of the type {kind}"))),
    }
}

/// The parser allocates the length that a header claims, recurses into its brackets and multiplies its numbers.
fn check_header(bytes: &[u8]) -> Result<(), String> {
    let (length, rest) = match bytes.get(ARRAY_MAGIC.len()..) {
        Some([1, _, a, b, rest @ ..]) => (usize::from(u16::from_le_bytes([*a, *b])), rest),
        Some([_, _, a, b, c, d, rest @ ..]) => (u32::from_le_bytes([*a, *b, *c, *d]) as usize, rest),
        _ => return Err(damaged("it has no header")),
    };
    if length > MAX_HEADER_BYTES {
        return Err(damaged(format!("its header is past the limit of {MAX_HEADER_BYTES} bytes")));
    }
    let header = String::from_utf8_lossy(&rest[..length.min(rest.len())]);
    if header.matches(['{', '(', '[']).count() > 2 {
        return Err(not_depth("this array holds records"));
    }
    let numbers = header.split(|character: char| !character.is_ascii_digit()).filter(|run| !run.is_empty());
    let product: f64 = numbers.map(|run| run.parse().unwrap_or(f64::INFINITY).max(1.0)).product();
    if product > i64::MAX as f64 {
        return Err(damaged("its shape is absurd"));
    }
    Ok(())
}

/// Axes of length 1, as for a channel or a batch, do not count.
fn image_size(shape: &[u64]) -> Result<[usize; 2], String> {
    let (&[height, width]
    | &[height, width, 1]
    | &[1, height, width]
    | &[1, 1, height, width]
    | &[1, height, width, 1]) = shape
    else {
        return Err(format!(
            "this array has the shape {shape:?}. Save each depth image in a file of its own, as [height, width]"
        ));
    };
    check_image_size(width as usize, height as usize)?;
    Ok([width as usize, height as usize])
}

fn by_rows<T>(array: NpyFile<&[u8]>, [width, height]: [usize; 2]) -> Result<Vec<T>, String>
where
    T: npyz::Deserialize + Copy,
{
    let order = array.order();
    let values: Vec<T> = array.into_vec().map_err(damaged)?;
    Ok(match order {
        Order::C => values,
        Order::Fortran => (0..width * height).map(|at| values[at % width * height + at / width]).collect(),
    })
}

/// Reads the largest array that has "depth" in its name, or else the largest of all.
pub fn decode_archive(bytes: &[u8]) -> Result<Depth, String> {
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
    if archive.len() > MAX_ARRAYS {
        return Err(format!(
            "it is past the limit of {MAX_ARRAYS} arrays. Save each image in a file of its own"
        ));
    }
    let mut ranks = Vec::new();
    for index in 0..archive.len() {
        let entry = archive.by_index_raw(index).map_err(damaged)?;
        let name = String::from_utf8_lossy(entry.name_raw()).to_lowercase();
        let is_named_depth = name.contains("depth") && !name.contains("scale");
        ranks.push((is_named_depth, entry.size(), std::cmp::Reverse(index)));
    }
    let (_, length, index) = ranks.into_iter().max().ok_or_else(|| damaged("it holds no array"))?;
    if length > MAX_ARRAY_BYTES {
        return Err(format!("its array is past the limit of {} MiB", MAX_ARRAY_BYTES >> 20));
    }
    // The checksum is compared at the entry's end, which only a read past its length reaches.
    let mut array = Vec::new();
    archive.by_index(index.0).map_err(damaged)?.take(length + 1).read_to_end(&mut array).map_err(damaged)?;
    if array.len() as u64 != length {
        return Err(damaged("its array is not of the stated length"));
    }
    decode_array(&array)
}
