use std::time::{Duration, Instant};

use nalgebra::Vector3;

use super::*;
use crate::session::Shown;
use crate::testing::{fixture, room};
use crate::{Error, Source};

fn wait_for(pipeline: &Pipeline, reached: impl Fn(&Snapshot) -> bool) -> Snapshot {
    // The deadline is only so that a hang fails the test, rather than stalling the suite.
    let deadline = Instant::now() + Duration::from_secs(180);
    loop {
        let snapshot = pipeline.latest();
        if reached(&snapshot) {
            return snapshot;
        }
        assert!(Instant::now() < deadline, "stuck in {:?}: {:?}", snapshot.playback, snapshot.messages);
        std::thread::sleep(Duration::from_millis(5));
    }
}

#[track_caller]
fn send(pipeline: &Pipeline, command: Command) {
    assert!(pipeline.send(command), "the command was not taken");
}

fn is_finished(snapshot: &Snapshot) -> bool {
    snapshot.playback == Playback::Finished
}

fn shows(index: usize) -> impl Fn(&Snapshot) -> bool {
    move |snapshot| snapshot.scan.moment.is_some_and(|moment| moment.index == index)
}

fn start_on(open: impl Fn(&Config) -> Result<Source> + Send + Sync + 'static) -> Pipeline {
    Pipeline::start(Origin::new("test", open), Config::default(), || ()).unwrap()
}

fn start(frames: usize) -> Pipeline {
    start_on(move |config| Ok(room([160, 120], frames).source(config)))
}

#[test]
fn every_frame_is_scanned_and_only_what_is_shown_is_read_back() {
    let pipeline = start(12);
    let scan = wait_for(&pipeline, is_finished).scan;
    assert_eq!(scan.frames, 12);
    assert_eq!(scan.outline.path.len(), 12);
    assert!(scan.raycast.is_none(), "a raycast was made");
    assert_eq!(scan.parts.len(), 0);

    send(&pipeline, Command::Show(Shown { surface: true, ..Shown::default() }));
    let scan = wait_for(&pipeline, |snapshot| !snapshot.scan.parts.is_empty() && !snapshot.is_behind).scan;
    let points: usize = scan.parts.iter().map(|part| part.surface.points.len()).sum();
    assert!(scan.raycast.is_none(), "a raycast was made");
    assert!(points > 10_000, "the surface has {points} points");
}

#[test]
fn an_error_or_a_panic_on_the_scanner_thread_becomes_a_message() {
    let failed = start_on(|_| Err(Error::input("a.bag", "no good")));
    let panicked = start_on(|_| panic!("oh dear"));
    for (pipeline, text) in [(failed, "a.bag: no good"), (panicked, "oh dear")] {
        let message =
            wait_for(&pipeline, |snapshot| snapshot.playback == Playback::Failed).messages.remove(0);
        assert_eq!(message.severity, Severity::Error);
        assert!(message.text.contains(text), "{message:?}");
    }
}

#[test]
fn a_panic_in_a_decoder_costs_one_frame_and_is_told() {
    let mut demo = room([160, 120], 8);
    demo.path = std::sync::Arc::new(|time_s| {
        assert!((time_s * 30.0).round() != 5.0, "bad frame");
        crate::source::demo::looking([0.0, 1.4, 0.0], [0.0, 20.0, 0.0])
    });
    let snapshot = wait_for(&start_on(move |config| Ok(demo.source(config))), is_finished);
    assert_eq!(snapshot.scan.frames, 7);
    assert_eq!(snapshot.scan.skipped, 1);
    assert_eq!(snapshot.scan.moment.unwrap().index, 7);
    assert!(snapshot.messages[0].text.contains("bad frame"), "{:?}", snapshot.messages);
}

#[test]
fn a_failed_export_keeps_the_scan_and_closing_finishes_a_pending_one() {
    let pipeline = start(100_000);
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("file"), "").unwrap();
    wait_for(&pipeline, |snapshot| snapshot.scan.frames > 2);
    send(&pipeline, Command::ExportResults(folder.path().join("file/out")));
    let snapshot = wait_for(&pipeline, |snapshot| !snapshot.messages.is_empty());
    assert!(snapshot.messages[0].text.contains("file/out"), "{:?}", snapshot.messages);
    assert_eq!(snapshot.playback, Playback::Playing);

    send(&pipeline, Command::ExportResults(folder.path().join("out")));
    drop(pipeline);
    let bytes = folder.path().join("out/mesh.ply").metadata().unwrap().len();
    assert!(bytes > 100_000, "the mesh has {bytes} bytes");
}

#[test]
fn going_back_shows_a_frame_and_its_pose_and_leaves_the_scan_as_it_would_have_been() {
    let plain = wait_for(&start(20), is_finished).scan;
    let pipeline = start(20);
    send(&pipeline, Command::Clear);
    send(&pipeline, Command::Seek(12));
    wait_for(&pipeline, |snapshot| shows(12)(snapshot) && snapshot.playback == Playback::Paused);
    send(&pipeline, Command::Seek(4));
    let scan = wait_for(&pipeline, shows(4)).scan;
    assert_eq!(scan.frames, 13);
    assert_eq!(scan.input.unwrap().stamp_s, 4.0 / 30.0);
    assert_eq!(
        scan.world_from_camera.unwrap().translation.vector.cast(),
        Vector3::from(scan.outline.path[4])
    );

    send(&pipeline, Command::Show(Shown { errors: true, ..Shown::default() }));
    send(&pipeline, Command::Play);
    let scan = wait_for(&pipeline, |snapshot| is_finished(snapshot) && snapshot.scan.errors.len() == 20).scan;
    assert_eq!(scan.outline.path, plain.outline.path);
    for [index, error_m] in scan.errors.iter() {
        assert!((1e-6..0.01).contains(error_m), "frame {index} is {error_m} m out");
    }
}

#[test]
fn a_scan_that_is_put_aside_counts_as_unsaved_and_no_demo_gets_into_an_opened_one() {
    let pipeline = start(100_000);
    wait_for(&pipeline, |snapshot| snapshot.scan.frames > 2);
    send(&pipeline, Command::Open(fixture("version1.dlscan")));
    let opened = wait_for(&pipeline, is_finished);
    assert!(opened.hides_unsaved, "the scan that was put aside is forgotten");
    assert_eq!(opened.scan.frames, 3);

    send(&pipeline, Command::Reset);
    assert_eq!(wait_for(&pipeline, |snapshot| snapshot.playback == Playback::Paused).scan.frames, 0);
    send(&pipeline, Command::Undo);
    assert_eq!(wait_for(&pipeline, is_finished).scan.frames, 3);
}

/// A pipeline that has scanned three frames, and keeps its autosaves in `folder`.
fn with_unsaved_scan(folder: &std::path::Path, autosave_s: u32) -> (Pipeline, Config) {
    let settings =
        [format!("viewer.autosave_folder={}", folder.display()), format!("viewer.autosave_s={autosave_s}")];
    let config = crate::testing::config(&settings.each_ref().map(String::as_str));
    let pipeline = Pipeline::start(room_of(3), config.clone(), || ()).unwrap();
    wait_for(&pipeline, has_ended_with(3));
    (pipeline, config)
}

fn room_of(frames: usize) -> Origin {
    Origin::new(format!("{frames} frames"), move |config| Ok(room([160, 120], frames).source(config)))
}

fn has_ended_with(frames: usize) -> impl Fn(&Snapshot) -> bool {
    move |snapshot| is_finished(snapshot) && snapshot.scan.frames == frames
}

#[test]
fn opening_two_saved_scans_in_a_row_leaves_the_unsaved_one_for_undo() {
    let folder = tempfile::tempdir().unwrap();
    let (pipeline, _) = with_unsaved_scan(folder.path(), 1000);
    let second = folder.path().join("second");
    std::fs::copy(fixture("version1.dlscan"), &second).unwrap();
    send(&pipeline, Command::Open(fixture("version1.dlscan")));
    send(&pipeline, Command::Open(second.clone()));
    wait_for(&pipeline, |snapshot| snapshot.source_name == second);
    send(&pipeline, Command::Undo);
    let back = wait_for(&pipeline, |snapshot| snapshot.source_name != second);
    assert_eq!(back.source_name.to_str(), Some("3 frames"));
    assert!(back.scan.is_unsaved, "it counts as saved");
}

#[test]
fn an_unsaved_scan_that_undo_has_no_room_for_is_offered_back() {
    let folder = tempfile::tempdir().unwrap();
    let (pipeline, config) = with_unsaved_scan(folder.path(), 1000);
    for frames in [4, 5] {
        send(&pipeline, Command::Load(Some(room_of(frames)), config.clone().into()));
        wait_for(&pipeline, has_ended_with(frames));
    }
    let offered = pipeline.latest().recoverable.expect("the first scan is gone");
    assert_eq!(crate::Scanner::open(offered, &config).unwrap().trajectory().len(), 3);
    send(&pipeline, Command::Undo);
    wait_for(&pipeline, has_ended_with(4));
}

#[test]
fn with_no_autosave_to_take_an_unsaved_scan_the_third_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let (pipeline, config) = with_unsaved_scan(folder.path(), 0);
    send(&pipeline, Command::Load(Some(room_of(4)), config.clone().into()));
    wait_for(&pipeline, has_ended_with(4));
    send(&pipeline, Command::Load(Some(room_of(5)), config.into()));
    wait_for(&pipeline, |snapshot| {
        snapshot.messages.iter().any(|message| message.text.contains("would be lost"))
    });
    send(&pipeline, Command::Undo);
    wait_for(&pipeline, has_ended_with(3));
}
