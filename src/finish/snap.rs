//! Where a click meets the model, and the plane, edge or corner that it is near.
//!
//! Fusion rounds every edge off, so edges and corners are found where planes meet that were fitted away from them.

use nalgebra::{Matrix3, Vector3};

use crate::geometry::{Plane, Surface, SurfacePoint};

/// A click snaps from at least and at most this many voxels away.
const REACH_VOXELS: [f32; 2] = [2.0, 10.0];
/// Planes are looked for this many voxels beyond that, and then fitted over ever larger radii.
const SEARCH_VOXELS: f32 = 6.0;
const FITTING_VOXELS: [f32; 3] = [16.0, 30.0, 50.0];
/// A point is on a plane within this many voxels, if it faces the same way within 15 degrees.
const ON_PLANE_VOXELS: f32 = 0.6;
const ON_PLANE_COSINE: f32 = 0.966;
const MIN_NEAR_POINTS: usize = 12;
const MIN_PLANE_POINTS: usize = 60;
const MAX_PLANES: usize = 5;
/// This many points are tried as a plane each time.
const TRIES: usize = 60;
/// A surface that curves with a smaller radius, in voxels, is no plane.
const MIN_RADIUS_VOXELS: f32 = 100.0;
/// Planes meet in an edge if the sine between them is more than this, and in a corner if their normals span as much.
const MIN_SINE: f32 = 0.4;
/// Each plane has points within this many voxels of an edge that it makes.
const ROUNDING_VOXELS: f32 = 6.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Snap {
    None,
    /// With its normal.
    Plane(Vector3<f32>),
    /// With its direction.
    Edge(Vector3<f32>),
    Corner,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spot {
    pub at: Vector3<f32>,
    pub snap: Snap,
}

/// Where a ray, an origin and a unit direction, first meets a triangle that faces it, and that triangle's normal.
pub fn hit<'a>(
    meshes: impl Iterator<Item = &'a Surface>,
    [origin, direction]: [Vector3<f32>; 2],
) -> Option<Plane> {
    let mut nearest: Option<(f32, Vector3<f32>)> = None;
    for mesh in meshes {
        for triangle in &mesh.triangles {
            let [a, b, c] = triangle.map(|corner| mesh.points[corner as usize].at() - origin);
            // Two triangles get the same figure for the side that they share, so no ray slips between them.
            let passes_inside =
                |from: &Vector3<f32>, to: &Vector3<f32>| direction.dot(&from.cross(to)) <= 0.0;
            if !(passes_inside(&a, &b) && passes_inside(&b, &c) && passes_inside(&c, &a)) {
                continue;
            }
            let face = (b - a).cross(&(c - a));
            let along_m = face.dot(&a) / face.dot(&direction);
            let is_on_it = (direction * along_m - a).norm() <= (b - a).norm() + (c - a).norm();
            if face.dot(&direction) < 0.0
                && along_m > 0.0
                && is_on_it
                && nearest.is_none_or(|(nearest_m, _)| along_m < nearest_m)
            {
                nearest = Some((along_m, face.normalize()));
            }
        }
    }
    nearest.map(|(along_m, normal)| Plane { at: origin + direction * along_m, normal })
}

struct Face {
    plane: Plane,
    /// Its points that are near the click.
    near: Vec<Vector3<f32>>,
}

/// The surroundings of a click.
pub struct Surroundings {
    at: Vector3<f32>,
    reach_m: f32,
    voxel_m: f32,
    faces: Vec<Face>,
}

impl Surroundings {
    /// `dense` is the model before it was decimated. The user's aim is good to `tolerance_m`.
    pub fn of(dense: &Surface, at: Vector3<f32>, tolerance_m: f32, voxel_m: f32) -> Self {
        let [least, most] = REACH_VOXELS.map(|voxels| voxels * voxel_m);
        let reach_m = tolerance_m.clamp(least, most);
        let is_within = |point: &&SurfacePoint, radius_m: f32| (point.at() - at).norm() < radius_m;
        let wide: Vec<&SurfacePoint> =
            dense.points.iter().filter(|point| is_within(point, FITTING_VOXELS[2] * voxel_m)).collect();
        let mut near = wide.clone();
        near.retain(|point| is_within(point, reach_m + SEARCH_VOXELS * voxel_m));
        let is_on = |plane: &Plane, point: &SurfacePoint| {
            plane.height_m(&point.at()).abs() < ON_PLANE_VOXELS * voxel_m
                && plane.normal.dot(&Vector3::from(point.normal())) > ON_PLANE_COSINE
        };

        let mut faces = Vec::new();
        for _ in 0..MAX_PLANES {
            let tried = near.iter().step_by(near.len() / TRIES + 1);
            let planes = tried.map(|point| Plane { at: point.at(), normal: point.normal().into() });
            let Some(first) =
                planes.max_by_key(|plane| near.iter().filter(|point| is_on(plane, point)).count())
            else {
                break;
            };
            let mut plane = first;
            let mut members = Vec::new();
            for radius_voxels in FITTING_VOXELS {
                members.clone_from(&wide);
                members.retain(|point| is_within(point, radius_voxels * voxel_m) && is_on(&plane, point));
                plane = Plane::fitted(members.iter().map(|point| point.at()), &plane.normal).unwrap_or(plane);
            }
            let own: Vec<Vector3<f32>> =
                near.iter().filter(|point| is_on(&plane, point)).map(|point| point.at()).collect();
            near.retain(|point| !is_on(&plane, point) && !is_on(&first, point));
            let is_flat = curvature(&plane, &members).abs() * MIN_RADIUS_VOXELS * voxel_m < 1.0;
            if own.len() >= MIN_NEAR_POINTS && members.len() >= MIN_PLANE_POINTS && is_flat {
                faces.push(Face { plane, near: own });
            }
        }
        Self { at, reach_m, voxel_m, faces }
    }

    /// The plane that the click is on, through the point of it that is nearest to the click.
    pub fn plane(&self) -> Option<Plane> {
        let gap_m = |plane: &Plane| plane.height_m(&self.at).abs();
        let planes = self.faces.iter().map(|face| face.plane).filter(|plane| gap_m(plane) < self.voxel_m);
        let plane = planes.min_by(|a, b| gap_m(a).total_cmp(&gap_m(b)))?;
        Some(Plane { at: plane.nearest_to(&self.at), ..plane })
    }

    /// A corner comes before an edge, and an edge before a plane.
    pub fn spot(&self) -> Spot {
        let mut corners = Vec::new();
        let mut edges = Vec::new();
        for (index, a) in self.faces.iter().enumerate() {
            for (next, b) in self.faces.iter().enumerate().skip(index + 1) {
                let along = a.plane.normal.cross(&b.plane.normal).normalize();
                let across = Plane { at: self.at, normal: along };
                edges.extend(self.meeting(&[a, b], &across).map(|at| Spot { at, snap: Snap::Edge(along) }));
                for c in &self.faces[next + 1..] {
                    corners
                        .extend(self.meeting(&[a, b, c], &c.plane).map(|at| Spot { at, snap: Snap::Corner }));
                }
            }
        }
        let gap_m = |spot: &Spot| (spot.at - self.at).norm();
        let nearest = |spots: Vec<Spot>, reach_m: f32| {
            spots
                .into_iter()
                .filter(|spot| gap_m(spot) < reach_m)
                .min_by(|a, b| gap_m(a).total_cmp(&gap_m(b)))
        };
        let on_plane = self.plane().map(|plane| Spot { at: plane.at, snap: Snap::Plane(plane.normal) });
        let snapped = nearest(corners, 1.5 * self.reach_m).or(nearest(edges, self.reach_m)).or(on_plane);
        snapped.unwrap_or(Spot { at: self.at, snap: Snap::None })
    }

    /// Where the first two `faces` meet a `third` plane, if they do so clearly and all the faces come near.
    fn meeting(&self, faces: &[&Face], third: &Plane) -> Option<Vector3<f32>> {
        let planes = [&faces[0].plane, &faces[1].plane, third];
        let normals = Matrix3::from_rows(&planes.map(|plane| plane.normal.transpose()));
        if normals.determinant().is_nan() || normals.determinant().abs() < MIN_SINE {
            return None;
        }
        let at =
            self.at - normals.try_inverse()? * Vector3::from(planes.map(|plane| plane.height_m(&self.at)));
        let comes_near =
            |face: &&Face| face.near.iter().any(|point| (point - at).norm() < ROUNDING_VOXELS * self.voxel_m);
        faces.iter().all(comes_near).then_some(at)
    }
}

/// How fast the normals turn outwards with the distance from the plane's middle, in radians a metre.
fn curvature(plane: &Plane, points: &[&SurfacePoint]) -> f32 {
    let mut turning = 0.0;
    let mut spread = 0.0;
    for point in points {
        let offset = point.at() - plane.at;
        turning += (Vector3::from(point.normal()) - plane.normal).dot(&offset);
        spread += offset.norm_squared();
    }
    turning / spread
}
