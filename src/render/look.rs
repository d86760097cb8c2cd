//! How a model is drawn.

use serde::{Deserialize, Serialize};

/// Even steps along viridis, which reads the same with any kind of colour vision.
pub const COLOUR_MAP: [[u8; 3]; 6] =
    [[68, 1, 84], [65, 68, 135], [42, 120, 142], [34, 168, 132], [122, 209, 81], [253, 231, 37]];

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
pub enum Shading {
    #[default]
    #[value(alias = "color")]
    Colour,
    Shaded,
    Normals,
}

/// How values become colours.
#[derive(Clone, Copy, PartialEq)]
pub struct Scale {
    pub range: [f32; 2],
    pub is_logarithmic: bool,
}

impl Scale {
    pub fn share(&self, value: f32) -> f32 {
        let [value, least, most] = [value, self.range[0], self.range[1]]
            .map(|at| if self.is_logarithmic { at.max(1e-6).ln() } else { at });
        (value - least) / (most - least)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub struct Look {
    pub shading: Shading,
    pub is_light: bool,
    /// 0 when the overlay is off.
    pub overlay_opacity: f32,
    pub scale: Scale,
    /// Surface with a lower value is not drawn.
    pub least_value: f32,
    pub voxel_m: f32,
}

impl Look {
    pub fn plain(shading: Shading, is_light: bool, voxel_m: f32) -> Self {
        let scale = Scale { range: [0.0, 1.0], is_logarithmic: false };
        Self { shading, is_light, overlay_opacity: 0.0, scale, least_value: f32::MIN, voxel_m }
    }

    /// The background, and the grid's lines.
    pub fn backdrop(&self) -> [[u8; 3]; 2] {
        if self.is_light { [[232, 235, 240], [120, 130, 148]] } else { [[17, 19, 24], [98, 110, 132]] }
    }
}
