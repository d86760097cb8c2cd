//! Folders whose images are listed with their times, as in the TUM RGB-D benchmark and ICL-NUIM.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::{Files, Folder, Layout, Stamped, data_lines, is_separator};
use crate::source::NOMINAL_RATE_HZ;
use crate::{Error, Result, files};

pub const DEPTH_LIST: &str = "depth.txt";

pub fn files(folder: &Folder) -> Result<Option<Files>> {
    let mut finder = Finder { root: &folder.path, folders: HashMap::new() };
    let (mut depth, mut colour) = if let Some(list) = folder.find(&[DEPTH_LIST]) {
        let colour_list = folder.find(&["rgb.txt", "color.txt", "colour.txt"]);
        let colour = colour_list.map(|list| read_list(list, &mut finder)).transpose()?;
        (read_list(list, &mut finder)?, colour.unwrap_or_default())
    } else if let Some(list) = folder.find(&["associations.txt", "associate.txt", "associated.txt"]) {
        read_associations(list, &mut finder)?
    } else {
        return Ok(None);
    };
    for files in [&mut depth, &mut colour] {
        files.sort_by(|a, b| a.0.total_cmp(&b.0));
        files.dedup();
    }
    // ICL-NUIM lists frame numbers in place of times.
    let numbered = depth.iter().all(|file| file.0.fract() == 0.0)
        && depth.windows(2).any(|pair| pair[1].0 - pair[0].0 == 1.0);
    if numbered {
        let first = depth[0].0;
        depth.iter_mut().chain(&mut colour).for_each(|file| file.0 = (file.0 - first) / NOMINAL_RATE_HZ);
    }
    Ok(Some(Files { layout: Layout::Listed, timed: !numbered, depth, colour }))
}

fn bad_line(list: &Path, number: usize, line: &str, form: &str) -> Error {
    let shown: String = line.chars().take(80).collect();
    Error::input(list, format!("line {number} is {shown:?}. Write it as `{form}`, or start it with #"))
}

fn stamp(text: &str) -> Option<f64> {
    text.trim_matches('"').parse().ok().filter(|stamp: &f64| stamp.is_finite())
}

/// A line's stamp and file name. The name may have spaces in it.
pub fn parse_line(line: &str) -> Option<(f64, &str)> {
    let (first, rest) = line.split_once(is_separator)?;
    let name = rest.trim_matches(is_separator).trim_matches('"');
    // `1,5 a.png` has a decimal comma; read at the comma, it would be a file called `5 a.png`.
    let decimal_comma = line[first.len()..].starts_with(',')
        && name.split_once(is_separator).is_some_and(|(digits, _)| digits.parse::<u64>().is_ok());
    (!name.is_empty() && !decimal_comma).then_some((stamp(first)?, name))
}

fn read_list(list: &Path, finder: &mut Finder) -> Result<Stamped> {
    let text = files::read_text(list)?;
    let entry = |(number, line)| {
        let (stamp_s, name) =
            parse_line(line).ok_or_else(|| bad_line(list, number, line, "12.345 folder/image.png"))?;
        Ok((stamp_s, finder.locate(name)))
    };
    data_lines(&text).map(entry).collect()
}

/// Depth and colour may come in either order on a line.
fn read_associations(list: &Path, finder: &mut Finder) -> Result<(Stamped, Stamped)> {
    let text = files::read_text(list)?;
    let entry = |(number, line): (usize, &str)| {
        let words: Vec<&str> = line.split(is_separator).filter(|word| !word.is_empty()).collect();
        let pair = match words[..] {
            [a, a_name, b, b_name] => stamp(a).zip(stamp(b)).map(|(a, b)| [(a, a_name), (b, b_name)]),
            _ => None,
        };
        let mut pair = pair.ok_or_else(|| bad_line(list, number, line, "time depth/a.png time rgb/a.png"))?;
        pair.sort_by_key(|(_, name)| !name.to_lowercase().contains("depth"));
        let [depth, colour] = pair.map(|(stamp_s, name)| (stamp_s, finder.locate(name)));
        Ok((depth, colour))
    };
    data_lines(&text).map(entry).collect()
}

/// Finds listed files as Windows would: with either slash, in any case.
struct Finder<'a> {
    root: &'a Path,
    folders: HashMap<PathBuf, Option<Folder>>,
}

impl Finder<'_> {
    fn locate(&mut self, name: &str) -> PathBuf {
        let name = name.replace('\\', "/");
        let literal = self.root.join(&name);
        if literal.exists() {
            return literal;
        }
        let found = name.split('/').filter(|part| *part != ".").try_fold(self.root.to_owned(), |at, part| {
            let folder = self.folders.entry(at).or_insert_with_key(|at| Folder::read(at).ok());
            folder.as_ref()?.find(&[&part.to_lowercase()]).map(Path::to_owned)
        });
        found.unwrap_or(literal)
    }
}
