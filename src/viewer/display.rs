//! How the model is drawn: shading, and the voxel-weight overlay with its legend.

use egui::{Align2, Color32, Rect, Sense, Slider, TextStyle, Ui, pos2, vec2};

use crate::config::VolumeSettings;

/// Even steps along viridis, which reads the same with any kind of colour vision.
pub const COLOUR_MAP: [[u8; 3]; 6] =
    [[68, 1, 84], [65, 68, 135], [42, 120, 142], [34, 168, 132], [122, 209, 81], [253, 231, 37]];
/// The bottom of the overlay's scale: one view from about 2 m.
const LEAST_WEIGHT: f32 = 0.1;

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
    pub log_weight_range: [f32; 2],
    pub voxel_m: f32,
}

pub struct Display {
    pub main_view: MainView,
    look: Look,
    overlay: bool,
}

impl Display {
    pub fn new(volume: &VolumeSettings) -> Self {
        let log_weight_range = [LEAST_WEIGHT.ln(), volume.max_weight.ln()];
        let look = Look {
            shading: Shading::Colour,
            overlay_opacity: 0.75,
            log_weight_range,
            voxel_m: volume.voxel_m,
        };
        Self { main_view: MainView::Cloud, look, overlay: false }
    }

    pub fn look(&self, voxel_m: Option<f32>) -> Look {
        Look {
            voxel_m: voxel_m.unwrap_or(self.look.voxel_m),
            overlay_opacity: if self.overlay { self.look.overlay_opacity } else { 0.0 },
            ..self.look
        }
    }

    pub fn controls(&mut self, ui: &mut Ui) {
        ui.add_space(4.0);
        ui.horizontal(|ui| {
            for (shading, name) in
                [(Shading::Colour, "Colour"), (Shading::Shaded, "Shaded"), (Shading::Normals, "Normals")]
            {
                ui.selectable_value(&mut self.look.shading, shading, name);
            }
        });
        ui.checkbox(&mut self.overlay, "Voxel weight").on_hover_text("How well each surface has been seen");
        if self.overlay {
            ui.add(Slider::new(&mut self.look.overlay_opacity, 0.0..=1.0).text("Opacity"));
            self.legend(ui);
        }
    }

    fn legend(&self, ui: &mut Ui) {
        const STRIPS: u8 = 64;
        let (rect, _) = ui.allocate_exact_size(vec2(ui.available_width(), 28.0), Sense::hover());
        let (painter, x_at) = (ui.painter(), |share: f32| egui::lerp(rect.x_range(), share));
        for strip in 0..STRIPS {
            let [from, to] = [strip, strip + 1].map(|edge| f32::from(edge) / f32::from(STRIPS));
            let area = Rect::from_x_y_ranges(x_at(from)..=x_at(to), rect.top()..=rect.top() + 12.0);
            painter.rect_filled(area, 0.0, mapped((from + to) / 2.0));
        }
        let [least, most] = self.look.log_weight_range;
        for weight in [LEAST_WEIGHT, 1.0, 10.0, 100.0].into_iter().filter(|weight| weight.ln() <= most) {
            let x =
                x_at((weight.ln() - least) / (most - least)).clamp(rect.left() + 8.0, rect.right() - 10.0);
            let font = TextStyle::Body.resolve(ui.style());
            painter.text(
                pos2(x, rect.top() + 14.0),
                Align2::CENTER_TOP,
                weight,
                font,
                ui.visuals().text_color(),
            );
        }
        ui.weak("Weight, in close frontal views");
    }
}
