//! How a model is drawn.

use serde::{Deserialize, Serialize};

/// These are even steps along viridis, which reads the same with any kind of colour vision.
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
    /// Where `value` lies on the scale, from 0 at its least to 1 at its greatest.
    pub fn share(&self, value: f32) -> f32 {
        let scaled = |at: f32| if self.is_logarithmic { at.max(1e-6).ln() } else { at };
        let [least, most] = self.range.map(scaled);
        (scaled(value) - least) / (most - least)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub struct Look {
    pub shading: Shading,
    pub is_light: bool,
    /// The opacity is 0 when the overlay is off.
    pub overlay_opacity: f32,
    pub scale: Scale,
    /// Surface whose overlay value is lower than this is not drawn.
    pub least_value: f32,
    pub voxel_m: f32,
}

impl Look {
    /// A look with no overlay.
    pub fn plain(shading: Shading, is_light: bool, voxel_m: f32) -> Self {
        let scale = Scale { range: [0.0, 1.0], is_logarithmic: false };
        Self { shading, is_light, overlay_opacity: 0.0, scale, least_value: f32::MIN, voxel_m }
    }

    /// Returns the colour of the background, and then that of the grid's lines.
    pub fn backdrop(&self) -> [[u8; 3]; 2] {
        if self.is_light { [[232, 235, 240], [120, 130, 148]] } else { [[17, 19, 24], [98, 110, 132]] }
    }
}
