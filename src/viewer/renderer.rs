//! Draws the model with `assets/model.wgsl` into textures of its own, which egui then shows.
//!
//! Drawing offscreen gives the 3D view a depth buffer, and lets an unchanged view cost nothing.

use bytemuck::{Pod, Zeroable};
use eframe::egui_wgpu::RenderState;
use egui::{Color32, Rect, Ui, pos2};
use wgpu::util::{DeviceExt, TextureDataOrder};
use wgpu::{Extent3d, RenderPipeline, TextureFormat, TextureUsages, TextureView};

use super::display::{COLOUR_MAP, Look, Shading};
use crate::SurfacePoint;
use crate::geometry::{Intrinsics, Pose};
use crate::volume::View;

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
    log_weight_range: [f32; 2],
    point_radius_m: f32,
    pixel_angle: f32,
    padding: [f32; 2],
}

/// A texture of pixels or points, and the vertices that draw it.
pub struct Chunk {
    data: TextureView,
    vertices: u32,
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
            "const COLOUR_STOPS = {};\nconst POINTS_PER_ROW = {POINTS_PER_ROW}u;\nconst SHADING_COLOUR = {}u;\nconst SHADING_NORMALS = {}u;\n{}",
            COLOUR_MAP.len(),
            Shading::Colour as u32,
            Shading::Normals as u32,
            include_str!("../../assets/model.wgsl")
        );
        let source = wgpu::ShaderSource::Wgsl(source.into());
        let module =
            &state.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: Some("model"), source });
        let pipeline = |vertex: &str, fragment: &str| {
            state.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
                label: Some(fragment),
                layout: None,
                vertex: wgpu::VertexState {
                    module,
                    entry_point: Some(vertex),
                    compilation_options: Default::default(),
                    buffers: &[],
                },
                primitive: Default::default(),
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
        Self { raycast: pipeline("cover", "raycast"), cloud: pipeline("splat", "disc"), state }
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

    pub fn draw_points(
        &self,
        canvas: &mut Canvas,
        chunks: &[Chunk],
        camera: &Intrinsics,
        pose: &Pose,
        look: &Look,
    ) {
        self.draw(canvas, &self.cloud, chunks, camera, pose, look);
    }

    pub fn draw_raycast(&self, canvas: &mut Canvas, view: &View, look: &Look) {
        if view.camera.width.max(view.camera.height) <= self.max_side() {
            let chunk = self.upload(
                view.camera.size(),
                TextureFormat::Rgba32Uint,
                bytemuck::cast_slice(&view.pixels),
                1,
            );
            self.draw(canvas, &self.raycast, &[chunk], &view.camera, &view.world_from_camera, look);
        }
    }

    fn upload(&self, size: [usize; 2], format: TextureFormat, bytes: &[u8], triangles: usize) -> Chunk {
        let descriptor = descriptor(size, format, TextureUsages::TEXTURE_BINDING);
        let RenderState { device, queue, .. } = &self.state;
        let texture =
            device.create_texture_with_data(queue, &descriptor, TextureDataOrder::LayerMajor, bytes);
        Chunk { data: texture.create_view(&Default::default()), vertices: 3 * triangles as u32 }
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
        chunks: &[Chunk],
        camera: &Intrinsics,
        pose: &Pose,
        look: &Look,
    ) {
        let (device, target) = (&self.state.device, self.target(canvas, camera.size()));
        let uniforms = device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
            label: None,
            contents: bytemuck::bytes_of(&Uniforms::new(camera, pose, look)),
            usage: wgpu::BufferUsages::UNIFORM,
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
        for chunk in chunks {
            let entries = &[
                wgpu::BindGroupEntry { binding: 0, resource: uniforms.as_entire_binding() },
                wgpu::BindGroupEntry {
                    binding: 1,
                    resource: wgpu::BindingResource::TextureView(&chunk.data),
                },
            ];
            let layout = &pipeline.get_bind_group_layout(0);
            pass.set_bind_group(
                0,
                &device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries }),
                &[],
            );
            pass.draw(0..chunk.vertices, 0..1);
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
            log_weight_range: look.log_weight_range,
            point_radius_m: POINT_RADIUS * look.voxel_m,
            pixel_angle: 1.0 / camera.fx as f32,
            padding: [0.0; 2],
        }
    }
}
