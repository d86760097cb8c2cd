//! The shape of a sampled depth image: where one surface ends and another begins.

use std::cell::OnceCell;

use nalgebra::Vector3;

use super::sample::Sample;
use crate::geometry::Intrinsics;

/// Neighbours can be on one surface if their depths differ by less than this share.
const MAX_STEP: f32 = 0.05;
/// Two things meet where the surface folds by more than about 50 degrees, unless it folds away from the camera.
const MIN_SMOOTH_COSINE: f64 = 0.65;
/// A fold is away from the camera if the normals part within 60 degrees of the line between their samples.
const MIN_CONVEX_COSINE: f64 = 0.5;
/// A normal is measured over twice this many samples. Smoothing rounds a fold off by about as many.
const REACH: isize = 2;

/// Lists the indices to the left and right of `at`, and above and below it, that are within the image.
pub fn neighbours(at: usize, [width, height]: [usize; 2]) -> impl Iterator<Item = usize> {
    let x = at % width;
    let y = at / width;
    let left = (x > 0).then(|| at - 1);
    let right = (x + 1 < width).then_some(at + 1);
    let above = (y > 0).then(|| at - width);
    let below = (y + 1 < height).then_some(at + width);
    [left, right, above, below].into_iter().flatten()
}

pub struct Relief<'a> {
    /// They are of every `spacing`-th pixel of `camera`.
    samples: &'a [Sample],
    size: [usize; 2],
    camera: &'a Intrinsics,
    spacing: usize,
    /// The list is made when the first is needed, and each is measured when it is.
    normals: OnceCell<Vec<OnceCell<Option<Vector3<f64>>>>>,
}

impl<'a> Relief<'a> {
    pub fn new(samples: &'a [Sample], size: [usize; 2], camera: &'a Intrinsics, spacing: usize) -> Self {
        Self { samples, size, camera, spacing, normals: OnceCell::new() }
    }

    /// Returns a sample's position in the camera's frame.
    pub fn point(&self, at: usize) -> Vector3<f64> {
        let [x, y] = self.place(at).map(|along| along as f64 * self.spacing as f64);
        self.camera.ray(x, y) * f64::from(self.samples[at].depth_m())
    }

    /// Tells whether two neighbours are on one surface, with neither a step nor a crease between them.
    pub fn continues(&self, at: usize, other: usize) -> bool {
        self.is_level(at, other) && !self.is_crease(at, other)
    }

    fn place(&self, at: usize) -> [isize; 2] {
        let [width, _] = self.size;
        [(at % width) as isize, (at / width) as isize]
    }

    /// Returns the sample so many `steps` from `at` in a direction, if that is within the image.
    fn along(&self, at: usize, [across, down]: [isize; 2], steps: isize) -> Option<usize> {
        let [width, height] = self.size;
        let x = (at % width).checked_add_signed(steps * across).filter(|&x| x < width)?;
        let y = (at / width).checked_add_signed(steps * down).filter(|&y| y < height)?;
        Some(y * width + x)
    }

    /// Tells whether two samples have no step between them.
    pub fn is_level(&self, at: usize, other: usize) -> bool {
        let depth_m = self.samples[at].depth_m();
        (self.samples[other].depth_m() - depth_m).abs() < MAX_STEP * depth_m
    }

    /// Returns the surface's direction at a sample, across or down the image, from whichever side it is flatter on.
    fn tangent(&self, at: usize, direction: [isize; 2]) -> Option<Vector3<f64>> {
        let point =
            |steps: isize| Some(self.point(self.along(at, direction, steps)?)).filter(|point| point.z > 0.0);
        let from_side = |sign: isize| {
            let [own, near, far] = [point(0)?, point(sign * REACH)?, point(2 * sign * REACH)?];
            let bend_m = (own.z - 2.0 * near.z + far.z).abs();
            Some((bend_m, (far - own) * sign as f64))
        };
        let sides = [from_side(1), from_side(-1)].into_iter().flatten();
        sides.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, tangent)| tangent)
    }

    /// Returns the normal that faces the camera.
    fn normal(&self, at: usize) -> Option<Vector3<f64>> {
        let measure = || self.tangent(at, [0, 1])?.cross(&self.tangent(at, [1, 0])?).try_normalize(0.0);
        let normals = self.normals.get_or_init(|| vec![OnceCell::new(); self.samples.len()]);
        *normals[at].get_or_init(measure)
    }

    /// Tells whether two neighbours are on different things that touch, as a foot and the floor are.
    fn is_crease(&self, at: usize, other: usize) -> bool {
        let [from, to] = [self.place(at), self.place(other)];
        let direction = [to[0] - from[0], to[1] - from[1]];
        let away = |start: usize, steps: isize| {
            self.along(start, direction, steps).filter(|&away| self.is_level(start, away)).unwrap_or(start)
        };
        let [at, other] = [away(at, -REACH), away(other, REACH)];
        let (Some(first), Some(second)) = (self.normal(at), self.normal(other)) else { return false };
        if first.dot(&second) >= MIN_SMOOTH_COSINE {
            return false;
        }
        let between = (self.point(other) - self.point(at)).normalize();
        between.dot(&(second - first).normalize()) < MIN_CONVEX_COSINE
    }
}
