//! Which blocks a camera can reach.

use nalgebra::Vector3;

use crate::geometry::{Intrinsics, Pose};

/// A centre and a radius, in eighths of a block's edge.
pub type Ball = (Vector3<f64>, f64);

/// In the same unit: the widest band, and how far a ray runs on into a block that begins within the range.
const PAST_RANGE: f64 = 24.0;

#[derive(Clone)]
pub struct Frustum {
    camera_from_world: Pose,
    /// The inward normals of its sides.
    sides: [Vector3<f64>; 4],
    far: f64,
    /// Its apex and its far corners, in the world.
    corners: [Vector3<f64>; 5],
    /// Added all round.
    margin: f64,
}

impl Frustum {
    pub fn new(camera: &Intrinsics, world_from_camera: &Pose, range_m: f32, unit_m: f32) -> Self {
        // The tracker's smaller image sees the same to within a pixel of its own.
        let (first, last) = (camera.ray(-1.0, -1.0), camera.ray(camera.width as f64, camera.height as f64));
        let sides = [[1.0, 0.0, -first.x], [-1.0, 0.0, last.x], [0.0, 1.0, -first.y], [0.0, -1.0, last.y]];
        let mut camera_from_world = world_from_camera.inverse();
        camera_from_world.translation.vector /= f64::from(unit_m);
        let far = f64::from(range_m / unit_m) + PAST_RANGE;
        let corners = [
            [0.0; 3],
            [first.x, first.y, 1.0],
            [last.x, first.y, 1.0],
            [first.x, last.y, 1.0],
            [last.x, last.y, 1.0],
        ];
        Self {
            corners: corners.map(|ray| {
                camera_from_world.inverse_transform_point(&(far * Vector3::from(ray)).into()).coords
            }),
            margin: 0.0,
            camera_from_world,
            sides: sides.map(|side| Vector3::from(side).normalize()),
            far,
        }
    }

    pub fn widened(&self, margin: f64) -> Self {
        Self { margin, ..self.clone() }
    }

    /// Both are convex, so the corners decide.
    pub fn contains(&self, other: &Self) -> bool {
        other.corners.iter().all(|&corner| self.reaches((corner, 0.0)))
    }

    pub fn reaches(&self, (centre, radius): Ball) -> bool {
        let (centre, radius) =
            (self.camera_from_world.transform_point(&centre.into()).coords, radius + self.margin);
        centre.z > -radius
            && centre.z < self.far + radius
            && self.sides.iter().all(|side| side.dot(&centre) > -radius)
    }

    /// `None` for a ball that it reaches, and otherwise more for a farther one.
    pub fn remoteness(&self, ball: Ball) -> Option<u64> {
        (!self.reaches(ball))
            .then(|| self.camera_from_world.transform_point(&ball.0.into()).coords.norm() as u64)
    }
}
