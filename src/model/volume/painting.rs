//! Putting the evidence's numbers on points of the surface.

use nalgebra::{Point3, Vector3};

use super::{View, Volume};
use crate::model::evidence::{Cell, Overlay};
use crate::{Result, SurfacePoint};

impl Volume {
    /// The different cells that hold `points`, and each one's index among them. With no evidence they are empty.
    pub fn cells_at(&mut self, points: impl Iterator<Item = Vector3<f32>>) -> Result<(Vec<Cell>, Vec<u32>)> {
        match &mut self.evidence {
            Some(evidence) => evidence.cells_at(points),
            None => Ok((vec![bytemuck::Zeroable::zeroed()], points.map(|_| 0).collect())),
        }
    }

    /// Replaces each point's weight with the overlay's value.
    pub fn paint(&mut self, points: &mut [SurfacePoint], overlay: Overlay) -> Result<()> {
        if overlay != Overlay::Weight {
            let (cells, indices) = self.cells_at(points.iter().map(SurfacePoint::at))?;
            points
                .iter_mut()
                .zip(indices)
                .for_each(|(point, index)| point.weight = overlay.value(point, &cells[index as usize]));
        }
        Ok(())
    }

    pub fn paint_view(&mut self, view: &mut View, overlay: Overlay) -> Result<()> {
        if overlay == Overlay::Weight {
            return Ok(());
        }
        let point = |at: usize| {
            let pixel = &view.pixels[at];
            Some(SurfacePoint {
                position: view.point_at(at)?.into(),
                normal: pixel.normal,
                colour: pixel.colour,
                weight: pixel.weight,
            })
        };
        let mut points: Vec<_> = (0..view.pixels.len()).filter_map(point).collect();
        self.paint(&mut points, overlay)?;
        view.pixels
            .iter_mut()
            .filter(|pixel| pixel.depth_m > 0.0)
            .zip(points)
            .for_each(|(pixel, point)| pixel.weight = point.weight);
        Ok(())
    }
}

impl View {
    /// In the world, what the pixel at index `at` shows.
    pub fn point_at(&self, at: usize) -> Option<Vector3<f32>> {
        let depth_m = f64::from(self.pixels.get(at).filter(|pixel| pixel.depth_m > 0.0)?.depth_m);
        let ray = self.camera.ray((at % self.camera.width) as f64, (at / self.camera.width) as f64);
        Some((self.world_from_camera * Point3::from(ray * depth_m)).coords.cast())
    }
}
