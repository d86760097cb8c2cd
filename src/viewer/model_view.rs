//! The picture of the model, as a mesh, as points or as a raycast. It is drawn again only when it changes.

use std::sync::Arc;

use eframe::egui_wgpu::RenderState;
use egui::{Color32, Rect, TextureId, Ui, pos2};
use serde::{Deserialize, Serialize};

use super::marks::Marks;
use super::rig::{Mode, Rig};
use crate::Surface;
use crate::model::volume::{Part, View};
use crate::render::{Chunk, Ground, Look, Model, Picture, Renderer, Shot};
use crate::session::{ScanState, Sight};

/// Without a graphics card, a picture is anti-aliased only once it has been still for this long.
const STILL_S: f64 = 0.5;
/// And it is drawn less often, which leaves the cores to the scanner.
const SOFTWARE_REST_S: f32 = 0.15;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Form {
    Mesh,
    Cloud,
    Raycast,
}

/// The renderer, and egui's own, which shows its pictures.
#[derive(Clone)]
pub struct Graphics {
    pub renderer: Renderer,
    context: egui::Context,
    state: RenderState,
}

impl Graphics {
    pub fn new(context: &eframe::CreationContext) -> anyhow::Result<Self> {
        let state =
            context.wgpu_render_state.clone().ok_or_else(|| anyhow::anyhow!("wgpu is not available"))?;
        Ok(Self {
            renderer: Renderer::new(&state.adapter, state.device.clone(), state.queue.clone()),
            context: context.egui_ctx.clone(),
            state,
        })
    }

    /// For news from the scanner, and for moves that the user did not make.
    pub fn waker(&self) -> impl Fn() + Send + Sync + 'static {
        let (context, delay_s) =
            (self.context.clone(), if self.renderer.is_software { SOFTWARE_REST_S } else { 0.0 });
        move || context.request_repaint_after_secs(delay_s)
    }
}

/// A picture that egui can show.
#[derive(Default)]
struct Canvas {
    picture: Option<(Picture, bool, TextureId)>,
    /// `None` if the model has changed since.
    drawn: Option<Shot>,
    changed_s: f64,
}

impl Canvas {
    fn paint(
        &mut self,
        ui: &Ui,
        rect: Rect,
        Graphics { renderer, state, .. }: &Graphics,
        shot: &Shot,
        chunks: &[&Chunk],
    ) {
        let (now_s, is_new, size) = (
            ui.input(|input| input.time),
            self.drawn.replace(*shot) != self.drawn,
            pixels(ui, rect, renderer),
        );
        self.changed_s = if is_new { now_s } else { self.changed_s };
        let is_smooth = !renderer.is_software || now_s - self.changed_s >= STILL_S;
        if !is_smooth {
            ui.ctx().request_repaint_after_secs(STILL_S as f32);
        }
        let old =
            self.picture.take_if(|(picture, was_smooth, _)| (picture.size, *was_smooth) != (size, is_smooth));
        old.iter().for_each(|(.., id)| state.renderer.write().free_texture(id));
        let is_blank = self.picture.is_none();
        let (picture, _, id) = self.picture.get_or_insert_with(|| {
            let picture = Picture::new(renderer, size, is_smooth);
            let id = state.renderer.write().register_native_texture(
                &state.device,
                &picture.finished,
                wgpu::FilterMode::Nearest,
            );
            (picture, is_smooth, id)
        });
        if is_new || is_blank {
            renderer.draw(picture, chunks, shot);
        }
        ui.painter().image(*id, rect, Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0)), Color32::WHITE);
    }
}

fn pixels(ui: &Ui, rect: Rect, renderer: &Renderer) -> [usize; 2] {
    [rect.width(), rect.height()]
        .map(|side| ((side * ui.pixels_per_point()).round() as usize).clamp(1, renderer.max_side()))
}

/// A raycast, from where it was cast.
#[derive(Default)]
pub struct RaycastView {
    canvas: Canvas,
    uploaded: Option<(Arc<View>, Chunk)>,
}

impl RaycastView {
    pub fn paint(
        &mut self,
        ui: &Ui,
        rect: Rect,
        graphics: &Graphics,
        view: &Arc<View>,
        ground: Ground,
        look: Look,
    ) -> Shot {
        let shot = Shot { camera: view.camera, world_from_camera: view.world_from_camera, ground, look };
        if self.uploaded.as_ref().is_none_or(|(shown, _)| !Arc::ptr_eq(shown, view)) {
            let fits = view.camera.width.max(view.camera.height) <= graphics.renderer.max_side();
            (self.uploaded, self.canvas.drawn) =
                (fits.then(|| (view.clone(), Chunk::of_view(&graphics.renderer, view))), None);
        }
        self.canvas.paint(
            ui,
            rect,
            graphics,
            &shot,
            &Vec::from_iter(self.uploaded.as_ref().map(|own| &own.1)),
        );
        shot
    }
}

#[derive(Default)]
pub struct ModelView {
    pub rig: Rig,
    canvas: Canvas,
    raycast: RaycastView,
    model: Model,
    parts: Arc<Vec<Arc<Part>>>,
    sample: Surface,
    /// What `model` holds the parts as.
    uploaded: Option<Form>,
    painted_s: Option<f64>,
}

impl ModelView {
    pub fn fit(&mut self) {
        (self.rig.mode, self.rig.is_steered) = (Mode::Orbit, false);
    }

    /// Also returns the raycast that it would like next.
    pub fn paint(
        &mut self,
        ui: &Ui,
        rect: Rect,
        graphics: &Graphics,
        scan: &ScanState,
        form: Form,
        look: Look,
    ) -> (Marks, Option<Sight>) {
        if !Arc::ptr_eq(&self.parts, &scan.parts) {
            (self.parts, self.sample, self.uploaded) = (scan.parts.clone(), Part::sample(&scan.parts), None);
            self.rig.ground.put_under(&self.sample, scan.outline.is_upright || scan.object.is_some());
        }
        if !self.rig.is_steered {
            self.rig.orbit.fit(&self.sample);
        }
        // After a rest, a move starts from its beginning.
        let now_s = ui.input(|input| input.time);
        let (eye, has_arrived) = self.rig.advance(scan, self.painted_s.map_or(0.02, |then_s| now_s - then_s));
        self.painted_s = (!has_arrived).then_some(now_s);
        match (has_arrived, self.rig.is_steered && self.rig.mode == Mode::Orbit) {
            (true, _) => {}
            (false, true) => ui.ctx().request_repaint(),
            (false, false) => graphics.waker()(),
        }
        let camera = eye.camera(pixels(ui, rect, &graphics.renderer));
        let mut shot =
            Shot { camera, world_from_camera: eye.world_from_camera(), ground: self.rig.ground, look };
        let sight = (form == Form::Raycast).then_some(Sight::Free(camera, shot.world_from_camera));
        if let Some(view) = scan.raycast.as_ref().filter(|_| form == Form::Raycast) {
            shot = self.raycast.paint(ui, rect, graphics, view, shot.ground, look);
        } else {
            if self.uploaded.replace(form) != Some(form) {
                self.model.update(&graphics.renderer, &self.parts, form != Form::Cloud);
                self.canvas.drawn = None;
            }
            self.canvas.paint(
                ui,
                rect,
                graphics,
                &shot,
                &self.model.chunks_in_view(&camera, &shot.world_from_camera),
            );
        }
        (Marks::new(ui, rect, &shot), sight)
    }
}
