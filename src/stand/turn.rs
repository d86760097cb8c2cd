//! How much of a turn a sitter has made. In the sitter's own world it is the camera that goes round.

#[cfg(test)]
mod tests;

use std::f32::consts::{PI, TAU};

use nalgebra::Vector3;

/// The first view shows far more than the last few degrees, so the ring closes at this share of a turn.
const WHOLE_SHARE: f32 = 0.97;

/// The angles that the camera has reached on either side of its start, in radians.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Turn {
    pub least: f32,
    pub most: f32,
}

impl Turn {
    /// `path` has the camera's positions, in a world whose y axis is upright.
    pub fn of(path: &[[f32; 3]], centre: &Vector3<f32>) -> Self {
        let bearing = |[x, _, z]: [f32; 3]| (x - centre.x).atan2(z - centre.z);
        let mut turn = Self::default();
        let mut angle = 0.0;
        for pair in path.windows(2) {
            angle += (bearing(pair[1]) - bearing(pair[0]) + PI).rem_euclid(TAU) - PI;
            turn = Self { least: turn.least.min(angle), most: turn.most.max(angle) };
        }
        turn
    }

    /// It is 1 when the ring has closed.
    pub fn share(self) -> f32 {
        ((self.most - self.least) / (WHOLE_SHARE * TAU)).min(1.0)
    }
}
