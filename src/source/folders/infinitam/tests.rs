use crate::source::tests::{assert_contains, assert_near, frames, numbers, refusal};
use crate::testing::recording_files::{FRAMES, INFINITAM_CAMERAS, infinitam, write};
use crate::testing::{data, median, put};

#[test]
fn disparity_becomes_depth_and_each_camera_has_its_place() {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), &infinitam());
    let all = frames(folder.path(), &[]);
    assert_eq!(all.len(), FRAMES);
    // The value 1002 is 8 steps from infinity, and 1010 and more are no depth.
    assert_near(all[0].depth_m(2).unwrap().into(), 8.0 * 0.1 * 12.0 / 8.0, 1e-6);
    assert_eq!(all[0].depth_m(10), None);
    assert_eq!(all[0].depth_m(11), None);
    assert_eq!(numbers(&all[0].calibration.depth), [12.0, 12.0, 7.5, 5.5]);
    let colour = all[0].calibration.colour.unwrap();
    assert_eq!(colour.intrinsics.fx, 13.0);
    assert_eq!(colour.colour_from_depth.translation.x, -0.025);
    assert_eq!(frames(&folder.path().join("Frames"), &[]), all);
    assert_near(frames(folder.path(), &["source.depth_scale=500"])[0].depth_m(0).unwrap().into(), 2.0, 1e-6);
}

#[test]
fn the_last_line_chooses_the_model() {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), &infinitam());
    for (line, metres) in
        [("0 0", 1.0), ("affine 0.0002 0", 0.2), ("Affine 0.001 0.5", 1.5), ("kinect 1008 0.1", 1.2)]
    {
        put(folder.path(), "calib.txt", format!("\u{feff}My Kinect\r\n{INFINITAM_CAMERAS}{line}"));
        assert_near(frames(folder.path(), &[])[0].depth_m(0).unwrap().into(), metres, 1e-6);
    }
    put(folder.path(), "calib.txt", format!("{INFINITAM_CAMERAS}1100 0"));
    assert_contains(&refusal(folder.path(), &[]), "calib.txt: its last two numbers give no depth");
}

#[test]
fn the_real_teddy_is_about_a_metre_away() {
    let Some(path) = data("formats/infinitam") else { return };
    let frame = &frames(&path, &[])[0];
    assert_near(median((0..640 * 480).filter_map(|index| frame.depth_m(index))).into(), 1.0, 0.4);
}
