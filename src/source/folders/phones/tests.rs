//! Every app's export of the same small recording must give the same frames.

mod real;
mod stray;

use nalgebra::{Point3, Vector3};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::axes;
use crate::Frame;
use crate::geometry::SensorKind;
use crate::source::files_of;
use crate::source::tests::{assert_contains, assert_near, frames, open, refusal};
use crate::testing::recording_files::{
    self as samples, COLOUR, FRAMES, Files, arkit_pose, focal_length, stamp_s,
};
use crate::testing::{pose_error, put, random_pose};

fn written(files: &Files) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    samples::write(folder.path(), files);
    folder
}

fn all_samples() -> [Files; 7] {
    [
        samples::scanner_app(),
        samples::stray(),
        samples::record3d(),
        samples::r3d(),
        samples::polycam(),
        samples::rtabmap(),
        samples::nerfstudio(),
    ]
}

/// What ARKit's camera sees at (x, y, z), the engine's sees at (x, -y, -z).
fn flipped(vector: Vector3<f64>) -> Vector3<f64> {
    Vector3::new(vector.x, -vector.y, -vector.z)
}

#[track_caller]
fn assert_is_the_recording(all: &[Frame]) {
    assert_eq!(all.len(), FRAMES);
    let first_pose = all[0].given_pose.unwrap();
    for (number, frame) in all.iter().enumerate() {
        assert_near(frame.depth_m(5).unwrap().into(), 1.005 + number as f64 / 1000.0, 1e-6);
        assert_near(frame.calibration.depth.cx, 7.5, 1e-9);
        assert_near(frame.calibration.depth.cy, 5.5, 1e-9);

        let pose = frame.given_pose.unwrap();
        let point = Vector3::new(0.3, -0.2, 2.0);
        let seen_from_first = first_pose.inverse() * pose * Point3::from(point);
        let by_arkit = arkit_pose(0).inverse() * arkit_pose(number) * Point3::from(flipped(point));
        assert_near((seen_from_first.coords - flipped(by_arkit.coords)).norm(), 0.0, 1e-6);
        let down = flipped(arkit_pose(number).inverse() * -Vector3::y());
        assert_near((frame.down.unwrap() - down).norm(), 0.0, 1e-6);
        assert_near((pose * down - Vector3::y()).norm(), 0.0, 1e-6);
    }
}

#[test]
fn every_app_gives_the_same_depth_poses_and_gravity() {
    for files in all_samples() {
        println!("{}", files[0].0);
        let folder = written(&files);
        assert_is_the_recording(&frames(folder.path(), &[]));
        assert_eq!(open(folder.path(), &[]).warnings(), [""; 0]);
    }
}

#[test]
fn each_frame_has_its_own_camera_for_depth_and_colour() {
    for files in all_samples().into_iter().filter(|files| *files != samples::stray()) {
        let frame = &frames(written(&files).path(), &[])[2];
        assert_near(frame.calibration.depth.fx, focal_length(2) / 120.0, 1e-9);
        assert_near(frame.calibration.colour.unwrap().intrinsics.fx, focal_length(2) / 60.0, 1e-9);
        assert_near(frame.colour.as_ref().unwrap().image.pixels[0][0].into(), COLOUR[0].into(), 4.0);
    }
}

#[test]
fn times_and_the_three_levels_of_confidence_come_through() {
    for files in
        [samples::scanner_app(), samples::stray(), samples::r3d(), samples::polycam(), samples::rtabmap()]
    {
        let frame = &frames(written(&files).path(), &[])[1];
        assert_eq!(frame.stamp_s, stamp_s(1), "{}", files[0].0);
        assert_eq!(frame.confidence.as_ref().unwrap().pixels[..4], [0, 1, 2, 0], "{}", files[0].0);
    }
}

#[test]
fn a_frame_without_colour_borrows_none_and_large_colour_is_shrunk() {
    let folder = written(&samples::scanner_app());
    let large = samples::jpeg([1920, 1440], COLOUR);
    put(folder.path(), "frame_00000.jpg", &large);
    put(folder.path(), "frame_00002.jpg", &large);
    let all = frames(folder.path(), &[]);
    assert_eq!(all[0].sensor, SensorKind::PhoneLidar);
    assert_eq!(all[0].colour.as_ref().unwrap().image.size, [640, 480]);
    assert_near(all[0].calibration.colour.unwrap().intrinsics.cx, 319.5, 1e-9);
    assert_eq!(all[1].colour, None);
    let photograph = (all[0].photograph.as_ref().unwrap().read)().unwrap();
    assert_eq!(crate::images::decode_colour(&photograph).unwrap().size, [1920, 1440]);
}

#[test]
fn without_poses_gravity_stays_and_the_users_intrinsics_hold() {
    let folder = written(&samples::scanner_app());
    let frame = &frames(folder.path(), &["source.use_poses=none", "source.intrinsics=14,14,7.5,5.5"])[2];
    assert_eq!(frame.given_pose, None);
    assert_eq!(frame.down, frames(folder.path(), &[])[2].down);
    assert_eq!(frame.calibration.depth.fx, 14.0);
}

#[test]
fn a_frame_whose_description_is_damaged_is_kept_without_a_pose() {
    let folder = written(&samples::scanner_app());
    put(folder.path(), "frame_00001.json", "{\"time\": ");
    let all = frames(folder.path(), &[]);
    assert_eq!(all[1].given_pose, None);
    assert_eq!(all[1].stamp_s, stamp_s(1));
    assert_contains(&open(folder.path(), &[]).warnings()[0], "1 of the 3 frames have no pose");
    assert_contains(&open(folder.path(), &[]).warnings()[0], "depth_00001.png");
}

#[test]
fn an_export_with_no_depth_says_so() {
    let mut files = samples::scanner_app();
    files.retain(|(name, _)| !name.starts_with("depth"));
    assert_contains(&refusal(written(&files).path(), &[]), "3D Scanner App export has no depth images");
}

#[test]
fn letter_case_and_a_byte_order_mark_change_nothing() {
    for files in all_samples().into_iter().filter(|files| *files != samples::nerfstudio()) {
        let changed = |(name, bytes): &(String, Vec<u8>)| {
            let mark: &[u8] = if str::from_utf8(bytes).is_ok() { "\u{feff}".as_bytes() } else { b"" };
            (name.to_uppercase(), [mark, bytes].concat())
        };
        let other = written(&files.iter().map(changed).collect());
        assert_eq!(frames(other.path(), &[]), frames(written(&files).path(), &[]), "{}", files[0].0);
    }
}

#[test]
fn an_exports_files_are_known_so_that_no_result_replaces_one() {
    for files in all_samples() {
        let folder = written(&files);
        let known = files_of(folder.path());
        for (name, _) in files.iter().filter(|(name, _)| !name.starts_with("thumb") && name != "icon") {
            assert!(known.contains(&folder.path().join(name)), "{name}");
        }
    }
}

fn r3d_with(change: impl Fn(&mut Value)) -> Vec<Frame> {
    let folder = written(&samples::r3d());
    let mut metadata = samples::record3d_metadata();
    change(&mut metadata);
    put(folder.path(), "metadata", metadata.to_string());
    frames(folder.path(), &[])
}

#[test]
fn an_early_r3d_has_no_depth_size_times_or_gravity() {
    let all = r3d_with(|metadata| {
        metadata
            .as_object_mut()
            .unwrap()
            .retain(|key, _| ["w", "h", "K", "fps", "poses"].contains(&key.as_str()));
        metadata["poses"][0] = json!([0, 0, 0, 1, 0, 0, 0]);
    });
    assert_eq!(all[1].depth.size(), samples::SIZE);
    assert_eq!(all[1].stamp_s, 1.0 / 16.0);
    assert_eq!(all[1].calibration.depth.fx, 12.0);
    assert!(all[1].given_pose.is_some());
    assert_eq!(all[1].down, None);
}

#[test]
fn the_front_camera_has_no_poses() {
    let all = r3d_with(|metadata| {
        metadata["cameraType"] = json!(0);
        metadata["poses"] = json!(vec![[0, 0, 0, 1, 0, 0, 0]; FRAMES]);
    });
    assert_eq!(all[1].given_pose, None);
    assert_eq!(all[1].sensor, SensorKind::StructuredLight);
}

#[test]
fn rtabmaps_numbered_images_take_their_times_from_the_poses() {
    let mut files = samples::rtabmap();
    for (name, _) in &mut files {
        *name = name.replace("map_", "").replace("rgb/", "query/rgb/");
        for frame in 0..FRAMES {
            *name = name.replace(&format!("{:.6}", stamp_s(frame)), &(frame + 1).to_string());
        }
    }
    assert_eq!(frames(written(&files).path(), &[]), frames(written(&samples::rtabmap()).path(), &[]));
}

#[test]
fn a_matrix_and_a_quaternion_give_the_same_pose_and_only_rigid_ones_do() {
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..200 {
        let pose = random_pose(&mut random, 10.0, 3.1);
        let rows = pose.to_homogeneous().transpose();
        let from_rows = axes::from_rows(rows.as_slice()).unwrap();
        let from_quaternion =
            axes::from_quaternion(pose.translation.into(), pose.rotation.coords.into()).unwrap();
        let (distance_m, angle) = pose_error(&from_rows, &from_quaternion);
        assert_near(distance_m, 0.0, 1e-9);
        assert_near(angle, 0.0, 1e-4);
        assert_eq!(axes::from_rows((rows * 1.1).as_slice()), None);
    }
    assert_eq!(axes::from_quaternion([f64::NAN; 3], [0.0, 0.0, 0.0, 1.0]), None);
    assert_eq!(axes::from_quaternion([0.0; 3], [0.0; 4]), None);
}
