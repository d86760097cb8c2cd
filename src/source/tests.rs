//! What the tests of the formats share, and the tests of `Source` itself.

use std::path::Path;

use crate::geometry::Intrinsics;
use crate::testing::{config, fixture};
use crate::{Frame, Source};

/// Opens a source with settings such as `source.stride=2`.
pub fn open(path: &Path, assignments: &[&str]) -> Source {
    Source::open(path, &config(assignments)).unwrap()
}

/// Reads all of a source's frames, none of which may be bad.
pub fn frames(path: &Path, assignments: &[&str]) -> Vec<Frame> {
    open(path, assignments).frames().unwrap().map(Result::unwrap).collect()
}

/// Returns the message with which a source fails to open.
pub fn refusal(path: &Path, assignments: &[&str]) -> String {
    Source::open(path, &config(assignments)).err().unwrap().to_string()
}

/// Returns `[fx, fy, cx, cy]`.
pub fn numbers(camera: &Intrinsics) -> [f64; 4] {
    [camera.fx, camera.fy, camera.cx, camera.cy]
}

#[track_caller]
pub fn assert_contains(message: &str, part: &str) {
    assert!(message.contains(part), "{part:?} is not in {message:?}");
}

#[track_caller]
pub fn assert_near(value: f64, expected: f64, tolerance: f64) {
    assert!((value - expected).abs() < tolerance, "{value} is not within {tolerance} of {expected}");
}

#[test]
fn a_recording_can_be_entered_at_any_frame() {
    let path = fixture("ros2.mcap");
    let all = frames(&path, &[]);
    let source = open(&path, &["source.stride=5"]);
    assert_eq!(source.frame_count(), Some(3));
    assert_eq!(source.frame(2).unwrap().stamp_s, all[10].stamp_s);
    assert!(source.frame(3).is_none());
    let stamps_s: Vec<f64> = source.frames_from(1).unwrap().map(|frame| frame.unwrap().stamp_s).collect();
    assert_eq!(stamps_s, [all[5].stamp_s, all[10].stamp_s]);
}

#[test]
fn an_assumed_unit_is_noted_and_warnings_are_among_the_notes() {
    let path = fixture("ros2.mcap");
    let source = open(&path, &[]);
    assert_contains(&source.plain_notes()[0], "taken to be metres");
    assert_contains(&source.assumed().depth_unit.unwrap(), "metres");
    assert_eq!(source.warnings(), [""; 0]);
    assert_eq!(open(&path, &["source.depth_scale=1"]).notes(), [""; 0]);

    let warned = open(&path, &["source.intrinsics=60,60,10,10", "source.depth_scale=1"]);
    assert_eq!(warned.warnings().len(), 1);
    assert_eq!(warned.notes(), warned.warnings());
    assert_eq!(warned.plain_notes(), [""; 0]);
}

#[test]
fn a_later_start_keeps_the_stamps_of_the_whole_source() {
    let demo = crate::testing::room([16, 12], 12);
    let source = demo.source(&config(&["source.start=5", "source.stride=3", "source.frames=2"]));
    let stamps_s: Vec<f64> = source.frames().unwrap().map(|frame| frame.unwrap().stamp_s).collect();
    assert_eq!(stamps_s, [5.0 / 30.0, 8.0 / 30.0]);
    assert_contains(&refusal(&fixture("ros2.mcap"), &["source.start=12"]), "it has 12 frames");
}
