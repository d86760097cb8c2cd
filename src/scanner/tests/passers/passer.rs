//! A seeded family of things that cross a recording's view: of any outline, relief, pattern, distance and speed.

use std::f64::consts::{PI, TAU};
use std::sync::Arc;

use nalgebra::Vector2;

use crate::geometry::{Depth, Frame, Image};

#[derive(Clone, Copy, Debug)]
enum Outline {
    Oval,
    Board,
    Pillar,
    Person,
}

/// Lengths are in widths of the image, from its middle.
#[derive(Debug)]
pub struct Passer {
    outline: Outline,
    half_size: Vector2<f64>,
    heading: Vector2<f64>,
    /// How far its track is to the side of the image's middle.
    aside: f64,
    /// The way that it makes in one frame.
    speed: f64,
    first_frame: usize,
    distance_m: f64,
    /// It comes nearer and goes further by this share of its distance.
    sway: f64,
    /// How much further its rim is than its middle, and its right side.
    bulge_m: f64,
    slant_m: f64,
    /// The sides of its pattern's cells.
    cell: Vector2<f64>,
    seed: u64,
}

impl Passer {
    /// It covers from 8 to 40% of the view, and crosses in from 1 to 12 s at 30 frames a second.
    pub fn of_seed(seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15));
        let mut between = |least: f64, most: f64| least * (most / least).powf(random.f64());
        let outline = [Outline::Oval, Outline::Board, Outline::Pillar, Outline::Person][seed as usize % 4];
        let area = 0.75 * (0.48 - between(0.08, 0.4));
        let half_height = match outline {
            Outline::Oval | Outline::Board => between(0.22, 0.36),
            Outline::Pillar | Outline::Person => 0.375,
        };
        let filled = if matches!(outline, Outline::Oval) { PI / 4.0 } else { 1.0 };
        let angle = match outline {
            Outline::Oval | Outline::Board => TAU * between(1.0, 2.0),
            Outline::Pillar | Outline::Person => PI * between(1.0, 4.0).floor(),
        };
        Self {
            outline,
            half_size: Vector2::new(area / filled / (4.0 * half_height), half_height),
            heading: Vector2::new(angle.cos(), angle.sin()),
            aside: if half_height < 0.375 { between(1.0, 1.2) - 1.1 } else { 0.0 },
            speed: 1.0 / (30.0 * between(1.0, 12.0)),
            first_frame: between(1.0, 60.0) as usize,
            distance_m: between(0.4, 1.0),
            sway: between(0.01, 0.15),
            bulge_m: between(0.003, 0.15),
            slant_m: between(1.0, 1.2) - 1.1,
            cell: Vector2::new(between(0.008, 0.5), between(0.008, 0.5)),
            seed,
        }
    }

    /// Where its middle is in a frame. It starts again once it has been out of the view for a moment.
    fn middle(&self, index: usize) -> Option<Vector2<f64>> {
        let half_track = (self.half_size + Vector2::new(0.5, 0.375)).dot(&self.heading.abs());
        let along =
            index.checked_sub(self.first_frame)? as f64 * self.speed % (2.3 * half_track) - half_track;
        Some(self.heading * along + Vector2::new(-self.heading.y, self.heading.x) * self.aside)
    }

    /// `at` runs from -1 to 1 across its size.
    fn covers(&self, at: Vector2<f64>, index: usize) -> bool {
        match self.outline {
            Outline::Oval => at.norm() < 1.0,
            Outline::Board => at.amax() < 1.0,
            Outline::Pillar => at.x.abs() < 1.0,
            Outline::Person => {
                let swing = 0.2 * (index as f64 / 4.0).sin() * (at.y + 0.4);
                let head = Vector2::new(at.x / 0.4, (at.y + 0.7) / 0.3).norm() < 1.0;
                let arm = (at.x.abs() - 0.8 - swing).abs() < 0.15 && at.y < 0.7;
                head || (at.y > -0.45 && (at.x.abs() < 0.7 || arm))
            }
        }
    }

    /// Its depth and its colour at a pixel of an image of `size`, if it is there.
    fn at_pixel(&self, pixel: usize, size: [usize; 2], index: usize) -> Option<(f64, [u8; 3])> {
        let [width, height] = size.map(|side| side as f64);
        let place =
            Vector2::new((pixel % size[0]) as f64 - width / 2.0, (pixel / size[0]) as f64 - height / 2.0);
        let offset = place / width - self.middle(index)?;
        let at = offset.component_div(&self.half_size);
        if !self.covers(at, index) {
            return None;
        }
        let distance_m = self.distance_m * (1.0 + self.sway * (index as f64 / 25.0).sin());
        let cell = offset.component_div(&self.cell).map(|along| (along + 1000.0) as u64);
        let mut paint = fastrand::Rng::with_seed((cell.x << 40) ^ (cell.y << 20) ^ self.seed);
        let depth_m = distance_m + self.bulge_m * at.x * at.x + self.slant_m * at.x;
        Some((depth_m, [paint.u8(..), paint.u8(..), paint.u8(..)]))
    }

    /// Frame number `index` with the passer-by in it, wherever that is not behind the scene.
    pub fn pasted_on(&self, frame: &Frame, index: usize) -> Frame {
        let size = frame.depth.size();
        let mut pasted = frame.clone();
        let mut pixels = Vec::new();
        let mut colour = pasted.colour.as_mut().map(Arc::make_mut).filter(|colour| colour.image.size == size);
        for (pixel, scene_m) in without_holes(frame).into_iter().enumerate() {
            let mut depth_m = frame.depth_m(pixel).unwrap_or(0.0);
            if let Some((own_m, paint)) = self.at_pixel(pixel, size, index)
                && own_m < f64::from(scene_m)
            {
                depth_m = own_m as f32;
                if let Some(colour) = &mut colour {
                    colour.image.pixels[pixel] = paint;
                }
            }
            pixels.push((f64::from(depth_m) / frame.calibration.depth_unit_m).round() as u16);
        }
        pasted.depth = Depth::Units(Image { size, pixels }).into();
        pasted
    }
}

/// A black screen gives no depth, but hides what is behind it. So a hole gets the further of the depths beside it.
fn without_holes(frame: &Frame) -> Vec<f32> {
    let [width, height] = frame.depth.size();
    let mut filled = Vec::new();
    for first in (0..height).map(|row| row * width) {
        let mut left_m = f32::INFINITY;
        for pixel in first..first + width {
            let Some(depth_m) = frame.depth_m(pixel) else { continue };
            filled.resize(pixel, left_m.max(depth_m));
            filled.push(depth_m);
            left_m = depth_m;
        }
        filled.resize(first + width, f32::INFINITY);
    }
    filled
}
