//! The command line as a user meets it: files, messages and exit status.
#![cfg(test)]

mod common;

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use common::*;
use serde_json::Value;

#[test]
fn scan_writes_its_four_files_and_repeats_exactly() {
    let folder = tempfile::tempdir().unwrap();
    for out in ["a", "new/b"] {
        let said = succeed(depthloom_in(folder.path(), "scan demo --frames 5 --stride 3 --out").arg(out));
        assert!(said.stdout.starts_with("5 of 5 frames tracked"), "{}", said.stdout);
    }
    let first = folder.path().join("a");
    for name in ["trajectory.txt", "mesh.ply", "cloud.ply"] {
        assert_same_bytes(&first.join(name), &folder.path().join("new/b").join(name));
    }
    let rows = rows(&first.join("trajectory.txt"));
    assert_eq!(rows.iter().map(|row| row[0]).collect::<Vec<_>>(), [0.0, 0.1, 0.2, 0.3, 0.4]);
    assert_eq!(rows.iter().map(Vec::len).collect::<Vec<_>>(), [8; 5]);
    let report = report(&first);
    for key in ["frames", "tracked", "relocalised", "loops", "blocks", "paged_out", "wall_s"] {
        assert!(report[key].is_number(), "{key} in {report}");
    }
    assert!(report["device"].is_string(), "{report}");
    for key in ["mean", "median", "p99"] {
        assert!(report["frame_ms"][key].as_f64() > Some(0.0), "{key} in {report}");
    }
}

#[test]
fn scan_json_prints_the_report_alone_with_or_without_files() {
    let folder = tempfile::tempdir().unwrap();
    let printed = |flags: &str| -> Value {
        let line = format!("scan demo --frames 2 --voxel 0.04 --stride 1 --json{flags}");
        serde_json::from_str(&succeed(&mut depthloom_in(folder.path(), &line)).stdout).unwrap()
    };
    let alone = printed("");
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    assert_eq!(alone["version"], env!("CARGO_PKG_VERSION"));
    assert_eq!(alone["source"], "demo");
    assert_eq!(alone["settings"], serde_json::json!({"source.frames": 2, "volume.voxel_m": 0.04}));

    let with_files = printed(" --out out --save a.dlscan");
    assert_eq!(with_files, report(&folder.path().join("out")));
    for key in ["tracked", "triangles", "points", "coverage"] {
        assert!(alone[key].is_number(), "{key} in {alone}");
        assert_eq!(alone[key], with_files[key], "{key}");
    }
}

#[test]
fn flags_beat_the_users_config_which_beats_the_defaults() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("depthloom")).unwrap();
    let config = folder.path().join("depthloom/config.toml");
    std::fs::write(&config, "[source]\nframes = 2\n[volume]\nvoxel_m = 0.04\n").unwrap();
    let from_file = succeed(depthloom().arg("--config").arg(&config).arg("bench")).stdout;
    assert_has(&from_file, "2 frames of 640x480");
    assert_has(&from_file, "0.04 m voxels");
    for stage in ["prepare", "track", "integrate", "raycast", "frame"] {
        assert_has(&from_file, &format!("\n{stage} "));
    }
    if cfg!(target_os = "linux") {
        let mut flagged = depthloom_in(folder.path(), "--preset fine --voxel 0.05 bench");
        let flagged = succeed(flagged.env("XDG_CONFIG_HOME", folder.path())).stdout;
        assert_has(&flagged, "2 frames");
        assert_has(&flagged, "0.05 m voxels");
    }
}

#[test]
fn wrong_usage_is_2_and_failure_is_1() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("file"), "").unwrap();
    let cases = [
        ("scan demo", 2, "--out"),
        ("scan demo --out x --voxel 3", 2, "volume.voxel_m"),
        ("devices --set volume.size=1", 2, "unknown setting `volume.size`"),
        ("scan missing --out x", 1, "cannot open missing"),
        ("scan demo:moon --out x", 1, "The scenes are"),
        ("scan demo --out file/x", 1, "file/x"),
        ("scan demo --out x --device abacus", 1, "no OpenCL device matches `abacus`"),
    ];
    for (line, status, cause) in cases {
        assert_eq!(fail(status, cause, &mut depthloom_in(folder.path(), line)).stdout, "", "{line}");
    }
    assert!(!folder.path().join("x").exists(), "a failure has left a folder");
}

#[test]
#[cfg(target_os = "linux")]
fn devices_lists_them_or_says_what_to_install() {
    let listed = succeed(depthloom().arg("devices")).stdout;
    assert_has(&listed, "  0: ");
    assert_has(&listed, "<- used");
    let empty = tempfile::tempdir().unwrap();
    for argument in ["devices", "demo", "bench"] {
        let mut command = depthloom();
        command.env("OCL_ICD_VENDORS", empty.path()).env_remove("OCL_ICD_FILENAMES").arg(argument);
        fail(1, "pocl-opencl-icd", &mut command);
    }
}

#[test]
#[cfg(unix)]
fn ctrl_c_writes_what_there_is() {
    let folder = tempfile::tempdir().unwrap();
    let mut command = depthloom_in(folder.path(), "scan demo --out .");
    let mut scan = command.stderr(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
    let mut lines = BufReader::new(scan.stderr.take().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap().starts_with("scanning on")), "it never began");
    std::thread::sleep(std::time::Duration::from_millis(400));
    succeed(Command::new("sh").args(["-c", &format!("kill -INT {}", scan.id())]));
    assert!(scan.wait().unwrap().success(), "{:?}", lines.collect::<Vec<_>>());
    let report = report(folder.path());
    assert_eq!(report["interrupted"], true);
    assert!(report["frames"].as_u64().unwrap() < 720, "{report}");
    assert_eq!(report["tracked"], rows(&folder.path().join("trajectory.txt")).len());
}

#[test]
fn info_tells_what_a_recording_holds_and_marks_what_was_assumed() {
    let text = succeed(depthloom().args(["info", "tests/fixtures/ros2.mcap"])).stdout;
    assert_has(&text, "64x48, 12 frames at 30.0 Hz");
    assert_has(&text, "[assumed: metres");
    let json = succeed(depthloom().args(["info", "--json", "tests/fixtures/realsense.bag"])).stdout;
    let info: Value = serde_json::from_str(&json).unwrap();
    assert_eq!(info["depth_unit_m"], 0.00025);
    assert_eq!(info["assumed"].get("depth_unit"), Some(&Value::Null));
    assert_eq!(info["colour"]["width"], 80);
    assert!((1.0..1.1).contains(&info["depth_range_m"]["median"].as_f64().unwrap()), "{info}");
}

#[test]
fn scan_says_what_it_assumed_and_puts_that_in_its_report() {
    let folder = tempfile::tempdir().unwrap();
    let said = succeed(depthloom().args(["scan", "tests/fixtures/ros2.mcap", "--out"]).arg(folder.path()));
    assert_has(&said.stderr, "metres");
    let report = report(folder.path());
    assert_has(report["assumed"]["depth_unit"].as_str().unwrap(), "metres");
    assert_eq!(report["assumed"].get("intrinsics"), Some(&Value::Null));
    for note in report["notes"].as_array().unwrap() {
        assert_has(&said.stderr, note.as_str().unwrap());
    }
}

#[test]
fn a_killed_recording_opens_and_scans() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("é.mcap");
    let mut record = depthloom_in(folder.path(), "record demo é.mcap").stderr(Stdio::null()).spawn().unwrap();
    while file.metadata().map_or(0, |file| file.len()) < 6_000_000 {
        assert_eq!(record.try_wait().unwrap(), None);
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    record.kill().unwrap();
    record.wait().unwrap();
    assert_has(&succeed(&mut depthloom_in(folder.path(), "scan é.mcap --out out")).stderr, "cut off");
    let report = report(&folder.path().join("out"));
    assert!(report["tracked"].as_u64() >= Some(3), "{report}");
    assert_eq!(report["tracked"], report["frames"]);
    assert_eq!(report["skipped"], 0);
}

#[test]
fn features_prints_json_draws_and_spares_its_input() {
    let folder = tempfile::tempdir().unwrap();
    let image = "assets/viewer.jpg";
    let drawn = folder.path().join("drawn.png");
    let flags = ["features", image, "--json", "--extended", "--upright", "--threshold", "900", "--draw"];
    let listing: Value = serde_json::from_str(&succeed(depthloom().args(flags).arg(&drawn)).stdout).unwrap();
    let keypoints = listing["keypoints"].as_array().unwrap();
    assert!(keypoints.len() > 100, "there are {} keypoints", keypoints.len());
    for key in ["x", "y", "size", "laplacian"] {
        assert!(keypoints[0][key].is_number(), "{key} in {}", keypoints[0]);
    }
    for keypoint in keypoints {
        assert!(keypoint["response"].as_f64() > Some(900.0), "{keypoint}");
        assert_eq!(keypoint["angle"], 270.0);
        assert_eq!(keypoint["descriptor"].as_array().unwrap().len(), 128);
    }
    fail(1, "also the input", depthloom().arg("features").arg(&drawn).arg("--draw").arg(&drawn));
    fail(2, "features.octaves", depthloom().args(["features", image, "--octaves", "0"]));
}

#[test]
fn a_scan_is_saved_resumed_in_place_and_exported() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let run = |line: &str| succeed(&mut depthloom_in(folder, line));
    run("scan demo --frames 3 --voxel 0.04 --save a.dlscan");
    let said = run("scan demo --frames 6 --resume a.dlscan --save a.dlscan --out out");
    assert!(said.stdout.starts_with("9 of 9 frames tracked"), "{}", said.stdout);
    run("export a.dlscan plain.ply");
    assert_same_bytes(&folder.join("plain.ply"), &folder.join("out/mesh.ply"));

    run("export a.dlscan more.ply --cloud --attributes --min-weight 0.5");
    let bytes = std::fs::read(folder.join("more.ply")).unwrap();
    let body = &bytes[bytes.windows(11).position(|text| text == b"end_header\n").unwrap() + 11..];
    // The attributes follow six floats and three bytes.
    let attribute = |index: usize| {
        body.chunks(39).map(move |point| f32::from_le_bytes(point[27 + 4 * index..][..4].try_into().unwrap()))
    };
    let least_weight = attribute(0).fold(f32::MAX, f32::min);
    let most_rays = attribute(1).fold(0.0, f32::max);
    let most_occupancy = attribute(2).fold(0.0, f32::max);
    assert!(least_weight >= 0.5, "a weight is {least_weight}");
    assert!(most_rays > 3.0, "no cell has more than {most_rays} rays");
    assert!(most_occupancy > 0.9, "no occupancy is over {most_occupancy}");

    run("export a.dlscan new/b.obj --texture --level --crop -9,-9,-9,0,9,9 --fill-holes --triangles 900");
    let texture_bytes = folder.join("new/b_texture.png").metadata().unwrap().len();
    assert!(texture_bytes > 10_000, "the texture has {texture_bytes} bytes");
    for (line, status, cause) in [
        ("export a.dlscan a.fbx", 2, ".glb"),
        ("export a.dlscan a.stl --cloud", 2, "cannot hold a cloud"),
        ("export plain.ply a.stl", 1, "plain.ply: this is not a saved scan"),
        ("scan demo --save plain.ply", 1, "is not a saved scan"),
    ] {
        fail(status, cause, &mut depthloom_in(folder, line));
    }
}

#[test]
fn a_saved_scan_is_rendered_as_a_picture_and_a_turntable() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    succeed(&mut depthloom_in(folder, "scan demo --frames 2 --voxel 0.05 --save a.dlscan"));
    for name in ["a.png", "a.gif"] {
        succeed(depthloom_in(folder, "render --size 90x60 a.dlscan").arg(name));
    }
    let picture_bytes = folder.join("a.png").metadata().unwrap().len();
    assert!(picture_bytes > 3000, "the picture has {picture_bytes} bytes");
    let animation = gif::Decoder::new(std::fs::File::open(folder.join("a.gif")).unwrap()).unwrap();
    let frames: Vec<_> = animation.into_iter().map(Result::unwrap).collect();
    assert_eq!(frames.len(), 120);
    assert_eq!(frames[0].width, 90);
    assert!(frames[0].buffer != frames[30].buffer, "the model does not turn");
    fail(2, ".gif", &mut depthloom_in(folder, "render a.dlscan a.mp4"));
}
