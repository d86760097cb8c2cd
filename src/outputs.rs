//! What a result may replace: never an input, and never something with nothing.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::scan_file::is_scan;
use crate::source::files_of;
use crate::{Error, Result, files};

pub const REPORT_FILE: &str = "report.json";
/// The first line of `frames.csv`.
pub const FRAMES_HEADER: &str = "stamp,grade,fragment,sigma_m,uncertain";
const MAX_REPORT_BYTES: u64 = 1 << 20;
/// A recording's files lie at most this many folders below it, as in `frames/depth/0.png`.
const MAX_DEPTH: usize = 3;
/// Every model that Depthloom writes has its name within this many bytes of the start.
const SIGNED_BYTES: u64 = 4096;

/// The error for an empty result that would replace `path`.
pub fn would_be_emptied(path: &Path) -> Error {
    Error::input(
        path,
        "the new model is empty, so this was kept. Check --depth-scale, the range in [sensor] and any crop; or to \
         replace it all the same, delete it first",
    )
}

pub fn holds_anything(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.is_file() && file.len() > 0)
}

/// The report in `folder`, if a scan wrote it.
pub fn earlier_report(folder: &Path) -> Option<Value> {
    let bytes = files::read(&folder.join(REPORT_FILE), MAX_REPORT_BYTES).ok()?;
    let report: Value = serde_json::from_slice(&bytes).ok()?;
    report.get("frame_ms").is_some().then_some(report)
}

/// Whether this is a model or a list that Depthloom did not write. Pictures are not told apart.
fn is_from_elsewhere(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    match extension.as_str() {
        "png" | "gif" => false,
        "txt" | "json" => earlier_report(files::folder_of(path)).is_none(),
        "csv" => !files::start_of(path, SIGNED_BYTES).starts_with(FRAMES_HEADER.as_bytes()),
        "mtl" => !files::start_of(path, SIGNED_BYTES).starts_with(b"newmtl scan\n"),
        _ => !String::from_utf8_lossy(&files::start_of(path, SIGNED_BYTES)).contains("Depthloom"),
    }
}

/// The folder of the recording that `path` belongs to. A recording reads some of its files. Its own true path or
/// model may lie beside those, under a name that a result has too.
fn recording_with(path: &Path) -> Option<PathBuf> {
    let real = path.canonicalize().ok()?;
    for (level, folder) in path.ancestors().skip(1).take(MAX_DEPTH).enumerate() {
        let inputs = files_of(folder);
        let is_this = |input: &PathBuf| {
            input.file_name() == path.file_name() && input.canonicalize().is_ok_and(|input| input == real)
        };
        if inputs.iter().any(is_this) || (level == 0 && !inputs.is_empty() && is_from_elsewhere(path)) {
            return Some(folder.to_owned());
        }
    }
    None
}

/// Refuses to write a result over a saved scan or a file of a recording, whether or not this run has read it.
pub fn refuse_input(path: &Path) -> Result<()> {
    if !holds_anything(path) {
        return Ok(());
    }
    if is_scan(path) {
        return Err(Error::input(path, "this is a saved scan. Write to another name"));
    }
    // Either the name or the file that it leads to can be in a recording.
    let named = files::in_full(path);
    let real = path.canonicalize().map_err(Error::io("read", path))?;
    let mut recording = recording_with(&named);
    if recording.is_none() && real != named {
        recording = recording_with(&real);
    }
    match recording {
        Some(folder) => {
            let problem =
                format!("this belongs to the recording in {}. Write somewhere else", folder.display());
            Err(Error::input(path, problem))
        }
        None => Ok(()),
    }
}
