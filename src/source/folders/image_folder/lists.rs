//! Folders whose images are listed with their times, as in the TUM RGB-D benchmark and ICL-NUIM.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::layout::{Layout, Sequence};
use crate::source::contents::NOMINAL_RATE_HZ;
use crate::source::folders::folder::Folder;
use crate::source::folders::image_files::{ImageFile, ImageFiles};
use crate::source::folders::lines::{Line, data_lines, is_separator};
use crate::{Error, Result, files};

pub const DEPTH_LIST: &str = "depth.txt";
const COLOUR_LISTS: &[&str] = &["rgb.txt", "color.txt", "colour.txt"];
const ASSOCIATION_LISTS: &[&str] = &["associations.txt", "associate.txt", "associated.txt"];

/// Returns `None` if the folder has no list.
pub fn find_sequence(folder: &Folder) -> Result<Option<Sequence>> {
    let mut finder = FileFinder { root: folder.path(), folders: HashMap::new() };
    let mut files = ImageFiles { depth: Vec::new(), colour: Vec::new(), has_times: true };
    if let Some(depth_list) = folder.find(&[DEPTH_LIST]) {
        if let Some(colour_list) = folder.find(COLOUR_LISTS) {
            files.colour = read_list(colour_list, &mut finder)?;
        }
        files.depth = read_list(depth_list, &mut finder)?;
    } else if let Some(list) = folder.find(ASSOCIATION_LISTS) {
        read_associations(list, &mut finder, &mut files)?;
    } else {
        return Ok(None);
    }
    for stream in [&mut files.depth, &mut files.colour] {
        stream.sort_by(|a, b| a.stamp_s.total_cmp(&b.stamp_s));
        stream.dedup();
    }
    if has_frame_numbers(&files.depth) {
        let first = files.depth[0].stamp_s;
        for file in files.depth.iter_mut().chain(&mut files.colour) {
            file.stamp_s = (file.stamp_s - first) / NOMINAL_RATE_HZ;
        }
        files.has_times = false;
    }
    Ok(Some(Sequence { layout: Layout::Listed, files }))
}

/// ICL-NUIM lists frame numbers in place of times.
fn has_frame_numbers(files: &[ImageFile]) -> bool {
    files.iter().all(|file| file.stamp_s.fract() == 0.0)
        && files.array_windows().any(|[before, after]| after.stamp_s - before.stamp_s == 1.0)
}

/// An image as a list gives it.
#[derive(Debug, PartialEq)]
struct Listed<'a> {
    stamp_s: f64,
    name: &'a str,
}

impl<'a> Listed<'a> {
    fn parse(stamp: &str, name: &'a str) -> Option<Self> {
        let stamp_s: f64 = stamp.trim_matches('"').parse().ok()?;
        stamp_s.is_finite().then_some(Self { stamp_s, name })
    }

    fn is_named_depth(&self) -> bool {
        self.name.to_lowercase().contains("depth")
    }
}

fn read_list(list: &Path, finder: &mut FileFinder) -> Result<Vec<ImageFile>> {
    let text = files::read_text(list)?;
    let mut files = Vec::new();
    for line in data_lines(&text) {
        let listed = parse_line(line.text).ok_or_else(|| bad_line(list, &line, "12.345 folder/image.png"))?;
        files.push(finder.find(&listed));
    }
    Ok(files)
}

/// Parses a stamp and a file's name. The name may have spaces in it.
fn parse_line(line: &str) -> Option<Listed<'_>> {
    let (stamp, rest) = line.split_once(is_separator)?;
    let name = rest.trim_matches(is_separator).trim_matches('"');
    // `1,5 a.png` has a decimal comma; read at the comma, it would be a file called `5 a.png`.
    let has_decimal_comma = line[stamp.len()..].starts_with(',')
        && name.split_once(is_separator).is_some_and(|(digits, _)| digits.parse::<u64>().is_ok());
    if name.is_empty() || has_decimal_comma {
        return None;
    }
    Listed::parse(stamp, name)
}

/// Adds the depth image and the colour image of each line to `files`.
fn read_associations(list: &Path, finder: &mut FileFinder, files: &mut ImageFiles) -> Result<()> {
    let text = files::read_text(list)?;
    for line in data_lines(&text) {
        let [mut depth, mut colour] = parse_association(line.text)
            .ok_or_else(|| bad_line(list, &line, "time depth/a.png time rgb/a.png"))?;
        // Depth and colour may come in either order on a line.
        if colour.is_named_depth() && !depth.is_named_depth() {
            std::mem::swap(&mut depth, &mut colour);
        }
        files.depth.push(finder.find(&depth));
        files.colour.push(finder.find(&colour));
    }
    Ok(())
}

fn parse_association(line: &str) -> Option<[Listed<'_>; 2]> {
    let words: Vec<&str> = line.split(is_separator).filter(|word| !word.is_empty()).collect();
    let [first_stamp, first_name, second_stamp, second_name] = words[..] else { return None };
    Some([Listed::parse(first_stamp, first_name)?, Listed::parse(second_stamp, second_name)?])
}

fn bad_line(list: &Path, line: &Line, form: &str) -> Error {
    let shown: String = line.text.chars().take(80).collect();
    Error::input(list, format!("line {} is {shown:?}. Write it as `{form}`, or start it with #", line.number))
}

/// Finds listed files as Windows would: with either slash, and in any case.
struct FileFinder<'a> {
    root: &'a Path,
    /// Each folder is read once. One that cannot be read is `None`.
    folders: HashMap<PathBuf, Option<Folder>>,
}

impl FileFinder<'_> {
    /// A file that is not there keeps its listed name, for the message when it is read.
    fn find(&mut self, listed: &Listed) -> ImageFile {
        let name = listed.name.replace('\\', "/");
        let mut path = self.root.join(&name);
        if !path.exists()
            && let Some(found) = self.find_in_any_case(&name)
        {
            path = found;
        }
        ImageFile { stamp_s: listed.stamp_s, path }
    }

    fn find_in_any_case(&mut self, name: &str) -> Option<PathBuf> {
        let mut path = self.root.to_owned();
        for part in name.split('/').filter(|part| *part != ".") {
            let folder = self.folders.entry(path).or_insert_with_key(|path| Folder::read(path).ok());
            path = folder.as_ref()?.find(&[&part.to_lowercase()])?.to_owned();
        }
        Some(path)
    }
}

#[cfg(test)]
mod tests;
