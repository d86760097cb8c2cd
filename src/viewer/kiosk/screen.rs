//! What visitors see. Sizes are shares of the screen's height, so it reads the same from across a hall.

use std::f64::consts::TAU;

use egui::{
    Align, Align2, Color32, ColorImage, FontId, Image, Label, Layout, Rect, RichText, TextureHandle,
    TextureOptions, Ui, UiBuilder, pos2, vec2,
};

use super::phase::{Phase, Situation};
use crate::render::{Look, Shading};
use crate::session::{ScanState, Snapshot};
use crate::viewer::choices::{Form, Viewpoint};
use crate::viewer::theme;
use crate::viewer::view::{Advice, Facing, FrameImages, Graphics, ModelView, WayBack};
use crate::{Result, images};

/// The showcase turns the model once in this time.
const TURN_S: f64 = 12.0;
/// Every graphics device takes a texture with sides of this many pixels.
const MAX_LOGO_SIDE: usize = 2048;

/// An empty name means that there is no logo.
pub fn read_logo(name: &str) -> Result<Option<ColorImage>> {
    if name.is_empty() {
        return Ok(None);
    }
    let image = images::read(name.as_ref(), images::decode_rgba)?;
    let [width, height] = image.size;
    let shrink = width.max(height).div_ceil(MAX_LOGO_SIDE);
    let image = image.stretched([width.div_ceil(shrink), height.div_ceil(shrink)]);
    Ok(Some(ColorImage::from_rgba_unmultiplied(image.size, image.pixels.as_flattened())))
}

pub struct Screen {
    /// Visitors scan themselves, in front of a camera that stands still.
    is_portrait: bool,
    graphics: Graphics,
    logo: Option<TextureHandle>,
    view: ModelView,
    images: FrameImages,
    advice: Advice,
    way_back: WayBack,
}

impl Screen {
    pub fn new(
        creation: &eframe::CreationContext,
        logo: Option<ColorImage>,
        is_portrait: bool,
    ) -> anyhow::Result<Self> {
        Ok(Self {
            is_portrait,
            graphics: Graphics::new(creation)?,
            logo: logo.map(|image| creation.egui_ctx.load_texture("logo", image, TextureOptions::LINEAR)),
            view: ModelView::default(),
            images: FrameImages::default(),
            advice: Advice::default(),
            way_back: WayBack::default(),
        })
    }

    /// Sets the 3D view for a phase that is beginning.
    pub fn aim_for(&mut self, phase: Phase, visitors: &Snapshot) {
        let rig = &mut self.view.rig;
        rig.fit();
        rig.orbit.yaw = 0.0;
        rig.orbit.pitch = if self.is_portrait && phase != Phase::Attract { 0.1 } else { 0.42 };
        let is_unbounded = visitors.config.as_ref().is_some_and(|config| !config.settings.object.enabled);
        if phase == Phase::Scan && is_unbounded {
            rig.viewpoint = Viewpoint::Follow;
        }
    }

    /// `attract` is the scan to show while there is no visitor.
    pub fn show(&mut self, ui: &mut Ui, now: &Situation, attract: &ScanState) {
        let whole = ui.max_rect();
        let unit = whole.height().min(0.6 * whole.width()) / 100.0;
        let top = whole.with_max_y(whole.top() + 11.0 * unit);
        let bottom = whole.with_min_y(whole.bottom() - 12.0 * unit);
        let middle = Rect::from_min_max(top.left_bottom(), bottom.right_top());

        let scan = if now.phase == Phase::Attract { attract } else { &now.visitors.snapshot.scan };
        let look = Look::plain(Shading::Colour, false, scan.voxel_m.unwrap_or(0.01));
        let [background, _] = look.backdrop();
        ui.painter().rect_filled(whole, 0.0, theme::rgb(background));
        if now.phase == Phase::Countdown {
            self.countdown(ui, middle, now, scan);
        } else {
            self.model(ui, middle, now, scan, look);
        }
        band(ui, top, |ui| self.title(ui, &now.settings.title, unit));
        let caption = self.caption(ui, now).size(5.5 * unit);
        band(ui, bottom, |ui| {
            ui.centered_and_justified(|ui| ui.label(caption));
        });
        if now.phase == Phase::Scan {
            let share = (now.elapsed_s / now.settings.scan_s).min(1.0) as f32;
            let progress = Rect::from_min_size(bottom.min, vec2(share * whole.width(), unit));
            ui.painter().rect_filled(progress, 0.0, theme::ACCENT);
        }
        self.graphics.wake();
    }

    fn title(&self, ui: &mut Ui, title: &str, unit: f32) {
        if let Some(logo) = &self.logo {
            ui.add(Image::new(logo).fit_to_exact_size(vec2(40.0, 7.5) * unit).alt_text("Logo"));
            ui.add_space(unit);
        }
        ui.add(Label::new(RichText::new(title).size(6.0 * unit).color(Color32::WHITE)).truncate());
    }

    /// Advice takes the place of the usual words while a visitor can act on it.
    fn caption(&mut self, ui: &Ui, now: &Situation) -> RichText {
        match self.advice.update(ui, &now.visitors.snapshot) {
            Some(advice) if matches!(now.phase, Phase::Countdown | Phase::Scan) => {
                RichText::new(advice).color(ui.visuals().warn_fg_color)
            }
            _ => RichText::new(self.usual_words(now)).color(Color32::WHITE),
        }
    }

    fn usual_words(&self, now: &Situation) -> &'static str {
        match now.phase {
            Phase::Attract if !now.visitors.is_ready() => "The scanner will be ready in a moment",
            Phase::Attract if self.is_portrait => "Press any key to scan yourself in 3D",
            Phase::Attract => "Press any key to make a 3D scan",
            Phase::Countdown if self.is_portrait => "Sit in the middle of the picture",
            Phase::Countdown => "Pick up the camera",
            Phase::Scan if self.is_portrait => "Hold your pose, and turn slowly",
            Phase::Scan => "Move the camera slowly",
            Phase::Finishing => "One moment…",
            Phase::Showcase if self.is_portrait => "Here you are in 3D",
            Phase::Showcase => "Here is your scan",
        }
    }

    fn facing(&self, phase: Phase) -> Facing {
        if self.is_portrait && phase != Phase::Attract { Facing::Mirrored } else { Facing::AsSeen }
    }

    fn countdown(&mut self, ui: &Ui, rect: Rect, now: &Situation, scan: &ScanState) {
        if let Some(frame) = &scan.input {
            self.images.paint_one(ui, frame, rect, self.facing(now.phase));
        }
        let centre = pos2(rect.left() + 0.2 * rect.height(), rect.center().y);
        let radius = 0.16 * rect.height();
        let left_s = (now.settings.countdown_s - now.elapsed_s).ceil().max(1.0);
        ui.painter().circle_filled(centre, radius, theme::ACCENT);
        ui.painter().text(
            centre,
            Align2::CENTER_CENTER,
            left_s,
            FontId::proportional(1.2 * radius),
            Color32::WHITE,
        );
    }

    fn model(&mut self, ui: &Ui, rect: Rect, now: &Situation, scan: &ScanState, look: Look) {
        match now.phase {
            Phase::Attract => self.view.rig.orbit.yaw = 0.5 * (now.elapsed_s / 5.0).sin(),
            Phase::Showcase => self.view.rig.orbit.yaw = TAU * now.elapsed_s / TURN_S,
            _ => {}
        }
        let painted = self.view.paint(ui, rect, &self.graphics, scan, Form::Mesh, look);
        if matches!(now.phase, Phase::Attract | Phase::Scan)
            && let Some(frame) = &scan.input
        {
            if scan.object.is_none() {
                painted.marks.scan_from_outside(scan);
            }
            let size = vec2(0.4, 0.3) * rect.height();
            let corner = Align2::RIGHT_BOTTOM.align_size_within_rect(size, rect.shrink(0.03 * rect.height()));
            self.images.paint_one(ui, frame, corner, self.facing(now.phase));
        }
        if now.phase == Phase::Scan {
            self.way_back.show(ui, rect, scan);
        }
    }
}

/// Shows `contents` in a dark strip across the screen.
fn band(ui: &mut Ui, rect: Rect, contents: impl FnOnce(&mut Ui)) {
    ui.painter().rect_filled(rect, 0.0, Color32::from_black_alpha(170));
    let inside = rect.shrink2(vec2(0.3 * rect.height(), 0.0));
    ui.scope_builder(
        UiBuilder::new().max_rect(inside).layout(Layout::left_to_right(Align::Center)),
        contents,
    );
}
