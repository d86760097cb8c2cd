//! What tracking needs of a model: an image of its surface from a pose.

use crate::Result;
use crate::geometry::{Intrinsics, Pose};
use crate::gpu::Buffer;

/// The model as the tracker last saw it.
pub struct Raycast<'a> {
    /// Holds [`Self::PLANES`] planes of equal length.
    pub maps: &'a Buffer<f32>,
    pub camera: Intrinsics,
    pub world_from_camera: Pose,
}

impl Raycast<'_> {
    /// The planes are the point's x, y and z, the normal's x, y and z, and the intensity, in the camera's frame.
    pub const PLANES: usize = 7;

    /// Returns the index in `maps` at which the plane of z, the depth, starts.
    pub fn first_depth(&self) -> usize {
        2 * self.maps.len() / Self::PLANES
    }
}

/// A model that frames can be aligned to.
pub trait Raycaster {
    /// Writes the surface that the camera sees to the [`Raycast::PLANES`] equal planes of `maps`.
    /// If the depth that was `seen` from there is known, the surface is looked for only near that depth.
    fn raycast_maps(
        &mut self,
        camera: &Intrinsics,
        world_from_camera: &Pose,
        seen: Option<&Buffer<[f32; 2]>>,
        maps: &Buffer<f32>,
    ) -> Result<()>;
}
