//! A RealSense's emitter, exposure and preset. They act at the next frame.

use egui::{CollapsingHeader, ComboBox, Slider, Ui};

use crate::config::CameraPreset;
use crate::source::live::{Camera, Kind};
use crate::threads::locked;

const PRESETS: [(CameraPreset, &str); 5] = [
    (CameraPreset::Keep, "As it is"),
    (CameraPreset::Default, "Default"),
    (CameraPreset::HighAccuracy, "High accuracy"),
    (CameraPreset::HighDensity, "High density"),
    (CameraPreset::MediumDensity, "Medium density"),
];
/// This exposure leaves the choice to the camera.
const AUTOMATIC: u32 = 0;
/// Manual exposure starts from a D435's own starting value.
const FIRST_MANUAL_EXPOSURE_US: u32 = 8500;

pub fn show(ui: &mut Ui, camera: &Camera) {
    if camera.attached.kind != Kind::RealSense {
        return;
    }
    let header = CollapsingHeader::new(&camera.attached.name).id_salt("camera").default_open(true);
    header.show_unindented(ui, |ui| {
        let mut controls = locked(&camera.controls).clone();
        ui.checkbox(&mut controls.emitter, "Emitter")
            .on_hover_text("The infrared pattern that gives blank surfaces depth");
        exposure(ui, &mut controls.exposure_us);
        preset(ui, &mut controls.preset);
        *locked(&camera.controls) = controls;
    });
}

fn exposure(ui: &mut Ui, exposure_us: &mut u32) {
    let mut is_automatic = *exposure_us == AUTOMATIC;
    if ui.checkbox(&mut is_automatic, "Automatic exposure").changed() {
        *exposure_us = if is_automatic { AUTOMATIC } else { FIRST_MANUAL_EXPOSURE_US };
    }
    if !is_automatic {
        ui.add(Slider::new(exposure_us, 1..=200_000).logarithmic(true).suffix(" µs").text("Exposure"));
    }
}

fn preset(ui: &mut Ui, chosen: &mut CameraPreset) {
    let current = PRESETS.iter().find(|(preset, _)| preset == chosen).map_or("", |(_, name)| name);
    ComboBox::from_label("Preset").selected_text(current).show_ui(ui, |ui| {
        for (preset, name) in PRESETS {
            ui.selectable_value(chosen, preset, name);
        }
    });
}
