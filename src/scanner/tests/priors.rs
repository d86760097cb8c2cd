//! Given poses, gyros, gravity and confidence, and what is said when there are none.

use super::*;
use crate::geometry::estimate::{Twist, motion_of};
use crate::geometry::{Image, Imu, Reading, SensorKind};

fn blank_wall(frames: usize) -> Demo {
    wall(Paint::Plain([200; 3]), sliding).sized([160, 120], frames)
}

/// The demo's frames with their true poses in another world, drifting by `drift` each second.
fn with_poses(demo: &Demo, world: &Pose, drift: Twist) -> Vec<Frame> {
    let posed = |frame: Frame| {
        let given_pose = Some(world * motion_of(&(drift * frame.stamp_s)) * (demo.path)(frame.stamp_s));
        Frame { given_pose, ..frame }
    };
    demo.all_frames().into_iter().map(posed).collect()
}

fn finished(frames: &[Frame], assignments: &[&str]) -> Scanner {
    let mut scanner = scanned(frames, &config(assignments));
    scanner.finish().unwrap();
    scanner
}

#[test]
fn a_blank_wall_is_uncertain_and_then_lost_unless_poses_are_given() {
    let demo = blank_wall(70);
    let frames = with_poses(&demo, &Pose::translation(5.0, 6.0, 7.0), Twist::zeros());
    let unaided = finished(&frames, &["source.use_poses=\"none\""]);
    let tracked = unaided.trajectory().len();
    assert!((30..50).contains(&tracked), "{tracked} frames were tracked");
    assert_eq!(unaided.map.journal().uncertain(), tracked - 1);
    assert_eq!(unaided.map.atlas().fragments().len(), 1);
    assert!(unaided.uncertainty_warning().is_some());

    let aided = finished(&frames, &[]);
    assert_eq!(aided.trajectory().len(), demo.frames);
    assert_eq!(aided.map.journal().uncertain(), 0);
    assert_path_within(&demo, &aided, 0.01);
}

#[test]
fn fixed_poses_are_followed_exactly_and_a_frame_without_one_is_lost() {
    let mut random = fastrand::Rng::with_seed(10);
    let demo = room([160, 120], 20);
    let mut frames = with_poses(&demo, &random_pose(&mut random, 3.0, 2.0), Twist::repeat(0.05));
    frames[7].given_pose = None;
    let scanner = finished(&frames, &["source.use_poses=\"fixed\""]);
    let given: Vec<Pose> = frames.iter().filter_map(|frame| frame.given_pose).collect();
    assert_eq!(scanner.trajectory().len(), given.len());
    for (pose, given) in scanner.trajectory().iter().zip(&given) {
        let (metres, degrees) = pose_error(&pose.world_from_camera, given);
        assert!(metres + degrees < 1e-5, "{metres} m and {degrees} degrees");
    }
}

#[test]
fn the_depth_corrects_poses_that_drift() {
    let mut random = fastrand::Rng::with_seed(11);
    let demo = room([160, 120], 30);
    for _ in 0..3 {
        let drift = Twist::from_fn(|_, _| 0.1 * (random.f64() - 0.5));
        let scanner = finished(&with_poses(&demo, &random_pose(&mut random, 3.0, 2.0), drift), &[]);
        assert_eq!(scanner.trajectory().len(), demo.frames);
        assert_path_within(&demo, &scanner, 0.01);
    }
}

#[test]
fn a_gyro_fixes_the_roll_before_a_blank_wall() {
    let demo = blank_wall(25);
    let rate_at = |stamp_s: f64| {
        let value = sliding(stamp_s - 1e-4).inv_mul(&sliding(stamp_s + 1e-4)).rotation.scaled_axis() / 2e-4;
        Reading { stamp_s, value }
    };
    let with_gyro = |frame: Frame| {
        let rates = [-0.03, -0.02, -0.01, 0.0].map(|before_s| rate_at(frame.stamp_s + before_s)).into();
        Frame { imu: Some(Arc::new(Imu { rates, accelerations: Vec::new() })), ..frame }
    };
    let roll_error = |frames: &[Frame]| {
        let scanner = scanned(frames, &Config::default());
        let last = scanner.pose().unwrap();
        pose_error(&(demo.truth_from_scan(&scanner) * last.world_from_camera), &sliding(last.stamp_s)).1
    };
    let frames = demo.all_frames();
    let unaided = roll_error(&frames);
    let aided = roll_error(&frames.into_iter().map(with_gyro).collect::<Vec<_>>());
    assert!(unaided > 3.0, "without a gyro it is only {unaided} degrees out");
    assert!(aided < 0.5, "with a gyro it is {aided} degrees out");
}

#[test]
fn later_gravity_levels_a_scan_whose_first_reading_was_wrong() {
    let demo = room([160, 120], 150);
    let mut frames: Vec<Frame> = demo.all_frames().into_iter().step_by(3).collect();
    frames[0].down = frames[0].down.map(|down| Pose::rotation(Vector3::x() * 0.1) * down);
    let scanner = finished(&frames, &QUICK);
    let lean = (demo.truth_from_scan(&scanner).rotation * Vector3::y()).angle(&Vector3::y());
    assert!(lean < 0.035, "it leans by {lean} radians");
}

#[test]
fn a_phone_may_refocus_with_every_frame_and_its_unsure_depth_is_left_out() {
    let demo = room([128, 96], 12);
    let mut frames = Vec::new();
    for index in 0..demo.frames {
        let mut focused = demo.clone();
        let mut camera = demo.calibration.depth;
        camera.fx *= 1.0 + 0.05 * (index % 3) as f64;
        camera.fy *= 1.0 + 0.05 * (index % 3) as f64;
        focused.calibration = crate::geometry::Calibration::registered(camera, 0.001, Some([256, 192]));
        let stamp_s = index as f64 / 30.0;
        let mut frame = focused.frame_from(&demo.true_pose(index));
        Arc::make_mut(frame.colour.as_mut().unwrap()).stamp_s = stamp_s;
        let junk = with_depth(&frame, |x, _, units| if x < 20 { 300 } else { units });
        let pixels = (0..camera.pixels()).map(|at| if at % 128 < 20 { 0 } else { 2 }).collect();
        let confidence = Some(Arc::new(Image { size: camera.size(), pixels }));
        frames.push(Frame { stamp_s, confidence, sensor: SensorKind::PhoneLidar, ..junk });
    }
    let mut scanner = scanned(&frames, &Config::default());
    assert_eq!(scanner.trajectory().len(), demo.frames);
    assert_path_within(&demo, &scanner, 0.01);
    assert_eq!(scanner.map.atlas().kept[0].frame.sensor.noise_m, SensorKind::PhoneLidar.noise()[0]);
    let nearest_m =
        scanner.cloud().unwrap().points.iter().map(|point| point.at().norm()).fold(f32::MAX, f32::min);
    assert!(nearest_m > 0.5, "something is {nearest_m} m from the camera");
}

#[test]
fn priors_and_the_list_of_frames_are_saved() {
    let folder = tempfile::tempdir().unwrap();
    let demo = blank_wall(40);
    let mut frames = with_poses(&demo, &Pose::identity(), Twist::zeros());
    for frame in &mut frames[25..] {
        frame.given_pose = None;
    }
    frames.push(Frame { stamp_s: 2.0, ..with_depth(&frames[39], |_, _, _| 0) });
    let mut scanner = finished(&frames, &[]);
    scanner.save(folder.path().join("wall.dlscan")).unwrap();
    let mut opened = Scanner::open(folder.path().join("wall.dlscan"), &Config::default()).unwrap();
    let [before, after] = [scanner.saved().map, opened.saved().map];
    assert!(!before.graph.given.is_empty());
    assert_eq!(after.graph.given, before.graph.given);
    assert_eq!(after.graph.gravity, before.graph.gravity);
    assert_eq!(after.graph.tracked, before.graph.tracked);
    assert_eq!(after.state.journal.entries, before.state.journal.entries);

    let report = write_results(&mut opened, folder.path(), Run::default()).unwrap();
    assert_eq!(report.uncertain, 15);
    let table = std::fs::read_to_string(folder.path().join("frames.csv")).unwrap();
    let rows: Vec<&str> = table.lines().collect();
    assert_eq!(rows[..2], ["stamp,grade,fragment,sigma_m,uncertain", "0.000000,good,1,0.00000,0"]);
    assert_eq!(rows.iter().filter(|row| row.ends_with(",1")).count(), 15);
    assert_eq!(rows[41..], ["2.000000,lost,,,"]);
}
