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
