//! What a calibration file states, and the orders in which files list a camera's numbers.

use crate::geometry::Intrinsics;
use crate::source::bytes::Parsed;

pub struct StatedCamera {
    /// The size is 0x0 if the file does not give it.
    pub intrinsics: Intrinsics,
    pub depth_units_per_metre: Option<f64>,
}

/// Reads `fx fy cx cy`, or a 3x3 camera matrix by rows or by columns, or a 3x4 or 4x4 one by rows.
pub fn intrinsics_from(size: [usize; 2], numbers: &[f64]) -> Parsed<Intrinsics> {
    match *numbers {
        [fx, fy, cx, cy] if fy != 0.0 => Ok(Intrinsics::new(size, [fx, fy, cx, cy])),
        [fx, 0.0, 0.0, _, fy, 0.0, cx, cy, 1.0]
        | [fx, _, cx, 0.0, fy, cy, 0.0, 0.0, 1.0]
        | [fx, _, cx, _, 0.0, fy, cy, _, 0.0, 0.0, 1.0, _]
        | [fx, _, cx, _, 0.0, fy, cy, _, 0.0, 0.0, 1.0, _, _, _, _, _] => {
            Ok(Intrinsics::new(size, [fx, fy, cx, cy]))
        }
        _ => Err(format!("its {} numbers are neither `fx fy cx cy` nor a camera matrix", numbers.len())),
    }
}
