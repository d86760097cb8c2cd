use super::*;
use crate::odometry::Fit;
use crate::session::Moment;
use crate::testing::{room, with_depth};

#[test]
fn each_trouble_has_its_words() {
    let frame = room([160, 120], 1).all_frames().remove(0);
    let advice = |frame: &Frame, open_directions, turn_rate| {
        let (mut snapshot, fit) = (
            Snapshot { playback: Playback::Playing, ..Default::default() },
            Fit { open_directions, ..Fit::default() },
        );
        snapshot.scan.moment =
            Some(Moment { index: 0, grade: Grade::Good, fit, steps: 1, frame_ms: 1.0, stages_ms: None });
        (snapshot.scan.input, snapshot.scan.turn_rate) = (Some(frame.clone()), turn_rate);
        of(&snapshot).unwrap_or_default()
    };
    assert_eq!([advice(&frame, 0, 0.5), advice(&frame, 0, 3.0)], ["", "Slow down"]);
    assert!(advice(&frame, 2, 0.0).contains("more shape"));
    assert!(
        advice(&with_depth(&frame, |x, _, _| if x < 60 { 300 } else { 0 }), 0, 0.0).starts_with("Too close")
    );
    assert!(advice(&with_depth(&frame, |_, _, _| 0), 0, 0.0).starts_with("No depth"));
}
