//! The tests that every container of ROS messages has to pass. Each fixture holds the same twelve frames.

use std::path::Path;

use nalgebra::Vector3;

use crate::geometry::{ColourCamera, Distortion, Pose};
use crate::source::tests::{assert_contains, assert_near, frames, numbers, open, refusal};
use crate::testing::{config, data, fixture, pose_error, put};
use crate::{Error, Frame, Source};

const FILES: [&str; 6] = [
    "realsense.bag",
    "realsense.db3",
    "ros1_lz4.bag",
    "ros1_bz2.bag",
    "ros2.mcap",
    "ros2_sqlite/ros2_sqlite.db3",
];

fn assert_mounted_as_described(colour: &ColourCamera) {
    let described = Pose::new([0.015, 0.0, 0.0].into(), [0.0, 0.0, 0.1].into());
    let (metres, degrees) = pose_error(&colour.colour_from_depth, &described);
    assert!(metres < 1e-6, "{metres} m off: {colour:?}");
    assert!(degrees < 1e-3, "{degrees} degrees off: {colour:?}");
}

fn assert_is_frame_of_fixture(frame: &Frame, name: &str, index: usize) {
    let stamp_error_s = frame.stamp_s - 100.0 - index as f64 / 30.0;
    assert!(stamp_error_s.abs() < 1e-6, "{name} {index}: {} s", frame.stamp_s);
    assert_eq!(frame.depth_m(0), None, "{name} {index}");
    for at in 1..64 * 48 {
        let depth_mm = frame.depth_m(at).unwrap() * 1e3;
        let expected_mm = (1000 + index + at % 64) as f32;
        assert!((depth_mm - expected_mm).abs() < 0.02, "{name} {index}: pixel {at} is {depth_mm} mm");
    }
    let down = if name.starts_with("realsense") { Some(Vector3::y()) } else { None };
    assert_eq!(frame.down, down, "{name} {index}");
    // This bag was written with one colour image missing.
    if name == "ros1_lz4.bag" && index == 5 {
        assert!(frame.colour.is_none());
        return;
    }
    let colour = frame.colour.as_ref().unwrap();
    let delay_s = colour.stamp_s - frame.stamp_s;
    assert!((delay_s - 0.004).abs() < 1e-6, "{name} {index}: colour is {delay_s} s later");
    for (at, rgb) in colour.image.pixels.iter().enumerate() {
        assert_eq!(*rgb, [at % 80, at / 80, index].map(|level| level as u8), "{name} {index}");
    }
}

#[test]
fn every_writers_file_gives_the_same_frames_twice() {
    for name in FILES.into_iter().chain(["ros2_sqlite"]) {
        let all = frames(&fixture(name), &[]);
        assert_eq!(all.len(), 12, "{name}");
        // The frames are compared as text, since the NaN of a missing depth equals nothing.
        assert!(format!("{all:?}") == format!("{:?}", frames(&fixture(name), &[])), "{name}");
        let calibration = *all[0].calibration;
        assert_eq!(numbers(&calibration.depth), [60.0, 61.0, 31.5, 23.25], "{name}");
        assert_eq!(calibration.depth_distortion, Distortion::None, "{name}");
        let colour = calibration.colour.unwrap();
        assert_eq!(numbers(&colour.intrinsics), [70.0, 71.0, 40.0, 30.0], "{name}");
        let (_, coefficients) = colour.distortion.in_ros();
        assert_eq!(coefficients[0], 0.125, "{name}");
        assert_mounted_as_described(&colour);
        for (index, frame) in all.iter().enumerate() {
            assert_is_frame_of_fixture(frame, name, index);
        }
    }
}

#[test]
fn topics_can_be_named_and_a_wrong_name_lists_them() {
    let path = fixture("ros1_lz4.bag");
    assert_contains(&open(&path, &[]).notes()[0], "--depth-topic");
    let chosen = [
        "source.depth_topic=cam/aligned_depth_to_color/image_raw",
        "source.colour_topic=/arm/image_raw",
        "source.stride=11",
    ];
    let frame = frames(&path, &chosen).remove(1);
    assert_eq!(frame.depth_m(9), Some(2.0));
    assert_eq!(frame.calibration.depth.fx, 70.0);
    assert_eq!(frame.colour.unwrap().image.pixels[9], [0; 3]);
    assert_contains(
        &refusal(&path, &["source.depth_topic=/nope"]),
        "no image topic /nope. Its image topics are: /arm/image_raw, ",
    );
    assert_contains(&refusal(&path, &["source.depth_topic=/arm/image_raw"]), "\"rgb8\" is not supported");
}

#[test]
fn a_cut_off_file_gives_its_whole_frames_and_a_warning() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["ros1_lz4.bag", "ros1_bz2.bag", "realsense.db3"] {
        let bytes = std::fs::read(fixture(name)).unwrap();
        let whole = frames(&fixture(name), &[]);
        let mut counts = Vec::new();
        for percent in [70, 80, 90, 97] {
            put(folder.path(), name, &bytes[..bytes.len() * percent / 100]);
            let source = open(&folder.path().join(name), &[]);
            let notes = source.notes();
            assert!(notes.iter().any(|note| note.contains("cut off")), "{name} at {percent}%: {notes:?}");
            let kept: Vec<Frame> = source.frames().unwrap().map(Result::unwrap).collect();
            for (index, (kept, whole)) in kept.iter().zip(&whole).enumerate() {
                assert!(kept.depth.bytes() == whole.depth.bytes(), "{name} at {percent}%: frame {index}");
            }
            counts.push(kept.len());
        }
        assert!(counts.is_sorted(), "{name}: {counts:?}");
        assert!(counts[0] >= 4, "{name}: {counts:?}");
        // The last chunk or page holds up to three frames.
        assert!(counts[3] >= 9, "{name}: {counts:?}");
    }
}

/// Overwrites a few places with up to four bytes of a number that is likely to upset a parser.
fn damage(bytes: &mut [u8], random: &mut fastrand::Rng) {
    for _ in 0..random.usize(1..30) {
        let at = random.usize(..bytes.len() - 4);
        let value = random.choice([0, u32::MAX, 1 << 31, 77]).unwrap();
        let length = random.usize(1..5);
        bytes[at..at + length].copy_from_slice(&value.to_le_bytes()[..length]);
    }
}

fn errors_of(path: &Path) -> Vec<Error> {
    match Source::open(path, &config(&[])) {
        Ok(source) => source.frames().unwrap().filter_map(Result::err).collect(),
        Err(error) => vec![error],
    }
}

#[test]
fn damage_anywhere_gives_frames_or_an_error_that_names_the_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("damaged");
    let mut random = fastrand::Rng::with_seed(13);
    for name in FILES {
        let whole = std::fs::read(fixture(name)).unwrap();
        for _ in 0..60 {
            let mut bytes = whole.clone();
            damage(&mut bytes, &mut random);
            std::fs::write(&path, bytes).unwrap();
            for error in errors_of(&path) {
                assert!(
                    matches!(&error, Error::Input { path: named, .. } if *named == path),
                    "{name}: {error:?}"
                );
            }
        }
    }
}

#[test]
fn the_sdks_synthetic_bag_decodes_exactly() {
    let Some(path) = data("formats/synthetic_v4.bag") else { return };
    let all = frames(&path, &[]);
    assert_eq!(all.len(), 30);
    let calibration = *all[0].calibration;
    assert_eq!(calibration.depth_unit_m, 0.00025);
    assert_eq!(numbers(&calibration.depth), [300.0, 301.0, 160.5, 120.25]);
    let colour = calibration.colour.unwrap();
    assert_eq!(numbers(&colour.intrinsics), [310.0, 311.0, 161.0, 121.0]);
    assert_mounted_as_described(&colour);
    for (index, frame) in all.iter().enumerate() {
        let depth: Vec<u16> = (0..320 * 240).map(|at| (4000 + index + at % 320) as u16).collect();
        assert!(frame.depth.units() == depth, "the depth of frame {index}");
        let colour: Vec<[u8; 3]> =
            (0..320 * 240).map(|at| [at % 320 % 256, at / 320, index].map(|level| level as u8)).collect();
        assert!(frame.colour.as_ref().unwrap().image.pixels == colour, "the colour of frame {index}");
        assert!(frame.down.is_some(), "frame {index}");
    }
}

#[test]
fn the_sdks_synthetic_db3_decodes_exactly() {
    let Some(path) = data("formats/synthetic_sdk259.db3") else { return };
    let all = frames(&path, &[]);
    assert_eq!(all.len(), 10);
    let calibration = *all[0].calibration;
    assert_eq!(calibration.depth_unit_m, 0.001);
    assert_eq!(numbers(&calibration.depth), [300.0, 300.0, 160.0, 120.0]);
    for (units, frame) in (1000..).zip(&all) {
        assert!(frame.depth.units() == vec![units; 320 * 240], "the frame of {units} mm");
    }
}

/// Plays a damaged copy of a file of `whole` frames. Each frame that comes has to be right, and with those that are
/// skipped they have to make up the whole. Returns how many were skipped, and the warnings.
fn skipped_of(bytes: &[u8], whole: &[Frame], case: &str) -> (usize, String) {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(file.path(), bytes).unwrap();
    let source = open(file.path(), &[]);
    let played: Vec<_> = source.frames().unwrap().collect();
    assert_eq!(played.len(), whole.len(), "{case}: {:?}", source.notes());
    for (index, (frame, whole)) in played.iter().zip(whole).enumerate() {
        if let Ok(frame) = frame {
            assert!(frame.depth.bytes() == whole.depth.bytes(), "{case}: frame {index} is wrong");
            assert_near(frame.stamp_s, whole.stamp_s, 1e-6);
        }
    }
    (played.iter().filter(|frame| frame.is_err()).count(), source.warnings().concat())
}

fn places_of(bytes: &[u8], mark: &[u8]) -> Vec<usize> {
    (0..bytes.len()).filter(|&at| bytes[at..].starts_with(mark)).collect()
}

#[test]
fn a_damaged_stretch_costs_only_its_own_frames_and_they_are_counted() {
    for name in ["ros1_lz4.bag", "ros1_bz2.bag"] {
        let whole = frames(&fixture(name), &[]);
        let bytes = std::fs::read(fixture(name)).unwrap();
        let chunks = places_of(&bytes, b"compression=");
        let summary_field = places_of(&bytes, b"index_pos=")[0] + 10;
        let summary_at = u64::from_le_bytes(bytes[summary_field..][..8].try_into().unwrap()) as usize;
        for filling in [0, 0x55, 0xff] {
            for end in [bytes.len(), summary_at] {
                let mut bytes = bytes[..end].to_vec();
                let start = chunks[chunks.len() / 2];
                bytes[start - 60..start + 200].fill(filling);
                let case = format!("{name}, filled with {filling}, {end} bytes");
                let (skipped, warnings) = skipped_of(&bytes, &whole, &case);
                assert!((1..=4).contains(&skipped), "{case}: {skipped} were skipped");
                assert_contains(&warnings, "is damaged from byte");
            }
        }
    }
}

#[test]
fn no_flipped_bit_in_a_compressed_chunk_gives_wrong_depth() {
    for (name, magic) in [("realsense.bag", &b"\x04\x22\x4d\x18"[..]), ("ros1_bz2.bag", b"BZh")] {
        let whole = frames(&fixture(name), &[]);
        let bytes = std::fs::read(fixture(name)).unwrap();
        let chunks = places_of(&bytes, magic);
        let start = chunks[chunks.len() / 2];
        let length = u32::from_le_bytes(bytes[start - 4..start].try_into().unwrap()) as usize;
        // The last bytes of each kind of stream are its checksum, which only reading to the very end checks.
        for at in [start + length - 2, start + length * 9 / 10] {
            let mut bytes = bytes.clone();
            bytes[at] ^= 16;
            let file = tempfile::NamedTempFile::new().unwrap();
            std::fs::write(file.path(), bytes).unwrap();
            let errors = errors_of(file.path());
            assert!((1..=whole.len()).contains(&errors.len()), "{name}, byte {at}: {errors:?}");
            assert_contains(&errors[0].to_string(), "is damaged");
        }
    }
}

#[test]
fn a_damaged_page_of_a_database_costs_only_its_own_frames() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.db3");
    let name = "ros2_sqlite/ros2_sqlite.db3";
    let whole = frames(&fixture(name), &[]);
    let mut bytes = std::fs::read(fixture(name)).unwrap();
    std::fs::write(&path, &bytes).unwrap();
    let pages = "SELECT pageno FROM dbstat WHERE name = 'messages' AND pagetype = 'leaf' ORDER BY path LIMIT 1 OFFSET 1";
    let page: u32 =
        rusqlite::Connection::open(&path).unwrap().query_row(pages, [], |row| row.get(0)).unwrap();
    let page_bytes = usize::from(u16::from_be_bytes([bytes[16], bytes[17]]));
    bytes[(page as usize - 1) * page_bytes..][..page_bytes].fill(0);
    let (skipped, warnings) = skipped_of(&bytes, &whole, name);
    assert!((1..=6).contains(&skipped), "{skipped} were skipped");
    assert_contains(&warnings, "messages cannot be read");
}

#[test]
fn a_damaged_first_chunk_of_the_sdks_bag_costs_two_frames_and_not_the_calibration() {
    let Some(path) = data("formats/synthetic_v4.bag") else { return };
    let mut bytes = std::fs::read(&path).unwrap();
    bytes[257_532] ^= 16;
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(file.path(), bytes).unwrap();
    assert_eq!(errors_of(file.path()).len(), 2);
    assert_contains(&open(file.path(), &[]).warnings()[0], "calibration in a damaged chunk");
}
