//! The kiosk's cycle: attract, count down, scan, show. Its screen has no controls at all.

mod screen;
mod station;
#[cfg(test)]
mod tests;

use egui::{
    ColorImage, Event, Key, KeyboardShortcut, Modifiers, TextureHandle, TextureOptions, Ui, ViewportCommand,
};

use super::model_view::{Graphics, ModelView};
use super::rig::Mode;
use super::{advice, inputs, theme, way_back};
use crate::config::KioskSettings;
use crate::finish::Finishing;
use crate::session::{Command, Origin, Pace, Playback, Shown};
use crate::{Config, Result, images};
use station::Station;

const QUIT: KeyboardShortcut = KeyboardShortcut::new(Modifiers::COMMAND.plus(Modifiers::SHIFT), Key::Q);
/// A key that is pressed twice does not skip the result.
const MIN_SHOWCASE_S: f64 = 2.0;
/// Clearing or finishing a model takes a second or two. Much longer means that something is wrong.
const MAX_WAIT_S: f64 = 60.0;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Phase {
    Attract,
    Countdown,
    Scan,
    Finishing,
    Showcase,
}

pub struct Kiosk {
    settings: KioskSettings,
    is_portrait: bool,
    phase: Phase,
    /// When the phase began, on egui's clock.
    since_s: f64,
    /// Scans that reached the showcase.
    cycles: usize,
    visitors: Station,
    attract: Station,
    may_quit: bool,
    graphics: Graphics,
    logo: Option<TextureHandle>,
    view: ModelView,
    inputs: inputs::Inputs,
    advice: advice::Held,
    way_back: way_back::WayBack,
}

pub fn read_logo(name: &str) -> Result<Option<ColorImage>> {
    let image = (!name.is_empty()).then(|| images::read(name.as_ref(), images::decode_rgba)).transpose()?;
    Ok(image.map(|image| {
        // Within what every graphics device takes.
        let image = image
            .stretched(image.size.map(|side| side.div_ceil(image.size[0].max(image.size[1]).div_ceil(2048))));
        ColorImage::from_rgba_unmultiplied(image.size, image.pixels.as_flattened())
    }))
}

/// Left alone, glibc keeps freed images in a heap for each thread, and scan after scan fragments those, so that
/// memory keeps growing. With one heap, and large blocks mapped on their own, memory goes back to the system.
/// Call it before other threads start.
#[cfg_attr(target_env = "gnu", expect(unsafe_code, reason = "the allocator's options are a C call"))]
pub fn return_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    for (option, value) in [(nix::libc::M_ARENA_MAX, 1), (nix::libc::M_MMAP_THRESHOLD, 128 << 10)] {
        // SAFETY: it takes two integers, and the allocator's own lock.
        unsafe { nix::libc::mallopt(option, value) };
    }
}

fn tidied() -> Finishing {
    Finishing { min_piece_m2: Some(0.005), ..Finishing::default() }
}

impl Kiosk {
    pub fn new(
        creation: &eframe::CreationContext,
        visitors: (Origin, Config),
        attract: (Origin, Config),
        logo: Option<ColorImage>,
    ) -> anyhow::Result<Self> {
        let context = &creation.egui_ctx;
        theme::install(context);
        context.set_theme(egui::Theme::Dark);
        context.options_mut(|options| options.zoom_with_keyboard = false);
        Ok(Self {
            settings: visitors.1.settings.kiosk.clone(),
            is_portrait: visitors.1.settings.kiosk.portrait || visitors.0.name.as_os_str() == "demo:portrait",
            phase: Phase::Attract,
            since_s: 0.0,
            cycles: 0,
            visitors: Station::new(visitors),
            attract: Station::new(attract),
            may_quit: false,
            graphics: Graphics::new(creation)?,
            logo: logo.map(|image| context.load_texture("logo", image, TextureOptions::LINEAR)),
            view: ModelView::default(),
            inputs: Default::default(),
            advice: Default::default(),
            way_back: Default::default(),
        })
    }

    fn next_phase(&self, elapsed_s: f64, is_pressed: bool) -> Option<Phase> {
        let (KioskSettings { attract_s, countdown_s, scan_s, showcase_s, .. }, snapshot) =
            (&self.settings, &self.visitors.snapshot);
        let (scan, is_ready) = (&snapshot.scan, self.visitors.is_ready());
        match self.phase {
            Phase::Attract => (is_ready && (is_pressed || (*attract_s > 0.0 && elapsed_s >= *attract_s)))
                .then_some(Phase::Countdown),
            _ if !snapshot.is_alive() => Some(Phase::Attract),
            Phase::Countdown if !is_ready || elapsed_s > countdown_s + MAX_WAIT_S => Some(Phase::Attract),
            Phase::Countdown => (elapsed_s >= *countdown_s && scan.frames == 0).then_some(Phase::Scan),
            // What was scanned before a cable was pulled is still shown.
            Phase::Scan if elapsed_s < *scan_s && is_ready && snapshot.playback != Playback::Finished => None,
            Phase::Scan => Some(if scan.outline.path.is_empty() { Phase::Attract } else { Phase::Finishing }),
            Phase::Finishing if scan.is_preview => {
                Some(if scan.parts.is_empty() { Phase::Attract } else { Phase::Showcase })
            }
            Phase::Finishing => (elapsed_s > MAX_WAIT_S).then_some(Phase::Attract),
            Phase::Showcase if is_pressed && is_ready && elapsed_s > MIN_SHOWCASE_S => Some(Phase::Countdown),
            Phase::Showcase => (elapsed_s >= *showcase_s).then_some(Phase::Attract),
        }
    }

    fn enter(&mut self, phase: Phase, now_s: f64) {
        (self.phase, self.since_s) = (phase, now_s);
        self.attract.send([if phase == Phase::Attract { Command::Play } else { Command::Pause }]);
        let KioskSettings { keep_folder, keep_mb, .. } = &self.settings;
        self.visitors.send(match phase {
            // The evidence goes with the model, so that space watched while it was empty does not count against a visitor.
            Phase::Attract | Phase::Countdown => Some(Command::Clear),
            Phase::Scan => Some(Command::Play),
            Phase::Finishing => Some(Command::Preview(tidied())),
            Phase::Showcase => {
                (!keep_folder.is_empty()).then(|| Command::Keep(keep_folder.into(), keep_mb << 20, tidied()))
            }
        });
        self.cycles += usize::from(phase == Phase::Showcase);
        self.view.fit();
        (self.view.rig.orbit.yaw, self.view.rig.orbit.pitch) =
            (0.0, if self.is_portrait && phase != Phase::Attract { 0.1 } else { 0.42 });
        if phase == Phase::Scan
            && self.visitors.snapshot.config.as_ref().is_some_and(|config| !config.settings.object.enabled)
        {
            self.view.rig.mode = Mode::Follow;
        }
    }

    fn tick(&mut self, ui: &Ui) -> f64 {
        let now_s = ui.input(|input| input.time);
        if self.visitors.update(now_s) {
            self.enter(Phase::Attract, if self.phase == Phase::Attract { self.since_s } else { now_s });
        }
        if self.attract.update(now_s) && self.phase != Phase::Attract {
            self.attract.send([Command::Pause]);
        }
        let is_press = |event: &Event| {
            matches!(
                event,
                Event::Key { pressed: true, repeat: false, .. } | Event::PointerButton { pressed: true, .. }
            )
        };
        if let Some(phase) =
            self.next_phase(now_s - self.since_s, ui.input(|input| input.events.iter().any(is_press)))
        {
            self.enter(phase, now_s);
        }
        self.visitors.show(Shown { surface: true, ..Shown::default() });
        self.attract.show(Shown {
            surface: true,
            pace: Pace { loops: true, ..Pace::default() },
            ..Shown::default()
        });
        now_s - self.since_s
    }
}

impl eframe::App for Kiosk {
    fn ui(&mut self, ui: &mut Ui, _frame: &mut eframe::Frame) {
        self.may_quit |= ui.input_mut(|input| input.consume_shortcut(&QUIT));
        if self.may_quit {
            ui.ctx().send_viewport_cmd(ViewportCommand::Close);
        } else if ui.input(|input| input.viewport().close_requested()) {
            ui.ctx().send_viewport_cmd(ViewportCommand::CancelClose);
        }
        let elapsed_s = self.tick(ui);
        self.screen(ui, elapsed_s);
        ui.ctx().set_cursor_icon(egui::CursorIcon::None);
        self.graphics.waker()();
    }
}
