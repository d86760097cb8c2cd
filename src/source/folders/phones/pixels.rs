//! Decoding a phone's depth and confidence.

use std::io::Read;
use std::path::Path;

use lzfse_rust::LzfseRingDecoder;

use crate::geometry::{Depth, Image, check_image_size};
use crate::source::bytes::Parsed;
use crate::{Error, Result, files, images};

/// The largest image takes this much as 32-bit floats.
const MAX_PLANE_BYTES: u64 = 64 << 20;

#[derive(Clone, Copy, Default)]
pub enum Encoding {
    /// Each is an image file of a usual format.
    #[default]
    Images,
    /// Each is bare rows packed with LZFSE: 32-bit floats for depth, and bytes for confidence. Only the proportions
    /// of `shape` count, since older exports give the size of colour alone.
    Lzfse { shape: [usize; 2] },
}

/// How an app writes ARKit's three levels.
#[derive(Clone, Copy, Default)]
pub enum ConfidenceScale {
    /// They are 0, 1 and 2.
    #[default]
    Levels,
    /// They are black, a grey and white.
    Greys,
    /// They are 0, 50 and 100.
    Percent,
}

impl ConfidenceScale {
    fn level(self, value: u8) -> u8 {
        match (self, value) {
            (Self::Levels | Self::Greys, 0) | (Self::Percent, ..50) => 0,
            (Self::Levels, 2) | (Self::Percent, 100..) | (_, u8::MAX) => 2,
            _ => 1,
        }
    }
}

impl Encoding {
    pub fn depth(self, path: &Path) -> Result<Depth> {
        match self {
            Self::Images => images::read(path, images::decode_any_depth),
            Self::Lzfse { shape } => Ok(Depth::Floats(read_packed(path, shape, f32::from_le_bytes)?)),
        }
    }

    pub fn confidence(self, path: &Path, scale: ConfidenceScale) -> Result<Image<u8>> {
        match self {
            Self::Images => {
                Ok(images::read(path, images::decode_colour)?.map(|[grey, ..]| scale.level(grey)))
            }
            Self::Lzfse { shape } => read_packed(path, shape, |[value]| scale.level(value)),
        }
    }
}

fn read_packed<const BYTES: usize, T>(
    path: &Path,
    shape: [usize; 2],
    pixel: impl Fn([u8; BYTES]) -> T,
) -> Result<Image<T>> {
    let damaged = |cause: String| {
        Error::input(path, format!("the image is damaged or cut off ({cause}). Export the recording again"))
    };
    let packed = files::read(path, MAX_PLANE_BYTES)?;
    let mut bytes = Vec::new();
    let mut decoder = LzfseRingDecoder::default();
    let mut reader = decoder.reader(packed.as_slice()).take(MAX_PLANE_BYTES + BYTES as u64);
    reader.read_to_end(&mut bytes).map_err(|error| damaged(error.to_string()))?;
    let (pixels, _) = bytes.as_chunks();
    let size = size_of(pixels.len(), shape).map_err(damaged)?;
    Ok(Image { size, pixels: pixels.iter().map(|&bytes| pixel(bytes)).collect() })
}

fn size_of(pixels: usize, shape: [usize; 2]) -> Parsed<[usize; 2]> {
    let width = (pixels as f64 * shape[0] as f64 / shape[1] as f64).sqrt().round() as usize;
    let height = pixels.checked_div(width).unwrap_or(0);
    if width.saturating_mul(height) != pixels {
        return Err(format!("its {pixels} pixels do not have the shape {}x{}", shape[0], shape[1]));
    }
    check_image_size(width, height)?;
    Ok([width, height])
}
