//! Folders whose images are listed, as in the TUM RGB-D benchmark, ICL-NUIM and EuRoC.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::layout::{Layout, Remarks, Sequence};
use super::list_lines::{self, Listed};
use super::list_times;
use crate::source::contents::Stream;
use crate::source::folders::folder::Folder;
use crate::source::folders::image_files::ImageFile;
use crate::source::folders::roles::{names_colour, stream_named};
use crate::{Error, Result, files};

pub const DEPTH_LIST: &str = "depth.txt";
const DEPTH_LISTS: &[&str] = &[DEPTH_LIST, "depth.csv", "depth.tsv"];
const COLOUR_LISTS: &[&str] = &[
    "rgb.txt",
    "color.txt",
    "colour.txt",
    "rgb.csv",
    "color.csv",
    "colour.csv",
    "rgb.tsv",
    "color.tsv",
    "colour.tsv",
];
const ASSOCIATION_LISTS: &[&str] = &[
    "associations.txt",
    "associate.txt",
    "associated.txt",
    "association.txt",
    "assoc.txt",
    "associations.csv",
];
/// EuRoC has this list in each stream's folder, beside the images' folder `data`.
const STREAM_LIST: &str = "data.csv";

/// A list's path and text.
struct List {
    path: PathBuf,
    text: String,
}

impl List {
    /// Reads the first of `names` that is a list. A table that names no image is about something else.
    fn find(folder: &Folder, names: &[&str]) -> Result<Option<Self>> {
        for name in names {
            let Some(path) = folder.find(&[name]) else { continue };
            let text = files::read_text(path)?;
            if name.ends_with(".txt") || list_lines::names_images(&text) {
                return Ok(Some(Self { path: path.to_owned(), text }));
            }
        }
        Ok(None)
    }

    /// Reads the list in the first subfolder that has one and whose name `is_wanted` accepts.
    fn find_below(folder: &Folder, is_wanted: impl Fn(&str) -> bool) -> Result<Option<Self>> {
        for entry in folder.entries().iter().filter(|entry| is_wanted(&entry.name)) {
            if let Ok(inner) = Folder::read(&entry.path)
                && let Some(list) = Self::find(&inner, &[STREAM_LIST])?
            {
                return Ok(Some(list));
            }
        }
        Ok(None)
    }
}

/// Returns `None` if the folder has no list.
pub fn find_sequence(folder: &Folder) -> Result<Option<Sequence>> {
    let mut reader = Reader { root: folder, folders: HashMap::new(), remarks: Remarks::default() };
    let depth_list = List::find(folder, DEPTH_LISTS)?;
    let associations = List::find(folder, ASSOCIATION_LISTS)?;
    // Pairs that have no times were listed by hand, to overrule the other lists.
    let overrules = |list: &List| !has_times(list) && list_lines::names_images(&list.text);
    if let Some(list) = associations.filter(|list| depth_list.is_none() || overrules(list)) {
        let is_tum = has_times(&list) || depth_list.as_ref().is_some_and(has_times);
        return reader.associated(&list, layout_of(is_tum)).map(Some);
    }
    if let Some(depth) = depth_list {
        let colour = List::find(folder, COLOUR_LISTS)?;
        return reader.separate(&depth, colour.as_ref(), layout_of(has_times(&depth))).map(Some);
    }
    let Some(depth) = List::find_below(folder, |name| name.contains("depth"))? else { return Ok(None) };
    let is_colour = |name: &str| stream_named(name) == Some(Stream::Colour) || name == "cam0";
    let colour = List::find_below(folder, is_colour)?;
    reader.separate(&depth, colour.as_ref(), Layout::Subfolders).map(Some)
}

/// Only a list with times is in TUM's format, and so has TUM's depth unit.
fn layout_of(has_times: bool) -> Layout {
    if has_times { Layout::Listed } else { Layout::Subfolders }
}

fn has_times(list: &List) -> bool {
    list_lines::has_times(&list.text)
}

/// Reads lists, and finds their files as Windows would: with either slash, and in any case.
struct Reader<'a> {
    root: &'a Folder,
    /// Each folder is read once. One that cannot be read is `None`.
    folders: HashMap<PathBuf, Option<Folder>>,
    remarks: Remarks,
}

impl Reader<'_> {
    fn separate(&mut self, depth: &List, colour: Option<&List>, layout: Layout) -> Result<Sequence> {
        let depth_files = self.stream(depth, Stream::Depth)?;
        let colour_files = match colour {
            Some(colour) => self.stream(colour, Stream::Colour)?,
            None => Vec::new(),
        };
        let mut sequence = self.sequence(depth, layout, [depth_files, colour_files], false)?;
        sequence.other_files.extend(colour.map(|list| list.path.clone()));
        Ok(sequence)
    }

    fn stream(&mut self, list: &List, stream: Stream) -> Result<Vec<ImageFile>> {
        let rows = list_lines::read(&list.path, &list.text, "12.345 folder/image.png", &mut self.remarks)?;
        let images: Vec<&Listed> = rows.iter().map(|[image]| image).collect();
        Ok(self.files(list, &images, stream))
    }

    fn associated(&mut self, list: &List, layout: Layout) -> Result<Sequence> {
        let form = "time depth/a.png time rgb/a.png";
        let mut rows = list_lines::read(&list.path, &list.text, form, &mut self.remarks)?;
        for [depth, colour] in &mut rows {
            // One time may stand for both, and they may come in either order.
            if colour.stamp.is_empty() {
                colour.stamp = depth.stamp.clone();
            }
            if likeness_to_depth(colour.name) > likeness_to_depth(depth.name) {
                std::mem::swap(depth, colour);
            }
        }
        let (depth, colour): (Vec<&Listed>, Vec<&Listed>) =
            rows.iter().map(|[depth, colour]| (depth, colour)).unzip();
        let streams = [self.files(list, &depth, Stream::Depth), self.files(list, &colour, Stream::Colour)];
        self.sequence(list, layout, streams, true)
    }

    fn sequence(
        &mut self,
        list: &List,
        layout: Layout,
        streams: [Vec<ImageFile>; 2],
        are_paired: bool,
    ) -> Result<Sequence> {
        let [depth, colour] = streams;
        if depth.is_empty() {
            let problem = "it lists no images. Write a line such as `12.345 depth/a.png` for each, or remove it \
                           to go by the images' names";
            return Err(Error::input(&list.path, problem));
        }
        let mut remarks = std::mem::take(&mut self.remarks);
        let files = list_times::settle(depth, colour, are_paired, &mut remarks);
        Ok(Sequence { layout, files, other_files: vec![list.path.clone()], remarks })
    }

    fn files(&mut self, list: &List, images: &[&Listed], stream: Stream) -> Vec<ImageFile> {
        let stamps = list_lines::stamps(images).unwrap_or_else(|| vec![0.0; images.len()]);
        // A name may be relative to the list, to EuRoC's `data`, or to the stream's own folder.
        let beside = list.path.parent().unwrap_or(self.root.path());
        let mut places = vec![beside.to_owned(), beside.join("data"), self.root.path().to_owned()];
        let own_folders =
            self.root.entries().iter().filter(|entry| stream_named(&entry.name) == Some(stream));
        places.extend(own_folders.filter(|entry| entry.path.is_dir()).map(|entry| entry.path.clone()));
        let files = images.iter().zip(stamps);
        files.map(|(image, stamp_s)| ImageFile { stamp_s, path: self.find(&places, image.name) }).collect()
    }

    /// A file that is not there keeps its listed name, for the message when it is read.
    fn find(&mut self, places: &[PathBuf], listed: &str) -> PathBuf {
        let name = listed.replace('\\', "/");
        let path = places[0].join(&name);
        if path.exists() {
            return path;
        }
        let parts: Vec<&str> = name.split('/').filter(|part| !["", "."].contains(part)).collect();
        // A full path from another machine ends with the one that is wanted.
        let is_full = name.starts_with('/') || name.contains(":/");
        let last_start = if is_full { parts.len().saturating_sub(1) } else { 0 };
        for start in 0..=last_start {
            if let Some(found) = places.iter().find_map(|place| self.find_in_any_case(place, &parts[start..]))
            {
                return found;
            }
        }
        path
    }

    fn find_in_any_case(&mut self, place: &Path, parts: &[&str]) -> Option<PathBuf> {
        let mut path = place.to_owned();
        for part in parts {
            let folder = self.folders.entry(path).or_insert_with_key(|path| Folder::read(path).ok());
            path = folder.as_ref()?.find(&[&part.to_lowercase()])?.to_owned();
        }
        Some(path)
    }
}

/// Of two names on a line, the one for which this is greater is the depth image.
fn likeness_to_depth(name: &str) -> (usize, bool, bool) {
    let name = name.to_lowercase();
    let is_picture = [".jpg", ".jpeg", ".ppm"].iter().any(|suffix| name.ends_with(suffix));
    (name.matches("depth").count(), !names_colour(&name), !is_picture)
}
