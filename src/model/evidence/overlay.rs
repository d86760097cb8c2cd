//! The numbers that can be shown on a surface.

use super::cell::Cell;
use crate::geometry::SurfacePoint;

/// A surface is thin below this weight, which is that of one view from about 1.2 m, or a second of views from 3 m.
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
    /// The surface has little weight.
    Thin,
    /// The surface has been seen only at a grazing angle.
    OneSided,
    /// The surface borders on what has not been seen.
    Unseen,
}

impl Need {
    pub fn of(point: &SurfacePoint, cell: &Cell) -> Option<Self> {
        if point.borders_unseen() {
            Some(Self::Unseen)
        } else if cell.best_facing(&point.normal().into()).is_some_and(|cosine| cosine < SIDELONG_COSINE) {
            Some(Self::OneSided)
        } else if point.weight < THIN_WEIGHT {
            Some(Self::Thin)
        } else {
            None
        }
    }
}

impl Overlay {
    /// This is the value where there is nothing to show. It is not NaN, since shaders are not trusted with that.
    pub const NONE: f32 = -1e9;

    pub fn value(self, point: &SurfacePoint, cell: &Cell) -> f32 {
        match self {
            Self::Weight => point.weight,
            Self::Need => Need::of(point, cell).map_or(Self::NONE, |need| f32::from(need as u8)),
            _ if cell.rays == 0 => Self::NONE,
            Self::Observations => cell.rays as f32,
            Self::Visibility => cell.visibility,
            Self::Theta => cell.theta(),
            Self::Phi => cell.phi(),
            Self::Spread => cell.spread(),
            Self::Occupancy => cell.occupancy(),
            Self::Surprise => cell.surprise,
        }
    }
}
