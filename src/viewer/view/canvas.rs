//! Showing the renderer's pictures in egui. A picture is drawn again only when it changes.

use eframe::egui_wgpu::RenderState;
use egui::{Color32, Rect, TextureId, Ui, pos2};

use crate::render::{Chunk, Picture, Renderer, Shot};

/// Without a graphics card, a picture is anti-aliased only once it has been still for this long.
const STILL_S: f64 = 0.5;
/// Without a graphics card, the window rests for this long between frames, which leaves the cores to the scanner.
const SOFTWARE_REST_S: f32 = 0.15;

/// The renderer, together with egui's own, which shows its pictures.
#[derive(Clone)]
pub struct Graphics {
    pub renderer: Renderer,
    context: egui::Context,
    state: RenderState,
}

impl Graphics {
    pub fn new(creation: &eframe::CreationContext) -> anyhow::Result<Self> {
        let Some(state) = creation.wgpu_render_state.clone() else {
            anyhow::bail!("wgpu is not available");
        };
        Ok(Self {
            renderer: Renderer::new(&state.adapter, state.device.clone(), state.queue.clone()),
            context: creation.egui_ctx.clone(),
            state,
        })
    }

    /// Asks for another frame, for a change that the user did not make and so is not waiting for.
    pub fn wake(&self) {
        self.context.request_repaint_after_secs(self.rest_s());
    }

    /// Returns a function that does what `wake` does, for the scanner's thread.
    pub fn waker(&self) -> impl Fn() + Send + Sync + 'static {
        let context = self.context.clone();
        let rest_s = self.rest_s();
        move || context.request_repaint_after_secs(rest_s)
    }

    fn rest_s(&self) -> f32 {
        if self.renderer.is_software { SOFTWARE_REST_S } else { 0.0 }
    }

    /// The size in pixels of the picture that fills `rect`.
    pub fn picture_size(&self, ui: &Ui, rect: Rect) -> [usize; 2] {
        [rect.width(), rect.height()]
            .map(|side| ((side * ui.pixels_per_point()).round() as usize).clamp(1, self.renderer.max_side()))
    }
}

/// A picture that is registered with egui.
struct Target {
    picture: Picture,
    is_antialiased: bool,
    texture: TextureId,
}

impl Target {
    fn new(graphics: &Graphics, size: [usize; 2], is_antialiased: bool) -> Self {
        let picture = Picture::new(&graphics.renderer, size, is_antialiased);
        let texture = graphics.state.renderer.write().register_native_texture(
            &graphics.state.device,
            &picture.finished,
            wgpu::FilterMode::Nearest,
        );
        Self { picture, is_antialiased, texture }
    }
}

#[derive(Default)]
pub struct Canvas {
    target: Option<Target>,
    /// The shot that the picture shows, unless the model has changed since.
    drawn: Option<Shot>,
    /// When the shot or the model last changed, on egui's clock.
    changed_s: f64,
}

impl Canvas {
    /// Call this when the model changes, so that it is drawn again.
    pub fn invalidate(&mut self) {
        self.drawn = None;
    }

    pub fn paint(&mut self, ui: &Ui, rect: Rect, graphics: &Graphics, shot: &Shot, chunks: &[&Chunk]) {
        let now_s = ui.input(|input| input.time);
        let has_changed = self.drawn != Some(*shot);
        if has_changed {
            self.drawn = Some(*shot);
            self.changed_s = now_s;
        }
        let is_antialiased = !graphics.renderer.is_software || now_s - self.changed_s >= STILL_S;
        if !is_antialiased {
            ui.ctx().request_repaint_after_secs(STILL_S as f32);
        }

        let size = graphics.picture_size(ui, rect);
        if let Some(target) = &self.target
            && (target.picture.size != size || target.is_antialiased != is_antialiased)
        {
            graphics.state.renderer.write().free_texture(&target.texture);
            self.target = None;
        }
        let is_blank = self.target.is_none();
        let target = self.target.get_or_insert_with(|| Target::new(graphics, size, is_antialiased));
        if has_changed || is_blank {
            graphics.renderer.draw(&target.picture, chunks, shot);
        }
        let whole = Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0));
        ui.painter().image(target.texture, rect, whole, Color32::WHITE);
    }
}
