//! The udev rules that let an ordinary user open a camera on Linux.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{Error, Result, files};

const RULES: &str = include_str!("../../../assets/60-depthloom.rules");
const PLACE: &str = "etc/udev/rules.d/60-depthloom.rules";

/// Writes the rules, and returns where they are and whether udev has taken them on.
pub fn install_rules() -> Result<(PathBuf, bool)> {
    if !cfg!(target_os = "linux") {
        return Err(Error::Setting("only Linux needs rules for its cameras".into()));
    }
    let path = write_under(Path::new("/"))?;
    let reloaded = Command::new("udevadm").args(["control", "--reload-rules"]).output();
    Ok((path, reloaded.is_ok_and(|output| output.status.success())))
}

fn write_under(root: &Path) -> Result<PathBuf> {
    let path = root.join(PLACE);
    let written = files::prepare_folder(files::folder_of(&path))
        .and_then(|()| files::write_atomically(&path, |out| out.write_all(RULES.as_bytes())));
    match written {
        Ok(()) => Ok(path),
        Err(Error::Io { cause, .. }) if cause.kind() == std::io::ErrorKind::PermissionDenied => {
            Err(Error::input(path, "only root may write this. Run the same command with sudo"))
        }
        Err(error) => Err(error),
    }
}

#[cfg(test)]
mod tests;
