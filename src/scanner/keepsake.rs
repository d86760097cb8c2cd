//! What a visitor to the kiosk takes home: the scan cleaned, closed if it is of a sitter or an object, and textured.

use std::sync::Arc;

use nalgebra::Isometry3;

use super::Scanner;
use crate::Result;
use crate::finish::{Choices, Finishing, Photo, Textured};
use crate::geometry::{Surface, Texture};
use crate::progress::stage;

/// These keep the files small enough for a stand's network, and finishing within a few seconds.
const SOLID_TRIANGLES: usize = 60_000;
const ROOM_TRIANGLES: usize = 150_000;
const ATLAS_SIDE: usize = 2048;
const MIN_PIECE_M2: f32 = 0.005;
/// The face is taken from a view within this many radians of the first.
const FRONT_TURN: f64 = 0.15;
/// Halls are dim. So a texture is brightened until this share of it is over this level, but by no more than this.
const BRIGHT_SHARE: f32 = 0.02;
const BRIGHT_LEVEL: f32 = 225.0;
const MAX_GAIN: f32 = 1.8;

#[derive(Default)]
pub struct Keepsake {
    pub surface: Surface,
    pub texture: Option<Texture>,
    /// The same as one closed shell on a flat base. A room has none until `Scanner::room_for_printing` makes it.
    pub solid: Option<Arc<Surface>>,
    pub placed_from_scan: Isometry3<f32>,
    pub is_upright: bool,
}

fn printable() -> Finishing {
    Finishing {
        min_piece_m2: Some(MIN_PIECE_M2),
        printable: true,
        triangles: Some(SOLID_TRIANGLES),
        ..Finishing::default()
    }
}

impl Scanner {
    /// With `has_face`, all that the first views show well is taken from one of them.
    pub(crate) fn keepsake(&mut self, has_face: bool) -> Result<Keepsake> {
        let is_object = self.model.object().is_some();
        let open = Finishing { printable: false, triangles: Some(ROOM_TRIANGLES), ..printable() };
        let raw = stage(0.0..0.1, || self.raw_surface(None, false))?;
        let shaped = stage(0.1..0.4, || self.shape(raw, None, &if is_object { printable() } else { open }))?;
        let keepsake = Keepsake {
            solid: if is_object { Some(Arc::new(shaped.surface.clone())) } else { None },
            surface: shaped.surface,
            texture: None,
            placed_from_scan: shaped.placed_from_scan,
            is_upright: is_object || self.stands_upright(&Choices::default()),
        };
        let mut photos = self.photos(None, &keepsake.placed_from_scan)?;
        if photos.is_empty() || keepsake.surface.triangles.is_empty() {
            return Ok(keepsake);
        }
        if has_face {
            photos.extend(self.front_photo(&keepsake.placed_from_scan)?);
        }
        let Textured { surface, mut texture } =
            stage(0.4..1.0, || keepsake.surface.textured(&photos, ATLAS_SIDE))?;
        brighten(&mut texture);
        Ok(Keepsake { surface, texture: Some(texture), ..keepsake })
    }

    /// Closing a room takes too long for its visitor to wait for, so it is a step of its own.
    pub(crate) fn room_for_printing(&mut self) -> Result<Surface> {
        let raw = self.raw_surface(None, false)?;
        Ok(self.shape(raw, None, &printable())?.surface)
    }

    /// The sharpest view from before the sitter had turned. Those from the end of the turn have another expression.
    fn front_photo(&self, placed_from_scan: &Isometry3<f32>) -> Result<Option<Photo>> {
        let atlas = self.map.atlas();
        let Some(first) = atlas.path.first() else { return Ok(None) };
        let mut best: Option<Photo> = None;
        for (index, kept) in atlas.kept.iter().enumerate() {
            let step = &atlas.path[kept.step];
            let is_joined = Some(atlas.fragment_of(step)) == self.largest_fragment();
            if !is_joined || step.pose.rotation.angle_to(&first.pose.rotation) > FRONT_TURN {
                break;
            }
            let photo = Photo { leads: true, ..self.photo(index, placed_from_scan) };
            let has_colour = !kept.frame.colour.bytes()?.is_empty();
            if has_colour && best.as_ref().is_none_or(|best| photo.sharpness > best.sharpness) {
                best = Some(photo);
            }
        }
        Ok(best)
    }
}

fn brighten(Texture { atlas, coordinates }: &mut Texture) {
    let [width, height] = atlas.size;
    let level_at = |[u, v]: &[f32; 2]| {
        let column = ((u * width as f32) as usize).min(width - 1);
        let row = ((v * height as f32) as usize).min(height - 1);
        atlas.pixels[row * width + column].into_iter().max().unwrap_or_default()
    };
    let mut levels: Vec<u8> = coordinates.iter().map(level_at).collect();
    levels.sort_unstable();
    let Some(&bright) = levels.get((levels.len() as f32 * (1.0 - BRIGHT_SHARE)) as usize) else { return };
    let gain = (BRIGHT_LEVEL / f32::from(bright.max(1))).clamp(1.0, MAX_GAIN);
    for level in Arc::make_mut(atlas).pixels.as_flattened_mut() {
        *level = (f32::from(*level) * gain) as u8;
    }
}
