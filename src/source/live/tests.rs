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
fn stamps_until(frames: &Frames, text: &str) -> Vec<f64> {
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
    assert_eq!(refusal(""), why_none());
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

/// The real SDK plays a recording as if it were a camera, and must agree with our own reader of the same file.
#[test]
#[cfg(feature = "realsense")]
fn the_sdk_path_negotiates_calibrates_and_streams() {
    let path = crate::testing::fixture("realsense.bag");
    let expected: Vec<crate::Frame> =
        crate::Source::open(&path, &config(&[])).unwrap().frames().unwrap().map(Result::unwrap).collect();
    let settings = config(&["camera.warm_up_s=0.1", "camera.emitter=false"]);
    let camera = Camera::open(Arc::new(realsense::Sdk::playing(&path)), "4711", &settings).unwrap();
    let truth = *expected[0].calibration;
    assert_eq!(camera.calibration.depth, truth.depth);
    assert_eq!(camera.calibration.depth_unit_m, 0.00025);
    assert_eq!(camera.rate_hz, 30.0);
    let colour = camera.calibration.colour.unwrap();
    let true_colour = truth.colour.unwrap();
    assert_eq!(colour.intrinsics, true_colour.intrinsics);
    assert_eq!(colour.distortion, true_colour.distortion);
    let (metres, degrees) =
        crate::testing::pose_error(&colour.colour_from_depth, &true_colour.colour_from_depth);
    assert!(metres < 1e-6, "{metres} m");
    assert!(degrees < 1e-3, "{degrees} degrees");

    let frames = crate::Source::of_camera(camera).frames().unwrap();
    // A file has no emitter, and a control that cannot be set says so.
    assert_eq!(stamps_until(&frames, "emitter cannot be set"), [0.0; 0]);
    let mut coloured = 0;
    let mut last_s = 0.0;
    // Playback ends, is seen as a stall and is started again, so a slow machine gets its frames too.
    for frame in frames.map(Result::unwrap).take(12) {
        let same = expected.iter().position(|other| other.depth == frame.depth).unwrap();
        assert!(same >= 3, "frame {same} is part of the warm-up");
        assert!(frame.stamp_s > last_s, "{} s after {last_s} s", frame.stamp_s);
        assert_eq!(frame.down, Some(nalgebra::Vector3::y()));
        if let Some(colour) = &frame.colour
            && expected.iter().any(|other| other.colour.as_ref().unwrap().image == colour.image)
        {
            coloured += 1;
        }
        last_s = frame.stamp_s;
    }
    assert!(coloured >= 6, "{coloured} frames have colour");
}

#[test]
#[cfg(feature = "realsense")]
fn the_sdk_path_gives_the_gyro_and_the_kind_of_sensor() {
    let sdk = realsense::Sdk::playing(&crate::testing::fixture("realsense_l515.bag"));
    let camera =
        Camera::open(Arc::new(sdk), "", &config(&["camera.warm_up_s=0", "source.frames=4"])).unwrap();
    assert_eq!(camera.notes, [""; 0]);
    for frame in crate::Source::of_camera(camera).frames().unwrap().map(Result::unwrap) {
        assert_eq!(frame.sensor, crate::geometry::SensorKind::TimeOfFlight);
        let imu = frame.imu.unwrap();
        assert!(imu.rates.is_sorted_by(|a, b| a.stamp_s < b.stamp_s), "{imu:?}");
        let rate = imu.rates.last().unwrap();
        assert_eq!([rate.value.x, rate.value.y], [0.5, 0.25]);
        assert!((rate.stamp_s - frame.stamp_s).abs() < 0.5, "{rate:?} at {} s", frame.stamp_s);
        assert_eq!(imu.accelerations.last().unwrap().value.y as f32, -9.81);
    }
}
