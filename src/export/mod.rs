//! The files that a model can be exported as. `docs/files.md` gives each one's conventions.
//!
//! Each format has a file here with a `write` function, and a row in [`Format::ALL`].

mod axes;
mod glb;
mod obj;
mod ply;
mod stl;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use crate::finish::Texture;
use crate::geometry::Surface;
use crate::{Error, Result, files};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Ply,
    Obj,
    Stl,
    Glb,
}

impl Format {
    /// Every format, with the extension that chooses it.
    pub const ALL: [(Self, &str); 4] =
        [(Self::Ply, "ply"), (Self::Obj, "obj"), (Self::Stl, "stl"), (Self::Glb, "glb")];

    /// The format that the extension of `path` chooses, in either case.
    pub fn of(path: &Path) -> Result<Self> {
        let given = path.extension().unwrap_or_default();
        if let Some((format, _)) = Self::ALL.iter().find(|(_, known)| given.eq_ignore_ascii_case(known)) {
            return Ok(*format);
        }
        let [others @ .., last] = Self::ALL.map(|(_, extension)| format!(".{extension}"));
        Err(Error::Setting(format!(
            "{}: end the name in {} or {last} to choose a format",
            path.display(),
            others.join(", ")
        )))
    }

    /// The files that are written beside `path` for a texture.
    pub fn texture_files(self, path: &Path) -> Vec<PathBuf> {
        if self != Self::Obj {
            return Vec::new();
        }
        let obj::Companions { library, image } = obj::Companions::of(path);
        vec![path.with_file_name(library), path.with_file_name(image)]
    }

    /// Whether there is a file at `path` that is more than this format's file for an empty surface.
    pub fn holds_a_model(self, path: &Path) -> bool {
        const MAX_EMPTY_BYTES: usize = 1024;
        let bytes = files::start_of(path, MAX_EMPTY_BYTES as u64 + 1);
        if bytes.is_empty() || bytes.len() > MAX_EMPTY_BYTES {
            return !bytes.is_empty();
        }
        let text = String::from_utf8_lossy(&bytes);
        match self {
            Self::Ply => !text.contains("element vertex 0\n"),
            Self::Obj => text.lines().any(|line| line.starts_with("v ")),
            Self::Stl => bytes.len() != stl::EMPTY_BYTES,
            Self::Glb => text.contains("\"accessors\""),
        }
    }

    /// A model and its texture's files are replaced together, or not at all.
    pub fn write(self, path: &Path, surface: &Surface, texture: Option<&Texture>) -> Result<()> {
        match self {
            Self::Ply => ply::write(path, surface),
            Self::Obj => obj::write(path, surface, texture),
            Self::Stl => stl::write(path, surface),
            Self::Glb => glb::write(path, surface, texture),
        }
    }
}
