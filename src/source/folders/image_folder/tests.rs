mod calibrations;
mod listed;
mod named;
mod property;

use std::path::Path;

use crate::geometry::Image;
use crate::source::contents::Contents;
use crate::source::folders::files_of;
use crate::source::formats;
use crate::source::tests::{assert_contains, assert_near, numbers, open, refusal};
use crate::testing::{colour_png, depth_png, png, put, settings};
use crate::{Frame, Result};

const SIZE: [usize; 2] = [64, 48];
const CAMERA: [f64; 4] = [50.0, 51.0, 31.5, 23.25];
const MATRIX: &str = "50 0 31.5\n0 51 23.25\n0 0 1\n";

/// Every pixel of depth image `number` is 1000 + `number`.
fn depth(number: usize) -> Vec<u8> {
    depth_png(&Image { size: SIZE, pixels: vec![1000 + number as u16; 64 * 48] })
}

/// Every pixel of colour image `number` has that much red.
fn colour(number: usize) -> Vec<u8> {
    colour_png(&Image { size: SIZE, pixels: vec![[number as u8, 5, 6]; 64 * 48] })
}

fn numbered(
    numbers: &[usize],
    depth_name: impl Fn(usize) -> String,
    colour_name: impl Fn(usize) -> String,
) -> tempfile::TempDir {
    let folder = tempfile::Builder::new().prefix("scène 1 ").tempdir().unwrap();
    for &number in numbers {
        put(folder.path(), &depth_name(number), depth(number));
        put(folder.path(), &colour_name(number), colour(number));
    }
    folder
}

fn open3d(numbers: &[usize]) -> tempfile::TempDir {
    let folder = numbered(numbers, |n| format!("depth/{n:06}.png"), |n| format!("color/{n:06}.png"));
    let json = r#"{"width": 64, "height": 48, "intrinsic_matrix": [50, 0, 0, 0, 51, 0, 31.5, 23.25, 1]}"#;
    put(folder.path(), "camera_intrinsic.json", json);
    folder
}

fn frames(path: &Path, assignments: &[&str]) -> Vec<Result<Frame>> {
    open(path, assignments).frames().unwrap().collect()
}

/// A frame's stamp, and the numbers of the images that it was made of.
#[derive(Debug, PartialEq)]
struct Played {
    stamp_ms: i64,
    depth: u16,
    colour: Option<u8>,
}

fn at(stamp_ms: i64, depth: u16, colour: Option<u8>) -> Played {
    Played { stamp_ms, depth, colour }
}

/// Plays the frames that can be read.
fn played(path: &Path, assignments: &[&str]) -> Vec<Played> {
    let summary = |frame: Frame| Played {
        stamp_ms: (frame.stamp_s * 1e3).round() as i64,
        depth: frame.depth.units()[0] - 1000,
        colour: frame.colour.map(|colour| colour.image.pixels[0][0]),
    };
    frames(path, assignments).into_iter().flatten().map(summary).collect()
}

fn intrinsics(path: &Path, assignments: &[&str]) -> [f64; 4] {
    numbers(&frames(path, assignments).remove(0).unwrap().calibration.depth)
}

/// The result is rounded to a tenth.
fn units_per_metre(path: &Path, assignments: &[&str]) -> f64 {
    let unit_m = frames(path, assignments).remove(0).unwrap().calibration.depth_unit_m;
    (10.0 / unit_m).round() / 10.0
}

/// What the reader says about a folder, before its frames are looked at.
fn contents(path: &Path) -> Contents {
    formats::open(path, &settings().source).unwrap()
}

/// Returns what `count` frames give when they are `step_ms` apart and each has its own colour.
fn steady(count: usize, step_ms: f64) -> Vec<Played> {
    (0..count).map(|n| at((n as f64 * step_ms).round() as i64, n as u16, Some(n as u8))).collect()
}

/// Compares frames with their stamps counted from the first, and allows those a millisecond of rounding.
#[track_caller]
fn assert_plays(path: &Path, expected: &[Played], case: &str) {
    let mut frames = played(path, &["source.find_colour_camera=false"]);
    let first_ms = frames.first().map_or(0, |frame| frame.stamp_ms);
    for (frame, expected) in frames.iter_mut().zip(expected) {
        frame.stamp_ms -= first_ms;
        if frame.stamp_ms.abs_diff(expected.stamp_ms) <= 1 {
            frame.stamp_ms = expected.stamp_ms;
        }
    }
    assert_eq!(frames, expected, "{case}");
}

#[test]
fn tum_lists_pair_by_time_however_they_were_saved() {
    let folder = numbered(&[0, 1, 2], |n| format!("depth/d {n}.PNG"), |n| format!("rgb/{n}.png"));
    let lists = [
        ("# depth\n5.000 depth/d 0.PNG\n5.033 depth/d 1.PNG\n5.500 depth/d 2.PNG\n", "50 51 31.5 23.25"),
        (
            "\u{feff}# depth\r\n\r\n5.5\tdepth\\d 2.png \r\n 5.0,\"./Depth/d 0.png\"\r\n5.033;depth/d 1.PNG",
            "\u{feff}# fx fy cx cy\r\n50,\t51, 31.5, 23.25\r\n",
        ),
    ];
    for (list, camera) in lists {
        put(folder.path(), "depth.txt", list);
        put(folder.path(), "rgb.txt", "4.9 rgb/0.png\n5.012 rgb/1.png\n5.045 rgb/2.png\n");
        put(folder.path(), "calibration.txt", camera);
        assert_eq!(
            played(folder.path(), &[]),
            [at(5000, 0, Some(1)), at(5033, 1, Some(2)), at(5500, 2, None)]
        );
        assert_eq!(intrinsics(folder.path(), &[]), CAMERA);
        assert_eq!(units_per_metre(folder.path(), &[]), 5000.0);
    }
    put(folder.path(), "depth.txt", "5.0 depth/a.png\n5.033\n5.066 depth/c.png\n");
    assert_contains(&refusal(folder.path(), &[]), "depth.txt: line 2");
}

#[test]
fn seven_scenes_and_open3d_folders_are_stamped_by_position_and_paired_by_number() {
    let scenes =
        numbered(&[2, 9, 10], |n| format!("frame-{n}.depth.PNG"), |n| format!("frame-{n}.color.png"));
    put(scenes.path(), "camera-intrinsics.txt", MATRIX);
    for stray in ["._frame-2.depth.png", ".DS_Store", "Thumbs.db", "frame-2.pose.txt"] {
        put(scenes.path(), stray, "junk");
    }
    let open3d = open3d(&[2, 9, 10]);
    for (folder, ninth) in [(&scenes, "frame-9.color.png"), (&open3d, "color/000009.png")] {
        std::fs::remove_file(folder.path().join(ninth)).unwrap();
        assert_eq!(
            played(folder.path(), &["source.max_colour_gap_s=0.02"]),
            [at(0, 2, Some(2)), at(33, 9, None), at(67, 10, Some(10))]
        );
        assert_eq!(intrinsics(folder.path(), &[]), CAMERA);
        assert_eq!(units_per_metre(folder.path(), &[]), 1000.0);
    }
}

#[test]
fn settings_choose_frames_and_override_the_calibration() {
    let folder = open3d(&[0, 1, 2, 3, 4, 5, 6]);
    let chosen = ["source.stride=2", "source.frames=3", "source.colour=false"];
    assert_eq!(played(folder.path(), &chosen), [at(0, 0, None), at(67, 2, None), at(133, 4, None)]);
    put(folder.path(), "camera_intrinsic.json", "{ broken");
    assert_contains(&refusal(folder.path(), &[]), "camera_intrinsic.json: this is not valid JSON");
    let given = ["source.intrinsics=60,60,32,24", "source.depth_scale=4000"];
    assert_eq!(intrinsics(folder.path(), &given), [60.0, 60.0, 32.0, 24.0]);
    assert_eq!(units_per_metre(folder.path(), &given), 4000.0);
}

#[test]
fn a_bad_image_is_named_and_costs_one_frame() {
    let folder = open3d(&[0, 1, 2, 3, 4, 5]);
    let grey = |size: [usize; 2], bits| {
        png(size, png::ColorType::Grayscale, bits, &vec![9; size[0] * size[1] * bits as usize / 8])
    };
    put(folder.path(), "depth/000000.png", grey([32, 24], png::BitDepth::Sixteen));
    put(folder.path(), "depth/000002.png", &depth(2)[..60]);
    put(folder.path(), "depth/000003.png", grey(SIZE, png::BitDepth::Eight));
    put(folder.path(), "color/000004.png", "");
    let errors: Vec<String> =
        frames(folder.path(), &[]).into_iter().filter_map(|frame| Some(frame.err()?.to_string())).collect();
    assert_eq!(errors.len(), 3, "{errors:?}");
    assert_contains(&errors[0], "000000.png: the depth image is 32x24");
    assert_contains(&errors[1], "000002.png: the image is damaged");
    assert_contains(&errors[1], "Copy it again");
    assert_contains(&errors[2], "000003.png: this image is 8-bit");
    assert_contains(&errors[2], "16-bit");
    assert_eq!(played(folder.path(), &[]), [at(33, 1, Some(1)), at(133, 4, None), at(167, 5, Some(5))]);
}

#[test]
fn an_unusable_folder_names_the_file_and_the_remedy() {
    let folder = numbered(&[0], |n| format!("depth/{n}.png"), |n| format!("rgb/{n}.png"));
    let message = refusal(folder.path(), &[]);
    assert_contains(&message, "camera_intrinsic.json");
    assert_contains(&message, "--intrinsics");
    put(folder.path(), "intrinsics.txt", "1400 1400 960 540");
    assert_contains(&refusal(folder.path(), &[]), "do not fit an image of 64x48");
    put(folder.path(), "depth.txt", "0.5 depth/gone.png");
    let message = refusal(folder.path(), &[]);
    assert_contains(&message, "gone.png");
    assert_contains(&message, "restore the file");
    assert_contains(&refusal(&folder.path().join("rgb"), &[]), "there are no depth images here");
    assert_contains(&refusal(&folder.path().join("nowhere"), &[]), "nowhere");
}

#[test]
fn scannet_and_replica_folders_bring_their_own_calibration() {
    let scannet = numbered(&[0, 1, 10], |n| format!("depth/{n}.png"), |n| format!("color/{n}.jpg"));
    put(scannet.path(), "intrinsic/intrinsic_depth.txt", "50 0 31.5 0\n0 51 23.25 0\n0 0 1 0\n0 0 0 1\n");
    put(scannet.path(), "intrinsic/intrinsic_color.txt", "55 0 30 0\n0 55 24 0\n0 0 1 0\n0 0 0 1\n");
    assert_eq!(intrinsics(scannet.path(), &[]), CAMERA);
    assert_eq!(units_per_metre(scannet.path(), &[]), 1000.0);
    assert_eq!(
        frames(scannet.path(), &[]).remove(2).unwrap().calibration.colour.unwrap().intrinsics.fx,
        55.0
    );

    let replica = numbered(
        &[0, 1],
        |n| format!("room0/results/depth{n:06}.png"),
        |n| format!("room0/results/frame{n:06}.jpg"),
    );
    let json =
        r#"{"camera": {"w": 128, "h": 96, "fx": 100, "fy": 102, "cx": 63.5, "cy": 47, "scale": 6553.5}}"#;
    put(replica.path(), "cam_params.json", json);
    for inside in ["room0", "room0/results"] {
        assert_eq!(intrinsics(&replica.path().join(inside), &[]), CAMERA);
        assert_eq!(units_per_metre(&replica.path().join(inside), &[]), 6553.5);
        assert_eq!(played(&replica.path().join(inside), &[]), [at(0, 0, Some(0)), at(33, 1, Some(1))]);
    }
}

#[test]
fn untouched_downloads_get_their_published_cameras_and_say_so() {
    let tum = numbered(&[1], |n| format!("depth/{n}.5.png"), |n| format!("rgb/{n}.5.png"));
    put(
        tum.path(),
        "depth.txt",
        "# depth maps\n# file: 'rgbd_dataset_freiburg2_desk.bag'\n1.5 depth/1.5.png\n",
    );
    let icl = numbered(&[1, 2], |n| format!("depth/{n}.png"), |n| format!("rgb/{n}.png"));
    put(icl.path(), "associations.txt", "1 rgb/1.png 1 depth/1.png\n2 rgb/2.png 2 depth/2.png\n");
    put(icl.path(), "livingRoom2.gt.freiburg", "");
    let redwood = numbered(
        &[1, 2],
        |n| format!("depth/{n:07}-{:012}.png", n * 33_000),
        |n| format!("rgb/{:07}-{:012}.jpg", n + 1, n * 33_000 + 900),
    );
    // The images are a tenth of the published size.
    for (folder, whose, fy, units) in [
        (&tum, "freiburg2", 52.1, 5000.0),
        (&icl, "ICL-NUIM", 48.0, 5000.0),
        (&redwood, "Redwood", 52.5, 1000.0),
    ] {
        let [_, found_fy, _, _] = intrinsics(folder.path(), &[]);
        assert_near(found_fy, fy, 1e-9);
        assert_eq!(units_per_metre(folder.path(), &[]), units, "{whose}");
        assert_contains(&open(folder.path(), &[]).notes()[0], whose);
    }
    assert_eq!(played(icl.path(), &[]), [at(0, 1, Some(1)), at(33, 2, Some(2))]);
    assert_eq!(played(redwood.path(), &[]), [at(33, 1, Some(1)), at(66, 2, Some(2))]);
}

#[test]
fn an_assumed_unit_that_makes_the_scene_implausible_is_questioned() {
    let is_questioned = |folder: &Path, assignments: &[&str]| {
        open(folder, assignments).warnings().iter().any(|note| note.contains("--depth-scale"))
    };
    let near = open3d(&[0]);
    let far = open3d(&[5000]);
    assert!(!is_questioned(near.path(), &[]));
    assert!(is_questioned(far.path(), &[]));
    assert!(!is_questioned(far.path(), &["source.depth_scale=1000"]));
}

#[test]
fn a_calibration_for_images_of_another_shape_is_refused() {
    let folder = open3d(&[0]);
    let json = r#"{"width": 64, "height": 36, "fx": 50, "fy": 50, "cx": 31.5, "cy": 17.5}"#;
    put(folder.path(), "camera_intrinsic.json", json);
    assert_contains(&refusal(folder.path(), &[]), "the calibration is for 64x36 images, but they are 64x48");
}

#[test]
fn the_true_position_is_read_from_the_pose_beside_each_image() {
    let folder = numbered(&[0, 1], |n| format!("frame-{n}.depth.png"), |n| format!("frame-{n}.color.png"));
    put(folder.path(), "camera-intrinsics.txt", MATRIX);
    put(folder.path(), "frame-1.pose.txt", "1 0 0 4\n0 1 0 5\n0 0 1 6\n0 0 0 1\n");
    let truth = open(folder.path(), &[]).truth();
    assert_eq!(truth.at(0.0), None);
    assert_eq!(truth.at(1.0 / 30.0), Some([4.0, 5.0, 6.0].into()));
}

fn put_recording(root: &Path, below: &str) {
    for number in 0..2 {
        put(root, &format!("{below}/depth/{number}.png"), depth(number));
        put(root, &format!("{below}/rgb/{number}.png"), colour(number));
    }
}

#[test]
fn one_recording_below_a_folder_is_opened_and_several_are_named() {
    for below in ["depth_scan", "download/scan"] {
        let folder = tempfile::tempdir().unwrap();
        put_recording(folder.path(), below);
        put(folder.path(), "my_camera.yaml", "K: [50, 0, 31.5, 0, 51, 23.25, 0, 0, 1]");
        put(folder.path(), &format!("{below}/groundtruth.txt"), "0,4,5,6,0,0,0,1");
        assert_plays(folder.path(), &steady(2, 33.3), below);
        assert_contains(&contents(folder.path()).notes[0], below);
        assert_eq!(open(folder.path(), &[]).truth().at(0.0), Some([4.0, 5.0, 6.0].into()));

        put_recording(folder.path(), "other");
        let message = refusal(folder.path(), &[]);
        assert_contains(&message, below);
        assert_contains(&message, "other");
    }
}

#[test]
fn the_files_of_a_recording_are_those_that_it_is_made_of() {
    let folder = tempfile::tempdir().unwrap();
    put_recording(folder.path(), "scan");
    let scan = folder.path().join("scan");
    put(&scan, "lens.yaml", "K: [50, 0, 31.5, 0, 51, 23.25, 0, 0, 1]");
    for name in ["groundtruth.txt", "model.png", "model.ply", "report.json", "trajectory.txt"] {
        put(&scan, name, "{}");
    }
    let names = ["depth/0.png", "depth/1.png", "groundtruth.txt", "lens.yaml", "rgb/0.png", "rgb/1.png"];
    assert_eq!(files_of(&scan), names.map(|name| scan.join(name)));
    assert!(files_of(folder.path()).is_empty());
}
