//! Planes, and fitting one to points.

use nalgebra::{Isometry3, Matrix3, Vector3};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Plane {
    /// Any point of the plane.
    pub at: Vector3<f32>,
    /// This has a length of 1.
    pub normal: Vector3<f32>,
}

impl Plane {
    /// The least-squares plane through `points`, facing the same side as `side`.
    pub fn fitted(points: impl Iterator<Item = Vector3<f32>>, side: &Vector3<f32>) -> Option<Self> {
        let points: Vec<Vector3<f64>> = points.map(|point| point.cast()).collect();
        if points.len() < 3 {
            return None;
        }
        let centre = points.iter().sum::<Vector3<f64>>() / points.len() as f64;
        let moments: Matrix3<f64> = points.iter().map(|at| (at - centre) * (at - centre).transpose()).sum();
        let eigen = moments.try_symmetric_eigen(1e-14, 200)?;
        let normal: Vector3<f32> = eigen.eigenvectors.column(eigen.eigenvalues.imin()).into_owned().cast();
        Some(Self { at: centre.cast(), normal: normal * normal.dot(side).signum() })
    }

    /// How far `point` is in front of the plane.
    pub fn height_m(&self, point: &Vector3<f32>) -> f32 {
        self.normal.dot(&(point - self.at))
    }

    pub fn nearest_to(&self, point: &Vector3<f32>) -> Vector3<f32> {
        point - self.normal * self.height_m(point)
    }

    /// The plane that lies `height_m` in front of this one.
    pub fn raised(&self, height_m: f32) -> Self {
        Self { at: self.at + self.normal * height_m, ..*self }
    }

    pub fn moved(&self, motion: &Isometry3<f32>) -> Self {
        Self { at: moved_point(motion, &self.at), normal: motion * self.normal }
    }
}

pub fn moved_point(motion: &Isometry3<f32>, point: &Vector3<f32>) -> Vector3<f32> {
    motion * point + motion.translation.vector
}
