//! The depth and colour images that the scanner was last given, and the model as seen from the same place.

use egui::{Role, Sense, Ui, WidgetInfo, vec2};

use crate::Frame;
use crate::render::Ground;
use crate::session::{Shown, Sight};
use crate::viewer::choices::{Form, Step};
use crate::viewer::view::{FrameImages, RaycastView, Scene};

#[derive(Default)]
pub struct InputsPanel {
    pub images: FrameImages,
    raycast: RaycastView,
}

impl InputsPanel {
    pub fn show(&mut self, ui: &mut Ui, scene: &Scene, shown: &mut Shown) {
        let scan = &scene.snapshot.scan;
        let Some(frame) = &scan.input else {
            ui.weak("The camera's images show here while it scans.");
            return;
        };
        self.images.show_both(ui, frame, scan.moving.as_ref());
        // The scanner makes one raycast at a time, and the 3D view has the first claim on it.
        if scene.form != Form::Raycast && scene.step == Step::Scan && scan.frames > 0 {
            self.raycast(ui, scene, frame, shown);
        }
    }

    fn raycast(&mut self, ui: &mut Ui, scene: &Scene, frame: &Frame, shown: &mut Shown) {
        let lens = frame.calibration.depth;
        let size = ui.available_width() * vec2(1.0, lens.height as f32 / lens.width as f32);
        let (rect, response) = ui.allocate_exact_size(size, Sense::hover());
        response.widget_info(|| WidgetInfo::labeled(Role::Image, true, "Raycast view"));
        if ui.is_rect_visible(rect) {
            shown.raycast = Some(Sight::Sensor);
        }
        if let Some(view) = &scene.snapshot.scan.raycast {
            self.raycast.paint(ui, rect, scene.graphics, view, Ground::default(), scene.look);
            self.images.tint_moving(ui, rect, frame, scene.snapshot.scan.moving.as_ref());
        }
        ui.weak("Raycast: the model as the camera sees it");
    }
}
