pub mod fake;

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::*;
use crate::Frames;
use crate::source::Captured;
use crate::source::recorder::Recorder;
use crate::testing::config;
use crate::threads::locked;
use fake::{Fake, SERIAL};

/// The stamps of the frames up to the next warning, which must hold `text`.
pub fn stamps_until(frames: &Frames, text: &str) -> Vec<f64> {
    let mut stamps = Vec::new();
    loop {
        match frames.receiver.recv_timeout(Duration::from_secs(60)).unwrap() {
            Captured::Frame(frame) => stamps.push(frame.stamp_s),
            Captured::Warning(warning) if warning.contains(text) => return stamps,
            Captured::Warning(other) => panic!("expected {text:?}: {other}"),
            Captured::Skipped(error) | Captured::Failed(error) => panic!("{error}"),
        }
    }
}

#[test]
fn a_missing_wrong_or_busy_camera_is_refused_on_opening() {
    let camera = Fake::new();
    let refusal = |serial| camera.open(serial, &config(&[])).err().unwrap().to_string();
    assert_eq!(refusal("7"), "no camera has the serial number 7. Attached: camera:42 (Test camera)");
    locked(&camera.state).refusal = Some("it is busy".into());
    assert_eq!(refusal(SERIAL), "it is busy");
    locked(&camera.state).unplugged = true;
    assert_eq!(refusal(""), camera.why_none());
}

#[test]
fn unplugging_and_a_stall_pause_the_stream_and_time_keeps_rising() {
    let camera = Fake::new();
    let source = camera.open(SERIAL, &config(&["camera.warm_up_s=0.2", "camera.exposure_us=900"])).unwrap();
    let mut frames = source.frames().unwrap();
    let mut stamps = vec![frames.next().unwrap().unwrap().stamp_s];
    assert!(stamps[0] > 0.2, "the warm-up is skipped: {stamps:?}");

    locked(&camera.state).unplugged = true;
    stamps.extend(stamps_until(&frames, "was unplugged"));
    assert!(source.camera().unwrap().away.load(Relaxed));
    *locked(&camera.state) = fake::State { refusal: Some("still starting".into()), ..Default::default() };
    assert_eq!(stamps_until(&frames, "still starting. Trying again"), [0.0; 0]);
    locked(&camera.state).refusal = None;
    assert_eq!(stamps_until(&frames, "is back"), [0.0; 0]);
    stamps.push(frames.next().unwrap().unwrap().stamp_s);
    assert_eq!(
        locked(&camera.state).controls.as_ref().unwrap().exposure_us,
        900,
        "the controls are set again"
    );

    locked(&camera.state).stalled = true;
    stamps.extend(stamps_until(&frames, "stopped sending frames"));
    stamps_until(&frames, "is back");
    let frame = frames.next().unwrap().unwrap();
    assert_eq!(frame.colour.unwrap().stamp_s, frame.stamp_s);
    assert_eq!(frame.imu.unwrap().rates[0].stamp_s, frame.stamp_s);
    stamps.push(frame.stamp_s);
    assert!(stamps.is_sorted_by(|a, b| a < b), "{stamps:?}");
    assert!(!source.camera().unwrap().away.load(Relaxed));
}

#[test]
fn a_slow_scanner_gets_the_newest_frames_and_the_recorder_gets_all() {
    let folder = tempfile::tempdir().unwrap();
    let source = Fake::new()
        .open("", &config(&["camera.warm_up_s=0", "source.frames=10", "source.stride=2"]))
        .unwrap();
    let camera = source.camera().unwrap();
    let recorder = Recorder::create(&folder.path().join("a.mcap")).unwrap();
    *locked(&camera.recorder) = Some(recorder.feeder.clone());
    let frames = source.frames().unwrap();
    let deadline = Instant::now() + Duration::from_secs(60);
    while camera.dropped.load(Relaxed) < 8 {
        assert!(Instant::now() < deadline, "only {:?} frames were dropped", camera.dropped);
        std::thread::sleep(Duration::from_millis(5));
    }
    assert_eq!(frames.map(|frame| (frame.unwrap().stamp_s * 30.0).round()).collect::<Vec<_>>(), [17.0, 19.0]);
    *locked(&camera.recorder) = None;
    assert_eq!(recorder.finish().unwrap().written, 10);
}

#[test]
fn a_camera_starts_late_and_takes_a_kind_of_sensor_but_no_poses() {
    let settings = ["camera.warm_up_s=0", "source.start=3", "source.frames=2", "source.sensor=stereo"];
    let source = Fake::new().open("", &config(&settings)).unwrap();
    let frames: Vec<_> = source.frames().unwrap().map(Result::unwrap).collect();
    assert_eq!(frames.iter().map(|frame| (frame.stamp_s * 30.0).round()).collect::<Vec<_>>(), [4.0, 5.0]);
    assert_eq!(frames[0].sensor, crate::geometry::SensorKind::Stereo);
    let refusal = Fake::new().open("", &config(&["source.poses=a.txt"])).err().unwrap().to_string();
    assert!(refusal.contains("cannot be given poses"), "{refusal}");
}

#[test]
fn a_camera_that_is_slow_to_start_and_missing_from_the_list_is_not_restarted() {
    let camera = Fake::new();
    locked(&camera.state).starting_waits = 15;
    let source = camera.open("", &config(&["camera.warm_up_s=0"])).unwrap();
    assert_eq!(camera.attached().len(), 0);
    let first = source.frames().unwrap().receiver.recv_timeout(Duration::from_secs(60)).unwrap();
    assert!(matches!(first, Captured::Frame(_)), "a message came before the first frame");
    assert_eq!(locked(&camera.state).connections, 1);
}

#[test]
fn names_of_live_sources_are_told_from_paths() {
    for name in ["camera", "camera:42", "camera:a.oni", "ws://robot:1", "WS://robot", "wss://robot"] {
        assert!(is_live(Path::new(name)), "{name}");
    }
    for name in ["cameras", "./camera", "ws", "ws/a.bag", "demo"] {
        assert!(!is_live(Path::new(name)), "{name}");
    }
    let refusal = |name: &str| open(Path::new(name), &config(&[])).err().unwrap().to_string();
    assert!(
        refusal("camera:missing.BAG").starts_with("cannot read missing.BAG"),
        "{}",
        refusal("camera:missing.BAG")
    );
    assert!(refusal("camera:Cargo.toml").contains("Leave out `camera:`"), "{}", refusal("camera:Cargo.toml"));
}

#[test]
fn a_cameras_health_names_a_covered_lens() {
    let camera = Fake::new();
    let measure =
        || Health::measure(&camera, &camera.attached()[0], &crate::testing::settings().source).unwrap();
    let health = measure();
    assert!((health.measured_hz - 30.0).abs() < 1e-6, "{} Hz", health.measured_hz);
    assert!(health.has_gyro, "the gyro is missed");
    assert_eq!(health.faults(), [""; 0]);
    locked(&camera.state).covered = true;
    let health = measure();
    assert_eq!(health.depth_share, 0.0);
    assert_eq!(health.faults().len(), 1);
}
