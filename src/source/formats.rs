//! Telling what a path holds. A file's first bytes decide, not its name.

use std::io::Read;
use std::path::{Path, PathBuf};

use super::recording::Contents;
use super::ros::Container;
use super::{folder, kinect, ros};
use crate::config::SourceSettings;
use crate::{Error, Result};

const SUPPORTED: &str =
    "Depthloom opens RealSense .bag and .db3, ROS 1 and ROS 2 bags, Azure Kinect .mkv, and folders of images";
const UNPACK: &str = "a compressed file or archive. Unpack it, and give what comes out";
const ONE_IMAGE: &str = "a single image. Give the folder that holds the recording";

/// Files that people try, by an offset and the bytes there.
const RECOGNISED: &[(usize, &[u8], &str)] = &[
    (
        0,
        b"#ROSBAG V",
        "a ROS bag older than format 2.0, which is not supported. Convert it with `rosbag fix`",
    ),
    (0, b"PK\x03\x04", UNPACK),
    (0, b"\x1f\x8b", UNPACK),
    (0, b"\x28\xb5\x2f\xfd", UNPACK),
    (257, b"ustar", UNPACK),
    (0, b"\x89PNG", ONE_IMAGE),
    (0, b"\xff\xd8", ONE_IMAGE),
    (0, b"NI10", "an OpenNI recording, which is not supported. Export its frames as images"),
    (4, b"ftyp", "an MP4 video, which is not supported: it has no depth"),
    (0, b"ply", "a PLY model, not a recording"),
    (0, b"version https://git-lfs", "a Git LFS pointer, not the recording itself. Run `git lfs pull`"),
];

/// The warning for a file that can be read only in part.
pub fn cut_off(path: &Path, cause: &str) -> String {
    format!("{} is cut off or damaged ({cause}); all that is whole before that is used", path.display())
}

fn head(path: &Path) -> Result<Vec<u8>> {
    let mut head = Vec::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(512).read_to_end(&mut head))
        .map_err(Error::io("read", path))?;
    Ok(head)
}

pub fn open(path: &Path, settings: &SourceSettings) -> Result<Contents> {
    let metadata = std::fs::metadata(path).map_err(Error::io("open", path))?;
    if metadata.is_dir() {
        return open_folder(path, settings);
    }
    if !metadata.is_file() {
        return Err(Error::input(path, "this is a pipe or a device. Give a file, a folder or `camera`"));
    }
    let head = head(path)?;
    if let Some(container) = Container::starting_with(&head) {
        return ros::open(path, &[(path.to_owned(), container)], settings);
    }
    if head.starts_with(kinect::MAGIC) {
        return kinect::open(path);
    }
    let recognised =
        RECOGNISED.iter().find(|(at, magic, _)| head.get(*at..).is_some_and(|rest| rest.starts_with(magic)));
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let problem = match (recognised, extension.as_str()) {
        (Some((.., what)), _) => format!("this is {what}"),
        _ if head.is_empty() => "the file is empty".into(),
        (_, "txt" | "yaml" | "json") => {
            "this is one of a recording's files. Give the folder that holds it".into()
        }
        (_, "bag" | "db3" | "mcap" | "mkv") => format!(
            "it does not start as a .{extension} file does: it is damaged, or in an unsupported format"
        ),
        (_, "") => format!("its format is not supported. {SUPPORTED}"),
        _ => format!("the .{extension} format is not supported. {SUPPORTED}"),
    };
    Err(Error::input(path, problem))
}

/// A ROS 2 bag is a folder of one or more files, which are read as one. Its `metadata.yaml` is not needed, and
/// a killed recorder leaves none.
fn open_folder(path: &Path, settings: &SourceSettings) -> Result<Contents> {
    let no_images = match folder::open(path) {
        Ok(contents) => return Ok(contents),
        Err(error) => error,
    };
    let entries =
        std::fs::read_dir(path).map_err(Error::io("list", path))?.flatten().map(|entry| entry.path());
    let bag = |path: PathBuf| {
        let is_named_so =
            ["db3", "mcap", "bag"].contains(&path.extension()?.to_str()?.to_lowercase().as_str());
        let container =
            Container::starting_with(&(is_named_so && path.is_file()).then(|| head(&path))?.ok()?)?;
        Some((path, container))
    };
    let entries: Vec<PathBuf> = entries.collect();
    // `ros2 bag record --compression-mode file` packs each part.
    let is_packed = |path: &&PathBuf| {
        path.extension().is_some_and(|own| own == "zstd") && !path.with_extension("").exists()
    };
    if let Some(packed) = entries.iter().find(is_packed) {
        return Err(Error::input(packed, format!("this is {UNPACK}")));
    }
    let mut files: Vec<_> = entries.into_iter().filter_map(bag).collect();
    files.sort_by(|a, b| a.0.cmp(&b.0));
    // The parts of a split bag are `name_0`, `name_1` and so on.
    let family = |file: &(PathBuf, Container)| {
        file.0.with_extension("").to_string_lossy().rsplit_once('_').map(|parts| parts.0.to_owned())
    };
    let is_part = |file: &(PathBuf, Container)| {
        !matches!(file.1, Container::Ros1) && family(file).is_some() && family(file) == family(&files[0])
    };
    match files.len() {
        0 => Err(no_images),
        count if count == 1 || (count <= usize::from(u16::MAX) && files.iter().all(is_part)) => {
            ros::open(path, &files, settings)
        }
        _ => Err(Error::input(
            path,
            format!("there are several recordings here. Give one, such as {}", files[0].0.display()),
        )),
    }
}
