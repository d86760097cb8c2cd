//! SURF at work: the frame's keypoints, and their matches in the nearest keyframe.

use egui::{DragValue, RichText, Role, Sense, Slider, Ui, WidgetInfo};

use crate::config::FeatureSettings;
use crate::map::FeatureView;
use crate::map::features::{Keypoint, Options, sign_colour};
use crate::session::{ScanState, Shown};
use crate::viewer::theme::{legible, rgb};
use crate::viewer::view::{INLIER, MatchesView, OUTLIER};

pub struct SurfPanel {
    pub is_enabled: bool,
    options: Options,
    pictures: MatchesView,
}

impl SurfPanel {
    pub fn new(settings: &FeatureSettings) -> Self {
        Self { is_enabled: settings.enabled, options: settings.into(), pictures: MatchesView::default() }
    }

    pub fn show(&mut self, ui: &mut Ui, scan: &ScanState, shown: &mut Shown) {
        ui.set_min_size(ui.available_size());
        ui.add_space(4.0);
        ui.horizontal_wrapped(|ui| self.controls(ui));
        shown.features = Some(self.options);
        if !self.is_enabled {
            ui.label("SURF is turned off by features.enabled, so places are recognised by shape.");
            return;
        }
        let Some(view) = &scan.features else {
            ui.label("Waiting for a frame.");
            return;
        };
        if view.frame.colour.is_none() {
            ui.label("This frame has no colour image.");
            return;
        }
        ui.horizontal_wrapped(|ui| self.legend(ui, view));
        let (area, response) = ui.allocate_exact_size(ui.available_size(), Sense::hover());
        response.widget_info(|| WidgetInfo::labeled(Role::Image, true, "SURF matches"));
        self.pictures.paint(ui, area, view);
    }

    fn controls(&mut self, ui: &mut Ui) {
        let Options { threshold, octaves, layers, extended, upright, .. } = &mut self.options;
        ui.add(Slider::new(threshold, 10.0..=5000.0).logarithmic(true).integer().text("Threshold"))
            .on_hover_text(
                "Higher gives fewer, stronger keypoints. The scan itself uses [features] in the settings",
            );
        for (count, name) in [(octaves, "Octaves"), (layers, "Layers")] {
            ui.add_space(8.0);
            let label = ui.label(name);
            ui.add(DragValue::new(count).range(1..=8).speed(0.05)).labelled_by(label.id);
        }
        ui.checkbox(upright, "Upright").on_hover_text("Leave out the orientation");
        ui.checkbox(extended, "128 values").on_hover_text("Longer descriptors. Matching uses those of 64");
    }

    fn legend(&mut self, ui: &mut Ui, view: &FeatureView) {
        let inliers = view.matches.iter().filter(|(_, is_inlier)| *is_inlier).count();
        let outliers = view.matches.len() - inliers;
        let keypoints = format!("{} keypoints in {:.1} ms", view.keypoints.len(), view.time_ms);
        ui.checkbox(
            &mut self.pictures.shows_keypoints,
            RichText::new(keypoints).color(ui.visuals().text_color()),
        );
        ui.checkbox(
            &mut self.pictures.shows_inliers,
            RichText::new(format!("{inliers} inliers")).color(legible(ui, INLIER)),
        );
        ui.checkbox(
            &mut self.pictures.shows_outliers,
            RichText::new(format!("{outliers} outliers")).color(legible(ui, OUTLIER)),
        );
        for (laplacian, name) in [(1, "Dark blobs"), (-1, "Light blobs")] {
            let example = Keypoint { laplacian, ..bytemuck::Zeroable::zeroed() };
            ui.colored_label(legible(ui, rgb(sign_colour(&example))), name);
        }
        if let Some((number, _)) = &view.keyframe {
            ui.weak(format!("Right: keyframe {}", number + 1));
        }
    }
}
