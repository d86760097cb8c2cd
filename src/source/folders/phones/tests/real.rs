//! Real phones' exports, found through `DEPTHLOOM_DATA`.

use nalgebra::Vector3;

use crate::geometry::Pose;
use crate::source::folders::phones::axes;
use crate::source::tests::{assert_near, frames, open};
use crate::testing::{data, pose_error};

fn tum_pose(line: &str) -> Pose {
    let numbers: Vec<f64> = line.split(' ').map(|word| word.parse().unwrap()).collect();
    axes::from_quaternion(numbers[1..4].try_into().unwrap(), numbers[4..].try_into().unwrap()).unwrap()
}

#[test]
fn the_poses_are_the_phones_own_up_to_a_rigid_motion() {
    for name in ["corridor", "stray"] {
        let Some(path) = data(&format!("phone_{name}")) else { return };
        let Some(list) = data(&format!("phone_poses/{name}.txt")) else { return };
        let truth: Vec<Pose> = std::fs::read_to_string(list).unwrap().lines().skip(1).map(tum_pose).collect();
        let source = open(&path, &["source.colour=false"]);
        assert_eq!(source.frame_count(), Some(truth.len()));
        assert_eq!(source.warnings(), [""; 0]);
        let given_from_true = source.frame(0).unwrap().given_pose.unwrap() * truth[0].inverse();
        for index in (0..truth.len()).step_by(20) {
            let given = source.frame(index).unwrap().given_pose.unwrap();
            let (distance_m, angle) = pose_error(&given, &(given_from_true * truth[index]));
            assert_near(distance_m, 0.0, 1e-3);
            assert_near(angle, 0.0, 0.01);
        }
    }
}

#[test]
fn the_imu_agrees_with_the_poses() {
    let Some(path) = data("phone_stray") else { return };
    let with_poses = frames(&path, &["source.stride=12"]);
    let without = frames(&path, &["source.stride=12", "source.use_poses=none"]);
    for index in 1..with_poses.len() {
        let [before, frame] = [&with_poses[index - 1], &with_poses[index]];
        assert_near(frame.down.unwrap().angle(&without[index].down.unwrap()).to_degrees(), 0.0, 10.0);
        let rates = frame.imu.as_ref().unwrap().between(before.stamp_s, frame.stamp_s).rates;
        let mean = rates.iter().map(|rate| rate.value).sum::<Vector3<f64>>() / rates.len() as f64;
        let turn = (before.given_pose.unwrap().inverse() * frame.given_pose.unwrap()).rotation.scaled_axis();
        assert_near((mean * (frame.stamp_s - before.stamp_s) - turn).norm().to_degrees(), 0.0, 1.0);
    }
}

#[test]
fn an_upright_record3d_export_looks_down_at_a_door() {
    let Some(path) = data("formats/record3d") else { return };
    let frame = open(&path, &[]).frame(4).unwrap();
    assert_eq!(frame.depth.size(), [192, 256]);
    assert_eq!(frame.colour.unwrap().image.size, [480, 640]);
    assert_near(frame.calibration.depth.fx, 1404.303 / 7.5, 1e-3);
    assert_near((frame.down.unwrap() - Vector3::new(0.0, 0.63, 0.77)).norm(), 0.0, 0.03);
}
