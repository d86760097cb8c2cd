//! A kept frame as the refinement holds it: small images as they were taken, and some points chosen from them.

use std::sync::Arc;

use nalgebra::{Vector2, Vector3};

use crate::Result;
use crate::config::SensorSettings;
use crate::geometry::optics::Exposure;
use crate::geometry::{Calibration, Depth, Distortion, Frame, Image, Intrinsics, ObjectBox, Pose};
use crate::packed::PackedFrame;

/// Depth is shrunk to about 160x120, and colour to about 320x240.
const MAX_DEPTH_PIXELS: usize = 28_000;
const MAX_GREY_PIXELS: usize = 110_000;
/// One point is chosen from each cell of a grid with about this many.
const CELLS: usize = 1200;
/// A normal is measured between the pixels this far to each side.
const NORMAL_REACH: usize = 2;
/// Neighbouring pixels are on one surface if their depths differ by less than this many times their width and noise.
const MAX_STEP: f64 = 4.0;
const WHITE: f64 = u16::MAX as f64;

/// A pixel of the small depth image.
#[derive(Clone, Copy)]
pub struct Sample {
    pub ray: Vector2<f64>,
    pub depth_m: f64,
    pub normal: Vector3<f64>,
}

pub struct Shot {
    pub calibration: Arc<Calibration>,
    pub sensor: SensorSettings,
    /// The camera of `depth`.
    camera: Intrinsics,
    /// In metres, and 0 for none.
    depth: Vec<f32>,
    /// The image, and how many colour pixels wide each of its own is.
    grey: Option<(Image<u16>, f64)>,
    pub samples: Vec<Sample>,
}

pub fn least_factor(size: [usize; 2], max_pixels: usize) -> usize {
    let mut factor = 1;
    while (size[0] / factor) * (size[1] / factor) > max_pixels {
        factor += 1;
    }
    factor
}

/// The four pixels around a place, and how far across and down between them it is.
#[inline]
fn around<T: Copy + Into<f64>>(
    pixels: &[T],
    [width, height]: [usize; 2],
    x: f64,
    y: f64,
) -> Option<([f64; 4], f64, f64)> {
    if !(x >= 0.0 && y >= 0.0 && x < width as f64 - 1.0 && y < height as f64 - 1.0) {
        return None;
    }
    let column = x as u32;
    let row = y as u32;
    let first = row as usize * width + column as usize;
    let corners = [first, first + 1, first + width, first + width + 1].map(|index| pixels[index].into());
    Some((corners, x - f64::from(column), y - f64::from(row)))
}

/// Each pixel is the mean of a square of `factor`, blurred a little so that its slopes can be trusted.
fn small_grey(image: &Image<[u8; 3]>, factor: usize) -> Image<u16> {
    let size = image.size.map(|side| side / factor);
    let [width, height] = size;
    let mut sums = vec![0u32; width * height];
    for (y, row) in image.pixels.chunks_exact(image.size[0]).take(height * factor).enumerate() {
        for (sum, square) in sums[y / factor * width..].iter_mut().zip(row.chunks_exact(factor)) {
            for &[red, green, blue] in square {
                *sum += 77 * u32::from(red) + 151 * u32::from(green) + 29 * u32::from(blue);
            }
        }
    }
    let area = (factor * factor) as u32;
    let mut pixels: Vec<u16> = sums.iter().map(|sum| (sum / area) as u16).collect();
    for step in [1, width] {
        let sharp = pixels.clone();
        for index in step..pixels.len().saturating_sub(step) {
            let sum =
                u32::from(sharp[index - step]) + 2 * u32::from(sharp[index]) + u32::from(sharp[index + step]);
            pixels[index] = (sum / 4) as u16;
        }
    }
    Image { size, pixels }
}

/// The frame's depth in metres through a pinhole, with 0 for what is out of range.
pub fn pinhole_depth(packed: &PackedFrame, frame: &Frame) -> Vec<f32> {
    let camera = &frame.calibration.depth;
    let range_m = packed.sensor.min_depth_m..=packed.sensor.max_depth_m;
    let unit_m = frame.calibration.depth_unit_m as f32;
    let in_range = |units: f32| if range_m.contains(&(units * unit_m)) { units * unit_m } else { 0.0 };
    let depth: Vec<f32> = match &*frame.depth {
        Depth::Units(image) => image
            .pixels
            .iter()
            .map(|&units| if units == u16::MAX { 0.0 } else { in_range(units.into()) })
            .collect(),
        Depth::Floats(image) => image.pixels.iter().copied().map(in_range).collect(),
    };
    match frame.calibration.depth_distortion {
        Distortion::None => depth,
        lens => {
            let read = |source: i32| usize::try_from(source).map_or(0.0, |index| depth[index]);
            lens.sources(camera).into_iter().map(read).collect()
        }
    }
}

/// The same, with 0 also for what is moving.
fn usable_depth(packed: &PackedFrame, frame: &Frame) -> Vec<f32> {
    let camera = &frame.calibration.depth;
    let mut depth = pinhole_depth(packed, frame);
    if let Some(mask) = &packed.moving {
        for (depth_m, moves) in
            depth.iter_mut().zip(mask.squares(camera.size()).stretched(camera.size()).pixels)
        {
            if moves {
                *depth_m = 0.0;
            }
        }
    }
    depth
}

impl Shot {
    /// Depth outside the `object`'s box, as a camera at `pose` sees it, is left out.
    pub fn new(packed: &PackedFrame, object: Option<&ObjectBox>, pose: &Pose) -> Result<Self> {
        let frame = packed.unpack_as_taken()?;
        let full = frame.calibration.depth;
        let factor = least_factor(full.size(), MAX_DEPTH_PIXELS);
        let grey = frame.colour.as_ref().map(|colour| {
            let factor = least_factor(colour.image.size, MAX_GREY_PIXELS);
            (small_grey(&colour.image, factor), factor as f64)
        });
        let mut shot = Self {
            calibration: frame.calibration.clone(),
            sensor: packed.sensor,
            camera: full.shrunk(factor),
            depth: Vec::new(),
            grey,
            samples: Vec::new(),
        };
        let depth = usable_depth(packed, &frame);
        for y in 0..shot.camera.height {
            for x in 0..shot.camera.width {
                let depth_m = shot.mean_depth(&depth[(y * full.width + x) * factor..], full.width, factor);
                let is_outside = object.is_some_and(|object| {
                    let point = pose
                        .transform_point(&(shot.camera.ray(x as f64, y as f64) * f64::from(depth_m)).into());
                    !object.holds(&point)
                });
                shot.depth.push(if is_outside { 0.0 } else { depth_m });
            }
        }
        Ok(shot)
    }

    /// The mean of the square that starts `depth`, or 0 unless most of it is measured and all of that is one surface.
    fn mean_depth(&self, depth: &[f32], stride: usize, side: usize) -> f32 {
        let mut least = f32::MAX;
        let mut most = 0f32;
        let mut sum = 0.0;
        let mut count = 0;
        for row in depth.chunks(stride).take(side) {
            for &depth_m in row.iter().take(side).filter(|&&depth_m| depth_m > 0.0) {
                least = if depth_m < least { depth_m } else { least };
                most = if depth_m > most { depth_m } else { most };
                sum += depth_m;
                count += 1;
            }
        }
        let is_sound =
            4 * count >= 3 * side * side && f64::from(most - least) < self.max_step_m(f64::from(least));
        if is_sound { sum / count as f32 } else { 0.0 }
    }

    #[inline]
    pub fn noise_m(&self, depth_m: f64) -> f64 {
        f64::from(self.sensor.noise_m) + f64::from(self.sensor.noise_growth_per_m) * depth_m * depth_m
    }

    #[inline]
    fn max_step_m(&self, depth_m: f64) -> f64 {
        MAX_STEP * (depth_m / self.camera.fx + self.noise_m(depth_m))
    }

    /// The depth along a calibrated ray, if the pixels around that are on one surface.
    #[inline]
    pub fn depth_at(&self, ray: &Vector2<f64>) -> Option<f64> {
        let camera = &self.camera;
        let ([a, b, c, d], x, y) =
            around(&self.depth, camera.size(), ray.x * camera.fx + camera.cx, ray.y * camera.fy + camera.cy)?;
        let least = a.min(b).min(c.min(d));
        let is_smooth = least > 0.0 && a.max(b).max(c.max(d)) - least < self.max_step_m(least);
        is_smooth.then_some((a + (b - a) * x) * (1.0 - y) + (c + (d - c) * x) * y)
    }

    /// The intensity from 0 to 1 at a pixel of the full colour image, and its slopes for each such pixel.
    #[inline]
    pub fn intensity_at(&self, pixel: &Vector2<f64>) -> Option<(f64, Vector2<f64>)> {
        let (image, factor) = self.grey.as_ref()?;
        let ([a, b, c, d], x, y) = around(
            &image.pixels,
            image.size,
            (pixel.x + 0.5) / factor - 0.5,
            (pixel.y + 0.5) / factor - 0.5,
        )?;
        let top = a + (b - a) * x;
        let bottom = c + (d - c) * x;
        let slopes = Vector2::new((b - a) + (d - c - b + a) * y, bottom - top) / (WHITE * factor);
        Some(((top + (bottom - top) * y) / WHITE, slopes))
    }

    fn sample_at(&self, x: usize, y: usize) -> Option<Sample> {
        let point = |x: usize, y: usize| {
            self.camera.ray(x as f64, y as f64) * f64::from(self.depth[y * self.camera.width + x])
        };
        let centre = point(x, y);
        let sides = [
            point(x + NORMAL_REACH, y),
            point(x - NORMAL_REACH, y),
            point(x, y + NORMAL_REACH),
            point(x, y - NORMAL_REACH),
        ];
        let max_step_m = NORMAL_REACH as f64 * self.max_step_m(centre.z);
        if centre.z == 0.0 || sides.iter().any(|side| side.z == 0.0 || (side.z - centre.z).abs() > max_step_m)
        {
            return None;
        }
        let normal = (sides[2] - sides[3]).cross(&(sides[0] - sides[1])).try_normalize(0.0)?;
        Some(Sample { ray: centre.xy() / centre.z, depth_m: centre.z, normal })
    }

    /// Chooses, from each cell of a grid, the point on a smooth surface where the colour is steepest.
    pub fn with_samples(mut self, exposure: &Exposure) -> Self {
        let [width, height] = self.camera.size().map(|side| side.saturating_sub(NORMAL_REACH));
        let side = ((self.camera.pixels() / CELLS) as f64).sqrt().round().max(1.0) as usize;
        let steepness = |sample: &Sample| {
            let sight = exposure.colour_sight(&self.calibration, &(sample.ray.push(1.0) * sample.depth_m))?;
            Some(self.intensity_at(&sight.pixel)?.1.norm_squared())
        };
        let mut samples = Vec::new();
        for top in (NORMAL_REACH..height).step_by(side) {
            for left in (NORMAL_REACH..width).step_by(side) {
                let cell = (top..height.min(top + side))
                    .flat_map(|y| (left..width.min(left + side)).map(move |x| (x, y)));
                let rated = cell
                    .filter_map(|(x, y)| self.sample_at(x, y))
                    .map(|sample| (steepness(&sample).unwrap_or(0.0), sample));
                samples.extend(rated.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, sample)| sample));
            }
        }
        self.samples = samples;
        self
    }
}

/// A shot with all that says where its pixels are in the world.
#[derive(Clone, Copy)]
pub struct Posed<'a> {
    pub shot: &'a Shot,
    pub pose: Pose,
    pub exposure: Exposure,
}
