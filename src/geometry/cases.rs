//! The marching-cubes table, derived from the cube's geometry.
//!
//! On each face the surface cuts off every run of negative corners. That depends on the face alone, so
//! neighbouring cells agree and the mesh has no cracks. The cuts join into loops, which are then triangulated.

/// A cube's edge as `corner * 3 + axis`, from its lower corner. Corner `c` is at `(c & 1, c >> 1 & 1, c >> 2)`.
type Edge = u8;

/// The table has a row for each pattern of negative corners. A row holds the number of triangles and then their
/// edges, counter-clockwise as seen from the positive side.
pub fn table() -> Vec<[u8; 16]> {
    (0..=255).map(row).collect()
}

fn row(pattern: u8) -> [u8; 16] {
    let edges: Vec<Edge> = loops(pattern).iter().flat_map(|ring| triangulate(ring)).collect();
    let mut row = [0; 16];
    row[0] = edges.len() as u8 / 3;
    row[1..=edges.len()].copy_from_slice(&edges);
    row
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

/// The closed loops of edges in which the surface cuts the cube's faces.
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
        if !ring.is_empty() {
            rings.push(ring);
        }
    }
    rings
}

/// Covers a loop with a fan that has no diagonal in a face of the cube, where the neighbouring cell could put
/// one too.
fn triangulate(ring: &[Edge]) -> Vec<Edge> {
    let at = |i: usize| ring[i % ring.len()];
    let avoids_faces = |&hub: &usize| (2..ring.len() - 1).all(|i| !share_a_face(at(hub), at(hub + i)));
    let hub = (0..ring.len()).find(avoids_faces).unwrap_or(0);
    (1..ring.len() - 1).flat_map(|i| [at(hub), at(hub + i), at(hub + i + 1)]).collect()
}

fn share_a_face(a: Edge, b: Edge) -> bool {
    let has = |face: [u8; 4], edge: Edge| (0..4).any(|i| edge_between(face[i], face[(i + 1) % 4]) == edge);
    faces().any(|face| has(face, a) && has(face, b))
}

#[cfg(test)]
mod tests;
