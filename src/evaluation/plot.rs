//! The picture of an evaluation: both paths from above, and below them the error over time.

use std::io::{self, Write};

use nalgebra::Vector3;

use super::chart::{Axis, Chart, line, text};
use super::comparison::Evaluation;
use super::errors::{median, spread};
use crate::geometry::StampedPose;

const SIZE: [f64; 2] = [900.0, 960.0];
const LEFT: f64 = 90.0;
const PATHS_SIZE: [f64; 2] = [780.0, 520.0];
const ERRORS_SIZE: [f64; 2] = [780.0, 170.0];
const TRUTH_COLOUR: &str = "#2468d6";
const ESTIMATE_COLOUR: &str = "#e07800";
const ERROR_COLOUR: &str = "#be1e28";
/// A chart shows this many times the range of its values.
const MARGIN: f64 = 1.1;
/// A chart of a camera that stands still, or of no error at all, spans this much.
const LEAST_RANGE_M: f64 = 1e-3;
/// A line is broken where its stamps are further apart than this many of the usual steps.
const GAP_STEPS: f64 = 5.0;
/// A name in the legend keeps this many of its last characters.
const MAX_NAME: usize = 80;

/// A point of a line, and when it was reached.
type Stamped = (f64, [f64; 2]);

/// The world's axis that points most nearly down, and whether it is its positive direction that does.
///
/// No file says this. A path that is flat, and not in front of a wall, was walked on a floor. Any other is taken to
/// be that of a camera held about upright.
pub(super) fn down_axis(poses: &[StampedPose]) -> (usize, bool) {
    let mean = |in_camera: Vector3<f64>| {
        poses.iter().map(|pose| pose.world_from_camera * in_camera).sum::<Vector3<f64>>() / poses.len() as f64
    };
    let [right, down, forward] = [Vector3::x(), Vector3::y(), Vector3::z()].map(mean);
    let positions: Vec<_> = poses.iter().map(|pose| pose.world_from_camera.translation.vector).collect();
    let spread = spread(&positions);
    let thinnest = spread.imin();
    let middle = median(spread.iter().copied().collect());
    let is_flat = 3.0 * spread[thinnest] < middle && 10.0 * middle > spread.max();
    let axis = if is_flat && forward[thinnest].abs() < 0.8 { thinnest } else { down.iamax() };
    // The image of a phone that is held upright has its x axis down.
    let lean = if right[axis].abs() > down[axis].abs() { right[axis] } else { down[axis] };
    (axis, lean > 0.0)
}

/// Writes the SVG. The names are the trajectory's and the truth's.
pub fn encode(evaluation: &Evaluation, names: &[String; 2], out: &mut dyn Write) -> io::Result<()> {
    let [width, height] = SIZE;
    writeln!(
        out,
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="13" stroke-linejoin="round" stroke-linecap="round">"#
    )?;
    writeln!(out, "<title>Trajectory error, by Depthloom</title>")?;
    writeln!(out, r#"<rect width="100%" height="100%" fill="white"/>"#)?;
    let legend = [(26.0, "Estimate", ESTIMATE_COLOUR), (48.0, "Truth", TRUTH_COLOUR)];
    for ((y, role, colour), name) in legend.into_iter().zip(names) {
        line(out, &[[LEFT, y], [LEFT + 28.0, y]], colour, 3.0)?;
        text(out, [LEFT + 38.0, y + 4.0], "start", &format!("{role}: {}", shortened(name)))?;
    }
    write_paths(evaluation, out)?;
    write_errors(evaluation, out)?;
    writeln!(out, "</svg>")
}

fn shortened(name: &str) -> String {
    match name.char_indices().nth_back(MAX_NAME) {
        Some((start, _)) => format!("…{}", &name[start..]),
        None => name.into(),
    }
}

fn write_paths(evaluation: &Evaluation, out: &mut dyn Write) -> io::Result<()> {
    let (vertical, is_positive_down) = down_axis(&evaluation.truth);
    // In this order, the two other axes are seen from above and not mirrored.
    let shown = if is_positive_down { [2, 1] } else { [1, 2] }.map(|offset| (vertical + offset) % 3);
    let [truth, estimate] = [&evaluation.truth, &evaluation.aligned].map(|poses| {
        let flattened = |pose: &StampedPose| (pose.stamp_s, shown.map(|axis| pose.position()[axis]));
        poses.iter().map(flattened).collect::<Vec<Stamped>>()
    });

    let ranges = [0, 1].map(|axis| range_of(truth.iter().chain(&estimate).map(|(_, point)| point[axis])));
    let needed = [0, 1].map(|axis| (ranges[axis][1] - ranges[axis][0]).max(LEAST_RANGE_M) / PATHS_SIZE[axis]);
    let metres_a_pixel = MARGIN * needed[0].max(needed[1]);
    let axes = [0, 1].map(|axis| {
        let middle = f64::midpoint(ranges[axis][0], ranges[axis][1]);
        let half = metres_a_pixel * PATHS_SIZE[axis] / 2.0;
        Axis { label: format!("{} (m)", axis_name(shown[axis])), range: [middle - half, middle + half] }
    });
    let chart = Chart { corner: [LEFT, 96.0], size: PATHS_SIZE, axes };
    let sign = if is_positive_down { '+' } else { '−' };
    let title =
        format!("From above, taking {sign}{} to be down. The rings mark the start", axis_name(vertical));
    chart.write_frame(out, &title)?;
    for (points, colour) in [(truth, TRUTH_COLOUR), (estimate, ESTIMATE_COLOUR)] {
        write_series(&chart, &points, colour, out)?;
        if let Some(&(_, start)) = points.first() {
            let [x, y] = chart.pixel(start);
            writeln!(
                out,
                r#"<circle cx="{x:.1}" cy="{y:.1}" r="6" fill="none" stroke="{colour}" stroke-width="2"/>"#
            )?;
        }
    }
    Ok(())
}

fn write_errors(evaluation: &Evaluation, out: &mut dyn Write) -> io::Result<()> {
    let Evaluation { figures, errors, has_times, .. } = evaluation;
    let [first, last] = range_of(errors.iter().map(|&[stamp, _]| stamp));
    let points: Vec<Stamped> =
        errors.iter().map(|&[stamp, error_m]| (stamp, [stamp - first, 100.0 * error_m])).collect();
    let label = if *has_times { "Time from the first pair (s)" } else { "Frames from the first pair" };
    let axes = [
        Axis { label: label.into(), range: [0.0, last - first] },
        Axis {
            label: "Error (cm)".into(),
            range: [0.0, 100.0 * MARGIN * figures.ate_max_m.max(LEAST_RANGE_M)],
        },
    ];
    let chart = Chart { corner: [LEFT, 720.0], size: ERRORS_SIZE, axes };
    let title = format!(
        "Distance from the truth after a rigid alignment: {:.2} cm RMSE over {} poses",
        100.0 * figures.ate_rmse_m,
        figures.paired
    );
    chart.write_frame(out, &title)?;
    write_series(&chart, &points, ERROR_COLOUR, out)
}

/// Joins the points, but not across a stretch that has no poses.
fn write_series(chart: &Chart, points: &[Stamped], colour: &str, out: &mut dyn Write) -> io::Result<()> {
    let step = median(points.windows(2).map(|two| two[1].0 - two[0].0).collect());
    for run in points.chunk_by(|a, b| b.0 - a.0 <= GAP_STEPS * step) {
        let pixels: Vec<_> = run.iter().map(|&(_, point)| chart.pixel(point)).collect();
        line(out, &pixels, colour, 1.5)?;
    }
    Ok(())
}

fn axis_name(axis: usize) -> char {
    ['x', 'y', 'z'][axis]
}

fn range_of(values: impl Iterator<Item = f64>) -> [f64; 2] {
    values.fold([f64::MAX, f64::MIN], |[least, most], value| [least.min(value), most.max(value)])
}
