//! Seeded passers-by, pasted over made-up and real recordings.

mod passer;

use std::collections::HashSet;

use nalgebra::Point3;

use super::moving::error_against_m;
use super::*;
use passer::Passer;

const CELL_M: f64 = 0.04;
/// A mesh has no trace if less than this share of it is the passer-by's.
const MAX_TRACE_SHARE: f64 = 0.001;

type Cells = HashSet<[i32; 3]>;

fn cell_of(point: &Vector3<f64>) -> [i32; 3] {
    point.map(|along| (along / CELL_M).floor() as i32).into()
}

/// The cells that hold the points, and those around them.
fn cells_around(points: impl Iterator<Item = Vector3<f64>>) -> Cells {
    let own: Cells = points.map(|point| cell_of(&point)).collect();
    let around =
        |[x, y, z]: [i32; 3]| (0..27).map(move |n| [x + n % 3 - 1, y + n / 3 % 3 - 1, z + n / 9 - 1]);
    own.into_iter().flat_map(around).collect()
}

fn mesh_points(scanner: &mut Scanner) -> Vec<Vector3<f64>> {
    scanner.mesh().unwrap().points.iter().map(|point| point.at().cast()).collect()
}

fn finished(frames: &[Frame], config: &Config) -> Scanner {
    let mut scanner = scanned(frames, config);
    scanner.finish().unwrap();
    scanner
}

/// Scans the frames with the passer-by. Also returns the share of the mesh that is where that has been, and where the
/// undisturbed mesh, which fills the cells `room`, has nothing.
fn scan_with(passer: &Passer, frames: &[Frame], config: &Config, room: &Cells) -> (Scanner, f64) {
    let mut scanner = Scanner::new(config).unwrap();
    let mut in_view = HashMap::new();
    for (index, frame) in frames.iter().enumerate() {
        let pasted = passer.pasted_on(frame, index);
        scanner.process(&pasted).unwrap();
        let camera = frame.calibration.depth;
        let own_point = |pixel: usize| {
            let depth_m = pasted.depth_m(pixel).filter(|&depth_m| Some(depth_m) != frame.depth_m(pixel))?;
            let ray = camera.ray((pixel % camera.width) as f64, (pixel / camera.width) as f64);
            Some(Point3::from(ray * f64::from(depth_m)))
        };
        let points: Vec<_> = (0..camera.pixels()).step_by(53).filter_map(own_point).collect();
        in_view.insert(frame.stamp_s.to_bits(), points);
    }
    scanner.finish().unwrap();
    let path = scanner.trajectory();
    let way = cells_around(path.iter().flat_map(|pose| {
        in_view[&pose.stamp_s.to_bits()].iter().map(|point| (pose.world_from_camera * point).coords)
    }));
    let points = mesh_points(&mut scanner);
    let traces = points.iter().map(cell_of).filter(|cell| way.contains(cell) && !room.contains(cell)).count();
    (scanner, traces as f64 / points.len() as f64)
}

#[test]
fn passers_by_of_each_outline_do_not_drag_the_camera_and_leave_little_in_the_mesh() {
    let demo = room([160, 120], 120);
    let frames = demo.all_frames();
    let config = config(&QUICK);
    let room = cells_around(mesh_points(&mut finished(&frames, &config)).into_iter());
    for seed in 0..4 {
        let (scanner, trace_share) = scan_with(&Passer::of_seed(seed), &frames, &config, &room);
        let error_m = demo.aligned_error_m(&scanner);
        println!("seed {seed}: {error_m:.4} m, and {trace_share:.5} of the mesh");
        assert_eq!(scanner.trajectory().len(), frames.len(), "seed {seed}");
        assert!(error_m < 0.01, "seed {seed}: {error_m} m");
        assert!(trace_share < 0.005, "seed {seed}: {trace_share} of the mesh");
    }
}

/// The frame with a ball of 25 cm that hangs before the camera's first place.
fn with_ball(demo: &Demo, index: usize, frame: &Frame) -> Frame {
    let centre = demo.true_pose(index).inverse() * demo.true_pose(0) * Point3::new(0.0, 0.0, 0.8);
    with_depth(frame, |x, y, units| {
        let ray = frame.calibration.depth.ray(x as f64, y as f64);
        let nearest = ray.dot(&centre.coords) / ray.norm_squared();
        let half_chord = (0.125f64.powi(2) - (ray * nearest - centre.coords).norm_squared()).sqrt();
        let depth_m = nearest - half_chord / ray.norm();
        if depth_m > 0.0 { (depth_m / frame.calibration.depth_unit_m) as u16 } else { units }
    })
}

#[test]
fn hindsight_masks_what_was_fused_and_then_left_but_not_what_came_and_stayed() {
    let demo = room([160, 120], 120);
    let config = config(&[&QUICK[..], &["source.colour=false"]].concat());
    let frames: Vec<Frame> = demo.source(&config).frames().unwrap().map(Result::unwrap).collect();
    let masked_frames = |is_there: fn(usize) -> bool| {
        let pasted = |(index, frame): (usize, &Frame)| {
            if is_there(index) { with_ball(&demo, index, frame) } else { frame.clone() }
        };
        let frames: Vec<Frame> = frames.iter().enumerate().map(pasted).collect();
        let mut scanner = scanned(&frames, &config);
        let masked = |scanner: &Scanner| -> Vec<usize> {
            let kept = scanner.map.atlas().kept.iter();
            kept.filter(|kept| kept.frame.moving.is_some()).map(|kept| kept.step).collect()
        };
        let as_scanned = masked(&scanner);
        scanner.finish().unwrap();
        (as_scanned, masked(&scanner))
    };
    let (as_scanned, in_hindsight) = masked_frames(|index| index < 15);
    assert_eq!(as_scanned, [0usize; 0]);
    assert_eq!(in_hindsight.first(), Some(&0));
    assert!(in_hindsight.iter().all(|&step| step < 15), "{in_hindsight:?}");

    let (as_scanned, in_hindsight) = masked_frames(|index| index >= 15);
    assert_eq!(as_scanned, in_hindsight);
}

/// How many of 20 passers-by leave 95% of the frames tracked, and an error within the limit.
struct Counts {
    within_limit: usize,
    /// Those of them that also leave no trace.
    traceless: usize,
    /// For these, the limit is twice the undisturbed error.
    within_twice: usize,
}

/// `limit_m` gives the limit from the undisturbed error. `DEPTHLOOM_FIRST_SEED` picks other passers-by.
fn count_harmless(folder: &Path, truth: &str, limit_m: fn(f64) -> f64) -> Counts {
    let first: u64 = std::env::var("DEPTHLOOM_FIRST_SEED").map_or(1000, |seed| seed.parse().unwrap());
    let config = Config::default();
    let source = crate::Source::open(folder, &config).unwrap();
    let frames: Vec<Frame> = source.frames().unwrap().map(Result::unwrap).collect();
    let mut undisturbed = finished(&frames, &config);
    let undisturbed_m = error_against_m(&undisturbed, &folder.join(truth));
    let limit_m = limit_m(undisturbed_m);
    let room = cells_around(mesh_points(&mut undisturbed).into_iter());
    let outcomes = crate::threads::on_all_cores(20, |index| {
        let seed = first + index as u64;
        let (scanner, trace_share) = scan_with(&Passer::of_seed(seed), &frames, &config, &room);
        let error_m = error_against_m(&scanner, &folder.join(truth));
        let tracked = scanner.trajectory().len();
        println!(
            "{}, seed {seed}: {:.2} cm of {:.2} allowed, {tracked} tracked, {:.2}% of the mesh",
            folder.display(),
            100.0 * error_m,
            100.0 * limit_m,
            100.0 * trace_share
        );
        let is_within = |limit_m: f64| error_m <= limit_m && 100 * tracked >= 95 * frames.len();
        Ok([
            is_within(limit_m),
            is_within(limit_m) && trace_share < MAX_TRACE_SHARE,
            is_within(2.0 * undisturbed_m),
        ])
    })
    .unwrap();
    let [within_limit, traceless, within_twice] =
        [0, 1, 2].map(|kind| outcomes.iter().filter(|outcome| outcome[kind]).count());
    println!(
        "{}: {within_limit} within the limit, {traceless} of them with no trace; {within_twice} within twice",
        folder.display()
    );
    Counts { within_limit, traceless, within_twice }
}

#[test]
#[ignore = "takes half an hour on a CPU; it gives the figures in docs/performance.md"]
fn twenty_passers_by_over_tum_fr1_xyz() {
    let Some(folder) = data("tum_fr1_xyz") else { return };
    let Counts { within_limit, traceless, .. } = count_harmless(&folder, "groundtruth.txt", |_| 0.018);
    assert!(within_limit >= 19, "{within_limit} paths are right");
    assert!(traceless >= 10, "{traceless} meshes have no trace");
}

#[test]
#[ignore = "takes half an hour on a CPU; it gives the figures in docs/performance.md"]
fn twenty_passers_by_over_other_recordings() {
    let others = [
        ("fr1_desk", "groundtruth.txt"),
        ("kitchen", "reference_poses.txt"),
        ("d435_desk", "reference_poses.txt"),
    ];
    for (name, truth) in others {
        let Some(folder) = data(name) else { continue };
        let Counts { within_twice, .. } = count_harmless(&folder, truth, |undisturbed_m| 1.2 * undisturbed_m);
        assert!(within_twice >= 15, "{name}: {within_twice} paths are within twice the error");
    }
}
