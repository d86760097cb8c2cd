use std::cell::RefCell;
use std::sync::Arc;

use nalgebra::{Matrix6, Vector3, Vector6};

use super::*;
use crate::Frame;
use crate::model::volume::Volume;
use crate::source::demo::{Demo, Paint, looking};
use crate::store::Store;
use crate::testing::*;

/// Returns a tracker whose model is the scene as it was seen from `pose`.
fn tracker_at(gpu: &Gpu, demo: &Demo, pose: &Pose, assignments: &[&str]) -> Tracker {
    let settings = config(assignments).settings;
    let mut volume = Volume::new(gpu, &settings, &Store::new(1)).unwrap();
    volume.integrate(&prepared(gpu, &demo.frame_from(pose)).prepared, pose).unwrap();
    let mut tracker =
        Tracker::new(gpu, &demo.calibration.depth, demo.calibration.colour.as_ref(), &settings).unwrap();
    tracker.look_from(&mut volume, pose).unwrap();
    tracker
}

fn aligned(gpu: &Gpu, tracker: &mut Tracker, frame: &Frame, predicted: &Pose) -> Alignment {
    tracker.take_frame(&prepared(gpu, frame).prepared).unwrap();
    tracker.align(predicted).unwrap()
}

#[test]
fn any_jump_of_up_to_seven_degrees_and_eight_centimetres_is_recovered() {
    let demo = room([323, 241], 1).exact();
    let start = demo.true_pose(20);
    for gpu in gpus() {
        let mut tracker = tracker_at(&gpu, &demo, &start, &[]);
        let mut random = fastrand::Rng::with_seed(8);
        for _ in 0..8 {
            let mut jump = random_pose(&mut random, 0.08, 1.0);
            jump.rotation = jump.rotation.powf(7f64.to_radians() / jump.rotation.angle());
            let truth = start * jump;
            // The prediction is the opposite jump, as when a hand jerks back.
            let found = aligned(&gpu, &mut tracker, &demo.frame_from(&truth), &(start * jump.inverse()));
            let (metres, degrees) = pose_error(&found.world_from_camera, &truth);
            assert!(metres < 0.003, "{:?}: {metres} m", gpu.shape);
            assert!(degrees < 0.1, "{:?}: {degrees} degrees", gpu.shape);
            assert_eq!(found.fit.grade(), Grade::Good, "{found:?}");
            assert_eq!(found.fit.open_directions, 0, "{found:?}");
        }
    }
}

/// The matrix J^T W J, as the kernel adds it up and as finite differences of the gradient J^T W r give it.
struct Hessians {
    analytic: Matrix6<f64>,
    numeric: Matrix6<f64>,
}

fn hessians_at_the_optimum(gpu: &Gpu, photometric_weight: u8) -> Hessians {
    let pose = looking([0.0; 3], [15.0, -10.0, 20.0]);
    let demo = wall(Paint::Mottled([128; 3], 1.2), still).sized([480, 360], 1).exact();
    let weight = format!("tracking.photometric_weight={photometric_weight}");
    let tracker = tracker_at(gpu, &demo, &pose, &[&weight, "volume.voxel_m=0.005"]);
    tracker.take_frame(&prepared(gpu, &demo.frame_from(&pose)).prepared).unwrap();
    let sums = |twist: Vector6<f64>| {
        let motion = Pose::new(twist.fixed_rows::<3>(0).into(), twist.fixed_rows::<3>(3).into());
        tracker.solver.measure(&tracker.pyramids, &motion).unwrap()
    };
    let gradient = |twist| Vector6::from(sums(twist).gradient).cast::<f64>();
    let columns = [0, 1, 2, 3, 4, 5]
        .map(|axis| (gradient(Vector6::ith(axis, 2e-4)) - gradient(Vector6::ith(axis, -2e-4))) / 4e-4);
    Hessians { analytic: sums(Vector6::zeros()).information(), numeric: Matrix6::from_columns(&columns) }
}

/// At the optimum, J^T W r changes by J^T W J for a small motion only if J is the residuals' true derivative.
#[test]
fn the_jacobians_of_shape_and_of_intensity_match_finite_differences() {
    let gpu = gpu();
    let shape = hessians_at_the_optimum(&gpu, 0);
    let both = hessians_at_the_optimum(&gpu, 1);
    let intensity =
        Hessians { analytic: both.analytic - shape.analytic, numeric: both.numeric - shape.numeric };
    for (name, Hessians { analytic, numeric }) in [("shape", shape), ("intensity", intensity)] {
        let error = (analytic - numeric).norm() / analytic.norm();
        assert!(error < 0.15, "{name}: {error} {analytic:.0} {numeric:.0}");
    }
}

#[test]
fn a_change_of_exposure_does_not_move_the_pose() {
    let gpu = gpu();
    let demo = wall(Paint::Mosaic(1), still);
    let moved = looking([0.02, 0.01, 0.0], [0.0, 0.0, 1.0]);
    let mut tracker = tracker_at(&gpu, &demo, &still(0.0), &[]);
    let mut frame = demo.frame_from(&moved);
    let plain = aligned(&gpu, &mut tracker, &frame, &still(0.0));
    for level in Arc::make_mut(frame.colour.as_mut().unwrap()).image.pixels.as_flattened_mut() {
        *level = (f32::from(*level) * 0.6) as u8 + 10;
    }
    let darker = aligned(&gpu, &mut tracker, &frame, &still(0.0));

    let (error_m, _) = pose_error(&plain.world_from_camera, &moved);
    assert!(error_m < 0.003, "{error_m} m: {plain:?}");
    let (change_m, _) = pose_error(&plain.world_from_camera, &darker.world_from_camera);
    assert!(change_m < 0.001, "{change_m} m: {darker:?}");
}

#[test]
fn a_blank_wall_leaves_three_directions_to_the_prediction() {
    let gpu = gpu();
    let demo = wall(Paint::Plain([200; 3]), still);
    let frame = demo.frame_from(&Pose::translation(0.0, 0.0, 0.03));
    let mut tracker = tracker_at(&gpu, &demo, &still(0.0), &[]);
    let found = aligned(&gpu, &mut tracker, &frame, &Pose::translation(0.02, -0.01, 0.0));
    assert_eq!(found.fit.open_directions, 3);
    let error_m = (found.world_from_camera.translation.vector - Vector3::new(0.02, -0.01, 0.03)).norm();
    assert!(error_m < 0.002, "{error_m} m: {found:?}");
}

#[test]
fn an_empty_frame_noise_and_another_place_are_lost() {
    let demo = room([160, 120], 1);
    let start = demo.true_pose(0);
    let random = RefCell::new(fastrand::Rng::with_seed(9));
    let here = demo.frame_from(&start);
    let frames = [
        ("empty", with_depth(&here, |_, _, _| 0)),
        ("noise", with_depth(&here, |_, _, _| random.borrow_mut().u16(500..4000))),
        ("another place", demo.frame_from(&demo.true_pose(120))),
    ];
    for gpu in gpus() {
        let mut tracker = tracker_at(&gpu, &demo, &start, &[]);
        for (name, frame) in &frames {
            let found = aligned(&gpu, &mut tracker, frame, &start);
            assert_eq!(found.fit.grade(), Grade::Lost, "{name}: {found:?}");
        }
    }
}

/// Returns the median distance from the wall at z = 1.2 of the points that a camera at `pose` sees at these depths.
fn distance_from_wall_m(camera: &Intrinsics, pose: &Pose, depths_m: &[f32]) -> f32 {
    median((0..camera.pixels()).map(|at| {
        let ray = pose * camera.ray((at % camera.width) as f64, (at / camera.width) as f64);
        (depths_m[at] * ray.z as f32 - 1.2).abs()
    }))
}

#[test]
fn each_level_of_the_pyramids_lies_on_the_surface() {
    let pose = looking([0.0; 3], [20.0, 5.0, 0.0]);
    let demo = wall(Paint::Bricks, still).sized([513, 425], 1).exact();
    for gpu in gpus() {
        let tracker = tracker_at(&gpu, &demo, &pose, &[]);
        tracker.take_frame(&prepared(&gpu, &demo.frame_from(&pose)).prepared).unwrap();
        let Pyramids { levels, live, maps, .. } = &tracker.pyramids;
        let widths: Vec<usize> = levels.iter().map(|level| level.camera.width).collect();
        assert_eq!(widths, [256, 128, 64, 32]);

        let live_depths: Vec<f32> =
            live.read(live.len()).unwrap().iter().map(|&[depth_m, _]| depth_m).collect();
        let model_depths = maps.read(maps.len()).unwrap().split_off(tracker.raycast().first_depth());
        for level in levels {
            let live_m = distance_from_wall_m(&level.camera, &pose, &live_depths[level.first..]);
            assert!(live_m < 3e-4, "{live_m} m at a width of {}", level.camera.width);
            let model_m = distance_from_wall_m(&level.camera, &pose, &model_depths[level.first..]);
            assert!(model_m < 6e-4, "{model_m} m at a width of {}", level.camera.width);
        }
    }
}
