//! Bags with the quirks of real drivers, written for each test as one uncompressed MCAP chunk.

use std::collections::BTreeMap;
use std::io::Cursor;

use mcap::records::MessageHeader;
use serde::Serialize;
use tempfile::NamedTempFile;

use super::encode_cdr;
use super::messages::{CameraInfo, Header, Image, RegionOfInterest, Time};
use crate::geometry::Distortion;
use crate::source::tests::{assert_contains, frames, open, refusal};

const RECORDED_S: [u32; 3] = [10, 11, 12];
const PIXEL_BYTE: u8 = 5;

struct TestBag(mcap::Writer<Cursor<Vec<u8>>>);

fn header(sec: u32) -> Header {
    Header { stamp: Time { sec, nanosec: 0 }, frame_id: "camera".into() }
}

impl TestBag {
    fn new() -> Self {
        Self(mcap::WriteOptions::new().compression(None).create(Cursor::default()).unwrap())
    }

    fn publish(&mut self, topic: &str, full_type: &str, recorded_s: u32, message: &impl Serialize) {
        let schema = self.0.add_schema(full_type, "ros2msg", b"").unwrap();
        let channel_id = self.0.add_channel(schema, topic, "cdr", &BTreeMap::new()).unwrap();
        let time_ns = u64::from(recorded_s) * 1_000_000_000;
        let record = MessageHeader { channel_id, sequence: 0, log_time: time_ns, publish_time: time_ns };
        self.0.write_to_known_channel(&record, &encode_cdr(message).unwrap()).unwrap();
    }

    /// Adds three 16x12 images, and beside them a `camera_info` whose raw fx is 14 and whose rectified fx is 15.
    fn camera(mut self, topic: &str, encoding: &str, stamps_s: [u32; 3]) -> Self {
        let info = CameraInfo {
            header: header(0),
            height: 12,
            width: 16,
            distortion_model: "plumb_bob".into(),
            d: vec![0.1, 0.0, 0.0, 0.0, 0.0],
            k: [14.0, 0.0, 7.5, 0.0, 14.0, 5.5, 0.0, 0.0, 1.0],
            r: [0.0; 9],
            p: [15.0, 0.0, 7.5, 0.0, 0.0, 15.0, 5.5, 0.0, 0.0, 0.0, 1.0, 0.0],
            binning_x: 0,
            binning_y: 0,
            roi: RegionOfInterest::default(),
        };
        let (namespace, _) = topic.rsplit_once('/').unwrap();
        self.publish(&format!("{namespace}/camera_info"), "sensor_msgs/msg/CameraInfo", 0, &info);
        for (recorded_s, stamp_s) in RECORDED_S.into_iter().zip(stamps_s) {
            let image = Image {
                header: header(stamp_s),
                height: 12,
                width: 16,
                encoding: encoding.into(),
                is_bigendian: 0,
                step: 0,
                data: &[PIXEL_BYTE; 16 * 12 * 3],
            };
            self.publish(topic, "sensor_msgs/msg/Image", recorded_s, &image);
        }
        self
    }

    fn bytes(mut self) -> Vec<u8> {
        self.0.finish().unwrap();
        self.0.into_inner().into_inner()
    }

    fn file(self) -> NamedTempFile {
        file_of(&self.bytes())
    }
}

fn file_of(bytes: &[u8]) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(file.path(), bytes).unwrap();
    file
}

#[test]
fn stamps_that_stand_still_or_are_on_two_clocks_give_way_to_the_times_of_recording() {
    let played_s = |depth_s, colour_s| -> Vec<f64> {
        let bag =
            TestBag::new().camera("/depth/image", "16UC1", depth_s).camera("/rgb/image", "rgb8", colour_s);
        frames(bag.file().path(), &[]).iter().map(|frame| frame.stamp_s).collect()
    };
    assert_eq!(played_s([50, 51, 52], [50, 51, 52]), [50.0, 51.0, 52.0]);
    assert_eq!(played_s([50, 50, 50], [50, 50, 50]), RECORDED_S.map(f64::from));
    assert_eq!(played_s([50, 51, 52], [70, 71, 72]), RECORDED_S.map(f64::from));
}

#[test]
fn a_rectified_topic_has_the_projection_matrix_and_no_distortion() {
    let file = TestBag::new()
        .camera("/depth/image_rect_raw", "16UC1", RECORDED_S)
        .camera("/color/image_rect_raw", "rgb8", RECORDED_S)
        .file();
    let calibration = *frames(file.path(), &[])[0].calibration;
    assert_eq!(calibration.depth.fx, 15.0);
    assert_eq!(calibration.depth_distortion, Distortion::None);
    // A D405's colour has that name, and yet is raw.
    let colour = calibration.colour.unwrap();
    assert_eq!(colour.intrinsics.fx, 14.0);
    assert_ne!(colour.distortion, Distortion::None);
}

#[test]
fn a_changed_pixel_is_caught_by_its_chunks_checksum() {
    let mut bytes = TestBag::new().camera("/depth/image", "16UC1", RECORDED_S).bytes();
    let first_pixel = bytes.windows(32).position(|run| run == [PIXEL_BYTE; 32]).unwrap();
    bytes[first_pixel + 9] += 1;
    let message = refusal(file_of(&bytes).path(), &[]);
    assert_contains(&message, "checksum is wrong");
}

#[test]
fn a_chunk_that_lost_its_index_still_gives_its_frames() {
    let bytes = TestBag::new().camera("/depth/image", "16UC1", RECORDED_S).bytes();
    // The chunk ends with the last image's pixels.
    let chunk_end = bytes.windows(32).rposition(|run| run == [PIXEL_BYTE; 32]).unwrap() + 32;
    assert_eq!(open(file_of(&bytes[..chunk_end]).path(), &[]).frame_count(), Some(3));
}
