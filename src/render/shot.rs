//! What a picture shows, and the form in which the shader takes that.

use bytemuck::{Pod, Zeroable};
use nalgebra::Translation3;

use super::look::{COLOUR_MAP, Look};
use super::orbit::Ground;
use super::picture::Picture;
use crate::geometry::{Intrinsics, Pose};

/// Discs on a square grid leave no gaps from a radius of 0.71.
const POINT_RADIUS_VOXELS: f32 = 0.75;

/// All that a picture depends on, besides the model.
#[derive(Clone, Copy, PartialEq)]
pub struct Shot {
    pub camera: Intrinsics,
    pub world_from_camera: Pose,
    pub ground: Ground,
    pub look: Look,
}

/// The twin of `Uniforms` in `assets/model.wgsl`, which describes the fields.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Uniforms {
    camera_from_world: [[f32; 4]; 4],
    ground_from_camera: [[f32; 4]; 4],
    clip_scale: [f32; 2],
    clip_offset: [f32; 2],
    grid_middle: [f32; 2],
    model_radius_m: f32,
    grid_square_m: f32,
    background: [f32; 4],
    grid_colour: [f32; 4],
    colour_map: [[f32; 4]; COLOUR_MAP.len()],
    shading: u32,
    overlay_opacity: f32,
    range: [f32; 2],
    point_radius_m: f32,
    pixel_angle: f32,
    is_logarithmic: u32,
    least_value: f32,
    samples: u32,
    /// WGSL rounds the struct's size up to a multiple of 16 bytes.
    padding: [u32; 3],
}

impl Uniforms {
    pub fn new(Shot { camera, world_from_camera, ground, look }: &Shot, picture: &Picture) -> Self {
        let [width, height] = camera.size().map(|side| side as f64);
        let clip_offset = |centre: f64, side: f64| ((2.0 * centre + 1.0) / side - 1.0) as f32;
        let ground_from_camera =
            Translation3::new(0.0, -ground.middle.y, 0.0) * ground.tilt.inverse() * world_from_camera;
        let [background, grid_colour] = look.backdrop().map(opaque);
        Self {
            camera_from_world: world_from_camera.inverse().to_homogeneous().cast().into(),
            ground_from_camera: ground_from_camera.to_homogeneous().cast().into(),
            clip_scale: [(2.0 * camera.fx / width) as f32, (-2.0 * camera.fy / height) as f32],
            clip_offset: [clip_offset(camera.cx, width), -clip_offset(camera.cy, height)],
            grid_middle: [ground.middle.x as f32, ground.middle.z as f32],
            model_radius_m: ground.radius_m as f32,
            grid_square_m: ground.square_m() as f32,
            background,
            grid_colour,
            colour_map: COLOUR_MAP.map(opaque),
            shading: look.shading as u32,
            overlay_opacity: look.overlay_opacity,
            range: look.scale.range.map(|end| if look.scale.is_logarithmic { end.ln() } else { end }),
            point_radius_m: POINT_RADIUS_VOXELS * look.voxel_m,
            pixel_angle: (width / camera.fx) as f32 / (picture.size[0] * picture.samples) as f32,
            is_logarithmic: look.scale.is_logarithmic.into(),
            least_value: look.least_value,
            samples: picture.samples as u32,
            padding: [0; 3],
        }
    }
}

fn opaque([red, green, blue]: [u8; 3]) -> [f32; 4] {
    [red, green, blue, 255].map(|level| f32::from(level) / 255.0)
}
