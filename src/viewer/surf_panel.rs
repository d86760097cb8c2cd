//! SURF at work: the frame's keypoints, and their matches in the nearest keyframe.

use std::sync::Arc;

use egui::{
    Color32, DragValue, Rect, Role, Sense, Slider, Stroke, TextureHandle, Ui, Vec2, WidgetInfo, vec2,
};

use super::inputs::colour_texture;
use super::theme::{legible, rgb};
use crate::config::FeatureSettings;
use crate::map::FeatureView;
use crate::map::features::{Keypoint, Options, sign_colour};

const INLIER: Color32 = Color32::from_rgb(0, 220, 160);
const OUTLIER: Color32 = Color32::from_rgb(235, 110, 200);
/// More would hide the picture.
const MAX_DRAWN_KEYPOINTS: usize = 400;
const MAX_DRAWN_MATCHES: usize = 150;

pub struct SurfPanel {
    pub options: Options,
    pub is_enabled: bool,
    /// Keypoints, inliers, outliers.
    layers: [bool; 3],
    /// The view that the textures of its frame and its keyframe were made from.
    uploaded: Option<(Arc<FeatureView>, [Option<TextureHandle>; 2])>,
}

impl SurfPanel {
    pub fn new(settings: &FeatureSettings) -> Self {
        Self { options: settings.into(), is_enabled: settings.enabled, layers: [true; 3], uploaded: None }
    }

    pub fn show(&mut self, ui: &mut Ui, view: Option<&Arc<FeatureView>>) {
        ui.set_min_size(ui.available_size());
        ui.add_space(4.0);
        self.controls(ui);
        match view {
            _ if !self.is_enabled => {
                ui.label("SURF is turned off by features.enabled, so places are recognised by shape.")
            }
            None => ui.label("Waiting for a frame."),
            Some(view) if view.frame.colour.is_none() => ui.label("This frame has no colour image."),
            Some(view) => {
                self.counts(ui, view);
                self.pictures(ui, view)
            }
        };
    }

    fn controls(&mut self, ui: &mut Ui) {
        let Options { threshold, octaves, layers, extended, upright, .. } = &mut self.options;
        ui.horizontal_wrapped(|ui| {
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
            ui.checkbox(extended, "128 values")
                .on_hover_text("Longer descriptors. Matching uses those of 64");
        });
    }

    fn counts(&mut self, ui: &mut Ui, view: &FeatureView) {
        let inliers = view.matches.iter().filter(|(_, agrees)| *agrees).count();
        let names = [
            format!("{} keypoints in {:.1} ms", view.keypoints.len(), view.time_ms),
            format!("{inliers} inliers"),
            format!("{} outliers", view.matches.len() - inliers),
        ];
        ui.horizontal_wrapped(|ui| {
            for ((shown, name), colour) in
                self.layers.iter_mut().zip(names).zip([None, Some(INLIER), Some(OUTLIER)])
            {
                ui.checkbox(
                    shown,
                    egui::RichText::new(name)
                        .color(colour.map_or(ui.visuals().text_color(), |colour| legible(ui, colour))),
                );
            }
            for (laplacian, name) in [(1, "Dark blobs"), (-1, "Light blobs")] {
                ui.colored_label(
                    legible(ui, rgb(sign_colour(&Keypoint { laplacian, ..bytemuck::Zeroable::zeroed() }))),
                    name,
                );
            }
            view.keyframe
                .iter()
                .for_each(|(number, _)| _ = ui.weak(format!("Right: keyframe {}", number + 1)));
        });
    }

    fn pictures(&mut self, ui: &mut Ui, view: &Arc<FeatureView>) -> egui::Response {
        let images = [
            view.frame.colour.as_ref().map(|colour| &colour.image),
            view.keyframe.as_ref().map(|key| &*key.1),
        ];
        self.uploaded.take_if(|(shown, _)| !Arc::ptr_eq(shown, view));
        let upload = || (view.clone(), images.map(|image| image.map(|image| colour_texture(ui, image))));
        let (_, textures) = self.uploaded.get_or_insert_with(upload);

        let (area, response) = ui.allocate_exact_size(ui.available_size(), Sense::hover());
        response.widget_info(|| WidgetInfo::labeled(Role::Image, true, "SURF matches"));
        let sizes = images.map(|image| {
            image.map_or(Vec2::splat(1.0), |image| vec2(image.size[0] as f32, image.size[1] as f32))
        });
        let scales = sizes.map(|size| (vec2(area.width() / 2.0 - 4.0, area.height()) / size).min_elem());
        let corners =
            [area.center_top() - vec2(sizes[0].x * scales[0] + 4.0, 0.0), area.center_top() + vec2(4.0, 0.0)];
        let at = |side: usize, [x, y]: [f32; 2]| corners[side] + vec2(x + 0.5, y + 0.5) * scales[side];
        let painter = ui.painter_at(area);
        for (side, texture) in
            textures.iter().enumerate().filter_map(|(side, texture)| Some((side, texture.as_ref()?)))
        {
            egui::Image::new(texture)
                .paint_at(ui, Rect::from_min_size(corners[side], sizes[side] * scales[side]));
        }
        for keypoint in view.keypoints.iter().take(if self.layers[0] { MAX_DRAWN_KEYPOINTS } else { 0 }) {
            let (centre, radius) = (at(0, [keypoint.x, keypoint.y]), keypoint.radius() * scales[0]);
            let stroke = Stroke::new(1.0, rgb(sign_colour(keypoint)));
            painter.circle_stroke(centre, radius, stroke);
            painter
                .line_segment([centre, centre + radius * Vec2::angled(keypoint.angle.to_radians())], stroke);
        }
        for &([own, key], agrees) in view.matches.iter().step_by(view.matches.len() / MAX_DRAWN_MATCHES + 1) {
            let ends = [at(0, own), at(1, key)];
            match (agrees, self.layers) {
                (true, [_, true, _]) => _ = painter.line_segment(ends, (1.0, INLIER.gamma_multiply(0.6))),
                (false, [.., true]) => {
                    painter.extend(egui::Shape::dashed_line(&ends, (1.0, OUTLIER), 5.0, 5.0))
                }
                _ => {}
            }
        }
        response
    }
}
