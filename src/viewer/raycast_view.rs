//! The model as the camera sees it.

use std::sync::Arc;

use egui::{Rect, Role, Sense, Ui, Vec2, WidgetInfo, vec2};

use super::display::Look;
use super::inputs::Tint;
use super::renderer::{BACKGROUND, Canvas, Renderer};
use crate::pipeline::{Pointer, ScanState};
use crate::volume::View;

#[derive(Default)]
pub struct RaycastView {
    /// Where the pointer rested on it in the last frame.
    pub pointer: Option<Pointer>,
    tint: Tint,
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
        let picture = Rect::from_center_size(rect.center(), image * (size / image).min_elem());
        self.canvas.paint(ui, picture);
        self.tint.paint(ui, picture, scan.input.as_ref());

        let resting =
            response.hover_pos().filter(|&at| look.overlay_opacity > 0.0 && picture.shrink(0.5).contains(at));
        let pixel = resting.map(|at| (at - picture.min) / picture.size() * image);
        self.pointer = pixel
            .and_then(|at| view.point_at(at.y as usize * view.camera.width + at.x as usize))
            .map(Pointer::At);
        if let Some(cell) = scan.pointed.filter(|_| self.pointer.is_some()) {
            response.on_hover_text_at_pointer(super::overlays::describe(&cell));
        }
    }
}
