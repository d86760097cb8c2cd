//! The steps of finishing that are only on or off, or have one amount.

use std::ops::RangeInclusive;

use super::neighbours::MAX_NEIGHBOURS;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Choice {
    Level,
    RemoveFloor,
    MinWeight,
    RemoveOutliers,
    RemovePieces,
    Smooth,
    FillHoles,
    Solid,
    Triangles,
    Texture,
}

impl Choice {
    /// The amount that it has when it is first turned on.
    pub fn usual(self) -> f64 {
        match self {
            Self::Level | Self::RemoveFloor | Self::Solid | Self::Texture | Self::MinWeight => 1.0,
            Self::RemoveOutliers => 3.0,
            Self::RemovePieces => 0.01,
            Self::Smooth => 16.0,
            Self::FillHoles => 0.1,
            Self::Triangles => 200_000.0,
        }
    }

    /// The amounts that a recipe may have.
    pub fn range(self) -> RangeInclusive<f64> {
        match self {
            Self::Level | Self::RemoveFloor | Self::Solid | Self::Texture => 1.0..=1.0,
            Self::MinWeight => 0.01..=256.0,
            Self::RemoveOutliers => 0.1..=20.0,
            Self::RemovePieces => 1e-4..=100.0,
            Self::Smooth => 3.0..=MAX_NEIGHBOURS as f64,
            Self::FillHoles => 0.001..=10.0,
            Self::Triangles => 4.0..=1e8,
        }
    }
}
