//! The numbers that can be shown on a surface.

use super::Cell;
use crate::SurfacePoint;

/// One view from about 1.2 m, or a second of them from 3 m.
const THIN_WEIGHT: f32 = 0.4;
/// A surface that was never seen within 62 degrees of its normal has been seen from the side only.
const SIDELONG_COSINE: f32 = 0.47;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Overlay {
    #[default]
    Weight,
    Observations,
    Visibility,
    Theta,
    Phi,
    Spread,
    Occupancy,
    Surprise,
    Need,
}

/// Why a part of the surface needs another look.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Need {
    Thin,
    OneSided,
    /// It borders on what has not been seen.
    Unseen,
}

impl Need {
    pub fn of(point: &SurfacePoint, cell: &Cell) -> Option<Self> {
        let is_sidelong =
            || cell.best_facing(&point.normal().into()).is_some_and(|cosine| cosine < SIDELONG_COSINE);
        match () {
            () if point.borders_unseen() => Some(Self::Unseen),
            () if is_sidelong() => Some(Self::OneSided),
            () => (point.weight < THIN_WEIGHT).then_some(Self::Thin),
        }
    }
}

impl Overlay {
    /// The value where there is nothing to show. Shaders are not trusted with NaN.
    pub const NONE: f32 = -1e9;

    pub fn value(self, point: &SurfacePoint, cell: &Cell) -> f32 {
        match self {
            Self::Weight => point.weight,
            Self::Need => Need::of(point, cell).map_or(Self::NONE, |need| f32::from(need as u8)),
            _ if cell.rays == 0 => Self::NONE,
            Self::Observations => cell.rays as f32,
            Self::Visibility => cell.visibility,
            Self::Theta => cell.view_direction()[0],
            Self::Phi => cell.view_direction()[1],
            Self::Spread => cell.spread(),
            Self::Occupancy => cell.occupancy(),
            Self::Surprise => cell.surprise,
        }
    }
}
