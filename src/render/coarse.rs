//! Fewer triangles for a part that is far away, by merging the points in each cube of a grid.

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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{room, scanned};

    #[test]
    fn a_coarse_mesh_has_a_fraction_of_the_triangles_and_most_of_the_area() {
        let mesh = scanned(&room([160, 120], 3).all_frames(), &crate::Config::default()).mesh().unwrap();
        let area_m2 = |triangles: &[[u32; 3]]| -> f32 {
            let corners =
                triangles.iter().map(|triangle| triangle.map(|corner| mesh.points[corner as usize].at()));
            corners.map(|[a, b, c]| (b - a).cross(&(c - a)).norm() / 2.0).sum()
        };
        let coarse = coarse_triangles(&mesh, 0.04);
        assert!(6 * coarse.len() < mesh.triangles.len(), "{} of {}", coarse.len(), mesh.triangles.len());
        assert!(area_m2(&coarse) > 0.8 * area_m2(&mesh.triangles));
    }
}
