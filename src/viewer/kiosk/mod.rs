//! The kiosk, which cycles by itself: attract, seat, count down, scan, show. Visitors have no controls at all.

mod captions;
mod heap;
mod looks;
mod operator;
mod paint;
mod parcel;
mod phase;
mod screen;
mod sitter;
mod station;
mod takeaway;
mod technical;
#[cfg(test)]
mod tests;

use std::time::{Duration, Instant};

use crossbeam_channel::Sender;
use egui::{Context, CursorIcon, Event, Key, KeyboardShortcut, Modifiers, Ui, ViewportCommand};

use super::theme;
use super::view::{Advice, Tip};
use crate::config::{KioskLayout, KioskSettings};
use crate::session::{Command, Pace, Shown};
use crate::stand::log;
use crate::stand::pulse::{Handover, Report};
use crate::stand::sounds::Cue;
use crate::watchdog::{self, Call};
pub use heap::return_freed_memory;
pub use looks::Looks;
use operator::{Operator, Wish};
use phase::{Phase, Situation};
use screen::{Scene, Screen};
use sitter::Sitter;
pub use station::Station;
use takeaway::Takeaway;

const OPERATORS_KEYS: Modifiers = Modifiers::COMMAND.plus(Modifiers::SHIFT);
const SHORTCUTS: [(Key, Wish); 2] = [(Key::O, Wish::Operate), (Key::Q, Wish::Quit)];
/// The supervisor hears from the kiosk this often.
const PULSE: Duration = Duration::from_millis(500);
/// A sitter who turns faster than this many radians a second, which is once round in 7 s, is told so this often.
const FAST_TURN: f64 = 0.9;
const TOO_FAST_AGAIN_S: f64 = 2.0;

/// The kiosk's ties to what is outside its window.
pub struct Outside {
    pub handover: Handover,
    pub sounds: Option<Sender<Cue>>,
    pub report: Box<dyn Fn(Report)>,
}

/// Its times are on egui's clock.
pub struct Kiosk {
    settings: KioskSettings,
    phase: Phase,
    /// When the phase began.
    since_s: f64,
    /// This station scans what visitors show it.
    visitors: Station,
    /// This station plays a recording while nobody is scanning.
    attract: Station,
    /// There is one only where visitors scan themselves.
    sitter: Option<Sitter>,
    takeaway: Takeaway,
    /// When the last visitor's files were made.
    packed_at_s: Option<f64>,
    advice: Advice,
    too_fast_at_s: f64,
    /// This is on the system's clock, since egui's stands still while the window is hidden.
    next_pulse: Instant,
    /// A thread of the kiosk's own that has not answered.
    hung: Option<&'static str>,
    outside: Outside,
    operator: Operator,
    looks: Looks,
    screen: Screen,
}

/// Ctrl is how the operator's shortcuts begin, so neither it nor a key with it starts a scan.
fn is_press(event: &Event) -> bool {
    match event {
        Event::Key { key, pressed: true, repeat: false, modifiers, .. } => {
            !modifiers.command
                && !matches!(
                    key,
                    Key::ControlLeft
                        | Key::ControlRight
                        | Key::ShiftLeft
                        | Key::ShiftRight
                        | Key::SuperLeft
                        | Key::SuperRight
                )
        }
        Event::PointerButton { pressed, .. } => *pressed,
        _ => false,
    }
}

impl Kiosk {
    pub fn new(
        creation: &eframe::CreationContext,
        [visitors, attract]: [Station; 2],
        mut looks: Looks,
        outside: Outside,
    ) -> anyhow::Result<Self> {
        let context = &creation.egui_ctx;
        theme::install(context);
        looks.install_font(context);
        context.set_theme(egui::Theme::Dark);
        context.options_mut(|options| options.zoom_with_keyboard = false);
        let settings = &visitors.config().settings;
        let is_portrait = settings.kiosk.portrait || visitors.source_name().as_os_str() == "demo:portrait";
        Ok(Self {
            settings: settings.kiosk.clone(),
            phase: Phase::Attract,
            since_s: 0.0,
            sitter: if is_portrait { Some(Sitter::new(&settings.object)) } else { None },
            visitors,
            attract,
            takeaway: Takeaway::Nothing,
            packed_at_s: None,
            advice: Advice::default(),
            too_fast_at_s: f64::MIN,
            next_pulse: Instant::now(),
            hung: None,
            outside,
            operator: Operator::default(),
            screen: Screen::new(creation, &mut looks, is_portrait)?,
            looks,
        })
    }

    fn hear_operator(&mut self, ui: &Ui, now_s: f64) {
        for (key, wish) in SHORTCUTS {
            if ui.input_mut(|input| input.consume_shortcut(&KeyboardShortcut::new(OPERATORS_KEYS, key))) {
                self.operator.ask(wish, &self.settings.pin, now_s);
            }
        }
    }

    fn update_stations(&mut self, now_s: f64) {
        let visitors_restarted = self.visitors.update(now_s);
        if visitors_restarted && !self.takeaway.needs_no_scanner() {
            // An attract phase that is already running keeps its clock.
            let since_s = if self.phase == Phase::Attract { self.since_s } else { now_s };
            self.enter(Phase::Attract, since_s);
        }
        let attract_restarted = self.attract.update(now_s);
        if attract_restarted && self.phase != Phase::Attract {
            self.attract.send(Command::Pause);
        }
        for station in [&mut self.attract, &mut self.visitors] {
            if let Some(trouble) = station.trouble.take() {
                self.outside.handover.trouble = Some(trouble);
            }
        }
        if let Some(sitter) = &mut self.sitter {
            sitter.watch(&self.visitors.snapshot.scan, now_s);
        }

        let is_technical = self.settings.layout == KioskLayout::Technical;
        let plain = Shown { surface: true, ..Shown::default() };
        let shown = if is_technical { technical::shown(self.visitors.config()) } else { plain };
        self.visitors.show(if self.phase == Phase::Scan { shown } else { plain });
        self.attract.show(Shown { pace: Pace { loops: true, ..Pace::default() }, ..shown });
    }

    fn situation(&self, now_s: f64) -> Situation<'_> {
        Situation {
            phase: self.phase,
            elapsed_s: now_s - self.since_s,
            settings: &self.settings,
            visitors: &self.visitors,
            sitter: self.sitter.as_ref(),
            packed_s: self.packed_at_s.map(|at_s| now_s - at_s),
            needs_scanner: !self.takeaway.needs_no_scanner(),
        }
    }

    fn enter(&mut self, phase: Phase, since_s: f64) {
        if let Some(sitter) = &mut self.sitter
            && self.phase == Phase::Seating
            && phase == Phase::Attract
        {
            sitter.give_up();
        }
        if phase == Phase::Attract {
            self.attract.send(Command::Play);
        } else if self.phase == Phase::Attract {
            // If it were only paused, the backdrop's scan would grow from one visitor to the next, by hundreds of megabytes.
            self.attract.clear();
        }
        self.phase = phase;
        self.since_s = since_s;
        self.packed_at_s = None;
        if matches!(self.takeaway, Takeaway::Packing(_)) {
            // Only its time limit ends a showcase whose files are still being made.
            self.hung = Some("the graphics driver");
        }
        self.takeaway = Takeaway::Nothing;
        if let Some(sitter) = &mut self.sitter {
            match phase {
                Phase::Countdown => sitter.count_down(),
                Phase::Scan => sitter.begin(),
                Phase::StartOver | Phase::Finishing => sitter.let_go(),
                // Whoever has sat down since the last turn ended is waiting for the next.
                Phase::Showcase | Phase::Attract | Phase::Seating => sitter.end_turn(),
            }
        }
        let counts = &mut self.outside.handover.counts;
        match phase {
            // The evidence is cleared with the model, so that space which was watched while it was empty does not
            // count against a visitor.
            Phase::Attract | Phase::Seating | Phase::Countdown => self.visitors.clear(),
            Phase::Scan => {
                self.visitors.send(Command::Play);
                self.sound(Cue::Start);
            }
            Phase::StartOver => {
                counts.started_over += 1;
                self.visitors.clear();
                self.sound(Cue::StartOver);
            }
            Phase::Finishing => {
                self.visitors.send(Command::Keepsake { has_face: self.sitter.is_some() });
                self.sound(Cue::Done);
            }
            Phase::Showcase => {
                counts.finished += 1;
                self.takeaway = Takeaway::begin(&self.visitors, self.outside.handover.base_url.is_some());
            }
        }
        self.screen.aim_for(phase, &self.visitors.snapshot);
        heap::trim();
    }

    fn sound(&self, cue: Cue) {
        if let Some(sounds) = &self.outside.sounds {
            // A sound that would come late is better left out.
            let _ = sounds.try_send(cue);
        }
    }

    fn pack(&mut self, now_s: f64) {
        if self.phase != Phase::Showcase || self.packed_at_s.is_some() {
            return;
        }
        let Outside { handover, report, .. } = &mut self.outside;
        let renderer = &self.screen.graphics.renderer;
        self.takeaway.advance(&self.visitors, handover.base_url.as_deref(), self.screen.pitch(), renderer);
        match &self.takeaway {
            Takeaway::Closing | Takeaway::Packing(_) => return,
            Takeaway::Nothing => {}
            Takeaway::Link { url, .. } => {
                handover.counts.links += 1;
                report(Report::Link(url.clone()));
            }
            Takeaway::Failed(trouble) => {
                log(trouble);
                handover.counts.not_saved += 1;
                handover.trouble = Some(trouble.clone());
            }
        }
        self.packed_at_s = Some(now_s);
        heap::trim();
    }

    /// A sitter cannot see the screen, so going too fast is also heard.
    fn advise(&mut self, ui: &Ui, now_s: f64) -> Option<Tip> {
        let tip = self.advice.update(ui, &self.visitors.snapshot);
        if self.phase != Phase::Scan {
            return tip;
        }
        let is_spinning = self.sitter.is_some() && self.visitors.snapshot.scan.turn_rate > FAST_TURN;
        let has_rested = now_s - self.too_fast_at_s > TOO_FAST_AGAIN_S;
        if has_rested && (is_spinning || tip == Some(Tip::SlowDown)) {
            self.too_fast_at_s = now_s;
            self.sound(Cue::TooFast);
        }
        tip.or((now_s - self.too_fast_at_s <= TOO_FAST_AGAIN_S).then_some(Tip::SlowDown))
    }
}

impl eframe::App for Kiosk {
    /// This runs even while the window is hidden.
    fn logic(&mut self, context: &Context, _frame: &mut eframe::Frame) {
        // Only the operator closes the window.
        if self.operator.has_quit {
            (self.outside.report)(Report::Quit);
            context.send_viewport_cmd(ViewportCommand::Close);
        } else if context.input(|input| input.viewport().close_requested()) {
            context.send_viewport_cmd(ViewportCommand::CancelClose);
        }
        context.request_repaint_after(PULSE);
        if Instant::now() < self.next_pulse {
            return;
        }
        self.next_pulse = Instant::now() + PULSE / 2;
        if self.visitors.is_stuck() || self.attract.is_stuck() {
            self.hung = Some("the scanner");
        }
        (self.outside.report)(match watchdog::overdue().map(Call::driver).or(self.hung) {
            Some(what) => Report::Hung(what.into()),
            None => Report::Alive(self.outside.handover.counts),
        });
    }

    fn ui(&mut self, ui: &mut Ui, _frame: &mut eframe::Frame) {
        let now_s = ui.input(|input| input.time);
        if let Some(warning) = self.looks.take_font_warning(ui.ctx()) {
            log(&warning);
            self.outside.handover.trouble = Some(warning);
        }
        self.hear_operator(ui, now_s);
        self.update_stations(now_s);
        self.pack(now_s);

        let is_pressed = !self.operator.is_on_screen() && ui.input(|input| input.events.iter().any(is_press));
        if !self.operator.is_at_work() {
            if let Some(phase) = self.situation(now_s).next_phase(is_pressed) {
                self.enter(phase, now_s);
            }
        } else if self.phase == Phase::Attract {
            self.since_s = now_s;
        } else if !self.takeaway.is_busy() {
            self.enter(Phase::Attract, now_s);
        }

        let tip = self.advise(ui, now_s);
        if self.operator.is_on_screen() {
            self.operator.show(ui, &self.visitors, &self.outside.handover, &self.looks.texts);
            self.screen.graphics.wake();
            return;
        }
        let now = Situation {
            phase: self.phase,
            elapsed_s: now_s - self.since_s,
            settings: &self.settings,
            visitors: &self.visitors,
            sitter: self.sitter.as_ref(),
            packed_s: None,
            needs_scanner: true,
        };
        let scene = Scene {
            now: &now,
            attract: &self.attract.snapshot.scan,
            tip,
            takeaway: &self.takeaway,
            is_shared: self.outside.handover.base_url.is_some(),
            texts: &self.looks.texts,
        };
        self.screen.show(ui, &scene);
        ui.ctx().set_cursor_icon(CursorIcon::None);
    }
}
