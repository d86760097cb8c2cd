//! The steps from a raw surface to a finished one, in their order.

use super::Neighbours;
use crate::Result;
use crate::geometry::{Extent, Surface};
use crate::gpu::Gpu;
use crate::progress::reached;

/// By default, nothing.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Finishing {
    /// The scanner does this first, since it knows roughly which way is up.
    pub level: bool,
    pub min_weight: Option<f32>,
    pub crop: Option<Extent>,
    pub outlier_sigmas: Option<f64>,
    pub min_piece_m2: Option<f32>,
    /// Neighbours to fit a plane to: for moving each point onto it, and for its normal alone.
    pub smooth: Option<usize>,
    pub normals: Option<usize>,
    pub fill_holes_m: Option<f32>,
    pub solid: bool,
    pub triangles: Option<usize>,
}

impl Finishing {
    pub fn apply(
        &self,
        mut surface: Surface,
        gpu: &Gpu,
        voxel_m: f32,
        warnings: &mut Vec<String>,
    ) -> Result<Surface> {
        if let Some(least) = self.min_weight {
            let heavy: Vec<bool> = surface.points.iter().map(|point| point.weight >= least).collect();
            surface = surface.keeping(&heavy);
        }
        if let Some(extent) = &self.crop {
            surface = surface.cropped(extent);
        }
        reached(1, 6)?;
        if let Some(sigmas) = self.outlier_sigmas {
            surface = surface.without_outliers(&mut Neighbours::new(gpu)?, sigmas)?;
        }
        if let Some(area_m2) = self.min_piece_m2 {
            surface = surface.without_pieces_under(area_m2);
        }
        reached(2, 6)?;
        for (count, smooth) in [(self.smooth, true), (self.normals, false)] {
            if let Some(count) = count {
                surface = surface.refitted(&mut Neighbours::new(gpu)?, count, smooth)?;
            }
        }
        reached(3, 6)?;
        if let Some(width_m) = self.fill_holes_m {
            surface = surface.with_holes_filled(width_m);
        }
        reached(4, 6)?;
        if self.solid {
            surface =
                surface.solid(&mut Neighbours::new(gpu)?, voxel_m, self.crop.as_ref())?.without_crumbs();
        }
        reached(5, 6)?;
        if let Some(count) = self.triangles {
            surface = if self.solid { surface.decimated_closed(count)? } else { surface.decimated(count) };
            let left = surface.triangles.len();
            warnings.extend((left > count).then(|| format!("the mesh keeps {left} triangles, since fewer would break it. Remove small pieces and fill holes first")));
        }
        Ok(surface)
    }
}
