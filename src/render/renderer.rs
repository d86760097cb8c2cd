//! The two passes that draw a picture.

use wgpu::{BindGroupEntry, BufferUsages, CommandEncoder, RenderPass, RenderPipeline, TextureView};

use super::context::Context;
use super::model::Chunk;
use super::picture::Picture;
use super::pipelines::Pipelines;
use super::shot::{Shot, Uniforms};
use crate::{Error, Result};

// These are the numbers of the bindings in `assets/model.wgsl`.
const UNIFORMS_BINDING: u32 = 0;
const DATA_BINDING: u32 = 1;
const COLOUR_LAYER_BINDING: u32 = 2;
const DEPTH_LAYER_BINDING: u32 = 3;
const ATLAS_BINDING: u32 = 4;
const SAMPLER_BINDING: u32 = 5;

#[derive(Clone)]
pub struct Renderer {
    /// A software renderer runs on the CPU, which the scanner may need.
    pub is_software: bool,
    context: Context,
    pipelines: Pipelines,
    bilinear: wgpu::Sampler,
}

impl AsRef<Context> for Renderer {
    fn as_ref(&self) -> &Context {
        &self.context
    }
}

impl Renderer {
    pub fn new(adapter: &wgpu::Adapter, device: wgpu::Device, queue: wgpu::Queue) -> Self {
        Self {
            is_software: adapter.get_info().device_type == wgpu::DeviceType::Cpu,
            pipelines: Pipelines::new(&device),
            bilinear: device.create_sampler(&wgpu::SamplerDescriptor {
                mag_filter: wgpu::FilterMode::Linear,
                min_filter: wgpu::FilterMode::Linear,
                ..Default::default()
            }),
            context: Context { device, queue },
        }
    }

    pub fn without_window() -> Result<Self> {
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
        let adapter = pollster::block_on(instance.request_adapter(&Default::default())).map_err(no_device)?;
        let wanted = wgpu::DeviceDescriptor { required_limits: adapter.limits(), ..Default::default() };
        let (device, queue) = pollster::block_on(adapter.request_device(&wanted)).map_err(no_device)?;
        Ok(Self::new(&adapter, device, queue))
    }

    /// The longest side that a picture may have.
    pub fn max_side(&self) -> usize {
        self.context.max_side()
    }

    /// Starts drawing `chunks` into `picture`, and does not wait for the device.
    pub fn draw(&self, picture: &Picture, chunks: &[&Chunk], shot: &Shot) {
        let uniforms = Uniforms::new(shot, picture);
        let uniforms = self.context.buffer(bytemuck::bytes_of(&uniforms), BufferUsages::UNIFORM);
        let uniforms = BindGroupEntry { binding: UNIFORMS_BINDING, resource: uniforms.as_entire_binding() };
        let mut encoder = self.context.device.create_command_encoder(&Default::default());
        self.draw_layers(&mut encoder, picture, chunks, &uniforms);
        self.compose(&mut encoder, picture, &uniforms);
        self.context.queue.submit([encoder.finish()]);
    }

    fn draw_layers(
        &self,
        encoder: &mut CommandEncoder,
        picture: &Picture,
        chunks: &[&Chunk],
        uniforms: &BindGroupEntry,
    ) {
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(attachment(&picture.colour_layer))],
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &picture.depth_layer,
                depth_ops: Some(Default::default()),
                stencil_ops: None,
            }),
            ..Default::default()
        });
        // Plain meshes never come with other kinds of chunk, so one binding serves them all.
        self.bind(&mut pass, &self.pipelines.mesh, std::slice::from_ref(uniforms));
        for chunk in chunks {
            match chunk {
                Chunk::Raycast { pixels } => {
                    let entries = [uniforms.clone(), texture_entry(DATA_BINDING, pixels)];
                    self.bind(&mut pass, &self.pipelines.raycast, &entries);
                    pass.draw(0..3, 0..1);
                }
                Chunk::Points { points, vertex_count } => {
                    let entries = [uniforms.clone(), texture_entry(DATA_BINDING, points)];
                    self.bind(&mut pass, &self.pipelines.cloud, &entries);
                    pass.draw(0..*vertex_count, 0..1);
                }
                Chunk::Mesh { points, indices, index_count, skin } => {
                    if let Some(skin) = skin {
                        let resource = wgpu::BindingResource::Sampler(&self.bilinear);
                        let sampler = BindGroupEntry { binding: SAMPLER_BINDING, resource };
                        let entries = [uniforms.clone(), texture_entry(ATLAS_BINDING, &skin.atlas), sampler];
                        self.bind(&mut pass, &self.pipelines.textured, &entries);
                        pass.set_vertex_buffer(1, skin.coordinates.slice(..));
                    }
                    pass.set_vertex_buffer(0, points.slice(..));
                    pass.set_index_buffer(indices.slice(..), wgpu::IndexFormat::Uint32);
                    pass.draw_indexed(0..*index_count, 0, 0..1);
                }
            }
        }
    }

    fn compose(&self, encoder: &mut CommandEncoder, picture: &Picture, uniforms: &BindGroupEntry) {
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(attachment(&picture.finished))],
            ..Default::default()
        });
        let entries = [
            uniforms.clone(),
            texture_entry(COLOUR_LAYER_BINDING, &picture.colour_layer),
            texture_entry(DEPTH_LAYER_BINDING, &picture.depth_layer),
        ];
        self.bind(&mut pass, &self.pipelines.compose, &entries);
        pass.draw(0..3, 0..1);
    }

    fn bind(&self, pass: &mut RenderPass, pipeline: &RenderPipeline, entries: &[BindGroupEntry]) {
        let layout = &pipeline.get_bind_group_layout(0);
        let group = self.context.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout,
            entries,
        });
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, &group, &[]);
    }
}

fn no_device(error: impl std::error::Error) -> Error {
    Error::Device(format!("pictures need Vulkan or OpenGL (on Debian, mesa-vulkan-drivers): {error}"))
}

fn attachment(view: &TextureView) -> wgpu::RenderPassColorAttachment<'_> {
    wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops: Default::default() }
}

fn texture_entry(binding: u32, view: &TextureView) -> BindGroupEntry<'_> {
    BindGroupEntry { binding, resource: wgpu::BindingResource::TextureView(view) }
}
