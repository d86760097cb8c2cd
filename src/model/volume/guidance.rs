//! How complete a surface is, and where to look next.

use nalgebra::Vector3;

use crate::SurfacePoint;
use crate::model::evidence::Overlay;

/// A good distance for most depth cameras.
const VIEWING_DISTANCE_M: f32 = 0.8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Guidance {
    /// The share of the surface that needs no other look.
    pub coverage: f32,
    /// Where to hold the camera, and what to point it at.
    pub next_view: Option<[Vector3<f32>; 2]>,
}

/// What one stretch of surface needs, by the axis that its points face along.
#[derive(Clone, Copy, Default)]
pub struct Wanting {
    points: usize,
    /// Of the points in need: their number, and the sums of their places and normals.
    sides: [(f32, Vector3<f32>, Vector3<f32>); 6],
}

impl Wanting {
    /// The points are painted with `Overlay::Need`.
    pub fn of(points: &[SurfacePoint]) -> Self {
        let mut wanting = Self { points: points.len(), ..Self::default() };
        for point in points.iter().filter(|point| point.weight != Overlay::NONE) {
            let normal = Vector3::from(point.normal());
            let (count, places, normals) =
                &mut wanting.sides[2 * normal.iamax() + usize::from(normal[normal.iamax()] < 0.0)];
            (*count, *places, *normals) = (*count + 1.0, *places + point.at(), *normals + normal);
        }
        wanting
    }
}

impl Guidance {
    /// The next view faces the most points in need, counting those near the `camera` for more.
    pub fn new(all: &[Wanting], camera: &Vector3<f32>) -> Option<Self> {
        let (points, sides) = (all.iter().map(|wanting| wanting.points).sum::<usize>(), || {
            all.iter().flat_map(|wanting| &wanting.sides)
        });
        let views = sides().filter_map(|&(count, places, normals)| {
            let (target, normal) = (places / count, normals.try_normalize(0.0)?);
            Some((count / (2.0 + (target - camera).norm()), [target + normal * VIEWING_DISTANCE_M, target]))
        });
        let next_view = views.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, view)| view);
        (points > 0).then(|| Self {
            coverage: 1.0 - sides().map(|side| side.0).sum::<f32>() / points as f32,
            next_view,
        })
    }
}
