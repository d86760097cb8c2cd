//! The kiosk, which cycles by itself: attract, count down, scan, show. Its screen has no controls at all.

mod phase;
mod screen;
mod station;
#[cfg(test)]
mod tests;

use egui::{ColorImage, CursorIcon, Event, Key, KeyboardShortcut, Modifiers, Ui, ViewportCommand};

use super::theme;
use crate::config::KioskSettings;
use crate::finish::Finishing;
use crate::session::{Command, Pace, Shown};
use phase::{Phase, Situation};
use screen::Screen;
pub use screen::read_logo;
pub use station::Station;

const QUIT: KeyboardShortcut = KeyboardShortcut::new(Modifiers::COMMAND.plus(Modifiers::SHIFT), Key::Q);

pub struct Kiosk {
    settings: KioskSettings,
    phase: Phase,
    /// When the phase began, on egui's clock.
    since_s: f64,
    /// The number of scans that have reached the showcase.
    cycles: usize,
    /// This station scans what visitors show it.
    visitors: Station,
    /// This station plays a recording while nobody is scanning.
    attract: Station,
    may_quit: bool,
    screen: Screen,
}

/// Left alone, glibc keeps freed images in a heap for each thread, and scan after scan fragments those, so that
/// memory keeps growing. With one heap, and large blocks mapped on their own, memory goes back to the system.
/// Call this before other threads start.
#[cfg_attr(target_env = "gnu", expect(unsafe_code, reason = "the allocator's options are a C call"))]
pub fn return_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    for (option, value) in [(nix::libc::M_ARENA_MAX, 1), (nix::libc::M_MMAP_THRESHOLD, 128 << 10)] {
        // SAFETY: `mallopt` takes two integers, and holds the allocator's own lock.
        unsafe { nix::libc::mallopt(option, value) };
    }
}

/// A visitor's model is only rid of its specks.
fn finishing() -> Finishing {
    Finishing { min_piece_m2: Some(0.005), ..Finishing::default() }
}

fn is_press(event: &Event) -> bool {
    matches!(
        event,
        Event::Key { pressed: true, repeat: false, .. } | Event::PointerButton { pressed: true, .. }
    )
}

impl Kiosk {
    pub fn new(
        creation: &eframe::CreationContext,
        visitors: Station,
        attract: Station,
        logo: Option<ColorImage>,
    ) -> anyhow::Result<Self> {
        let context = &creation.egui_ctx;
        theme::install(context);
        context.set_theme(egui::Theme::Dark);
        context.options_mut(|options| options.zoom_with_keyboard = false);
        let settings = visitors.config().settings.kiosk.clone();
        let is_portrait = settings.portrait || visitors.source_name().as_os_str() == "demo:portrait";
        Ok(Self {
            settings,
            phase: Phase::Attract,
            since_s: 0.0,
            cycles: 0,
            visitors,
            attract,
            may_quit: false,
            screen: Screen::new(creation, logo, is_portrait)?,
        })
    }

    /// Only the operator's shortcut closes the window.
    fn guard_exit(&mut self, ui: &Ui) {
        if ui.input_mut(|input| input.consume_shortcut(&QUIT)) {
            self.may_quit = true;
        }
        if self.may_quit {
            ui.ctx().send_viewport_cmd(ViewportCommand::Close);
        } else if ui.input(|input| input.viewport().close_requested()) {
            ui.ctx().send_viewport_cmd(ViewportCommand::CancelClose);
        }
    }

    fn update_stations(&mut self, now_s: f64) {
        let visitors_restarted = self.visitors.update(now_s);
        if visitors_restarted {
            // An attract phase that is already running keeps its clock.
            let since_s = if self.phase == Phase::Attract { self.since_s } else { now_s };
            self.enter(Phase::Attract, since_s);
        }
        let attract_restarted = self.attract.update(now_s);
        if attract_restarted && self.phase != Phase::Attract {
            self.attract.send(Command::Pause);
        }
    }

    fn enter(&mut self, phase: Phase, since_s: f64) {
        self.phase = phase;
        self.since_s = since_s;
        self.attract.send(if phase == Phase::Attract { Command::Play } else { Command::Pause });
        match phase {
            // The evidence is cleared with the model, so that space which was watched while it was empty does not
            // count against a visitor.
            Phase::Attract | Phase::Countdown => self.visitors.send(Command::Clear),
            Phase::Scan => self.visitors.send(Command::Play),
            Phase::Finishing => self.visitors.send(Command::Preview(finishing())),
            Phase::Showcase => {
                self.cycles += 1;
                let KioskSettings { keep_folder, keep_mb, .. } = &self.settings;
                if !keep_folder.is_empty() {
                    self.visitors.send(Command::Keep(keep_folder.into(), keep_mb << 20, finishing()));
                }
            }
        }
        self.screen.aim_for(phase, &self.visitors.snapshot);
    }
}

impl eframe::App for Kiosk {
    fn ui(&mut self, ui: &mut Ui, _frame: &mut eframe::Frame) {
        self.guard_exit(ui);
        let now_s = ui.input(|input| input.time);
        self.update_stations(now_s);

        let is_pressed = ui.input(|input| input.events.iter().any(is_press));
        let situation = Situation {
            phase: self.phase,
            elapsed_s: now_s - self.since_s,
            settings: &self.settings,
            visitors: &self.visitors,
        };
        if let Some(phase) = situation.next_phase(is_pressed) {
            self.enter(phase, now_s);
        }
        let shown = Shown { surface: true, ..Shown::default() };
        self.visitors.show(shown);
        self.attract.show(Shown { pace: Pace { loops: true, ..Pace::default() }, ..shown });

        let situation = Situation {
            phase: self.phase,
            elapsed_s: now_s - self.since_s,
            settings: &self.settings,
            visitors: &self.visitors,
        };
        self.screen.show(ui, &situation, &self.attract.snapshot.scan);
        ui.ctx().set_cursor_icon(CursorIcon::None);
    }
}
