//! Which file and which camera a folder's calibration comes from.

use super::*;
use crate::images::tests::image_files::DEPTH_FORMATS;

const OWN: &str = "K: [50, 0, 31.5, 0, 51, 23.25, 0, 0, 1]";
const OTHER: &str = "K: [60, 0, 31.5, 0, 60, 23.25, 0, 0, 1]";

fn with_files(files: &[(&str, &str)]) -> tempfile::TempDir {
    let folder = numbered(&[0, 1], |n| format!("depth/{n}.png"), |n| format!("rgb/{n}.png"));
    for (name, text) in files {
        put(folder.path(), name, text);
    }
    folder
}

#[test]
fn a_calibration_is_found_under_any_likely_name_among_other_files() {
    for name in ["ost.yaml", "Calib/1.yml", "depth/camera_info.yaml", "rgb_camera.yaml", "camera_matrix.txt"]
    {
        let folder = with_files(&[(name, OWN), ("notes.yaml", "a: ["), ("camera_poses.txt", "1 2 3 4")]);
        assert_eq!(intrinsics(folder.path(), &[]), CAMERA, "{name}");
        assert_eq!(contents(folder.path()).warnings, [""; 0], "{name}");
    }
    assert_contains(
        &refusal(with_files(&[("calib.yaml", "K: [")]).path(), &[]),
        "calib.yaml: this is not valid YAML",
    );
}

#[test]
fn each_stream_gets_its_own_camera_and_a_rival_is_named() {
    let both = with_files(&[("color_camera.yaml", OTHER), ("depth_camera.yaml", OWN)]);
    assert_eq!(intrinsics(both.path(), &[]), CAMERA);
    assert_eq!(contents(both.path()).colour_camera.unwrap().intrinsics.fx, 60.0);

    let rivals = with_files(&[("camera_a.yaml", OWN), ("camera_b.yaml", OTHER)]);
    assert_contains(&contents(rivals.path()).warnings[0], "camera_b.yaml has a calibration that differs");
}

#[test]
fn depth_of_the_colour_cameras_size_takes_that_camera() {
    let json = r#"{"depth": {"width": 32, "height": 24, "fx": 20, "fy": 20, "ppx": 16, "ppy": 12},
                   "color": {"width": 64, "height": 48, "fx": 50, "fy": 51, "ppx": 31.5, "ppy": 23.25},
                   "depth_scale": 0.00025}"#;
    let folder = with_files(&[("intrinsics.json", json)]);
    assert_eq!(intrinsics(folder.path(), &[]), CAMERA);
    assert_eq!(units_per_metre(folder.path(), &[]), 4000.0);
}

#[test]
fn bops_depth_scale_is_millimetres_in_a_unit() {
    let camera = r#"{"fx": 50, "fy": 51, "cx": 31.5, "cy": 23.25, "depth_scale": 0.1}"#;
    assert_eq!(units_per_metre(with_files(&[("camera.json", camera)]).path(), &[]), 10000.0);
    let scene = r#"{"0": {"cam_K": [50, 0, 31.5, 0, 51, 23.25, 0, 0, 1], "depth_scale": 1.0}}"#;
    assert_eq!(units_per_metre(with_files(&[("scene_camera.json", scene)]).path(), &[]), 1000.0);
}

#[test]
fn floats_are_assumed_to_be_metres_even_in_a_tum_list() {
    let folder = with_files(&[("K.txt", MATRIX), ("depth.txt", "0.5 a.exr")]);
    let format = DEPTH_FORMATS.iter().find(|format| format.is_float).unwrap();
    put(folder.path(), "a.exr", (format.encode)(SIZE, &[1500; 64 * 48]));
    let unit_m = contents(folder.path()).depth_unit_m;
    assert_eq!(unit_m.value, 1.0);
    assert_contains(&unit_m.assumed.unwrap(), "metres");
}
