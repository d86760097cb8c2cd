//! A plot of values against the frame's index.

use egui::{Color32, Ui};
use egui_plot::{GridInput, GridMark, Line, Plot, VLine};

use crate::session::{Moment, ScanState};
use crate::threads::locked;
use crate::viewer::theme::{legible, rgb};

/// A longer series is thinned to this many points, keeping its peaks.
const MAX_POINTS: usize = 300;
/// These are from Okabe and Ito's palette, which any kind of colour vision tells apart.
const COLOURS: [[u8; 3]; 6] =
    [[86, 180, 233], [230, 159, 0], [0, 190, 140], [204, 121, 167], [240, 228, 66], [213, 94, 0]];

pub struct Series {
    pub name: &'static str,
    /// Each point is a frame's index and its value.
    pub points: Vec<[f64; 2]>,
}

impl Series {
    /// Takes a point from each frame so far that has a `value`.
    pub fn of_frames(name: &'static str, scan: &ScanState, value: impl Fn(&Moment) -> Option<f32>) -> Self {
        let history = locked(&scan.history);
        let points = history.iter().filter_map(|moment| Some([moment.index as f64, value(moment)?.into()]));
        Self { name, points: points.collect() }
    }

    fn peaks(&self) -> Vec<[f64; 2]> {
        let runs = self.points.chunks(self.points.len() / MAX_POINTS + 1);
        runs.filter_map(|run| run.iter().max_by(|[_, a], [_, b]| a.total_cmp(b))).copied().collect()
    }
}

/// There must be at least one series, whose name identifies the plot.
pub fn show(ui: &mut Ui, scan: &ScanState, title: &str, all: &[Series]) {
    let title = ui.weak(title);
    let colours = colours(ui);
    let aspect = if all.len() > 1 { 0.45 } else { 0.28 };
    let plot = Plot::new(all[0].name)
        .height(ui.available_width() * aspect)
        .include_y(0.0)
        .y_axis_min_width(28.0)
        .y_axis_formatter(|mark, _| format!("{}", mark.value as f32))
        .show_grid([false, true])
        .grid_color(ui.visuals().window_stroke.color)
        .x_grid_spacer(round_marks)
        .y_grid_spacer(round_marks)
        .allow_drag(false)
        .allow_zoom(false)
        .allow_scroll(false);
    let shown = plot.show(ui, |plot| {
        for (series, colour) in all.iter().zip(colours) {
            plot.line(Line::new(series.name, series.peaks()).color(colour));
        }
        if scan.is_review
            && let Some(moment) = scan.moment
        {
            plot.vline(VLine::new("Shown", moment.index as f64).color(Color32::GRAY));
        }
    });
    shown.response.labelled_by(title.id);
}

/// Names each series in its colour.
pub fn legend(ui: &mut Ui, all: &[Series]) {
    ui.horizontal_wrapped(|ui| {
        for (series, colour) in all.iter().zip(colours(ui)) {
            ui.colored_label(colour, series.name);
        }
    });
}

fn colours(ui: &Ui) -> [Color32; COLOURS.len()] {
    COLOURS.map(|colour| legible(ui, rgb(colour)))
}

/// Marks an axis at two to four round numbers, from 0.
fn round_marks(input: GridInput) -> Vec<GridMark> {
    let (_, most) = input.bounds;
    let decade = 10f64.powf((most.max(1e-3) / 2.0).log10().floor());
    let steps = [decade, 2.0 * decade, 5.0 * decade];
    let step = steps.into_iter().find(|step| 4.0 * step > most).unwrap_or(10.0 * decade);
    (0..4u8)
        .map(|index| GridMark { value: f64::from(index) * step, step_size: most })
        .filter(|mark| mark.value <= most)
        .collect()
}
