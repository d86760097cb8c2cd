//! Reducing the number of triangles. The points that remain keep their places.

use meshopt::SimplifyOptions;

use super::holes::unpaired_points;
use crate::Result;
use crate::geometry::Surface;
use crate::progress::reached;

/// An error as large as the mesh itself is allowed, so that only the count and the topology limit the result.
const MAX_RELATIVE_ERROR: f32 = 1.0;
const MAX_ROUNDS: usize = 60;

/// Leaves at most `count` triangles, if the mesh's topology allows so few.
pub fn decimated(mut mesh: Surface, count: usize) -> Surface {
    if mesh.triangles.len() > count {
        let kept = meshopt::simplify_decoder(
            mesh.triangles.as_flattened(),
            &mesh.positions(),
            3 * count,
            MAX_RELATIVE_ERROR,
            SimplifyOptions::None,
            None,
        );
        mesh.triangles = kept.as_chunks().0.to_vec();
    }
    mesh.without_loose_points()
}

/// Like [`decimated`], but a watertight mesh stays watertight.
///
/// Decimating can pinch a thin part into edges that four triangles share. So this goes in rounds, and repeats
/// a round that pinched the mesh with the points around the pinch locked.
pub fn decimated_watertight(mut mesh: Surface, count: usize) -> Result<Surface> {
    let positions = mesh.positions();
    let mut locked = vec![false; mesh.points.len()];
    for round in 0..MAX_ROUNDS {
        reached(round, MAX_ROUNDS)?;
        let target = count.max(mesh.triangles.len() / 4);
        let kept = meshopt::simplify_with_locks_decoder(
            mesh.triangles.as_flattened(),
            &positions,
            &locked,
            3 * target,
            MAX_RELATIVE_ERROR,
            SimplifyOptions::None,
            None,
        );
        let before = std::mem::replace(&mut mesh.triangles, kept.as_chunks().0.to_vec());
        let pinched = unpaired_points(&mesh);
        if pinched.is_empty() {
            if target == count || mesh.triangles.len() == before.len() {
                break;
            }
            continue;
        }

        mesh.triangles = before;
        let around_pinches =
            mesh.triangles.iter().filter(|triangle| triangle.iter().any(|corner| pinched.contains(corner)));
        let mut has_locked_more = false;
        for &corner in around_pinches.flatten() {
            if !locked[corner as usize] {
                locked[corner as usize] = true;
                has_locked_more = true;
            }
        }
        if !has_locked_more {
            break;
        }
    }
    Ok(mesh.without_loose_points())
}
