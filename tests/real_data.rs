//! Accuracy on real recordings, found through `DEPTHLOOM_DATA` (`docs/performance.md` names them).
#![cfg(test)]

mod common;
#[path = "common/data.rs"]
mod data;

use common::*;
use data::data;
use nalgebra::{Matrix3, Vector3};

/// Root mean square distance in centimetres after the best rigid alignment, pairing poses within 20 ms.
fn trajectory_error_cm(truth: &[Vec<f64>], estimate: &[Vec<f64>]) -> f64 {
    let position = |row: &[f64]| Vector3::from_row_slice(&row[1..4]);
    let paired = estimate.iter().filter_map(|row| {
        let nearest = truth.iter().min_by(|a, b| (a[0] - row[0]).abs().total_cmp(&(b[0] - row[0]).abs()))?;
        ((nearest[0] - row[0]).abs() <= 0.02).then(|| (position(row), position(nearest)))
    });
    let (mut ours, mut theirs): (Vec<_>, Vec<_>) = paired.unzip();
    for points in [&mut ours, &mut theirs] {
        let mean = points.iter().sum::<Vector3<f64>>() / points.len() as f64;
        points.iter_mut().for_each(|point| *point -= mean);
    }
    let svd = ours.iter().zip(&theirs).map(|(p, q)| q * p.transpose()).sum::<Matrix3<f64>>().svd(true, true);
    let (u, v_t) = (svd.u.unwrap(), svd.v_t.unwrap());
    let rotation = u * Matrix3::from_diagonal(&Vector3::new(1.0, 1.0, (u * v_t).determinant())) * v_t;
    let squares: f64 = ours.iter().zip(&theirs).map(|(p, q)| (rotation * p - q).norm_squared()).sum();
    100.0 * (squares / ours.len() as f64).sqrt()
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
    let said = assert_accurate("tum_fr1_xyz", "groundtruth.txt", &[], 1.4);
    assert!(said.is_none_or(|said| !said.contains("not registered")));
}

#[test]
fn kitchen() {
    let said = assert_accurate("kitchen", "reference_poses.txt", &[], 3.5);
    assert!(said.is_none_or(|said| said.contains("colour is not registered")));
}

#[test]
fn d435_desk() {
    let said = assert_accurate("d435_desk", "reference_poses.txt", &[], 2.0);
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
