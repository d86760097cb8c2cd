use nalgebra::{UnitQuaternion, Vector3};

use super::chart::ticks;
use super::comparison::{Evaluation, compare};
use super::plot;
use crate::geometry::Pose;
use crate::source::poses::{Form, Key, PoseList};
use crate::testing::{aligned_error, random_pose};

/// An upright camera that circles in a world with y down, bobbing and nodding as it goes.
fn walk(time_s: f64) -> Pose {
    let position = Vector3::new(time_s.cos(), 0.2 * (3.0 * time_s).sin(), 1.5 * time_s.sin());
    let turn = UnitQuaternion::from_euler_angles(0.2 * (2.0 * time_s).sin(), 0.5 * time_s, 0.0);
    Pose::from_parts(position.into(), turn)
}

fn list(key: Key, rows: impl Iterator<Item = (f64, Pose)>) -> PoseList {
    PoseList::new(rows.map(|(stamp, pose)| (stamp, Some(pose))).collect(), key).unwrap()
}

/// Poses at 30 Hz.
fn timed(frames: impl Iterator<Item = u32>, pose_at: impl Fn(f64) -> Pose) -> PoseList {
    list(Key::Time, frames.map(|frame| f64::from(frame) / 30.0).map(|time_s| (time_s, pose_at(time_s))))
}

fn numbered(key: Key, frames: impl Iterator<Item = u32>) -> PoseList {
    list(key, frames.map(f64::from).map(|frame| (frame, walk(frame / 30.0))))
}

fn evaluated(trajectory: PoseList, truth: PoseList) -> Evaluation {
    compare(trajectory, truth, Form::OURS).unwrap()
}

#[track_caller]
fn assert_refused(trajectory: PoseList, truth: PoseList, cause: &str) {
    let problem = compare(trajectory, truth, Form::OURS).err().unwrap();
    assert!(problem.contains(cause), "{problem}");
}

#[track_caller]
fn assert_near(value: f64, expected: f64) {
    assert!((value - expected).abs() < 1e-6, "{value} is not {expected}");
}

fn svg(evaluation: &Evaluation, name: &str) -> String {
    let mut bytes = Vec::new();
    plot::encode(evaluation, &[name.into(), "truth".into()], &mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

#[test]
fn the_errors_do_not_depend_on_either_world() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..5 {
        let mut trajectory = timed(0..40, walk);
        let mut truth = trajectory.clone();
        let mut positions = Vec::new();
        for pose in &mut trajectory.poses {
            let true_position = pose.position().into();
            pose.world_from_camera *= random_pose(&mut random, 0.05, 0.05);
            positions.push([pose.position().into(), true_position]);
        }
        let before = evaluated(trajectory.clone(), truth.clone()).figures;
        for list in [&mut trajectory, &mut truth] {
            let new_from_old = random_pose(&mut random, 1e3, 3.0);
            list.convert(|pose| new_from_old * pose);
        }
        let after = evaluated(trajectory, truth).figures;
        assert_near(after.ate_rmse_m, aligned_error(positions));
        assert_near(after.ate_max_m, before.ate_max_m);
        assert_near(after.rpe_m.unwrap(), before.rpe_m.unwrap());
        assert_near(after.rpe_deg.unwrap(), before.rpe_deg.unwrap());
        assert_eq!(after.warnings, [""; 0]);
    }
}

#[test]
fn steady_drift_is_the_relative_error() {
    let along = |speed: f64, roll_deg: f64| {
        move |time_s: f64| {
            Pose::new(Vector3::z() * speed * time_s, Vector3::z() * roll_deg.to_radians() * time_s)
        }
    };
    // The second trajectory is shorter than a second, and the third has a pose every 2 s.
    for (end, step, interval_s) in [(90, 1, 1.0), (15, 1, 0.5), (600, 60, 2.0)] {
        let trajectory = timed((0..=end).step_by(step), along(1.03, 2.0));
        let figures = evaluated(trajectory, timed(0..=end, along(1.0, 0.0))).figures;
        assert_near(figures.rpe_interval_s.unwrap(), interval_s);
        assert_near(figures.rpe_m.unwrap(), 0.03 * interval_s);
        assert_near(figures.rpe_deg.unwrap(), 2.0 * interval_s);
        assert_near(figures.length_m, f64::from(end) / 30.0);
        assert_near(figures.ate_max_m, 0.015 * figures.length_m);
    }
}

#[test]
fn poses_with_no_truth_within_20_ms_are_left_out_with_a_warning() {
    let figures = evaluated(timed(0..60, walk), timed((0..20).chain(40..90), walk)).figures;
    assert_eq!(figures.poses, 60);
    assert_eq!(figures.paired, 40);
    assert_near(figures.ate_max_m, 0.0);
    assert_eq!(figures.warnings, ["20 of the 60 poses have no true pose, and were left out"]);
}

#[test]
fn poses_without_times_are_paired_by_order_or_by_number() {
    let late = list(Key::Time, (0..20).map(f64::from).map(|frame| (7.01 + frame / 10.0, walk(frame / 30.0))));
    let each_second = list(Key::Number, (0..5).map(f64::from).map(|time_s| (time_s, walk(time_s))));
    let cases = [
        (late.clone(), numbered(Key::Order, 0..20), 20),
        (numbered(Key::Order, 0..20), late, 20),
        (numbered(Key::Order, 0..20), numbered(Key::Order, 0..20), 20),
        (numbered(Key::Number, 5..20), numbered(Key::Number, 0..15), 10),
        (timed((0..20).step_by(2), walk), numbered(Key::Order, 0..50), 10),
        (timed(0..20, walk), numbered(Key::Number, 1..50), 19),
        (timed(0..125, walk), each_second, 5),
    ];
    for (case, (trajectory, truth, paired)) in cases.into_iter().enumerate() {
        let figures = evaluated(trajectory, truth).figures;
        assert_eq!(figures.paired, paired, "case {case}");
        assert!(figures.ate_max_m < 1e-9, "case {case}: {figures:?}");
    }
}

#[test]
fn what_cannot_be_paired_is_refused_with_its_cause() {
    assert_refused(timed(0..2, walk), timed(0..9, walk), "the trajectory has too few poses: 2");
    assert_refused(timed(0..9, walk), timed(0..1, walk), "the truth has too few poses: 1");
    assert_refused(timed(0..9, walk), timed(30..60, walk), "do not overlap in time");
    assert_refused(timed(0..9, walk), timed(7..60, walk), "only 2 of the poses");
    assert_refused(numbered(Key::Order, 0..9), numbered(Key::Order, 0..10), "has no times");
    assert_refused(timed(0..9, walk), numbered(Key::Number, (0..90).step_by(3)), "has no times");
}

#[test]
fn a_truth_in_another_form_is_named_and_then_fits() {
    // Each of these forms but the unit is its own inverse.
    for (words, undoing) in
        [("inverted", "inverted"), ("opengl", "opengl"), ("left-handed", "left-handed"), ("mm", "1000m")]
    {
        let undoing = Form::parse(undoing).unwrap();
        let truth = timed(0..120, |time_s| undoing.to_ours(&walk(time_s)));
        let warnings = evaluated(timed(0..120, walk), truth.clone()).figures.warnings;
        assert!(warnings.concat().ends_with(&format!("--pose-form {words}")), "{words}: {warnings:?}");

        let figures = compare(timed(0..120, walk), truth, Form::parse(words).unwrap()).unwrap().figures;
        assert_near(figures.ate_max_m, 0.0);
        assert_near(figures.rpe_m.unwrap(), 0.0);
        assert_eq!(figures.warnings, [""; 0]);
    }
}

#[test]
fn the_view_is_from_above_in_any_world_and_with_a_phone_held_upright() {
    let quarter = std::f64::consts::FRAC_PI_2;
    for roll in [0.0, quarter] {
        for (tilt, expected) in [(0.0, (1, true)), (2.0 * quarter, (1, false)), (-quarter, (2, false))] {
            let pose_at = |time_s: f64| {
                Pose::rotation(Vector3::x() * tilt) * walk(time_s) * Pose::rotation(Vector3::z() * roll)
            };
            assert_eq!(plot::down_axis(&timed(0..190, pose_at).poses), expected, "{roll} and {tilt}");
        }
    }
}

#[test]
fn the_plot_breaks_its_lines_at_a_gap_and_keeps_a_name_as_text() {
    let evaluation = evaluated(timed((0..20).chain(40..60), walk), timed(0..60, walk));
    let svg = svg(&evaluation, "<a>&\u{1}é");
    assert_eq!(svg.matches(r##"stroke="#e07800" stroke-width="1.5""##).count(), 2);
    assert_eq!(svg.matches(r##"stroke="#2468d6" stroke-width="1.5""##).count(), 1);
    assert!(svg.contains("Estimate: &#60;a&#62;&#38;\u{fffd}é</text>"), "{svg}");
}

#[test]
fn a_camera_that_stands_still_is_measured_and_plotted() {
    for x in [0.0, 1e12] {
        let still = timed(0..5, |_| Pose::translation(x, 0.0, 0.0));
        let evaluation = evaluated(still.clone(), still);
        assert_near(evaluation.figures.ate_rmse_m, 0.0);
        let svg = svg(&evaluation, "still");
        assert!(!svg.contains("NaN"), "{svg}");
    }
}

#[test]
fn ticks_are_round_distinct_and_within_their_range() {
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..200 {
        let length = 10f64.powf(8.0 * random.f64() - 4.0);
        let from = length * (4.0 * random.f64() - 2.0);
        let ticks = ticks([from, from + length], 780.0);
        assert!((5..=16).contains(&ticks.len()), "{ticks:?}");
        for (value, number) in ticks {
            assert!((value - from - length / 2.0).abs() < 0.5001 * length, "{value} from {from}");
            assert!((number.parse::<f64>().unwrap() - value).abs() < 1e-9 * length, "{number} for {value}");
        }
    }
}
