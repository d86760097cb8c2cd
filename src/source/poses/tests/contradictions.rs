//! Poses that are written in other conventions, against the depth of a demo scene and of real recordings.

use std::path::Path;

use nalgebra::{Matrix4, Vector4};

use super::{assert_same, joined, poses_setting, tum};
use crate::geometry::{Image, Pose, StampedPose};
use crate::source::poses::{Form, read};
use crate::source::tests::{assert_contains, numbers};
use crate::testing::{config, data, depth_png, put, room};
use crate::{Config, Source};

/// Gives the numbers that another program would write for a pose.
type Change = fn(&Pose) -> Vec<f64>;

/// The columns of `axes` are another camera's axes in ours.
fn in_axes(pose: &Pose, axes: [[f64; 3]; 3]) -> Pose {
    pose * crate::geometry::pose_from_columns(axes.as_flattened().try_into().unwrap(), [0.0; 3]).unwrap()
}

fn in_opengl(pose: &Pose) -> Pose {
    in_axes(pose, [[1.0, 0.0, 0.0], [0.0, -1.0, 0.0], [0.0, 0.0, -1.0]])
}

fn scaled(pose: &Pose, factor: f64) -> Vec<f64> {
    tum(&Pose::from_parts((pose.translation.vector * factor).into(), pose.rotation))
}

/// Each change comes with the words of `--pose-form` that undo it.
const CHANGES: [(&str, Change); 8] = [
    ("inverted", |pose| tum(&pose.inverse())),
    ("opengl", |pose| tum(&in_opengl(pose))),
    ("ros", |pose| tum(&in_axes(pose, [[0.0, 0.0, 1.0], [-1.0, 0.0, 0.0], [0.0, -1.0, 0.0]]))),
    ("wxyz", |pose| {
        let mut numbers = tum(pose);
        numbers[3..].rotate_right(1);
        numbers
    }),
    ("left-handed", |pose| {
        let mirror = Matrix4::from_diagonal(&Vector4::new(1.0, -1.0, 1.0, 1.0));
        let matrix = mirror * pose.to_homogeneous() * mirror;
        matrix.transpose().as_slice().to_vec()
    }),
    ("mm", |pose| scaled(pose, 1000.0)),
    ("cm", |pose| scaled(pose, 100.0)),
    ("inverted,opengl,mm", |pose| scaled(&in_opengl(pose).inverse(), 1000.0)),
];

fn write(path: &Path, poses: &[StampedPose], change: Change) {
    let row = |pose: &StampedPose| {
        format!("{:.6} {}\n", pose.stamp_s, joined(&change(&pose.world_from_camera), " "))
    };
    std::fs::write(path, poses.iter().map(row).collect::<String>()).unwrap();
}

fn contradiction(source: &Source) -> Option<String> {
    source.warnings().into_iter().find(|warning| warning.contains("contradicts"))
}

/// The true poses must pass, each change must be named, and the remedy must give the true poses back.
fn assert_changes_are_named(open: impl Fn(&Config) -> Source, poses: &[StampedPose]) {
    let file = tempfile::NamedTempFile::new().unwrap();
    let named = poses_setting(file.path());
    write(file.path(), poses, tum);
    let sound = open(&config(&[&named]));
    assert_eq!(contradiction(&sound), None);
    let true_pose = sound.frame(9).unwrap().given_pose.unwrap();
    for (words, change) in CHANGES {
        write(file.path(), poses, change);
        let misread = open(&config(&[&named]));
        let warning = contradiction(&misread).unwrap_or_default();
        assert!(warning.ends_with(&format!("give --pose-form {words}")), "{words}: {warning:?}");
        assert_eq!(misread.frame(9).unwrap().given_pose, None, "{words}");

        let mended = open(&config(&[&named, &format!("source.pose_form={words}")]));
        assert_eq!(contradiction(&mended), None, "{words}");
        assert_same(&mended.frame(9).unwrap().given_pose.unwrap(), &true_pose, words);
    }
}

fn room_poses() -> Vec<StampedPose> {
    let demo = room([48, 36], 360);
    let stamped =
        |index| StampedPose { stamp_s: index as f64 / 30.0, world_from_camera: demo.true_pose(index) };
    (0..360).map(stamped).collect()
}

/// Returns a function that opens the demo's room. Its depth is drawn once, since that takes longer than the check.
fn room_opener() -> impl Fn(&Config) -> Source {
    let folder = tempfile::tempdir().unwrap();
    let mut demo = room([48, 36], 1);
    demo.calibration.colour = None;
    let mut list = String::new();
    for (index, pose) in room_poses().iter().step_by(12).enumerate() {
        let pixels = demo.frame_from(&pose.world_from_camera).depth.units().to_vec();
        put(folder.path(), &format!("depth/{index}.png"), depth_png(&Image { size: [48, 36], pixels }));
        list += &format!("{:.6} depth/{index}.png\n", pose.stamp_s);
    }
    put(folder.path(), "depth.txt", list);
    put(folder.path(), "calibration.txt", joined(&numbers(&demo.calibration.depth), " "));
    move |config| {
        let mut config = config.clone();
        config.set(["source.depth_scale=1000"]).unwrap();
        Source::open(folder.path(), &config).unwrap()
    }
}

#[test]
fn each_other_convention_is_named_and_its_remedy_works() {
    assert_changes_are_named(room_opener(), &room_poses());
}

#[test]
fn the_same_holds_on_real_recordings() {
    for (name, truth) in [("tum_fr1_xyz", "groundtruth.txt"), ("kitchen", "reference_poses.txt")] {
        let Some(folder) = data(name) else { continue };
        let open = |config: &Config| {
            let mut config = config.clone();
            config.set(["source.colour=false"]).unwrap();
            Source::open(&folder, &config).unwrap()
        };
        assert_changes_are_named(open, &read(&folder.join(truth)).unwrap().poses);
    }
}

#[test]
fn drift_is_no_contradiction_but_another_recordings_poses_are() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let settings = config(&[&poses_setting(file.path())]);
    let open_room = room_opener();
    let mut drifting = room_poses();
    for pose in &mut drifting {
        let drift =
            Pose::new([0.01 * pose.stamp_s, 0.0, 0.0].into(), [0.0, 0.005 * pose.stamp_s, 0.0].into());
        pose.world_from_camera = drift * pose.world_from_camera;
    }
    write(file.path(), &drifting, tum);
    assert_eq!(contradiction(&open_room(&settings)), None);

    let mut random = fastrand::Rng::with_seed(4);
    for pose in &mut drifting {
        pose.world_from_camera = crate::testing::random_pose(&mut random, 1.0, 0.5);
    }
    write(file.path(), &drifting, tum);
    assert_contains(&contradiction(&open_room(&settings)).unwrap(), "another recording");
}

#[test]
fn a_needless_or_unknown_form_is_pointed_out() {
    let file = tempfile::NamedTempFile::new().unwrap();
    write(file.path(), &room_poses(), tum);
    let settings =
        config(&[&poses_setting(file.path()), "source.pose_form=Inverted", "source.use_poses=fixed"]);
    let open_room = room_opener();
    let source = open_room(&settings);
    assert_contains(&contradiction(&source).unwrap(), "leave out --pose-form");
    assert!(source.frame(0).unwrap().given_pose.is_some(), "fixed poses are used as they are said to be");
    assert_contains(&Form::parse("ros,furlong").unwrap_err().to_string(), "does not know \"furlong\"");
}
