//! The choice of overlay, with its legend, the weight's histogram and threshold, and the coverage figure.

use egui::{Align2, Color32, ComboBox, Rect, Sense, Slider, TextStyle, Ui, pos2, vec2};

use super::theme::mapped;
use crate::config::Settings;
use crate::model::evidence::{Cell, Need, Overlay};
use crate::render::{Look, Scale};
use crate::session::ScanState;

/// The bottom of the weight's scale: one view from about 2 m.
const LEAST_WEIGHT: f32 = 0.1;
const STRIPS: usize = 64;
const HISTOGRAM_POINTS: usize = 20_000;

const NAMES: [(Overlay, &str, &str); 9] = [
    (Overlay::Need, "Needs another look", "The arrow shows the most useful next view"),
    (Overlay::Weight, "Voxel weight", "Weight, in close frontal views"),
    (Overlay::Observations, "Observations", "Rays through each 5 cm cell"),
    (Overlay::Visibility, "Visibility", "Probability that a ray got as far as the cell"),
    (Overlay::Theta, "View direction, theta", "Degrees of the mean ray from the first view's forward"),
    (Overlay::Phi, "View direction, phi", "Degrees of the mean ray from right towards down"),
    (Overlay::Spread, "Spread of views", "Degrees that rays stray from their mean"),
    (Overlay::Occupancy, "Occupancy", "Probability that the cell holds a surface"),
    (Overlay::Surprise, "Surprise", "Bits that the model lacked to explain the last pixels"),
];

pub struct Overlays {
    pub chosen: Option<Overlay>,
    pub opacity: f32,
    /// Surface with less weight is left out of exports, and hidden unless another overlay is shown.
    pub min_weight: f32,
    max_weight: f32,
    has_evidence: bool,
}

impl Default for Overlays {
    fn default() -> Self {
        Self { chosen: None, opacity: 0.75, min_weight: 0.0, max_weight: 1.0, has_evidence: false }
    }
}

impl Overlays {
    pub fn suit(&mut self, settings: &Settings) {
        (self.max_weight, self.has_evidence) = (settings.volume.max_weight, settings.evidence.enabled);
        self.chosen = self.chosen.filter(|overlay| self.has_evidence || *overlay == Overlay::Weight);
    }

    /// A finished model has only its weights.
    pub fn apply(&self, look: Look, scan: &ScanState) -> Look {
        let overlay = self.chosen.filter(|overlay| !scan.is_preview || *overlay == Overlay::Weight);
        let hides = self.chosen.unwrap_or_default() == Overlay::Weight && self.min_weight > 0.0;
        Look {
            overlay_opacity: overlay.map_or(0.0, |_| self.opacity),
            scale: self.scale(overlay.unwrap_or_default()).0,
            least_value: if hides { self.min_weight } else { look.least_value },
            ..look
        }
    }

    /// With the values that the legend names.
    fn scale(&self, overlay: Overlay) -> (Scale, &'static [f32]) {
        let (range, ticks): (_, &[f32]) = match overlay {
            Overlay::Weight => ([LEAST_WEIGHT, self.max_weight], &[LEAST_WEIGHT, 1.0, 10.0, 100.0]),
            Overlay::Observations => ([1.0, 1e4], &[1.0, 10.0, 100.0, 1e3, 1e4]),
            Overlay::Visibility | Overlay::Occupancy => ([0.0, 1.0], &[0.0, 0.5, 1.0]),
            Overlay::Theta => ([0.0, 180.0], &[0.0, 45.0, 90.0, 135.0, 180.0]),
            Overlay::Phi => ([-180.0, 180.0], &[-180.0, -90.0, 0.0, 90.0, 180.0]),
            Overlay::Spread => ([0.0, 45.0], &[0.0, 15.0, 30.0, 45.0]),
            Overlay::Surprise => ([0.0, 8.0], &[0.0, 2.0, 4.0, 6.0, 8.0]),
            Overlay::Need => ([2.0, 0.0], &[]),
        };
        (Scale { range, is_logarithmic: matches!(overlay, Overlay::Weight | Overlay::Observations) }, ticks)
    }

    pub fn show(&mut self, ui: &mut Ui, scan: &ScanState) {
        let current = NAMES.iter().find(|entry| Some(entry.0) == self.chosen);
        ComboBox::from_label("Overlay")
            .width(190.0)
            .height(400.0)
            .selected_text(current.map_or("None", |entry| entry.1))
            .show_ui(ui, |ui| {
                ui.selectable_value(&mut self.chosen, None, "None");
                for (overlay, name, _) in
                    NAMES.into_iter().filter(|entry| self.has_evidence || entry.0 == Overlay::Weight)
                {
                    ui.selectable_value(&mut self.chosen, Some(overlay), name);
                }
            });
        if let Some(&(overlay, _, unit)) = current {
            ui.add(Slider::new(&mut self.opacity, 0.0..=1.0).text("Opacity"));
            match overlay {
                Overlay::Need => self.needs(ui, scan),
                Overlay::Weight => self.histogram(ui, scan),
                _ => self.legend(ui, overlay),
            }
            ui.weak(unit);
        }
        if self.chosen == Some(Overlay::Weight) || self.min_weight > 0.0 {
            let slider = Slider::new(&mut self.min_weight, 0.0..=self.max_weight)
                .logarithmic(true)
                .smallest_positive(0.05);
            ui.add(slider.max_decimals(2).text("Least weight"))
                .on_hover_text("Surface with less is hidden, and left out of an exported model");
        }
    }

    fn needs(&self, ui: &mut Ui, scan: &ScanState) {
        ui.strong(
            scan.guidance
                .map_or("Coverage".into(), |guidance| format!("Coverage {:.0}%", 100.0 * guidance.coverage)),
        )
        .on_hover_text("The share of the scanned surface that needs no other look");
        let reasons = [
            (Need::Thin, "Thin: go closer, or stay longer"),
            (Need::OneSided, "Seen from the side only"),
            (Need::Unseen, "Borders on the unseen"),
        ];
        for (need, reason) in reasons {
            ui.horizontal(|ui| {
                let (swatch, _) = ui.allocate_exact_size(vec2(14.0, 14.0), Sense::hover());
                ui.painter().rect_filled(
                    swatch,
                    2.0,
                    mapped(self.scale(Overlay::Need).0.share(f32::from(need as u8))),
                );
                ui.label(reason);
            });
        }
    }

    fn histogram(&self, ui: &mut Ui, scan: &ScanState) {
        let (scale, mut counts) = (self.scale(Overlay::Weight).0, [0f32; STRIPS]);
        let step =
            scan.parts.iter().map(|part| part.surface.points.len()).sum::<usize>() / HISTOGRAM_POINTS + 1;
        for point in scan.parts.iter().flat_map(|part| part.surface.points.iter().step_by(step)) {
            counts[((scale.share(point.weight) * STRIPS as f32) as usize).min(STRIPS - 1)] += 1.0;
        }
        let ((rect, _), most) = (
            ui.allocate_exact_size(vec2(ui.available_width(), 44.0), Sense::hover()),
            counts.into_iter().fold(1.0, f32::max),
        );
        for (strip, count) in counts.into_iter().enumerate() {
            let is_cut = (strip as f32 + 0.5) / (STRIPS as f32) < scale.share(self.min_weight);
            let colour = if is_cut { Color32::GRAY.gamma_multiply(0.5) } else { ui.visuals().text_color() };
            ui.painter().rect_filled(
                strip_of(rect, strip).with_min_y(rect.bottom() - rect.height() * count / most),
                0.0,
                colour,
            );
        }
        self.legend(ui, Overlay::Weight);
    }

    fn legend(&self, ui: &mut Ui, overlay: Overlay) {
        let ((rect, _), (scale, ticks)) =
            (ui.allocate_exact_size(vec2(ui.available_width(), 28.0), Sense::hover()), self.scale(overlay));
        for strip in 0..STRIPS {
            ui.painter().rect_filled(
                strip_of(rect, strip).with_max_y(rect.top() + 12.0),
                0.0,
                mapped((strip as f32 + 0.5) / STRIPS as f32),
            );
        }
        for (tick, share) in
            ticks.iter().map(|&tick| (tick, scale.share(tick))).filter(|(_, share)| *share < 1.001)
        {
            let side = if share < 0.02 {
                Align2::LEFT_TOP
            } else if share > 0.98 {
                Align2::RIGHT_TOP
            } else {
                Align2::CENTER_TOP
            };
            let (at, font) = (
                pos2(egui::lerp(rect.x_range(), share), rect.top() + 14.0),
                TextStyle::Body.resolve(ui.style()),
            );
            ui.painter().text(at, side, tick, font, ui.visuals().text_color());
        }
    }
}

fn strip_of(rect: Rect, strip: usize) -> Rect {
    let [from, to] = [strip, strip + 1].map(|edge| egui::lerp(rect.x_range(), edge as f32 / STRIPS as f32));
    Rect::from_x_y_ranges(from..=to, rect.y_range())
}

/// For a tooltip.
pub fn describe(cell: &Cell) -> String {
    let (Cell { rays, length_m, intensity, visibility, pre, post, surprise, .. }, [theta, phi]) =
        (cell, cell.view_direction());
    format!(
        "{rays} rays, {length_m:.2} m in all\nMean intensity {intensity:.2}\nVisibility {visibility:.2}, pre {pre:.2}, post {post:.2}\n\
         Theta {theta:.0}°, phi {phi:.0}°, spread {:.0}°\nOccupancy {:.3}\nSurprise {surprise:.1} bits",
        cell.spread(),
        cell.occupancy()
    )
}
