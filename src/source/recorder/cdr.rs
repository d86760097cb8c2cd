//! Standard ROS 2 messages in little-endian CDR, with their definitions for MCAP's schemas.

use nalgebra::Vector3;

use crate::geometry::{Distortion, Intrinsics, Pose};
use crate::source::ros::CDR_PREFIX;

/// Each type's fields, as ROS 2 declares them.
const FIELDS: &[(&str, &str)] = &[
    ("builtin_interfaces/Time", "int32 sec\nuint32 nanosec"),
    ("std_msgs/Header", "builtin_interfaces/Time stamp\nstring frame_id"),
    (
        "sensor_msgs/Image",
        "std_msgs/Header header\nuint32 height\nuint32 width\nstring encoding\nuint8 is_bigendian\nuint32 step\nuint8[] data",
    ),
    (
        "sensor_msgs/RegionOfInterest",
        "uint32 x_offset\nuint32 y_offset\nuint32 height\nuint32 width\nbool do_rectify",
    ),
    (
        "sensor_msgs/CameraInfo",
        "std_msgs/Header header\nuint32 height\nuint32 width\nstring distortion_model\nfloat64[] d\nfloat64[9] k\n\
         float64[9] r\nfloat64[12] p\nuint32 binning_x\nuint32 binning_y\nsensor_msgs/RegionOfInterest roi",
    ),
    ("geometry_msgs/Vector3", "float64 x\nfloat64 y\nfloat64 z"),
    ("geometry_msgs/Quaternion", "float64 x 0\nfloat64 y 0\nfloat64 z 0\nfloat64 w 1"),
    ("geometry_msgs/Transform", "geometry_msgs/Vector3 translation\ngeometry_msgs/Quaternion rotation"),
    (
        "geometry_msgs/TransformStamped",
        "std_msgs/Header header\nstring child_frame_id\ngeometry_msgs/Transform transform",
    ),
    ("tf2_msgs/TFMessage", "geometry_msgs/TransformStamped[] transforms"),
    (
        "sensor_msgs/Imu",
        "std_msgs/Header header\ngeometry_msgs/Quaternion orientation\nfloat64[9] orientation_covariance\n\
         geometry_msgs/Vector3 angular_velocity\nfloat64[9] angular_velocity_covariance\n\
         geometry_msgs/Vector3 linear_acceleration\nfloat64[9] linear_acceleration_covariance",
    ),
];

/// The `ros2msg` text of a type such as `sensor_msgs/Image`: its fields, then those of each type that it uses.
pub fn definition(name: &str) -> String {
    let (mut text, mut types, mut done) = (String::new(), vec![name], 0);
    while let Some(&(name, fields)) =
        types.get(done).and_then(|next| FIELDS.iter().find(|entry| entry.0 == *next))
    {
        if done > 0 {
            text += &format!("{}\nMSG: {name}\n", "=".repeat(80));
        }
        text += &format!("{fields}\n");
        for used in
            fields.lines().filter_map(|line| line.split([' ', '[']).next()).filter(|used| used.contains('/'))
        {
            types.extend((!types.contains(&used)).then_some(used));
        }
        done += 1;
    }
    text
}

pub struct Header {
    pub time_ns: u64,
    pub frame: &'static str,
}

struct Cdr(Vec<u8>);

impl Cdr {
    fn new() -> Self {
        Self(CDR_PREFIX.into())
    }

    fn number<const N: usize>(mut self, bytes: [u8; N]) -> Self {
        self.0.resize(CDR_PREFIX.len() + (self.0.len() - CDR_PREFIX.len()).next_multiple_of(N), 0);
        self.0.extend(bytes);
        self
    }

    fn u32(self, value: usize) -> Self {
        self.number((value as u32).to_le_bytes())
    }

    fn f64s(self, values: &[f64]) -> Self {
        values.iter().fold(self, |cdr, value| cdr.number(value.to_le_bytes()))
    }

    fn bytes(self, bytes: &[u8]) -> Self {
        let mut cdr = self.u32(bytes.len());
        cdr.0.extend(bytes);
        cdr
    }

    fn text(self, text: &str) -> Self {
        self.bytes(format!("{text}\0").as_bytes())
    }

    fn header(self, header: &Header) -> Self {
        self.u32((header.time_ns / 1_000_000_000) as usize)
            .u32((header.time_ns % 1_000_000_000) as usize)
            .text(header.frame)
    }
}

/// `data` is in this machine's byte order, which the message states.
pub fn image(header: &Header, [width, height]: [usize; 2], encoding: &str, data: &[u8]) -> Vec<u8> {
    let big_endian = u8::from(cfg!(target_endian = "big"));
    Cdr::new()
        .header(header)
        .u32(height)
        .u32(width)
        .text(encoding)
        .number([big_endian])
        .u32(data.len() / height)
        .bytes(data)
        .0
}

pub fn camera_info(header: &Header, camera: &Intrinsics, distortion: &Distortion) -> Vec<u8> {
    let (Intrinsics { width, height, fx, fy, cx, cy }, (model, coefficients)) =
        (*camera, distortion.in_ros());
    let cdr = Cdr::new()
        .header(header)
        .u32(height)
        .u32(width)
        .text(model)
        .u32(coefficients.len())
        .f64s(coefficients);
    let cdr = cdr
        .f64s(&[fx, 0.0, cx, 0.0, fy, cy, 0.0, 0.0, 1.0])
        .f64s(&[1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0]);
    // No binning, and the whole image.
    cdr.f64s(&[fx, 0.0, cx, 0.0, 0.0, fy, cy, 0.0, 0.0, 0.0, 1.0, 0.0])
        .u32(0)
        .u32(0)
        .u32(0)
        .u32(0)
        .u32(0)
        .u32(0)
        .number([0])
        .0
}

/// A `TFMessage` with each child frame's pose in the header's frame.
pub fn transforms(header: &Header, children: &[(&str, Pose)]) -> Vec<u8> {
    let add = |cdr: Cdr, (child, pose): &(&str, Pose)| {
        cdr.header(header)
            .text(child)
            .f64s(pose.translation.vector.as_slice())
            .f64s(pose.rotation.coords.as_slice())
    };
    children.iter().fold(Cdr::new().u32(children.len()), add).0
}

/// An `Imu` with an acceleration alone. A covariance that starts with -1 marks a value as not measured.
pub fn imu(header: &Header, acceleration: &Vector3<f64>) -> Vec<u8> {
    let unmeasured = [-1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0];
    let cdr = Cdr::new()
        .header(header)
        .f64s(&[0.0, 0.0, 0.0, 1.0])
        .f64s(&unmeasured)
        .f64s(&[0.0; 3])
        .f64s(&unmeasured);
    cdr.f64s(acceleration.as_slice()).f64s(&[0.0; 9]).0
}
