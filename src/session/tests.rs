use std::time::{Duration, Instant};

use super::*;
use crate::Error;
use crate::testing::room;

fn wait_for(pipeline: &Pipeline, reached: impl Fn(&Snapshot) -> bool) -> Snapshot {
    // Only so that a hang fails the test rather than stalling the suite.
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

fn start_on(open: impl Fn(&Config) -> Result<crate::Source> + Send + Sync + 'static) -> Pipeline {
    Pipeline::start(Origin::new("test", open), Config::default(), || ()).unwrap()
}

fn start(frames: usize) -> Pipeline {
    start_on(move |config| Ok(room([160, 120], frames).source(config)))
}

#[test]
fn every_frame_is_scanned_and_only_what_is_shown_is_read_back() {
    let pipeline = start(12);
    let scan = wait_for(&pipeline, |snapshot| snapshot.playback == Playback::Finished).scan;
    assert_eq!((scan.frames, scan.outline.path.len()), (12, 12));
    assert!(scan.raycast.is_none() && scan.parts.is_empty());
    assert!(pipeline.send(Command::Show(Shown { surface: true, ..Shown::default() })));
    let scan = wait_for(&pipeline, |snapshot| !snapshot.scan.parts.is_empty() && !snapshot.is_behind).scan;
    assert!(
        scan.raycast.is_none()
            && scan.parts.iter().map(|part| part.surface.points.len()).sum::<usize>() > 10_000
    );
}

#[test]
fn an_error_or_a_panic_on_the_scanner_thread_becomes_a_message() {
    let failed = start_on(|_| Err(Error::input("a.bag", "no good")));
    let panicked = start_on(|_| panic!("oh dear"));
    for (pipeline, text) in [(failed, "a.bag: no good"), (panicked, "oh dear")] {
        let message =
            wait_for(&pipeline, |snapshot| snapshot.playback == Playback::Failed).messages.remove(0);
        assert!(message.severity == Severity::Error && message.text.contains(text), "{message:?}");
    }
}

#[test]
fn a_panic_in_a_decoder_costs_one_frame_and_is_told() {
    let mut demo = room([160, 120], 8);
    demo.path = |time_s| {
        if (time_s * 30.0).round() == 5.0 {
            panic!("bad frame")
        } else {
            crate::source::demo::looking([0.0, 1.4, 0.0], [0.0, 20.0, 0.0])
        }
    };
    let pipeline = start_on(move |config| Ok(demo.source(config)));
    let snapshot = wait_for(&pipeline, |snapshot| snapshot.playback == Playback::Finished);
    assert_eq!((snapshot.scan.frames, snapshot.scan.skipped), (7, 1));
    assert!(snapshot.messages[0].text.contains("bad frame"));
}

#[test]
fn a_failed_export_keeps_the_scan_and_closing_finishes_a_pending_one() {
    let (pipeline, folder) = (start(100_000), tempfile::tempdir().unwrap());
    std::fs::write(folder.path().join("file"), "").unwrap();
    wait_for(&pipeline, |snapshot| snapshot.scan.frames > 2);
    assert!(pipeline.send(Command::ExportResults(folder.path().join("file/out"))));
    let snapshot = wait_for(&pipeline, |snapshot| !snapshot.messages.is_empty());
    assert!(snapshot.messages[0].text.contains("file/out") && snapshot.playback == Playback::Playing);
    assert!(pipeline.send(Command::ExportResults(folder.path().join("out"))));
    drop(pipeline);
    assert!(folder.path().join("out/mesh.ply").metadata().unwrap().len() > 100_000);
}

#[test]
fn going_back_shows_a_frame_and_its_pose_and_leaves_the_scan_as_it_would_have_been() {
    let finished = |snapshot: &Snapshot| snapshot.playback == Playback::Finished;
    let (plain, pipeline) = (wait_for(&start(20), finished).scan, start(20));
    let shows =
        |index| move |snapshot: &Snapshot| snapshot.scan.moment.is_some_and(|moment| moment.index == index);
    assert!(pipeline.send(Command::Clear) && pipeline.send(Command::Seek(12)));
    wait_for(&pipeline, shows(12));
    assert!(pipeline.send(Command::Seek(4)));
    let scan = wait_for(&pipeline, shows(4)).scan;
    assert_eq!((scan.frames, scan.input.unwrap().stamp_s), (13, 4.0 / 30.0));
    assert_eq!(
        scan.world_from_camera.unwrap().translation.vector.cast(),
        Vector3::from(plain.outline.path[4])
    );

    assert!(
        pipeline.send(Command::Show(Shown { errors: true, ..Shown::default() }))
            && pipeline.send(Command::Play)
    );
    let scan = wait_for(&pipeline, |snapshot| finished(snapshot) && snapshot.scan.errors.len() == 20).scan;
    assert_eq!(scan.outline.path, plain.outline.path);
    assert!(scan.errors.iter().all(|[_, error_m]| (1e-6..0.01).contains(error_m)));
}

#[test]
fn cancelled_work_leaves_the_scan_and_the_earlier_file() {
    let folder = tempfile::tempdir().unwrap();
    let (path, progress) = (folder.path().join("a.dlscan"), crate::progress::Progress::new(""));
    let mut scanner = crate::testing::scanned(&room([160, 120], 5).all_frames(), &Config::default());
    scanner.save(&path).unwrap();
    let (bytes, mesh) = (std::fs::read(&path).unwrap(), scanner.mesh().unwrap());
    progress.cancel();
    assert!(matches!(progress.watch(|| scanner.fuse_again(0.005)), Err(Error::Cancelled)));
    assert!(matches!(progress.watch(|| scanner.save(&path)), Err(Error::Cancelled)));
    assert!(std::fs::read(&path).unwrap() == bytes && scanner.mesh().unwrap() == mesh);
}

#[test]
fn a_scan_that_is_put_aside_counts_as_unsaved_and_no_demo_gets_into_an_opened_one() {
    let pipeline = start(100_000);
    let obey = |command, reached: &dyn Fn(&Snapshot) -> bool| {
        assert!(pipeline.send(command));
        wait_for(&pipeline, reached)
    };
    wait_for(&pipeline, |snapshot| snapshot.scan.frames > 2);
    obey(Command::Open(crate::testing::fixture("version1.dlscan")), &|snapshot| snapshot.hides_unsaved);
    let frames = wait_for(&pipeline, |snapshot| snapshot.playback == Playback::Finished).scan.frames;
    obey(Command::Reset, &|snapshot| snapshot.scan.frames == 0 && snapshot.playback == Playback::Paused);
    obey(Command::Undo, &|snapshot| {
        snapshot.scan.frames == frames && snapshot.playback == Playback::Finished
    });
}
