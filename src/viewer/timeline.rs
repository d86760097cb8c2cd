//! Playback: its buttons, and a timeline of grades, keyframes and loops.

use egui::{
    Align, ComboBox, EventFilter, Key, Layout, Rect, Response, Sense, Shape, Stroke, Ui, WidgetInfo, pos2,
    vec2,
};

use super::actions::{Action, Actions};
use super::{marks, theme};
use crate::session::{Command, Moment, Pace, Snapshot};
use crate::threads::locked;

const SPEEDS: [(f64, &str); 6] =
    [(0.25, "0.25×"), (0.5, "0.5×"), (1.0, "1×"), (2.0, "2×"), (4.0, "4×"), (f64::INFINITY, "Fastest")];

pub fn show(ui: &mut Ui, snapshot: &Snapshot, actions: &mut Actions, pace: &mut Pace) -> Option<Command> {
    ui.add_space(4.0);
    let row = ui.horizontal(|ui| {
        actions.styled_button(ui, Action::Play, |button| button.min_size(vec2(72.0, 28.0)));
        actions
            .buttons(ui, [Action::Back, Action::Forward].into_iter().filter(|_| snapshot.camera.is_none()));
        let rest = ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            actions.buttons(ui, [Action::Record, Action::Undo, Action::Reset]);
            if snapshot.camera.is_none() {
                ui.checkbox(&mut pace.loops, "Loop").on_hover_text("Scan the recording again when it ends");
                let current = SPEEDS.iter().find(|speed| speed.0 == pace.speed).map_or("", |speed| speed.1);
                let choice =
                    ComboBox::from_id_salt("speed").width(70.0).selected_text(current).show_ui(ui, |ui| {
                        SPEEDS
                            .into_iter()
                            .for_each(|(speed, name)| _ = ui.selectable_value(&mut pace.speed, speed, name));
                    });
                choice
                    .response
                    .accessible_name("Speed")
                    .on_hover_text("Speed of playback. No frame is dropped");
            }
            track(ui, snapshot)
        });
        rest.inner
    });
    row.inner.map(Command::Seek)
}

/// Returns the frame that the user asked for.
fn track(ui: &mut Ui, snapshot: &Snapshot) -> Option<usize> {
    let (history, is_recording) =
        (locked(&snapshot.scan.history), snapshot.camera.is_none() && snapshot.is_alive());
    let sense = if is_recording { Sense::click_and_drag() } else { Sense::hover() };
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), 28.0), sense);
    let (rect, now) = (rect.shrink2(vec2(8.0, 0.0)), snapshot.scan.moment.map_or(0, |moment| moment.index));
    let (count, scanned) =
        (snapshot.frame_count.unwrap_or(history.len()).max(1), history.last().map_or(0, |last| last.index));
    response.widget_info(|| WidgetInfo::slider(is_recording, now as f64 + 1.0, "Timeline"));
    let x_of = |index: usize| rect.left() + rect.width() * index as f32 / count as f32;
    paint(ui, rect, &history, snapshot, x_of);

    let index_at = |x: f32| (((x - rect.left()) / rect.width() * count as f32) as usize).min(count - 1);
    let held = response.interact_pointer_pos().map(|at| index_at(at.x));
    let (x, colour) = (x_of(held.unwrap_or(now) + 1), ui.visuals().text_color());
    ui.painter().vline(x, rect.y_range(), Stroke::new(2.0, colour));
    ui.painter().circle_filled(
        pos2(x, rect.center().y),
        if response.has_focus() { 8.0 } else { 5.5 },
        colour,
    );
    // Frames ahead have to be scanned, so they wait for the pointer to be let go.
    let is_final = response.clicked() || response.drag_stopped();
    let wanted =
        held.filter(|&index| index <= scanned || is_final).or_else(|| keyed(ui, &response, now, count));
    response.on_hover_text(
        "Green, amber, red: tracking was good, poor, lost. Ticks are keyframes, and pink marks are loops",
    );
    wanted.filter(|&index| index != now)
}

fn keyed(ui: &Ui, response: &Response, now: usize, count: usize) -> Option<usize> {
    response.has_focus().then_some(())?;
    ui.memory_mut(|memory| {
        memory
            .set_focus_lock_filter(response.id, EventFilter { horizontal_arrows: true, ..Default::default() })
    });
    let jump = count.div_ceil(50);
    let moves = [
        (Key::ArrowLeft, now.saturating_sub(jump)),
        (Key::ArrowRight, now + jump),
        (Key::Home, 0),
        (Key::End, count),
    ];
    moves
        .into_iter()
        .find(|(key, _)| ui.input(|input| input.key_pressed(*key)))
        .map(|(_, index)| index.min(count - 1))
}

fn paint(ui: &Ui, rect: Rect, history: &[Moment], snapshot: &Snapshot, x_of: impl Fn(usize) -> f32) {
    let (painter, bar, outline) = (ui.painter(), rect.shrink2(vec2(0.0, 10.0)), &snapshot.scan.outline);
    painter.rect_filled(bar, 2.0, ui.visuals().widgets.inactive.bg_fill);
    for run in history.chunk_by(|a, b| a.grade == b.grade) {
        let (from, to) = (x_of(run[0].index), x_of(run[run.len() - 1].index + 1));
        painter.rect_filled(
            Rect::from_x_y_ranges(from..=to.max(from + 1.5), bar.y_range()),
            0.0,
            theme::grade_colour(ui, run[0].grade),
        );
    }
    // Steps from before a scan was opened again belong to no frame here.
    let x_of_step = |&step: &usize| {
        let moment = history.get(history.partition_point(|moment| moment.steps <= step))?;
        (moment.steps == step + 1).then(|| x_of(moment.index))
    };
    for x in outline.keyframe_steps.iter().filter_map(x_of_step) {
        painter.vline(
            x,
            bar.bottom() + 2.0..=rect.bottom() - 2.0,
            Stroke::new(1.0, ui.visuals().weak_text_color()),
        );
    }
    for x in outline.loop_steps.iter().filter_map(x_of_step) {
        let corners = vec![pos2(x - 5.0, rect.top()), pos2(x + 5.0, rect.top()), pos2(x, bar.top())];
        painter.add(Shape::convex_polygon(corners, marks::LOOP.color, Stroke::NONE));
    }
}
