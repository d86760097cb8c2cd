//! What a calibration file states, and the orders in which files list a camera's numbers.

use crate::geometry::{Distortion, Intrinsics};
use crate::source::bytes::Parsed;
use crate::source::contents::Stream;

#[derive(Clone)]
pub struct StatedCamera {
    /// This is `None` if the file does not say which stream the camera is for.
    pub stream: Option<Stream>,
    /// The size is 0x0 if the file does not give it.
    pub intrinsics: Intrinsics,
    pub distortion: Parsed<Distortion>,
    pub depth_scale: Option<DepthScale>,
}

/// Tools give the one name "depth scale" to three different things.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DepthScale {
    /// A unit is this many metres.
    Metres(f64),
    /// This is most likely millimetres in a unit, as in BOP, though the file is not surely BOP's.
    NearOne(f64),
}

impl DepthScale {
    /// librealsense gives metres in a unit (0.001), BOP millimetres in a unit (0.1 or 1), and Open3D and Replica
    /// units in a metre (1000). Sensors' units lie close enough together for the size to tell which is meant.
    pub fn of(scale: f64) -> Option<Self> {
        match scale {
            1e-9..0.02 => Some(Self::Metres(scale)),
            0.02..20.0 => Some(Self::NearOne(scale)),
            20.0..=1e9 => Some(Self::Metres(1.0 / scale)),
            _ => None,
        }
    }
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
