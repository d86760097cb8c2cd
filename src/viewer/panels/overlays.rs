//! The choice of overlay, with its legend, the weight's histogram and threshold, and the coverage figure.
//! A scan with given poses also has the legend of its two paths here.

use egui::{Align2, Color32, ComboBox, Rect, Sense, Slider, TextStyle, Ui, pos2, vec2};

use crate::config::Settings;
use crate::finish::{self, Edit};
use crate::model::evidence::{Need, Overlay};
use crate::render::{Look, Scale};
use crate::session::ScanState;
use crate::viewer::actions::Requests;
use crate::viewer::memory::Memory;
use crate::viewer::theme::{self, mapped};

/// The legend and the histogram are drawn in this many strips.
const STRIPS: usize = 64;
/// The histogram samples about this many points.
const HISTOGRAM_POINTS: usize = 20_000;

struct Choice {
    overlay: Overlay,
    name: &'static str,
    /// The line under the legend.
    caption: &'static str,
}

const fn choice(overlay: Overlay, name: &'static str, caption: &'static str) -> Choice {
    Choice { overlay, name, caption }
}

const CHOICES: [Choice; 9] = [
    choice(Overlay::Need, "Needs another look", "The arrow shows the most useful next view"),
    choice(Overlay::Weight, "Voxel weight", "Weight, in close frontal views"),
    choice(Overlay::Observations, "Observations", "Rays through each 5 cm cell"),
    choice(Overlay::Visibility, "Visibility", "Probability that a ray got as far as the cell"),
    choice(Overlay::Theta, "View direction, theta", "Degrees of the mean ray from the first view's forward"),
    choice(Overlay::Phi, "View direction, phi", "Degrees of the mean ray from right towards down"),
    choice(Overlay::Spread, "Spread of views", "Degrees that rays stray from their mean"),
    choice(Overlay::Occupancy, "Occupancy", "Probability that the cell holds a surface"),
    choice(Overlay::Surprise, "Surprise", "Bits that the model lacked to explain the last pixels"),
];

pub struct OverlaysPanel {
    chosen: Option<Overlay>,
    opacity: f32,
    /// Surface with less weight is left out of exports, and hidden unless another overlay is shown.
    min_weight: f32,
    /// What the recipe last had for that.
    recipes_min_weight: Option<f64>,
    max_weight: f32,
    has_evidence: bool,
    pub shows_given_path: bool,
}

impl Default for OverlaysPanel {
    fn default() -> Self {
        Self {
            chosen: None,
            opacity: 0.75,
            min_weight: 0.0,
            recipes_min_weight: None,
            max_weight: 1.0,
            has_evidence: false,
            shows_given_path: true,
        }
    }
}

impl OverlaysPanel {
    pub fn follow_settings(&mut self, settings: &Settings) {
        self.max_weight = settings.volume.max_weight;
        self.has_evidence = settings.evidence.enabled;
        self.chosen = self.chosen.filter(|&overlay| self.is_available(overlay));
    }

    pub fn follow_recipe(&mut self, scan: &ScanState) {
        let min_weight = scan.editing.choices.amounts.get(&finish::Choice::MinWeight).copied();
        if min_weight != self.recipes_min_weight {
            self.recipes_min_weight = min_weight;
            self.min_weight = min_weight.unwrap_or(0.0) as f32;
        }
    }

    /// The value that the scanner should give each point. With no overlay chosen, that is the weight.
    pub fn overlay(&self) -> Overlay {
        self.chosen.unwrap_or_default()
    }

    /// How to draw the model, with the overlay on it.
    pub fn look(&self, memory: &Memory, scan: &ScanState) -> Look {
        let mut look = Look::plain(memory.shading, memory.is_light, scan.voxel_m.unwrap_or(0.01));
        // A finished model has only its weights.
        let drawn = self.chosen.filter(|&overlay| !scan.is_preview() || overlay == Overlay::Weight);
        look.overlay_opacity = if drawn.is_some() { self.opacity } else { 0.0 };
        look.scale = self.scale(drawn.unwrap_or_default());
        if self.overlay() == Overlay::Weight && self.min_weight > 0.0 {
            look.least_value = self.min_weight;
        }
        look
    }

    pub fn show(&mut self, ui: &mut Ui, scan: &ScanState, requests: &mut Requests) {
        let current = CHOICES.iter().find(|choice| Some(choice.overlay) == self.chosen);
        let name = current.map_or("None", |choice| choice.name);
        ComboBox::from_label("Overlay")
            .width(190.0)
            .height(400.0)
            .selected_text(name)
            .show_ui(ui, |ui| self.menu(ui));
        if let Some(choice) = current {
            ui.add(Slider::new(&mut self.opacity, 0.0..=1.0).text("Opacity"));
            match choice.overlay {
                Overlay::Need => self.needs(ui, scan),
                Overlay::Weight => {
                    self.histogram(ui, scan);
                    self.legend(ui, Overlay::Weight);
                }
                overlay => self.legend(ui, overlay),
            }
            ui.weak(choice.caption);
        }
        if self.chosen == Some(Overlay::Weight) || self.min_weight > 0.0 {
            let slider = Slider::new(&mut self.min_weight, 0.0..=self.max_weight)
                .logarithmic(true)
                .smallest_positive(0.05)
                .max_decimals(2)
                .text("Least weight");
            let slider = ui
                .add_enabled(!scan.outline.path.is_empty(), slider)
                .on_hover_text("Surface with less is hidden, and left out of an exported model");
            if slider.drag_stopped() || (slider.changed() && !slider.dragged()) {
                let amount = Some(f64::from(self.min_weight))
                    .filter(|weight| finish::Choice::MinWeight.range().contains(weight));
                requests.edit(Edit::Choose(vec![(finish::Choice::MinWeight, amount)]));
            }
        }
        if !scan.given_path.is_empty() {
            self.paths(ui);
        }
    }

    fn paths(&mut self, ui: &mut Ui) {
        ui.horizontal(|ui| {
            swatch(ui, theme::PATH);
            ui.label("Estimated path");
            ui.add_space(8.0);
            swatch(ui, theme::GIVEN_PATH);
            ui.checkbox(&mut self.shows_given_path, "Given path")
                .on_hover_text("The poses that came with the recording, or from --poses");
        });
    }

    fn is_available(&self, overlay: Overlay) -> bool {
        self.has_evidence || overlay == Overlay::Weight
    }

    fn menu(&mut self, ui: &mut Ui) {
        ui.selectable_value(&mut self.chosen, None, "None");
        for choice in CHOICES {
            if self.is_available(choice.overlay) {
                ui.selectable_value(&mut self.chosen, Some(choice.overlay), choice.name);
            }
        }
    }

    fn scale(&self, overlay: Overlay) -> Scale {
        let range = match overlay {
            Overlay::Weight => [theme::LEAST_WEIGHT, self.max_weight],
            Overlay::Observations => [1.0, 1e4],
            Overlay::Visibility | Overlay::Occupancy => [0.0, 1.0],
            Overlay::Theta => [0.0, 180.0],
            Overlay::Phi => [-180.0, 180.0],
            Overlay::Spread => [0.0, 45.0],
            Overlay::Surprise => [0.0, 8.0],
            Overlay::Need => [2.0, 0.0],
        };
        Scale { range, is_logarithmic: matches!(overlay, Overlay::Weight | Overlay::Observations) }
    }

    fn needs(&self, ui: &mut Ui, scan: &ScanState) {
        let coverage = match scan.guidance {
            Some(guidance) => format!("Coverage {:.0}%", 100.0 * guidance.coverage),
            None => "Coverage".into(),
        };
        ui.strong(coverage).on_hover_text("The share of the scanned surface that needs no other look");
        let reasons = [
            (Need::Thin, "Thin: go closer, or stay longer"),
            (Need::OneSided, "Seen from the side only"),
            (Need::Unseen, "Borders on the unseen"),
        ];
        for (need, reason) in reasons {
            let colour = mapped(self.scale(Overlay::Need).share(f32::from(need as u8)));
            ui.horizontal(|ui| {
                swatch(ui, colour);
                ui.label(reason);
            });
        }
    }

    fn histogram(&self, ui: &mut Ui, scan: &ScanState) {
        let scale = self.scale(Overlay::Weight);
        let points: usize = scan.parts.iter().map(|part| part.surface.points.len()).sum();
        let step = points / HISTOGRAM_POINTS + 1;
        let mut counts = [0f32; STRIPS];
        for point in scan.parts.iter().flat_map(|part| part.surface.points.iter().step_by(step)) {
            let strip = (scale.share(point.weight) * STRIPS as f32) as usize;
            counts[strip.min(STRIPS - 1)] += 1.0;
        }
        let tallest = counts.into_iter().fold(1.0, f32::max);
        let (rect, _) = ui.allocate_exact_size(vec2(ui.available_width(), 44.0), Sense::hover());
        for (strip, count) in counts.into_iter().enumerate() {
            let is_cut = middle_of(strip) < scale.share(self.min_weight);
            let colour = if is_cut { Color32::GRAY.gamma_multiply(0.5) } else { ui.visuals().text_color() };
            let bar = strip_of(rect, strip).with_min_y(rect.bottom() - rect.height() * count / tallest);
            ui.painter().rect_filled(bar, 0.0, colour);
        }
    }

    fn legend(&self, ui: &mut Ui, overlay: Overlay) {
        let (rect, _) = ui.allocate_exact_size(vec2(ui.available_width(), 28.0), Sense::hover());
        for strip in 0..STRIPS {
            let swatch = strip_of(rect, strip).with_max_y(rect.top() + 12.0);
            ui.painter().rect_filled(swatch, 0.0, mapped(middle_of(strip)));
        }
        let scale = self.scale(overlay);
        for &tick in ticks(overlay) {
            let share = scale.share(tick);
            if share < 1.001 {
                tick_label(ui, rect, tick, share);
            }
        }
    }
}

fn swatch(ui: &mut Ui, colour: Color32) {
    let (rect, _) = ui.allocate_exact_size(vec2(14.0, 14.0), Sense::hover());
    ui.painter().rect_filled(rect, 2.0, colour);
}

/// The values that an overlay's legend names.
fn ticks(overlay: Overlay) -> &'static [f32] {
    match overlay {
        Overlay::Weight => &[theme::LEAST_WEIGHT, 1.0, 10.0, 100.0],
        Overlay::Observations => &[1.0, 10.0, 100.0, 1e3, 1e4],
        Overlay::Visibility | Overlay::Occupancy => &[0.0, 0.5, 1.0],
        Overlay::Theta => &[0.0, 45.0, 90.0, 135.0, 180.0],
        Overlay::Phi => &[-180.0, -90.0, 0.0, 90.0, 180.0],
        Overlay::Spread => &[0.0, 15.0, 30.0, 45.0],
        Overlay::Surprise => &[0.0, 2.0, 4.0, 6.0, 8.0],
        Overlay::Need => &[],
    }
}

/// Writes `value` at `share` of the way along the legend. A label at either end stays inside it.
fn tick_label(ui: &Ui, legend: Rect, value: f32, share: f32) {
    let anchor = if share < 0.02 {
        Align2::LEFT_TOP
    } else if share > 0.98 {
        Align2::RIGHT_TOP
    } else {
        Align2::CENTER_TOP
    };
    let at = pos2(egui::lerp(legend.x_range(), share), legend.top() + 14.0);
    ui.painter().text(at, anchor, value, TextStyle::Body.resolve(ui.style()), ui.visuals().text_color());
}

/// How far along the scale the middle of a strip is, from 0 to 1.
fn middle_of(strip: usize) -> f32 {
    (strip as f32 + 0.5) / STRIPS as f32
}

fn strip_of(rect: Rect, strip: usize) -> Rect {
    let x_of = |edge: usize| egui::lerp(rect.x_range(), edge as f32 / STRIPS as f32);
    Rect::from_x_y_ranges(x_of(strip)..=x_of(strip + 1), rect.y_range())
}
