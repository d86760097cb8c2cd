//! Files that hold one camera's intrinsics. Each syntax has a file of its own and a row in [`SYNTAXES`].

mod camera;
mod json;
mod plain;
#[cfg(test)]
mod tests;

use std::path::Path;

pub use camera::StatedCamera;

use crate::source::bytes::Parsed;
use crate::{Error, Result, files};

struct Syntax {
    recognise: fn(&str) -> bool,
    parse: fn(&str) -> Parsed<StatedCamera>,
}

/// A file that none of these recognises is read as plain numbers.
const SYNTAXES: &[Syntax] = &[Syntax { recognise: json::recognise, parse: json::parse }];

pub fn read(path: &Path) -> Result<StatedCamera> {
    let text = files::read_text(path)?;
    let parsed = match SYNTAXES.iter().find(|syntax| (syntax.recognise)(&text)) {
        Some(syntax) => (syntax.parse)(&text),
        None => plain::parse(&text),
    };
    parsed.map_err(|problem| {
        Error::input(path, format!("{problem}. Correct it, or give --intrinsics fx,fy,cx,cy"))
    })
}
