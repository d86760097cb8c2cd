//! The marching-cubes table, derived from the cube's geometry.
//!
//! On each face the surface cuts off every run of negative corners. That depends on the face alone, so
//! neighbouring cells agree and the mesh has no cracks. The cuts join into loops, which are then triangulated.

/// A cube's edge as `corner * 3 + axis`, from its lower corner. Corner `c` is at `(c & 1, c >> 1 & 1, c >> 2)`.
type Edge = u8;

/// For each pattern of negative corners: the number of triangles, then their edges, counter-clockwise as
/// seen from the positive side.
pub fn table() -> Vec<[u8; 16]> {
    (0..=255)
        .map(|pattern| {
            let edges: Vec<Edge> = loops(pattern).iter().flat_map(|ring| triangulate(ring)).collect();
            let mut row = [0; 16];
            row[0] = edges.len() as u8 / 3;
            row[1..=edges.len()].copy_from_slice(&edges);
            row
        })
        .collect()
}

fn edge_between(a: u8, b: u8) -> Edge {
    (a & b) * 3 + (a ^ b).trailing_zeros() as u8
}

/// Each face's corners, counter-clockwise as seen from outside.
fn faces() -> impl Iterator<Item = [u8; 4]> {
    (0..3).flat_map(|axis| {
        let [out, u, v] = [axis, axis + 1, axis + 2].map(|axis| 1u8 << (axis % 3));
        [[0, v, u | v, u], [out, out | u, out | u | v, out | v]]
    })
}

fn loops(pattern: u8) -> Vec<Vec<Edge>> {
    let mut next = [None; 24];
    for face in faces() {
        let negative = |i: usize| pattern >> face[i % 4] & 1 == 1;
        let edge_after = |i: usize| edge_between(face[i % 4], face[(i + 1) % 4]);
        for entry in (0..4).filter(|&i| !negative(i) && negative(i + 1)) {
            next[usize::from(edge_after(entry))] = (entry + 1..).find(|&i| !negative(i + 1)).map(edge_after);
        }
    }
    let mut rings = Vec::new();
    for mut edge in 0..24 {
        let mut ring = Vec::new();
        while let Some(following) = next[usize::from(edge)].take() {
            ring.push(edge);
            edge = following;
        }
        rings.extend((!ring.is_empty()).then_some(ring));
    }
    rings
}

/// A fan with no diagonal in a face of the cube, where the neighbouring cell could put one too.
fn triangulate(ring: &[Edge]) -> Vec<Edge> {
    let at = |i: usize| ring[i % ring.len()];
    let on = |face: [u8; 4], edge: Edge| (0..4).any(|i| edge_between(face[i], face[(i + 1) % 4]) == edge);
    let in_a_face = |a: Edge, b: Edge| faces().any(|face| on(face, a) && on(face, b));
    let clean = |&hub: &usize| (2..ring.len() - 1).all(|i| !in_a_face(at(hub), at(hub + i)));
    let hub = (0..ring.len()).find(clean).unwrap_or(0);
    (1..ring.len() - 1).flat_map(|i| [at(hub), at(hub + i), at(hub + i + 1)]).collect()
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use nalgebra::Vector3;

    use super::*;

    /// Random signs inside a positive shell must give closed, consistently wound surfaces that face outwards.
    #[test]
    fn any_field_gives_a_closed_outward_manifold() {
        let (table, mut random) = (table(), fastrand::Rng::with_seed(4));
        let corner = |c: u8| Vector3::new(c & 1, c >> 1 & 1, c >> 2).cast::<i32>();
        let cells = || (0..512).map(|i| Vector3::new(i & 7, i >> 3 & 7, i >> 6));
        let mut patterns_met = HashSet::new();
        for _ in 0..40 {
            let negative: HashSet<_> = cells().filter(|cell| cell.min() > 0 && random.bool()).collect();
            let (mut sides, mut volume) = (HashSet::new(), 0);
            for cell in cells() {
                let pattern: usize =
                    (0..8).map(|c| usize::from(negative.contains(&(cell + corner(c)))) << c).sum();
                patterns_met.insert(pattern);
                let row = &table[pattern];
                for triangle in row[1..=3 * usize::from(row[0])].chunks(3) {
                    let [a, b, c] = [0, 1, 2]
                        .map(|i| (cell + corner(triangle[i] / 3)) * 2 + corner(1 << (triangle[i] % 3)));
                    assert!(
                        [(a, b), (b, c), (c, a)].into_iter().all(|side| sides.insert(side)),
                        "pattern {pattern}"
                    );
                    volume += a.dot(&b.cross(&c));
                }
            }
            assert!(sides.iter().all(|&(a, b)| sides.contains(&(b, a))));
            assert!(volume > 0);
        }
        assert_eq!(patterns_met.len(), 256);
    }
}
