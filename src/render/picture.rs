//! The textures that a picture is drawn in, and reading it back.

use wgpu::{Extent3d, Texture, TextureFormat, TextureUsages, TextureView};

use super::Renderer;
use crate::geometry::Image;
use crate::{Error, Result};

pub const COLOUR_FORMAT: TextureFormat = TextureFormat::Rgba8Unorm;
pub const DEPTH_FORMAT: TextureFormat = TextureFormat::Depth32Float;
/// A picture with more pixels is on a screen too fine for jagged edges to show.
const MAX_SUPERSAMPLED_PIXELS: usize = 4_200_000;

pub fn descriptor(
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

pub struct Picture {
    pub size: [usize; 2],
    pub finished: TextureView,
    /// The model's colour and depth, with `samples` by `samples` for each pixel.
    pub(super) layers: [TextureView; 2],
    pub(super) samples: usize,
    texture: Texture,
}

impl Picture {
    /// `size` is within the renderer's `max_side`. A smooth picture is anti-aliased, at four times the work.
    pub fn new(renderer: &Renderer, size: [usize; 2], is_smooth: bool) -> Self {
        let fits =
            size[0] * size[1] <= MAX_SUPERSAMPLED_PIXELS && 2 * size[0].max(size[1]) <= renderer.max_side();
        let (samples, usage) = (
            1 + usize::from(is_smooth && fits),
            TextureUsages::RENDER_ATTACHMENT | TextureUsages::TEXTURE_BINDING,
        );
        let layer = |format| {
            renderer.device.create_texture(&descriptor(size.map(|side| side * samples), format, usage))
        };
        let texture =
            renderer.device.create_texture(&descriptor(size, COLOUR_FORMAT, usage | TextureUsages::COPY_SRC));
        let layers =
            [COLOUR_FORMAT, DEPTH_FORMAT].map(|format| layer(format).create_view(&Default::default()));
        Self { size, finished: texture.create_view(&Default::default()), layers, samples, texture }
    }

    /// Waits for it to be drawn.
    pub fn read(&self, Renderer { device, queue, .. }: &Renderer) -> Result<Image<[u8; 3]>> {
        let row_bytes = (4 * self.size[0]).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT as usize);
        let buffer = &device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: (row_bytes * self.size[1]) as u64,
            usage: wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST,
            mapped_at_creation: false,
        });
        let layout =
            wgpu::TexelCopyBufferLayout { bytes_per_row: Some(row_bytes as u32), ..Default::default() };
        let mut encoder = device.create_command_encoder(&Default::default());
        encoder.copy_texture_to_buffer(
            self.texture.as_image_copy(),
            wgpu::TexelCopyBufferInfo { buffer, layout },
            self.texture.size(),
        );
        queue.submit([encoder.finish()]);
        // A failure to map shows when the range is asked for.
        buffer.map_async(wgpu::MapMode::Read, .., drop);
        let failed = |error: &dyn std::error::Error| {
            Error::Device(format!("the graphics device could not draw the picture: {error}"))
        };
        device.poll(wgpu::PollType::wait_indefinitely()).map_err(|error| failed(&error))?;
        let bytes = buffer.get_mapped_range(..).map_err(|error| failed(&error))?;
        let pixels = bytes.chunks(row_bytes).flat_map(|row| &row.as_chunks::<4>().0[..self.size[0]]);
        Ok(Image {
            size: self.size,
            pixels: pixels.map(|&[red, green, blue, _]| [red, green, blue]).collect(),
        })
    }
}
