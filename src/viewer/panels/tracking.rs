//! Plots of how well each frame fitted the model, and of the error against the truth.

use egui::Ui;

use super::plot::{self, Series};
use crate::Grade;
use crate::session::{ScanState, Shown};

pub fn show(ui: &mut Ui, scan: &ScanState, shown: &mut Shown) {
    shown.errors = true;
    let fit = scan.moment.map(|moment| moment.fit).unwrap_or_default();

    let residuals = Series::of_frames("Residual", scan, |moment| {
        (moment.grade != Grade::Lost).then_some(1e3 * moment.fit.residual_m)
    });
    plot::show(ui, scan, &format!("Residual by frame: {:.1} mm", 1e3 * fit.residual_m), &[residuals]);

    let inliers = Series::of_frames("Inliers", scan, |moment| Some(100.0 * moment.fit.explained));
    plot::show(ui, scan, &format!("Inliers: {:.0}% of the depth", 100.0 * fit.explained), &[inliers]);

    if scan.errors.is_empty() {
        ui.weak("There is no ground truth to compare with.");
        return;
    }
    let squares: f64 = scan.errors.iter().map(|[_, error_m]| error_m * error_m).sum();
    let rms_cm = 100.0 * (squares / scan.errors.len() as f64).sqrt();
    let points = scan.errors.iter().map(|&[index, error_m]| [index, 100.0 * error_m]).collect();
    let errors = Series { name: "Error", points };
    plot::show(ui, scan, &format!("Error against ground truth: {rms_cm:.2} cm RMS"), &[errors]);
}
