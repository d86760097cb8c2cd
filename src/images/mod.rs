//! Image files. The format is told by the content, since file names often lie.
//!
//! Each format has a file of its own and a row in [`CODECS`].

mod errors;
mod jpeg;
mod png;
#[cfg(test)]
mod tests;

use std::path::Path;

pub use self::jpeg::encode_jpeg;
pub use self::png::encode_png;
use crate::geometry::Image;
use crate::{Error, Result, files};

/// The largest image takes less than this as uncompressed 16-bit RGBA.
const MAX_FILE_BYTES: u64 = 256 << 20;

/// Decodes a file's bytes. The error says what is wrong, and the caller adds the file's name.
type Decoder<T> = fn(&[u8]) -> Result<T, String>;

/// How to recognise and decode one image format.
struct Codec {
    name: &'static str,
    /// The usual endings of its files' names, in lower case.
    suffixes: &'static [&'static str],
    magic: &'static [u8],
    depth: Decoder<Image<u16>>,
    colour: Decoder<Image<[u8; 3]>>,
    rgba: Decoder<Image<[u8; 4]>>,
}

const CODECS: &[Codec] = &[
    Codec {
        name: "PNG",
        suffixes: &[".png"],
        magic: png::MAGIC,
        depth: png::decode_depth,
        colour: png::decode_colour,
        rgba: png::decode_rgba,
    },
    Codec {
        name: "JPEG",
        suffixes: &[".jpg", ".jpeg"],
        magic: jpeg::MAGIC,
        depth: jpeg::refuse_depth,
        colour: jpeg::decode_colour,
        rgba: jpeg::decode_rgba,
    },
];

fn codec_of(bytes: &[u8]) -> Result<&'static Codec, String> {
    CODECS.iter().find(|codec| bytes.starts_with(codec.magic)).ok_or_else(|| {
        let names: Vec<&str> = CODECS.iter().map(|codec| codec.name).collect();
        format!(
            "this is not a {} image: it is damaged or in another format. Replace or convert it",
            names.join(" or ")
        )
    })
}

/// Whether a file's lower-case name ends as those of a supported format do.
pub fn is_image_name(name: &str) -> bool {
    CODECS.iter().flat_map(|codec| codec.suffixes).any(|suffix| name.ends_with(suffix))
}

/// Reads the image file at `path` with one of this module's decoders.
pub fn read<T>(path: &Path, decode: Decoder<T>) -> Result<T> {
    let bytes = files::read(path, MAX_FILE_BYTES)?;
    decode(&bytes).map_err(|problem| Error::input(path, problem))
}

pub fn decode_depth(bytes: &[u8]) -> Result<Image<u16>, String> {
    (codec_of(bytes)?.depth)(bytes)
}

pub fn decode_colour(bytes: &[u8]) -> Result<Image<[u8; 3]>, String> {
    (codec_of(bytes)?.colour)(bytes)
}

/// Decodes colour and transparency. The colour is not multiplied by the alpha.
pub fn decode_rgba(bytes: &[u8]) -> Result<Image<[u8; 4]>, String> {
    (codec_of(bytes)?.rgba)(bytes)
}
