//! Playback: its buttons, and a timeline of grades, keyframes and loops.

use egui::{
    Align, ComboBox, EventFilter, Key, Layout, Rect, Response, Sense, Shape, Stroke, Ui, WidgetInfo, pos2,
    vec2,
};

use crate::map::Outline;
use crate::session::{Command, Moment, Pace, Snapshot};
use crate::threads::locked;
use crate::viewer::actions::{Action, Requests};
use crate::viewer::theme;

const SPEEDS: [(f64, &str); 6] =
    [(0.25, "0.25×"), (0.5, "0.5×"), (1.0, "1×"), (2.0, "2×"), (4.0, "4×"), (f64::INFINITY, "Fastest")];
/// An arrow key crosses the whole timeline in this many presses.
const KEY_STEPS: usize = 50;

#[derive(Default)]
pub struct Timeline {
    pace: Pace,
}

impl Timeline {
    pub fn show(&mut self, ui: &mut Ui, snapshot: &Snapshot, requests: &mut Requests) {
        let is_recording = snapshot.camera.is_none();
        ui.add_space(4.0);
        ui.horizontal(|ui| {
            requests.actions.styled_button(ui, Action::Play, |button| button.min_size(vec2(72.0, 28.0)));
            if is_recording {
                requests.actions.buttons(ui, [Action::Back, Action::Forward]);
            }
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                requests.actions.buttons(ui, [Action::Record, Action::Undo, Action::Reset]);
                if is_recording {
                    self.pace_controls(ui);
                }
                if let Some(index) = scrubber(ui, snapshot) {
                    requests.commands.push(Command::Seek(index));
                }
            });
        });
        requests.shown.pace = self.pace;
    }

    fn pace_controls(&mut self, ui: &mut Ui) {
        ui.checkbox(&mut self.pace.loops, "Loop").on_hover_text("Scan the recording again when it ends");
        let current = SPEEDS.iter().find(|(speed, _)| *speed == self.pace.speed).map_or("", |(_, name)| name);
        let menu = ComboBox::from_id_salt("speed").width(70.0).selected_text(current).show_ui(ui, |ui| {
            for (speed, name) in SPEEDS {
                ui.selectable_value(&mut self.pace.speed, speed, name);
            }
        });
        menu.response.accessible_name("Speed").on_hover_text("Speed of playback. No frame is dropped");
    }
}

/// The stretch of screen along which the source's frames are laid out.
struct Track {
    rect: Rect,
    frames: usize,
}

impl Track {
    /// Where the frame at `index` begins.
    fn x_of(&self, index: usize) -> f32 {
        self.rect.left() + self.rect.width() * index as f32 / self.frames as f32
    }

    fn index_at(&self, x: f32) -> usize {
        (((x - self.rect.left()) / self.rect.width() * self.frames as f32) as usize).min(self.frames - 1)
    }

    /// Where the frame that made a step of the path begins. A step from before a saved scan was opened has no frame.
    fn x_of_step(&self, history: &[Moment], step: usize) -> Option<f32> {
        let moment = history.get(history.partition_point(|moment| moment.steps <= step))?;
        (moment.steps == step + 1).then_some(self.x_of(moment.index))
    }

    fn paint(&self, ui: &Ui, history: &[Moment], outline: &Outline) {
        let painter = ui.painter();
        let bar = self.rect.shrink2(vec2(0.0, 10.0));
        painter.rect_filled(bar, 2.0, ui.visuals().widgets.inactive.bg_fill);
        for run in history.chunk_by(|a, b| a.grade == b.grade && a.is_uncertain == b.is_uncertain) {
            let left = self.x_of(run[0].index);
            let right = self.x_of(run[run.len() - 1].index + 1).max(left + 1.5);
            let stretch = Rect::from_x_y_ranges(left..=right, bar.y_range());
            painter.rect_filled(stretch, 0.0, theme::tracking_colour(ui, &run[0]));
        }
        let tick = Stroke::new(1.0, ui.visuals().weak_text_color());
        for x in outline.keyframe_steps.iter().filter_map(|&step| self.x_of_step(history, step)) {
            painter.vline(x, bar.bottom() + 2.0..=self.rect.bottom() - 2.0, tick);
        }
        let top = self.rect.top();
        for x in outline.loop_steps.iter().filter_map(|&step| self.x_of_step(history, step)) {
            let corners = vec![pos2(x - 5.0, top), pos2(x + 5.0, top), pos2(x, bar.top())];
            painter.add(Shape::convex_polygon(corners, theme::LOOP, Stroke::NONE));
        }
    }

    fn paint_handle(&self, ui: &Ui, index: usize, response: &Response) {
        let x = self.x_of(index + 1);
        let colour = ui.visuals().text_color();
        let radius = if response.has_focus() { 8.0 } else { 5.5 };
        ui.painter().vline(x, self.rect.y_range(), Stroke::new(2.0, colour));
        ui.painter().circle_filled(pos2(x, self.rect.center().y), radius, colour);
    }
}

/// Shows the timeline, and returns the frame that the user asked for.
fn scrubber(ui: &mut Ui, snapshot: &Snapshot) -> Option<usize> {
    let history = locked(&snapshot.scan.history);
    let current = snapshot.scan.moment.map_or(0, |moment| moment.index);
    let can_seek = snapshot.camera.is_none() && snapshot.is_alive();
    let sense = if can_seek { Sense::click_and_drag() } else { Sense::hover() };
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), 28.0), sense);
    response.widget_info(|| WidgetInfo::slider(can_seek, current as f64 + 1.0, "Timeline"));
    let frames = snapshot.frame_count.unwrap_or(history.len()).max(1);
    let track = Track { rect: rect.shrink2(vec2(8.0, 0.0)), frames };
    let held = response.interact_pointer_pos().map(|at| track.index_at(at.x));
    track.paint(ui, &history, &snapshot.scan.outline);
    track.paint_handle(ui, held.unwrap_or(current), &response);

    // Frames ahead have to be scanned, so they wait for the pointer to be let go.
    let last_scanned = history.last().map_or(0, |last| last.index);
    let is_released = response.clicked() || response.drag_stopped();
    let wanted = match held {
        Some(index) if index <= last_scanned || is_released => Some(index),
        _ => seek_by_key(ui, &response, current, frames),
    };
    response.on_hover_text(
        "Green, blue, amber, red: tracking was good, uncertain, poor, lost. Ticks are keyframes, and pink marks \
         are loops",
    );
    wanted.filter(|&index| index != current)
}

fn seek_by_key(ui: &Ui, response: &Response, current: usize, frames: usize) -> Option<usize> {
    if !response.has_focus() {
        return None;
    }
    // Otherwise the arrows would move the focus to another control.
    let arrows = EventFilter { horizontal_arrows: true, ..Default::default() };
    ui.memory_mut(|memory| memory.set_focus_lock_filter(response.id, arrows));
    let is_pressed = |key| ui.input(|input| input.key_pressed(key));
    let jump = frames.div_ceil(KEY_STEPS);
    let index = if is_pressed(Key::ArrowLeft) {
        current.saturating_sub(jump)
    } else if is_pressed(Key::ArrowRight) {
        current + jump
    } else if is_pressed(Key::Home) {
        0
    } else if is_pressed(Key::End) {
        frames
    } else {
        return None;
    };
    Some(index.min(frames - 1))
}
