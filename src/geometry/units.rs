//! Lengths, areas and volumes as the user reads them.

#[cfg(test)]
mod tests;

use serde::Deserialize;

const FOOT_M: f64 = 0.3048;
const INCH_M: f64 = FOOT_M / 12.0;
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
