//! Reducing the number of triangles.

use meshopt::SimplifyOptions;

use super::collapse::collapsed;
use super::holes::is_closed;
use crate::Result;
use crate::geometry::{Surface, renumber};
use crate::progress::reached;

/// An error as large as the mesh itself is allowed, so that only the count and the topology limit the result.
const MAX_RELATIVE_ERROR: f32 = 1.0;
/// A larger mesh is thinned in pieces of this many triangles first, which bounds the memory that it takes.
const PIECE_TRIANGLES: usize = 2_000_000;

/// Leaves at most `count` triangles, if the mesh's topology allows so few. A closed mesh stays closed and manifold.
pub fn decimated(mesh: Surface, count: usize) -> Result<Surface> {
    if mesh.triangles.len() <= count {
        return Ok(mesh.without_loose_points());
    }
    if is_closed(&mesh) {
        return collapsed(mesh, count);
    }
    let mut mesh = thinned_in_pieces(mesh, count.max(PIECE_TRIANGLES), PIECE_TRIANGLES)?;
    if mesh.triangles.len() > count {
        let is_locked = vec![false; mesh.points.len()];
        mesh.triangles = simplified(&mesh.triangles, &mesh.positions(), &is_locked, count);
    }
    Ok(mesh.without_loose_points())
}

/// Thins each run of `piece_triangles` to its share of `count`. A mesh comes block by block, so a run is one region.
/// The points that two runs share are kept, so no crack opens.
pub(super) fn thinned_in_pieces(mesh: Surface, count: usize, piece_triangles: usize) -> Result<Surface> {
    let total = mesh.triangles.len();
    if total <= count {
        return Ok(mesh);
    }
    let mut first_pieces = vec![None; mesh.points.len()];
    let mut is_shared = vec![false; mesh.points.len()];
    for (number, piece) in (0u32..).zip(mesh.triangles.chunks(piece_triangles)) {
        for &corner in piece.as_flattened() {
            is_shared[corner as usize] |= *first_pieces[corner as usize].get_or_insert(number) != number;
        }
    }
    drop(first_pieces);

    let every_index: Vec<u32> = (0..mesh.points.len() as u32).collect();
    let mut kept = Vec::new();
    for (number, piece) in mesh.triangles.chunks(piece_triangles).enumerate() {
        reached(number * piece_triangles, total)?;
        let mut triangles = piece.to_vec();
        let indices = renumber(&every_index, &mut triangles);
        let positions: Vec<_> = indices.iter().map(|&index| mesh.points[index as usize].position).collect();
        let is_locked: Vec<_> = indices.iter().map(|&index| is_shared[index as usize]).collect();
        let share = (piece.len() as f64 * count as f64 / total as f64) as usize;
        let fewer = simplified(&triangles, &positions, &is_locked, share);
        kept.extend(fewer.iter().map(|triangle| triangle.map(|corner| indices[corner as usize])));
    }
    Ok(Surface::of_triangles(&mesh.points, kept))
}

/// This is several times quicker than collapsing, but may pinch a thin part into edges that four triangles share.
fn simplified(
    triangles: &[[u32; 3]],
    positions: &[[f32; 3]],
    is_locked: &[bool],
    count: usize,
) -> Vec<[u32; 3]> {
    let kept = meshopt::simplify_with_locks_decoder(
        triangles.as_flattened(),
        positions,
        is_locked,
        3 * count,
        MAX_RELATIVE_ERROR,
        SimplifyOptions::None,
        None,
    );
    kept.as_chunks().0.to_vec()
}
