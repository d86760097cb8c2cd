//! What a bag says about its cameras, and the readings of messages that both kinds of calibration need.

use std::ops::RangeInclusive;

use nalgebra::{Quaternion, UnitQuaternion};

use super::messages::{CameraInfo, Transform};
use crate::geometry::{Distortion, Intrinsics, Pose, SensorKind};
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
    /// This is the name of the depth camera's frame in the `tf` tree.
    pub depth_frame: String,
    pub sensor: Option<SensorKind>,
    /// The direction of gravity is taken from this topic's accelerations, which may have been filtered.
    pub gravity: Option<ImuTopic>,
    pub accelerometer: Option<ImuTopic>,
    pub gyro: Option<ImuTopic>,
    /// These say that a camera has a region of interest, so that its principal point may be anywhere.
    pub is_depth_cropped: bool,
    pub is_colour_cropped: bool,
}

#[derive(Clone)]
pub struct ImuTopic {
    pub topic: String,
    pub imu_from_depth: Pose,
}

/// Whether a topic's images are as the lens made them, or have had its distortion taken out.
#[derive(Clone, Copy, PartialEq)]
pub enum Rectification {
    Raw,
    Rectified,
}

/// Whether images, of `size` if that is known, are only the region of interest of the calibrated sensor. Some
/// drivers state a region and send the whole.
pub fn is_cropped(info: &CameraInfo, size: Option<[u32; 2]>) -> bool {
    let region = [info.roi.width, info.roi.height];
    let whole = [info.width, info.height];
    !region.contains(&0) && region != whole && size != Some(whole)
}

/// Returns the lens of images of `size`, if that is known.
pub fn lens_of(info: &CameraInfo, images: Rectification, size: Option<[u32; 2]>) -> Parsed<Lens> {
    let CameraInfo { k, p, roi, .. } = info;
    let raw = [k[0], k[4], k[2], k[5]];
    let rectified = [p[0], p[5], p[2], p[6]];
    let in_order = if images == Rectification::Rectified { [rectified, raw] } else { [raw, rectified] };
    let is_set = |numbers: &[f64; 4]| numbers[0] > 0.0 && numbers.iter().all(|number| number.is_finite());
    let Some([fx, fy, cx, cy]) = in_order.into_iter().find(is_set) else {
        return Err(format!("the camera was not calibrated: its camera_info has fx={} fy={}", k[0], k[4]));
    };
    // The calibration is of the whole sensor, and the images are of its region of interest, after binning.
    let mut intrinsics = if is_cropped(info, size) {
        let numbers = [fx, fy, cx - f64::from(roi.x_offset), cy - f64::from(roi.y_offset)];
        Intrinsics::new([roi.width as usize, roi.height as usize], numbers)
    } else {
        Intrinsics::new([info.width as usize, info.height as usize], [fx, fy, cx, cy])
    };
    let binned = [
        intrinsics.width / info.binning_x.max(1) as usize,
        intrinsics.height / info.binning_y.max(1) as usize,
    ];
    if binned != intrinsics.size() && size.is_none_or(|size| size.map(|side| side as usize) == binned) {
        intrinsics = intrinsics.resized(binned);
    }
    let distortion = match images {
        Rectification::Raw => Distortion::named(&info.distortion_model, &info.d)?,
        Rectification::Rectified => Distortion::None,
    };
    Ok(Lens { intrinsics, distortion })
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
