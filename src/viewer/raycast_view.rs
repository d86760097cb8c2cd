//! The model as the camera sees it.

use std::sync::Arc;

use egui::{Rect, Role, Sense, Ui, Vec2, WidgetInfo, vec2};

use super::display::Look;
use super::renderer::{BACKGROUND, Canvas, Renderer};
use crate::pipeline::ScanState;
use crate::volume::View;

#[derive(Default)]
pub struct RaycastView {
    canvas: Canvas,
    drawn: Option<(Arc<View>, Look)>,
}

impl RaycastView {
    pub fn show(&mut self, ui: &mut Ui, size: Vec2, renderer: &Renderer, scan: &ScanState, look: &Look) {
        let (rect, response) = ui.allocate_exact_size(size, Sense::hover());
        response.widget_info(|| WidgetInfo::labeled(Role::Image, true, "Raycast view"));
        ui.painter().rect_filled(rect, 0.0, BACKGROUND);
        let Some(view) = &scan.raycast else { return };
        if !self.drawn.as_ref().is_some_and(|drawn| Arc::ptr_eq(&drawn.0, view) && drawn.1 == *look) {
            renderer.draw_raycast(&mut self.canvas, view, look);
            self.drawn = Some((view.clone(), *look));
        }
        let image = vec2(view.camera.width as f32, view.camera.height as f32);
        self.canvas.paint(ui, Rect::from_center_size(rect.center(), image * (size / image).min_elem()));
    }
}
