//! Compiling `assets/model.wgsl` into render pipelines.

use wgpu::{RenderPipeline, ShaderModule};

use super::look::{COLOUR_MAP, Shading};
use super::model::POINTS_PER_ROW;
use super::picture::{COLOUR_FORMAT, DEPTH_FORMAT};
use crate::geometry::SurfacePoint;
use crate::model::evidence::Overlay;

/// The first four draw a form of the model into a picture's layers, and the last finishes the picture.
#[derive(Clone)]
pub struct Pipelines {
    pub mesh: RenderPipeline,
    pub textured: RenderPipeline,
    pub raycast: RenderPipeline,
    pub cloud: RenderPipeline,
    pub compose: RenderPipeline,
}

/// What sets one pipeline apart from the others.
struct Recipe<'a> {
    vertex_entry: &'a str,
    fragment_entry: &'a str,
    vertex_buffers: &'a [Option<wgpu::VertexBufferLayout<'a>>],
    cull_mode: Option<wgpu::Face>,
    depth: Option<wgpu::DepthStencilState>,
}

impl Pipelines {
    pub fn new(device: &wgpu::Device) -> Self {
        let source = wgpu::ShaderSource::Wgsl(shader_source().into());
        let module =
            device.create_shader_module(wgpu::ShaderModuleDescriptor { label: Some("model"), source });
        let points = wgpu::VertexBufferLayout {
            array_stride: size_of::<SurfacePoint>() as u64,
            step_mode: wgpu::VertexStepMode::Vertex,
            attributes: &wgpu::vertex_attr_array![0 => Float32x3, 1 => Uint32, 2 => Uint32, 3 => Float32],
        };
        let mesh = Recipe {
            vertex_buffers: &[Some(points.clone())],
            // Back faces are culled so that one can look into a room through its nearest wall.
            cull_mode: Some(wgpu::Face::Back),
            ..Recipe::new("vertex", "face")
        };
        let coordinates = wgpu::VertexBufferLayout {
            array_stride: size_of::<[f32; 2]>() as u64,
            step_mode: wgpu::VertexStepMode::Vertex,
            attributes: &wgpu::vertex_attr_array![4 => Float32x2],
        };
        let textured = Recipe {
            vertex_buffers: &[Some(points), Some(coordinates)],
            cull_mode: mesh.cull_mode,
            ..Recipe::new("textured_vertex", "textured_face")
        };
        Self {
            mesh: mesh.build(device, &module),
            textured: textured.build(device, &module),
            raycast: Recipe::new("cover", "raycast").build(device, &module),
            cloud: Recipe::new("splat", "disc").build(device, &module),
            compose: Recipe { depth: None, ..Recipe::new("cover", "compose") }.build(device, &module),
        }
    }
}

/// The shader, after the constants that it shares with the host.
fn shader_source() -> String {
    [
        &format!("const NO_VALUE = {:e};", Overlay::NONE / 2.0),
        &format!("const COLOUR_STOPS = {};", COLOUR_MAP.len()),
        &format!("const POINTS_PER_ROW = {POINTS_PER_ROW}u;"),
        &format!("const SHADING_COLOUR = {}u;", Shading::Colour as u32),
        &format!("const SHADING_NORMALS = {}u;", Shading::Normals as u32),
        include_str!("../../assets/model.wgsl"),
    ]
    .join("\n")
}

impl<'a> Recipe<'a> {
    /// A pipeline that tests depth, and has no vertex buffer.
    fn new(vertex_entry: &'a str, fragment_entry: &'a str) -> Self {
        let depth = wgpu::DepthStencilState {
            format: DEPTH_FORMAT,
            depth_write_enabled: Some(true),
            // Depth is reversed, so what is nearer has the greater value.
            depth_compare: Some(wgpu::CompareFunction::Greater),
            stencil: Default::default(),
            bias: Default::default(),
        };
        Self { vertex_entry, fragment_entry, vertex_buffers: &[], cull_mode: None, depth: Some(depth) }
    }

    fn build(self, device: &wgpu::Device, module: &ShaderModule) -> RenderPipeline {
        device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some(self.fragment_entry),
            layout: None,
            vertex: wgpu::VertexState {
                module,
                entry_point: Some(self.vertex_entry),
                compilation_options: Default::default(),
                buffers: self.vertex_buffers,
            },
            primitive: wgpu::PrimitiveState { cull_mode: self.cull_mode, ..Default::default() },
            depth_stencil: self.depth,
            multisample: Default::default(),
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: Some(self.fragment_entry),
                compilation_options: Default::default(),
                targets: &[Some(COLOUR_FORMAT.into())],
            }),
            multiview_mask: None,
            cache: None,
        })
    }
}
