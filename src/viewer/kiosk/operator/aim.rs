//! The live picture, with the box that a scan would have if it began now.

use egui::{Color32, Ui};
use nalgebra::{Point3, Vector3};

use crate::geometry::{Extent, ObjectBox, Pose};
use crate::render::{Ground, Look, Shading, Shot};
use crate::stand::seat::best_distance_m;
use crate::stand::texts::{Texts, with_number};
use crate::viewer::kiosk::paint;
use crate::viewer::kiosk::station::Station;
use crate::viewer::view::{Facing, FrameImages, Marks};

/// What is in the box is marked on a grid with this many columns.
const COLUMNS: usize = 80;
const IN_THE_BOX: Color32 = Color32::from_rgba_premultiplied(20, 110, 50, 110);

#[derive(Default)]
pub struct Aim {
    images: FrameImages,
}

impl Aim {
    pub fn show(&mut self, ui: &mut Ui, visitors: &Station, texts: &Texts) {
        let words = &texts.operator;
        ui.heading(&words.set_up);
        let Some(frame) = visitors.snapshot.scan.input.as_ref().filter(|_| visitors.is_ready()) else {
            ui.label(&texts.screen.not_ready);
            return;
        };
        let object = &visitors.config().settings.object;
        let size_m = Vector3::from_column_slice(&object.size_m);
        let found = ObjectBox::in_front_of(frame, &Pose::identity(), size_m, object.distance_m)
            .filter(|_| object.enabled);
        if object.enabled {
            ui.label(&words.about_box);
            let distance = found.map_or("–".into(), |found| format!("{:.2}", found.centre.z));
            ui.label(
                with_number(&words.distance, distance)
                    .replace("{best}", &format!("{:.2}", best_distance_m(object))),
            );
        }
        let picture = self.images.paint_one(ui, frame, ui.available_rect_before_wrap(), Facing::AsSeen);
        let Some(found) = found else { return };

        let colour = frame.calibration.colour.filter(|_| frame.colour.is_some());
        let shot = Shot {
            camera: colour.map_or(frame.calibration.depth, |colour| colour.intrinsics),
            world_from_camera: colour.map_or(Pose::identity(), |colour| colour.colour_from_depth.inverse()),
            ground: Ground::default(),
            look: Look::plain(Shading::Colour, false, 0.01),
        };
        let camera = &frame.calibration.depth;
        let step = camera.width.div_ceil(COLUMNS);
        let scale = picture.width() / shot.camera.width as f32;
        let painter = ui.painter_at(picture);
        for y in (0..camera.height).step_by(step) {
            for x in (0..camera.width).step_by(step) {
                let Some(depth_m) = frame.depth_m(y * camera.width + x) else { continue };
                let point = Point3::from(camera.ray(x as f64, y as f64) * f64::from(depth_m));
                if found.holds(&point) {
                    let [u, v] =
                        shot.camera.project(&shot.world_from_camera.inverse_transform_point(&point).coords);
                    painter.circle_filled(
                        picture.min + egui::vec2(u as f32, v as f32) * scale,
                        0.35 * paint::unit(ui),
                        IN_THE_BOX,
                    );
                }
            }
        }
        let half = size_m / 2.0;
        Marks::new(ui, picture, &shot)
            .outline(&Extent { least: (found.centre - half).cast(), most: (found.centre + half).cast() });
    }
}
