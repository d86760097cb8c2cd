//! Reading a folder that has a file for each frame's pose, as 7-Scenes and ScanNet do.

use std::path::Path;

use super::numbers;
use crate::geometry::Pose;
use crate::source::bytes::Parsed;
use crate::source::folders::{Folder, lines};
use crate::{Error, Result, files};

const ENDINGS: [&str; 3] = [".txt", ".pose", ".csv"];

/// Returns the number in each file's name, with its pose unless that is marked as missing.
pub fn read(path: &Path) -> Result<Vec<(f64, Option<Pose>)>> {
    let outer = Folder::read(path)?;
    let folder = outer.subfolder(&["pose", "poses"])?.unwrap_or(outer);
    let mut entries: Vec<_> = folder.entries().iter().collect();
    entries.retain(|entry| ENDINGS.iter().any(|ending| entry.name.ends_with(ending)));
    entries.retain(|entry| number_in_name(&entry.path).is_some());
    entries.retain(|entry| !entry.name.contains("intrinsic") && !entry.name.contains("calib"));
    if entries.iter().any(|entry| entry.name.contains("pose")) {
        entries.retain(|entry| entry.name.contains("pose"));
    }
    let mut rows = Vec::new();
    for entry in entries {
        let pose =
            parse(&files::read_text(&entry.path)?).map_err(|problem| Error::input(&entry.path, problem))?;
        rows.extend(number_in_name(&entry.path).map(|number| (number, pose)));
    }
    Ok(rows)
}

fn parse(text: &str) -> Parsed<Option<Pose>> {
    let cells = lines::data_lines(text).flat_map(|line| numbers::cells(line.text));
    numbers::pose(&cells.map(numbers::cell).collect::<Parsed<Vec<f64>>>()?)
}

/// The last number in a name such as `frame-000012.pose.txt` or `1305031102.1753.txt`.
pub fn number_in_name(path: &Path) -> Option<f64> {
    let stem = path.file_stem()?.to_string_lossy();
    let mut runs = stem.rsplit(|character: char| !character.is_ascii_digit() && character != '.');
    runs.find_map(|run| run.trim_matches('.').parse().ok())
}
