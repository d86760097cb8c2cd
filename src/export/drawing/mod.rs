//! A plan as a drawing or as data. One [`Sheet`] of lines and text serves SVG, PDF, DXF and the window.

mod dxf;
mod footprint;
mod json;
mod paper;
mod pdf;
mod sheet;
mod svg;
#[cfg(test)]
mod tests;
mod underlay;

use std::path::Path;

pub use paper::{Drawing, SCALES};
pub use sheet::{Item, Layer, Sheet};
pub use underlay::Underlay;

use crate::{Error, Result, files};
use paper::Paper;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PlanFormat {
    Pdf,
    Svg,
    Dxf,
    Json,
}

impl PlanFormat {
    pub const ALL: [(Self, &str); 4] =
        [(Self::Pdf, "pdf"), (Self::Svg, "svg"), (Self::Dxf, "dxf"), (Self::Json, "json")];

    pub fn of(path: &Path) -> Result<Self> {
        let given = path.extension().unwrap_or_default();
        match Self::ALL.iter().find(|(_, known)| given.eq_ignore_ascii_case(known)) {
            Some((format, _)) => Ok(*format),
            None => Err(Error::Setting(format!(
                "{}: end a plan's name in .pdf, .svg, .dxf or .json",
                path.display()
            ))),
        }
    }

    pub fn holds_a_picture(self) -> bool {
        matches!(self, Self::Pdf | Self::Svg)
    }

    /// Returns what the user should know of the file.
    pub fn write(self, path: &Path, drawing: &Drawing) -> Result<Vec<String>> {
        if self == Self::Json {
            files::write_atomically(path, |out| json::encode(drawing.plan, out))?;
            return Ok(Vec::new());
        }
        let paper = Paper::of(drawing)?;
        files::write_atomically(path, |out| match self {
            Self::Pdf => pdf::encode(&paper, out),
            Self::Svg => svg::encode(&paper, out),
            Self::Dxf | Self::Json => dxf::encode(&paper, drawing.units, out),
        })?;
        Ok(if self == Self::Pdf { pdf::warnings(&paper) } else { Vec::new() })
    }
}
