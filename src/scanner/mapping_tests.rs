//! Recovery, fragments and loops, on whole scans.

use super::tests::scan_all;
use super::*;
use crate::source::demo::{Demo, looking};
use crate::testing::*;

fn blind(frame: &Frame) -> Frame {
    Frame { colour: None, ..with_depth(frame, |_, _, _| 0) }
}

/// Where the path began, the share of the mesh that is more than 4 cm from the true surface.
fn doubled_share(demo: &Demo, scanner: &mut Scanner) -> f32 {
    let (truth_from_scan, start) =
        (demo.truth_from_scan(scanner).cast::<f32>(), demo.true_pose(0).cast::<f32>());
    let mesh = scanner.mesh().unwrap();
    let points = mesh.points.iter().map(|point| truth_from_scan * nalgebra::Point3::from(point.position));
    let ahead = |point: &nalgebra::Point3<f32>| {
        let seen = start.inverse_transform_point(point);
        seen.z > 0.0 && seen.z < 2.5 && seen.x.abs() < 0.4 * seen.z && seen.y.abs() < 0.3 * seen.z
    };
    let off: Vec<bool> =
        points.filter(ahead).map(|point| demo.scene.distance(&point.coords).abs() > 0.04).collect();
    off.iter().filter(|&&off| off).count() as f32 / off.len() as f32
}

fn assert_loop_closes(demo: &Demo, assignments: &[&str]) {
    let [(open_m, open_share, _), (closed_m, closed_share, loops)] = [false, true].map(|closes| {
        let mut scanner =
            scan_all(demo, &config(&[assignments, &[&format!("mapping.loop_closure={closes}")]].concat()));
        let figures = (
            demo.aligned_error_m(&scanner),
            doubled_share(demo, &mut scanner),
            scanner.mapping.record.loops.len(),
        );
        println!(
            "{assignments:?} closing {closes}: error, share doubled, loops {figures:?}; {} tracked",
            scanner.trajectory().len()
        );
        assert!(!closes || scanner.trajectory().len() * 100 >= 99 * scanner.stopwatch.frames_ms.len());
        figures
    });
    assert!(loops >= 1 && 3.0 * closed_m < open_m && closed_share < 0.02 && open_share > 0.2);
}

#[test]
fn a_loop_at_8_cm_a_frame_closes_into_one_wall() {
    let demo = Demo::named("loop").unwrap();
    assert_loop_closes(
        &demo.clone().sized([320, 240], demo.frames),
        &["source.stride=4", "volume.voxel_m=0.02", "tracking.max_pixels=28000"],
    );
}

#[test]
#[ignore = "takes minutes on a CPU; it gives the figures in docs/performance.md"]
fn full_size_demos() {
    for name in ["twins", "shaky"] {
        let demo = Demo::named(name).unwrap();
        let scanner = scan_all(&demo, &Config::default());
        let (tracked, worst_m, record) =
            (scanner.trajectory().len(), demo.worst_error_m(&scanner), &scanner.mapping.record);
        println!(
            "{name}: {tracked} of {}, worst {worst_m}, {} loops, {} refused",
            demo.frames,
            record.loops.len(),
            record.refused
        );
        assert!(tracked == demo.frames && worst_m < 0.02);
    }
    assert_loop_closes(&Demo::named("loop").unwrap(), &["source.stride=4"]);
    assert_loop_closes(&Demo::named("loop").unwrap(), &[]);
}

#[test]
fn a_live_scan_goes_on_while_its_loop_is_fused_again() {
    let demo = Demo::named("loop").unwrap();
    let (demo, config) = (
        demo.clone().sized([320, 240], demo.frames + 200),
        config(&["source.stride=4", "volume.voxel_m=0.02", "tracking.max_pixels=28000"]),
    );
    let mut scanner = Scanner::new(&config).unwrap();
    for frame in demo.source(&config).frames().unwrap() {
        scanner.process(&Frame { is_live: true, ..frame.unwrap() }).unwrap();
    }
    scanner.finish().unwrap();
    assert!(scanner.corrections > 0 && doubled_share(&demo, &mut scanner) < 0.02);
    assert!(scanner.trajectory().len() * 100 >= 97 * scanner.stopwatch.frames_ms.len());
}

#[test]
fn look_alike_corners_are_recognised_and_refused() {
    let demo = Demo::named("twins").unwrap();
    let demo = demo.clone().sized([320, 240], demo.frames);
    let scanner =
        scan_all(&demo, &config(&["source.stride=4", "volume.voxel_m=0.02", "tracking.max_pixels=28000"]));
    assert!(scanner.mapping.record.loops.is_empty() && scanner.mapping.record.refused > 0);
    assert!(demo.worst_error_m(&scanner) < 0.05, "{}", demo.worst_error_m(&scanner));
}

fn facing(demo: &Demo, yaws: impl IntoIterator<Item = i32>, first: usize) -> Vec<Frame> {
    let frame = |(index, yaw): (usize, i32)| {
        let mut frame = demo.frame_from(&looking([0.0, 1.4, -0.6], [f64::from(yaw), 20.0, 0.0]));
        frame.stamp_s = index as f64 / 10.0;
        std::sync::Arc::make_mut(frame.colour.as_mut().unwrap()).stamp_s = frame.stamp_s;
        frame
    };
    (first..).zip(yaws).map(frame).collect()
}

fn last_yaw(scanner: &Scanner) -> f64 {
    let path = scanner.trajectory();
    pose_error(&path[0].world_from_camera, &path[path.len() - 1].world_from_camera).1
}

#[test]
fn features_carry_a_jump_and_a_covered_camera_is_found_again_with_or_without_them() {
    let demo = room([320, 240], 1);
    let mut scanner = scanned(&facing(&demo, [0, 0, 1, 31, 32], 0), &Config::default());
    assert!(scanner.trajectory().len() == 5 && (last_yaw(&scanner) - 32.0).abs() < 0.3);

    let (sweep, back) = (facing(&demo, (-40..=60).step_by(5), 0), facing(&demo, -22..-16, 30));
    for setting in ["features.enabled=true", "features.enabled=false"] {
        scanner = scanned(
            sweep.iter().chain([&blind(&back[0])]).chain(&back),
            &config(&[setting, "volume.voxel_m=0.02"]),
        );
        assert_eq!((scanner.trajectory().len(), scanner.recoveries), (21 + 6, 1), "{setting}");
        assert!((last_yaw(&scanner) - 23.0).abs() < 0.3);
    }
}

#[test]
fn a_fragment_is_exported_apart_until_it_joins() {
    let (demo, folder) = (room([320, 240], 1), tempfile::tempdir().unwrap());
    let here = facing(&demo, (-60..=0).step_by(4), 0);
    let there = facing(&demo, [110; 16].into_iter().chain((80..=110).rev().step_by(5)), 20);
    let config = config(&["volume.voxel_m=0.02", "tracking.max_pixels=28000", "mapping.memory_mb=0"]);
    let mut scanner = scanned(here.iter().chain([&blind(&there[0])]).chain(&there), &config);
    let report = scanner.write_results(folder.path(), Run::default()).unwrap();
    assert!(
        report.tracked == 16
            && report.fragments == 2
            && report.warnings.iter().any(|text| text.contains("mesh_2.ply"))
    );
    assert!(folder.path().join("mesh_2.ply").metadata().unwrap().len() > 100_000);
    assert!(scanner.store.usage().memory_bytes == 0 && scanner.store.usage().disk_bytes > 0);

    for frame in facing(&demo, (-10..=75).rev().step_by(5), 43) {
        assert_eq!(scanner.process(&frame).unwrap(), Grade::Good, "{} {:?}", frame.stamp_s, scanner.fit);
    }
    scanner.finish().unwrap();
    let report = scanner.write_results(folder.path(), Run::default()).unwrap();
    assert!(
        report.fragments == 1 && report.tracked >= 16 + 7 + 18 && !folder.path().join("mesh_2.ply").exists(),
        "{report:?}"
    );
    assert!((last_yaw(&scanner) - 50.0).abs() < 0.5);
}
