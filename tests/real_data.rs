//! Accuracy on real recordings, found through `DEPTHLOOM_DATA` (`docs/performance.md` names them).
#![cfg(test)]

#[path = "common/accuracy.rs"]
mod accuracy;
#[expect(dead_code, reason = "each test file uses its own part")]
mod common;
#[path = "common/data.rs"]
mod data;

use std::ops::Range;
use std::path::Path;

use common::*;
use data::data;
use nalgebra::Vector3;

/// Root mean square distance in centimetres after the best rigid alignment, pairing poses within 20 ms.
fn trajectory_error_cm(truth: &[Vec<f64>], estimate: &[Vec<f64>]) -> f64 {
    let position = |row: &[f64]| Vector3::from_row_slice(&row[1..4]);
    let paired = estimate.iter().filter_map(|row| {
        let nearest = truth.iter().min_by(|a, b| (a[0] - row[0]).abs().total_cmp(&(b[0] - row[0]).abs()))?;
        ((nearest[0] - row[0]).abs() <= 0.02).then(|| [position(row), position(nearest)])
    });
    100.0 * accuracy::aligned_error(paired.collect())
}

struct Scanned {
    report: serde_json::Value,
    trajectory: Vec<Vec<f64>>,
    stderr: String,
}

fn scan(source: &Path, flags: &[&str]) -> Scanned {
    let out = tempfile::tempdir().unwrap();
    let stderr = succeed(depthloom().arg("scan").arg(source).args(flags).arg("--out").arg(out.path())).stderr;
    Scanned { report: report(out.path()), trajectory: rows(&out.path().join("trajectory.txt")), stderr }
}

impl Scanned {
    #[track_caller]
    fn assert_accurate(&self, truth: &Path, limit_cm: f64) {
        let error_cm = trajectory_error_cm(&rows(truth), &self.trajectory);
        assert!(error_cm <= limit_cm, "the error is {error_cm} cm");
        assert!(
            self.trajectory.len() as f64 >= (0.99 * self.report["frames"].as_f64().unwrap()).floor(),
            "{}",
            self.report
        );
    }
}

#[test]
fn tum_fr1_xyz() {
    let Some(source) = data("tum_fr1_xyz") else { return };
    let scanned = scan(&source, &[]);
    scanned.assert_accurate(&source.join("groundtruth.txt"), 0.7);
    assert!(!scanned.stderr.contains("not registered"), "{}", scanned.stderr);
}

#[test]
fn tum_fr1_xyz_thinned() {
    let Some(source) = data("tum_fr1_xyz") else { return };
    scan(&source, &["--stride", "5"]).assert_accurate(&source.join("groundtruth.txt"), 1.3);
    scan(&source, &["--stride", "10"]).assert_accurate(&source.join("groundtruth.txt"), 2.0);
}

const COVERED_FRAMES: usize = 20;

/// The times and the full paths in a list of TUM's.
fn listed(source: &Path, name: &str) -> Vec<(f64, String)> {
    let text = std::fs::read_to_string(source.join(name)).unwrap();
    let lines = text.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once(' '));
    lines.map(|(stamp, file)| (stamp.parse().unwrap(), source.join(file).display().to_string())).collect()
}

/// Makes `folder` a recording of the source's frames `before`, a covered lens, and its frames `after`.
fn splice(source: &Path, folder: &Path, before: Range<usize>, after: Range<usize>) {
    let mut black = png::Encoder::new(std::fs::File::create(folder.join("black.png")).unwrap(), 640, 480);
    black.set_depth(png::BitDepth::Sixteen);
    black.write_header().unwrap().write_image_data(&vec![0; 2 * 640 * 480]).unwrap();
    let depth = listed(source, "depth.txt");
    let mut spliced = depth[before.clone()].to_vec();
    for frame in 1..=COVERED_FRAMES {
        spliced.push((depth[before.end - 1].0 + frame as f64 / 30.0, "black.png".into()));
    }
    spliced.extend_from_slice(&depth[after]);
    for (name, list) in [("depth.txt", spliced), ("rgb.txt", listed(source, "rgb.txt"))] {
        let text: String = list.iter().map(|(stamp, file)| format!("{stamp:.6} {file}\n")).collect();
        std::fs::write(folder.join(name), text).unwrap();
    }
    std::fs::copy(source.join("calibration.txt"), folder.join("calibration.txt")).unwrap();
}

fn assert_found_again(source: &Path, before: Range<usize>, after: Range<usize>) {
    let folder = tempfile::tempdir().unwrap();
    splice(source, folder.path(), before.clone(), after.clone());
    for (has_colour, most_frames) in [(true, 10), (false, 30)] {
        let mut config = depthloom::Config::default();
        config.set([format!("source.colour={has_colour}"), "source.depth_scale=5000".into()]).unwrap();
        let mut scanner = depthloom::Scanner::new(&config).unwrap();
        let mut grades = Vec::new();
        for frame in depthloom::Source::open(folder.path(), &config).unwrap().frames().unwrap() {
            grades.push(scanner.process(&frame.unwrap()).unwrap());
        }
        scanner.finish().unwrap();
        let uncovered = &grades[before.len() + COVERED_FRAMES..];
        let waited = uncovered.iter().position(|&grade| grade == depthloom::Grade::Good).unwrap();
        let row = |pose: &depthloom::StampedPose| [&[pose.stamp_s()][..], &pose.position()].concat();
        let path: Vec<_> = scanner.trajectory().iter().map(row).collect();
        let error_cm = trajectory_error_cm(&rows(&source.join("groundtruth.txt")), &path);
        println!(
            "{before:?} to {after:?}, colour {has_colour}: back in {} frames, {error_cm:.2} cm",
            waited + 1
        );
        assert!(path.len() + COVERED_FRAMES + waited >= grades.len(), "it is not one fragment");
        assert!(waited < most_frames, "it was back in {} frames", waited + 1);
        if has_colour {
            assert!(error_cm < 1.6, "the error is {error_cm} cm");
        }
    }
}

#[test]
fn a_covered_camera_is_found_elsewhere_over_the_desk() {
    let Some(source) = data("tum_fr1_xyz") else { return };
    assert_found_again(&source, 100..200, 345..385);
}

#[test]
#[ignore = "takes minutes on a CPU; it gives the figures in docs/performance.md"]
fn a_covered_camera_is_found_after_many_jumps() {
    let Some(source) = data("tum_fr1_xyz") else { return };
    for (end, start) in [(120, 215), (200, 345), (250, 480), (300, 400), (300, 560), (350, 650), (400, 700)] {
        assert_found_again(&source, 0..end, start..start + 90);
    }
}

#[test]
fn kitchen_is_accurate_and_the_same_under_a_small_budget() {
    let Some(source) = data("kitchen") else { return };
    let free = scan(&source, &[]);
    free.assert_accurate(&source.join("reference_poses.txt"), 3.0);
    assert_has(&free.stderr, "colour is not registered");

    let paged = scan(&source, &["--set", "volume.device_budget_mb=32"]);
    assert!(paged.report["paged_out"].as_u64() > Some(1000), "{}", paged.report);
    assert_eq!(paged.report["device_mb"], 32);
    assert_eq!(paged.report["triangles"], free.report["triangles"]);
    assert!(paged.trajectory == free.trajectory, "the trajectories differ");
}

#[test]
fn d435_desk() {
    let Some(source) = data("d435_desk") else { return };
    let scanned = scan(&source, &[]);
    scanned.assert_accurate(&source.join("reference_poses.txt"), 1.5);
    assert!(!scanned.stderr.contains("not registered"), "{}", scanned.stderr);
}

#[test]
fn every_format_sample_scans_into_a_mesh() {
    for name in ["azure_kinect.mkv", "d435_v3.bag", "synthetic_sdk259.db3", "synthetic_v4.bag"] {
        let Some(source) = data(&format!("formats/{name}")) else { continue };
        let report = scan(&source, &[]).report;
        assert_eq!(report["tracked"], report["frames"], "{name}");
        assert!(report["triangles"].as_u64() > Some(1000), "{name}: {report}");
    }
}
