//! Stray Scanner's tables, IMU and video.

use nalgebra::Vector3;
use tempfile::TempDir;

use super::written;
use crate::source::tests::{assert_contains, assert_near, frames, open, refusal};
use crate::testing::put;
use crate::testing::recording_files::{FRAMES, stray, video, video_level};

fn with_changed(name: &str, change: impl Fn(&str) -> String) -> TempDir {
    let folder = written(&stray());
    put(folder.path(), name, change(&std::fs::read_to_string(folder.path().join(name)).unwrap()));
    folder
}

#[test]
fn the_imu_is_in_the_cameras_axes_whether_in_g_or_not() {
    for folder in [written(&stray()), with_changed("imu.csv", |text| text.replace("-9.81", "-1.0"))] {
        let frame = &frames(folder.path(), &["source.use_poses=none"])[1];
        let imu = frame.imu.as_ref().unwrap();
        assert_eq!(imu.rates[0].value, Vector3::new(-0.2, -0.1, -0.3));
        assert_eq!(imu.accelerations[0].value, Vector3::new(0.0, -9.81, 0.0));
        assert_eq!(frame.down, Some(Vector3::y()));
        assert_eq!(frame.given_pose, None);
    }
}

#[test]
fn a_table_that_a_spreadsheet_saved_gives_the_same_frames() {
    let changes: [fn(&str) -> String; 5] = [
        |text| text.replace(", ", ";").replace('.', ","),
        |text| text.replace(", ", "\t").replace('\n', "\r\n\r\n"),
        |text| format!("My walk, 2024\n,,,\n{}", text.replace(", ", ",").to_uppercase()),
        |text| text.lines().map(|line| format!("\"{}\"\n", line.replace(", ", "\",\""))).collect(),
        |text| text.split_once('\n').unwrap().1.into(),
    ];
    let clean = frames(written(&stray()).path(), &[]);
    for (index, change) in changes.into_iter().enumerate() {
        for name in ["odometry.csv", "imu.csv"] {
            assert_eq!(frames(with_changed(name, change).path(), &[]), clean, "change {index} of {name}");
        }
    }
}

#[test]
fn intrinsics_in_the_odometry_come_before_the_last_frames() {
    let folder = with_changed("odometry.csv", |text| {
        text.replace('\n', ", 1560, 1560, 959.5, 719.5\n").replacen(
            "1560, 1560, 959.5, 719.5",
            "fx, fy, cx, cy",
            1,
        )
    });
    assert_near(frames(folder.path(), &[])[1].calibration.depth.fx, 13.0, 1e-9);
}

#[test]
fn poses_that_are_nan_or_too_few_are_reported() {
    let not_a_number = with_changed("odometry.csv", |text| text.replace("000002, 0.02", "000002, nan"));
    let too_few = with_changed("odometry.csv", |text| text.lines().take(3).collect::<Vec<_>>().join("\n"));
    for folder in [not_a_number, too_few] {
        let warning = &open(folder.path(), &[]).warnings()[0];
        assert_contains(
            warning,
            "1 of the 3 frames have no pose in odometry.csv, starting with depth/000002.png",
        );
        assert_eq!(frames(folder.path(), &[])[2].given_pose, None);
    }
}

#[test]
fn a_broken_camera_matrix_is_named_unless_intrinsics_are_given() {
    let folder = with_changed("camera_matrix.csv", |_| "1440, 0".into());
    assert_contains(&refusal(folder.path(), &[]), "camera_matrix.csv");
    assert_eq!(frames(folder.path(), &["source.intrinsics=12,12,7.5,5.5"]).len(), FRAMES);
}

/// Returns, for each frame, the number of the video's frame that it has.
fn video_frames(folder: &TempDir) -> Vec<Option<usize>> {
    let number_of = |level: u8| (0..FRAMES).find(|&number| video_level(number).abs_diff(level) < 6).unwrap();
    let all = frames(folder.path(), &[]);
    all.iter().map(|frame| Some(number_of(frame.colour.as_ref()?.image.pixels[0][1]))).collect()
}

#[test]
fn the_video_has_a_frame_for_each_depth_image_or_says_that_it_is_short() {
    let Some(whole) = video(FRAMES) else { return };
    let folder = written(&stray());
    put(folder.path(), "rgb.mp4", whole);
    assert_eq!(video_frames(&folder), [Some(0), Some(1), Some(2)]);
    assert_eq!(open(folder.path(), &[]).notes(), [""; 0]);

    put(folder.path(), "rgb.mp4", video(2).unwrap());
    assert_eq!(video_frames(&folder), [None, Some(0), Some(1)]);

    std::fs::copy(folder.path().join("depth/000002.png"), folder.path().join("depth/000003.png")).unwrap();
    assert_eq!(video_frames(&folder), [Some(0), Some(1), None, None]);
    let warnings = open(folder.path(), &[]).warnings().join("\n");
    assert_contains(&warnings, "rgb.mp4 has only 2 frames for the recording's 4");
}

#[test]
fn depth_is_scanned_when_the_video_cannot_be_read() {
    let folder = written(&stray());
    put(folder.path(), "rgb.mp4", "not a video");
    assert_contains(&open(folder.path(), &[]).warnings()[0], "scanning without colour");
    assert_eq!(frames(folder.path(), &[]).len(), FRAMES);
}
