//! While tracking is lost, this shows the view to return to beside what the camera sees now.

use egui::{Align2, Area, Id, Rect, Ui, vec2};

use super::frame_images::FrameImages;
use crate::Frame;
use crate::session::ScanState;

#[derive(Default)]
pub struct WayBack {
    wanted: FrameImages,
    current: FrameImages,
}

impl WayBack {
    pub fn show(&mut self, ui: &Ui, over: Rect, scan: &ScanState) {
        self.show_titled(ui, over, scan, ["Go back to this view", "Now"]);
    }

    pub fn show_titled(&mut self, ui: &Ui, over: Rect, scan: &ScanState, titles: [&str; 2]) {
        if scan.is_review || scan.is_preview() {
            return;
        }
        let Some(wanted) = &scan.way_back else { return };
        let Some(current) = &scan.input else { return };
        let width = (0.3 * over.width()).min(0.45 * over.height());
        let area = Area::new(Id::unique("way back"))
            .pivot(Align2::CENTER_TOP)
            .fixed_pos(over.center_top() + vec2(0.0, 54.0))
            .interactable(false);
        area.show(ui.ctx(), |ui| {
            egui::Frame::popup(ui.style()).show(ui, |ui| {
                ui.horizontal_top(|ui| {
                    column(ui, titles[0], &mut self.wanted, wanted, width);
                    column(ui, titles[1], &mut self.current, current, width);
                });
            });
        });
    }
}

fn column(ui: &mut Ui, title: &str, images: &mut FrameImages, frame: &Frame, width: f32) {
    ui.vertical(|ui| {
        ui.heading(title);
        images.show_one(ui, frame, width);
    });
}
