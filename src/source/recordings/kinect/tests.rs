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

/// Makes four frames in NFOV 2x2 binned mode with a small NV12 colour track, as a killed recorder leaves them.
fn recording() -> Vec<u8> {
    let json = format!(
        r#"{{"CalibrationInformation": {{"Cameras": [{}, {}]}}}}"#,
        camera_json("D0", [1024, 1024]),
        camera_json("PV0", [4096, 3072])
    );
    let tracks = [track(1, "COLOR", b"NV12", [64, 36]), track(2, "DEPTH", b"b16g", [320, 288])];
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
