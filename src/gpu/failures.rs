//! The devices that have failed `devices --check`, which are not chosen by default.
//!
//! The file has a line for each. A line holds the versions of the driver and of Depthloom, so that an upgrade of either
//! gives the device another chance.

use std::path::PathBuf;

use crate::{Error, Result, files};

fn path() -> Option<PathBuf> {
    dirs::data_local_dir().map(|folder| folder.join("depthloom/failed-devices.txt"))
}

fn line_of(identity: &str) -> String {
    format!("{}, Depthloom {}", identity.escape_debug(), env!("CARGO_PKG_VERSION"))
}

fn lines() -> Vec<String> {
    let text = path().and_then(|path| files::read_text(&path).ok()).unwrap_or_default();
    text.lines().map(String::from).collect()
}

/// `identity` names a device with its platform and driver.
pub fn has_failed(identity: &str) -> bool {
    lines().contains(&line_of(identity))
}

pub fn note(identity: &str, has_failed_now: bool) -> Result<()> {
    if has_failed(identity) == has_failed_now {
        return Ok(());
    }
    let path = path().ok_or_else(|| Error::Device("there is no home folder to keep the result in".into()))?;
    let mut lines = lines();
    let own = line_of(identity);
    lines.retain(|line| *line != own);
    if has_failed_now {
        lines.push(own);
    }
    files::prepare_folder(files::folder_of(&path))?;
    files::write_atomically(&path, |out| lines.iter().try_for_each(|line| writeln!(out, "{line}")))
}
