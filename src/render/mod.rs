//! Draws the model with `assets/model.wgsl` into textures of its own, which egui then shows.
//!
//! Drawing offscreen gives the 3D view a depth buffer, and lets an unchanged view cost nothing.

use bytemuck::{Pod, Zeroable};
use eframe::egui_wgpu::RenderState;
use egui::{Color32, Rect, Ui, pos2};
use wgpu::util::{BufferInitDescriptor, DeviceExt, TextureDataOrder};
use wgpu::{BufferUsages, Extent3d, RenderPipeline, TextureFormat, TextureUsages, TextureView};

use super::display::{COLOUR_MAP, Look, Shading};
use crate::geometry::{Intrinsics, Pose};
use crate::volume::View;
use crate::{Surface, SurfacePoint};

pub const BACKGROUND: Color32 = Color32::from_rgb(16, 18, 22);
const TARGET_FORMAT: TextureFormat = TextureFormat::Rgba8Unorm;
const DEPTH_FORMAT: TextureFormat = TextureFormat::Depth32Float;
const POINTS_PER_ROW: usize = 512;
/// 2048 rows: a texture that every device allows.
const POINTS_PER_CHUNK: usize = 2048 * POINTS_PER_ROW;
/// In voxels: discs on a square grid leave no gaps from a radius of 0.71.
const POINT_RADIUS: f32 = 0.75;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Uniforms {
    camera_from_world: [[f32; 4]; 4],
    lens: [f32; 4],
    colour_map: [[f32; 4]; COLOUR_MAP.len()],
    shading: u32,
    overlay_opacity: f32,
    range: [f32; 2],
    point_radius_m: f32,
    pixel_angle: f32,
    is_logarithmic: u32,
    least_value: f32,
}

/// Something to draw, and how many vertices that takes.
pub enum Chunk {
    /// Pixels or points.
    Texture(TextureView, u32),
    /// Points and indices.
    Mesh([wgpu::Buffer; 2], u32),
}

/// A picture that egui can show.
#[derive(Default)]
pub struct Canvas {
    target: Option<Target>,
}

struct Target {
    size: [usize; 2],
    colour: TextureView,
    depth: TextureView,
    id: egui::TextureId,
}

impl Canvas {
    pub fn paint(&self, ui: &Ui, rect: Rect) {
        if let Some(target) = &self.target {
            ui.painter().image(
                target.id,
                rect,
                Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0)),
                Color32::WHITE,
            );
        }
    }
}

pub struct Renderer {
    state: RenderState,
    raycast: RenderPipeline,
    cloud: RenderPipeline,
    mesh: RenderPipeline,
}

fn descriptor(
    [width, height]: [usize; 2],
    format: TextureFormat,
    usage: TextureUsages,
) -> wgpu::TextureDescriptor<'static> {
    wgpu::TextureDescriptor {
        label: None,
        size: Extent3d { width: width as u32, height: height as u32, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage,
        view_formats: &[],
    }
}

impl Renderer {
    pub fn new(state: RenderState) -> Self {
        let source = format!(
            "const NO_VALUE = {:e};\nconst COLOUR_STOPS = {};\nconst POINTS_PER_ROW = {POINTS_PER_ROW}u;\nconst SHADING_COLOUR = {}u;\nconst SHADING_NORMALS = {}u;\n{}",
            crate::evidence::Overlay::NONE / 2.0,
            COLOUR_MAP.len(),
            Shading::Colour as u32,
            Shading::Normals as u32,
            include_str!("../../assets/model.wgsl")
        );
        let source = wgpu::ShaderSource::Wgsl(source.into());
        let module =
            &state.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: Some("model"), source });
        let pipeline = |vertex: &str, fragment: &str, buffers: &[_]| {
            state.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
                label: Some(fragment),
                layout: None,
                vertex: wgpu::VertexState {
                    module,
                    entry_point: Some(vertex),
                    compilation_options: Default::default(),
                    buffers,
                },
                // So that one can look into a room through its nearest wall.
                primitive: wgpu::PrimitiveState {
                    cull_mode: (!buffers.is_empty()).then_some(wgpu::Face::Back),
                    ..Default::default()
                },
                depth_stencil: Some(wgpu::DepthStencilState {
                    format: DEPTH_FORMAT,
                    depth_write_enabled: Some(true),
                    depth_compare: Some(wgpu::CompareFunction::Greater),
                    stencil: Default::default(),
                    bias: Default::default(),
                }),
                multisample: Default::default(),
                fragment: Some(wgpu::FragmentState {
                    module,
                    entry_point: Some(fragment),
                    compilation_options: Default::default(),
                    targets: &[Some(TARGET_FORMAT.into())],
                }),
                multiview_mask: None,
                cache: None,
            })
        };
        let points = wgpu::VertexBufferLayout {
            array_stride: size_of::<SurfacePoint>() as u64,
            step_mode: wgpu::VertexStepMode::Vertex,
            attributes: &wgpu::vertex_attr_array![0 => Float32x3, 1 => Uint32, 2 => Uint32, 3 => Float32],
        };
        let mesh = pipeline("vertex", "face", &[Some(points)]);
        Self {
            raycast: pipeline("cover", "raycast", &[]),
            cloud: pipeline("splat", "disc", &[]),
            mesh,
            state,
        }
    }

    /// The longest side of a picture.
    pub fn max_side(&self) -> usize {
        self.state.device.limits().max_texture_dimension_2d as usize
    }

    pub fn upload_points(&self, points: &[SurfacePoint]) -> Vec<Chunk> {
        let upload = |points: &[SurfacePoint]| {
            let (rows, mut padded) = (points.len().div_ceil(POINTS_PER_ROW), points.to_vec());
            padded.resize(rows * POINTS_PER_ROW, SurfacePoint::zeroed());
            self.upload(
                [3 * POINTS_PER_ROW, rows],
                TextureFormat::Rg32Uint,
                bytemuck::cast_slice(&padded),
                points.len(),
            )
        };
        points.chunks(POINTS_PER_CHUNK).map(upload).collect()
    }

    pub fn upload_mesh(&self, Surface { points, triangles }: &Surface) -> Vec<Chunk> {
        let buffer = |contents: &[u8], usage| {
            self.state.device.create_buffer_init(&BufferInitDescriptor { label: None, contents, usage })
        };
        let buffers = || {
            [
                buffer(bytemuck::cast_slice(points), BufferUsages::VERTEX),
                buffer(bytemuck::cast_slice(triangles), BufferUsages::INDEX),
            ]
        };
        Vec::from_iter((!triangles.is_empty()).then(|| Chunk::Mesh(buffers(), 3 * triangles.len() as u32)))
    }

    /// The chunks are all meshes or all points.
    pub fn draw_surface(
        &self,
        canvas: &mut Canvas,
        chunks: &[&Chunk],
        camera: &Intrinsics,
        pose: &Pose,
        look: &Look,
    ) {
        let pipeline = if matches!(chunks, [Chunk::Mesh(..), ..]) { &self.mesh } else { &self.cloud };
        self.draw(canvas, pipeline, chunks, camera, pose, look);
    }

    pub fn draw_raycast(&self, canvas: &mut Canvas, view: &View, look: &Look) {
        if view.camera.width.max(view.camera.height) <= self.max_side() {
            let chunk = self.upload(
                view.camera.size(),
                TextureFormat::Rgba32Uint,
                bytemuck::cast_slice(&view.pixels),
                1,
            );
            self.draw(canvas, &self.raycast, &[&chunk], &view.camera, &view.world_from_camera, look);
        }
    }

    fn upload(&self, size: [usize; 2], format: TextureFormat, bytes: &[u8], triangles: usize) -> Chunk {
        let descriptor = descriptor(size, format, TextureUsages::TEXTURE_BINDING);
        let RenderState { device, queue, .. } = &self.state;
        let texture =
            device.create_texture_with_data(queue, &descriptor, TextureDataOrder::LayerMajor, bytes);
        Chunk::Texture(texture.create_view(&Default::default()), 3 * triangles as u32)
    }

    fn target<'a>(&self, canvas: &'a mut Canvas, size: [usize; 2]) -> &'a Target {
        let (device, mut egui) = (&self.state.device, self.state.renderer.write());
        if let Some(old) = canvas.target.take_if(|target| target.size != size) {
            egui.free_texture(&old.id);
        }
        canvas.target.get_or_insert_with(|| {
            let texture = |format, usage| {
                device.create_texture(&descriptor(size, format, usage)).create_view(&Default::default())
            };
            let colour =
                texture(TARGET_FORMAT, TextureUsages::RENDER_ATTACHMENT | TextureUsages::TEXTURE_BINDING);
            let id = egui.register_native_texture(device, &colour, wgpu::FilterMode::Linear);
            Target { size, colour, depth: texture(DEPTH_FORMAT, TextureUsages::RENDER_ATTACHMENT), id }
        })
    }

    fn draw(
        &self,
        canvas: &mut Canvas,
        pipeline: &RenderPipeline,
        chunks: &[&Chunk],
        camera: &Intrinsics,
        pose: &Pose,
        look: &Look,
    ) {
        let (device, target) = (&self.state.device, self.target(canvas, camera.size()));
        let uniforms = device.create_buffer_init(&BufferInitDescriptor {
            label: None,
            contents: bytemuck::bytes_of(&Uniforms::new(camera, pose, look)),
            usage: BufferUsages::UNIFORM,
        });
        let [r, g, b, a] = BACKGROUND.to_normalized_gamma_f32().map(f64::from);
        let mut encoder = device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: &target.colour,
                depth_slice: None,
                resolve_target: None,
                ops: wgpu::Operations {
                    load: wgpu::LoadOp::Clear(wgpu::Color { r, g, b, a }),
                    store: wgpu::StoreOp::Store,
                },
            })],
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &target.depth,
                depth_ops: Some(wgpu::Operations {
                    load: wgpu::LoadOp::Clear(0.0),
                    store: wgpu::StoreOp::Discard,
                }),
                stencil_ops: None,
            }),
            ..Default::default()
        });
        pass.set_pipeline(pipeline);
        let layout = &pipeline.get_bind_group_layout(0);
        let bind = |data: Option<&TextureView>| {
            let resources = [uniforms.as_entire_binding()]
                .into_iter()
                .chain(data.map(wgpu::BindingResource::TextureView));
            let entries: Vec<_> = resources
                .zip(0..)
                .map(|(resource, binding)| wgpu::BindGroupEntry { binding, resource })
                .collect();
            device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries })
        };
        let mut plain = None;
        for chunk in chunks {
            match chunk {
                Chunk::Texture(data, vertices) => {
                    pass.set_bind_group(0, &bind(Some(data)), &[]);
                    pass.draw(0..*vertices, 0..1);
                }
                Chunk::Mesh([points, indices], vertices) => {
                    pass.set_bind_group(0, &*plain.get_or_insert_with(|| bind(None)), &[]);
                    pass.set_vertex_buffer(0, points.slice(..));
                    pass.set_index_buffer(indices.slice(..), wgpu::IndexFormat::Uint32);
                    pass.draw_indexed(0..*vertices, 0, 0..1);
                }
            }
        }
        drop(pass);
        self.state.queue.submit([encoder.finish()]);
    }
}

impl Uniforms {
    fn new(camera: &Intrinsics, world_from_camera: &Pose, look: &Look) -> Self {
        let [width, height] = camera.size().map(|side| side as f64);
        let offset = |centre: f64, side: f64| (2.0 * centre + 1.0) / side - 1.0;
        let lens = [
            2.0 * camera.fx / width,
            -2.0 * camera.fy / height,
            offset(camera.cx, width),
            -offset(camera.cy, height),
        ];
        Self {
            camera_from_world: world_from_camera.inverse().to_homogeneous().cast().into(),
            lens: lens.map(|value| value as f32),
            colour_map: COLOUR_MAP
                .map(|[red, green, blue]| [red, green, blue, 255].map(|level| f32::from(level) / 255.0)),
            shading: look.shading as u32,
            overlay_opacity: look.overlay_opacity,
            range: look.scale.range.map(|end| if look.scale.is_logarithmic { end.ln() } else { end }),
            point_radius_m: POINT_RADIUS * look.voxel_m,
            pixel_angle: 1.0 / camera.fx as f32,
            is_logarithmic: look.scale.is_logarithmic.into(),
            least_value: look.least_value,
        }
    }
}
