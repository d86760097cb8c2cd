//! The graphics device and its queue, and making buffers and textures on them.

use wgpu::util::{BufferInitDescriptor, DeviceExt, TextureDataOrder};
use wgpu::{BufferUsages, Texture, TextureFormat, TextureUsages, TextureView};

#[derive(Clone)]
pub struct Context {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
}

impl Context {
    /// The longest side that a texture may have.
    pub fn max_side(&self) -> usize {
        self.device.limits().max_texture_dimension_2d as usize
    }

    pub fn buffer(&self, contents: &[u8], usage: BufferUsages) -> wgpu::Buffer {
        self.device.create_buffer_init(&BufferInitDescriptor { label: None, contents, usage })
    }

    pub fn blank_texture(&self, size: [usize; 2], format: TextureFormat, usage: TextureUsages) -> Texture {
        self.device.create_texture(&descriptor(size, format, usage))
    }

    /// Uploads `bytes` as a texture that shaders can read.
    pub fn data_texture(&self, size: [usize; 2], format: TextureFormat, bytes: &[u8]) -> TextureView {
        let descriptor = descriptor(size, format, TextureUsages::TEXTURE_BINDING);
        self.device
            .create_texture_with_data(&self.queue, &descriptor, TextureDataOrder::LayerMajor, bytes)
            .create_view(&Default::default())
    }
}

fn descriptor(
    [width, height]: [usize; 2],
    format: TextureFormat,
    usage: TextureUsages,
) -> wgpu::TextureDescriptor<'static> {
    wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width: width as u32, height: height as u32, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage,
        view_formats: &[],
    }
}
