//! Frames as the topics of a ROS 2 camera driver. `docs/files.md` lists them.

use std::collections::BTreeMap;
use std::io::{self, Seek, Write};

use mcap::McapError;
use mcap::records::MessageHeader;
use nalgebra::Vector3;
use serde::Serialize;

use super::{messages, schemas};
use crate::Frame;
use crate::geometry::{
    Calibration, Colour, ColourCamera, Depth, GRAVITY_M_S2, Reading, SensorKind, body_from_optical,
};
use crate::source::ros::messages::{Header, Imu, TfMessage};
use crate::source::ros::{
    CONFIDENCE_OF_KEY, ESTIMATED_KEY, GRAVITY_TOPIC, POSE_OF_KEY, SENSOR_KEY, UNIT_KEY, encode_cdr,
};

const WORLD_FRAME: &str = "odom";
const BODY_FRAME: &str = "camera_link";
const DEPTH_FRAME: &str = "camera_depth_optical_frame";
const COLOUR_FRAME: &str = "camera_color_optical_frame";

struct Topic {
    name: &'static str,
    message_type: &'static str,
    /// This is the quality of service that `ros2 bag play` offers. An empty text stands for the default.
    qos: &'static str,
}

const DEPTH: Topic = Topic { name: "/camera/depth/image_raw", message_type: "sensor_msgs/Image", qos: "" };
const DEPTH_INFO: Topic =
    Topic { name: "/camera/depth/camera_info", message_type: "sensor_msgs/CameraInfo", qos: "" };
const COLOUR: Topic = Topic { name: "/camera/color/image_raw", message_type: "sensor_msgs/Image", qos: "" };
const COLOUR_INFO: Topic =
    Topic { name: "/camera/color/camera_info", message_type: "sensor_msgs/CameraInfo", qos: "" };
const CONFIDENCE: Topic =
    Topic { name: "/camera/confidence/image_raw", message_type: "sensor_msgs/Image", qos: "" };
const POSE: Topic = Topic { name: "/camera/pose", message_type: "geometry_msgs/PoseStamped", qos: "" };
const GRAVITY: Topic = Topic { name: GRAVITY_TOPIC, message_type: "sensor_msgs/Imu", qos: "" };
const ACCELEROMETER: Topic = Topic { name: "/camera/accel/sample", message_type: "sensor_msgs/Imu", qos: "" };
const GYRO: Topic = Topic { name: "/camera/gyro/sample", message_type: "sensor_msgs/Imu", qos: "" };
const TF_STATIC: Topic = Topic { name: "/tf_static", message_type: "tf2_msgs/TFMessage", qos: LATCHED };

/// This is reliable and transient-local, so that a node which starts after `ros2 bag play` still gets the
/// transforms.
const LATCHED: &str = "- history: 1\n  depth: 1\n  reliability: 1\n  durability: 1\n  deadline:\n    sec: 0\n    nsec: 0\n  \
    lifespan:\n    sec: 0\n    nsec: 0\n  liveliness: 1\n  liveliness_lease_duration:\n    sec: 0\n    nsec: 0\n  \
    avoid_ros_namespace_conventions: false";

#[derive(Clone, Copy)]
struct Channel {
    id: u16,
    next_sequence: u32,
    /// This is the time of the channel's latest message, if it has one.
    last_ns: Option<u64>,
}

pub struct Writer<W: Write + Seek> {
    mcap: mcap::Writer<W>,
    calibration: Calibration,
    /// The channels that have been declared are here, by their topics' names.
    channels: BTreeMap<&'static str, Channel>,
    last_colour_s: Option<f64>,
}

impl<W: Write + Seek> Writer<W> {
    /// Starts a file with the calibration and the time of the `first` frame, which is still to be written.
    pub fn new(out: W, first: &Frame) -> io::Result<Self> {
        let options = mcap::WriteOptions::new()
            .profile("ros2")
            .library(concat!("depthloom ", env!("CARGO_PKG_VERSION")))
            // Without seeking, a chunk is put together in memory and written whole.
            .disable_seeking(true)
            .chunk_size(None)
            .compression_level(1)
            .compression_threads(0);
        let mcap = options.create(out).map_err(io_error)?;
        let mut writer =
            Self { mcap, calibration: *first.calibration, channels: BTreeMap::new(), last_colour_s: None };
        writer.write_transforms(first.stamp_s)?;
        Ok(writer)
    }

    /// Writes a frame as one chunk.
    pub fn write(&mut self, frame: &Frame) -> io::Result<()> {
        if !is_same_mode(&frame.calibration, &self.calibration) {
            self.finish()?;
            return Err(io::Error::other("the camera came back in another mode, which needs a new file"));
        }
        self.calibration = *frame.calibration;
        let header = messages::header(frame.stamp_s, DEPTH_FRAME)?;
        self.write_depth(&header, &frame.depth, frame.sensor)?;
        if let Some(confidence) = &frame.confidence {
            self.declare(&CONFIDENCE, &[(CONFIDENCE_OF_KEY, DEPTH.name)])?;
            self.publish(
                &CONFIDENCE,
                &header,
                &messages::image(&header, confidence.size, "mono8", &confidence.pixels),
            )?;
        }
        if let Some(pose) = &frame.given_pose {
            let header = messages::header(frame.stamp_s, WORLD_FRAME)?;
            self.declare(&POSE, &[(POSE_OF_KEY, DEPTH_FRAME)])?;
            self.publish(&POSE, &header, &messages::pose(&header, pose))?;
        }
        if let Some(down) = frame.down {
            self.publish(&GRAVITY, &header, &messages::acceleration(&header, down * -GRAVITY_M_S2))?;
        }
        if let Some(imu) = &frame.imu {
            self.write_readings(&GYRO, &imu.rates, messages::rate)?;
            self.write_readings(&ACCELEROMETER, &imu.accelerations, messages::acceleration)?;
        }
        // One colour image can serve two depth images, and is written only once.
        if let Some(colour) = &frame.colour
            && let Some(camera) = self.calibration.colour
            && self.last_colour_s != Some(colour.stamp_s)
        {
            self.write_colour(colour, &camera)?;
        }
        self.mcap.flush().map_err(io_error)
    }

    pub fn finish(&mut self) -> io::Result<()> {
        self.mcap.finish().map_err(io_error)?;
        Ok(())
    }

    fn write_transforms(&mut self, stamp_s: f64) -> io::Result<()> {
        let body_from_depth = body_from_optical();
        let header = messages::header(stamp_s, BODY_FRAME)?;
        let mut transforms = vec![messages::transform(&header, DEPTH_FRAME, &body_from_depth)];
        if let Some(colour) = self.calibration.colour {
            let body_from_colour = body_from_depth * colour.colour_from_depth.inverse();
            transforms.push(messages::transform(&header, COLOUR_FRAME, &body_from_colour));
        }
        self.publish(&TF_STATIC, &header, &TfMessage { transforms })
    }

    /// Frames repeat each other's readings, and each is written only once.
    fn write_readings(
        &mut self,
        topic: &Topic,
        readings: &[Reading],
        message: fn(&Header, Vector3<f64>) -> Imu,
    ) -> io::Result<()> {
        for reading in readings {
            // A reading from before a clock's zero has no time in ROS.
            let Ok(header) = messages::header(reading.stamp_s, DEPTH_FRAME) else { continue };
            let last_ns = self.channels.get(topic.name).and_then(|channel| channel.last_ns);
            if last_ns.is_none_or(|last_ns| header.stamp.nanoseconds() > last_ns) {
                self.publish(topic, &header, &message(&header, reading.value))?;
            }
        }
        Ok(())
    }

    fn write_depth(&mut self, header: &Header, depth: &Depth, sensor: SensorKind) -> io::Result<()> {
        let Calibration { depth: camera, depth_distortion, depth_unit_m, .. } = self.calibration;
        let is_in_units = matches!(depth, Depth::Units(_));
        let sensor = serde_json::to_value(sensor)?;
        let unit = depth_unit_m.to_string();
        let mut metadata = vec![(SENSOR_KEY, sensor.as_str().unwrap_or_default())];
        if is_in_units {
            metadata.push((UNIT_KEY, &unit));
        }
        self.declare(&DEPTH, &metadata)?;
        self.publish(&DEPTH_INFO, header, &messages::camera_info(header, &camera, &depth_distortion))?;
        // In ROS, 16-bit depth is always in millimetres. Any other unit has to go as metres.
        if is_in_units && depth_unit_m == 0.001 {
            self.publish(&DEPTH, header, &messages::image(header, camera.size(), "16UC1", depth.bytes()))
        } else {
            let metres = in_metres(depth, depth_unit_m);
            let image = messages::image(header, camera.size(), "32FC1", bytemuck::cast_slice(&metres));
            self.publish(&DEPTH, header, &image)
        }
    }

    fn write_colour(&mut self, colour: &Colour, camera: &ColourCamera) -> io::Result<()> {
        let header = messages::header(colour.stamp_s, COLOUR_FRAME)?;
        if camera.estimated {
            self.declare(&COLOUR, &[(ESTIMATED_KEY, "true")])?;
        }
        self.last_colour_s = Some(colour.stamp_s);
        self.publish(
            &COLOUR_INFO,
            &header,
            &messages::camera_info(&header, &camera.intrinsics, &camera.distortion),
        )?;
        let image = messages::image(&header, colour.image.size, "rgb8", colour.image.pixels.as_flattened());
        self.publish(&COLOUR, &header, &image)
    }

    /// Returns the topic's channel, and first declares it with `metadata` if it is new.
    fn declare(&mut self, topic: &Topic, metadata: &[(&str, &str)]) -> io::Result<Channel> {
        if let Some(channel) = self.channels.get(topic.name) {
            return Ok(*channel);
        }
        let mut metadata: BTreeMap<String, String> =
            metadata.iter().map(|&(key, value)| (key.into(), value.into())).collect();
        metadata.insert("offered_qos_profiles".into(), topic.qos.into());
        let schema_name = topic.message_type.replace('/', "/msg/");
        let definition = schemas::definition(topic.message_type);
        let schema =
            self.mcap.add_schema(&schema_name, "ros2msg", definition.as_bytes()).map_err(io_error)?;
        let id = self.mcap.add_channel(schema, topic.name, "cdr", &metadata).map_err(io_error)?;
        let channel = Channel { id, next_sequence: 0, last_ns: None };
        self.channels.insert(topic.name, channel);
        Ok(channel)
    }

    /// Writes a message at the time in `header`, and first declares its topic if that is new.
    fn publish(&mut self, topic: &Topic, header: &Header, message: &impl Serialize) -> io::Result<()> {
        let Channel { id, next_sequence: sequence, .. } = self.declare(topic, &[])?;
        let time_ns = header.stamp.nanoseconds();
        self.channels.insert(
            topic.name,
            Channel { id, next_sequence: sequence.wrapping_add(1), last_ns: Some(time_ns) },
        );
        let record = MessageHeader { channel_id: id, sequence, log_time: time_ns, publish_time: time_ns };
        self.mcap.write_to_known_channel(&record, &encode_cdr(message)?).map_err(io_error)
    }
}

/// Whether two calibrations differ only as they do when a phone's lens focuses.
fn is_same_mode(own: &Calibration, other: &Calibration) -> bool {
    let mut refocused = Calibration { depth: other.depth, ..*own };
    if let (Some(colour), Some(other)) = (&mut refocused.colour, other.colour)
        && colour.intrinsics.size() == other.intrinsics.size()
    {
        colour.intrinsics = other.intrinsics;
    }
    own.depth.size() == other.depth.size() && refocused == *other
}

/// ROS marks a missing depth with NaN, and one out of range with infinity.
fn in_metres(depth: &Depth, unit_m: f64) -> Vec<f32> {
    let scaled = |value: f64| (value * unit_m) as f32;
    let from_units = |units: u16| match units {
        0 => f32::NAN,
        u16::MAX => f32::INFINITY,
        _ => scaled(units.into()),
    };
    match depth {
        Depth::Units(image) => image.pixels.iter().map(|&units| from_units(units)).collect(),
        Depth::Floats(image) => image.pixels.iter().map(|&value| scaled(value.into())).collect(),
    }
}

/// Keeps the system's own error, whose kind decides the remedy.
fn io_error(error: McapError) -> io::Error {
    let mut cause: &(dyn std::error::Error + 'static) = &error;
    while !cause.is::<io::Error>()
        && let Some(deeper) = cause.source()
    {
        cause = deeper;
    }
    let kind = cause.downcast_ref().map_or(io::ErrorKind::Other, io::Error::kind);
    io::Error::new(kind, cause.to_string())
}
