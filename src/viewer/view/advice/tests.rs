use super::*;
use crate::odometry::Fit;
use crate::session::Moment;
use crate::testing::{room, with_depth};

/// Returns the snapshot of a scan that is tracking `frame` well.
fn scanning(frame: &Frame) -> Snapshot {
    let moment = Moment {
        index: 0,
        grade: Grade::Good,
        fit: Fit::default(),
        is_uncertain: false,
        steps: 1,
        frame_ms: 1.0,
        stages_ms: None,
    };
    let scan =
        ScanState { moment: Some(moment), input: Some(frame.clone()), turn_rate: 0.5, ..Default::default() };
    Snapshot { playback: Playback::Playing, scan, ..Default::default() }
}

fn first_frame() -> Frame {
    room([160, 120], 1).all_frames().remove(0)
}

#[test]
fn each_trouble_has_its_words() {
    let frame = first_frame();
    assert_eq!(advice_for(&scanning(&frame)), None);

    let mut turning = scanning(&frame);
    turning.scan.turn_rate = 3.0;
    assert_eq!(advice_for(&turning), Some(Tip::SlowDown));

    let mut sliding = scanning(&frame);
    sliding.scan.moment.as_mut().unwrap().is_uncertain = true;
    assert_eq!(advice_for(&sliding), Some(Tip::MoreShape));

    let near = with_depth(&frame, |x, _, _| if x < 60 { 300 } else { 0 });
    assert_eq!(advice_for(&scanning(&near)), Some(Tip::TooClose));

    let blank = with_depth(&frame, |_, _, _| 0);
    assert_eq!(advice_for(&scanning(&blank)), Some(Tip::NoDepth));
}

#[test]
fn advice_stays_long_enough_to_be_read() {
    let mut snapshot = scanning(&first_frame());
    snapshot.scan.turn_rate = 3.0;
    let mut window = egui_kittest::Harness::builder().with_step_dt(0.1).build_ui_state(
        |ui, (advice, snapshot): &mut (Advice, Snapshot)| {
            advice.update(ui, snapshot);
        },
        (Advice::default(), snapshot),
    );
    let (_, snapshot) = window.state_mut();
    snapshot.scan.turn_rate = 0.0;
    window.run_steps(3);
    let (advice, _) = window.state();
    assert_eq!(advice.tip, Some(Tip::SlowDown));
    window.run_steps(15);
    let (advice, _) = window.state();
    assert_eq!(advice.tip, None);
}
