use std::collections::HashSet;

use nalgebra::Vector3;

use super::*;

/// Random signs inside a positive shell must give closed, consistently wound surfaces that face outwards.
#[test]
fn any_field_gives_a_closed_outward_manifold() {
    let table = table();
    let mut random = fastrand::Rng::with_seed(4);
    let corner = |c: u8| Vector3::new(c & 1, c >> 1 & 1, c >> 2).cast::<i32>();
    let cells = || (0..512).map(|i| Vector3::new(i & 7, i >> 3 & 7, i >> 6));
    let mut patterns_met = HashSet::new();
    for _ in 0..40 {
        let negative: HashSet<_> = cells().filter(|cell| cell.min() > 0 && random.bool()).collect();
        let mut half_edges = HashSet::new();
        let mut volume = 0;
        for cell in cells() {
            let pattern: usize =
                (0..8).filter(|&c| negative.contains(&(cell + corner(c)))).map(|c| 1 << c).sum();
            patterns_met.insert(pattern);
            let row = &table[pattern];
            for triangle in row[1..=3 * usize::from(row[0])].chunks(3) {
                let [a, b, c] =
                    [0, 1, 2].map(|i| (cell + corner(triangle[i] / 3)) * 2 + corner(1 << (triangle[i] % 3)));
                for half_edge in [(a, b), (b, c), (c, a)] {
                    let is_new = half_edges.insert(half_edge);
                    assert!(is_new, "pattern {pattern} repeats {half_edge:?}");
                }
                volume += a.dot(&b.cross(&c));
            }
        }
        for &(a, b) in &half_edges {
            assert!(half_edges.contains(&(b, a)), "the edge from {a:?} to {b:?} is open");
        }
        assert!(volume > 0, "{volume}");
    }
    assert_eq!(patterns_met.len(), 256);
}
