//! Files that hold cameras' intrinsics. Each syntax is read into one kind of tree, which `tree` then searches.

mod camera;
mod keys;
mod plain;
#[cfg(test)]
mod tests;
mod tree;
mod yaml;

use std::path::Path;

pub use camera::{DepthScale, StatedCamera, intrinsics_from};
use serde_json::Value;
pub use tree::cameras as cameras_in_tree;
pub use yaml::parse as parse_yaml;

use crate::source::bytes::Parsed;
use crate::{Error, Result, files};

/// This holds a matrix and a pose for each of 30,000 frames, as BOP's `scene_camera.json` has them.
const MAX_BYTES: u64 = 16 << 20;

/// Returns the file's cameras, of which there is at least one.
pub fn read(path: &Path) -> Result<Vec<StatedCamera>> {
    let length = std::fs::metadata(path).map_err(Error::io("read", path))?.len();
    let parsed = if length > MAX_BYTES {
        Err(format!("it is past the limit of {} MiB for a calibration", MAX_BYTES >> 20))
    } else {
        parse(
            &path.extension().unwrap_or_default().to_string_lossy().to_lowercase(),
            &files::read_text(path)?,
        )
    };
    parsed.map_err(|problem| {
        Error::input(path, format!("{problem}. Correct it, or give --intrinsics fx,fy,cx,cy"))
    })
}

fn parse(extension: &str, text: &str) -> Parsed<Vec<StatedCamera>> {
    if text.trim().is_empty() {
        return Err("the file is empty".into());
    }
    let after_brackets =
        text.trim_start_matches(|character: char| character.is_whitespace() || character == '[');
    // What `rostopic echo` prints is YAML, and is usually saved as text.
    let is_dump =
        text.starts_with("%YAML") || text.contains("distortion_model:") || text.contains("camera_matrix:\n");
    let root: Value = if ["yaml", "yml"].contains(&extension) || is_dump {
        yaml::parse(text)?
    } else if after_brackets.starts_with('{') || (extension == "json" && text.contains('{')) {
        serde_json::from_str(text).map_err(|error| format!("this is not valid JSON: {error}"))?
    } else {
        plain::parse(text)?
    };
    tree::cameras(&root)
}
