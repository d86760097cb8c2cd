//! Recovery, fragments and loops.

use super::*;

fn blind(frame: &Frame) -> Frame {
    Frame { colour: None, ..with_depth(frame, |_, _, _| 0) }
}

fn quick_loop_settings() -> Vec<&'static str> {
    [&QUICK[..], &["source.stride=4"]].concat()
}

/// Where the path began, the share of the mesh that is more than 4 cm from the true surface.
fn doubled_share(demo: &Demo, scanner: &mut Scanner) -> f32 {
    let start = demo.true_pose(0).cast::<f32>();
    let is_ahead = |point: &Vector3<f32>| {
        let seen = start.inverse_transform_point(&(*point).into());
        seen.z > 0.0 && seen.z < 2.5 && seen.x.abs() < 0.4 * seen.z && seen.y.abs() < 0.3 * seen.z
    };
    let ahead: Vec<_> =
        true_mesh(demo, scanner).points.iter().map(SurfacePoint::at).filter(is_ahead).collect();
    ahead.iter().filter(|point| demo.scene.distance(point).abs() > 0.04).count() as f32 / ahead.len() as f32
}

#[track_caller]
fn assert_tracked(scanner: &Scanner, percent: usize) {
    let tracked = scanner.trajectory().len();
    assert!(tracked * 100 >= percent * scanner.frames, "{tracked} of {} are tracked", scanner.frames);
}

fn assert_loop_closes(demo: &Demo, assignments: &[&str]) {
    let mut open = scan_all(demo, &config(&[assignments, &["mapping.loop_closure=false"]].concat()));
    let mut closed = scan_all(demo, &config(assignments));
    let open_m = demo.aligned_error_m(&open);
    let closed_m = demo.aligned_error_m(&closed);
    let open_share = doubled_share(demo, &mut open);
    let closed_share = doubled_share(demo, &mut closed);
    let loops = closed.map.links().loops.len();
    println!(
        "{assignments:?}: {loops} loops; error {open_m} to {closed_m} m; doubled {open_share} to {closed_share}"
    );
    assert_tracked(&closed, 99);
    assert!(loops >= 1, "no loop was closed");
    assert!(3.0 * closed_m < open_m, "the error went from {open_m} to {closed_m} m");
    assert!(open_share > 0.2, "only {open_share} was doubled to begin with");
    assert!(closed_share < 0.02, "{closed_share} is still doubled");
}

#[test]
fn a_loop_at_8_cm_a_frame_closes_into_one_wall() {
    let demo = Demo::named("loop").unwrap();
    assert_loop_closes(&demo.clone().sized([320, 240], demo.frames), &quick_loop_settings());
}

#[test]
#[ignore = "takes minutes on a CPU; it gives the figures in docs/performance.md"]
fn full_size_demos() {
    for name in ["twins", "shaky"] {
        let demo = Demo::named(name).unwrap();
        let scanner = scan_all(&demo, &Config::default());
        let links = scanner.map.links();
        println!(
            "{name}: worst {} m, {} loops, {} rejected",
            demo.worst_error_m(&scanner),
            links.loops.len(),
            links.rejected
        );
        assert_eq!(scanner.trajectory().len(), demo.frames);
        assert_path_within(&demo, &scanner, 0.02);
    }
    assert_loop_closes(&Demo::named("loop").unwrap(), &["source.stride=4"]);
    assert_loop_closes(&Demo::named("loop").unwrap(), &[]);
}

#[test]
fn a_live_scan_goes_on_while_its_loop_is_fused_again() {
    let demo = Demo::named("loop").unwrap();
    let demo = demo.clone().sized([320, 240], demo.frames + 200);
    let config = config(&quick_loop_settings());
    let mut scanner = Scanner::new(&config).unwrap();
    scanner.set_schedule(Schedule::Live);
    let mut was_under_way = false;
    for frame in demo.source(&config).frames().unwrap() {
        scanner.process(&frame.unwrap()).unwrap();
        was_under_way |= scanner.is_correcting();
        // On a busy machine, the mapping thread could otherwise find the loop only after the last frame.
        scanner.wait_for_map().unwrap();
    }
    assert!(was_under_way, "no frame was scanned during a correction");
    scanner.finish().unwrap();
    assert!(scanner.corrections > 0, "the model was never corrected");
    let doubled = doubled_share(&demo, &mut scanner);
    assert!(doubled < 0.02, "{doubled} is still doubled");
    // Until the correction is made, the start of the loop is a jump away, and how long that takes depends on the machine.
    assert_tracked(&scanner, 94);
}

#[test]
fn look_alike_corners_are_recognised_and_rejected() {
    let demo = Demo::named("twins").unwrap();
    let demo = demo.clone().sized([320, 240], demo.frames);
    let scanner = scan_all(&demo, &config(&quick_loop_settings()));
    assert_eq!(scanner.map.links().loops.len(), 0);
    assert!(scanner.map.links().rejected > 0, "the corners were not taken for each other");
    assert_path_within(&demo, &scanner, 0.05);
}

/// Views from one spot, ten a second, numbered from `first`.
pub fn facing(demo: &Demo, yaws: impl IntoIterator<Item = i32>, first: usize) -> Vec<Frame> {
    let mut frames = Vec::new();
    for yaw in yaws {
        let mut frame = demo.frame_from(&looking([0.0, 1.4, -0.6], [f64::from(yaw), 20.0, 0.0]));
        frame.stamp_s = (first + frames.len()) as f64 / 10.0;
        Arc::make_mut(frame.colour.as_mut().unwrap()).stamp_s = frame.stamp_s;
        frames.push(frame);
    }
    frames
}

#[track_caller]
fn assert_turned(scanner: &Scanner, degrees: f64, tolerance: f64) {
    let path = scanner.trajectory();
    let turned = pose_error(&path[0].world_from_camera, &path[path.len() - 1].world_from_camera).1;
    assert!((turned - degrees).abs() < tolerance, "it turned by {turned} degrees, not {degrees}");
}

#[test]
fn features_carry_a_jump_and_a_covered_camera_is_found_again_with_or_without_them() {
    let demo = room([320, 240], 1);
    let scanner = scanned(&facing(&demo, [0, 0, 1, 31, 32], 0), &Config::default());
    assert_eq!(scanner.trajectory().len(), 5);
    assert_turned(&scanner, 32.0, 0.3);

    let sweep = facing(&demo, (-40..=60).step_by(5), 0);
    let back = facing(&demo, -22..-16, 30);
    for setting in ["features.enabled=true", "features.enabled=false"] {
        let covered = blind(&back[0]);
        let scanner =
            scanned(sweep.iter().chain([&covered]).chain(&back), &config(&[setting, "volume.voxel_m=0.02"]));
        assert_eq!(scanner.trajectory().len(), 21 + 6, "{setting}");
        assert_eq!(scanner.odometry.recoveries(), 1, "{setting}");
        assert_turned(&scanner, 23.0, 0.3);
    }
}

/// Its last frame is number 42, and faces 80 degrees. The first fragment ends at 0 degrees.
pub fn two_fragments(demo: &Demo, config: &Config) -> Scanner {
    let here = facing(demo, (-60..=0).step_by(4), 0);
    let there = facing(demo, [110; 16].into_iter().chain((80..=110).rev().step_by(5)), 20);
    scanned(here.iter().chain([&blind(&there[0])]).chain(&there), config)
}

#[test]
fn a_fragment_is_exported_apart_until_it_joins() {
    let demo = room([320, 240], 1);
    let folder = tempfile::tempdir().unwrap();
    let second_mesh = folder.path().join("mesh_2.ply");
    let config = config(&[&QUICK[..], &["mapping.memory_mb=0"]].concat());
    let mut scanner = two_fragments(&demo, &config);
    let report = write_results(&mut scanner, folder.path(), Run::default()).unwrap();
    assert_eq!(report.tracked, 16);
    assert_eq!(report.fragments, 2);
    assert!(report.warnings.iter().any(|text| text.contains("mesh_2.ply")), "{report:?}");
    let bytes = second_mesh.metadata().unwrap().len();
    assert!(bytes > 100_000, "the second mesh has {bytes} bytes");
    assert_eq!(scanner.stored().memory_bytes, 0);
    assert!(scanner.stored().disk_bytes > 0, "nothing was spilled");

    for frame in facing(&demo, (-10..=75).rev().step_by(5), 43) {
        assert_eq!(
            scanner.process(&frame).unwrap(),
            Grade::Good,
            "{} {:?}",
            frame.stamp_s,
            scanner.odometry.fit()
        );
    }
    scanner.finish().unwrap();
    let report = write_results(&mut scanner, folder.path(), Run::default()).unwrap();
    assert_eq!(report.fragments, 1);
    assert!(report.tracked >= 16 + 7 + 18, "{report:?}");
    assert!(!second_mesh.exists(), "the second fragment's files are still there");
    assert_turned(&scanner, 50.0, 0.5);
}

#[test]
fn turning_past_plaster_at_arms_length_neither_slips_nor_bends_the_graph() {
    for seed in 0..3 {
        let config = config(&["source.start=60", "source.frames=60"]);
        let demo = Demo::flat(&crate::source::demo::flat::Layout::new(seed));
        let mut scanner = Scanner::new(&config).unwrap();
        for frame in demo.source(&config).frames().unwrap() {
            scanner.process(&frame.unwrap()).unwrap();
        }
        let assert_on_course = |scanner: &Scanner, when: &str| {
            let last = *scanner.trajectory().last().unwrap();
            let found = demo.truth_from_scan(scanner) * last.world_from_camera;
            let (error_m, degrees) = pose_error(&found, &(demo.path)(last.stamp_s));
            assert!(error_m < 0.015, "flat {seed} is {error_m} m out {when}");
            assert!(degrees < 1.0, "flat {seed} is {degrees} degrees out {when}");
        };
        assert_on_course(&scanner, "as tracked");
        scanner.finish().unwrap();
        assert_on_course(&scanner, "when refined");
    }
}
