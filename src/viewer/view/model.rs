//! The picture of the model, as a mesh, as points or as a raycast.

use std::sync::Arc;

use egui::{Rect, Ui};
use nalgebra::Isometry3;

use super::canvas::{Canvas, Graphics};
use super::marks::Marks;
use super::raycast::RaycastView;
use super::rig::Rig;
use crate::Surface;
use crate::model::volume::Part;
use crate::render::{Eye, Look, Model, Shot};
use crate::session::{ScanState, Sight};
use crate::viewer::choices::{Form, Viewpoint};

/// The first step of a glide takes this long, however long the view has rested before it.
const FIRST_STEP_S: f64 = 0.02;

pub struct Painted {
    /// This draws over the picture, from the same viewpoint.
    pub marks: Marks,
    /// The raycast that the view would like next.
    pub wanted_raycast: Option<Sight>,
}

#[derive(Default)]
pub struct ModelView {
    pub rig: Rig,
    canvas: Canvas,
    raycast: RaycastView,
    model: Model,
    parts: Arc<Vec<Arc<Part>>>,
    /// A few points of the parts, to fit the view and the ground to.
    sample: Surface,
    placed_from_scan: Isometry3<f32>,
    /// The form in which `model` holds the parts, if it is up to date.
    uploaded: Option<Form>,
    /// When the rig last moved, on egui's clock, unless it has arrived.
    moved_s: Option<f64>,
}

impl ModelView {
    pub fn paint(
        &mut self,
        ui: &Ui,
        rect: Rect,
        graphics: &Graphics,
        scan: &ScanState,
        form: Form,
        look: Look,
    ) -> Painted {
        self.take_parts(scan);
        let eye = self.move_rig(ui, graphics, scan);
        let camera = eye.camera(graphics.picture_size(ui, rect));
        let world_from_camera = eye.world_from_camera();
        let ground = self.rig.ground;
        let shot = match &scan.raycast {
            Some(view) if form == Form::Raycast => self.raycast.paint(ui, rect, graphics, view, ground, look),
            _ => {
                let shot = Shot { camera, world_from_camera, ground, look };
                self.paint_surface(ui, rect, graphics, form, &shot);
                shot
            }
        };
        Painted {
            marks: Marks::new(ui, rect, &shot),
            wanted_raycast: (form == Form::Raycast).then_some(Sight::Free(camera, world_from_camera)),
        }
    }

    pub fn sample(&self) -> &Surface {
        &self.sample
    }

    fn take_parts(&mut self, scan: &ScanState) {
        if Arc::ptr_eq(&self.parts, &scan.parts) {
            return;
        }
        self.parts = scan.parts.clone();
        self.sample = Part::sample(&scan.parts);
        self.uploaded = None;
        self.rig.ground.put_under(&self.sample, scan.is_upright());
        if self.placed_from_scan != scan.placed_from_scan() {
            // The model has moved, and may have left the view.
            self.placed_from_scan = scan.placed_from_scan();
            self.rig.orbit.fit(&self.sample);
        }
    }

    fn move_rig(&mut self, ui: &Ui, graphics: &Graphics, scan: &ScanState) -> Eye {
        if !self.rig.is_steered {
            self.rig.orbit.fit(&self.sample);
        }
        let now_s = ui.input(|input| input.time);
        let elapsed_s = self.moved_s.map_or(FIRST_STEP_S, |moved_s| now_s - moved_s);
        let glide = self.rig.advance(scan, elapsed_s);
        if glide.has_arrived {
            self.moved_s = None;
            return glide.eye;
        }
        self.moved_s = Some(now_s);
        if self.rig.is_steered && self.rig.viewpoint == Viewpoint::Orbit {
            // The user is waiting for this move, so the window takes no rest.
            ui.ctx().request_repaint();
        } else {
            graphics.wake();
        }
        glide.eye
    }

    fn paint_surface(&mut self, ui: &Ui, rect: Rect, graphics: &Graphics, form: Form, shot: &Shot) {
        if self.uploaded != Some(form) {
            self.uploaded = Some(form);
            self.model.update(&graphics.renderer, &self.parts, form != Form::Cloud);
            self.canvas.invalidate();
        }
        if self.model.coarsen(&graphics.renderer, shot) {
            ui.ctx().request_repaint();
        }
        let chunks = self.model.chunks_in_view(shot);
        self.canvas.paint(ui, rect, graphics, shot, &chunks);
    }
}
