//! What a bag says about its cameras, and the readings of messages that both kinds of calibration need.

use std::ops::RangeInclusive;

use nalgebra::{Quaternion, UnitQuaternion};

use super::messages::{CameraInfo, Transform};
use crate::geometry::{Distortion, Intrinsics, Pose};
use crate::source::bytes::Parsed;
use crate::source::contents::{Known, Lens};

/// A stated depth unit outside this range is taken for damage.
pub const PLAUSIBLE_UNIT_M: RangeInclusive<f64> = 1e-6..=1.0;

pub struct Rig {
    pub depth: Parsed<Lens>,
    pub depth_unit_m: Known<f64>,
    /// Depth in metres is turned back into whole units of this size.
    pub requantise_m: Option<f64>,
    /// This is `None` if there is no colour topic.
    pub colour: Option<Parsed<Lens>>,
    pub colour_from_depth: Option<Pose>,
    pub accelerometer: Option<Accelerometer>,
}

pub struct Accelerometer {
    pub topic: String,
    pub imu_from_depth: Pose,
}

/// Whether a topic's images are as the lens made them, or have had its distortion taken out.
#[derive(Clone, Copy, PartialEq)]
pub enum Rectification {
    Raw,
    Rectified,
}

pub fn lens_of(info: &CameraInfo, images: Rectification) -> Parsed<Lens> {
    let CameraInfo { k, p, roi, .. } = info;
    let [fx, fy, mut cx, mut cy] = if images == Rectification::Rectified && p[0] > 0.0 {
        [p[0], p[5], p[2], p[6]]
    } else {
        [k[0], k[4], k[2], k[5]]
    };
    if fx == 0.0 {
        return Err("the camera was not calibrated".into());
    }
    // The calibration is of the whole sensor, and the images are of its region of interest. Binning only
    // resizes them.
    let mut size = [info.width, info.height];
    if roi.width > 0 && roi.height > 0 {
        size = [roi.width, roi.height];
        cx -= f64::from(roi.x_offset);
        cy -= f64::from(roi.y_offset);
    }
    let distortion = match images {
        Rectification::Raw => Distortion::named(&info.distortion_model, &info.d)?,
        Rectification::Rectified => Distortion::None,
    };
    Ok(Lens { intrinsics: Intrinsics::new(size.map(|side| side as usize), [fx, fy, cx, cy]), distortion })
}

/// Returns `None` if the transform is not a rigid motion.
pub fn pose_of(transform: &Transform) -> Option<Pose> {
    let sum: f64 = transform.translation.iter().chain(&transform.rotation).sum();
    if !sum.is_finite() {
        return None;
    }
    let [x, y, z, w] = transform.rotation;
    let rotation = UnitQuaternion::try_new(Quaternion::new(w, x, y, z), 0.5)?;
    Some(Pose::from_parts(transform.translation.into(), rotation))
}

#[cfg(test)]
mod tests;
