//! While tracking is lost: the view to return to, beside what the camera sees now.

use egui::{Align2, Area, Frame, Id, Rect, Ui, vec2};

use super::inputs::Inputs;
use crate::session::ScanState;

#[derive(Default)]
pub struct WayBack([Inputs; 2]);

impl WayBack {
    pub fn show(&mut self, ui: &Ui, over: Rect, scan: &ScanState) {
        let (Some(wanted), Some(now), false) =
            (&scan.way_back, &scan.input, scan.is_review || scan.is_preview)
        else {
            return;
        };
        let area = Area::new(Id::unique("way back"))
            .pivot(Align2::CENTER_TOP)
            .fixed_pos(over.center_top() + vec2(0.0, 54.0));
        area.interactable(false).show(ui.ctx(), |ui| {
            Frame::popup(ui.style()).show(ui, |ui| {
                ui.horizontal_top(|ui| {
                    for (inputs, (frame, title)) in
                        self.0.iter_mut().zip([(wanted, "Go back to this view"), (now, "Now")])
                    {
                        ui.vertical(|ui| {
                            ui.heading(title);
                            inputs.picture(ui, frame, (0.3 * over.width()).min(0.45 * over.height()));
                        });
                    }
                });
            });
        });
    }
}
