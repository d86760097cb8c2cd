//! Bags with the quirks of real drivers, written for each test as one uncompressed MCAP chunk.

mod motion;

use std::collections::BTreeMap;
use std::io::Cursor;

use mcap::records::MessageHeader;
use serde::Serialize;
use tempfile::NamedTempFile;

use super::encode_cdr;
use super::messages::{CameraInfo, Header, Image, RegionOfInterest, Time};
use crate::geometry::Distortion;
use crate::source::tests::{assert_contains, frames, numbers, open, refusal};
use crate::testing::depth_png;

const RECORDED_S: [u32; 3] = [10, 11, 12];
const PIXEL_BYTE: u8 = 5;

struct TestBag(mcap::Writer<Cursor<Vec<u8>>>);

fn header(sec: u32) -> Header {
    Header { stamp: Time { sec, nanosec: 0 }, frame_id: "camera".into() }
}

/// Its raw fx is 14 and its rectified fx is 15.
fn info() -> CameraInfo {
    CameraInfo {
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
    }
}

impl TestBag {
    fn new() -> Self {
        Self(mcap::WriteOptions::new().compression(None).create(Cursor::default()).unwrap())
    }

    fn publish(&mut self, topic: &str, full_type: &str, recorded_s: u32, message: &impl Serialize) {
        self.publish_at(topic, full_type, u64::from(recorded_s) * 1_000_000_000, message);
    }

    fn publish_at(&mut self, topic: &str, full_type: &str, time_ns: u64, message: &impl Serialize) {
        let schema = self.0.add_schema(full_type, "ros2msg", b"").unwrap();
        let channel_id = self.0.add_channel(schema, topic, "cdr", &BTreeMap::new()).unwrap();
        let record = MessageHeader { channel_id, sequence: 0, log_time: time_ns, publish_time: time_ns };
        self.0.write_to_known_channel(&record, &encode_cdr(message).unwrap()).unwrap();
    }

    /// Adds a 16x12 image for each time of recording and stamp. An image's first byte is its number.
    fn images(&mut self, topic: &str, encoding: &str, times_s: impl IntoIterator<Item = (u32, u32)>) {
        for (number, (recorded_s, stamp_s)) in (0..).zip(times_s) {
            let mut data = [PIXEL_BYTE; 16 * 12 * 3];
            data[0] = number;
            let image = Image {
                header: header(stamp_s),
                height: 12,
                width: 16,
                encoding: encoding.into(),
                is_bigendian: 0,
                step: 0,
                data: &data,
            };
            self.publish(topic, "sensor_msgs/msg/Image", recorded_s, &image);
        }
    }

    /// Adds three images, and beside them a `camera_info`.
    fn camera(mut self, topic: &str, encoding: &str, stamps_s: [u32; 3]) -> Self {
        let (namespace, _) = topic.rsplit_once('/').unwrap();
        self.publish(&format!("{namespace}/camera_info"), "sensor_msgs/msg/CameraInfo", 0, &info());
        self.images(topic, encoding, RECORDED_S.into_iter().zip(stamps_s));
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

#[test]
fn aligned_depth_takes_colours_calibration_even_without_colour() {
    // The second is known to be aligned by sharing colour's frame.
    for topic in ["/camera/aligned_depth_to_color/image_raw", "/camera/depth/image_raw"] {
        let mut bag = TestBag::new().camera("/camera/color/image_raw", "rgb8", RECORDED_S);
        bag.images(topic, "16UC1", RECORDED_S.map(|time_s| (time_s, time_s)));
        let file = bag.file();
        for settings in [&[][..], &["source.colour=false"]] {
            assert_eq!(frames(file.path(), settings)[0].calibration.depth.fx, 14.0, "{topic} {settings:?}");
        }
    }
}

#[test]
fn intrinsics_that_a_refusal_asks_for_open_the_bag() {
    let faults = [
        CameraInfo { k: [f64::NAN; 9], p: [f64::NAN; 12], ..info() },
        CameraInfo { k: [0.0; 9], p: [0.0; 12], ..info() },
        CameraInfo { width: 12, height: 16, k: [14.0, 0.0, 5.5, 0.0, 14.0, 7.5, 0.0, 0.0, 1.0], ..info() },
        CameraInfo { distortion_model: "unheard_of".into(), ..info() },
    ];
    for (number, fault) in faults.iter().enumerate() {
        let mut bag = TestBag::new();
        for (namespace, encoding) in [("/depth", "16UC1"), ("/rgb", "rgb8")] {
            bag.publish(&format!("{namespace}/camera_info"), "sensor_msgs/msg/CameraInfo", 0, fault);
            bag.images(&format!("{namespace}/image"), encoding, [(10, 10)]);
        }
        let file = bag.file();
        assert_contains(&refusal(file.path(), &[]), "--intrinsics");
        let frame = frames(file.path(), &["source.intrinsics=13,13,7.5,5.5"]).remove(0);
        assert_eq!(frame.calibration.colour.unwrap().intrinsics.fx, 13.0, "fault {number}");
    }
}

#[test]
fn binning_and_a_region_of_interest_need_no_remark() {
    let roi = RegionOfInterest { x_offset: 30, y_offset: 6, width: 32, height: 48, do_rectify: false };
    let k = [60.0, 0.0, 33.5, 0.0, 60.0, 31.5, 0.0, 0.0, 1.0];
    let info = CameraInfo { width: 64, height: 64, k, binning_x: 2, binning_y: 4, roi, ..info() };
    let mut bag = TestBag::new();
    bag.publish("/depth/camera_info", "sensor_msgs/msg/CameraInfo", 0, &info);
    bag.images("/depth/image", "16UC1", [(10, 10)]);
    let file = bag.file();
    assert_eq!(numbers(&frames(file.path(), &[])[0].calibration.depth), [30.0, 15.0, 1.5, 6.0]);
    assert_eq!(open(file.path(), &["source.depth_scale=1000"]).notes(), [""; 0]);
}

#[test]
fn an_empty_twin_never_wins_and_is_not_colour() {
    let png = depth_png(&crate::geometry::Image { size: [16, 12], pixels: vec![1234; 16 * 12] });
    for twins_format in ["16UC1; jpeg compressed mono8", "16UC1; png compressed", "jpeg", ""] {
        let mut bag = TestBag::new();
        bag.publish("/aligned_depth_to_color/camera_info", "sensor_msgs/msg/CameraInfo", 0, &info());
        let twins = [
            ("compressed", twins_format, Vec::new()),
            ("compressedDepth", "16UC1; compressedDepth png", [&[0; 12], &png[..]].concat()),
        ];
        for (transport, format, data) in twins {
            let topic = format!("/aligned_depth_to_color/image_raw/{transport}");
            bag.publish(&topic, "sensor_msgs/msg/CompressedImage", 10, &(header(10), format, data));
        }
        let file = bag.file();
        assert_eq!(frames(file.path(), &[])[0].depth.units()[0], 1234, "{twins_format}");
        assert_eq!(open(file.path(), &["source.depth_scale=1000"]).notes(), [""; 0], "{twins_format}");
    }
}

#[test]
fn stamps_that_start_again_play_in_the_order_of_recording() {
    let restarting = |index: u32| 50 + index % 6;
    let steady = |index: u32| 50 + index;
    for recorded_s in [steady, restarting] {
        let mut bag = TestBag::new();
        bag.publish("/depth/camera_info", "sensor_msgs/msg/CameraInfo", 0, &info());
        bag.images("/depth/image", "16UC1", (0..12).map(|index| (recorded_s(index), restarting(index))));
        let file = bag.file();
        let played = frames(file.path(), &[]);
        let stamps_s: Vec<f64> = played.iter().map(|frame| frame.stamp_s).collect();
        assert_eq!(stamps_s, (50..62).map(f64::from).collect::<Vec<_>>());
        let order: Vec<u16> = played.iter().map(|frame| frame.depth.units()[0] & 255).collect();
        assert_eq!(order, (0..12).collect::<Vec<_>>());
        assert_contains(&open(file.path(), &[]).notes()[0], "start again");
    }
}

/// Writes twenty frames with a chunk for each, or with none, and also returns where each one's pixels start.
fn twenty_frames(options: mcap::WriteOptions) -> (Vec<u8>, Vec<usize>) {
    let mut bag = TestBag(options.compression(None).chunk_size(Some(1)).create(Cursor::default()).unwrap());
    bag.publish("/depth/camera_info", "sensor_msgs/msg/CameraInfo", 0, &info());
    bag.images("/depth/image", "16UC1", (10..30).map(|time_s| (time_s, time_s)));
    let bytes = bag.bytes();
    let start = |number: u8| {
        let pixels = [&[number][..], &[PIXEL_BYTE; 16 * 12 * 3 - 1]].concat();
        bytes.windows(pixels.len()).position(|run| run == pixels).unwrap()
    };
    let starts = (0..20).map(start).collect();
    (bytes, starts)
}

/// Lists the numbers of the frames that are skipped, and the warnings.
fn skipped(bytes: &[u8]) -> (Vec<usize>, String) {
    let file = file_of(bytes);
    let source = open(file.path(), &[]);
    let mut skipped = Vec::new();
    for (index, frame) in source.frames().unwrap().enumerate() {
        match frame {
            Ok(frame) => assert_eq!(usize::from(frame.depth.units()[0] & 255), index),
            Err(_) => skipped.push(index),
        }
    }
    (skipped, source.warnings().concat())
}

#[test]
fn reading_goes_on_after_a_damaged_stretch_and_counts_what_it_held() {
    let plain = mcap::WriteOptions::new;
    let unindexed =
        || plain().emit_message_indexes(false).emit_summary_records(false).emit_summary_offsets(false);
    let kinds = [plain(), unindexed(), unindexed().use_chunks(false), plain().calculate_chunk_crcs(false)];
    for (kind, options) in kinds.into_iter().enumerate() {
        let (bytes, starts) = twenty_frames(options);
        for filling in [0, 0x33, 0xff] {
            let mut bytes = bytes.clone();
            bytes[starts[7] + 100..starts[10] + 100].fill(filling);
            let (skipped, warnings) = skipped(&bytes);
            assert_eq!(skipped, [7, 8, 9, 10], "kind {kind}, filled with {filling}");
            assert_contains(&warnings, "is damaged from byte");
        }
    }
}

#[test]
fn a_file_that_is_only_cut_off_skips_nothing() {
    let (bytes, starts) = twenty_frames(mcap::WriteOptions::new());
    let (skipped, warnings) = skipped(&bytes[..starts[12]]);
    assert_eq!(skipped, [0; 0]);
    assert_contains(&warnings, "cut off");
}

#[test]
fn the_checksums_of_the_data_and_the_summary_are_checked() {
    let (mut bytes, starts) = twenty_frames(mcap::WriteOptions::new().use_chunks(false));
    assert_eq!(skipped(&bytes).1, "");
    bytes[starts[4] + 50] ^= 1;
    assert_contains(&skipped(&bytes).1, "the checksum of its data is wrong");

    let (mut bytes, _) = twenty_frames(mcap::WriteOptions::new());
    let name_in_summary = bytes.windows(12).rposition(|run| run == b"/depth/image").unwrap();
    bytes[name_in_summary + 1] ^= 1;
    let (skipped, warnings) = skipped(&bytes);
    assert_eq!(skipped, [0; 0]);
    assert_contains(&warnings, "the checksum of its summary is wrong");
}

#[test]
fn frames_whose_colour_is_damaged_are_counted_once() {
    let mut bag = TestBag::new().camera("/depth/image", "16UC1", RECORDED_S);
    bag.images("/rgb/image", "rgb8", [(10, 10), (11, 11)]);
    bag.images("/rgb/image", "nonsense", [(12, 12)]);
    let file = bag.file();
    let source = open(file.path(), &[]);
    for _ in 0..2 {
        assert_eq!(source.frames().unwrap().count(), 3);
        assert_eq!(source.damaged_colour(), 1);
    }
}
