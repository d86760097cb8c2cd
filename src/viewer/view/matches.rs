//! A frame's keypoints, and lines to their matches in the nearest keyframe beside it.

use std::sync::Arc;

use egui::{Color32, Painter, Pos2, Rect, Shape, Stroke, TextureHandle, Ui, Vec2, vec2};

use super::frame_images::colour_texture;
use crate::geometry::Image;
use crate::map::FeatureView;
use crate::map::features::sign_colour;
use crate::viewer::theme::rgb;

pub const INLIER: Color32 = Color32::from_rgb(0, 220, 160);
pub const OUTLIER: Color32 = Color32::from_rgb(235, 110, 200);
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

pub struct MatchesView {
    pub shows_keypoints: bool,
    pub shows_inliers: bool,
    pub shows_outliers: bool,
    pub line_width: f32,
    textures: Option<Textures>,
}

impl Default for MatchesView {
    fn default() -> Self {
        Self {
            shows_keypoints: true,
            shows_inliers: true,
            shows_outliers: true,
            line_width: 1.0,
            textures: None,
        }
    }
}

impl MatchesView {
    pub fn paint(&mut self, ui: &Ui, area: Rect, view: &Arc<FeatureView>) {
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
                painter.line_segment(ends, (self.line_width, INLIER.gamma_multiply(0.6)));
            } else if !is_inlier && self.shows_outliers {
                painter.extend(Shape::dashed_line(&ends, (self.line_width, OUTLIER), 5.0, 5.0));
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
