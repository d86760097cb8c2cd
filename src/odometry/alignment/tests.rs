use nalgebra::{Matrix6, Vector3, Vector6};

use super::*;
use crate::Frame;
use crate::model::volume::Volume;
use crate::source::demo::{Demo, Paint, looking};
use crate::testing::*;

/// A tracker whose model is the exact scene as seen from `pose`.
impl Tracker {
    fn aligned(&mut self, frame: &Prepared, predicted: &Pose) -> Result<Alignment> {
        self.take_frame(frame)?;
        self.align(predicted)
    }
}

fn tracker_at(gpu: &Gpu, demo: &Demo, pose: &Pose, assignments: &[&str]) -> Tracker {
    let settings = config(assignments).settings;
    let mut volume = Volume::new(gpu, &settings, &crate::store::Store::new(1)).unwrap();
    volume.integrate(&prepared(gpu, &demo.frame_from(pose)).prepared, pose, 1).unwrap();
    let mut tracker =
        Tracker::new(gpu, &demo.calibration.depth, demo.calibration.colour.as_ref(), &settings).unwrap();
    tracker.look_from(&mut volume, pose).unwrap();
    tracker
}

#[test]
fn any_jump_of_up_to_seven_degrees_and_eight_centimetres_is_recovered() {
    let demo = room([323, 241], 1).exact();
    let start = demo.true_pose(20);
    for gpu in gpus() {
        let (mut tracker, mut random) = (tracker_at(&gpu, &demo, &start, &[]), fastrand::Rng::with_seed(8));
        let mut preparer = prepared(&gpu, &demo.frame_from(&start));
        for _ in 0..8 {
            let mut jump = random_pose(&mut random, 0.08, 1.0);
            jump.rotation = jump.rotation.powf(7f64.to_radians() / jump.rotation.angle());
            preparer.prepare(&demo.frame_from(&(start * jump)), &Pose::identity()).unwrap();
            // The prediction is the opposite jump, as when a hand jerks back.
            let found = tracker.aligned(&preparer.prepared, &(start * jump.inverse())).unwrap();
            let (metres, degrees) = pose_error(&found.world_from_camera, &(start * jump));
            assert!(metres < 0.003 && degrees < 0.1, "{:?}: {metres} m, {degrees} degrees", gpu.shape);
            assert_eq!((found.fit.grade(), found.fit.open_directions), (Grade::Good, 0));
        }
    }
}

/// At the optimum, J^T W r changes by J^T W J for a small motion only if J is the residuals' true derivative.
#[test]
fn the_jacobians_of_shape_and_of_intensity_match_finite_differences() {
    let (gpu, pose) = (gpu(), looking([0.0; 3], [15.0, -10.0, 20.0]));
    let demo = wall(Paint::Mottled([128; 3], 1.2), still).sized([480, 360], 1).exact();
    let measured = |weight: &str| {
        let tracker = tracker_at(&gpu, &demo, &pose, &[weight, "volume.voxel_m=0.005"]);
        tracker.take_frame(&prepared(&gpu, &demo.frame_from(&pose)).prepared).unwrap();
        let sums = |twist: Vector6<f64>| {
            let motion = Pose::new(twist.fixed_rows::<3>(0).into(), twist.fixed_rows::<3>(3).into());
            tracker.aligner.measure(&tracker.pyramids, &motion).unwrap()
        };
        let gradient = |twist| Vector6::from(sums(twist).gradient).cast::<f64>();
        let columns = [0, 1, 2, 3, 4, 5]
            .map(|axis| (gradient(Vector6::ith(axis, 2e-4)) - gradient(Vector6::ith(axis, -2e-4))) / 4e-4);
        (sums(Vector6::zeros()).information(), Matrix6::from_columns(&columns))
    };
    let (shape, both) =
        (measured("tracking.photometric_weight=0"), measured("tracking.photometric_weight=1"));
    for (name, matrix, differences) in
        [("shape", shape.0, shape.1), ("intensity", both.0 - shape.0, both.1 - shape.1)]
    {
        let error = (matrix - differences).norm() / matrix.norm();
        assert!(error < 0.15, "{name}: {error} {matrix:.0} {differences:.0}");
    }
}

#[test]
fn a_change_of_exposure_does_not_move_the_pose() {
    let (gpu, demo) = (gpu(), wall(Paint::Mosaic(1), still));
    let moved = looking([0.02, 0.01, 0.0], [0.0, 0.0, 1.0]);
    let (frame, mut tracker) = (demo.frame_from(&moved), tracker_at(&gpu, &demo, &still(0.0), &[]));
    let mut darker = frame.clone();
    let colour = std::sync::Arc::make_mut(darker.colour.as_mut().unwrap());
    colour
        .image
        .pixels
        .as_flattened_mut()
        .iter_mut()
        .for_each(|level| *level = (f32::from(*level) * 0.6) as u8 + 10);
    let [plain, darker] =
        [frame, darker].map(|frame| tracker.aligned(&prepared(&gpu, &frame).prepared, &still(0.0)).unwrap());
    assert!(pose_error(&plain.world_from_camera, &moved).0 < 0.003, "{plain:?}");
    assert!(pose_error(&plain.world_from_camera, &darker.world_from_camera).0 < 0.001, "{darker:?}");
}

#[test]
fn a_blank_wall_leaves_three_directions_to_the_prediction() {
    let (gpu, demo) = (gpu(), wall(Paint::Plain([200; 3]), still));
    let (truth, predicted) = (Pose::translation(0.0, 0.0, 0.03), Pose::translation(0.02, -0.01, 0.0));
    let frame = prepared(&gpu, &demo.frame_from(&truth)).prepared;
    let found = tracker_at(&gpu, &demo, &still(0.0), &[]).aligned(&frame, &predicted).unwrap();
    assert_eq!(found.fit.open_directions, 3);
    assert!(
        (found.world_from_camera.translation.vector - Vector3::new(0.02, -0.01, 0.03)).norm() < 0.002,
        "{found:?}"
    );
}

#[test]
fn an_empty_frame_noise_and_another_place_are_lost() {
    let demo = room([160, 120], 1);
    let (start, random) = (demo.true_pose(0), std::cell::RefCell::new(fastrand::Rng::with_seed(9)));
    let here = demo.frame_from(&start);
    let frames: [Frame; 3] = [
        with_depth(&here, |_, _, _| 0),
        with_depth(&here, |_, _, _| random.borrow_mut().u16(500..4000)),
        demo.frame_from(&demo.true_pose(120)),
    ];
    for gpu in gpus() {
        let mut tracker = tracker_at(&gpu, &demo, &start, &[]);
        for (index, frame) in frames.iter().enumerate() {
            let found = tracker.aligned(&prepared(&gpu, frame).prepared, &start).unwrap();
            assert_eq!(found.fit.grade(), Grade::Lost, "{index}: {found:?}");
        }
    }
}

#[test]
fn each_level_of_the_pyramids_lies_on_the_surface() {
    let (pose, demo) =
        (looking([0.0; 3], [20.0, 5.0, 0.0]), wall(Paint::Bricks, still).sized([513, 425], 1).exact());
    for gpu in gpus() {
        let tracker = tracker_at(&gpu, &demo, &pose, &[]);
        tracker.take_frame(&prepared(&gpu, &demo.frame_from(&pose)).prepared).unwrap();
        let pyramids = tracker.pyramids;
        let (live, maps) = (
            pyramids.live.read(pyramids.live.len()).unwrap(),
            pyramids.maps.read(pyramids.maps.len()).unwrap(),
        );
        assert_eq!(
            pyramids.levels.iter().map(|level| level.camera.width).collect::<Vec<_>>(),
            [256, 128, 64, 32]
        );
        for level in &pyramids.levels {
            let errors = |depth: &dyn Fn(usize) -> f32| {
                let ray = |i: usize| {
                    pose * level.camera.ray((i % level.camera.width) as f64, (i / level.camera.width) as f64)
                };
                median(
                    (0..level.camera.pixels())
                        .map(|i| (depth(level.first + i) * ray(i).z as f32 - 1.2).abs()),
                )
            };
            assert!(errors(&|at| live[at][0]) < 3e-4 && errors(&|at| maps[2 * live.len() + at]) < 6e-4);
        }
    }
}
