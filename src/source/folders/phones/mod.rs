//! What phones' scanning apps export.
//!
//! Each app has a file and a row in [`APPS`]. Its reader only lists the frames, as an `Export`, in the engine's axes.
//! `opening` does the rest, which is the same for all.

mod axes;
mod camera;
mod colour;
mod export;
mod inertial;
mod json;
mod nerfstudio;
mod numbered;
mod opening;
mod pixels;
mod polycam;
mod record3d;
mod rtabmap;
mod scanner_app;
mod stray;
mod streams;
mod table;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use export::Export;

use super::folder::Folder;
use crate::config::SourceSettings;
use crate::source::contents::Contents;
use crate::{Error, Result};

struct App {
    recognise: fn(&Folder) -> bool,
    /// This decodes no image.
    read: fn(&Folder) -> Result<Export>,
}

/// nerfstudio is last, since converters leave its file in the other apps' folders.
const APPS: &[App] = &[
    App { recognise: scanner_app::recognise, read: scanner_app::read },
    App { recognise: stray::recognise, read: stray::read },
    App { recognise: record3d::recognise, read: record3d::read },
    App { recognise: polycam::recognise, read: polycam::read },
    App { recognise: rtabmap::recognise, read: rtabmap::read },
    App { recognise: nerfstudio::recognise, read: nerfstudio::read },
];

pub fn holds_an_export(path: &Path) -> bool {
    Folder::read(path).is_ok_and(|folder| APPS.iter().any(|app| (app.recognise)(&folder)))
}

pub fn open(path: &Path, settings: &SourceSettings) -> Result<Contents> {
    opening::contents(path, read(path)?, settings)
}

/// Lists the files that the export in this folder is made of, without decoding an image.
pub fn files(path: &Path) -> Vec<PathBuf> {
    read(path).map(Export::into_files).unwrap_or_default()
}

fn read(path: &Path) -> Result<Export> {
    let folder = Folder::read(path)?;
    let app = APPS.iter().find(|app| (app.recognise)(&folder));
    let app =
        app.ok_or_else(|| Error::input(path, "this is not a phone's export. Give the folder that is"))?;
    (app.read)(&folder)
}
