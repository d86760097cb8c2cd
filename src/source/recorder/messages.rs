//! The standard ROS 2 messages for a frame's parts.

use std::io;

use nalgebra::Vector3;

use crate::geometry::{Distortion, Intrinsics, Pose};
use crate::source::ros::messages::{
    CameraInfo, Header, Image, Imu, PoseStamped, RegionOfInterest, Time, Transform, TransformStamped,
};

const IDENTITY_MATRIX: [f64; 9] = [1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0];
/// A covariance that starts with -1 marks a value as not measured.
const NOT_MEASURED: [f64; 9] = [-1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0];

pub fn header(stamp_s: f64, frame_id: &str) -> io::Result<Header> {
    if !(0.0..f64::from(i32::MAX)).contains(&stamp_s) {
        return Err(io::Error::other(format!("ROS cannot hold the time {stamp_s} s")));
    }
    let time_ns = stamp_s as u64 * 1_000_000_000 + (stamp_s.fract() * 1e9).round() as u64;
    Ok(Header { stamp: Time::from_nanoseconds(time_ns), frame_id: frame_id.into() })
}

/// `data` is in this machine's byte order, which the message states.
pub fn image<'a>(header: &Header, [width, height]: [usize; 2], encoding: &str, data: &'a [u8]) -> Image<'a> {
    Image {
        header: header.clone(),
        height: height as u32,
        width: width as u32,
        encoding: encoding.into(),
        is_bigendian: cfg!(target_endian = "big").into(),
        step: (data.len() / height) as u32,
        data,
    }
}

/// Describes the whole image, with no binning.
pub fn camera_info(header: &Header, camera: &Intrinsics, distortion: &Distortion) -> CameraInfo {
    let Intrinsics { width, height, fx, fy, cx, cy } = *camera;
    let (model, coefficients) = distortion.in_ros();
    CameraInfo {
        header: header.clone(),
        height: height as u32,
        width: width as u32,
        distortion_model: model.into(),
        d: coefficients.to_vec(),
        k: [fx, 0.0, cx, 0.0, fy, cy, 0.0, 0.0, 1.0],
        r: IDENTITY_MATRIX,
        p: [fx, 0.0, cx, 0.0, 0.0, fy, cy, 0.0, 0.0, 0.0, 1.0, 0.0],
        binning_x: 0,
        binning_y: 0,
        roi: RegionOfInterest::default(),
    }
}

/// The parent is the header's frame.
pub fn transform(header: &Header, child: &str, parent_from_child: &Pose) -> TransformStamped {
    TransformStamped {
        header: header.clone(),
        child_frame_id: child.into(),
        transform: rigid_motion(parent_from_child),
    }
}

/// The world is the header's frame.
pub fn pose(header: &Header, world_from_camera: &Pose) -> PoseStamped {
    PoseStamped { header: header.clone(), pose: rigid_motion(world_from_camera) }
}

fn rigid_motion(pose: &Pose) -> Transform {
    Transform { translation: pose.translation.vector.into(), rotation: pose.rotation.coords.into() }
}

/// Makes an `Imu` that measures the rate of turn alone.
pub fn rate(header: &Header, rate: Vector3<f64>) -> Imu {
    Imu {
        angular_velocity: rate.into(),
        angular_velocity_covariance: [0.0; 9],
        linear_acceleration_covariance: NOT_MEASURED,
        ..acceleration(header, Vector3::zeros())
    }
}

/// Makes an `Imu` that measures acceleration alone.
pub fn acceleration(header: &Header, acceleration: Vector3<f64>) -> Imu {
    Imu {
        header: header.clone(),
        orientation: [0.0, 0.0, 0.0, 1.0],
        orientation_covariance: NOT_MEASURED,
        angular_velocity: [0.0; 3],
        angular_velocity_covariance: NOT_MEASURED,
        linear_acceleration: acceleration.into(),
        linear_acceleration_covariance: [0.0; 9],
    }
}
