//! A live camera's emitter, exposure and preset. They act at the next frame.

use egui::{CollapsingHeader, ComboBox, Slider, Ui};

use crate::config::CameraPreset;
use crate::source::live::Camera;
use crate::threads::locked;

const PRESETS: [(CameraPreset, &str); 5] = [
    (CameraPreset::Keep, "As it is"),
    (CameraPreset::Default, "Default"),
    (CameraPreset::HighAccuracy, "High accuracy"),
    (CameraPreset::HighDensity, "High density"),
    (CameraPreset::MediumDensity, "Medium density"),
];
/// A D435's own starting value.
const FIRST_MANUAL_EXPOSURE_US: u32 = 8500;

pub fn show(ui: &mut Ui, camera: &Camera) {
    CollapsingHeader::new(&camera.attached.name).id_salt("camera").default_open(true).show_unindented(
        ui,
        |ui| {
            let mut controls = locked(&camera.controls).clone();
            ui.checkbox(&mut controls.emitter, "Emitter")
                .on_hover_text("The infrared pattern that gives blank surfaces depth");
            let mut automatic = controls.exposure_us == 0;
            if ui.checkbox(&mut automatic, "Automatic exposure").changed() {
                controls.exposure_us = if automatic { 0 } else { FIRST_MANUAL_EXPOSURE_US };
            }
            if !automatic {
                ui.add(
                    Slider::new(&mut controls.exposure_us, 1..=200_000)
                        .logarithmic(true)
                        .suffix(" µs")
                        .text("Exposure"),
                );
            }
            let current =
                PRESETS.iter().find(|preset| preset.0 == controls.preset).map_or("", |preset| preset.1);
            ComboBox::from_label("Preset").selected_text(current).show_ui(ui, |ui| {
                for (preset, name) in PRESETS {
                    ui.selectable_value(&mut controls.preset, preset, name);
                }
            });
            *locked(&camera.controls) = controls;
        },
    );
}
