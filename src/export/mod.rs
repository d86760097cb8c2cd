//! The files that a model can be exported as. `docs/files.md` gives each one's conventions.
//!
//! Each format has a file here with a `write` function, and a row in [`Format::ALL`].

mod axes;
pub mod drawing;
mod glb;
mod handout;
mod obj;
mod page;
mod ply;
mod stl;
mod survey;
mod table;
#[cfg(test)]
mod tests;
mod three_mf;

use std::path::{Path, PathBuf};

use crate::geometry::encode_trajectory;
use crate::{Error, Result, files};
pub use handout::Handout;
pub use page::{PAGE_ATLAS_SIDE, PAGE_LIBRARY, PAGE_LIBRARY_LICENCE, PAGE_TRIANGLES, fill_template};
pub use stl::encode as encode_stl;

/// A GLB file in memory.
pub fn encode_glb(handout: &Handout) -> Result<Vec<u8>> {
    glb::encode(Path::new("the model"), handout, glb::Weight::Full)
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Ply,
    Obj,
    Stl,
    Glb,
    ThreeMf,
    E57,
    Las,
    Page,
    Measurements,
    Trajectory,
}

impl Format {
    /// Every format, with the extension that chooses it.
    pub const ALL: [(Self, &str); 10] = [
        (Self::Ply, "ply"),
        (Self::Obj, "obj"),
        (Self::Stl, "stl"),
        (Self::Glb, "glb"),
        (Self::ThreeMf, "3mf"),
        (Self::E57, "e57"),
        (Self::Las, "las"),
        (Self::Page, "html"),
        (Self::Measurements, "csv"),
        (Self::Trajectory, "txt"),
    ];

    pub fn extension(self) -> &'static str {
        Self::ALL.iter().find(|(format, _)| *format == self).map_or("", |(_, extension)| extension)
    }

    pub fn holds_a_texture(self) -> bool {
        matches!(self, Self::Obj | Self::Glb | Self::ThreeMf | Self::Page)
    }

    pub fn holds_a_cloud(self) -> bool {
        matches!(self, Self::Ply | Self::Obj | Self::Glb) || self.is_only_a_cloud()
    }

    pub fn is_only_a_cloud(self) -> bool {
        matches!(self, Self::E57 | Self::Las)
    }

    pub fn is_for_printing(self) -> bool {
        matches!(self, Self::Stl | Self::ThreeMf)
    }

    /// Whether the file has the model itself, and not only facts about it.
    pub fn holds_a_surface(self) -> bool {
        !matches!(self, Self::Measurements | Self::Trajectory)
    }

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
            // These are never written empty.
            Self::ThreeMf | Self::E57 | Self::Las | Self::Page | Self::Measurements | Self::Trajectory => {
                true
            }
        }
    }

    /// A model and its texture's files are replaced together, or not at all.
    pub fn write(self, path: &Path, handout: &Handout) -> Result<()> {
        let lack = match self {
            Self::ThreeMf | Self::E57 | Self::Las | Self::Page if handout.surface.points.is_empty() => {
                Some("the model is empty. Check any crop, or use --raw")
            }
            Self::Measurements if handout.measurements.is_empty() => {
                Some("the scan has no measurements. Take them in the window, under Finish, and save it")
            }
            Self::Trajectory if handout.trajectory.is_empty() => Some("no frame of the scan was tracked"),
            _ => None,
        };
        if let Some(lack) = lack {
            return Err(Error::input(path, format!("nothing was written, since {lack}")));
        }
        match self {
            Self::Ply => ply::write(path, handout.surface),
            Self::Obj => obj::write(path, handout.surface, handout.texture),
            Self::Stl => stl::write(path, handout.surface),
            Self::Glb => glb::write(path, handout),
            Self::ThreeMf => three_mf::write(path, handout),
            Self::E57 => survey::write_e57(path, handout.surface),
            Self::Las => survey::write_las(path, handout.surface),
            Self::Page => page::write(path, handout),
            Self::Measurements => table::write(path, handout),
            Self::Trajectory => {
                files::write_atomically(path, |out| encode_trajectory(handout.trajectory, out))
            }
        }
    }
}
