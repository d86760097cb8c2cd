//! Reducing the number of triangles.

use meshopt::SimplifyOptions;

use super::collapse::collapsed;
use super::holes::is_closed;
use crate::Result;
use crate::geometry::Surface;

/// An error as large as the mesh itself is allowed, so that only the count and the topology limit the result.
const MAX_RELATIVE_ERROR: f32 = 1.0;

/// Leaves at most `count` triangles, if the mesh's topology allows so few. A closed mesh stays closed and manifold.
pub fn decimated(mut mesh: Surface, count: usize) -> Result<Surface> {
    if mesh.triangles.len() <= count {
        return Ok(mesh.without_loose_points());
    }
    if is_closed(&mesh) {
        return collapsed(mesh, count);
    }
    // This is several times quicker, but may pinch a thin part into edges that four triangles share.
    let kept = meshopt::simplify_decoder(
        mesh.triangles.as_flattened(),
        &mesh.positions(),
        3 * count,
        MAX_RELATIVE_ERROR,
        SimplifyOptions::None,
        None,
    );
    mesh.triangles = kept.as_chunks().0.to_vec();
    Ok(mesh.without_loose_points())
}
