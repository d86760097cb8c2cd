//! Accuracy on real recordings, found through `DEPTHLOOM_DATA` (`docs/performance.md` names them).
#![cfg(test)]

#[path = "common/accuracy.rs"]
mod accuracy;
mod common;
#[path = "common/data.rs"]
mod data;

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

/// Returns what the scan said on stderr.
fn assert_accurate(name: &str, truth: &str, flags: &[&str], limit_cm: f64) -> Option<String> {
    let (source, out) = (data(name)?, tempfile::tempdir().unwrap());
    let (status, _, stderr) =
        outcome(depthloom().arg("scan").arg(&source).args(flags).arg("--out").arg(out.path()));
    assert_eq!(status, Some(0), "{stderr}");
    let (report, estimate) = (report(out.path()), rows(&out.path().join("trajectory.txt")));
    let error_cm = trajectory_error_cm(&rows(&source.join(truth)), &estimate);
    assert!(error_cm <= limit_cm, "{name} {flags:?}: {error_cm} cm");
    assert!(estimate.len() as f64 >= 0.99 * report["frames"].as_f64().unwrap(), "{report}");
    Some(stderr)
}

#[test]
fn tum_fr1_xyz() {
    let said = assert_accurate("tum_fr1_xyz", "groundtruth.txt", &[], 1.1);
    assert!(said.is_none_or(|said| !said.contains("not registered")));
}

#[test]
fn tum_fr1_xyz_thinned() {
    assert_accurate("tum_fr1_xyz", "groundtruth.txt", &["--stride", "5"], 1.3);
    assert_accurate("tum_fr1_xyz", "groundtruth.txt", &["--stride", "10"], 2.0);
}

/// Scans `before`, 20 frames of a covered lens, and `after`. Returns the frames of `after` that passed until one
/// was fused, and the error of the whole.
fn covered(
    before: std::ops::Range<usize>,
    after: std::ops::Range<usize>,
    colour: bool,
) -> Option<(usize, f64)> {
    let (source, folder) = (data("tum_fr1_xyz")?, tempfile::tempdir().unwrap());
    let listed = |name: &str| -> Vec<(f64, String)> {
        let text = std::fs::read_to_string(source.join(name)).unwrap();
        let lines =
            text.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once(' '));
        lines.map(|(stamp, file)| (stamp.parse().unwrap(), source.join(file).display().to_string())).collect()
    };
    let mut black =
        png::Encoder::new(std::fs::File::create(folder.path().join("black.png")).unwrap(), 640, 480);
    black.set_depth(png::BitDepth::Sixteen);
    black.write_header().unwrap().write_image_data(&vec![0; 2 * 640 * 480]).unwrap();
    let depth = listed("depth.txt");
    let cover =
        (1..=20).map(|frame| (depth[before.end - 1].0 + f64::from(frame) / 30.0, "black.png".to_owned()));
    let spliced = depth[before.clone()].iter().cloned().chain(cover).chain(depth[after].iter().cloned());
    for (name, list) in [("depth.txt", spliced.collect()), ("rgb.txt", listed("rgb.txt"))] {
        let text: String = list.iter().map(|(stamp, file)| format!("{stamp:.6} {file}\n")).collect();
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    std::fs::copy(source.join("calibration.txt"), folder.path().join("calibration.txt")).unwrap();

    let mut config = depthloom::Config::default();
    config.set([format!("source.colour={colour}"), "source.depth_scale=5000".into()]).unwrap();
    let mut scanner = depthloom::Scanner::new(&config).unwrap();
    let frames = depthloom::Source::open(folder.path(), &config).unwrap().frames().unwrap();
    let grades: Vec<_> = frames.map(|frame| scanner.process(&frame.unwrap()).unwrap()).collect();
    scanner.finish().unwrap();
    let waited =
        grades[before.len() + 20..].iter().position(|&grade| grade == depthloom::Grade::Good).unwrap();
    let path: Vec<_> =
        scanner.trajectory().iter().map(|pose| [&[pose.stamp_s()][..], &pose.position()].concat()).collect();
    assert!(path.len() + 20 + waited >= grades.len(), "it is one fragment");
    Some((waited + 1, trajectory_error_cm(&rows(&source.join("groundtruth.txt")), &path)))
}

#[test]
fn a_covered_camera_is_found_elsewhere_over_the_desk() {
    for (colour, most_frames) in [(true, 10), (false, 30)] {
        let Some((frames, error_cm)) = covered(100..200, 345..385, colour) else { return };
        println!("colour {colour}: back in {frames} frames, {error_cm:.2} cm");
        assert!(frames <= most_frames && (!colour || error_cm < 1.6));
    }
}

#[test]
#[ignore = "takes minutes on a CPU; it gives the figures in docs/performance.md"]
fn a_covered_camera_is_found_after_many_jumps() {
    for (end, start) in [(120, 215), (200, 345), (250, 480), (300, 400), (300, 560), (350, 650), (400, 700)] {
        for (colour, most_frames) in [(true, 10), (false, 30)] {
            let Some((frames, error_cm)) = covered(0..end, start..start + 90, colour) else { return };
            println!("{end} to {start}, colour {colour}: back in {frames} frames, {error_cm:.2} cm");
            assert!(frames <= most_frames && (!colour || error_cm < 1.6));
        }
    }
}

#[test]
fn kitchen() {
    let said = assert_accurate("kitchen", "reference_poses.txt", &[], 3.0);
    assert!(said.is_none_or(|said| said.contains("colour is not registered")));
}

#[test]
fn d435_desk() {
    let said = assert_accurate("d435_desk", "reference_poses.txt", &[], 1.5);
    assert!(said.is_none_or(|said| !said.contains("not registered")));
}

#[test]
fn every_format_sample_scans_into_a_mesh() {
    for name in ["azure_kinect.mkv", "d435_v3.bag", "synthetic_sdk259.db3", "synthetic_v4.bag"] {
        let (Some(source), out) = (data(&format!("formats/{name}")), tempfile::tempdir().unwrap()) else {
            continue;
        };
        let (status, _, stderr) = outcome(depthloom().arg("scan").arg(source).arg("--out").arg(out.path()));
        let report = report(out.path());
        assert!(
            status == Some(0)
                && report["tracked"] == report["frames"]
                && report["triangles"].as_u64() > Some(1000),
            "{name}: {report} {stderr}"
        );
    }
}

#[test]
fn kitchen_is_the_same_under_a_small_budget() {
    let Some(source) = data("kitchen") else { return };
    let [(free, free_path), (paged, paged_path)] = [0, 32].map(|budget_mb| {
        let (out, setting) = (tempfile::tempdir().unwrap(), format!("volume.device_budget_mb={budget_mb}"));
        outcome(depthloom().arg("scan").arg(&source).args(["--set", &setting, "--out"]).arg(out.path()));
        (report(out.path()), rows(&out.path().join("trajectory.txt")))
    });
    assert!(paged["paged_out"].as_u64() > Some(1000) && paged["device_mb"] == 32, "{paged}");
    assert!(paged_path == free_path && paged["triangles"] == free["triangles"], "{paged} {free}");
}
