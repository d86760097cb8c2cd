//! Lengths, areas and volumes as the user reads them.

#[cfg(test)]
mod tests;

use serde::Deserialize;

const FOOT_M: f64 = 0.3048;
pub const INCH_M: f64 = FOOT_M / 12.0;
/// An inch is divided into this many parts.
const INCH_PARTS: u64 = 16;

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Units {
    #[default]
    Metric,
    /// Feet and inches.
    Imperial,
}

impl Units {
    /// The unit that lengths are counted in, as metres and by its symbol.
    pub fn of_length(self) -> (f64, &'static str) {
        match self {
            Self::Metric => (1.0, "m"),
            Self::Imperial => (FOOT_M, "ft"),
        }
    }

    /// To the millimetre, or the sixteenth of an inch.
    pub fn length(self, length_m: f64) -> String {
        match self {
            Self::Metric => format!("{length_m:.3} m"),
            Self::Imperial => feet_and_inches(length_m, INCH_PARTS),
        }
    }

    /// To the centimetre, or half an inch.
    pub fn rough_length(self, length_m: f64) -> String {
        match self {
            Self::Metric => format!("{length_m:.2} m"),
            Self::Imperial => feet_and_inches(length_m, 2),
        }
    }

    /// To the millimetre, or the eighth of an inch, as briefly as a plan needs.
    pub fn plan_length(self, length_m: f64) -> String {
        match self {
            Self::Metric => self.length(length_m),
            Self::Imperial => feet_and_inches(length_m, 8),
        }
    }

    /// A margin of error, rounded up.
    pub fn small_length(self, length_m: f64) -> String {
        match self {
            Self::Metric if length_m < 0.1 => format!("{} mm", (length_m * 1e3).ceil()),
            Self::Metric => format!("{:.1} m", (length_m * 10.0).ceil() / 10.0),
            Self::Imperial if length_m < 0.1 => {
                feet_and_inches((length_m / INCH_M * 8.0).ceil() / 8.0 * INCH_M, 8)
            }
            Self::Imperial => feet_and_inches((length_m / INCH_M).ceil() * INCH_M, 1),
        }
    }

    /// Reads a length as people type it, such as `4,21`, `421cm` or `13' 9 1/2"`. A bare number is in metres or feet, or
    /// after those, in centimetres or inches.
    pub fn read_length(self, text: &str) -> Option<f64> {
        let text = text
            .to_lowercase()
            .replace(',', ".")
            .replace("''", "\"")
            .replace('½', " 1/2")
            .replace('¼', " 1/4")
            .replace('¾', " 3/4");
        let is_of_number = |character: char| character.is_ascii_digit() || "./".contains(character);
        let mut rest = text.trim();
        let mut bare_unit_m = Some(self.of_length().0);
        let mut total_m = 0.0;
        let mut number = None;
        while !rest.is_empty() {
            let (digits, after) =
                rest.split_at(rest.find(|character| !is_of_number(character)).unwrap_or(rest.len()));
            let (word, after) = after
                .split_at(after.find(|character: char| character.is_ascii_digit()).unwrap_or(after.len()));
            rest = after;
            let value = match (digits.split_once('/'), number) {
                (Some((over, under)), whole) => {
                    whole.unwrap_or(0.0) + over.parse::<f64>().ok()? / under.parse::<f64>().ok()?
                }
                (None, None) => digits.parse().ok()?,
                (None, Some(_)) => return None,
            };
            let (unit_m, next_m) = match word.trim_matches([' ', '.', '-']) {
                "" => {
                    number = Some(value);
                    continue;
                }
                "m" | "metre" | "metres" | "meter" | "meters" => (1.0, Some(0.01)),
                "cm" => (0.01, None),
                "mm" => (0.001, None),
                "ft" | "foot" | "feet" | "'" | "’" | "′" => (FOOT_M, Some(INCH_M)),
                "in" | "inch" | "inches" | "\"" | "”" | "″" => (INCH_M, None),
                _ => return None,
            };
            total_m += value * unit_m;
            bare_unit_m = next_m;
            number = None;
        }
        if let Some(value) = number {
            total_m += value * bare_unit_m?;
        }
        (total_m.is_finite() && total_m > 0.0).then_some(total_m)
    }

    pub fn area(self, area_m2: f64) -> String {
        let square_feet = area_m2 / FOOT_M.powi(2);
        match self {
            Self::Metric if area_m2 < 0.1 => format!("{:.1} cm²", area_m2 * 1e4),
            Self::Metric => format!("{area_m2:.2} m²"),
            Self::Imperial if square_feet < 1.0 => format!("{:.1} sq in", area_m2 / INCH_M.powi(2)),
            Self::Imperial => format!("{square_feet:.1} sq ft"),
        }
    }

    pub fn volume(self, volume_m3: f64) -> String {
        let cubic_feet = volume_m3 / FOOT_M.powi(3);
        match self {
            Self::Metric if volume_m3 < 0.1 => format!("{:.2} litres", volume_m3 * 1e3),
            Self::Metric => format!("{volume_m3:.3} m³"),
            Self::Imperial if cubic_feet < 1.0 => format!("{:.1} cu in", volume_m3 / INCH_M.powi(3)),
            Self::Imperial => format!("{cubic_feet:.2} cu ft"),
        }
    }
}

/// Rounds to the nearest of so many `parts` of an inch, which must be a power of two.
fn feet_and_inches(length_m: f64, parts: u64) -> String {
    let count = (length_m / INCH_M * parts as f64).round() as u64;
    let feet = count / (12 * parts);
    let inches = count / parts % 12;
    let rest = count % parts;
    let mut text = if feet > 0 { format!("{feet} ft {inches}") } else { inches.to_string() };
    if rest > 0 {
        let common = 1 << rest.trailing_zeros();
        let fraction = format!("{}/{}", rest / common, parts / common);
        text = if count < parts { fraction } else { format!("{text} {fraction}") };
    }
    text + " in"
}
