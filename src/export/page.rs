//! One HTML file that shows the model in any browser, with no network. Its sources are in `web/`.

use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::axes::y_up;
use super::glb::{self, Weight};
use super::handout::Handout;
use crate::finish::Measurement;
use crate::geometry::Units;
use crate::{Result, files};

/// Every phone accepts a texture with sides this long, and turns this many triangles smoothly.
pub const PAGE_ATLAS_SIDE: usize = 4096;
pub const PAGE_TRIANGLES: usize = 200_000;

const TEMPLATE: &str = include_str!("../../web/page.html");
const SCRIPT: &str = include_str!("../../web/page.js");
pub const PAGE_LIBRARY: &str = include_str!("../../web/three/three.min.js");
pub const PAGE_LIBRARY_LICENCE: &str = include_str!("../../web/three/LICENSE");

pub fn write(path: &Path, handout: &Handout) -> Result<()> {
    let model = BASE64_STANDARD.encode(glb::encode(path, handout, Weight::Light)?);
    let title = html_escape::encode_text(handout.title);
    // JSON may write `<` as an escape, and then no text in it can end the script element that holds it.
    let facts = facts(handout).to_string().replace('<', "\\u003c");
    let fillings: [(&str, &str); 6] = [
        ("title", &title),
        ("facts", &facts),
        ("model", &model),
        ("licence", PAGE_LIBRARY_LICENCE),
        ("library", PAGE_LIBRARY),
        ("script", SCRIPT),
    ];
    files::write_atomically(path, |out| out.write_all(fill_template(TEMPLATE, &fillings).as_bytes()))
}

/// A template has names between pairs of `@@`. What is filled in is never searched for more.
pub fn fill_template(template: &str, fillings: &[(&str, &str)]) -> String {
    let filling = |piece: &str| fillings.iter().find(|(name, _)| *name == piece).map(|(_, text)| *text);
    template.split("@@").map(|piece| filling(piece).unwrap_or(piece)).collect()
}

/// The twin of `Facts` in `web/page.js`.
fn facts(handout: &Handout) -> Value {
    let describe = |measurement: &Measurement| {
        let lines: Vec<_> = measurement.lines().iter().map(|ends| ends.map(|end| y_up(end.into()))).collect();
        json!({
            "name": measurement.name,
            "metric": measurement.text(handout.volume_m3, Units::Metric),
            "imperial": measurement.text(handout.volume_m3, Units::Imperial),
            "lines": lines,
            "labelAt": measurement.label_at().map(|at| y_up(at.into())),
        })
    };
    json!({
        "isImperial": handout.units == Units::Imperial,
        "hasColour": handout.surface.points.iter().any(|point| point.colour[3] > 0),
        "measurements": handout.measurements.iter().map(describe).collect::<Vec<_>>(),
    })
}
