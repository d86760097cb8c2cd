//! Whole scans. This file has the plain ones.

mod exporting;
mod joining;
mod keepsake;
mod mapping;
mod moving;
mod obstructions;
mod passers;
mod priors;
mod recipes;
mod refining;
mod saving;

use std::collections::HashMap;
use std::path::Path;

use super::results::{Run, write_results};
use super::*;
use crate::SurfacePoint;
use crate::source::demo::{Demo, Paint, looking};
use crate::testing::*;

/// Settings under which a long scene at 320x240 takes seconds.
const QUICK: [&str; 2] = ["volume.voxel_m=0.02", "tracking.max_pixels=28000"];

fn sliding(time_s: f64) -> Pose {
    looking([0.3 * time_s, 0.1 * (3.0 * time_s).sin(), 0.05 * time_s], [4.0 * time_s, 0.0, 6.0 * time_s])
}

fn scan_all(demo: &Demo, config: &Config) -> Scanner {
    let mut scanner = Scanner::new(config).unwrap();
    for frame in demo.source(config).frames().unwrap() {
        scanner.process(&frame.unwrap()).unwrap();
    }
    scanner.finish().unwrap();
    scanner
}

/// The mesh in the scene's own world.
fn true_mesh(demo: &Demo, scanner: &mut Scanner) -> Surface {
    scanner.mesh().unwrap().moved(&demo.truth_from_scan(scanner).cast())
}

#[track_caller]
fn assert_path_within(demo: &Demo, scanner: &Scanner, limit_m: f64) {
    let worst_m = demo.worst_error_m(scanner);
    assert!(worst_m < limit_m, "a pose is {worst_m} m out");
}

#[track_caller]
fn assert_same_scan(first: &mut Scanner, second: &mut Scanner) {
    assert_eq!(first.trajectory(), second.trajectory());
    assert!(first.mesh().unwrap() == second.mesh().unwrap(), "the meshes differ");
}

#[test]
fn the_demo_is_tracked_and_its_mesh_lies_on_the_true_surface() {
    let demo = Demo::named("room").unwrap();
    let mut scanner = scan_all(&demo, &Config::default());
    let mesh = true_mesh(&demo, &mut scanner);
    let mesh_m = median(mesh.points.iter().step_by(7).map(|point| demo.scene.distance(&point.at()).abs()));
    let path_m = demo.worst_error_m(&scanner);
    println!(
        "on {}: mesh median {:.2} mm, worst pose {:.2} mm",
        scanner.gpu.device.name,
        mesh_m * 1e3,
        path_m * 1e3
    );
    assert_eq!(scanner.trajectory().len(), demo.frames);
    assert!(mesh_m < 0.003, "the mesh is {mesh_m} m out");
    assert_path_within(&demo, &scanner, 0.01);
    let down = demo.truth_from_scan(&scanner).rotation * Vector3::y();
    assert!(down.y > 0.99999, "the model leans: {down}");
}

#[test]
fn blurred_jerks_of_seven_degrees_are_tracked() {
    let demo = Demo::named("shaky").unwrap().sized([320, 240], 90);
    let turns =
        (1..demo.frames).map(|index| pose_error(&demo.true_pose(index - 1), &demo.true_pose(index)).1);
    let most_degrees = turns.fold(0.0, f64::max);
    assert!(most_degrees > 9.0, "the scene turns by only {most_degrees} degrees");
    for colour in ["source.colour=true", "source.colour=false"] {
        let scanner = scan_all(&demo, &config(&[colour]));
        assert_eq!(scanner.trajectory().len(), demo.frames, "{colour}");
        assert_path_within(&demo, &scanner, 0.02);
    }
}

#[test]
fn runs_repeat_exactly_at_513x425_also_on_a_scanner_that_was_used() {
    let demo = room([513, 425], 12);
    let frames = demo.all_frames();
    let mut first = scanned(&frames, &Config::default());
    let mut second = scanned(&frames[5..], &Config::default()).emptied().unwrap();
    for frame in &frames {
        assert_eq!(second.process(frame).unwrap(), Grade::Good);
    }
    assert_same_scan(&mut first, &mut second);
    assert_path_within(&demo, &first, 0.003);
}

#[test]
fn a_textured_wall_tracks_and_a_blank_one_stays_put() {
    let textured = wall(Paint::Bricks, sliding);
    let scanner = scan_all(&textured, &Config::default());
    assert_eq!(scanner.trajectory().len(), textured.frames);
    assert_path_within(&textured, &scanner, 0.005);

    let blank = wall(Paint::Plain([200; 3]), sliding);
    let scanner = scan_all(&blank, &Config::default());
    assert_eq!(scanner.trajectory().len(), blank.frames);
    assert_eq!(scanner.odometry.fit().open_directions, 3);
    for pose in scanner.trajectory() {
        let [x, y, z] = pose.position();
        assert!(x.hypot(y) < 0.1, "it slid along the wall: {pose:?}");
        assert!((z - sliding(pose.stamp_s).translation.z).abs() < 0.003, "{pose:?}");
    }
}

#[test]
fn a_lost_scan_keeps_its_model_and_resumes_after_probation() {
    let demo = room([160, 120], 24);
    let frames = demo.all_frames();
    let empty = |index: usize| with_depth(&frames[index], |_, _, _| 0);
    let mut scanner = scanned([&empty(0)], &Config::default());
    assert_eq!(scanner.trajectory(), []);
    for frame in &frames[1..8] {
        assert_eq!(scanner.process(frame).unwrap(), Grade::Good);
    }
    let model = scanner.mesh().unwrap();

    // One good frame between bad ones does not pass probation.
    assert_eq!(scanner.process(&empty(8)).unwrap(), Grade::Lost);
    assert_eq!(scanner.process(&frames[9]).unwrap(), Grade::Poor);
    assert_eq!(scanner.pose(), None);
    assert_eq!(scanner.process(&empty(10)).unwrap(), Grade::Lost);
    assert!(scanner.mesh().unwrap() == model, "the model has changed");
    assert_eq!(scanner.trajectory().len(), 7);

    let grades: Vec<Grade> = frames[11..].iter().map(|frame| scanner.process(frame).unwrap()).collect();
    assert_eq!(grades[..4], [Grade::Poor; 4]);
    assert_eq!(grades[4..], [Grade::Good; 9]);
    assert_eq!(scanner.trajectory().len(), 7 + 13);
    assert_path_within(&demo, &scanner, 0.01);
}

#[test]
fn tiny_images_and_a_change_of_size_are_survived() {
    for size in [[1, 1], [2, 7], [17, 3], [40, 30]] {
        assert_eq!(scan_all(&room(size, 3), &Config::default()).frames(), 3);
    }
    let small = room([160, 120], 6);
    let large = room([320, 200], 6);
    let scanner = scanned(small.all_frames()[..3].iter().chain(&large.all_frames()[3..]), &Config::default());
    assert_eq!(scanner.trajectory().len(), 6);
    assert_path_within(&small, &scanner, 0.01);
}

#[test]
fn results_before_any_frame_are_empty_files_and_a_warning() {
    let folder = tempfile::tempdir().unwrap();
    let report = write_results(&mut scanned([], &Config::default()), folder.path(), Run::default()).unwrap();
    assert_eq!(report.frames, 0);
    assert!(report.warnings[0].contains("the model is empty"), "{report:?}");
    let read = |name: &str| std::fs::read_to_string(folder.path().join(name)).unwrap();
    assert_eq!(read("trajectory.txt"), "");
    assert!(read("mesh.ply").contains("element vertex 0\n"), "{}", read("mesh.ply"));
    assert!(read("cloud.ply").ends_with("end_header\n"), "{}", read("cloud.ply"));
    let written: serde_json::Value = serde_json::from_str(&read("report.json")).unwrap();
    assert_eq!(written["frame_ms"]["p99"], 0.0);
}

#[test]
fn a_budget_too_small_for_one_view_says_so() {
    let warnings = scan_all(&room([160, 120], 3), &config(&["volume.device_budget_mb=1"])).warnings();
    assert!(warnings[0].contains("volume.device_budget_mb"), "{warnings:?}");
}

#[test]
fn evidence_that_cannot_reach_as_far_as_the_model_says_so() {
    let camera = crate::Pinhole { width: 160, height: 120, fx: 60.0, fy: 60.0, cx: 79.5, cy: 59.5 };
    let far_wall = Frame::from_metres(0.0, camera, vec![25.0; 160 * 120]).unwrap();
    let settings = ["sensor.max_depth_m=30", "sensor.noise_growth_per_m=0", "volume.voxel_m=0.2"];
    let warnings = scanned([&far_wall], &config(&settings)).warnings();
    assert_eq!(warnings.len(), 1, "{warnings:?}");
    assert!(warnings[0].contains("the evidence of one view did not fit"), "{warnings:?}");
}

#[test]
fn one_scene_in_three_depth_units_gives_one_model() {
    let scan_in = |unit_m: f64| {
        let mut demo = room([320, 240], 10);
        demo.calibration.depth_unit_m = unit_m;
        let mut scanner = scan_all(&demo, &Config::default());
        (scanner.trajectory()[9].world_from_camera, scanner.mesh().unwrap())
    };
    let (reference_pose, reference_mesh) = scan_in(1e-3);
    // A vertex slides along an edge of the grid, which names it.
    let edge = |point: &SurfacePoint| point.position.map(|metres| (metres * 100.0 + 1e-3).floor() as i32);
    let reference: HashMap<_, _> =
        reference_mesh.points.iter().map(|point| (edge(point), point.at())).collect();
    let gap_m =
        |point: &SurfacePoint| reference.get(&edge(point)).map_or(1.0, |other| (other - point.at()).norm());
    for unit_m in [2.5e-4, 1e-4] {
        let (pose, mesh) = scan_in(unit_m);
        let pose_m = pose_error(&pose, &reference_pose).0;
        let mesh_m = median(mesh.points.iter().map(gap_m));
        let ratio = mesh.triangles.len() as f64 / reference_mesh.triangles.len() as f64;
        println!("pose {:.3} mm, mesh {:.3} mm, triangles x{ratio:.4}", pose_m * 1e3, mesh_m * 1e3);
        assert!(pose_m < 5e-4, "the pose differs by {pose_m} m");
        assert!(mesh_m < 5e-4, "the mesh differs by {mesh_m} m");
        assert!((ratio - 1.0).abs() < 0.01, "it has {ratio} times the triangles");
    }
}

#[test]
fn less_effort_still_tracks_every_frame_and_the_least_fuses_half() {
    let demo = room([320, 240], 24);
    let mut scanner = Scanner::new(&Config::default()).unwrap();
    for (index, frame) in demo.all_frames().iter().enumerate() {
        match index {
            4 => scanner.set_effort(Effort::Reduced),
            12 => scanner.set_effort(Effort::Least),
            _ => {}
        }
        assert_eq!(scanner.process(frame).unwrap(), Grade::Good);
    }
    assert_eq!(scanner.model.fused_frames(), 18);
    assert_eq!(scanner.odometry.tracked_width(), Some(160));
    assert_path_within(&demo, &scanner, 0.01);
}

#[test]
#[ignore = "takes minutes on a CPU; it gives the figures in docs/performance.md"]
fn the_corridor_keeps_to_its_budgets() {
    let demo = Demo::named("corridor").unwrap();
    let config = config(&["volume.device_budget_mb=128"]);
    let mut scanner = Scanner::new(&config).unwrap();
    let mut most_device_bytes = 0;
    let mut most_host_bytes = 0;
    for frame in demo.source(&config).frames().unwrap() {
        scanner.process(&frame.unwrap()).unwrap();
        most_device_bytes = scanner.model.device_memory().allocated_bytes.max(most_device_bytes);
        most_host_bytes = scanner.stored().memory_bytes.max(most_host_bytes);
    }
    let times = scanner.stopwatch.frames_ms();
    let [first, last, all] = [&times[..1000], &times[9000..], times].map(timing::Spread::of);
    println!("first {first:?}, last {last:?}, all {all:?}");
    println!(
        "at most {most_device_bytes} bytes on the device and {most_host_bytes} on the host; {:?}",
        scanner.stored()
    );
    println!(
        "{} blocks, {} paged out",
        scanner.model.block_count(crate::model::Layer::Voxels),
        scanner.model.paged_out()
    );
    println!("error {} m, {} corrections", demo.aligned_error_m(&scanner), scanner.corrections);
    assert!(most_device_bytes <= 128 << 20, "{most_device_bytes} bytes on the device");
    assert!(most_host_bytes <= 256 << 20, "{most_host_bytes} bytes on the host");
    assert_eq!(scanner.trajectory().len(), demo.frames);
    assert_eq!(scanner.warnings(), [""; 0]);
}

#[test]
fn the_public_types_can_go_to_other_threads() {
    fn send<T: Send>(value: T) -> T {
        value
    }
    let scanner = send(scanned([], &Config::default()));
    assert_eq!(std::thread::spawn(move || scanner.trajectory()).join().unwrap(), []);
}
