//! SURF at work: the frame's keypoints, and their matches in the nearest keyframe.

use std::sync::Arc;

use egui::{
    Color32, DragValue, Painter, Pos2, Rect, RichText, Role, Sense, Shape, Slider, Stroke, TextureHandle, Ui,
    Vec2, WidgetInfo, vec2,
};

use crate::config::FeatureSettings;
use crate::geometry::Image;
use crate::map::FeatureView;
use crate::map::features::{Keypoint, Options, sign_colour};
use crate::session::{ScanState, Shown};
use crate::viewer::theme::{legible, rgb};
use crate::viewer::view::colour_texture;

const INLIER: Color32 = Color32::from_rgb(0, 220, 160);
const OUTLIER: Color32 = Color32::from_rgb(235, 110, 200);
/// More keypoints or matches than these would hide the pictures.
const MAX_DRAWN_KEYPOINTS: usize = 400;
const MAX_DRAWN_MATCHES: usize = 150;
/// Each picture keeps this far from the middle of the panel.
const HALF_GAP: f32 = 4.0;

/// The textures of a view's two images, and the view that they were made from.
struct Textures {
    view: Arc<FeatureView>,
    frame: Option<TextureHandle>,
    keyframe: Option<TextureHandle>,
}

/// Where an image lies on screen.
struct Placement {
    rect: Rect,
    points_per_pixel: f32,
}

impl Placement {
    /// Fits an image into the right half of `area`.
    fn right_half(area: Rect, image: Option<&Image<[u8; 3]>>) -> Self {
        let size = image.map_or(Vec2::splat(1.0), |image| vec2(image.size[0] as f32, image.size[1] as f32));
        let points_per_pixel = (vec2(area.width() / 2.0 - HALF_GAP, area.height()) / size).min_elem();
        let rect = Rect::from_min_size(area.center_top() + vec2(HALF_GAP, 0.0), size * points_per_pixel);
        Self { rect, points_per_pixel }
    }

    fn left_half(area: Rect, image: Option<&Image<[u8; 3]>>) -> Self {
        let right = Self::right_half(area, image);
        Self { rect: right.rect.translate(vec2(-right.rect.width() - 2.0 * HALF_GAP, 0.0)), ..right }
    }

    fn on_screen(&self, [x, y]: [f32; 2]) -> Pos2 {
        self.rect.min + vec2(x + 0.5, y + 0.5) * self.points_per_pixel
    }
}

pub struct SurfPanel {
    pub is_enabled: bool,
    options: Options,
    shows_keypoints: bool,
    shows_inliers: bool,
    shows_outliers: bool,
    textures: Option<Textures>,
}

impl SurfPanel {
    pub fn new(settings: &FeatureSettings) -> Self {
        Self {
            is_enabled: settings.enabled,
            options: settings.into(),
            shows_keypoints: true,
            shows_inliers: true,
            shows_outliers: true,
            textures: None,
        }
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
        self.pictures(ui, view);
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
        ui.checkbox(&mut self.shows_keypoints, RichText::new(keypoints).color(ui.visuals().text_color()));
        ui.checkbox(
            &mut self.shows_inliers,
            RichText::new(format!("{inliers} inliers")).color(legible(ui, INLIER)),
        );
        ui.checkbox(
            &mut self.shows_outliers,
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

    fn pictures(&mut self, ui: &mut Ui, view: &Arc<FeatureView>) {
        let frame_image = view.frame.colour.as_ref().map(|colour| &colour.image);
        let keyframe_image = view.keyframe.as_ref().map(|(_, image)| &**image);
        if self.textures.as_ref().is_none_or(|textures| !Arc::ptr_eq(&textures.view, view)) {
            self.textures = Some(Textures {
                view: view.clone(),
                frame: frame_image.map(|image| colour_texture(ui, image)),
                keyframe: keyframe_image.map(|image| colour_texture(ui, image)),
            });
        }
        let Some(textures) = &self.textures else { return };

        let (area, response) = ui.allocate_exact_size(ui.available_size(), Sense::hover());
        response.widget_info(|| WidgetInfo::labeled(Role::Image, true, "SURF matches"));
        let frame = Placement::left_half(area, frame_image);
        let keyframe = Placement::right_half(area, keyframe_image);
        if let Some(texture) = &textures.frame {
            egui::Image::new(texture).paint_at(ui, frame.rect);
        }
        if let Some(texture) = &textures.keyframe {
            egui::Image::new(texture).paint_at(ui, keyframe.rect);
        }
        let painter = ui.painter_at(area);
        if self.shows_keypoints {
            paint_keypoints(&painter, view, &frame);
        }
        self.paint_matches(&painter, view, &frame, &keyframe);
    }

    fn paint_matches(&self, painter: &Painter, view: &FeatureView, frame: &Placement, keyframe: &Placement) {
        let step = view.matches.len() / MAX_DRAWN_MATCHES + 1;
        for &([in_frame, in_keyframe], is_inlier) in view.matches.iter().step_by(step) {
            let ends = [frame.on_screen(in_frame), keyframe.on_screen(in_keyframe)];
            if is_inlier && self.shows_inliers {
                painter.line_segment(ends, (1.0, INLIER.gamma_multiply(0.6)));
            } else if !is_inlier && self.shows_outliers {
                painter.extend(Shape::dashed_line(&ends, (1.0, OUTLIER), 5.0, 5.0));
            }
        }
    }
}

fn paint_keypoints(painter: &Painter, view: &FeatureView, frame: &Placement) {
    for keypoint in view.keypoints.iter().take(MAX_DRAWN_KEYPOINTS) {
        let centre = frame.on_screen([keypoint.x, keypoint.y]);
        let radius = keypoint.radius() * frame.points_per_pixel;
        let stroke = Stroke::new(1.0, rgb(sign_colour(keypoint)));
        painter.circle_stroke(centre, radius, stroke);
        painter.line_segment([centre, centre + radius * Vec2::angled(keypoint.angle.to_radians())], stroke);
    }
}
