//! How the model is drawn.

use egui::{Color32, Ui};

use super::overlays::{Overlays, Scale};
use crate::config::Settings;
use crate::evidence::Overlay;
use crate::pipeline::ScanState;

/// Even steps along viridis, which reads the same with any kind of colour vision.
pub const COLOUR_MAP: [[u8; 3]; 6] =
    [[68, 1, 84], [65, 68, 135], [42, 120, 142], [34, 168, 132], [122, 209, 81], [253, 231, 37]];

/// The colour at `share` of the map, from 0 to 1.
pub fn mapped(share: f32) -> Color32 {
    let at = share.clamp(0.0, 0.9999) * (COLOUR_MAP.len() - 1) as f32;
    let stop =
        |index: usize| Color32::from_rgb(COLOUR_MAP[index][0], COLOUR_MAP[index][1], COLOUR_MAP[index][2]);
    stop(at as usize).lerp_to_gamma(stop(at as usize + 1), at.fract())
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MainView {
    Cloud,
    Mesh,
    Raycast,
}

impl MainView {
    pub fn name(self) -> &'static str {
        match self {
            Self::Cloud => "Point cloud",
            Self::Mesh => "Mesh",
            Self::Raycast => "Raycast",
        }
    }

    pub fn other(self) -> Self {
        match self {
            Self::Cloud | Self::Mesh => Self::Raycast,
            Self::Raycast => Self::Cloud,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shading {
    Shaded,
    Colour,
    Normals,
}

/// All that the renderer needs of the display's settings.
#[derive(Clone, Copy, PartialEq)]
pub struct Look {
    pub shading: Shading,
    /// 0 when the overlay is off.
    pub overlay_opacity: f32,
    pub scale: Scale,
    /// Surface with a lower value is not drawn.
    pub least_value: f32,
    pub voxel_m: f32,
}

pub struct Display {
    pub main_view: MainView,
    pub overlays: Overlays,
    shading: Shading,
}

impl Display {
    pub fn new(settings: &Settings) -> Self {
        let overlays = Overlays::new(settings.volume.max_weight, settings.evidence.enabled);
        Self { main_view: MainView::Cloud, overlays, shading: Shading::Colour }
    }

    /// A finished model has only its weights.
    pub fn overlay(&self, scan: &ScanState) -> Option<Overlay> {
        self.overlays.chosen.filter(|overlay| !scan.is_preview || *overlay == Overlay::Weight)
    }

    pub fn look(&self, scan: &ScanState) -> Look {
        let (overlay, has_weights) =
            (self.overlay(scan), self.overlays.chosen.unwrap_or_default() == Overlay::Weight);
        Look {
            shading: self.shading,
            overlay_opacity: overlay.map_or(0.0, |_| self.overlays.opacity),
            scale: self.overlays.scale(overlay.unwrap_or_default()).0,
            least_value: if has_weights && !scan.is_preview && self.overlays.min_weight > 0.0 {
                self.overlays.min_weight
            } else {
                f32::MIN
            },
            voxel_m: scan.voxel_m.unwrap_or(0.01),
        }
    }

    pub fn controls(&mut self, ui: &mut Ui, scan: &ScanState) {
        ui.add_space(4.0);
        ui.horizontal(|ui| {
            for (shading, name) in
                [(Shading::Colour, "Colour"), (Shading::Shaded, "Shaded"), (Shading::Normals, "Normals")]
            {
                ui.selectable_value(&mut self.shading, shading, name);
            }
        });
        self.overlays.show(ui, scan);
    }
}
