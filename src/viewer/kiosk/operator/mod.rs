//! The operator's screen: aiming the camera, counts and health, and the kept models.

mod aim;
mod health;
mod lock;
mod models;

use egui::{Align, Event, Key, Layout, RichText, TextEdit, Ui, UiBuilder, vec2};

use super::paint::{self, WARNING, cut_top, is_upright};
use super::station::Station;
use crate::stand::pulse::Handover;
use crate::stand::texts::Texts;
use aim::Aim;
use lock::Lock;
use models::Models;

/// A screen that is left open goes back to the visitors: the PIN's after the first time, and the other after the second.
const UNATTENDED_S: [f64; 2] = [20.0, 180.0];

#[derive(Clone, Copy, PartialEq)]
pub enum Wish {
    Operate,
    Quit,
}

#[derive(Default)]
enum Page {
    #[default]
    Closed,
    Pin {
        wish: Wish,
        typed: String,
        was_wrong: bool,
    },
    Open {
        aim: Box<Aim>,
        models: Models,
    },
}

#[derive(Default)]
pub struct Operator {
    pub has_quit: bool,
    page: Page,
    lock: Lock,
    touched_s: f64,
}

impl Operator {
    pub fn is_on_screen(&self) -> bool {
        !matches!(self.page, Page::Closed)
    }

    /// Visitors go on being served while the PIN is asked for.
    pub fn is_at_work(&self) -> bool {
        matches!(self.page, Page::Open { .. })
    }

    pub fn ask(&mut self, wish: Wish, pin: &str, now_s: f64) {
        self.touched_s = now_s;
        if self.is_deleting() {
            return;
        }
        if self.is_at_work() && wish == Wish::Operate {
            self.page = Page::Closed;
        } else if self.is_at_work() || pin.trim().is_empty() {
            self.grant(wish);
        } else {
            self.page = Page::Pin { wish, typed: String::new(), was_wrong: false };
        }
    }

    /// The screen cannot be left until that is done, or some faces would stay.
    fn is_deleting(&self) -> bool {
        matches!(&self.page, Page::Open { models, .. } if models.is_deleting())
    }

    fn grant(&mut self, wish: Wish) {
        self.has_quit = wish == Wish::Quit;
        self.page = Page::Open { aim: Box::default(), models: Models::default() };
    }

    pub fn show(&mut self, ui: &mut Ui, visitors: &Station, state: &Handover, texts: &Texts) {
        let now_s = ui.input(|input| input.time);
        let is_touch = |event: &Event| {
            matches!(event, Event::Key { .. } | Event::PointerMoved(_) | Event::PointerButton { .. })
        };
        if ui.input(|input| input.events.iter().any(is_touch)) {
            self.touched_s = now_s;
        }
        let unit = paint::unit(ui);
        ui.painter().rect_filled(ui.max_rect(), 0.0, ui.visuals().panel_fill);
        let mut ui = ui.new_child(UiBuilder::new().max_rect(ui.max_rect().shrink(3.0 * unit)));
        enlarge(&mut ui, unit);
        if self.is_at_work() {
            self.desk(&mut ui, visitors, state, texts);
        } else {
            self.pin(&mut ui, &visitors.config().settings.kiosk.pin, texts, now_s);
        }
        let is_unattended = now_s - self.touched_s > UNATTENDED_S[usize::from(self.is_at_work())];
        if !self.is_deleting() && (is_unattended || ui.input(|input| input.key_pressed(Key::Escape))) {
            self.page = Page::Closed;
        }
    }

    fn pin(&mut self, ui: &mut Ui, pin: &str, texts: &Texts, now_s: f64) {
        let Page::Pin { wish, typed, was_wrong } = &mut self.page else { return };
        let wish = *wish;
        let words = &texts.operator;
        let wait_s = self.lock.wait_s(now_s);
        ui.add_space(0.35 * ui.available_height());
        ui.vertical_centered(|ui| {
            let label = ui.heading(&words.enter_pin);
            let width = 30.0 * paint::unit(ui);
            ui.add(TextEdit::singleline(typed).password(true).desired_width(width))
                .labelled_by(label.id)
                .request_focus();
            if wait_s > 0.0 {
                ui.colored_label(WARNING, texts.with_time(&words.wait_for_pin, wait_s));
            } else if *was_wrong {
                ui.colored_label(WARNING, &words.wrong_pin);
            }
        });
        if ui.input(|input| input.key_pressed(Key::Enter)) {
            *was_wrong = true;
            if self.lock.opens(&std::mem::take(typed), pin, now_s) {
                self.grant(wish);
            }
        }
    }

    fn desk(&mut self, ui: &mut Ui, visitors: &Station, state: &Handover, texts: &Texts) {
        let Page::Open { aim, models } = &mut self.page else { return };
        let unit = paint::unit(ui);
        let mut rest = ui.max_rect();
        let mut bar = ui.new_child(
            UiBuilder::new()
                .max_rect(cut_top(&mut rest, 7.0 * unit))
                .layout(Layout::left_to_right(Align::Min)),
        );
        if models.is_deleting() {
            bar.disable();
        }
        let goes_back = bar.button(RichText::new(&texts.operator.back).strong()).clicked();
        self.has_quit |= bar.button(&texts.operator.quit).clicked();

        let (first, others) = if is_upright(rest) {
            rest.split_top_bottom_at_fraction(0.42)
        } else {
            rest.split_left_right_at_fraction(0.5)
        };
        let (second, third) = others.split_top_bottom_at_y(others.top() + 46.0 * unit);
        let mut part = |rect: egui::Rect, name: &str| {
            ui.new_child(UiBuilder::new().id_salt(name).max_rect(rect.shrink(unit)))
        };
        aim.show(&mut part(first, "aim"), visitors, texts);
        health::show(&mut part(second, "health"), visitors, state, models.free_bytes, texts);
        models.show(&mut part(third, "models"), &visitors.config().settings.kiosk, texts);
        if goes_back {
            self.page = Page::Closed;
        }
    }
}

/// The operator stands at the screen, so its type is smaller than the visitors', but it too follows the screen's size.
fn enlarge(ui: &mut Ui, unit: f32) {
    let style = ui.style_mut();
    for (text_style, font) in &mut style.text_styles {
        font.size = unit * if *text_style == egui::TextStyle::Heading { 3.2 } else { 2.2 };
    }
    style.spacing.item_spacing = vec2(2.0, 0.6) * unit;
    style.spacing.button_padding = vec2(1.5, 0.7) * unit;
}
