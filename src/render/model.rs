//! A surface on the graphics device, in chunks that are uploaded and culled one by one.

use std::collections::HashMap;
use std::sync::Arc;

use bytemuck::{Zeroable, cast_slice};
use nalgebra::Vector3;
use wgpu::util::{DeviceExt, TextureDataOrder};
use wgpu::{BufferUsages, TextureFormat, TextureUsages, TextureView};

use super::Renderer;
use super::picture::descriptor;
use crate::geometry::{Intrinsics, Pose};
use crate::model::volume::{Part, View};
use crate::{Surface, SurfacePoint};

pub const POINTS_PER_ROW: usize = 512;
/// 2048 rows: a texture that every device allows.
const POINTS_PER_CHUNK: usize = 2048 * POINTS_PER_ROW;

/// Something to draw, and how many vertices that takes.
pub enum Chunk {
    /// It covers the picture.
    Raycast(TextureView),
    Points(TextureView, u32),
    /// Points and indices.
    Mesh([wgpu::Buffer; 2], u32),
}

impl Chunk {
    fn texture(
        Renderer { device, queue, .. }: &Renderer,
        size: [usize; 2],
        format: TextureFormat,
        bytes: &[u8],
    ) -> TextureView {
        let descriptor = descriptor(size, format, TextureUsages::TEXTURE_BINDING);
        device
            .create_texture_with_data(queue, &descriptor, TextureDataOrder::LayerMajor, bytes)
            .create_view(&Default::default())
    }

    /// `view` is no larger than the renderer's `max_side`.
    pub fn of_view(renderer: &Renderer, view: &View) -> Self {
        Self::Raycast(Self::texture(
            renderer,
            view.camera.size(),
            TextureFormat::Rgba32Uint,
            cast_slice(&view.pixels),
        ))
    }

    fn of_points(renderer: &Renderer, points: &[SurfacePoint]) -> Self {
        let (rows, mut padded) = (points.len().div_ceil(POINTS_PER_ROW), points.to_vec());
        padded.resize(rows * POINTS_PER_ROW, SurfacePoint::zeroed());
        let texture =
            Self::texture(renderer, [3 * POINTS_PER_ROW, rows], TextureFormat::Rg32Uint, cast_slice(&padded));
        Self::Points(texture, 3 * points.len() as u32)
    }

    fn of_mesh(renderer: &Renderer, Surface { points, triangles }: &Surface) -> Option<Self> {
        let arrays =
            [(cast_slice(points), BufferUsages::VERTEX), (cast_slice(triangles), BufferUsages::INDEX)];
        (!triangles.is_empty()).then(|| {
            Self::Mesh(arrays.map(|(bytes, usage)| renderer.buffer(bytes, usage)), 3 * triangles.len() as u32)
        })
    }
}

#[derive(Default)]
pub struct Model {
    parts: Vec<(Arc<Part>, Vec<Chunk>)>,
    is_mesh: bool,
}

impl Model {
    /// Uploads only the parts that are new.
    pub fn update(&mut self, renderer: &Renderer, parts: &[Arc<Part>], is_mesh: bool) {
        let old = self.parts.drain(..).filter(|_| is_mesh == self.is_mesh);
        let mut old: HashMap<_, _> = old.map(|own| (Arc::as_ptr(&own.0), own)).collect();
        let upload = |surface: &Surface| match is_mesh {
            true => Vec::from_iter(Chunk::of_mesh(renderer, surface)),
            false => surface
                .points
                .chunks(POINTS_PER_CHUNK)
                .map(|points| Chunk::of_points(renderer, points))
                .collect(),
        };
        let kept = |part: &Arc<Part>| {
            old.remove(&Arc::as_ptr(part)).unwrap_or_else(|| (part.clone(), upload(&part.surface)))
        };
        (self.parts, self.is_mesh) = (parts.iter().map(kept).collect(), is_mesh);
    }

    /// Those of the parts whose boxes may reach into the view.
    pub fn chunks_in_view(&self, camera: &Intrinsics, world_from_camera: &Pose) -> Vec<&Chunk> {
        let edge = camera.ray(-2.0, -2.0);
        let sides = [[1.0, 0.0, -edge.x], [-1.0, 0.0, -edge.x], [0.0, 1.0, -edge.y], [0.0, -1.0, -edge.y]];
        let is_in_view = |part: &Part| {
            let corners =
                part.extent.corners().map(|at| world_from_camera.inverse_transform_point(&at.cast().into()));
            sides
                .iter()
                .all(|&side| corners.iter().any(|corner| corner.coords.dot(&Vector3::from(side)) > 0.0))
        };
        self.parts.iter().filter(|(part, _)| is_in_view(part)).flat_map(|(_, chunks)| chunks).collect()
    }
}
