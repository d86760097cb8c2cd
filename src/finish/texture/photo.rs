//! A kept frame as a photograph, and reading between the pixels of an image.

use nalgebra::{Vector2, Vector3};

use crate::geometry::{Image, Pose};
use crate::packed::PackedFrame;

/// A frame, and where it was taken.
#[derive(Clone)]
pub struct Photo {
    pub frame: PackedFrame,
    /// This is the depth camera's, at the frame's stamp.
    pub camera_from_world: Pose,
    /// This runs from 0 to 1, and is less for a camera that was moving fast.
    pub sharpness: f32,
    /// What it shows well is taken from it alone, even where the others differ.
    pub leads: bool,
}

/// An image that is read at the pixels of a view, whatever its own size is.
pub struct Scaled<T> {
    image: Image<T>,
    /// One pixel of the view is this many of the image's.
    scale: Vector2<f32>,
}

impl<T: Copy> Scaled<T> {
    /// `image` must have the field of view of `whole`, but may have been shrunk from that by `factor`.
    pub fn new(image: Image<T>, whole: [usize; 2], factor: usize, view_size: [usize; 2]) -> Self {
        let scale = Vector2::from_fn(|axis, _| whole[axis] as f32 / (factor * view_size[axis]) as f32);
        Self { image, scale }
    }

    /// The indices along each axis of the `N` pixels around a place, and how far past the middle one it is.
    #[inline]
    fn around<const N: usize>(&self, pixel: Vector2<f32>) -> [([usize; N], f32); 2] {
        let along = |axis: usize| {
            let last = self.image.size[axis] - 1;
            let at = ((pixel[axis] + 0.5) * self.scale[axis] - 0.5).max(0.0).min(last as f32);
            let middle = at as usize;
            let indices = std::array::from_fn(|tap| (middle + tap).saturating_sub(N / 2 - 1).min(last));
            (indices, at - middle as f32)
        };
        [along(0), along(1)]
    }
}

impl Scaled<[u8; 3]> {
    #[inline]
    fn level(&self, column: usize, row: usize) -> Vector3<f32> {
        let [red, green, blue] = self.image.pixels[row * self.image.size[0] + column];
        Vector3::new(red.into(), green.into(), blue.into())
    }

    #[inline]
    pub fn bilinear(&self, pixel: Vector2<f32>) -> Vector3<f32> {
        let [([left, right], across), ([top, bottom], down)] = self.around(pixel);
        let along = |row| self.level(left, row) * (1.0 - across) + self.level(right, row) * across;
        along(top) * (1.0 - down) + along(bottom) * down
    }

    /// The Catmull-Rom spline through the pixels, which blurs less than a bilinear blend.
    #[inline]
    pub fn bicubic(&self, pixel: Vector2<f32>) -> Vector3<f32> {
        let shares = |t: f32| {
            let rest = 1.0 - t;
            [
                -0.5 * t * rest * rest,
                1.0 + t * t * (1.5 * t - 2.5),
                1.0 + rest * rest * (1.5 * rest - 2.5),
                -0.5 * rest * t * t,
            ]
        };
        let [(columns, across), (rows, down)] = self.around::<4>(pixel);
        let column_shares = shares(across);
        let mut sum = Vector3::zeros();
        for (row, row_share) in rows.into_iter().zip(shares(down)) {
            for (column, column_share) in columns.into_iter().zip(column_shares) {
                sum += self.level(column, row) * (row_share * column_share);
            }
        }
        sum
    }

    /// The slope of the mean of the channels, by the view's pixels.
    #[inline]
    pub fn grey_slope(&self, pixel: Vector2<f32>) -> Vector2<f32> {
        let [([left, right], across), ([top, bottom], down)] = self.around(pixel);
        let grey = |column, row| self.level(column, row).sum() / 3.0;
        let [a, b, c, d] = [grey(left, top), grey(right, top), grey(left, bottom), grey(right, bottom)];
        let slope = Vector2::new(
            (b - a) * (1.0 - down) + (d - c) * down,
            (c - a) * (1.0 - across) + (d - b) * across,
        );
        slope.component_mul(&self.scale)
    }
}
