//! A surface on the graphics device, in chunks that are uploaded and culled one by one.

use std::collections::HashMap;
use std::sync::Arc;

use bytemuck::{Zeroable, cast_slice};
use nalgebra::Vector3;
use wgpu::{BufferUsages, TextureFormat, TextureView};

use super::coarse::coarse_triangles;
use super::context::Context;
use super::shot::Shot;
use crate::geometry::{Image, Intrinsics, Pose, Surface, SurfacePoint};
use crate::model::volume::{Part, View};

pub const POINTS_PER_ROW: usize = 512;
/// Every device allows a texture of 2048 rows.
const POINTS_PER_CHUNK: usize = 2048 * POINTS_PER_ROW;
/// A point's 24 bytes take this many texels of two 32-bit words.
const TEXELS_PER_POINT: usize = 3;
/// A model with this many triangles has its far parts drawn with one point for each cube of `COARSE_VOXELS`, where
/// such a cube is under `COARSE_PIXELS` wide.
const LARGE_TRIANGLES: usize = 2_000_000;
const COARSE_VOXELS: f32 = 4.0;
const COARSE_PIXELS: f32 = 5.0;
/// This many triangles are made coarse in one frame of the window.
const TRIANGLES_A_TURN: usize = 1_000_000;

/// What one draw call draws.
pub enum Chunk {
    /// A raycast covers the whole picture.
    Raycast {
        pixels: TextureView,
    },
    /// Each point is drawn as a triangle, and so takes three vertices.
    Points {
        points: TextureView,
        vertex_count: u32,
    },
    Mesh {
        points: wgpu::Buffer,
        indices: wgpu::Buffer,
        index_count: u32,
        skin: Option<Skin>,
    },
}

/// A mesh's texture on the device.
pub struct Skin {
    pub coordinates: wgpu::Buffer,
    pub atlas: TextureView,
}

impl Chunk {
    /// `view` must be no larger than the renderer's `max_side`.
    pub fn of_view(context: &impl AsRef<Context>, view: &View) -> Self {
        let bytes = cast_slice(&view.pixels);
        Self::Raycast {
            pixels: context.as_ref().data_texture(view.camera.size(), TextureFormat::Rgba32Uint, bytes),
        }
    }

    fn of_points(context: &Context, points: &[SurfacePoint]) -> Self {
        let rows = points.len().div_ceil(POINTS_PER_ROW);
        let mut padded = points.to_vec();
        padded.resize(rows * POINTS_PER_ROW, SurfacePoint::zeroed());
        let size = [TEXELS_PER_POINT * POINTS_PER_ROW, rows];
        Self::Points {
            points: context.data_texture(size, TextureFormat::Rg32Uint, cast_slice(&padded)),
            vertex_count: 3 * points.len() as u32,
        }
    }

    fn of_mesh(context: &Context, mesh: &Surface, skin: Option<Skin>) -> Self {
        Self::Mesh {
            points: context.buffer(cast_slice(&mesh.points), BufferUsages::VERTEX),
            indices: context.buffer(cast_slice(&mesh.triangles), BufferUsages::INDEX),
            index_count: 3 * mesh.triangles.len() as u32,
            skin,
        }
    }
}

#[derive(Default)]
pub struct Model {
    parts: Vec<UploadedPart>,
    is_mesh: bool,
}

struct UploadedPart {
    part: Arc<Part>,
    chunks: Vec<Chunk>,
    /// The same with fewer triangles, once that has been wanted.
    coarse: Option<Chunk>,
}

impl Model {
    /// Makes the model show `parts`, as a mesh or as a cloud. Only the parts that are new are uploaded.
    pub fn update(&mut self, context: &impl AsRef<Context>, parts: &[Arc<Part>], is_mesh: bool) {
        if is_mesh != self.is_mesh {
            self.parts.clear();
            self.is_mesh = is_mesh;
        }
        let mut old: HashMap<*const Part, UploadedPart> =
            self.parts.drain(..).map(|uploaded| (Arc::as_ptr(&uploaded.part), uploaded)).collect();
        // The parts of one model all have the same atlas.
        let mut atlas = None;
        for part in parts {
            let uploaded = match old.remove(&Arc::as_ptr(part)) {
                Some(uploaded) => uploaded,
                None => UploadedPart {
                    part: part.clone(),
                    coarse: None,
                    chunks: self.upload(context.as_ref(), part, &mut atlas),
                },
            };
            self.parts.push(uploaded);
        }
    }

    fn upload(&self, context: &Context, part: &Part, atlas: &mut Option<TextureView>) -> Vec<Chunk> {
        let surface = &part.surface;
        if !self.is_mesh {
            surface.points.chunks(POINTS_PER_CHUNK).map(|points| Chunk::of_points(context, points)).collect()
        } else if surface.triangles.is_empty() {
            Vec::new()
        } else {
            let skin = part.texture.as_ref().map(|texture| Skin {
                coordinates: context.buffer(cast_slice(&texture.coordinates), BufferUsages::VERTEX),
                atlas: atlas.get_or_insert_with(|| upload_atlas(context, &texture.atlas)).clone(),
            });
            vec![Chunk::of_mesh(context, surface, skin)]
        }
    }

    /// Makes coarse meshes for some of the parts that are far away, if the model is large. Returns whether it made any.
    pub fn coarsen(&mut self, context: &impl AsRef<Context>, shot: &Shot) -> bool {
        let triangles: usize = self.parts.iter().map(|uploaded| uploaded.part.surface.triangles.len()).sum();
        if triangles < LARGE_TRIANGLES {
            return false;
        }
        let mut done = 0;
        for UploadedPart { part, chunks, coarse } in &mut self.parts {
            if let [Chunk::Mesh { points, skin: None, .. }] = &chunks[..]
                && coarse.is_none()
                && done < TRIANGLES_A_TURN
                && is_far(part, shot)
            {
                let mut triangles = coarse_triangles(&part.surface, COARSE_VOXELS * shot.look.voxel_m);
                // A buffer cannot be empty.
                triangles.push([0; 3]);
                let indices = context.as_ref().buffer(cast_slice(&triangles), BufferUsages::INDEX);
                *coarse = Some(Chunk::Mesh {
                    points: points.clone(),
                    indices,
                    index_count: 3 * triangles.len() as u32,
                    skin: None,
                });
                done += part.surface.triangles.len();
            }
        }
        done > 0
    }

    /// The chunks of those parts whose boxes may reach into the view.
    pub fn chunks_in_view(&self, shot: &Shot) -> Vec<&Chunk> {
        let mut chunks = Vec::new();
        for uploaded in
            self.parts.iter().filter(|own| may_be_seen(&own.part, &shot.camera, &shot.world_from_camera))
        {
            match &uploaded.coarse {
                Some(coarse) if is_far(&uploaded.part, shot) => chunks.push(coarse),
                _ => chunks.extend(&uploaded.chunks),
            }
        }
        chunks
    }
}

fn is_far(part: &Part, shot: &Shot) -> bool {
    let eye = shot.world_from_camera.translation.vector.cast::<f32>();
    let distance_m = (eye.sup(&part.extent.least).inf(&part.extent.most) - eye).norm();
    COARSE_VOXELS * shot.look.voxel_m * (shot.camera.fx as f32) < COARSE_PIXELS * distance_m
}

fn upload_atlas(context: &Context, atlas: &Image<[u8; 3]>) -> TextureView {
    let factor = atlas.size[0].max(atlas.size[1]).div_ceil(context.max_side());
    let opaque = atlas.shrunk(factor).map(|[red, green, blue]| [red, green, blue, u8::MAX]);
    context.data_texture(opaque.size, TextureFormat::Rgba8Unorm, opaque.pixels.as_flattened())
}

/// Whether the part's box has a corner within each of the four sides of the frustum.
fn may_be_seen(part: &Part, camera: &Intrinsics, world_from_camera: &Pose) -> bool {
    // The frustum is taken as symmetric, and two pixels wider than the picture.
    let edge = camera.ray(-2.0, -2.0);
    let inward_normals =
        [[1.0, 0.0, -edge.x], [-1.0, 0.0, -edge.x], [0.0, 1.0, -edge.y], [0.0, -1.0, -edge.y]];
    let corners =
        part.extent.corners().map(|at| world_from_camera.inverse_transform_point(&at.cast().into()));
    inward_normals
        .iter()
        .all(|&inward| corners.iter().any(|corner| corner.coords.dot(&Vector3::from(inward)) > 0.0))
}
