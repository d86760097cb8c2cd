//! A picture that is laid over a mesh.

use std::sync::Arc;

use super::Image;

#[derive(Clone)]
pub struct Texture {
    pub atlas: Arc<Image<[u8; 3]>>,
    /// Each point of the mesh has coordinates from 0 to 1, with the origin at the top left.
    pub coordinates: Vec<[f32; 2]>,
}
