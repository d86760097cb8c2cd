//! A frame's depth and colour images, as textures.

#[cfg(test)]
mod tests;

use std::ops::RangeInclusive;
use std::sync::Arc;

use egui::{Color32, ColorImage, Image, Rect, TextureHandle, TextureOptions, Ui, pos2};

use crate::Frame;
use crate::config::SensorSettings;
use crate::geometry::Mask;
use crate::viewer::theme::{mapped, rgb};

/// Larger images are thinned to this many pixels a side, since they are shown small.
const MAX_SIDE: usize = 640;
/// Where only some frames have colour, an image stays for this long, so that the panel does not flicker.
const COLOUR_HOLD_S: f64 = 1.0;
const USUAL_RANGE_M: RangeInclusive<f32> = 0.1..=4.0;
const OUT_OF_RANGE: Color32 = Color32::from_gray(60);
const MOVING: Color32 = Color32::from_rgba_premultiplied(150, 25, 95, 150);

#[derive(Clone, Copy)]
pub enum Facing {
    AsSeen,
    /// People expect to see themselves as in a mirror.
    Mirrored,
}

/// The texture that marks what is moving, and the mask that it was made from.
struct Tint {
    mask: Arc<Mask>,
    texture: TextureHandle,
}

pub struct FrameImages {
    /// The depths that the colour map spans.
    range_m: RangeInclusive<f32>,
    /// The frame that the textures were made from.
    frame: Option<Frame>,
    depth: Option<TextureHandle>,
    colour: Option<TextureHandle>,
    /// The time of the frame that `colour` came with.
    colour_stamp_s: f64,
    tint: Option<Tint>,
}

impl Default for FrameImages {
    fn default() -> Self {
        Self {
            range_m: USUAL_RANGE_M,
            frame: None,
            depth: None,
            colour: None,
            colour_stamp_s: 0.0,
            tint: None,
        }
    }
}

impl FrameImages {
    pub fn set_range(&mut self, sensor: &SensorSettings) {
        self.range_m = sensor.min_depth_m..=sensor.max_depth_m;
    }

    /// Shows the depth and the colour side by side, with the `moving` part marked.
    pub fn show_both(&mut self, ui: &mut Ui, frame: &Frame, moving: Option<&Arc<Mask>>) {
        self.upload(ui, frame);
        let depth_name = format!("Depth, {} to {} m", self.range_m.start(), self.range_m.end());
        ui.columns_const(|[left, right]| {
            self.column(left, frame, moving, self.depth.clone(), &depth_name);
            self.column(right, frame, moving, self.colour.clone(), "Colour image");
        });
    }

    fn column(
        &mut self,
        ui: &mut Ui,
        frame: &Frame,
        moving: Option<&Arc<Mask>>,
        texture: Option<TextureHandle>,
        name: &str,
    ) {
        let Some(texture) = texture else {
            ui.weak("No colour");
            return;
        };
        let picture = show_texture(ui, &texture, ui.available_width(), name);
        self.tint_moving(ui, picture, frame, moving);
        ui.weak(name);
    }

    /// Shows the colour image, or failing that the depth.
    pub fn show_one(&mut self, ui: &mut Ui, frame: &Frame, width: f32) {
        self.upload(ui, frame);
        if let Some(texture) = self.colour_or_depth() {
            show_texture(ui, texture, width, "Camera image");
        }
    }

    /// Paints the colour image, or failing that the depth, as large as fits `within`. Returns where.
    pub fn paint_one(&mut self, ui: &Ui, frame: &Frame, within: Rect, facing: Facing) -> Rect {
        self.upload(ui, frame);
        paint_fitted(ui, self.colour_or_depth(), within, facing)
    }

    pub fn paint_depth(&mut self, ui: &Ui, frame: &Frame, within: Rect, facing: Facing) -> Rect {
        self.upload(ui, frame);
        paint_fitted(ui, self.depth.as_ref(), within, facing)
    }

    /// Marks what is moving, over a `picture` that was taken from where `frame` was.
    pub fn tint_moving(&mut self, ui: &Ui, picture: Rect, frame: &Frame, moving: Option<&Arc<Mask>>) {
        let Some(mask) = moving else { return };
        if self.tint.as_ref().is_none_or(|tint| !Arc::ptr_eq(&tint.mask, mask)) {
            let squares = mask
                .squares(frame.depth.size())
                .map(|moves| if moves { MOVING } else { Color32::TRANSPARENT });
            let image = ColorImage::new(squares.size, squares.pixels);
            let texture = ui.ctx().load_texture("moving", image, TextureOptions::LINEAR);
            self.tint = Some(Tint { mask: mask.clone(), texture });
        }
        if let Some(tint) = &self.tint {
            Image::new(&tint.texture).paint_at(ui, picture);
        }
    }

    fn colour_or_depth(&self) -> Option<&TextureHandle> {
        self.colour.as_ref().or(self.depth.as_ref())
    }

    fn upload(&mut self, ui: &Ui, frame: &Frame) {
        if self.frame.as_ref().is_some_and(|shown| Arc::ptr_eq(&shown.depth, &frame.depth)) {
            return;
        }
        self.depth = Some(depth_texture(ui, frame, &self.range_m));
        let is_recent = (frame.stamp_s - self.colour_stamp_s).abs() <= COLOUR_HOLD_S;
        if let Some(colour) = &frame.colour {
            self.colour = Some(colour_texture(ui, &colour.image));
            self.colour_stamp_s = frame.stamp_s;
        } else if !is_recent || frame.calibration.colour.is_none() {
            self.colour = None;
        }
        self.frame = Some(frame.clone());
    }
}

fn paint_fitted(ui: &Ui, texture: Option<&TextureHandle>, within: Rect, facing: Facing) -> Rect {
    let Some(texture) = texture else { return within };
    let uv = match facing {
        Facing::AsSeen => [pos2(0.0, 0.0), pos2(1.0, 1.0)],
        Facing::Mirrored => [pos2(1.0, 0.0), pos2(0.0, 1.0)],
    };
    let size = texture.resolution_vec2();
    let fitted = Rect::from_center_size(within.center(), size * (within.size() / size).min_elem());
    Image::new(texture).uv(uv).paint_at(ui, fitted);
    fitted
}

pub fn colour_texture(ui: &Ui, image: &crate::geometry::Image<[u8; 3]>) -> TextureHandle {
    let image = thinned(image.size, |index| rgb(image.pixels[index]));
    ui.ctx().load_texture("colour", image, TextureOptions::LINEAR)
}

fn depth_texture(ui: &Ui, frame: &Frame, range_m: &RangeInclusive<f32>) -> TextureHandle {
    let near_m = *range_m.start();
    let far_m = *range_m.end();
    let colours: Vec<Color32> = (0..=255u8).map(|level| mapped(1.0 - f32::from(level) / 255.0)).collect();
    let image = thinned(frame.depth.size(), |index| match frame.depth_m(index) {
        Some(depth_m) if range_m.contains(&depth_m) => {
            let level = ((depth_m - near_m) / (far_m - near_m) * 255.0) as u8;
            colours[usize::from(level)]
        }
        Some(_) => OUT_OF_RANGE,
        None => Color32::BLACK,
    });
    ui.ctx().load_texture("depth", image, TextureOptions::LINEAR)
}

/// `pixel` gives the colour at an index into the full-size image.
fn thinned([width, height]: [usize; 2], pixel: impl Fn(usize) -> Color32) -> ColorImage {
    let step = width.max(height).div_ceil(MAX_SIDE);
    let indices =
        (0..height).step_by(step).flat_map(|y| (0..width).step_by(step).map(move |x| y * width + x));
    ColorImage::new([width.div_ceil(step), height.div_ceil(step)], indices.map(pixel).collect())
}

/// Returns where it was shown.
fn show_texture(ui: &mut Ui, texture: &TextureHandle, width: f32, name: &str) -> Rect {
    let size = texture.resolution_vec2() * (width / texture.resolution_vec2().x);
    ui.add(Image::new(texture).fit_to_exact_size(size).alt_text(name)).rect
}
