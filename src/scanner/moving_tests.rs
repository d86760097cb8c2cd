//! Things that move, on whole scans.

use nalgebra::Point3;

use super::*;
use crate::model::evidence::Overlay;
use crate::source::demo::{Demo, crowd};
use crate::testing::*;

struct Outcome {
    error_m: f64,
    tracked: usize,
    /// The share of the mesh that is more than 3 cm from what stands still at the end.
    astray: f32,
    /// Points on the box's top, in its old place and its new.
    box_points: [usize; 2],
    /// The poster's median surprise just before it changes, and just after.
    surprise: Vec<f32>,
}

fn scan_crowd(demo: &Demo, assignments: &[&str]) -> Outcome {
    let config = config(assignments);
    let (mut scanner, mut surprise) = (Scanner::new(&config).unwrap(), Vec::new());
    let in_truth =
        |scanner: &mut Scanner| scanner.mesh().unwrap().moved(&demo.truth_from_scan(scanner).cast());
    for frame in demo.source(&config).frames().unwrap().map(Result::unwrap) {
        scanner.process(&frame).unwrap();
        if [-0.2, 0.8]
            .get(surprise.len())
            .is_some_and(|after_s| frame.stamp_s >= crowd::POSTER_CHANGES_S + after_s)
        {
            let ([x, height, z], truth_from_scan) =
                (crowd::POSTER[0], demo.truth_from_scan(&scanner).cast::<f32>());
            let mut points = scanner.cloud().unwrap().points;
            points.retain(|point| {
                (truth_from_scan * Point3::from(point.position) - Point3::new(x, -height - 0.3, z)).norm()
                    < 0.2
            });
            scanner.volume.paint(&mut points, Overlay::Surprise).unwrap();
            surprise.push(median(points.iter().map(|point| point.weight).chain([0.0])));
        }
    }
    scanner.finish().unwrap();
    let (mesh, still) = (in_truth(&mut scanner), demo.scene.with(crowd::props(f64::MAX)));
    let astray = mesh.points.iter().filter(|point| still.distance(&point.at()).abs() > 0.03).count() as f32
        / mesh.points.len() as f32;
    let box_points = crowd::BOX_PLACES.map(|[x, z]| {
        mesh.points.iter().filter(|point| (point.at() - Vector3::new(x, -0.46, z)).norm() < 0.1).count()
    });
    let (error_m, tracked) = (demo.aligned_error_m(&scanner), scanner.trajectory().len());
    println!(
        "{assignments:?}: error {error_m:.5} m, {tracked} tracked, {:.2}% astray, box {box_points:?}, surprise {surprise:?}",
        100.0 * astray
    );
    Outcome { error_m, tracked, astray, box_points, surprise }
}

fn assert_crowd_is_ignored(demo: &Demo, assignments: &[&str], most_astray: f32, most_ratio: f64) {
    let empty = scan_crowd(&Demo { actors: |_| crowd::props(f64::MAX), ..demo.clone() }, assignments);
    let Outcome { error_m, tracked, astray, box_points, surprise } = scan_crowd(demo, assignments);
    let off = scan_crowd(demo, &[assignments, &["evidence.enabled=false"]].concat());
    assert!(
        error_m <= most_ratio * empty.error_m
            && tracked == empty.tracked
            && astray < most_astray
            && off.astray > 2.0 * astray
    );
    assert!(box_points[0] == 0 && 2 * box_points[1] > empty.box_points[1] && surprise[1] > surprise[0] + 2.0);
}

#[test]
fn a_crowd_is_kept_out_and_a_moved_box_and_a_changed_poster_are_noticed() {
    let demo = Demo::named("crowd").unwrap();
    assert_crowd_is_ignored(
        &demo.clone().sized([320, 240], demo.frames),
        &["source.stride=2", "volume.voxel_m=0.02", "tracking.max_pixels=28000"],
        0.01,
        1.5,
    );
}

#[test]
#[ignore = "takes minutes on a CPU; it gives the figures in docs/performance.md"]
fn the_full_size_crowd() {
    // One frame is a centimetre out: the first step of the walker who was fused standing, before anything marks it.
    assert_crowd_is_ignored(&Demo::named("crowd").unwrap(), &[], 0.005, 2.5);
}

#[test]
fn a_near_board_pasted_across_real_frames_is_ignored() {
    let Some(folder) = data("tum_fr1_xyz") else { return };
    let frames = if std::env::var_os("DEPTHLOOM_ALL_FRAMES").is_some() { 0 } else { 200 };
    let config = config(&[&format!("source.frames={frames}")]);
    let (mut scanner, mut fronts) = (Scanner::new(&config).unwrap(), Vec::new());
    for (index, frame) in crate::Source::open(&folder, &config).unwrap().frames().unwrap().enumerate() {
        // A third of the width, 0.45 m away, crossing the view every 3 s.
        let (frame, covers) = (frame.unwrap(), |x: usize| (x + 854 - index * 9 % 854) % 854 >= 641);
        let mut pasted =
            with_depth(&frame, |x, y, units| if covers(x) { 2250 + (y / 4) as u16 } else { units });
        for (at, pixel) in pasted
            .colour
            .iter_mut()
            .flat_map(|colour| std::sync::Arc::make_mut(colour).image.pixels.iter_mut().enumerate())
        {
            *pixel = if covers(at % 640) {
                [255, 255 * u8::from((at % 640 + 9000 - index * 9) / 30 % 2 == at / 640 / 30 % 2), 255]
            } else {
                *pixel
            };
        }
        scanner.process(&pasted).unwrap();
        fronts.extend(
            scanner
                .track
                .as_ref()
                .filter(|_| covers(320))
                .map(|track| track.motion.pose * Point3::new(0.0, 0.0, 0.46)),
        );
    }
    scanner.finish().unwrap();
    let text = std::fs::read_to_string(folder.join("groundtruth.txt")).unwrap();
    let truth: Vec<Vec<f64>> = text
        .lines()
        .filter(|line| !line.starts_with('#'))
        .map(|line| line.split(' ').map(|word| word.parse().unwrap()).collect())
        .collect();
    let pair = |pose: &StampedPose| {
        [
            Vector3::from_row_slice(&truth[truth.partition_point(|row| row[0] < pose.stamp_s - 0.005)][1..4]),
            pose.position().into(),
        ]
    };
    let (error_m, mesh) =
        (aligned_error(scanner.trajectory().iter().map(pair).collect()), scanner.mesh().unwrap());
    let magenta =
        mesh.points.iter().filter(|point| matches!(point.colour(), [200..=255, 0..120, 200..=255])).count();
    let in_its_way = mesh
        .points
        .iter()
        .filter(|point| fronts.iter().any(|front| (point.at().cast() - front.coords).norm() < 0.05))
        .count();
    println!(
        "{error_m:.4} m, {} of {} tracked; of {} points {magenta} magenta, {in_its_way} in its way",
        scanner.trajectory().len(),
        scanner.frames,
        mesh.points.len()
    );
    assert!(
        error_m < 0.018
            && scanner.trajectory().len() == scanner.frames
            && (magenta + in_its_way) * 1000 < mesh.points.len()
    );
}
