mod stand_in;

use std::ffi::CString;
use std::sync::MutexGuard;
use std::time::{Duration, Instant};

use super::*;
use crate::source::Captured;
use crate::source::live::Camera;
use crate::source::live::tests::stamps_until;
use crate::testing::{config, fixture};
use crate::{Frame, Frames, Source};
use stand_in::camera;

/// The stand-in has one camera, so its tests take turns.
static TURN: Mutex<()> = Mutex::new(());

/// The SDK with a camera that plays a fixture.
struct Bench {
    sdk: Arc<Sdk>,
    _played: Option<Mutex<Device>>,
    _turn: MutexGuard<'static, ()>,
}

impl Bench {
    fn new() -> Self {
        Self::of("realsense.bag")
    }

    fn of(name: &str) -> Self {
        let turn = locked(&TURN);
        let path = fixture(name);
        *camera() = stand_in::Camera::playing(CString::new(path.to_str().unwrap()).ok());
        let mut sdk = Sdk::new(Some(&path)).unwrap();
        // Without this, the driver takes it for a real camera.
        let played = sdk.played.take();
        Self { sdk: Arc::new(sdk), _played: played, _turn: turn }
    }

    fn open(&self, settings: &[&str]) -> Source {
        let mut config = config(&["camera.warm_up_s=0"]);
        config.set(settings).unwrap();
        Source::of_camera(Camera::open(self.sdk.clone(), "", &config).unwrap())
    }
}

/// The first frame that `is_wanted`. No message may come before it.
#[track_caller]
fn frame_with(frames: &Frames, is_wanted: impl Fn(&Frame) -> bool) -> Frame {
    let deadline = Instant::now() + Duration::from_secs(30);
    loop {
        match frames.receiver.recv_deadline(deadline).expect("no such frame came") {
            Captured::Frame(frame) if is_wanted(&frame) => return frame,
            Captured::Frame(_) => {}
            Captured::Warning(warning) => panic!("{warning}"),
            Captured::Skipped(error) | Captured::Failed(error) => panic!("{error}"),
        }
    }
}

#[test]
fn a_camera_that_takes_a_second_to_start_is_started_once() {
    let bench = Bench::new();
    camera().has_forbidden_imu = true;
    frame_with(&bench.open(&[]).frames().unwrap(), |_| true);
    assert_eq!(camera().starts, 1);
}

#[test]
fn a_streaming_camera_stays_in_the_list_and_an_unplugged_one_leaves_it() {
    let bench = Bench::new();
    let source = bench.open(&[]);
    let serials = || bench.sdk.attached().into_iter().map(|camera| camera.serial).collect::<Vec<_>>();
    assert_eq!(serials(), ["4711"]);
    drop(source);
    camera().is_unplugged = true;
    assert_eq!(serials(), [""; 0]);
}

#[test]
fn an_unplugged_camera_is_not_left_to_the_sdks_own_restart() {
    let bench = Bench::new();
    let frames = bench.open(&[]).frames().unwrap();
    frames.receiver.iter().find(|captured| matches!(captured, Captured::Frame(_)));
    camera().is_unplugged = true;
    stamps_until(&frames, "was unplugged");
    assert_eq!(camera().restarts, 0);
    camera().is_unplugged = false;
    stamps_until(&frames, "is back");
    frame_with(&frames, |_| true);
}

#[test]
fn silent_colour_costs_only_the_colour() {
    let bench = Bench::new();
    camera().has_silent_colour = true;
    let source = bench.open(&[]);
    assert_eq!(source.notes(), ["the colour stream would not start, so the scan has no colour"]);
    let frame = frame_with(&source.frames().unwrap(), |_| true);
    assert!(frame.colour.is_none(), "it has colour");
    assert!(frame.down.is_some(), "it has lost the accelerometer too");
}

#[test]
fn a_webcam_with_an_unknown_format_is_never_looked_at() {
    let bench = Bench::new();
    camera().is_beside_a_webcam = true;
    assert_eq!(bench.open(&[]).notes(), [""; 0]);
}

#[test]
fn frames_have_the_depth_unit_that_a_preset_has_left() {
    let bench = Bench::new();
    let source = bench.open(&["camera.preset=default"]);
    assert_eq!(source.camera().unwrap().calibration.depth_unit_m, 0.00025);
    let frames = source.frames().unwrap();
    assert_eq!(frames.map(Result::unwrap).next().unwrap().calibration.depth_unit_m, 0.001);
}

#[test]
fn frames_follow_a_colour_calibration_that_drifts() {
    let bench = Bench::new();
    let frames = bench.open(&[]).frames().unwrap();
    frames.receiver.iter().find(|captured| matches!(captured, Captured::Frame(_)));
    camera().is_warm = true;
    let focal_length = |frame: &Frame| frame.calibration.colour.unwrap().intrinsics.fx;
    let frame = frame_with(&frames, |frame| focal_length(frame) != 70.0);
    assert!((focal_length(&frame) - 70.7).abs() < 1e-4, "{}", focal_length(&frame));
}

#[test]
fn an_older_library_is_named_with_its_remedy() {
    stand_in::IS_LIBRARY_OLD.set(true);
    let refusal = Sdk::new(None).err().unwrap().to_string();
    stand_in::IS_LIBRARY_OLD.set(false);
    assert!(refusal.starts_with("librealsense 2."), "{refusal}");
    assert!(refusal.contains("is too old: Depthloom needs 2.56"), "{refusal}");
}

#[test]
fn a_file_plays_once_as_a_camera() {
    let _turn = locked(&TURN);
    *camera() = stand_in::Camera::playing(None);
    let source = Source::open("camera:tests/fixtures/realsense.bag", &config(&[])).unwrap();
    let count = source.frames().unwrap().map(Result::unwrap).take(13).count();
    assert!((1..=12).contains(&count), "{count} frames");
}

/// The real SDK plays a recording as if it were a camera, and must agree with our own reader of the same file.
#[test]
fn the_sdk_path_negotiates_calibrates_and_streams() {
    let path = fixture("realsense.bag");
    let bench = Bench::new();
    let expected: Vec<Frame> =
        Source::open(&path, &config(&[])).unwrap().frames().unwrap().map(Result::unwrap).collect();
    let settings = config(&["camera.warm_up_s=0.1", "camera.emitter=false"]);
    let camera = Camera::open(bench.sdk.clone(), "4711", &settings).unwrap();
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

    let frames = Source::of_camera(camera).frames().unwrap();
    // A file has no emitter, and a control that cannot be set says so.
    assert_eq!(stamps_until(&frames, "emitter cannot be set"), [0.0; 0]);
    let mut coloured = 0;
    let mut last_s = 0.0;
    for frame in frames.map(Result::unwrap).take(12) {
        assert!(expected.iter().any(|other| other.depth == frame.depth), "the depth is not the file's");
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
fn the_sdk_path_gives_the_gyro_and_the_kind_of_sensor() {
    let bench = Bench::of("realsense_l515.bag");
    let camera =
        Camera::open(bench.sdk.clone(), "", &config(&["camera.warm_up_s=0", "source.frames=4"])).unwrap();
    assert_eq!(camera.notes, [""; 0]);
    for frame in Source::of_camera(camera).frames().unwrap().map(Result::unwrap) {
        assert_eq!(frame.sensor, crate::geometry::SensorKind::TimeOfFlight);
        let imu = frame.imu.unwrap();
        assert!(imu.rates.is_sorted_by(|a, b| a.stamp_s < b.stamp_s), "{imu:?}");
        let rate = imu.rates.last().unwrap();
        assert_eq!([rate.value.x, rate.value.y], [0.5, 0.25]);
        assert!((rate.stamp_s - frame.stamp_s).abs() < 0.5, "{rate:?} at {} s", frame.stamp_s);
        assert_eq!(imu.accelerations.last().unwrap().value.y as f32, -9.81);
    }
}
