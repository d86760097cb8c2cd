//! Baking an atlas from colour images. Each patch of the mesh takes its pixels, unblended, from one image that
//! saw it well, so the texture is as sharp as the camera.

mod atlas;
mod chart;
mod patches;
mod photo;
#[cfg(test)]
mod tests;

pub use atlas::Texture;
use chart::Chart;
pub use photo::Photo;

use crate::Result;
use crate::geometry::Surface;

impl Surface {
    /// Returns the same triangles, with points repeated along the seams, and their texture. `photos` is called
    /// twice and must give the same photos each time, so that they need not all be in memory at once.
    pub(crate) fn textured<I: Iterator<Item = Result<Photo>>>(
        &self,
        photos: impl Fn() -> Result<I>,
    ) -> Result<(Self, Texture)> {
        let patches = patches::divide(self, photos()?)?;
        // The patches are sorted by photo, and those that have none come first.
        let unseen = patches.iter().take_while(|patch| patch.photo.is_none());
        let mut charts: Vec<Chart> = unseen.map(|patch| Chart::flat(self, patch)).collect();
        for (index, photo) in photos()?.enumerate() {
            let photo = photo?;
            let seen = patches[charts.len()..].iter().take_while(|patch| patch.photo == Some(index));
            charts.extend(seen.map(|patch| Chart::cut(self, patch, &photo)));
        }
        Ok(atlas::assemble(self, &patches, &charts))
    }
}
