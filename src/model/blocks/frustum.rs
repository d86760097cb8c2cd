//! Which blocks a camera can reach. Lengths are in grid units, of which a block's edge has eight.

use nalgebra::{IsometryMatrix3, Vector3};

use crate::geometry::{Intrinsics, Pose};

/// A frustum reaches this many grid units past the range. That covers the widest truncation band, and how far a ray
/// runs on into a block that begins within the range.
const PAST_RANGE: f64 = 24.0;

/// A bounding sphere in the world, in grid units.
#[derive(Clone, Copy)]
pub struct Ball {
    pub centre: Vector3<f64>,
    pub radius: f64,
}

#[derive(Clone)]
pub struct Frustum {
    /// A matrix moves the many blocks faster than a quaternion does.
    camera_from_world: IsometryMatrix3<f64>,
    /// The inward normals of the four sides, in the camera's frame.
    sides: [Vector3<f64>; 4],
    far: f64,
    /// The apex and the far corners, in the world.
    corners: [Vector3<f64>; 5],
    /// The frustum reaches this much further in every direction.
    margin: f64,
}

impl Frustum {
    /// `unit_m` is the length of a grid unit.
    pub fn new(camera: &Intrinsics, world_from_camera: &Pose, range_m: f32, unit_m: f32) -> Self {
        // The tracker's smaller image sees the same to within a pixel of its own.
        let first = camera.ray(-1.0, -1.0);
        let last = camera.ray(camera.width as f64, camera.height as f64);
        let sides = [[1.0, 0.0, -first.x], [-1.0, 0.0, last.x], [0.0, 1.0, -first.y], [0.0, -1.0, last.y]];
        let mut camera_from_world: IsometryMatrix3<f64> = nalgebra::convert(world_from_camera.inverse());
        camera_from_world.translation.vector /= f64::from(unit_m);
        let far = f64::from(range_m / unit_m) + PAST_RANGE;
        let corner_rays = [
            [0.0; 3],
            [first.x, first.y, 1.0],
            [last.x, first.y, 1.0],
            [first.x, last.y, 1.0],
            [last.x, last.y, 1.0],
        ];
        let corners = corner_rays
            .map(|ray| camera_from_world.inverse_transform_point(&(far * Vector3::from(ray)).into()).coords);
        let sides = sides.map(|side| Vector3::from(side).normalize());
        Self { camera_from_world, sides, far, corners, margin: 0.0 }
    }

    pub fn widened(&self, margin: f64) -> Self {
        Self { margin, ..self.clone() }
    }

    /// Tells whether all of `other`, less its margin, is inside. Both are convex, so its corners decide.
    pub fn contains(&self, other: &Self) -> bool {
        other.corners.iter().all(|&centre| self.reaches(Ball { centre, radius: 0.0 }))
    }

    pub fn reaches(&self, ball: Ball) -> bool {
        self.reaches_in_camera(self.in_camera(ball.centre), ball.radius)
    }

    fn reaches_in_camera(&self, centre: Vector3<f64>, radius: f64) -> bool {
        let radius = radius + self.margin;
        centre.z > -radius
            && centre.z < self.far + radius
            && self.sides.iter().all(|side| side.dot(&centre) > -radius)
    }

    /// Returns the margin at which the frustum would just reach a ball. It is negative for one that needs none.
    pub fn margin_for(&self, ball: Ball) -> f64 {
        let centre = self.in_camera(ball.centre);
        let past_ends = (-centre.z).max(centre.z - self.far);
        self.sides.iter().map(|side| -side.dot(&centre)).fold(past_ends, f64::max) - ball.radius
    }

    /// Returns the distance from the camera to a ball that is out of reach, and `None` for one within reach.
    pub fn remoteness(&self, ball: Ball) -> Option<u64> {
        let centre = self.in_camera(ball.centre);
        if self.reaches_in_camera(centre, ball.radius) { None } else { Some(centre.norm() as u64) }
    }

    fn in_camera(&self, point: Vector3<f64>) -> Vector3<f64> {
        self.camera_from_world.transform_point(&point.into()).coords
    }
}
