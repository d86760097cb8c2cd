//! Cutting a patch's pixels out of its photo.

use std::collections::BTreeMap;

use nalgebra::Vector3;

use super::patches::Patch;
use super::photo::Photo;
use crate::geometry::{Image, Surface};

/// This many pixels are copied around a patch, for filtering.
const MARGIN: usize = 2;
/// The sums of colour that give a gain start at this much grey, so that a few points cannot set a wild one.
const GAIN_PRIOR: f32 = 2000.0;

/// A patch's pixels, and where its points are in them.
pub struct Chart {
    pub image: Image<[u8; 3]>,
    /// The keys are indices of the mesh's points.
    pub points: BTreeMap<u32, [f32; 2]>,
}

impl Chart {
    /// A few pixels in the colour of the patch's first point.
    pub fn flat(mesh: &Surface, patch: &Patch) -> Self {
        let colour =
            corners(mesh, patch).next().map_or([0; 3], |corner| mesh.points[corner as usize].colour());
        Self {
            image: Image { size: [3, 3], pixels: vec![colour; 9] },
            points: corners(mesh, patch).map(|corner| (corner, [1.0; 2])).collect(),
        }
    }

    /// Copies the rectangle around a patch out of `photo`, and corrects its exposure.
    pub fn cut(mesh: &Surface, patch: &Patch, photo: &Photo) -> Self {
        let Some(colour) = &photo.frame.colour else { return Self::flat(mesh, patch) };
        let mut points: BTreeMap<u32, [f32; 2]> = corners(mesh, patch)
            .map(|corner| (corner, photo.pixel_of(&mesh.points[corner as usize]).unwrap_or_default()))
            .collect();
        let gain = exposure_gain(mesh, &points, &colour.image);

        let along = |axis: usize| points.values().map(move |at| at[axis]);
        let first = [0, 1].map(|axis| along(axis).fold(f32::MAX, f32::min).floor() - MARGIN as f32);
        let size =
            [0, 1].map(|axis| (along(axis).fold(0.0, f32::max).ceil() - first[axis]) as usize + 1 + MARGIN);
        let [left, top] = first;
        let [width, height] = size;

        let mut pixels = Vec::with_capacity(width * height);
        for y in 0..height {
            for x in 0..width {
                let seen = clamped_pixel(&colour.image, left + x as f32, top + y as f32);
                pixels.push([0, 1, 2].map(|channel| (f32::from(seen[channel]) * gain[channel] + 0.5) as u8));
            }
        }
        for [x, y] in points.values_mut() {
            *x -= left;
            *y -= top;
        }
        Self { image: Image { size, pixels }, points }
    }
}

fn corners(mesh: &Surface, patch: &Patch) -> impl Iterator<Item = u32> {
    patch.triangles.iter().flat_map(|&triangle| mesh.triangles[triangle as usize])
}

fn clamped_pixel(image: &Image<[u8; 3]>, x: f32, y: f32) -> [u8; 3] {
    let [width, height] = image.size;
    image.pixels[(y as usize).min(height - 1) * width + (x as usize).min(width - 1)]
}

/// The gain for each channel that matches `image` at `points` to the model's own colour. That colour is the
/// mean of all views, and so hides changes of exposure.
fn exposure_gain(mesh: &Surface, points: &BTreeMap<u32, [f32; 2]>, image: &Image<[u8; 3]>) -> Vector3<f32> {
    let mut model_sum = Vector3::repeat(GAIN_PRIOR);
    let mut photo_sum = Vector3::repeat(GAIN_PRIOR);
    for (&point, [x, y]) in points {
        model_sum += Vector3::from(mesh.points[point as usize].colour()).cast::<f32>();
        photo_sum += Vector3::from(clamped_pixel(image, x + 0.5, y + 0.5)).cast::<f32>();
    }
    model_sum.component_div(&photo_sum).map(|gain| gain.clamp(0.5, 2.0))
}
