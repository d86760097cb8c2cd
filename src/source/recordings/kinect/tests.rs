use super::matroska::id;
use super::*;
use crate::Source;
use crate::geometry::Intrinsics;
use crate::source::tests::{self, assert_contains, assert_near, frames};
use crate::testing::{config, data, put};

const EBML_HEADER: u64 = 0x1a45_dfa3;
/// A writer leaves this as the size of an element that it has not finished.
const UNKNOWN_SIZE: u64 = (1 << 56) - 1;

/// Encodes an element's id, and its size in eight bytes.
fn element_head(id: u64, size: u64) -> Vec<u8> {
    [&id.to_be_bytes()[id.leading_zeros() as usize / 8..], &(size | 1 << 56).to_be_bytes()].concat()
}

fn element(id: u64, body: &[u8]) -> Vec<u8> {
    [&element_head(id, body.len() as u64), body].concat()
}

fn track(number: u8, name: &str, code: &[u8], [width, height]: [u16; 2]) -> Vec<u8> {
    let size =
        [element(id::PIXEL_WIDTH, &width.to_be_bytes()), element(id::PIXEL_HEIGHT, &height.to_be_bytes())];
    let fields = [
        element(id::TRACK_NUMBER, &[number]),
        element(id::TRACK_NAME, name.as_bytes()),
        element(id::CODEC_PRIVATE, &[&[0; 16], code].concat()),
        element(id::VIDEO, &size.concat()),
    ];
    element(id::TRACK_ENTRY, &fields.concat())
}

fn camera_json(place: &str, [width, height]: [u32; 2]) -> String {
    format!(
        r#"{{"Location": "CALIBRATION_CameraLocation{place}", "SensorWidth": {width}, "SensorHeight": {height},
            "Intrinsics": {{"ModelType": "BrownConrady", "ModelParameters": [0.5, 0.5, 0.5, 0.625, 1, 2, 3, 4, 5, 6, 0, 0, 0.002, 0.001]}},
            "Rt": {{"Rotation": [0, -1, 0, 1, 0, 0, 0, 0, 1], "Translation": [-0.032, 0, 0]}}}}"#
    )
}

/// The gyro is turned about z against the depth camera, and the accelerometer about x.
const INERTIAL_JSON: &str = r#"[
    {"SensorType": "CALIBRATION_InertialSensorType_Gyro",
     "Rt": {"Rotation": [0, -1, 0, 1, 0, 0, 0, 0, 1], "Translation": [0, 0, 0]}},
    {"SensorType": "CALIBRATION_InertialSensorType_Accelerometer",
     "Rt": {"Rotation": [1, 0, 0, 0, 0, -1, 0, 1, 0], "Translation": [0, 0, 0]}}]"#;

/// Makes four frames in NFOV 2x2 binned mode with a small NV12 colour track, as a killed recorder leaves them.
fn recording() -> Vec<u8> {
    let json = format!(
        r#"{{"CalibrationInformation": {{"Cameras": [{}, {}], "InertialSensors": {INERTIAL_JSON}}}}}"#,
        camera_json("D0", [1024, 1024]),
        camera_json("PV0", [4096, 3072])
    );
    let tracks = [
        track(1, "COLOR", b"NV12", [64, 36]),
        track(2, "DEPTH", b"b16g", [320, 288]),
        track(3, "IMU", b"", [0, 0]),
    ];
    let attachment = [element(id::FILE_NAME, b"calibration.json"), element(id::FILE_DATA, json.as_bytes())];
    let mut file = element(EBML_HEADER, b"");
    file.extend(element_head(id::SEGMENT, UNKNOWN_SIZE));
    file.extend(element(id::INFO, &element(id::TIMESTAMP_SCALE, &1000u16.to_be_bytes())));
    file.extend(element(id::TRACKS, &tracks.concat()));
    file.extend(element(id::ATTACHMENTS, &element(id::ATTACHED_FILE, &attachment.concat())));
    for index in 0..4u16 {
        // A block starts with its track's number, two bytes of time after its cluster's, and flags.
        let colour = [&[0x81, 0, 0, 0], &[128; 64 * 54][..]].concat();
        let depth = [&[0x82, 0, 200, 0], &(1500 + index).to_be_bytes().repeat(320 * 288)[..]].concat();
        file.extend(element_head(id::CLUSTER, UNKNOWN_SIZE));
        file.extend(element(id::CLUSTER_TIMESTAMP, &(33_333 * u32::from(index)).to_be_bytes()));
        file.extend(element(id::BLOCK_GROUP, &element(id::BLOCK, &colour)));
        file.extend(element(id::SIMPLE_BLOCK, &depth));
    }
    file
}

#[test]
fn an_unclosed_cut_off_recording_gives_its_whole_frames_and_calibration() {
    let folder = tempfile::tempdir().unwrap();
    let bytes = recording();
    put(folder.path(), "a.mkv", &bytes[..bytes.len() - 1000]);
    let path = folder.path().join("a.mkv");
    assert_contains(&tests::open(&path, &[]).notes()[0], "cut off");
    let frames = frames(&path, &[]);
    let stamps_us: Vec<f64> = frames.iter().map(|frame| (frame.stamp_s * 1e6).round()).collect();
    assert_eq!(stamps_us, [200.0, 33533.0, 66866.0]);
    for (units, frame) in (1500..).zip(&frames) {
        assert_eq!(frame.depth.units()[99], units);
        assert_eq!(frame.colour.as_ref().unwrap().image.pixels[9], [130; 3]);
    }

    let calibration = *frames[0].calibration;
    assert_eq!(calibration.depth, Intrinsics::new([320, 288], [256.0, 320.0, 159.5, 165.5]));
    assert_eq!(calibration.depth_distortion, Distortion::Brown([1.0, 2.0, 0.001, 0.002, 3.0, 4.0, 5.0, 6.0]));
    let colour = calibration.colour.unwrap();
    assert_eq!(colour.intrinsics, Intrinsics::new([64, 36], [32.0, 30.0, 31.5, 17.5]));
    let moved = colour.colour_from_depth.transform_point(&[1.0, 0.0, 0.0].into()).coords;
    assert!((moved - Vector3::new(-0.032, 1.0, 0.0)).norm() < 1e-9, "{moved:?}");
}

#[test]
fn damaged_headers_give_frames_or_an_error_that_names_the_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.mkv");
    let whole = recording();
    let mut random = fastrand::Rng::with_seed(14);
    for _ in 0..300 {
        let mut bytes = whole[..200_000].to_vec();
        for _ in 0..3 {
            bytes[random.usize(4..1200)] = random.u8(..);
        }
        std::fs::write(&path, bytes).unwrap();
        let read =
            Source::open(&path, &config(&[])).and_then(|source| source.frames()?.collect::<Result<Vec<_>>>());
        if let Err(error) = read {
            assert!(matches!(&error, Error::Input { path: named, .. } if *named == path), "{error:?}");
        }
    }
}

#[test]
fn the_real_sample_has_its_factory_calibration_and_gravity() {
    let Some(path) = data("formats/azure_kinect.mkv") else { return };
    let source = tests::open(&path, &[]);
    assert_eq!(source.notes(), [""; 0]);
    let frame = source.frames().unwrap().next().unwrap().unwrap();
    let depth = frame.calibration.depth;
    assert_eq!(depth.size(), [640, 576]);
    assert_near(depth.fx, 504.61, 0.01);
    assert_near(depth.cx, 332.78, 0.01);
    assert_near(frame.calibration.colour.unwrap().intrinsics.cy, 365.85, 0.01);
    assert_eq!(frame.colour.unwrap().image.size, [1280, 720]);
    assert!(frame.down.unwrap().y > 0.8, "{:?}", frame.down);
    assert_eq!(frame.sensor, SensorKind::TimeOfFlight);
    // Its only IMU sample is at the file's start, when the device's clock had run for 0.336 s.
    let streams = open(&path, &config(&[]).settings.source).unwrap().streams;
    let imu = streams.imu_between(0, -1.0, 1.0).unwrap();
    assert_eq!(imu.rates[0].stamp_s, 0.0);
    assert_near(imu.rates[0].value.norm(), 0.00641, 1e-5);
}

/// Makes an IMU block of `count` samples a millisecond apart. The gyro reads the milliseconds since the file's start.
fn imu_block(first_ms: u16, count: u8) -> Vec<u8> {
    const DEVICE_START_NS: u64 = 7_000_000_000;
    // These flags say that the block has one frame, or several of one size, whose number follows.
    let mut block = if count == 1 { vec![0x83, 0, 0, 0] } else { vec![0x83, 0, 0, 4, count - 1] };
    for time_ms in first_ms..first_ms + u16::from(count) {
        for value in [[0.0, 0.0, -9.81], [0.0, f32::from(time_ms), 0.0]] {
            block.extend((DEVICE_START_NS + 1_000_000 * u64::from(time_ms)).to_le_bytes());
            block.extend(value.map(f32::to_le_bytes).as_flattened());
        }
    }
    let time = element(id::CLUSTER_TIMESTAMP, &(1000 * u32::from(first_ms)).to_be_bytes());
    element(id::CLUSTER, &[time, element(id::BLOCK_GROUP, &element(id::BLOCK, &block))].concat())
}

#[test]
fn every_imu_sample_comes_in_the_cameras_axes_however_the_blocks_are_cut() {
    let folder = tempfile::tempdir().unwrap();
    let mut random = fastrand::Rng::with_seed(16);
    for _ in 0..5 {
        let mut bytes = recording();
        let mut first_ms = 0;
        while first_ms < 200 {
            let count = random.choice([1, 2, 8, 53]).unwrap();
            bytes.extend(imu_block(first_ms, count));
            first_ms += u16::from(count);
        }
        put(folder.path(), "a.mkv", bytes);
        let frame = frames(&folder.path().join("a.mkv"), &["source.stride=3"]).remove(1);
        assert_near((frame.down.unwrap() - Vector3::y()).norm(), 0.0, 1e-6);
        let rates = frame.imu.unwrap().between(0.0005, 0.1005).rates;
        assert_eq!(rates.len(), 100);
        for reading in rates {
            assert_near((reading.value - Vector3::x() * 1e3 * reading.stamp_s).norm(), 0.0, 1e-4);
        }
    }
}

/// Makes the same recording with eight clusters that have sizes and checksums, and also returns where each starts.
fn checksummed_recording() -> (Vec<u8>, Vec<usize>) {
    let mut file = recording();
    let first_cluster = file.windows(4).position(|run| run == &id::CLUSTER.to_be_bytes()[4..]).unwrap();
    file.truncate(first_cluster);
    let mut starts = Vec::new();
    for index in 0..8u16 {
        let depth = [&[0x82, 0, 0, 0], &(1500 + index).to_be_bytes().repeat(320 * 288)[..]].concat();
        let time = element(id::CLUSTER_TIMESTAMP, &(33_333 * u32::from(index)).to_be_bytes());
        let body = [time, element(id::SIMPLE_BLOCK, &depth)].concat();
        let sum = element(id::CRC_32, &crc32fast::hash(&body).to_le_bytes());
        starts.push(file.len());
        file.extend(element(id::CLUSTER, &[sum, body].concat()));
    }
    (file, starts)
}

#[test]
fn a_wrong_checksum_or_a_damaged_stretch_costs_only_its_own_frames() {
    let folder = tempfile::tempdir().unwrap();
    let (whole, starts) = checksummed_recording();
    let one_pixel = starts[2] + 999..starts[2] + 1000;
    let stretch = starts[2] + 999..starts[4] + 999;
    for (damaged, lost) in [(one_pixel, 2..=2), (stretch, 2..=4)] {
        for filling in [0, 0x99] {
            let mut bytes = whole.clone();
            bytes[damaged.clone()].fill(filling);
            put(folder.path(), "a.mkv", bytes);
            let played = tests::open(&folder.path().join("a.mkv"), &[]).frames().unwrap();
            let found: Vec<_> = played.map(|frame| Some(frame.ok()?.depth.units()[0])).collect();
            let expected: Vec<_> =
                (0..8).map(|index| (!lost.contains(&index)).then_some(1500 + index)).collect();
            assert_eq!(found, expected, "{damaged:?} filled with {filling}");
        }
    }
}

#[test]
fn damaged_imu_blocks_give_only_finite_readings_in_order() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.mkv");
    let images = recording();
    let mut random = fastrand::Rng::with_seed(18);
    let mut count = 0;
    for _ in 0..100 {
        let mut blocks = [imu_block(0, 8), imu_block(8, 1), imu_block(9, 8)].concat();
        for _ in 0..8 {
            let at = random.usize(..blocks.len());
            blocks[at] = random.choice([0, 0x7f, 0xc0, 0xff]).unwrap();
        }
        std::fs::write(&path, [&images[..], &blocks].concat()).unwrap();
        let streams = open(&path, &config(&[]).settings.source).unwrap().streams;
        let rates = streams.imu_between(0, -1.0, 1.0).unwrap_or_default().rates;
        assert!(rates.is_sorted_by_key(|reading| reading.stamp_s), "{rates:?}");
        assert!(rates.iter().all(|reading| reading.value.norm().is_finite()), "{rates:?}");
        count += rates.len();
    }
    assert!(count > 500, "only {count} readings were left");
}
