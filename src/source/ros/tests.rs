use super::*;
use crate::testing::{config, data, fixture, pose_error, put};
use crate::{Frame, Source};

const FILES: [&str; 6] = [
    "realsense.bag",
    "realsense.db3",
    "ros1_lz4.bag",
    "ros1_bz2.bag",
    "ros2.mcap",
    "ros2_sqlite/ros2_sqlite.db3",
];

fn frames(path: &Path, assignments: &[&str]) -> Vec<Frame> {
    Source::open(path, &config(assignments)).unwrap().frames().unwrap().map(Result::unwrap).collect()
}

fn numbers(camera: &Intrinsics) -> [f64; 4] {
    [camera.fx, camera.fy, camera.cx, camera.cy]
}

fn assert_mounted_as_described(colour: &ColourCamera) {
    let (metres, degrees) =
        pose_error(&colour.colour_from_depth, &Pose::new([0.015, 0.0, 0.0].into(), [0.0, 0.0, 0.1].into()));
    assert!(metres < 1e-6 && degrees < 1e-3, "{colour:?}");
}

#[test]
fn every_writers_file_gives_the_same_frames_twice() {
    for name in FILES.into_iter().chain(["ros2_sqlite"]) {
        let all = frames(&fixture(name), &[]);
        assert_eq!(all.len(), 12, "{name}");
        // NaN, for a missing depth, equals nothing; its text does.
        assert!(format!("{all:?}") == format!("{:?}", frames(&fixture(name), &[])), "{name}");
        let (calibration, colour) = (*all[0].calibration, all[0].calibration.colour.unwrap());
        assert_eq!(
            (numbers(&calibration.depth), calibration.depth_distortion),
            ([60.0, 61.0, 31.5, 23.25], Distortion::None),
            "{name}"
        );
        assert_eq!(
            (numbers(&colour.intrinsics), colour.distortion.in_ros().1[0]),
            ([70.0, 71.0, 40.0, 30.0], 0.125),
            "{name}"
        );
        assert_mounted_as_described(&colour);
        for (i, frame) in all.iter().enumerate() {
            assert!((frame.stamp_s - 100.0 - i as f64 / 30.0).abs() < 1e-6, "{name}: {}", frame.stamp_s);
            assert_eq!(frame.depth_m(0), None);
            assert!(
                (1..64 * 48)
                    .all(|at| (frame.depth_m(at).unwrap() * 1e3 - (1000 + i + at % 64) as f32).abs() < 0.02),
                "{name} {i}"
            );
            assert_eq!(frame.down, name.starts_with("realsense").then(Vector3::y), "{name}");
            if (name, i) == ("ros1_lz4.bag", 5) {
                assert!(frame.colour.is_none());
                continue;
            }
            let colour = frame.colour.as_ref().unwrap();
            assert!((colour.stamp_s - frame.stamp_s - 0.004).abs() < 1e-6, "{name} {i}");
            assert!(
                colour
                    .image
                    .pixels
                    .iter()
                    .enumerate()
                    .all(|(at, rgb)| *rgb == [at % 80, at / 80, i].map(|level| level as u8))
            );
        }
    }
}

#[test]
fn topics_can_be_named_and_a_wrong_name_lists_them() {
    let path = fixture("ros1_lz4.bag");
    assert!(Source::open(&path, &config(&[])).unwrap().notes()[0].contains("--depth-topic"));
    let chosen = [
        "source.depth_topic=cam/aligned_depth_to_color/image_raw",
        "source.colour_topic=/arm/image_raw",
        "source.stride=11",
    ];
    let frame = frames(&path, &chosen).remove(1);
    assert_eq!(
        (frame.depth_m(9), frame.calibration.depth.fx, frame.colour.unwrap().image.pixels[9]),
        (Some(2.0), 70.0, [0; 3])
    );
    let refusal = |assignment| Source::open(&path, &config(&[assignment])).err().unwrap().to_string();
    assert!(
        refusal("source.depth_topic=/nope")
            .contains("no image topic /nope. Its image topics are: /arm/image_raw, ")
    );
    assert!(refusal("source.depth_topic=/arm/image_raw").contains("\"rgb8\" is not supported"));
}

#[test]
fn a_cut_off_file_gives_its_whole_frames_and_a_warning() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["ros1_lz4.bag", "ros1_bz2.bag", "realsense.db3"] {
        let (bytes, whole) = (std::fs::read(fixture(name)).unwrap(), frames(&fixture(name), &[]));
        let counts = [70, 80, 90, 97].map(|percent| {
            put(folder.path(), name, &bytes[..bytes.len() * percent / 100]);
            let source = Source::open(folder.path().join(name), &config(&[])).unwrap();
            assert!(
                source.notes().iter().any(|note| note.contains("cut off")),
                "{name} at {percent}%: {:?}",
                source.notes()
            );
            let kept: Vec<Frame> = source.frames().unwrap().flatten().collect();
            assert!(
                kept.iter().zip(&whole).all(|(kept, whole)| kept.depth.bytes() == whole.depth.bytes()),
                "{name}"
            );
            kept.len()
        });
        // The last chunk or page holds up to three frames.
        assert!(counts.is_sorted() && counts[0] >= 4 && counts[3] >= 9, "{name}: {counts:?}");
    }
}

#[test]
fn a_bag_with_no_index_at_all_gives_every_frame() {
    let (bytes, folder) = (std::fs::read(fixture("ros1_lz4.bag")).unwrap(), tempfile::tempdir().unwrap());
    let (mut bare, mut at) = (ros1::MAGIC.to_vec(), ros1::MAGIC.len() as u64);
    while let Ok((record, next)) = ros1::record(&bytes, at) {
        if matches!(record, chunked::Record::Chunk(_)) {
            bare.extend(&bytes[at as usize..next as usize]);
        }
        at = next;
    }
    put(folder.path(), "a.bag.active", bare);
    let path = folder.path().join("a.bag.active");
    assert!(frames(&path, &[]) == frames(&fixture("ros1_lz4.bag"), &[]));
    assert!(Source::open(&path, &config(&[])).unwrap().notes()[0].contains("never closed"));
}

#[test]
fn absurd_sizes_and_other_formats_are_refused_by_name() {
    let folder = tempfile::tempdir().unwrap();
    let huge_chunk =
        [mcap::MAGIC, &[6], &40u64.to_le_bytes(), &[0; 16], &(1u64 << 50).to_le_bytes(), &[0; 16]].concat();
    let cases: [(&str, &[u8], &str); 8] = [
        ("a.mcap", &huge_chunk, "claims 1125899906842624 bytes, past the limit of 512 MiB"),
        ("a.bag", b"#ROSBAG V2.0\n\xff\xff\xff\xff", "past the limit"),
        ("b.bag", b"#ROSBAG V1.2\n", "older than format 2.0"),
        ("c.bag", b"", "empty"),
        ("a.db3", b"SQLite format 3\0 and nothing more", "not a ROS 2 bag"),
        ("a.db3.zstd", b"\x28\xb5\x2f\xfd...", "Unpack it"),
        ("a.oni", b"NI10....", "OpenNI recording, which is not supported"),
        ("a.sens", b"\x04\0\0\0", "the .sens format is not supported"),
    ];
    for (name, bytes, text) in cases {
        put(folder.path(), name, bytes);
        let message = Source::open(folder.path().join(name), &config(&[])).err().unwrap().to_string();
        assert!(message.contains(name) && message.contains(text), "{message}");
    }
    assert!(
        Source::open(folder.path(), &config(&[])).err().unwrap().to_string().contains("several recordings")
    );
}

#[test]
fn damage_anywhere_gives_frames_or_an_error_that_names_the_file() {
    let (folder, mut random) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(13));
    let path = folder.path().join("damaged");
    for name in FILES {
        let whole = std::fs::read(fixture(name)).unwrap();
        for _ in 0..60 {
            let mut bytes = whole.clone();
            for _ in 0..random.usize(1..30) {
                let (at, value) =
                    (random.usize(..bytes.len() - 4), random.choice([0, u32::MAX, 1 << 31, 77]).unwrap());
                bytes[at..at + random.usize(1..5)]
                    .iter_mut()
                    .zip(value.to_le_bytes())
                    .for_each(|(byte, new)| *byte = new);
            }
            std::fs::write(&path, bytes).unwrap();
            let errors: Vec<Error> = match Source::open(&path, &config(&[])) {
                Ok(source) => source.frames().unwrap().filter_map(Result::err).collect(),
                Err(error) => vec![error],
            };
            assert!(
                errors
                    .iter()
                    .all(|error| matches!(error, Error::Input { path: named, .. } if *named == path)),
                "{name}: {errors:?}"
            );
        }
    }
}

#[test]
fn the_sdks_synthetic_samples_decode_exactly() {
    if let Some(path) = data("formats/synthetic_v4.bag") {
        let all = frames(&path, &[]);
        let (calibration, colour) = (*all[0].calibration, all[0].calibration.colour.unwrap());
        assert_eq!(
            (all.len(), calibration.depth_unit_m, numbers(&calibration.depth)),
            (30, 0.00025, [300.0, 301.0, 160.5, 120.25])
        );
        assert_eq!(numbers(&colour.intrinsics), [310.0, 311.0, 161.0, 121.0]);
        assert_mounted_as_described(&colour);
        for (i, frame) in all.iter().enumerate() {
            assert!(
                frame.depth.units().iter().copied().eq((0..320 * 240).map(|at| (4000 + i + at % 320) as u16))
            );
            let expected = (0..320 * 240).map(|at| [at % 320 % 256, at / 320, i].map(|level| level as u8));
            assert!(
                frame.colour.as_ref().unwrap().image.pixels.iter().copied().eq(expected)
                    && frame.down.is_some()
            );
        }
    }
    if let Some(path) = data("formats/synthetic_sdk259.db3") {
        let all = frames(&path, &[]);
        let calibration = *all[0].calibration;
        assert_eq!(
            (all.len(), calibration.depth_unit_m, numbers(&calibration.depth)),
            (10, 0.001, [300.0, 300.0, 160.0, 120.0])
        );
        assert!((1000..).zip(&all).all(|(units, frame)| frame.depth.units() == vec![units; 320 * 240]));
    }
}

#[test]
fn a_region_of_interest_moves_the_principal_point() {
    let words = |words: &[u32]| words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<u8>>();
    let mut matrices = [0f64; 30];
    matrices[..6].copy_from_slice(&[500.0, 0.0, 320.0, 0.0, 500.0, 240.0]);
    // A header with no frame, the size, no model or distortion; the matrices; binning and the region.
    let bytes = [
        words(&[0, 0, 0, 0, 480, 640, 0, 0]),
        bytemuck::cast_slice(&matrices).to_vec(),
        words(&[0, 0, 100, 40, 240, 320]),
        vec![0],
    ];
    let info = messages::Message::new(messages::Wire::Ros1, bytes.concat()).unwrap().camera_info().unwrap();
    assert_eq!((info.size, info.raw), ([320, 240], [500.0, 500.0, 220.0, 200.0]));
}
