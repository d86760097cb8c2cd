//! What visitors see. Sizes are shares of the screen, so it reads the same from across a hall, upright or wide.

use std::f64::consts::TAU;

use egui::{Align, Align2, Color32, Image, Rect, Stroke, TextureHandle, TextureOptions, Ui, Vec2, vec2};

use super::captions;
use super::looks::Looks;
use super::paint::{self, GOOD, QUIET, WARNING, cut_bottom, cut_top, is_upright, words};
use super::parcel::SITTER_PITCH;
use super::phase::{Phase, STILL_S, Situation};
use super::takeaway::Takeaway;
use super::technical::Technical;
use crate::config::KioskLayout;
use crate::render::{Look, Orbit, Shading};
use crate::session::{ScanState, Snapshot};
use crate::stand::seat::Hint;
use crate::stand::texts::Texts;
use crate::viewer::choices::{Form, Viewpoint};
use crate::viewer::theme;
use crate::viewer::view::{Facing, FrameImages, Graphics, ModelView, Tip, WayBack};

/// The showcase turns the model once in this time.
const TURN_S: f64 = 12.0;
const BAND: Color32 = Color32::from_rgb(6, 7, 9);

/// All that one frame of the screen shows.
pub struct Scene<'a> {
    pub now: &'a Situation<'a>,
    /// The scan to show while there is no visitor.
    pub attract: &'a ScanState,
    pub tip: Option<Tip>,
    pub takeaway: &'a Takeaway,
    pub is_shared: bool,
    pub texts: &'a Texts,
}

pub struct Screen {
    /// Visitors scan themselves, in front of a camera that stands still.
    is_portrait: bool,
    pub graphics: Graphics,
    logo: Option<TextureHandle>,
    view: ModelView,
    images: FrameImages,
    way_back: WayBack,
    technical: Technical,
}

impl Screen {
    pub fn new(
        creation: &eframe::CreationContext,
        looks: &mut Looks,
        is_portrait: bool,
    ) -> anyhow::Result<Self> {
        Ok(Self {
            is_portrait,
            graphics: Graphics::new(creation)?,
            logo: looks
                .logo
                .take()
                .map(|image| creation.egui_ctx.load_texture("logo", image, TextureOptions::LINEAR)),
            view: ModelView::default(),
            images: FrameImages::default(),
            way_back: WayBack::default(),
            technical: Technical::default(),
        })
    }

    /// How steeply a visitor's model is looked down on.
    pub fn pitch(&self) -> f64 {
        if self.is_portrait { SITTER_PITCH } else { Orbit::default().pitch }
    }

    /// Sets the 3D view for a phase that is beginning.
    pub fn aim_for(&mut self, phase: Phase, visitors: &Snapshot) {
        let pitch = if phase == Phase::Attract { Orbit::default().pitch } else { self.pitch() };
        let rig = &mut self.view.rig;
        rig.fit();
        rig.orbit.yaw = 0.0;
        rig.orbit.pitch = pitch;
        let is_unbounded = visitors.config.as_ref().is_some_and(|config| !config.settings.object.enabled);
        if phase == Phase::Scan && is_unbounded {
            rig.viewpoint = Viewpoint::Follow;
        }
    }

    pub fn show(&mut self, ui: &mut Ui, scene: &Scene) {
        let Scene { now, texts, .. } = *scene;
        let scan = if now.phase == Phase::Attract { scene.attract } else { &now.visitors.snapshot.scan };
        let look = Look::plain(Shading::Colour, false, scan.voxel_m.unwrap_or(0.01));
        let [background, _] = look.backdrop();
        let mut middle = self.bands(ui, scene);
        ui.painter().rect_filled(middle, 0.0, theme::rgb(background));
        match now.phase {
            Phase::Attract | Phase::Scan if now.settings.layout == KioskLayout::Technical => {
                let tile =
                    self.technical.show(ui, middle, &self.graphics, scan, now.visitors.config(), texts);
                self.model(ui, tile, scene, scan, look);
            }
            Phase::Attract | Phase::Scan => {
                self.model(ui, middle, scene, scan, look);
                self.inset(ui, middle, now.phase, scan);
            }
            Phase::Seating | Phase::Countdown | Phase::StartOver => self.mirror(ui, middle, now, scan),
            Phase::Finishing | Phase::Showcase => {
                if scene.is_shared {
                    let side = 46.0 * paint::unit(ui);
                    let panel = if is_upright(middle) {
                        cut_bottom(&mut middle, 1.35 * side)
                    } else {
                        cut_right(&mut middle, 1.45 * side)
                    };
                    link(ui, panel, scene);
                }
                self.model(ui, middle, scene, scan, look);
            }
        }
        self.graphics.wake();
    }

    /// Shows the title, the caption and what is kept. Returns the room between them.
    fn bands(&self, ui: &mut Ui, scene: &Scene) -> Rect {
        let Scene { now, texts, .. } = *scene;
        let unit = paint::unit(ui);
        let mut rest = ui.max_rect();
        ui.painter().rect_filled(rest, 0.0, BAND);
        let lines = if is_upright(rest) { 2.0 } else { 1.0 };
        let margins = vec2(3.0 * unit, 0.0);

        let mut title = cut_top(&mut rest, 10.0 * unit).shrink2(margins);
        if let Some(logo) = &self.logo {
            let size = logo.resolution_vec2() * (vec2(35.0, 7.0) * unit / logo.resolution_vec2()).min_elem();
            Image::new(logo).paint_at(ui, Align2::LEFT_CENTER.align_size_within_rect(size, title));
            title.min.x += size.x + 2.0 * unit;
        }
        words(ui, title, &now.settings.title, 6.0, Color32::WHITE, Align::Min);

        let privacy = captions::privacy(texts, now.settings, scene.is_shared);
        words(
            ui,
            cut_bottom(&mut rest, (1.5 + 3.5 * lines) * unit).shrink2(margins),
            &privacy,
            2.7,
            QUIET,
            Align::Center,
        );
        let band = cut_bottom(&mut rest, (2.0 + 7.5 * lines) * unit);
        let (caption, colour) = captions::caption(texts, now, scene.tip);
        words(ui, band.shrink2(margins), caption, 6.0, colour, Align::Center);

        let share = match now.phase {
            Phase::Scan if now.sitter.is_none() => (now.elapsed_s / now.scan_s()).min(1.0) as f32,
            Phase::Finishing => 1.0 - (-now.elapsed_s / 4.0).exp() as f32,
            _ => 0.0,
        };
        ui.painter().rect_filled(
            Rect::from_min_size(band.min, vec2(share * band.width(), 0.8 * unit)),
            0.0,
            theme::ACCENT,
        );
        rest
    }

    fn facing(&self, phase: Phase) -> Facing {
        if self.is_portrait && phase != Phase::Attract { Facing::Mirrored } else { Facing::AsSeen }
    }

    /// The camera's picture, with the outline to sit in and the countdown.
    fn mirror(&mut self, ui: &mut Ui, rect: Rect, now: &Situation, scan: &ScanState) {
        let unit = paint::unit(ui);
        let mut picture = rect;
        if let Some(frame) = &scan.input {
            // An upright screen shows the middle of the picture, where the sitter is.
            let wide = if self.is_portrait { rect.expand2(vec2(0.3 * rect.width(), 0.0)) } else { rect };
            picture = self.images.paint_one(ui, frame, wide, self.facing(now.phase));
            if let Some(sitter) = now.sitter {
                let lens =
                    frame.calibration.colour.map_or(frame.calibration.depth, |colour| colour.intrinsics);
                let colour = if sitter.hint == Hint::Good { GOOD } else { Color32::WHITE };
                paint::outline(ui, picture, &lens, sitter.best_m, colour);
            }
        }
        let badge = Rect::from_min_size(
            picture.intersect(rect).min + Vec2::splat(3.0 * unit),
            Vec2::splat(22.0 * unit),
        );
        let still_s = now.sitter.map_or(0.0, |sitter| sitter.still_s().min(now.elapsed_s));
        if now.phase == Phase::Countdown {
            ui.painter().circle_filled(badge.center(), badge.width() / 2.0, theme::ACCENT);
            let left_s = (now.settings.countdown_s - now.elapsed_s).ceil().max(1.0);
            words(ui, badge, &left_s.to_string(), 14.0, Color32::WHITE, Align::Center);
        } else if now.phase == Phase::Seating && still_s > 0.0 {
            ui.painter().circle_filled(badge.center(), badge.width() / 2.0, BAND);
            let angle = (TAU * still_s / STILL_S) as f32;
            paint::ring(ui, badge.center(), 8.0 * unit, [0.0, angle], Stroke::new(2.0 * unit, GOOD));
        }
    }

    fn model(&mut self, ui: &Ui, mut rect: Rect, scene: &Scene, scan: &ScanState, look: Look) {
        let now = scene.now;
        match now.phase {
            Phase::Attract => self.view.rig.orbit.yaw = 0.5 * (now.elapsed_s / 5.0).sin(),
            Phase::Showcase => self.view.rig.orbit.yaw = TAU * now.elapsed_s / TURN_S,
            _ => {}
        }
        let sitter = now.sitter.filter(|_| now.phase == Phase::Scan);
        let radius = 0.46 * rect.size().min_elem();
        if sitter.is_some() {
            rect = Rect::from_center_size(rect.center(), Vec2::splat(1.6 * radius));
        }
        let painted = self.view.paint(ui, rect, &self.graphics, scan, Form::Mesh, look);
        if matches!(now.phase, Phase::Attract | Phase::Scan) && scan.object.is_none() {
            painted.marks.scan_from_outside(scan);
        }
        if let Some(sitter) = sitter {
            // This hides the corners of the model's picture, where its floor would end in straight edges.
            let [background, _] = look.backdrop();
            ui.painter_at(rect).circle_stroke(
                rect.center(),
                0.8 * radius,
                (0.4 * radius, theme::rgb(background)),
            );
            let colour = if scene.tip.is_some() { WARNING } else { GOOD };
            let span = [sitter.turn.least, sitter.turn.most];
            paint::ring(ui, rect.center(), radius, span, Stroke::new(0.08 * radius, colour));
        }
        if now.phase == Phase::Scan {
            self.way_back.show_titled(
                ui,
                rect,
                scan,
                [&scene.texts.screen.way_back, &scene.texts.screen.now],
            );
        }
    }

    fn inset(&mut self, ui: &Ui, rect: Rect, phase: Phase, scan: &ScanState) {
        let Some(frame) = &scan.input else { return };
        let unit = paint::unit(ui);
        let corner =
            Align2::RIGHT_BOTTOM.align_size_within_rect(vec2(32.0, 24.0) * unit, rect.shrink(2.0 * unit));
        self.images.paint_one(ui, frame, corner, self.facing(phase));
    }
}

fn cut_right(rect: &mut Rect, width: f32) -> Rect {
    let (rest, strip) = rect.split_left_right_at_x(rect.right() - width);
    *rect = rest;
    strip
}

/// The QR code, or why there is none yet.
fn link(ui: &mut Ui, panel: Rect, scene: &Scene) {
    let unit = paint::unit(ui);
    let texts = &scene.texts.screen;
    let mut panel = panel.shrink(2.0 * unit);
    match scene.takeaway {
        Takeaway::Link { code, .. } => {
            words(
                ui,
                cut_top(&mut panel, 8.0 * unit),
                &texts.take_it_home,
                4.6,
                Color32::WHITE,
                Align::Center,
            );
            words(ui, cut_bottom(&mut panel, 7.0 * unit), &texts.join_network, 3.0, QUIET, Align::Center);
            paint::qr_code(ui, panel, code);
        }
        Takeaway::Failed(_) => words(ui, panel, &texts.no_link, 4.6, WARNING, Align::Center),
        _ => words(ui, panel, &texts.making_link, 4.6, QUIET, Align::Center),
    }
}
