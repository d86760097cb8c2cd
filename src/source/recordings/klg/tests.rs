use crate::source::tests::{assert_contains, assert_near, frames, open};
use crate::testing::put;
use crate::testing::recording_files::{COLOUR, FRAMES, klg, millimetres, stamp_s};

#[test]
fn packed_and_raw_frames_give_the_same_images() {
    let folder = tempfile::tempdir().unwrap();
    put(folder.path(), "renamed", &klg()[0].1);
    let path = folder.path().join("renamed");
    let all = frames(&path, &[]);
    assert_eq!(all.len(), FRAMES);
    for (number, frame) in all.iter().enumerate() {
        assert_eq!(frame.stamp_s, stamp_s(number));
        assert_eq!(frame.depth.units(), millimetres(number));
        assert_near(frame.colour.as_ref().unwrap().image.pixels[0][0].into(), COLOUR[0].into(), 4.0);
    }
    assert_near(all[0].calibration.depth.fx, 528.0 / 40.0, 1e-9);
    assert_contains(&open(&path, &[]).assumed().intrinsics.unwrap(), "ElasticFusion");
}

#[test]
fn a_log_that_was_never_closed_gives_its_whole_frames() {
    let folder = tempfile::tempdir().unwrap();
    let mut bytes = klg().remove(0).1;
    bytes[..4].fill(0);
    let path = folder.path().join("a.klg");
    put(folder.path(), "a.klg", &bytes);
    assert_eq!(frames(&path, &[]).len(), FRAMES);
    put(folder.path(), "a.klg", &bytes[..bytes.len() - 1]);
    assert_eq!(frames(&path, &[]).len(), FRAMES - 1);
    assert_contains(&open(&path, &[]).warnings()[0], "cut off");
}
