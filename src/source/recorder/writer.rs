//! Frames as the topics of a ROS 2 camera driver. `docs/files.md` lists them.

use std::collections::BTreeMap;
use std::io::{self, Seek, Write};

use mcap::McapError;
use nalgebra::{Quaternion, UnitQuaternion};

use super::cdr::{self, Header};
use crate::Frame;
use crate::geometry::{Calibration, Depth, GRAVITY_M_S2, Pose};
use crate::source::ros::{ESTIMATED_KEY, UNIT_KEY};

const BODY_FRAME: &str = "camera_link";
const DEPTH_FRAME: &str = "camera_depth_optical_frame";
const COLOUR_FRAME: &str = "camera_color_optical_frame";

const DEPTH: &str = "/camera/depth/image_raw";
const COLOUR: &str = "/camera/color/image_raw";
const TF_STATIC: &str = "/tf_static";

/// Reliable and transient-local, so that a node which starts after `ros2 bag play` still gets the transforms.
const LATCHED: &str = "- history: 1\n  depth: 1\n  reliability: 1\n  durability: 1\n  deadline:\n    sec: 0\n    nsec: 0\n  \
    lifespan:\n    sec: 0\n    nsec: 0\n  liveliness: 1\n  liveliness_lease_duration:\n    sec: 0\n    nsec: 0\n  \
    avoid_ros_namespace_conventions: false";

pub struct Writer<W: Write + Seek> {
    mcap: mcap::Writer<W>,
    calibration: Calibration,
    /// Each topic's channel, and how many messages it has had.
    channels: BTreeMap<&'static str, (u16, u32)>,
    last_colour_s: Option<f64>,
}

/// Keeps the system's own error, whose kind decides the remedy.
fn io_error(error: McapError) -> io::Error {
    let mut cause: &(dyn std::error::Error + 'static) = &error;
    while let (false, Some(deeper)) = (cause.is::<io::Error>(), cause.source()) {
        cause = deeper;
    }
    io::Error::new(cause.downcast_ref().map_or(io::ErrorKind::Other, io::Error::kind), cause.to_string())
}

fn header(stamp_s: f64, frame: &'static str) -> io::Result<Header> {
    if !(0.0..f64::from(i32::MAX)).contains(&stamp_s) {
        return Err(io::Error::other(format!("ROS cannot hold the time {stamp_s} s")));
    }
    Ok(Header { time_ns: stamp_s as u64 * 1_000_000_000 + (stamp_s.fract() * 1e9).round() as u64, frame })
}

impl<W: Write + Seek> Writer<W> {
    pub fn new(out: W, first: &Frame) -> io::Result<Self> {
        let options = mcap::WriteOptions::new()
            .profile("ros2")
            .library(concat!("depthloom ", env!("CARGO_PKG_VERSION")));
        // Without seeking, a chunk is put together in memory and written whole.
        let options =
            options.disable_seeking(true).chunk_size(None).compression_level(1).compression_threads(0);
        let mcap = options.create(out).map_err(io_error)?;
        let mut writer =
            Self { mcap, calibration: *first.calibration, channels: BTreeMap::new(), last_colour_s: None };
        // A ROS body frame has x forward, y left and z up.
        let body_from_depth = Pose::from_parts(
            Default::default(),
            UnitQuaternion::new_unchecked(Quaternion::new(0.5, -0.5, 0.5, -0.5)),
        );
        let mut children = vec![(DEPTH_FRAME, body_from_depth)];
        children.extend(
            first
                .calibration
                .colour
                .map(|colour| (COLOUR_FRAME, body_from_depth * colour.colour_from_depth.inverse())),
        );
        let header = header(first.stamp_s, BODY_FRAME)?;
        writer.put(TF_STATIC, "tf2_msgs/TFMessage", &header, &cdr::transforms(&header, &children))?;
        Ok(writer)
    }

    pub fn write(&mut self, frame: &Frame) -> io::Result<()> {
        let Calibration { depth, depth_distortion, depth_unit_m, colour } = self.calibration;
        if *frame.calibration != self.calibration {
            self.finish()?;
            return Err(io::Error::other("the camera came back in another mode, which needs a new file"));
        }
        let at = header(frame.stamp_s, DEPTH_FRAME)?;
        let in_metres =
            |values: Vec<f32>| cdr::image(&at, depth.size(), "32FC1", bytemuck::cast_slice(&values));
        let metres = |value: f64| (value * depth_unit_m) as f32;
        let image = match &*frame.depth {
            Depth::Units(image) if depth_unit_m == 0.001 => {
                cdr::image(&at, depth.size(), "16UC1", bytemuck::cast_slice(&image.pixels))
            }
            // ROS marks a missing depth with NaN, and one out of range with infinity.
            Depth::Units(image) => in_metres(Vec::from_iter(image.pixels.iter().map(|&units| match units {
                0 => f32::NAN,
                u16::MAX => f32::INFINITY,
                _ => metres(units.into()),
            }))),
            Depth::Floats(image) => {
                in_metres(image.pixels.iter().map(|&value| metres(value.into())).collect())
            }
        };
        if let (Depth::Units(_), false) = (&*frame.depth, self.channels.contains_key(DEPTH)) {
            self.declare(DEPTH, "sensor_msgs/Image", Some((UNIT_KEY, depth_unit_m.to_string())))?;
        }
        self.put(
            "/camera/depth/camera_info",
            "sensor_msgs/CameraInfo",
            &at,
            &cdr::camera_info(&at, &depth, &depth_distortion),
        )?;
        self.put(DEPTH, "sensor_msgs/Image", &at, &image)?;
        if let Some(down) = frame.down {
            self.put(
                "/camera/accel/filtered",
                "sensor_msgs/Imu",
                &at,
                &cdr::imu(&at, &(down * -GRAVITY_M_S2)),
            )?;
        }
        // One colour image can serve two depth images.
        if let Some((seen, camera)) =
            frame.colour.as_ref().zip(colour).filter(|(seen, _)| self.last_colour_s != Some(seen.stamp_s))
        {
            let at = header(seen.stamp_s, COLOUR_FRAME)?;
            if self.last_colour_s.replace(seen.stamp_s).is_none() {
                self.declare(
                    COLOUR,
                    "sensor_msgs/Image",
                    camera.estimated.then(|| (ESTIMATED_KEY, "true".into())),
                )?;
            }
            self.put(
                "/camera/color/camera_info",
                "sensor_msgs/CameraInfo",
                &at,
                &cdr::camera_info(&at, &camera.intrinsics, &camera.distortion),
            )?;
            self.put(
                COLOUR,
                "sensor_msgs/Image",
                &at,
                &cdr::image(&at, seen.image.size, "rgb8", seen.image.pixels.as_flattened()),
            )?;
        }
        self.mcap.flush().map_err(io_error)
    }

    pub fn finish(&mut self) -> io::Result<()> {
        self.mcap.finish().map(drop).map_err(io_error)
    }

    fn declare(&mut self, topic: &'static str, kind: &str, extra: Option<(&str, String)>) -> io::Result<()> {
        let quality = ("offered_qos_profiles", if topic == TF_STATIC { LATCHED } else { "" }.to_owned());
        let metadata =
            extra.into_iter().chain([quality]).map(|(key, value)| (key.to_owned(), value)).collect();
        let schema =
            self.mcap.add_schema(&kind.replace('/', "/msg/"), "ros2msg", cdr::definition(kind).as_bytes());
        let channel = schema
            .and_then(|schema| self.mcap.add_channel(schema, topic, "cdr", &metadata))
            .map_err(io_error)?;
        self.channels.insert(topic, (channel, 0));
        Ok(())
    }

    fn put(&mut self, topic: &'static str, kind: &str, header: &Header, message: &[u8]) -> io::Result<()> {
        if !self.channels.contains_key(topic) {
            self.declare(topic, kind, None)?;
        }
        let (channel_id, sequence) = self.channels[topic];
        self.channels.insert(topic, (channel_id, sequence.wrapping_add(1)));
        let record = mcap::records::MessageHeader {
            channel_id,
            sequence,
            log_time: header.time_ns,
            publish_time: header.time_ns,
        };
        self.mcap.write_to_known_channel(&record, message).map_err(io_error)
    }
}
