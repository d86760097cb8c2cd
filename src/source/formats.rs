//! The table of formats, and telling from it what a path holds.
//!
//! To add a format, write a file in `recordings` or `folders` with a function that returns [`Contents`], and give
//! it a row in [`FORMATS`]. Detection, and the messages for a file that is in none of the formats, follow from the
//! rows.

use std::path::Path;

use super::bytes::read_head;
use super::contents::Contents;
use super::folders::{bag_folder, image_folder, infinitam, nested, phones};
use super::recordings::{kinect, klg, mcap, oni, ros1_bag, sens, sqlite};
use super::unsupported;
use crate::config::SourceSettings;
use crate::{Error, Result};

struct Format {
    /// The list of what Depthloom opens has these phrases for the format. Formats may share one.
    names: &'static [&'static str],
    shape: Shape,
    open: fn(&Path, &SourceSettings) -> Result<Contents>,
}

/// Whether a format is a file or a folder, and how it is recognised.
enum Shape {
    File {
        /// A file that has this extension and is not recognised is said to be damaged.
        extension: &'static str,
        /// This is given the file's path and its first bytes. Names often lie, so the bytes should decide.
        recognise: fn(&Path, &[u8]) -> bool,
    },
    Folder {
        recognise: fn(&Path) -> bool,
    },
}

const REALSENSE: &str = "RealSense .bag and .db3";
const ROS_BAGS: &str = "ROS 1 and ROS 2 bags";

/// The first format that recognises a path opens it, and its error is final.
const FORMATS: &[Format] = &[
    Format {
        names: &[REALSENSE, ROS_BAGS],
        shape: Shape::File { extension: "bag", recognise: |_, head| head.starts_with(ros1_bag::MAGIC) },
        open: ros1_bag::open,
    },
    Format {
        names: &[REALSENSE, ROS_BAGS],
        shape: Shape::File { extension: "db3", recognise: |_, head| head.starts_with(sqlite::MAGIC) },
        open: sqlite::open,
    },
    Format {
        names: &[ROS_BAGS],
        shape: Shape::File { extension: "mcap", recognise: |_, head| head.starts_with(mcap::MAGIC) },
        open: mcap::open,
    },
    Format {
        names: &["Azure Kinect .mkv"],
        shape: Shape::File { extension: "mkv", recognise: |_, head| head.starts_with(kinect::MAGIC) },
        open: kinect::open,
    },
    Format {
        names: &["OpenNI .oni"],
        shape: Shape::File { extension: "oni", recognise: |_, head| head.starts_with(oni::MAGIC) },
        open: oni::open,
    },
    // A log has no signature, and one of four frames starts as a `.sens` file does. So its name comes first.
    Format {
        names: &[".klg"],
        shape: Shape::File { extension: "klg", recognise: klg::recognise },
        open: klg::open,
    },
    Format {
        names: &["ScanNet .sens"],
        shape: Shape::File { extension: "sens", recognise: sens::recognise },
        open: sens::open,
    },
    Format {
        names: &["phones' exports as folders, .zip or .r3d"],
        shape: Shape::Folder { recognise: phones::holds_an_export },
        open: phones::open,
    },
    Format {
        names: &[],
        shape: Shape::Folder { recognise: infinitam::holds_a_recording },
        open: infinitam::open,
    },
    Format {
        names: &[ROS_BAGS],
        // Where images were extracted beside their bag, the folder stands for the images.
        shape: Shape::Folder {
            recognise: |path| bag_folder::holds_bags(path) && !image_folder::holds_images(path),
        },
        open: bag_folder::open,
    },
    Format { names: &[], shape: Shape::Folder { recognise: nested::holds_recordings }, open: nested::open },
    // This row takes every folder, since its reader says best what one lacks. Other folders go above it.
    Format {
        names: &["folders of images"],
        shape: Shape::Folder { recognise: |_| true },
        open: image_folder::open,
    },
];

pub fn open(path: &Path, settings: &SourceSettings) -> Result<Contents> {
    let metadata = std::fs::metadata(path).map_err(Error::io("open", path))?;
    let format = if metadata.is_dir() {
        format_of_folder(path)?
    } else if metadata.is_file() {
        format_of_file(path)?
    } else {
        return Err(Error::input(path, "this is a pipe or a device. Give a file, a folder or `camera`"));
    };
    (format.open)(path, settings)
}

fn format_of_folder(path: &Path) -> Result<&'static Format> {
    let found =
        FORMATS.iter().find(|format| matches!(format.shape, Shape::Folder { recognise } if recognise(path)));
    found.ok_or_else(|| Error::input(path, format!("its format is not supported. {}", supported())))
}

fn format_of_file(path: &Path) -> Result<&'static Format> {
    let head = read_head(path)?;
    let found = FORMATS
        .iter()
        .find(|format| matches!(format.shape, Shape::File { recognise, .. } if recognise(path, &head)));
    found.ok_or_else(|| Error::input(path, why_unknown(path, &head)))
}

/// Says what is wrong with a file that no format recognises.
fn why_unknown(path: &Path, head: &[u8]) -> String {
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    // An `.npz` file starts as any zip archive does.
    if let Some(what) = unsupported::identify(head).filter(|_| extension != "npz") {
        return format!("this is {what}");
    }
    if head.is_empty() {
        return "the file is empty".into();
    }
    let is_a_formats_extension = FORMATS
        .iter()
        .any(|format| matches!(format.shape, Shape::File { extension: own, .. } if own == extension));
    if is_a_formats_extension {
        return format!(
            "it does not start as a .{extension} file does: it is damaged, or in an unsupported format"
        );
    }
    match extension.as_str() {
        "zip" | "r3d" => {
            "it does not start as a zip archive does: it is damaged. Copy or share it again".into()
        }
        "txt" | "csv" | "yaml" | "yml" | "json" | "npz" => {
            "this is one of a recording's files. Give the folder that holds it".into()
        }
        "" => format!("its format is not supported. {}", supported()),
        _ => format!("the .{extension} format is not supported. {}", supported()),
    }
}

/// Lists the formats in a sentence.
fn supported() -> String {
    let mut names = Vec::new();
    for &name in FORMATS.iter().flat_map(|format| format.names) {
        if !names.contains(&name) {
            names.push(name);
        }
    }
    let last = names.pop().unwrap_or_default();
    format!("Depthloom opens {}, and {last}", names.join(", "))
}

#[cfg(test)]
mod tests;
