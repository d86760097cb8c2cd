//! Joining saved scans.

use super::*;
use crate::map::PickedJoin;
use crate::scanner::joining::Joining;

/// Scans each list of frames alone, and sets the saved scans side by side.
fn side_by_side(parts: &[&[Frame]]) -> (Joining, Vec<Scanner>) {
    let config = config(&QUICK);
    let folder = tempfile::tempdir().unwrap();
    let mut scanners: Vec<Scanner> = parts.iter().map(|frames| scanned(*frames, &config)).collect();
    let mut joining = Joining::of_scanner(&mut scanners[0]).unwrap();
    for scanner in &mut scanners[1..] {
        scanner.save(folder.path().join("part.dlscan")).unwrap();
        joining.add_file(&folder.path().join("part.dlscan")).unwrap();
    }
    (joining, scanners)
}

#[test]
fn scans_from_two_cameras_are_joined_where_they_overlap_and_another_place_stays_apart() {
    let demo = room([320, 240], 60);
    let first = demo.all_frames();
    let second = room([400, 280], 100).all_frames();
    let elsewhere = wall(Paint::Bricks, sliding).all_frames();
    let scanner = side_by_side(&[&first, &elsewhere[..8], &second[62..]]).0.finish(None).unwrap();
    assert_eq!(scanner.map().atlas().fragments().len(), 2);
    assert_eq!(scanner.trajectory().len(), 98);
    assert_path_within(&demo, &scanner, 0.01);
}

#[test]
fn three_rough_pairs_of_points_are_refined_and_wrong_ones_are_refused() {
    let demo = room([320, 240], 60);
    let frames = demo.all_frames();
    let joined = |slip_m: f64| {
        let (joining, parts) = side_by_side(&[&frames[..30], &frames[40..]]);
        let mut places = [[0.0, 0.0, 0.0], [1.5, -0.7, 0.3], [0.2, -0.1, 1.6]].map(nalgebra::Point3::from);
        let points = [0, 1].map(|side| {
            places[1].x += slip_m;
            places.map(|at| (demo.truth_from_scan(&parts[side]).inverse() * at).coords.cast())
        });
        let fragments = [joining.largest[0], joining.largest[1]];
        joining.finish(Some(&PickedJoin { fragments, points }))
    };
    let scanner = joined(0.06).unwrap();
    assert_eq!(scanner.trajectory().len(), 50);
    assert_path_within(&demo, &scanner, 0.01);
    assert!(joined(1.0).err().unwrap().to_string().contains("in the same order"));
}
