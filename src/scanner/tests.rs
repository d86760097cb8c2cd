use nalgebra::Vector3;

use super::*;
use crate::source::demo::{Demo, Paint, looking};
use crate::testing::*;

fn sliding(time_s: f64) -> Pose {
    looking([0.3 * time_s, 0.1 * (3.0 * time_s).sin(), 0.05 * time_s], [4.0 * time_s, 0.0, 6.0 * time_s])
}

pub fn scan_all(demo: &Demo, config: &Config) -> Scanner {
    let mut scanner = Scanner::new(config).unwrap();
    for frame in demo.source(config).frames().unwrap() {
        scanner.process(&frame.unwrap()).unwrap();
    }
    scanner.finish().unwrap();
    scanner
}

#[test]
fn the_demo_is_tracked_and_its_mesh_lies_on_the_true_surface() {
    let demo = Demo::named("room").unwrap();
    let mut scanner = scan_all(&demo, &Config::default());
    let (truth_from_scan, mesh) = (demo.truth_from_scan(&scanner).cast::<f32>(), scanner.mesh().unwrap());
    let distance = |point: &crate::SurfacePoint| {
        demo.scene.distance(&truth_from_scan.transform_point(&point.position.into()).coords).abs()
    };
    let (mesh_m, path_m) =
        (median(mesh.points.iter().step_by(7).map(distance)), demo.worst_error_m(&scanner));
    println!(
        "on {}: mesh median {:.2} mm, worst pose {:.2} mm",
        scanner.gpu.device.name,
        mesh_m * 1e3,
        path_m * 1e3
    );
    assert_eq!(scanner.trajectory().len(), demo.frames);
    assert!(mesh_m < 0.003 && path_m < 0.01);
    assert!(truth_from_scan.rotation.transform_vector(&Vector3::y()).y > 0.99999, "the model stands upright");
}

#[test]
fn blurred_jerks_of_seven_degrees_are_tracked() {
    let demo = Demo::named("shaky").unwrap().sized([320, 240], 90);
    let turns =
        (1..demo.frames).map(|index| pose_error(&demo.true_pose(index - 1), &demo.true_pose(index)).1);
    assert!(turns.fold(0.0, f64::max) > 9.0);
    for colour in ["source.colour=true", "source.colour=false"] {
        let scanner = scan_all(&demo, &config(&[colour]));
        assert_eq!(scanner.trajectory().len(), demo.frames);
        assert!(demo.worst_error_m(&scanner) < 0.02, "{colour}: {}", demo.worst_error_m(&scanner));
    }
}

#[test]
fn runs_repeat_exactly_at_513x425_also_after_a_reset() {
    let demo = room([513, 425], 12);
    let frames = demo.all_frames();
    let (mut first, mut second) =
        (scanned(&frames, &Config::default()), scanned(&frames[5..], &Config::default()));
    second.reset().unwrap();
    for frame in &frames {
        assert_eq!(second.process(frame).unwrap(), Grade::Good);
    }
    assert!(first.trajectory() == second.trajectory() && first.mesh().unwrap() == second.mesh().unwrap());
    assert!(demo.worst_error_m(&first) < 0.003);
}

#[test]
fn a_textured_wall_tracks_and_a_blank_one_stays_put() {
    let textured = wall(Paint::Bricks, sliding);
    let scanner = scan_all(&textured, &Config::default());
    assert_eq!(scanner.trajectory().len(), textured.frames);
    assert!(textured.worst_error_m(&scanner) < 0.005, "{}", textured.worst_error_m(&scanner));

    let blank = wall(Paint::Plain([200; 3]), sliding);
    let scanner = scan_all(&blank, &Config::default());
    assert_eq!((scanner.trajectory().len(), scanner.fit.open_directions), (blank.frames, 3));
    for pose in scanner.trajectory() {
        let [x, y, z] = pose.position();
        assert!(x.hypot(y) < 0.1 && (z - sliding(pose.stamp_s).translation.z).abs() < 0.003, "{pose:?}");
    }
}

#[test]
fn a_lost_scan_keeps_its_model_and_resumes_after_probation() {
    let demo = room([160, 120], 24);
    let frames = demo.all_frames();
    let empty = |index: usize| with_depth(&frames[index], |_, _, _| 0);
    let mut scanner = scanned([&empty(0)], &Config::default());
    assert!(scanner.trajectory().is_empty());
    for frame in &frames[1..8] {
        assert_eq!(scanner.process(frame).unwrap(), Grade::Good);
    }
    let model = scanner.mesh().unwrap();
    // One good frame between bad ones does not pass probation.
    for (frame, grade) in
        [(empty(8), Grade::Lost), (frames[9].clone(), Grade::Poor), (empty(10), Grade::Lost)]
    {
        assert_eq!(scanner.process(&frame).unwrap(), grade);
    }
    assert!(scanner.mesh().unwrap() == model && scanner.trajectory().len() == 7);
    let grades: Vec<Grade> = frames[11..].iter().map(|frame| scanner.process(frame).unwrap()).collect();
    assert_eq!((grades[0], grades[12]), (Grade::Poor, Grade::Good));
    assert_eq!(scanner.trajectory().len(), 7 + 13);
    assert!(demo.worst_error_m(&scanner) < 0.01);
}

#[test]
fn tiny_images_and_a_change_of_size_are_survived() {
    for size in [[1, 1], [2, 7], [17, 3], [40, 30]] {
        let scanner = scan_all(&room(size, 3), &Config::default());
        assert_eq!(scanner.stopwatch.frames_ms.len(), 3);
    }
    let (small, large) = (room([160, 120], 6), room([320, 200], 6));
    let scanner = scanned(small.all_frames()[..3].iter().chain(&large.all_frames()[3..]), &Config::default());
    assert!(scanner.trajectory().len() == 6 && small.worst_error_m(&scanner) < 0.01);
}

#[test]
fn results_before_any_frame_are_empty_files_and_a_warning() {
    let folder = tempfile::tempdir().unwrap();
    let report = scanned([], &Config::default()).write_results(folder.path(), Run::default()).unwrap();
    assert!(report.frames == 0 && report.warnings[0].contains("the model is empty"));
    let read = |name: &str| std::fs::read_to_string(folder.path().join(name)).unwrap();
    assert_eq!(read("trajectory.txt"), "");
    assert!(read("mesh.ply").contains("element vertex 0\n") && read("cloud.ply").ends_with("end_header\n"));
    assert_eq!(
        serde_json::from_str::<serde_json::Value>(&read("report.json")).unwrap()["frame_ms"]["p99"],
        0.0
    );
}

#[test]
fn a_budget_too_small_for_one_view_says_so() {
    let scanner = scan_all(&room([160, 120], 3), &config(&["volume.device_budget_mb=1"]));
    assert!(scanner.warnings()[0].contains("volume.device_budget_mb"));
}

#[test]
fn one_scene_in_three_depth_units_gives_one_model() {
    let scans = [1e-3, 2.5e-4, 1e-4].map(|unit_m| {
        let mut demo = room([320, 240], 10);
        demo.calibration.depth_unit_m = unit_m;
        let mut scanner = scan_all(&demo, &Config::default());
        (scanner.trajectory()[9].world_from_camera, scanner.mesh().unwrap())
    });
    // A vertex slides along an edge of the grid, which names it.
    let edge =
        |point: &crate::SurfacePoint| point.position.map(|metres| (metres * 100.0 + 1e-3).floor() as i32);
    let reference: std::collections::HashMap<_, _> =
        scans[0].1.points.iter().map(|point| (edge(point), point.position)).collect();
    for (pose, mesh) in &scans[1..] {
        let gap = |point: &crate::SurfacePoint| {
            reference
                .get(&edge(point))
                .map_or(1.0, |other| (Vector3::from(*other) - Vector3::from(point.position)).norm())
        };
        let (gap_m, ratio) = (
            median(mesh.points.iter().map(gap)),
            mesh.triangles.len() as f64 / scans[0].1.triangles.len() as f64,
        );
        println!(
            "pose {:.3} mm, mesh {:.3} mm, triangles x{ratio:.4}",
            pose_error(pose, &scans[0].0).0 * 1e3,
            gap_m * 1e3
        );
        assert!(pose_error(pose, &scans[0].0).0 < 5e-4 && gap_m < 5e-4 && (ratio - 1.0).abs() < 0.01);
    }
}

#[test]
fn less_effort_still_tracks_every_frame_and_the_least_fuses_half() {
    let (demo, config) = (room([320, 240], 24), Config::default());
    let mut scanner = Scanner::new(&config).unwrap();
    for (index, frame) in demo.all_frames().iter().enumerate() {
        [(4, Effort::Reduced), (12, Effort::Least)]
            .iter()
            .filter(|own| own.0 == index)
            .for_each(|own| scanner.set_effort(own.1));
        assert_eq!(scanner.process(frame).unwrap(), Grade::Good);
    }
    assert_eq!(
        (scanner.volume.fused_frames, scanner.stages.as_ref().unwrap().tracker.camera().width),
        (18, 160)
    );
    assert!(demo.worst_error_m(&scanner) < 0.01);
}
