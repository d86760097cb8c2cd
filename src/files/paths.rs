//! Small questions about paths and folders.

use std::path::{Path, PathBuf};

use crate::{Error, Result};

/// The absolute form of `path`, for a message that says where something was written.
pub fn in_full(path: &Path) -> PathBuf {
    std::path::absolute(path).unwrap_or_else(|_| path.to_owned())
}

/// The folder that holds `path`.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Refuses to write `output` if that is the file `input`.
pub fn refuse_same(input: &Path, output: &Path) -> Result<()> {
    if let Ok(real_input) = input.canonicalize()
        && let Ok(real_output) = output.canonicalize()
        && real_input == real_output
    {
        return Err(Error::input(output, "this is also the input. Write to another name"));
    }
    Ok(())
}

/// Creates `folder` if need be, and checks that a file can be made in it.
pub fn prepare_folder(folder: &Path) -> Result<()> {
    std::fs::create_dir_all(folder).map_err(Error::io("create the folder", folder))?;
    tempfile::tempfile_in(folder).map_err(Error::io("write in", folder))?;
    Ok(())
}
