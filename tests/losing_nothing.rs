//! Ordinary slips that must not cost a scan, a model or a recording.
#![cfg(test)]
#![cfg(unix)]

#[expect(dead_code, reason = "each test file uses its own part")]
mod common;

use std::collections::BTreeMap;
use std::fs::{self, File, Permissions};
use std::io::{BufRead, BufReader};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use common::*;
use tempfile::TempDir;

const SCAN: &str = "scan recording --voxel 0.04";
/// The recording is of a corner, whose back wall is this far away.
const BACK_M: f32 = 2.0;

fn write_png(path: &Path, colour: png::ColorType, bits: png::BitDepth, bytes: &[u8]) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    let mut encoder = png::Encoder::new(File::create(path).unwrap(), 80, 60);
    encoder.set_color(colour);
    encoder.set_depth(bits);
    encoder.write_header().unwrap().write_image_data(bytes).unwrap();
}

/// A folder with `recording` in it: eight still frames of a wall on the right, a floor and a wall ahead.
fn with_recording() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let recording = folder.path().join("recording");
    let mut depth = Vec::new();
    for pixel in 0..80 * 60 {
        let right = ((pixel % 80) as f32 - 39.5) / 60.0;
        let down = ((pixel / 80) as f32 - 29.5) / 60.0;
        let metres = BACK_M.min(0.4 / right.max(1e-3)).min(0.3 / down.max(1e-3));
        depth.extend(((metres * 1e3) as u16).to_be_bytes());
    }
    for frame in 0..8 {
        let name = format!("{frame}.png");
        write_png(
            &recording.join("depth").join(&name),
            png::ColorType::Grayscale,
            png::BitDepth::Sixteen,
            &depth,
        );
        write_png(
            &recording.join("color").join(&name),
            png::ColorType::Rgb,
            png::BitDepth::Eight,
            &[99; 3 * 80 * 60],
        );
    }
    fs::write(recording.join("calibration.txt"), "60 60 39.5 29.5\n").unwrap();
    folder
}

fn run(folder: &Path, line: &str) -> Said {
    succeed(&mut depthloom_in(folder, line))
}

/// Every file under `folder`, with its bytes.
fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut files = BTreeMap::new();
    for entry in folder.read_dir().unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            files.extend(contents(&path));
        } else {
            files.insert(path.clone(), fs::read(path).unwrap());
        }
    }
    files
}

#[track_caller]
fn assert_refused_and_harmless(folder: &Path, line: &str, cause: &str) {
    let before = contents(folder);
    fail(1, cause, &mut depthloom_in(folder, line));
    assert!(contents(folder) == before, "`{line}` has changed a file");
}

/// The greatest z of a cloud's points.
fn furthest_m(cloud: &Path) -> f32 {
    let bytes = fs::read(cloud).unwrap();
    let body = &bytes[bytes.windows(11).position(|text| text == b"end_header\n").unwrap() + 11..];
    body.chunks(27).map(|point| f32::from_le_bytes(point[8..12].try_into().unwrap())).fold(0.0, f32::max)
}

#[test]
fn an_empty_result_never_replaces_one_that_is_not() {
    let folder = with_recording();
    let folder = folder.path();
    run(folder, &format!("{SCAN} --save a.dlscan --out out"));
    run(folder, "export a.dlscan a.stl");
    run(folder, "render a.dlscan a.png --size 32x32");
    // With nothing to replace, or only another empty result, it is written.
    for _ in 0..2 {
        let said = run(folder, &format!("{SCAN} --depth-scale 1 --save empty.dlscan --out empty"));
        assert_has(&said.stderr, "the model is empty");
    }
    for line in [
        format!("{SCAN} --depth-scale 1 --save a.dlscan --out out"),
        format!("{SCAN} --depth-scale 1 --save a.dlscan"),
        format!("{SCAN} --set sensor.max_depth_m=0.2 --out out"),
        "export empty.dlscan out/mesh.ply".into(),
        "export a.dlscan a.stl --crop 8,8,8,9,9,9".into(),
        "render empty.dlscan a.png --size 32x32".into(),
    ] {
        assert_refused_and_harmless(folder, &line, "the new model is empty, so this was kept");
    }
}

#[test]
fn old_frames_keep_their_range_when_a_scan_is_resumed_with_a_shorter_one() {
    let folder = with_recording();
    let folder = folder.path();
    run(folder, &format!("{SCAN} --save a.dlscan"));
    run(
        folder,
        "scan recording --resume a.dlscan --save a.dlscan --out out --voxel 0.03 --set sensor.max_depth_m=1.2",
    );
    // The saved scan's own settings now have the short range.
    run(folder, "export a.dlscan again.ply --cloud --voxel 0.05");
    for cloud in ["out/cloud.ply", "again.ply"] {
        let reach_m = furthest_m(&folder.join(cloud));
        assert!((reach_m - BACK_M).abs() < 0.1, "{cloud} reaches {reach_m} m");
    }
}

#[test]
fn old_frames_gain_nothing_when_a_scan_is_fused_again_with_a_longer_range() {
    let folder = with_recording();
    let folder = folder.path();
    run(folder, &format!("{SCAN} --save a.dlscan --set sensor.max_depth_m=1.2"));
    run(folder, "export a.dlscan again.ply --cloud --voxel 0.05 --set sensor.max_depth_m=4");
    let reach_m = furthest_m(&folder.join("again.ply"));
    assert!((1.0..1.4).contains(&reach_m), "it reaches {reach_m} m");
}

/// Starts a scan through a shell that first runs `setup`, and hangs up on it twice, as a closing terminal does.
fn hung_up_on(folder: &Path, setup: &str, frames: usize) -> Child {
    let line =
        format!("{setup} exec \"$0\" scan demo --frames {frames} --voxel 0.04 --save a.dlscan --out out");
    let mut shell = Command::new("sh");
    shell
        .current_dir(folder)
        .args(["-c", &line, env!("CARGO_BIN_EXE_depthloom")])
        .env("XDG_CONFIG_HOME", folder);
    let mut scan = shell.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(scan.stderr.take().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap().starts_with("scanning on")), "it never began");
    drop(lines);
    drop(scan.stdout.take());
    for _ in 0..2 {
        succeed(Command::new("sh").args(["-c", &format!("kill -HUP {}", scan.id())]));
    }
    scan
}

#[test]
fn closing_the_terminal_keeps_the_scan() {
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(hung_up_on(folder.path(), "", 700).wait().unwrap().code(), Some(0));
    assert_eq!(report(&folder.path().join("out"))["interrupted"], true);
    run(folder.path(), "export a.dlscan a.ply");
    assert_same_bytes(&folder.path().join("a.ply"), &folder.path().join("out/mesh.ply"));
}

#[test]
fn a_scan_under_nohup_outlives_its_terminal() {
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(hung_up_on(folder.path(), "trap '' HUP;", 12).wait().unwrap().code(), Some(0));
    assert_eq!(report(&folder.path().join("out"))["frames"], 12);
}

#[test]
fn a_failure_part_way_leaves_the_earlier_results_whole_and_the_scan_saved() {
    let folder = with_recording();
    let folder = folder.path();
    let out = folder.join("out");
    run(folder, &format!("{SCAN} --frames 3 --out out"));
    fs::remove_file(out.join("cloud.ply")).unwrap();
    fs::create_dir(out.join("cloud.ply")).unwrap();
    let before = contents(&out);
    let said = fail(
        1,
        "cloud.ply",
        &mut depthloom_in(folder, "scan recording --voxel 0.05 --out out --save a.dlscan"),
    );
    assert!(contents(&out) == before, "the folder mixes two scans");
    assert_has(&said.stderr, "the scan is saved in a.dlscan");
}

#[test]
fn models_with_like_names_have_textures_of_their_own() {
    let folder = with_recording();
    let folder = folder.path();
    run(folder, &format!("{SCAN} --save a.dlscan"));
    run(folder, "export a.dlscan models/my_room.obj --texture");
    let first = contents(&folder.join("models"));
    succeed(depthloom_in(folder, "export a.dlscan --texture --crop -9,-9,0,0,9,9").arg("models/my room.obj"));
    let both = contents(&folder.join("models"));
    assert_eq!(both.len(), 6, "{:?}", both.keys());
    for (path, bytes) in first {
        assert!(both[&path] == bytes, "{} has changed", path.display());
    }
}

#[test]
fn a_replaced_file_keeps_its_permissions_and_a_link_is_written_through() {
    let folder = with_recording();
    let folder = folder.path();
    run(folder, &format!("{SCAN} --frames 2 --save real.dlscan"));
    let before = fs::read(folder.join("real.dlscan")).unwrap();
    fs::set_permissions(folder.join("real.dlscan"), Permissions::from_mode(0o640)).unwrap();
    symlink("real.dlscan", folder.join("link.dlscan")).unwrap();
    run(folder, &format!("{SCAN} --save link.dlscan"));
    assert!(folder.join("link.dlscan").is_symlink(), "the link was replaced");
    assert!(fs::read(folder.join("real.dlscan")).unwrap() != before, "the file behind the link is as it was");
    assert_eq!(folder.join("real.dlscan").metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn no_result_replaces_a_file_of_a_recording_or_a_saved_scan() {
    let folder = with_recording();
    let folder = folder.path();
    // Results may lie beside a recording, and replace earlier ones there.
    for _ in 0..2 {
        run(folder, &format!("{SCAN} --save a.dlscan --out recording"));
        run(folder, "export a.dlscan recording/model.glb");
        run(folder, "render a.dlscan recording/picture.png --size 32x32");
    }
    fs::remove_file(folder.join("recording/report.json")).unwrap();
    fs::write(folder.join("recording/trajectory.txt"), "the true path").unwrap();
    fs::write(folder.join("recording/mesh.ply"), "ply\nthe true model").unwrap();
    symlink("recording/depth/2.png", folder.join("room_texture.png")).unwrap();
    for line in [
        "scan recording --out recording",
        "export a.dlscan recording/mesh.ply",
        "export a.dlscan room.obj --texture",
        "render a.dlscan recording/depth/0.png --size 32x32",
        "features recording/color/0.png --draw recording/color/1.png",
    ] {
        assert_refused_and_harmless(folder, line, "belongs to the recording");
    }
    fs::copy(folder.join("a.dlscan"), folder.join("b.ply")).unwrap();
    assert_refused_and_harmless(folder, "export a.dlscan b.ply", "this is a saved scan");
}
