//! The command line as a user meets it: files, messages and exit status.
#![cfg(test)]

mod common;

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use common::*;

#[test]
fn scan_writes_its_four_files_and_repeats_exactly() {
    let folder = tempfile::tempdir().unwrap();
    let [first, second] = ["a", "new/b"].map(|name| {
        let out = folder.path().join(name);
        let (status, stdout, stderr) =
            outcome(depthloom().args(["scan", "demo", "--frames", "5", "--stride", "3", "--out"]).arg(&out));
        assert!(status == Some(0) && stdout.starts_with("5 of 5 frames tracked"), "{stderr}");
        out
    });
    for name in ["trajectory.txt", "mesh.ply", "cloud.ply"] {
        assert!(
            std::fs::read(first.join(name)).unwrap() == std::fs::read(second.join(name)).unwrap(),
            "{name}"
        );
    }
    let (report, rows) = (report(&first), rows(&first.join("trajectory.txt")));
    assert_eq!(
        rows.iter().map(|row| (row[0], row.len())).collect::<Vec<_>>(),
        [0.0, 0.1, 0.2, 0.3, 0.4].map(|stamp| (stamp, 8))
    );
    for key in ["frames", "tracked", "relocalised", "loops", "blocks", "paged_out", "wall_s"] {
        assert!(report[key].is_number(), "{key}");
    }
    assert!(
        report["device"].is_string()
            && ["mean", "median", "p99"].iter().all(|key| report["frame_ms"][key].as_f64() > Some(0.0))
    );
}

#[test]
fn flags_beat_the_users_config_which_beats_the_defaults() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("depthloom")).unwrap();
    let config = folder.path().join("depthloom/config.toml");
    std::fs::write(&config, "[source]\nframes = 2\n[volume]\nvoxel_m = 0.04\n").unwrap();
    let bench = |command: &mut Command| outcome(command.arg("bench")).1;
    let from_file = bench(depthloom().arg("--config").arg(&config));
    assert!(from_file.contains("2 frames of 640x480") && from_file.contains("0.04 m voxels"), "{from_file}");
    assert!(
        ["prepare", "track", "integrate", "raycast", "frame"]
            .iter()
            .all(|stage| from_file.contains(&format!("\n{stage} ")))
    );
    if cfg!(target_os = "linux") {
        let flagged = bench(
            depthloom().env("XDG_CONFIG_HOME", folder.path()).args(["--preset", "fine", "--voxel", "0.05"]),
        );
        assert!(flagged.contains("2 frames") && flagged.contains("0.05 m voxels"), "{flagged}");
    }
}

#[test]
fn wrong_usage_is_2_and_failure_is_1() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("file"), "").unwrap();
    let cases: [(&[&str], _, _); 7] = [
        (&["scan", "demo"], 2, "--out"),
        (&["scan", "demo", "--out", "x", "--voxel", "3"], 2, "volume.voxel_m"),
        (&["devices", "--set", "volume.size=1"], 2, "unknown setting `volume.size`"),
        (&["scan", "missing", "--out", "x"], 1, "cannot open missing"),
        (&["scan", "demo:moon", "--out", "x"], 1, "The scenes are"),
        (&["scan", "demo", "--out", "file/x"], 1, "file/x"),
        (&["scan", "demo", "--out", "x", "--device", "abacus"], 1, "no OpenCL device matches `abacus`"),
    ];
    for (arguments, expected, text) in cases {
        let (status, stdout, stderr) = outcome(depthloom().current_dir(folder.path()).args(arguments));
        assert!(
            status == Some(expected) && stdout.is_empty() && stderr.contains(text),
            "{arguments:?}: {status:?} {stderr}"
        );
    }
    assert!(!folder.path().join("x").exists());
}

#[test]
#[cfg(target_os = "linux")]
fn devices_lists_them_or_says_what_to_install() {
    let (status, stdout, _) = outcome(depthloom().arg("devices"));
    assert!(status == Some(0) && stdout.contains("  0: ") && stdout.contains("<- used"), "{stdout}");
    let empty = tempfile::tempdir().unwrap();
    for arguments in [&["devices"][..], &["demo"], &["bench"]] {
        let (status, _, stderr) = outcome(
            depthloom().env("OCL_ICD_VENDORS", empty.path()).env_remove("OCL_ICD_FILENAMES").args(arguments),
        );
        assert!(status == Some(1) && stderr.contains("pocl-opencl-icd"), "{stderr}");
    }
}

#[test]
#[cfg(unix)]
fn ctrl_c_writes_what_there_is() {
    let folder = tempfile::tempdir().unwrap();
    let mut scan = depthloom()
        .args(["scan", "demo", "--out"])
        .arg(folder.path())
        .stderr(Stdio::piped())
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(scan.stderr.take().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap().starts_with("scanning on")));
    std::thread::sleep(std::time::Duration::from_millis(400));
    assert!(Command::new("sh").args(["-c", &format!("kill -INT {}", scan.id())]).status().unwrap().success());
    assert!(scan.wait().unwrap().success(), "{:?}", lines.collect::<Vec<_>>());
    let report = report(folder.path());
    assert!(report["interrupted"] == true && report["frames"].as_u64() < Some(720), "{report}");
    assert_eq!(report["tracked"], rows(&folder.path().join("trajectory.txt")).len());
}

#[test]
fn info_tells_what_a_recording_holds_and_marks_what_was_assumed() {
    let (status, stdout, _) = outcome(depthloom().args(["info", "tests/fixtures/ros2.mcap"]));
    assert!(
        status == Some(0)
            && stdout.contains("64x48, 12 frames at 30.0 Hz")
            && stdout.contains("[assumed: metres"),
        "{stdout}"
    );
    let json = outcome(depthloom().args(["info", "--json", "tests/fixtures/realsense.bag"])).1;
    let info: serde_json::Value = serde_json::from_str(&json).unwrap();
    assert!(
        info["depth_unit_m"] == 0.00025
            && info["assumed"]["depth_unit"].is_null()
            && info["colour"]["width"] == 80,
        "{info}"
    );
    assert!((1.0..1.1).contains(&info["depth_range_m"]["median"].as_f64().unwrap()));
}

#[test]
fn a_killed_recording_opens_and_scans() {
    let folder = tempfile::tempdir().unwrap();
    let (file, out) = (folder.path().join("é.mcap"), folder.path().join("out"));
    let mut record = depthloom().args(["record", "demo"]).arg(&file).stderr(Stdio::null()).spawn().unwrap();
    while file.metadata().map_or(0, |file| file.len()) < 6_000_000 {
        assert!(record.try_wait().unwrap().is_none());
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    record.kill().unwrap();
    record.wait().unwrap();
    let (status, _, stderr) = outcome(depthloom().arg("scan").arg(&file).arg("--out").arg(&out));
    let report = report(&out);
    assert!(status == Some(0) && stderr.contains("cut off"), "{stderr}");
    assert!(
        report["tracked"].as_u64() >= Some(3)
            && report["tracked"] == report["frames"]
            && report["skipped"] == 0,
        "{report}"
    );
}

#[test]
fn features_prints_json_draws_and_spares_its_input() {
    let folder = tempfile::tempdir().unwrap();
    let (image, drawn) = ("assets/viewer.jpg", folder.path().join("drawn.png"));
    let flags = ["features", image, "--json", "--extended", "--upright", "--threshold", "900", "--draw"];
    let (status, stdout, stderr) = outcome(depthloom().args(flags).arg(&drawn));
    assert_eq!(status, Some(0), "{stderr}");
    let listing: serde_json::Value = serde_json::from_str(&stdout).unwrap();
    let keypoints = listing["keypoints"].as_array().unwrap();
    assert!(
        keypoints.len() > 100
            && ["x", "y", "size", "laplacian"].iter().all(|key| keypoints[0][key].is_number())
    );
    assert!(keypoints.iter().all(|one| {
        one["response"].as_f64() > Some(900.0)
            && one["angle"] == 270.0
            && one["descriptor"].as_array().unwrap().len() == 128
    }));
    let (status, _, stderr) = outcome(depthloom().arg("features").arg(&drawn).arg("--draw").arg(&drawn));
    assert!(status == Some(1) && stderr.contains("also the input"), "{stderr}");
    assert_eq!(outcome(depthloom().args(["features", image, "--octaves", "0"])).0, Some(2));
}

#[test]
fn a_scan_is_saved_resumed_in_place_and_exported() {
    let folder = tempfile::tempdir().unwrap();
    let run = |line: &str| outcome(depthloom().current_dir(folder.path()).args(line.split(' ')));
    assert_eq!(run("scan demo --frames 3 --voxel 0.04 --save a.dlscan").0, Some(0));
    let (_, stdout, stderr) = run("scan demo --frames 6 --resume a.dlscan --save a.dlscan --out out");
    assert!(stdout.starts_with("9 of 9 frames tracked"), "{stdout} {stderr}");
    assert_eq!(run("export a.dlscan plain.ply").0, Some(0));
    let read = |name: &str| std::fs::read(folder.path().join(name)).unwrap();
    assert!(read("plain.ply") == read("out/mesh.ply"));
    assert_eq!(run("export a.dlscan more.ply --cloud --attributes --min-weight 0.5").0, Some(0));
    let bytes = read("more.ply");
    let body = &bytes[bytes.windows(11).position(|text| text == b"end_header\n").unwrap() + 11..];
    let values = |which: usize| {
        body.chunks(39).map(move |point| f32::from_le_bytes(point[27 + 4 * which..][..4].try_into().unwrap()))
    };
    assert!(
        values(0).all(|weight| weight >= 0.5)
            && values(1).any(|rays| rays > 3.0)
            && values(2).any(|occupancy| occupancy > 0.9)
    );
    let (status, stdout, stderr) =
        run("export a.dlscan new/b.obj --texture --level --crop -9,-9,-9,0,9,9 --fill-holes --triangles 900");
    assert!(status == Some(0) && read("new/b_texture.png").len() > 10_000, "{stdout} {stderr}");
    for (line, expected, text) in [
        ("export a.dlscan a.fbx", 2, ".glb"),
        ("export a.dlscan a.stl --cloud", 2, "cannot hold a cloud"),
        ("export plain.ply a.stl", 1, "plain.ply: this is not a saved scan"),
        ("scan demo --save plain.ply", 1, "is not a saved scan"),
    ] {
        let (status, _, stderr) = run(line);
        assert!(status == Some(expected) && stderr.contains(text), "{line}: {stderr}");
    }
}

#[test]
fn a_saved_scan_is_rendered_as_a_picture_and_a_turntable() {
    let folder = tempfile::tempdir().unwrap();
    let run = |line: &str| outcome(depthloom().current_dir(folder.path()).args(line.split(' ')));
    run("scan demo --frames 2 --voxel 0.05 --save a.dlscan");
    for name in ["a.png", "a.gif"] {
        let (status, _, stderr) = run(&format!("render a.dlscan {name} --size 90x60"));
        assert_eq!(status, Some(0), "{stderr}");
    }
    assert!(folder.path().join("a.png").metadata().unwrap().len() > 3000);
    let animation = gif::Decoder::new(std::fs::File::open(folder.path().join("a.gif")).unwrap()).unwrap();
    let frames: Vec<_> = animation.into_iter().map(Result::unwrap).collect();
    assert!(frames.len() == 120 && frames[0].width == 90 && frames[0].buffer != frames[30].buffer);
    assert_eq!(run("render a.dlscan a.mp4").0, Some(2));
}
