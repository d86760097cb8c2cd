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

use std::path::Path;

use crate::finish::Texture;
use crate::geometry::Surface;
use crate::{Error, Result};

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

    /// Each file is written atomically, and a texture's before the model that names it.
    pub fn write(self, path: &Path, surface: &Surface, texture: Option<&Texture>) -> Result<()> {
        match self {
            Self::Ply => ply::write(path, surface),
            Self::Obj => obj::write(path, surface, texture),
            Self::Stl => stl::write(path, surface),
            Self::Glb => glb::write(path, surface, texture),
        }
    }
}
