//! The standard ROS messages that are read and written, with their fields under ROS's names and in its order.
//!
//! A last field that nothing needs is not read, so a message may lack it.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::source::bytes::text;

const NANOSECONDS_PER_SECOND: u64 = 1_000_000_000;

/// This is `builtin_interfaces/Time`.
#[derive(Clone, Copy, Deserialize, Serialize)]
pub struct Time {
    pub sec: u32,
    pub nanosec: u32,
}

impl Time {
    pub fn from_nanoseconds(time_ns: u64) -> Self {
        Self {
            sec: (time_ns / NANOSECONDS_PER_SECOND) as u32,
            nanosec: (time_ns % NANOSECONDS_PER_SECOND) as u32,
        }
    }

    pub fn nanoseconds(self) -> u64 {
        u64::from(self.sec) * NANOSECONDS_PER_SECOND + u64::from(self.nanosec)
    }

    pub fn seconds(self) -> f64 {
        f64::from(self.sec) + f64::from(self.nanosec) / 1e9
    }
}

/// This is `std_msgs/Header`. ROS 1 puts a sequence number first, which its deserialiser steps over when it
/// meets a struct of this name.
#[derive(Clone, Deserialize, Serialize)]
pub struct Header {
    pub stamp: Time,
    #[serde(deserialize_with = "frame_name")]
    pub frame_id: String,
}

/// This is `std_msgs/String`.
#[derive(Deserialize)]
pub struct Text {
    #[serde(deserialize_with = "lenient_text")]
    pub data: String,
}

/// This is `sensor_msgs/Image`.
#[derive(Deserialize, Serialize)]
pub struct Image<'a> {
    pub header: Header,
    pub height: u32,
    pub width: u32,
    #[serde(deserialize_with = "lenient_text")]
    pub encoding: String,
    pub is_bigendian: u8,
    pub step: u32,
    #[serde(serialize_with = "in_one_piece")]
    pub data: &'a [u8],
}

/// This is `sensor_msgs/CompressedImage`.
#[derive(Deserialize)]
pub struct CompressedImage<'a> {
    /// The stamp and the frame are read by decoding the message as a bare `Header`.
    _header: Header,
    #[serde(deserialize_with = "lenient_text")]
    pub format: String,
    pub data: &'a [u8],
}

/// This is `sensor_msgs/CameraInfo`. Its matrices are stored by rows.
#[derive(Deserialize, Serialize)]
pub struct CameraInfo {
    pub header: Header,
    pub height: u32,
    pub width: u32,
    #[serde(deserialize_with = "lenient_text")]
    pub distortion_model: String,
    /// These are the distortion's coefficients.
    pub d: Vec<f64>,
    /// This is the camera matrix of the raw image.
    pub k: [f64; 9],
    /// This is the rotation that rectifies a stereo pair.
    pub r: [f64; 9],
    /// This is the 3x4 projection matrix of the rectified image.
    pub p: [f64; 12],
    pub binning_x: u32,
    pub binning_y: u32,
    pub roi: RegionOfInterest,
}

/// This is `sensor_msgs/RegionOfInterest`. One of size 0 stands for the whole image.
#[derive(Default, Deserialize, Serialize)]
pub struct RegionOfInterest {
    pub x_offset: u32,
    pub y_offset: u32,
    pub height: u32,
    pub width: u32,
    #[serde(skip_deserializing)]
    pub do_rectify: bool,
}

/// This is `geometry_msgs/Transform`.
#[derive(Deserialize, Serialize)]
pub struct Transform {
    pub translation: [f64; 3],
    /// The quaternion's order is x, y, z, w.
    pub rotation: [f64; 4],
}

/// This is `geometry_msgs/TransformStamped`: the pose of the child frame in the header's frame.
#[derive(Deserialize, Serialize)]
pub struct TransformStamped {
    pub header: Header,
    #[serde(deserialize_with = "frame_name")]
    pub child_frame_id: String,
    pub transform: Transform,
}

/// This is `geometry_msgs/PoseStamped`, whose pose has the layout of a transform.
#[derive(Deserialize, Serialize)]
pub struct PoseStamped {
    pub header: Header,
    pub pose: Transform,
}

/// This is `nav_msgs/Path`.
#[derive(Deserialize)]
pub struct Path {
    _header: Header,
    pub poses: Vec<PoseStamped>,
}

/// This is `diagnostic_msgs/KeyValue`.
#[derive(Deserialize)]
pub struct KeyValue {
    #[serde(deserialize_with = "lenient_text")]
    pub key: String,
    #[serde(deserialize_with = "lenient_text")]
    pub value: String,
}

/// This is `tf2_msgs/TFMessage`.
#[derive(Deserialize, Serialize)]
pub struct TfMessage {
    pub transforms: Vec<TransformStamped>,
}

/// This is `sensor_msgs/Imu`.
#[derive(Deserialize, Serialize)]
pub struct Imu {
    pub header: Header,
    pub orientation: [f64; 4],
    pub orientation_covariance: [f64; 9],
    pub angular_velocity: [f64; 3],
    pub angular_velocity_covariance: [f64; 9],
    pub linear_acceleration: [f64; 3],
    #[serde(skip_deserializing)]
    pub linear_acceleration_covariance: [f64; 9],
}

/// Reads a string as bytes, so that an image is not lost to a name that is not UTF-8 or has no closing zero.
fn lenient_text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    <&[u8]>::deserialize(deserializer).map(text)
}

/// Older ROS writes a frame's name with a leading slash, and treats both spellings alike.
fn frame_name<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    Ok(lenient_text(deserializer)?.trim_start_matches('/').to_owned())
}

/// Left to itself, serde would write a slice one byte at a time.
fn in_one_piece<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bytes(bytes)
}
