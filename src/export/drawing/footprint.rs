//! The space that a line of text takes on a drawing.

use crate::finish::plan::Place;

/// A letter is about this share of the text's size wide.
const LETTER_SHARE: f64 = 0.5;
/// The middle of a line is this share of its size above the baseline.
pub const MIDDLE_SHARE: f64 = 0.35;

pub fn width_m(text: &str, size_m: f64) -> f64 {
    text.chars().count() as f64 * LETTER_SHARE * size_m
}

/// A turned rectangle.
pub struct Footprint {
    middle: Place,
    /// From the middle to the end of the line, and to its top.
    half_sides: [Place; 2],
}

impl Footprint {
    /// `at` is the middle of the baseline, and `angle` is counter-clockwise in radians.
    pub fn of(text: &str, at: Place, size_m: f64, angle: f64) -> Self {
        let along = Place::new(angle.cos(), angle.sin());
        let up = Place::new(-along.y, along.x);
        Self {
            middle: at + up * (MIDDLE_SHARE * size_m),
            half_sides: [along * (width_m(text, size_m) + size_m) / 2.0, up * size_m / 2.0],
        }
    }

    /// Two rectangles are apart if their shadows are, on a side of either.
    pub fn overlaps(&self, other: &Self) -> bool {
        let both = [self.half_sides, other.half_sides];
        let sides = both.as_flattened();
        let offset = other.middle - self.middle;
        sides.iter().all(|axis| offset.dot(axis).abs() < sides.iter().map(|side| side.dot(axis).abs()).sum())
    }
}
