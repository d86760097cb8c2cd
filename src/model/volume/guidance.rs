//! How complete a surface is, and where to look next.

use nalgebra::Vector3;

use crate::geometry::SurfacePoint;
use crate::model::evidence::Overlay;

/// This is a good distance for most depth cameras.
const VIEWING_DISTANCE_M: f32 = 0.8;
/// Points at this distance from the camera count for half as much as those beside it.
const HALF_WORTH_DISTANCE_M: f32 = 2.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Guidance {
    /// The share of the surface that needs no other look.
    pub coverage: f32,
    /// Where to hold the camera, and what to point it at.
    pub next_view: Option<[Vector3<f32>; 2]>,
}

/// The points of one stretch of surface that need another look.
#[derive(Clone, Copy, Default)]
pub struct Wanting {
    /// The number of points in the stretch, in need or not.
    points: usize,
    /// The points in need, by the way that they mostly face: +x, -x, +y, -y, +z and -z.
    sides: [Side; 6],
}

/// Sums over points that face about the same way.
#[derive(Clone, Copy, Default)]
struct Side {
    count: f32,
    positions: Vector3<f32>,
    normals: Vector3<f32>,
}

/// A view that faces the points of one side.
struct Candidate {
    worth: f32,
    eye: Vector3<f32>,
    target: Vector3<f32>,
}

impl Wanting {
    /// The points must have been painted with `Overlay::Need`.
    pub fn of(points: &[SurfacePoint]) -> Self {
        let mut sides = [Side::default(); 6];
        for point in points.iter().filter(|point| point.weight != Overlay::NONE) {
            let normal = Vector3::from(point.normal());
            let axis = normal.iamax();
            let side = &mut sides[if normal[axis] < 0.0 { 2 * axis + 1 } else { 2 * axis }];
            side.count += 1.0;
            side.positions += point.at();
            side.normals += normal;
        }
        Self { points: points.len(), sides }
    }
}

impl Side {
    /// Returns `None` if the side has no points, or none with a normal.
    fn candidate(&self, camera: &Vector3<f32>) -> Option<Candidate> {
        let normal = self.normals.try_normalize(0.0)?;
        let target = self.positions / self.count;
        let worth = self.count / (HALF_WORTH_DISTANCE_M + (target - camera).norm());
        Some(Candidate { worth, eye: target + normal * VIEWING_DISTANCE_M, target })
    }
}

impl Guidance {
    /// The next view faces the most points in need, counting those near the `camera` for more. Returns `None` if there
    /// is no surface.
    pub fn new(stretches: &[Wanting], camera: &Vector3<f32>) -> Option<Self> {
        let points: usize = stretches.iter().map(|wanting| wanting.points).sum();
        if points == 0 {
            return None;
        }
        let sides = stretches.iter().flat_map(|wanting| &wanting.sides);
        let in_need: f32 = sides.clone().map(|side| side.count).sum();
        let best = sides.filter_map(|side| side.candidate(camera)).max_by(|a, b| a.worth.total_cmp(&b.worth));
        Some(Self {
            coverage: 1.0 - in_need / points as f32,
            next_view: best.map(|view| [view.eye, view.target]),
        })
    }
}
