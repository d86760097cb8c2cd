//! The picture of a raycast, seen from where it was cast.

use std::sync::Arc;

use egui::{Rect, Ui};

use super::canvas::{Canvas, Graphics};
use crate::model::volume::View;
use crate::render::{Chunk, Ground, Look, Shot};

struct Uploaded {
    view: Arc<View>,
    chunk: Chunk,
}

#[derive(Default)]
pub struct RaycastView {
    canvas: Canvas,
    uploaded: Option<Uploaded>,
}

impl RaycastView {
    /// Returns the shot that it drew.
    pub fn paint(
        &mut self,
        ui: &Ui,
        rect: Rect,
        graphics: &Graphics,
        view: &Arc<View>,
        ground: Ground,
        look: Look,
    ) -> Shot {
        if self.uploaded.as_ref().is_none_or(|uploaded| !Arc::ptr_eq(&uploaded.view, view)) {
            let fits = view.camera.width.max(view.camera.height) <= graphics.renderer.max_side();
            self.uploaded = if fits {
                Some(Uploaded { view: view.clone(), chunk: Chunk::of_view(&graphics.renderer, view) })
            } else {
                None
            };
            self.canvas.invalidate();
        }
        let shot = Shot { camera: view.camera, world_from_camera: view.world_from_camera, ground, look };
        let chunk = self.uploaded.as_ref().map(|uploaded| &uploaded.chunk);
        self.canvas.paint(ui, rect, graphics, &shot, chunk.as_slice());
        shot
    }
}
