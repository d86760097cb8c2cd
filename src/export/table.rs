//! The measurements as CSV, for a spreadsheet.

use std::io::{self, Write};
use std::path::Path;

use super::handout::Handout;
use crate::finish::Kind;
use crate::{Result, files};

/// Excel reads a file as UTF-8 only if it starts with this.
const BYTE_ORDER_MARK: &str = "\u{feff}";
const HEADER: [&str; 5] = ["name", "kind", "value", "unit", "text"];

pub fn write(path: &Path, handout: &Handout) -> Result<()> {
    files::write_atomically(path, |out| encode(handout, out))
}

fn encode(handout: &Handout, out: &mut dyn Write) -> io::Result<()> {
    out.write_all(BYTE_ORDER_MARK.as_bytes())?;
    let mut table = csv::Writer::from_writer(out);
    table.write_record(HEADER)?;
    let (unit_m, symbol) = handout.units.of_length();
    for measurement in handout.measurements {
        let (scale, unit) = match measurement.kind {
            Kind::Distance | Kind::Path => (unit_m, symbol.to_owned()),
            Kind::Angle => (1.0, "deg".to_owned()),
            Kind::Area => (unit_m.powi(2), format!("{symbol}2")),
            Kind::Volume => (unit_m.powi(3), format!("{symbol}3")),
        };
        let value = measurement.value(handout.volume_m3).map(|value| format!("{:.6}", value / scale));
        table.write_record([
            as_text(&measurement.name),
            measurement.kind.name().to_lowercase(),
            value.unwrap_or_default(),
            unit,
            measurement.text(handout.volume_m3, handout.units),
        ])?;
    }
    table.flush()
}

/// A spreadsheet runs what starts as a formula does, and rewrites what looks like a number or a date. An apostrophe
/// in front stops both.
fn as_text(name: &str) -> String {
    let start = name.trim_start();
    let is_formula = start.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    let has_only_digits = start.contains(char::is_numeric) && !start.contains(char::is_alphabetic);
    let is_number = start.starts_with(char::is_numeric) && start.trim_end().parse::<f64>().is_ok();
    if is_formula || has_only_digits || is_number { format!("'{name}") } else { name.to_owned() }
}
