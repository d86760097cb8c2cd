//! Plots of the time that each frame and each stage took, and the memory in use.

use egui::Ui;

use super::plot::{self, Series};
use crate::scanner::timing::STAGES;
use crate::session::{ScanState, Shown};

pub fn show(ui: &mut Ui, scan: &ScanState, shown: &mut Shown) {
    shown.stages = true;
    let frames = Series::of_frames("Frame", scan, |moment| Some(moment.frame_ms));
    plot::show(ui, scan, &format!("Time by frame: {:.1} ms", scan.frame_ms), &[frames]);

    let mut stages = Vec::new();
    for (stage, name) in STAGES.into_iter().enumerate() {
        stages.push(Series::of_frames(name, scan, |moment| Some(moment.stages_ms?[stage])));
    }
    if stages[0].points.is_empty() {
        ui.weak("Stages are timed while frames are scanned with this panel open.");
    } else {
        plot::show(ui, scan, "Time by stage, in ms", &stages);
        plot::legend(ui, &stages);
    }

    let used_mib = scan.device_memory.used_bytes >> 20;
    let budget_mib = scan.device_memory.budget_bytes >> 20;
    let host_mib = scan.stored.memory_bytes >> 20;
    let disk_mib = scan.stored.disk_bytes >> 20;
    ui.weak(format!(
        "Voxels take {used_mib} of {budget_mib} MiB on the device. Kept frames and paged-out voxels take \
         {host_mib} MiB of memory and {disk_mib} MiB of disk."
    ));
}
