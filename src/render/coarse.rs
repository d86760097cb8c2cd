//! Fewer triangles for a part that is far away, by merging the points in each cube of a grid.

#[cfg(test)]
mod tests;

use std::collections::HashMap;

use crate::geometry::Surface;

/// Triangles over the mesh's own points, with one point left in each cube of `cell_m` for each way that surface faces
/// there. The two sides of a thin wall therefore stay apart.
pub fn coarse_triangles(mesh: &Surface, cell_m: f32) -> Vec<[u32; 3]> {
    let mut first_in_cell = HashMap::new();
    let mut merged = Vec::with_capacity(mesh.points.len());
    for (index, point) in (0..).zip(&mesh.points) {
        let cell = point.position.map(|along| (along / cell_m).floor() as i32);
        let [x, y, z, _] = point.normal.map(i16::from);
        merged.push(*first_in_cell.entry((cell, 5 * x + 3 * y + 4 * z > 0)).or_insert(index));
    }
    let triangles = mesh.triangles.iter().map(|triangle| triangle.map(|corner| merged[corner as usize]));
    triangles.filter(|[a, b, c]| a != b && b != c && c != a).collect()
}
