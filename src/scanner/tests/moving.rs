//! Things that move.

use nalgebra::Point3;

use super::*;
use crate::source::demo::crowd;

struct Outcome {
    /// The path's error as it was tracked, and after the refinement.
    error_m: f64,
    refined_m: f64,
    tracked: usize,
    /// The share of the mesh that is more than 3 cm from what stands still at the end.
    astray: f32,
    /// How many points there are on the box's top, in its old place and in its new.
    box_points: [usize; 2],
    /// The poster's median surprise just before it changes, and just after.
    surprise: Vec<f32>,
}

fn posters_surprise(demo: &Demo, scanner: &mut Scanner) -> f32 {
    let [x, height, z] = crowd::POSTER[0];
    let middle = demo.truth_from_scan(scanner).cast::<f32>().inverse() * Point3::new(x, -height - 0.3, z);
    let mut points = scanner.cloud().unwrap().points;
    points.retain(|point| (point.at() - middle.coords).norm() < 0.2);
    scanner.model.paint(&mut points, Overlay::Surprise).unwrap();
    median(points.iter().map(|point| point.weight).chain([0.0]))
}

fn scan_crowd(demo: &Demo, assignments: &[&str]) -> Outcome {
    let config = config(assignments);
    let mut scanner = Scanner::new(&config).unwrap();
    let looks_s = [crowd::POSTER_CHANGES_S - 0.2, crowd::POSTER_CHANGES_S + 0.8];
    let mut surprise = Vec::new();
    for frame in demo.source(&config).frames().unwrap().map(Result::unwrap) {
        scanner.process(&frame).unwrap();
        if looks_s.get(surprise.len()).is_some_and(|&look_s| frame.stamp_s >= look_s) {
            surprise.push(posters_surprise(demo, &mut scanner));
        }
    }
    let error_m = demo.aligned_error_m(&scanner);
    scanner.finish().unwrap();
    let points: Vec<_> = true_mesh(demo, &mut scanner).points.iter().map(SurfacePoint::at).collect();
    let still = demo.scene.with(crowd::props(f64::MAX));
    let astray =
        points.iter().filter(|point| still.distance(point).abs() > 0.03).count() as f32 / points.len() as f32;
    let on_box_at = |[x, z]: [f32; 2]| {
        points.iter().filter(|&point| (point - Vector3::new(x, -0.46, z)).norm() < 0.1).count()
    };
    let box_points = crowd::BOX_PLACES.map(on_box_at);
    let refined_m = demo.aligned_error_m(&scanner);
    let tracked = scanner.trajectory().len();
    println!(
        "{assignments:?}: error {error_m:.5} m, refined {refined_m:.5} m, {tracked} tracked, {:.2}% astray, \
         box {box_points:?}, surprise {surprise:?}",
        100.0 * astray
    );
    Outcome { error_m, refined_m, tracked, astray, box_points, surprise }
}

fn assert_crowd_is_ignored(demo: &Demo, assignments: &[&str], most_astray: f32, most_ratio: f64) {
    let empty = scan_crowd(&Demo { actors: |_| crowd::props(f64::MAX), ..demo.clone() }, assignments);
    let Outcome { error_m, refined_m, tracked, astray, box_points, surprise } = scan_crowd(demo, assignments);
    let unguarded = scan_crowd(demo, &[assignments, &["evidence.enabled=false"]].concat());
    assert!(error_m <= most_ratio * empty.error_m, "{error_m} m against {} m when empty", empty.error_m);
    assert!(refined_m < 0.005, "{refined_m} m after the refinement");
    assert_eq!(tracked, empty.tracked);
    assert!(astray < most_astray, "{astray} is astray");
    assert!(unguarded.astray > 2.0 * astray, "{astray} is astray, and {} without evidence", unguarded.astray);
    assert_eq!(box_points[0], 0, "the box is still in its old place");
    assert!(2 * box_points[1] > empty.box_points[1], "{box_points:?} against {:?}", empty.box_points);
    assert!(surprise[1] > surprise[0] + 2.0, "{surprise:?}");
}

#[test]
fn a_crowd_is_kept_out_and_a_moved_box_and_a_changed_poster_are_noticed() {
    let demo = Demo::named("crowd").unwrap();
    let settings = [&QUICK[..], &["source.stride=2"]].concat();
    assert_crowd_is_ignored(&demo.clone().sized([320, 240], demo.frames), &settings, 0.01, 1.5);
}

#[test]
#[ignore = "takes minutes on a CPU; it gives the figures in docs/performance.md"]
fn the_full_size_crowd() {
    // The first step of the walker who was fused standing pulls a frame out, before anything marks it.
    assert_crowd_is_ignored(&Demo::named("crowd").unwrap(), &[], 0.005, 2.0);
}

/// The board is a third of the width, and crosses the view every 3 s.
fn board_covers(frame_index: usize, x: usize) -> bool {
    (x + 854 - frame_index * 9 % 854) % 854 >= 641
}

/// The board is 0.45 m away, and chequered in white and magenta.
fn with_board(frame: &Frame, index: usize) -> Frame {
    let mut pasted =
        with_depth(frame, |x, y, units| if board_covers(index, x) { 2250 + (y / 4) as u16 } else { units });
    if let Some(colour) = &mut pasted.colour {
        for (at, pixel) in Arc::make_mut(colour).image.pixels.iter_mut().enumerate() {
            if board_covers(index, at % 640) {
                let is_white = (at % 640 + 9000 - index * 9) / 30 % 2 == at / 640 / 30 % 2;
                *pixel = if is_white { [255; 3] } else { [255, 0, 255] };
            }
        }
    }
    pasted
}

/// `truth` has TUM's lines.
pub fn error_against_m(scanner: &Scanner, truth: &Path) -> f64 {
    let text = std::fs::read_to_string(truth).unwrap();
    let lines = text.lines().filter(|line| !line.starts_with('#'));
    let truth: Vec<Vec<f64>> =
        lines.map(|line| line.split(' ').map(|word| word.parse().unwrap()).collect()).collect();
    let pair = |pose: &StampedPose| {
        let row = &truth[truth.partition_point(|row| row[0] < pose.stamp_s - 0.005).min(truth.len() - 1)];
        [Vector3::from_row_slice(&row[1..4]), pose.position().into()]
    };
    aligned_error(scanner.trajectory().iter().map(pair).collect())
}

#[test]
fn a_near_board_pasted_across_real_frames_is_ignored() {
    let Some(folder) = data("tum_fr1_xyz") else { return };
    let frames = if std::env::var_os("DEPTHLOOM_ALL_FRAMES").is_some() { 0 } else { 200 };
    let config = config(&[&format!("source.frames={frames}")]);
    let mut scanner = Scanner::new(&config).unwrap();
    let mut boards_places = Vec::new();
    for (index, frame) in crate::Source::open(&folder, &config).unwrap().frames().unwrap().enumerate() {
        scanner.process(&with_board(&frame.unwrap(), index)).unwrap();
        if board_covers(index, 320) {
            boards_places.push(scanner.odometry.world_from_camera().unwrap() * Point3::new(0.0, 0.0, 0.46));
        }
    }
    scanner.finish().unwrap();
    let error_m = error_against_m(&scanner, &folder.join("groundtruth.txt"));
    let points = scanner.mesh().unwrap().points;
    let magenta =
        points.iter().filter(|point| matches!(point.colour(), [200..=255, 0..120, 200..=255])).count();
    let is_in_its_way = |point: &&SurfacePoint| {
        boards_places.iter().any(|place| (point.at().cast() - place.coords).norm() < 0.05)
    };
    let in_its_way = points.iter().filter(is_in_its_way).count();
    println!("{error_m:.4} m; of {} points {magenta} magenta, {in_its_way} in its way", points.len());
    assert!(error_m < 0.018, "the error is {error_m} m");
    assert_eq!(scanner.trajectory().len(), scanner.frames);
    assert!((magenta + in_its_way) * 1000 < points.len(), "{magenta} and {in_its_way} of {}", points.len());
}
