//! Image files. The format is told by the content, since file names often lie.
//!
//! Each format has a file of its own and a row in [`CODECS`].

mod errors;
mod exr;
mod jpeg;
mod numpy;
mod png;
mod pnm;
mod samples;
#[cfg(test)]
pub mod tests;
mod tiff;

use std::path::Path;

use self::errors::{damaged, not_colour};
pub use self::jpeg::encode_jpeg;
pub use self::png::encode_png;
use crate::geometry::{Depth, Image};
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
    /// A file starts with one of these.
    magics: &'static [&'static [u8]],
    depth: Decoder<Depth>,
    colour: Decoder<Image<[u8; 3]>>,
}

const CODECS: &[Codec] = &[
    Codec {
        name: "PNG",
        suffixes: &[".png"],
        magics: &[png::MAGIC],
        depth: png::decode_depth,
        colour: png::decode_colour,
    },
    Codec {
        name: "JPEG",
        suffixes: &[".jpg", ".jpeg"],
        magics: &[jpeg::MAGIC],
        depth: jpeg::refuse_depth,
        colour: jpeg::decode_colour,
    },
    Codec {
        name: "PGM, PPM",
        suffixes: &[".pgm", ".ppm", ".pnm"],
        magics: pnm::MAGICS,
        depth: pnm::decode_depth,
        colour: pnm::decode_colour,
    },
    Codec {
        name: "TIFF",
        suffixes: &[".tif", ".tiff"],
        magics: tiff::MAGICS,
        depth: tiff::decode_depth,
        colour: tiff::decode_colour,
    },
    Codec {
        name: "EXR",
        suffixes: &[".exr"],
        magics: &[exr::MAGIC],
        depth: exr::decode_depth,
        colour: |_| Err(not_colour("EXR")),
    },
    Codec {
        name: ".npy",
        suffixes: &[".npy"],
        magics: &[numpy::ARRAY_MAGIC],
        depth: numpy::decode_array,
        colour: |_| Err(not_colour(".npy")),
    },
    Codec {
        name: ".npz",
        suffixes: &[".npz"],
        magics: &[numpy::ARCHIVE_MAGIC],
        depth: numpy::decode_archive,
        colour: |_| Err(not_colour(".npz")),
    },
];

fn codec_of(bytes: &[u8]) -> Result<&'static Codec, String> {
    if bytes.is_empty() {
        return Err(damaged("it is empty"));
    }
    let found = CODECS.iter().find(|codec| codec.magics.iter().any(|magic| bytes.starts_with(magic)));
    found.ok_or_else(|| {
        format!(
            "this is not a {} image: it is damaged or in another format. Replace or convert it",
            format_names()
        )
    })
}

/// Lists the formats that are read, as in "a PNG or JPEG image".
pub fn format_names() -> String {
    let mut names: Vec<&str> = CODECS.iter().map(|codec| codec.name).collect();
    let last = names.pop().unwrap_or_default();
    format!("{} or {last}", names.join(", "))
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

/// Decodes depth as the file has it, in integers or in floats.
pub fn decode_any_depth(bytes: &[u8]) -> Result<Depth, String> {
    (codec_of(bytes)?.depth)(bytes)
}

/// Decodes depth that must be in integers.
pub fn decode_depth(bytes: &[u8]) -> Result<Image<u16>, String> {
    match decode_any_depth(bytes)? {
        Depth::Units(image) => Ok(image),
        Depth::Floats(_) => Err("this image holds floats, where 16-bit integers are expected".into()),
    }
}

pub fn decode_colour(bytes: &[u8]) -> Result<Image<[u8; 3]>, String> {
    (codec_of(bytes)?.colour)(bytes)
}

/// Decodes colour and transparency. The colour is not multiplied by the alpha, and only a PNG's alpha is read.
pub fn decode_rgba(bytes: &[u8]) -> Result<Image<[u8; 4]>, String> {
    if bytes.starts_with(png::MAGIC) {
        return png::decode_rgba(bytes);
    }
    Ok(decode_colour(bytes)?.map(|[red, green, blue]| [red, green, blue, 255]))
}
