//! The textures that a picture is drawn in, and reading it back.

use wgpu::{Texture, TextureFormat, TextureUsages, TextureView};

use super::context::Context;
use crate::geometry::Image;
use crate::{Error, Result};

pub const COLOUR_FORMAT: TextureFormat = TextureFormat::Rgba8Unorm;
pub const DEPTH_FORMAT: TextureFormat = TextureFormat::Depth32Float;
/// A picture with more pixels is on a screen too fine for jagged edges to show.
const MAX_SUPERSAMPLED_PIXELS: usize = 4_200_000;

pub struct Picture {
    pub size: [usize; 2],
    pub finished: TextureView,
    pub(super) colour_layer: TextureView,
    pub(super) depth_layer: TextureView,
    /// The two layers have this many by this many samples for each pixel.
    pub(super) samples: usize,
    finished_texture: Texture,
}

impl Picture {
    /// `size` must be within the renderer's `max_side`. A smooth picture is anti-aliased, at four times the work.
    pub fn new(context: &impl AsRef<Context>, size: [usize; 2], is_smooth: bool) -> Self {
        let context = context.as_ref();
        let [width, height] = size;
        let can_supersample =
            width * height <= MAX_SUPERSAMPLED_PIXELS && 2 * width.max(height) <= context.max_side();
        let samples = if is_smooth && can_supersample { 2 } else { 1 };
        let usage = TextureUsages::RENDER_ATTACHMENT | TextureUsages::TEXTURE_BINDING;
        let layer = |format| {
            let texture = context.blank_texture([width * samples, height * samples], format, usage);
            texture.create_view(&Default::default())
        };
        let finished_texture = context.blank_texture(size, COLOUR_FORMAT, usage | TextureUsages::COPY_SRC);
        Self {
            size,
            finished: finished_texture.create_view(&Default::default()),
            colour_layer: layer(COLOUR_FORMAT),
            depth_layer: layer(DEPTH_FORMAT),
            samples,
            finished_texture,
        }
    }

    /// Waits for the picture to be drawn, and copies it to the host.
    pub fn read(&self, context: &impl AsRef<Context>) -> Result<Image<[u8; 3]>> {
        let Context { device, queue } = context.as_ref();
        let [width, height] = self.size;
        let row_bytes = (4 * width).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT as usize);
        let buffer = &device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: (row_bytes * height) as u64,
            usage: wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST,
            mapped_at_creation: false,
        });
        let layout =
            wgpu::TexelCopyBufferLayout { bytes_per_row: Some(row_bytes as u32), ..Default::default() };
        let mut encoder = device.create_command_encoder(&Default::default());
        encoder.copy_texture_to_buffer(
            self.finished_texture.as_image_copy(),
            wgpu::TexelCopyBufferInfo { buffer, layout },
            self.finished_texture.size(),
        );
        queue.submit([encoder.finish()]);

        // The outcome is dropped here, since a failure to map shows when the range is asked for.
        buffer.map_async(wgpu::MapMode::Read, .., drop);
        device.poll(wgpu::PollType::wait_indefinitely()).map_err(not_drawn)?;
        let bytes = buffer.get_mapped_range(..).map_err(not_drawn)?;
        let rgba = bytes.chunks(row_bytes).flat_map(|row| &row.as_chunks::<4>().0[..width]);
        let pixels = rgba.map(|&[red, green, blue, _]| [red, green, blue]).collect();
        Ok(Image { size: self.size, pixels })
    }
}

fn not_drawn(error: impl std::error::Error) -> Error {
    Error::Device(format!("the graphics device could not draw the picture: {error}"))
}
