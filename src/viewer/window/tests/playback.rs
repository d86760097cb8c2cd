//! Starting, stopping and moving through a source.

use super::*;
use crate::source::live::fake::Fake;
use crate::threads::locked;

#[test]
fn pause_step_play_and_reset_control_the_scan() {
    let mut window = window(100_000);
    wait_for(&mut window, |snapshot| snapshot.scan.frames > 2);
    window.get_by_label("Tracking good");
    window.get_by_label_contains("frames/s");
    window.get_by_label(&crate::testing::gpu().device.name);
    click(&mut window, "Pause");
    wait_for(&mut window, |snapshot| snapshot.playback == Playback::Paused);
    let paused_at = latest(&window).scan.frames;
    click(&mut window, "Step");
    wait_for(&mut window, |snapshot| snapshot.scan.frames > paused_at);
    window.get_by_label(&format!("Frame {} of 100000", paused_at + 1));

    click(&mut window, "Reset");
    wait_for(&mut window, |snapshot| snapshot.scan.frames == 0);
    assert_eq!(latest(&window).scan.parts.len(), 0);
    assert_eq!(model_pixels(&mut window, "Model view").len(), 0);
    window.key_press(Key::Space);
    wait_for(&mut window, |snapshot| snapshot.scan.frames > 2);
    window.get_by_label("Pause");
}

#[test]
fn a_reset_is_undone_and_the_recording_goes_on_where_it_was() {
    let mut window = window(100_000);
    wait_for(&mut window, |snapshot| snapshot.scan.frames > 4);
    click(&mut window, "Pause");
    wait_for(&mut window, |snapshot| snapshot.playback == Playback::Paused && is_settled(snapshot));
    let frames = latest(&window).scan.frames;
    let before = triangles(latest(&window));
    for _ in 0..2 {
        click(&mut window, "Reset");
        wait_for(&mut window, |snapshot| snapshot.scan.frames == 0);
    }
    click(&mut window, "Undo");
    wait_for(&mut window, |snapshot| snapshot.scan.frames == frames && is_settled(snapshot));
    assert_eq!(triangles(latest(&window)), before);
    click(&mut window, "Step");
    wait_for(&mut window, |snapshot| snapshot.scan.frames > frames);
    assert_eq!(latest(&window).scan.input.as_ref().unwrap().stamp_s, frames as f64 / 30.0);
}

#[test]
fn the_timeline_scrubs_and_loops() {
    let mut window = finished(12);
    let bar = window.get_by_label("Timeline").rect();
    click_at(&mut window, bar.lerp_inside(vec2(0.3, 0.5)));
    wait_for(&mut window, |snapshot| snapshot.scan.is_review);
    window.get_by_label("Frame 4 of 12");
    window.key_press(Key::Comma);
    wait_for(&mut window, |snapshot| snapshot.scan.moment.unwrap().index == 2);

    click(&mut window, "Loop");
    click(&mut window, "Play");
    wait_for(&mut window, |snapshot| (1..12).contains(&snapshot.scan.frames));
}

#[test]
fn a_failure_shows_in_the_window() {
    let mut window = window_on(|config| Source::open("no such folder", config));
    wait_for(&mut window, |snapshot| snapshot.playback == Playback::Failed);
    window.get_by_label_contains("Cannot open no such folder");
    window.get_by_label("Stopped");
    window.state_mut().panels.settings.config.set(["source.frames=2"]).unwrap();
    click(&mut window, "1  Source");
    click(&mut window, "room");
    wait_for(&mut window, |snapshot| snapshot.scan.frames == 2);
}

#[test]
fn a_camera_previews_takes_controls_records_and_outlasts_its_cable() {
    let camera = Fake::new();
    let state = camera.state.clone();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.mcap");
    let mut window = window_on(move |config| camera.open("", config));
    wait_for(&mut window, |snapshot| snapshot.scan.input.is_some());
    window.get_by_label_contains("press Start");
    click(&mut window, "Emitter");
    wait_for(&mut window, |_| locked(&state).controls.as_ref().is_some_and(|controls| !controls.emitter));

    answer_dialog(&mut window, "Record", &path);
    wait_for(&mut window, |snapshot| snapshot.recording.is_some_and(|tally| tally.written > 3));
    assert_eq!(latest(&window).scan.frames, 0);
    click(&mut window, "Start");
    wait_for(&mut window, |snapshot| snapshot.scan.frames > 2);

    locked(&state).unplugged = true;
    wait_for(&mut window, |snapshot| !snapshot.messages.is_empty());
    window.get_by_label("Waiting for the camera");
    let before = latest(&window).scan.outline.path.len();
    locked(&state).unplugged = false;
    wait_for(&mut window, |snapshot| snapshot.scan.outline.path.len() > before + 5);
    click(&mut window, "Stop recording");
    wait_for(&mut window, |snapshot| snapshot.recording.is_none());
    window.get_by_label_contains("Recorded");
    let recorded = Source::open(&path, &Config::default()).unwrap();
    let frames = recorded.frame_count().unwrap();
    assert!(frames > before + 5, "{frames} frames, of which {before} before the cable was pulled");
    assert!(recorded.notes().is_empty(), "{:?}", recorded.notes());
}

#[test]
fn the_window_answers_while_the_scanner_is_stalled() {
    let mut window = finished(3);
    let (release, stall) = crossbeam_channel::bounded::<()>(0);
    let stalled = Origin::new("stalled", move |config| {
        // Nothing is ever sent, so this waits until `release` is dropped.
        let _ = stall.recv();
        Ok(room([80, 60], 2).source(config))
    });
    window.state_mut().link.commands.push(Command::Load(Some(stalled), Config::default().into()));
    wait_for(&mut window, |snapshot| snapshot.working.is_some());
    let yaw_before = window.state().stage.view.rig.orbit.yaw;
    window.key_press(Key::ArrowRight);
    click(&mut window, "Help");
    window.get_by_label("Shortcuts");
    window.key_press(Key::Escape);
    window.run_steps(3);
    click(&mut window, "Cancel");
    let yaw = window.state().stage.view.rig.orbit.yaw;
    assert!(yaw > yaw_before, "the yaw went from {yaw_before} to {yaw}");
    drop(release);
    wait_for(&mut window, |snapshot| !snapshot.messages.is_empty());
    window.get_by_label("Cancelled");
    assert_eq!(latest(&window).scan.frames, 3);
}
