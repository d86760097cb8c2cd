//! The depth and colour images that the scanner was last given.

use std::sync::Arc;

use egui::{Color32, ColorImage, Image, Rect, TextureHandle, TextureOptions, Ui};

use super::theme::{mapped, rgb};
use crate::Frame;
use crate::config::SensorSettings;
use crate::geometry::Mask;

/// Larger images are thinned to this, since the panel is small.
const MAX_SIDE: usize = 640;
const USUAL_RANGE_M: [f32; 2] = [0.1, 4.0];

const MOVING: Color32 = Color32::from_rgba_premultiplied(150, 25, 95, 150);

/// Marks what is moving in a picture of a frame.
#[derive(Default)]
pub struct Tint(Option<(Arc<Mask>, TextureHandle)>);

impl Tint {
    pub fn paint(&mut self, ui: &Ui, picture: Rect, frame: Option<&Frame>) {
        let Some((frame, mask)) = frame.and_then(|frame| Some((frame, frame.moving.as_ref()?))) else {
            return;
        };
        self.0.take_if(|(shown, _)| !Arc::ptr_eq(shown, mask));
        let (_, texture) = self.0.get_or_insert_with(|| {
            let squares = mask
                .squares(frame.depth.size())
                .map(|moves| if moves { MOVING } else { Color32::TRANSPARENT });
            (
                mask.clone(),
                ui.ctx().load_texture(
                    "moving",
                    ColorImage::new(squares.size, squares.pixels),
                    TextureOptions::LINEAR,
                ),
            )
        });
        Image::new(&*texture).paint_at(ui, picture);
    }
}

#[derive(Default)]
pub struct Inputs {
    pub tint: Tint,
    /// `None` for the usual one.
    range_m: Option<[f32; 2]>,
    /// The frame that the textures were made from.
    frame: Option<Frame>,
    depth: Option<TextureHandle>,
    colour: Option<TextureHandle>,
}

fn thinned([width, height]: [usize; 2], pixel: impl Fn(usize) -> Color32) -> ColorImage {
    let step = width.max(height).div_ceil(MAX_SIDE);
    let indices =
        (0..height).step_by(step).flat_map(|y| (0..width).step_by(step).map(move |x| y * width + x));
    ColorImage::new([width.div_ceil(step), height.div_ceil(step)], indices.map(pixel).collect())
}

pub fn colour_texture(ui: &Ui, image: &crate::geometry::Image<[u8; 3]>) -> TextureHandle {
    ui.ctx().load_texture(
        "colour",
        thinned(image.size, |index| rgb(image.pixels[index])),
        TextureOptions::LINEAR,
    )
}

fn show_texture(ui: &mut Ui, texture: &TextureHandle, width: f32, name: &str) -> Rect {
    let size = texture.resolution_vec2() * (width / texture.resolution_vec2().x);
    ui.add(Image::new(texture).fit_to_exact_size(size).alt_text(name)).rect
}

impl Inputs {
    pub fn set_range(&mut self, sensor: &SensorSettings) {
        self.range_m = Some([sensor.min_depth_m, sensor.max_depth_m]);
    }

    /// Side by side.
    pub fn pictures(&mut self, ui: &mut Ui, frame: Option<&Frame>) {
        let Some(frame) = frame else { return };
        self.upload(ui, frame);
        let [near, far] = self.range_m.unwrap_or(USUAL_RANGE_M);
        let range = format!("Depth, {near} to {far} m");
        ui.columns_const(|[left, right]| {
            for (ui, texture, name) in
                [(left, &self.depth, range.as_str()), (right, &self.colour, "Colour image")]
            {
                match texture {
                    Some(texture) => {
                        let picture = show_texture(ui, texture, ui.available_width(), name);
                        self.tint.paint(ui, picture, Some(frame));
                        ui.weak(name)
                    }
                    None => ui.weak("No colour"),
                };
            }
        });
    }

    /// The colour image, or failing that the depth.
    pub fn picture(&mut self, ui: &mut Ui, frame: &Frame, width: f32) {
        self.upload(ui, frame);
        self.colour
            .as_ref()
            .or(self.depth.as_ref())
            .iter()
            .for_each(|texture| _ = show_texture(ui, texture, width, "Camera image"));
    }

    /// The same, as large as fits in `within`. People expect to see themselves as in a mirror.
    pub fn paint(&mut self, ui: &Ui, frame: &Frame, within: Rect, is_mirrored: bool) {
        self.upload(ui, frame);
        let Some(texture) = self.colour.as_ref().or(self.depth.as_ref()) else { return };
        let (size, left) = (texture.resolution_vec2(), f32::from(is_mirrored));
        let image = Image::new(texture).uv([egui::pos2(left, 0.0), egui::pos2(1.0 - left, 1.0)]);
        image.paint_at(ui, Rect::from_center_size(within.center(), size * (within.size() / size).min_elem()));
    }

    fn upload(&mut self, ui: &Ui, frame: &Frame) {
        if self.frame.as_ref().is_some_and(|shown| Arc::ptr_eq(&shown.depth, &frame.depth)) {
            return;
        }
        let [near, far] = self.range_m.unwrap_or(USUAL_RANGE_M);
        let map: Vec<Color32> = (0..=255u8).map(|level| mapped(1.0 - f32::from(level) / 255.0)).collect();
        let depth = thinned(frame.depth.size(), |index| match frame.depth_m(index) {
            Some(z) if (near..=far).contains(&z) => {
                map[usize::from(((z - near) / (far - near) * 255.0) as u8)]
            }
            Some(_) => Color32::from_gray(60),
            None => Color32::BLACK,
        });
        self.depth = Some(ui.ctx().load_texture("depth", depth, TextureOptions::LINEAR));
        self.colour = frame.colour.as_ref().map(|colour| colour_texture(ui, &colour.image));
        self.frame = Some(frame.clone());
    }
}
