//! The lines of a list of images: each has one or two files' names, and usually their times.

use std::path::Path;

use super::layout::Remarks;
use super::name_times;
use super::numbered::Numbered;
use crate::images::is_image_name;
use crate::source::folders::lines::{Line, data_lines, fields, is_separator, number};
use crate::{Error, Result};

/// No line that names an image is longer than this.
const MAX_LINE_BYTES: usize = 4096;

/// An image as a list gives it.
#[derive(Clone, Debug, PartialEq)]
pub struct Listed<'a> {
    /// These are the fields that may hold its time. There can be none, or an index beside the time.
    pub stamp: Vec<&'a str>,
    pub name: &'a str,
}

pub fn names_images(text: &str) -> bool {
    data_lines(text).any(|line| !images_on(line.text).is_empty())
}

/// A list has times unless most of its first images have none.
pub fn has_times(text: &str) -> bool {
    let firsts: Vec<Listed> =
        data_lines(text).filter_map(|line| images_on(line.text).into_iter().next()).take(9).collect();
    2 * firsts.iter().filter(|image| image.stamp.is_empty()).count() <= firsts.len()
}

/// Reads the lines that name `COUNT` images, and passes over titles and headers. `form` is shown for a bad line.
pub fn read<'a, const COUNT: usize>(
    list: &Path,
    text: &'a str,
    form: &str,
    remarks: &mut Remarks,
) -> Result<Vec<[Listed<'a>; COUNT]>> {
    let has_extensions = names_images(text);
    let has_times = has_times(text);
    let mut rows: Vec<[Listed; COUNT]> = Vec::new();
    let mut lines = data_lines(text).peekable();
    while let Some(line) = lines.next() {
        let mut images = if has_extensions { images_on(line.text) } else { pairs_of_words(line.text) };
        let is_prose =
            !line.text.trim_start_matches(is_padding).starts_with(|first: char| first.is_ascii_digit());
        if images.is_empty() && (is_prose || (has_extensions && rows.is_empty())) {
            continue;
        }
        images.truncate(COUNT);

        match <[Listed; COUNT]>::try_from(images) {
            Ok(row) if !has_times || !row[0].stamp.is_empty() => rows.push(row),
            Err(_) if lines.peek().is_none() && !rows.is_empty() => remarks.warnings.push(format!(
                "{} is cut off in line {}; the lines before that are used",
                list.display(),
                line.number
            )),
            _ => return Err(bad_line(list, &line, form)),
        }
    }
    Ok(rows)
}

fn bad_line(list: &Path, line: &Line, form: &str) -> Error {
    let shown: String = line.text.chars().take(80).collect();
    Error::input(list, format!("line {} is {shown:?}. Write it as `{form}`, or remove it", line.number))
}

fn is_padding(character: char) -> bool {
    is_separator(character) || matches!(character, '"' | '\'')
}

/// Finds the names by their extensions, so that they may have spaces in them.
pub fn images_on(line: &str) -> Vec<Listed<'_>> {
    if line.len() > MAX_LINE_BYTES {
        return Vec::new();
    }
    let lower = line.to_ascii_lowercase();
    let word_ends = line.match_indices(is_padding).map(|(at, _)| at).chain([line.len()]);
    let mut images = Vec::new();
    let mut start = 0;
    for end in word_ends.filter(|&end| is_image_name(&lower[..end])) {
        images.push(stamp_and_name(&line[start..end]));
        start = end;
    }
    // Where the first name has no time before it, each name may have its time after it.
    let last_stamp = stamp_fields(line[start..].split('#').next().unwrap_or_default());
    if images.first().is_some_and(|first| first.stamp.is_empty()) {
        let stamps: Vec<Vec<&str>> = images.iter().skip(1).map(|image| image.stamp.clone()).collect();
        for (image, stamp) in images.iter_mut().zip(stamps.into_iter().chain([last_stamp])) {
            image.stamp = stamp;
        }
    }
    images
}

fn stamp_and_name(text: &str) -> Listed<'_> {
    let mut name = text.trim_start_matches(is_padding);
    while let Some((word, rest)) = name.split_once(is_padding)
        && is_stamp(word)
    {
        name = rest.trim_start_matches(is_padding);
    }
    // In a table, a column of words may come before the name.
    let is_table = !text[..text.len() - name.len()].ends_with(' ');
    if is_table && let Some((_, last_column)) = name.rsplit_once([',', ';', '\t']) {
        name = last_column.trim_start_matches(is_padding);
    }
    Listed { stamp: stamp_fields(&text[..text.len() - name.len()]), name }
}

fn stamp_fields(text: &str) -> Vec<&str> {
    let whole = text.trim_matches(is_padding);
    // Spaces may mark the thousands of one long number.
    if whole.split_whitespace().count() > 2 && number(whole).is_some() {
        return vec![whole];
    }
    fields(text).into_iter().filter(|field| number(field).is_some() || is_stamp(field)).collect()
}

/// Whether a word is a number, a date or a time, perhaps with its unit.
fn is_stamp(word: &str) -> bool {
    let word = ["ms", "us", "ns", "s"].iter().find_map(|unit| word.strip_suffix(unit)).unwrap_or(word);
    word.contains(|character: char| character.is_ascii_digit())
        && word.chars().all(|character| character.is_ascii_digit() || ".:+-/eETZ".contains(character))
}

/// Reads a line whose names have no known extension, as times and names by turns.
fn pairs_of_words(line: &str) -> Vec<Listed<'_>> {
    let words = fields(line);
    let (pairs, _) = words.as_chunks();
    let stamped = pairs.iter().take_while(|[stamp, name]| number(stamp).is_some() && number(name).is_none());
    stamped.map(|&[stamp, name]| Listed { stamp: vec![stamp], name }).collect()
}

/// Reads the images' times, in the list's own unit. Returns `None` if they have none that can be understood.
pub fn stamps(images: &[&Listed]) -> Option<Vec<f64>> {
    let width = images.iter().map(|image| image.stamp.len()).min()?;
    let column =
        |at: usize| -> Option<Vec<f64>> { images.iter().map(|image| number(image.stamp[at])).collect() };
    let is_index = |at: &usize| {
        column(*at).is_some_and(|values| values.array_windows().all(|[before, after]| after - before == 1.0))
    };
    let mut columns: Vec<usize> = (0..width).filter(|at| !is_index(at)).collect();
    if columns.is_empty() {
        columns.extend(width.checked_sub(1));
    }
    let first = column(*columns.first()?);
    if columns.len() == 1 && first.is_some() {
        return first;
    }
    // Dates, and seconds with their nanoseconds in another column, are read as they are in files' names.
    let joined = |image: &&Listed| columns.iter().map(|&at| image.stamp[at]).collect::<Vec<_>>().join(" ");
    let texts: Vec<String> = images.iter().map(joined).collect();
    let mut names: Vec<Numbered> = texts.iter().map(|text| Numbered::new(text)).collect();
    let runs = names.iter().map(|name| name.runs.len()).max()?;
    for name in &mut names {
        if runs > 1 && name.runs.len() == runs - 1 {
            name.add_fraction(runs - 2);
        }
    }
    name_times::read(&names).map(|times| times.stamps_s).or(first)
}

#[cfg(test)]
mod tests;
