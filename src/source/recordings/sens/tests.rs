use crate::source::tests::{assert_contains, assert_near, frames, numbers, open, refusal};
use crate::testing::put;
use crate::testing::recording_files::{COLOUR, FRAMES, arkit_pose, millimetres, sens, stamp_s};

#[test]
fn a_file_gives_its_images_cameras_and_truth() {
    let folder = tempfile::tempdir().unwrap();
    put(folder.path(), "renamed", &sens()[0].1);
    let path = folder.path().join("renamed");
    let all = frames(&path, &[]);
    assert_eq!(all.len(), FRAMES);
    let last = &all[2];
    assert_eq!(last.stamp_s, stamp_s(2));
    assert_eq!(last.depth.units(), millimetres(2));
    assert_eq!(last.calibration.depth_unit_m, 0.001);
    assert_eq!(numbers(&last.calibration.depth), [12.0, 12.0, 7.5, 5.5]);
    let colour = last.calibration.colour.unwrap();
    assert_eq!(numbers(&colour.intrinsics), [24.0, 24.0, 15.5, 11.5]);
    assert_near(colour.colour_from_depth.translation.x, 0.025, 1e-9);
    assert_near(last.colour.as_ref().unwrap().image.pixels[0][0].into(), COLOUR[0].into(), 4.0);
    assert_eq!(last.given_pose, None);
    let position = open(&path, &[]).truth().at(stamp_s(2)).unwrap();
    assert_near((position - arkit_pose(2).translation.vector).norm(), 0.0, 1e-6);
}

#[test]
fn a_file_that_is_cut_off_gives_its_whole_frames() {
    let folder = tempfile::tempdir().unwrap();
    let whole = &sens()[0].1;
    let path = folder.path().join("a.sens");
    put(folder.path(), "a.sens", &whole[..whole.len() - 20]);
    assert_eq!(frames(&path, &[]).len(), FRAMES - 1);
    assert_contains(&open(&path, &[]).warnings()[0], "cut off");
    put(folder.path(), "a.sens", &whole[..100]);
    assert_contains(&refusal(&path, &[]), "its header is damaged");
}
