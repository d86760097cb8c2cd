//! The steps from a raw surface to a finished one, in their order.

use super::clean::{self, Refit};
use super::neighbours::Neighbours;
use super::{decimate, holes, solid};
use crate::Result;
use crate::geometry::{Extent, Surface};
use crate::gpu::Gpu;
use crate::progress::reached;

/// Progress is reported in this many stages.
const STAGES: usize = 6;

/// A recipe that says which steps to take. The default takes none.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Finishing {
    /// Puts the floor at y = 0. The scanner does this before the other steps, since it knows roughly which way
    /// is up.
    pub level: bool,
    /// Removes the points that were fused with less weight.
    pub min_weight: Option<f32>,
    pub crop: Option<Extent>,
    /// Removes the points that are this many sigmas further from their neighbours than is usual.
    pub outlier_sigmas: Option<f64>,
    /// Removes the connected pieces that have less area.
    pub min_piece_m2: Option<f32>,
    /// Moves each point onto the plane of this many neighbours, and gives it that plane's normal.
    pub smooth: Option<usize>,
    /// Gives each point the normal of the plane of this many neighbours.
    pub normals: Option<usize>,
    /// Fills the holes that are no wider than this.
    pub fill_holes_m: Option<f32>,
    /// Closes the surface into a watertight solid.
    pub solid: bool,
    /// Decimates the mesh to at most this many triangles.
    pub triangles: Option<usize>,
}

impl Finishing {
    /// Takes every step but levelling, and adds to `warnings` what could not be done as asked.
    pub fn apply(
        &self,
        mut surface: Surface,
        gpu: &Gpu,
        voxel_m: f32,
        warnings: &mut Vec<String>,
    ) -> Result<Surface> {
        if let Some(min_weight) = self.min_weight {
            surface = clean::without_weights_under(surface, min_weight);
        }
        if let Some(extent) = &self.crop {
            surface = clean::cropped(surface, extent);
        }
        reached(1, STAGES)?;
        if let Some(sigmas) = self.outlier_sigmas {
            surface = clean::without_outliers(surface, &mut Neighbours::new(gpu)?, sigmas)?;
        }
        if let Some(area_m2) = self.min_piece_m2 {
            surface = clean::without_pieces_under(surface, area_m2);
        }
        reached(2, STAGES)?;
        if let Some(count) = self.smooth {
            surface = clean::refitted(surface, &mut Neighbours::new(gpu)?, count, Refit::NormalAndPosition)?;
        }
        if let Some(count) = self.normals {
            surface = clean::refitted(surface, &mut Neighbours::new(gpu)?, count, Refit::Normal)?;
        }
        reached(3, STAGES)?;
        if let Some(width_m) = self.fill_holes_m {
            surface = holes::with_holes_filled(surface, width_m);
        }
        reached(4, STAGES)?;
        if self.solid {
            surface = solid::closed(&surface, &mut Neighbours::new(gpu)?, voxel_m, self.crop.as_ref())?;
            surface = clean::without_specks(surface);
        }
        reached(5, STAGES)?;
        if let Some(count) = self.triangles {
            surface = if self.solid {
                decimate::decimated_watertight(surface, count)?
            } else {
                decimate::decimated(surface, count)
            };
            let left = surface.triangles.len();
            if left > count {
                warnings.push(format!(
                    "the mesh keeps {left} triangles, since fewer would break it. Remove small pieces and \
                     fill holes first"
                ));
            }
        }
        Ok(surface)
    }
}
