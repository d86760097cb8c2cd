//! An image of the model, in host memory.

use bytemuck::{Pod, Zeroable};
use nalgebra::{Point3, Vector3};

use crate::geometry::{Intrinsics, Pose, SurfacePoint};

/// What one ray met.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct ViewPixel {
    /// The depth is 0 where the ray met nothing.
    pub depth_m: f32,
    /// The normal in the world, with 127 for 1.
    pub normal: [i8; 4],
    /// The sRGB colour, with alpha 0 where the surface has none.
    pub colour: [u8; 4],
    /// The voxels' weight, with 1 for one close, frontal view.
    pub weight: f32,
}

impl ViewPixel {
    fn is_hit(&self) -> bool {
        self.depth_m > 0.0
    }
}

/// The model as a camera sees it.
pub struct View {
    pub camera: Intrinsics,
    pub world_from_camera: Pose,
    pub pixels: Vec<ViewPixel>,
}

impl View {
    /// Returns the point in the world that the pixel at index `at` shows, if it shows one.
    pub fn point_at(&self, at: usize) -> Option<Vector3<f32>> {
        let pixel = self.pixels.get(at).filter(|pixel| pixel.is_hit())?;
        let ray = self.camera.ray((at % self.camera.width) as f64, (at / self.camera.width) as f64);
        Some((self.world_from_camera * Point3::from(ray * f64::from(pixel.depth_m))).coords.cast())
    }

    /// Returns a point for each pixel that shows a surface.
    pub(super) fn surface_points(&self) -> Vec<SurfacePoint> {
        let mut points = Vec::new();
        for (at, &ViewPixel { normal, colour, weight, .. }) in self.pixels.iter().enumerate() {
            if let Some(position) = self.point_at(at) {
                points.push(SurfacePoint { position: position.into(), normal, colour, weight });
            }
        }
        points
    }

    /// Copies the weights of `points`, which came from [`Self::surface_points`], back to their pixels.
    pub(super) fn set_weights(&mut self, points: &[SurfacePoint]) {
        for (pixel, point) in self.pixels.iter_mut().filter(|pixel| pixel.is_hit()).zip(points) {
            pixel.weight = point.weight;
        }
    }
}
