//! How a source's depth and colour cameras relate.

use super::{Distortion, Intrinsics, Pose};

/// A colour camera, and where it sits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ColourCamera {
    pub intrinsics: Intrinsics,
    pub distortion: Distortion,
    pub colour_from_depth: Pose,
    /// It was found from the images, not calibrated.
    pub estimated: bool,
}

impl ColourCamera {
    /// A colour camera at the depth camera's own place.
    pub fn coincident(intrinsics: Intrinsics) -> Self {
        Self {
            intrinsics,
            distortion: Distortion::None,
            colour_from_depth: Pose::identity(),
            estimated: false,
        }
    }
}

/// All that is needed to turn a source's images into coloured points.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Calibration {
    pub depth: Intrinsics,
    /// The distortion of the source's depth images. They are resampled to the pinhole `depth` before use.
    pub depth_distortion: Distortion,
    /// One unit of a depth image is this many metres.
    pub depth_unit_m: f64,
    pub colour: Option<ColourCamera>,
}

impl Calibration {
    /// The calibration for colour of `colour_size` that was taken from, or registered to, the depth camera's viewpoint.
    pub fn registered(depth: Intrinsics, depth_unit_m: f64, colour_size: Option<[usize; 2]>) -> Self {
        let colour = colour_size.map(|size| ColourCamera::coincident(depth.resized(size)));
        Self { depth, depth_distortion: Distortion::None, depth_unit_m, colour }
    }

    /// Whether `other` differs from this in no more than a change of focus makes: focal lengths and centres.
    pub fn is_refocused(&self, other: &Self) -> bool {
        let colour_form = |colour: ColourCamera| (colour.intrinsics.size(), colour.estimated);
        let has_same_sources = self.depth == other.depth || self.depth_distortion == Distortion::None;
        has_same_sources
            && self.depth.size() == other.depth.size()
            && self.depth_distortion == other.depth_distortion
            && self.colour.map(colour_form) == other.colour.map(colour_form)
    }
}
