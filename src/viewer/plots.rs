//! The tracking and performance panels.

use egui::{Color32, Ui};
use egui_plot::{GridInput, GridMark, Line, Plot, VLine};

use super::theme::{legible, rgb};
use crate::Grade;
use crate::scanner::STAGES;
use crate::session::{Moment, Snapshot};
use crate::threads::locked;

/// A longer series is thinned, keeping its peaks.
const MAX_POINTS: usize = 300;
/// From Okabe and Ito's palette, which any kind of colour vision tells apart.
const COLOURS: [[u8; 3]; 6] =
    [[86, 180, 233], [230, 159, 0], [0, 190, 140], [204, 121, 167], [240, 228, 66], [213, 94, 0]];

fn series(snapshot: &Snapshot, value: impl Fn(&Moment) -> Option<f32>) -> Vec<[f64; 2]> {
    locked(&snapshot.scan.history)
        .iter()
        .filter_map(|moment| Some([moment.index as f64, value(moment)?.into()]))
        .collect()
}

/// Two to four round numbers from 0.
fn round_marks(GridInput { bounds: (_, most), .. }: GridInput) -> Vec<GridMark> {
    let decade = 10f64.powf((most.max(1e-3) / 2.0).log10().floor());
    let step = [1.0, 2.0, 5.0]
        .map(|digit| digit * decade)
        .into_iter()
        .find(|step| 4.0 * step > most)
        .unwrap_or(10.0 * decade);
    (0..4u8)
        .map(|index| GridMark { value: f64::from(index) * step, step_size: most })
        .filter(|mark| mark.value <= most)
        .collect()
}

fn plot(ui: &mut Ui, snapshot: &Snapshot, title: &str, lines: Vec<(&str, Vec<[f64; 2]>)>) {
    let (title, colours) = (ui.weak(title), COLOURS.map(|colour| legible(ui, rgb(colour))));
    let height = ui.available_width() * if lines.len() > 1 { 0.45 } else { 0.28 };
    let plot = Plot::new(lines[0].0)
        .height(height)
        .include_y(0.0)
        .y_axis_min_width(28.0)
        .y_axis_formatter(|mark, _| format!("{}", mark.value as f32))
        .show_grid([false, true])
        .grid_color(ui.visuals().window_stroke.color)
        .x_grid_spacer(round_marks)
        .y_grid_spacer(round_marks);
    let shown = plot.allow_drag(false).allow_zoom(false).allow_scroll(false).show(ui, |plot| {
        for ((name, points), colour) in lines.into_iter().zip(colours) {
            let peaks = points
                .chunks(points.len() / MAX_POINTS + 1)
                .filter_map(|some| some.iter().max_by(|a, b| a[1].total_cmp(&b[1])));
            plot.line(Line::new(name, peaks.copied().collect::<Vec<_>>()).color(colour));
        }
        if let Some(moment) = snapshot.scan.moment.filter(|_| snapshot.scan.is_review) {
            plot.vline(VLine::new("Shown", moment.index as f64).color(Color32::GRAY));
        }
    });
    shown.response.labelled_by(title.id);
}

pub fn tracking(ui: &mut Ui, snapshot: &Snapshot) {
    let (fit, errors) =
        (snapshot.scan.moment.map(|moment| moment.fit).unwrap_or_default(), &snapshot.scan.errors);
    let residuals =
        series(snapshot, |moment| (moment.grade != Grade::Lost).then_some(1e3 * moment.fit.residual_m));
    plot(
        ui,
        snapshot,
        &format!("Residual by frame: {:.1} mm", 1e3 * fit.residual_m),
        vec![("Residual", residuals)],
    );
    let inliers = series(snapshot, |moment| Some(100.0 * moment.fit.explained));
    plot(
        ui,
        snapshot,
        &format!("Inliers: {:.0}% of the depth", 100.0 * fit.explained),
        vec![("Inliers", inliers)],
    );
    if errors.is_empty() {
        ui.weak("There is no ground truth to compare with.");
        return;
    }
    let rms_cm =
        100.0 * (errors.iter().map(|error| error[1] * error[1]).sum::<f64>() / errors.len() as f64).sqrt();
    let points = errors.iter().map(|&[index, error_m]| [index, 100.0 * error_m]).collect();
    plot(ui, snapshot, &format!("Error against ground truth: {rms_cm:.2} cm RMS"), vec![("Error", points)]);
}

pub fn performance(ui: &mut Ui, snapshot: &Snapshot) {
    let scan = &snapshot.scan;
    plot(
        ui,
        snapshot,
        &format!("Time by frame: {:.1} ms", scan.frame_ms),
        vec![("Frame", series(snapshot, |moment| Some(moment.frame_ms)))],
    );
    let stages = STAGES
        .iter()
        .enumerate()
        .map(|(stage, name)| (*name, series(snapshot, |moment| Some(moment.stages_ms?[stage]))));
    let stages: Vec<_> = stages.collect();
    if stages[0].1.is_empty() {
        ui.weak("Stages are timed while frames are scanned with this panel open.");
    } else {
        plot(ui, snapshot, "Time by stage, in ms", stages);
        ui.horizontal_wrapped(|ui| {
            STAGES
                .iter()
                .zip(COLOURS)
                .for_each(|(name, colour)| _ = ui.colored_label(legible(ui, rgb(colour)), *name))
        });
    }
    let [used, budget, host, disk] =
        [scan.device_bytes[0], scan.device_bytes[2], scan.stored.memory_bytes as u64, scan.stored.disk_bytes]
            .map(|bytes| bytes >> 20);
    ui.weak(format!("Voxels take {used} of {budget} MiB on the device. Kept frames and paged-out voxels take {host} MiB of memory and {disk} MiB of disk."));
}
