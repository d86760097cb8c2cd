//! The table that an object stands on: a level plane that passes through the object's box and goes on beyond it.

#[cfg(test)]
mod tests;

use nalgebra::{Matrix3, Point3, Vector3};

use super::{Frame, Pose};

const SAMPLES: usize = 6000;
const DRAWS: usize = 200;
/// A point is on the plane within this distance. All up to this far above it is left out with it.
const THICKNESS_M: f64 = 0.006;
const MARGIN_M: f64 = 0.01;
/// The plane faces up at least this much. Without gravity, up is the camera's own, which may look down steeply.
const MIN_UP_COSINE: f64 = 0.4;
/// It holds at least this share of the points in the box, and as many again outside. An object's flat top has none
/// outside.
const MIN_SHARE: f64 = 0.05;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Table {
    pub up: Vector3<f64>,
    /// All that is less far than this along `up` is left out.
    pub level_m: f64,
}

/// The least-squares plane of some points: its normal, turned as `up` is, and a point on it.
fn fitted(points: &[Vector3<f64>], up: &Vector3<f64>) -> Option<(Vector3<f64>, Vector3<f64>)> {
    let mean = points.iter().sum::<Vector3<f64>>() / points.len() as f64;
    let moments: Matrix3<f64> = points.iter().map(|point| (point - mean) * (point - mean).transpose()).sum();
    let eigen = moments.try_symmetric_eigen(1e-12, 100)?;
    let normal = eigen.eigenvectors.column(eigen.eigenvalues.imin()).into_owned();
    Some((normal * normal.dot(up).signum(), mean))
}

impl Table {
    /// Finds it by RANSAC in a frame at `pose`, below the `centre` of a box that `holds` some points.
    pub fn under(
        frame: &Frame,
        pose: &Pose,
        centre: &Vector3<f64>,
        holds: impl Fn(&Point3<f64>) -> bool,
    ) -> Option<Self> {
        let camera = &frame.calibration.depth;
        let mut inside = Vec::new();
        let mut outside = Vec::new();
        for index in (0..camera.pixels()).step_by((camera.pixels() / SAMPLES) | 1) {
            let Some(depth_m) = frame.depth_m(index) else { continue };
            let ray = camera.ray((index % camera.width) as f64, (index / camera.width) as f64);
            let point = pose.transform_point(&(ray * f64::from(depth_m)).into());
            if holds(&point) { inside.push(point.coords) } else { outside.push(point.coords) }
        }
        if inside.is_empty() {
            return None;
        }
        let least = (MIN_SHARE * inside.len() as f64).max(10.0) as usize;
        let mut random = fastrand::Rng::with_seed(0);
        let mut best: Vec<Vector3<f64>> = Vec::new();
        for _ in 0..DRAWS {
            // Two of the three points are near the first in the image's order, so they are likely on its surface.
            let first = random.usize(..inside.len());
            let mut near = || inside[random.usize(first..inside.len().min(first + 3 * least))];
            let Some(normal) = (near() - inside[first]).cross(&(near() - inside[first])).try_normalize(1e-9)
            else {
                continue;
            };
            let up = normal * -normal.y.signum();
            let is_on = |point: &&Vector3<f64>| up.dot(&(*point - inside[first])).abs() < THICKNESS_M;
            let is_below = up.dot(&(centre - inside[first])) > -2.0 * MARGIN_M;
            if -up.y < MIN_UP_COSINE || !is_below || inside.iter().filter(is_on).count() < least {
                continue;
            }
            let on: Vec<Vector3<f64>> = inside.iter().chain(&outside).filter(is_on).copied().collect();
            if outside.iter().filter(is_on).count() >= least && on.len() > best.len() {
                best = on;
            }
        }
        if best.is_empty() {
            return None;
        }
        let (up, point) = fitted(&best, &-Vector3::y())?;
        Some(Self { up, level_m: up.dot(&point) + MARGIN_M })
    }
}
