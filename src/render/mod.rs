//! Draws a model with wgpu and `assets/model.wgsl`, for the window and for files.
//!
//! The model goes into a colour and a depth layer. A second pass darkens its creases, puts the floor behind it and
//! averages the samples. All of it is offscreen, so a view that has not changed costs nothing.

mod film;
mod look;
mod model;
mod orbit;
mod picture;

use bytemuck::{Pod, Zeroable};
use nalgebra::Translation3;
use wgpu::util::{BufferInitDescriptor, DeviceExt};
use wgpu::{BufferUsages, RenderPipeline, TextureView};

use crate::geometry::{Intrinsics, Pose};
use crate::{Error, Result, SurfacePoint};
pub use film::Film;
pub use look::{COLOUR_MAP, Look, Scale, Shading};
pub use model::{Chunk, Model};
pub use orbit::{Eye, Ground, Orbit};
pub use picture::Picture;

/// In voxels: discs on a square grid leave no gaps from a radius of 0.71.
const POINT_RADIUS: f32 = 0.75;

/// All that a picture depends on, besides the model.
#[derive(Clone, Copy, PartialEq)]
pub struct Shot {
    pub camera: Intrinsics,
    pub world_from_camera: Pose,
    pub ground: Ground,
    pub look: Look,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Uniforms {
    camera_from_world: [[f32; 4]; 4],
    ground_from_camera: [[f32; 4]; 4],
    lens: [f32; 4],
    grid: [f32; 4],
    backdrop: [[f32; 4]; 2],
    colour_map: [[f32; 4]; COLOUR_MAP.len()],
    shading: u32,
    overlay_opacity: f32,
    range: [f32; 2],
    point_radius_m: f32,
    pixel_angle: f32,
    is_logarithmic: u32,
    least_value: f32,
    samples: [u32; 4],
}

#[derive(Clone)]
pub struct Renderer {
    /// It runs on the CPU, which the scanner may need.
    pub is_software: bool,
    device: wgpu::Device,
    queue: wgpu::Queue,
    raycast: RenderPipeline,
    cloud: RenderPipeline,
    mesh: RenderPipeline,
    compose: RenderPipeline,
}

fn attachment(view: &TextureView) -> [Option<wgpu::RenderPassColorAttachment<'_>>; 1] {
    [Some(wgpu::RenderPassColorAttachment {
        view,
        depth_slice: None,
        resolve_target: None,
        ops: Default::default(),
    })]
}

impl Renderer {
    pub fn new(adapter: &wgpu::Adapter, device: wgpu::Device, queue: wgpu::Queue) -> Self {
        let source = format!(
            "const NO_VALUE = {:e};\nconst COLOUR_STOPS = {};\nconst POINTS_PER_ROW = {}u;\nconst SHADING_COLOUR = {}u;\nconst SHADING_NORMALS = {}u;\n{}",
            crate::model::evidence::Overlay::NONE / 2.0,
            COLOUR_MAP.len(),
            model::POINTS_PER_ROW,
            Shading::Colour as u32,
            Shading::Normals as u32,
            include_str!("../../assets/model.wgsl")
        );
        let source = wgpu::ShaderSource::Wgsl(source.into());
        let module =
            &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: Some("model"), source });
        let pipeline = |vertex: &str, fragment: &str, buffers: &[_], has_depth: bool| {
            device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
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
                depth_stencil: has_depth.then(|| wgpu::DepthStencilState {
                    format: picture::DEPTH_FORMAT,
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
                    targets: &[Some(picture::COLOUR_FORMAT.into())],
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
        Self {
            is_software: adapter.get_info().device_type == wgpu::DeviceType::Cpu,
            mesh: pipeline("vertex", "face", &[Some(points)], true),
            raycast: pipeline("cover", "raycast", &[], true),
            cloud: pipeline("splat", "disc", &[], true),
            compose: pipeline("cover", "compose", &[], false),
            device,
            queue,
        }
    }

    pub fn without_window() -> Result<Self> {
        let failed = |error: &dyn std::error::Error| {
            Error::Device(format!("pictures need Vulkan or OpenGL (on Debian, mesa-vulkan-drivers): {error}"))
        };
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
        let adapter = pollster::block_on(instance.request_adapter(&Default::default()))
            .map_err(|error| failed(&error))?;
        let wanted = wgpu::DeviceDescriptor { required_limits: adapter.limits(), ..Default::default() };
        let (device, queue) =
            pollster::block_on(adapter.request_device(&wanted)).map_err(|error| failed(&error))?;
        Ok(Self::new(&adapter, device, queue))
    }

    /// The longest side of a picture.
    pub fn max_side(&self) -> usize {
        self.device.limits().max_texture_dimension_2d as usize
    }

    fn buffer(&self, contents: &[u8], usage: BufferUsages) -> wgpu::Buffer {
        self.device.create_buffer_init(&BufferInitDescriptor { label: None, contents, usage })
    }

    pub fn draw(&self, picture: &Picture, chunks: &[&Chunk], shot: &Shot) {
        let uniforms = self.buffer(bytemuck::bytes_of(&Uniforms::new(shot, picture)), BufferUsages::UNIFORM);
        let bind = |pass: &mut wgpu::RenderPass,
                    pipeline: &RenderPipeline,
                    textures: &[(u32, &TextureView)]| {
            let textures =
                textures.iter().map(|&(binding, view)| (binding, wgpu::BindingResource::TextureView(view)));
            let all = [(0, uniforms.as_entire_binding())].into_iter().chain(textures);
            let entries = &all
                .map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource })
                .collect::<Vec<_>>();
            let layout = &pipeline.get_bind_group_layout(0);
            pass.set_pipeline(pipeline);
            pass.set_bind_group(
                0,
                &self.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries }),
                &[],
            );
        };
        let (mut encoder, [colour, depth]) =
            (self.device.create_command_encoder(&Default::default()), &picture.layers);
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &attachment(colour),
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: depth,
                depth_ops: Some(Default::default()),
                stencil_ops: None,
            }),
            ..Default::default()
        });
        // Meshes have no textures, and never come with other chunks, so they share this.
        bind(&mut pass, &self.mesh, &[]);
        for chunk in chunks {
            match chunk {
                Chunk::Raycast(pixels) => {
                    bind(&mut pass, &self.raycast, &[(1, pixels)]);
                    pass.draw(0..3, 0..1);
                }
                Chunk::Points(points, vertices) => {
                    bind(&mut pass, &self.cloud, &[(1, points)]);
                    pass.draw(0..*vertices, 0..1);
                }
                Chunk::Mesh([points, indices], vertices) => {
                    pass.set_vertex_buffer(0, points.slice(..));
                    pass.set_index_buffer(indices.slice(..), wgpu::IndexFormat::Uint32);
                    pass.draw_indexed(0..*vertices, 0, 0..1);
                }
            }
        }
        drop(pass);
        let color_attachments = &attachment(&picture.finished);
        let mut pass = encoder
            .begin_render_pass(&wgpu::RenderPassDescriptor { color_attachments, ..Default::default() });
        bind(&mut pass, &self.compose, &[(2, colour), (3, depth)]);
        pass.draw(0..3, 0..1);
        drop(pass);
        self.queue.submit([encoder.finish()]);
    }
}

impl Uniforms {
    fn new(Shot { camera, world_from_camera, ground, look }: &Shot, picture: &Picture) -> Self {
        let [width, height] = camera.size().map(|side| side as f64);
        let offset = |centre: f64, side: f64| (2.0 * centre + 1.0) / side - 1.0;
        let lens = [
            2.0 * camera.fx / width,
            -2.0 * camera.fy / height,
            offset(camera.cx, width),
            -offset(camera.cy, height),
        ];
        let ground_from_camera =
            Translation3::new(0.0, -ground.middle.y, 0.0) * ground.tilt.inverse() * world_from_camera;
        let colour =
            |[red, green, blue]: [u8; 3]| [red, green, blue, 255].map(|level| f32::from(level) / 255.0);
        Self {
            camera_from_world: world_from_camera.inverse().to_homogeneous().cast().into(),
            ground_from_camera: ground_from_camera.to_homogeneous().cast().into(),
            lens: lens.map(|value| value as f32),
            grid: [ground.middle.x, ground.middle.z, ground.radius_m, ground.square_m()]
                .map(|value| value as f32),
            backdrop: look.backdrop().map(colour),
            colour_map: COLOUR_MAP.map(colour),
            shading: look.shading as u32,
            overlay_opacity: look.overlay_opacity,
            range: look.scale.range.map(|end| if look.scale.is_logarithmic { end.ln() } else { end }),
            point_radius_m: POINT_RADIUS * look.voxel_m,
            pixel_angle: (width / camera.fx) as f32 / (picture.size[0] * picture.samples) as f32,
            is_logarithmic: look.scale.is_logarithmic.into(),
            least_value: look.least_value,
            samples: [picture.samples as u32; 4],
        }
    }
}
