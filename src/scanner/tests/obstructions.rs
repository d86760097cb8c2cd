//! Views that are blocked, and things that leave.

use super::*;

/// `frames` ten times a second.
fn stamped<'a>(frames: impl Iterator<Item = &'a Frame>) -> Vec<Frame> {
    frames
        .zip(0..)
        .map(|(frame, index)| Frame { stamp_s: f64::from(index) / 10.0, ..frame.clone() })
        .collect()
}

#[test]
fn a_blocked_view_starts_no_fragment() {
    let open = room([160, 120], 1).all_frames().remove(0);
    let blocked = with_depth(&open, |x, y, _| (250 + x / 4 + y / 8) as u16);
    let frames = stamped([&open; 5].into_iter().chain([&blocked; 50]).chain([&open; 8]));
    let scanner = scanned(&frames, &Config::default());
    assert_eq!(scanner.map.atlas().fragments().len(), 1);
    assert_eq!(scanner.trajectory().len(), 13);
}

#[test]
fn what_leaves_is_cleared_though_all_behind_it_is_out_of_range() {
    let full = Frame { colour: None, ..room([160, 120], 1).all_frames().remove(0) };
    let is_gap = |x: usize, y: usize| (60..100).contains(&x) && (20..80).contains(&y);
    let is_person = |x: usize, y: usize| (70..90).contains(&x) && (30..70).contains(&y);
    let hall = with_depth(&full, |x, y, units| if is_gap(x, y) { 7000 } else { units });
    let visited = with_depth(&hall, |x, y, units| if is_person(x, y) { 700 } else { units });
    let near_points = |scanner: &mut Scanner| {
        scanner.cloud().unwrap().points.iter().filter(|point| point.at().norm() < 0.75).count()
    };
    let frames = stamped([&visited; 8].into_iter().chain([&hall; 30]));
    let mut scanner = scanned(&frames[..8], &Config::default());
    assert!(near_points(&mut scanner) > 100);
    for frame in &frames[8..] {
        scanner.process(frame).unwrap();
    }
    assert_eq!(near_points(&mut scanner), 0);
}
