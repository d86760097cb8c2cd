//! Baking a texture from photographs.
//!
//! Each photograph is warped and its colours corrected until all agree on the mesh (after Zhou and Koltun, 2014).
//! Each texel then blends those that show it, with weights so steep that the best one or two count. The weights vary
//! smoothly over the surface and know nothing of the atlas, so there is no seam to level afterwards.

mod agreement;
mod atlas;
mod baking;
mod charts;
mod grid;
mod outline;
mod photo;
mod samples;
#[cfg(test)]
mod tests;
mod trust;
mod view;
mod warping;

pub use atlas::MAX_ATLAS_SIDE;
pub use photo::Photo;

use super::adjacency::Adjacency;
use crate::Result;
use crate::geometry::{Surface, Texture};
use crate::progress::{on_all_cores_watched, stage};
use atlas::Layout;
use outline::Outline;
use samples::Samples;
use view::View;

/// A mesh with its points repeated along the edges of the charts, and its texture.
pub struct Textured {
    pub surface: Surface,
    pub texture: Texture,
}

impl Surface {
    /// No side of the texture is longer than `max_side`.
    pub(crate) fn textured(&self, photos: &[Photo], max_side: usize) -> Result<Textured> {
        let outline = Outline::of(self);
        let view_of = |index: usize| View::new(&photos[index], self, &outline);
        let views = stage(0.0..0.15, || on_all_cores_watched(photos.len(), view_of))?;
        let mut views: Vec<View> = views.into_iter().flatten().collect();
        let samples = Samples::on(self, &views);
        let found = stage(0.15..0.5, || agreement::reconcile(&mut views, &samples))?;
        drop(samples);

        let adjacency = Adjacency::of(self);
        let usual_texel_m = found.usual_texel_m();
        let mut charts = charts::divide(self, &adjacency, usual_texel_m);
        for chart in &mut charts {
            chart.texel_m = found.texel_m(chart.corners(self)).unwrap_or(2.0 * usual_texel_m);
        }
        let layout = Layout::fitting(&mut charts, max_side)?;
        let plain_colours = baking::plain_colours(self, &adjacency, &found.colours);
        drop((adjacency, found));
        let atlas = stage(0.5..1.0, || baking::bake(self, &plain_colours, &views, &charts, &layout))?;
        drop((views, plain_colours));
        let (surface, coordinates) = layout.split(self, &charts);
        Ok(Textured { surface, texture: Texture { atlas: atlas.into(), coordinates } })
    }
}
