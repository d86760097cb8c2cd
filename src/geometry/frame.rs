//! Decoded images in host memory.

use std::ops::Range;
use std::sync::Arc;

use nalgebra::Vector3;

use super::{Calibration, Imu, Photograph, Pose, SensorKind};

/// Rows of pixels from the top, with no padding.
#[derive(Clone, Debug, PartialEq)]
pub struct Image<T> {
    pub size: [usize; 2],
    pub pixels: Vec<T>,
}

impl<T: Copy> Image<T> {
    /// The image at another size, each pixel taking the value of the nearest.
    pub fn stretched(&self, size: [usize; 2]) -> Self {
        let columns: Vec<usize> = (0..size[0]).map(|x| x * self.size[0] / size[0]).collect();
        let rows = (0..size[1]).map(|y| &self.pixels[y * self.size[1] / size[1] * self.size[0]..]);
        Self { size, pixels: rows.flat_map(|row| columns.iter().map(|&x| row[x])).collect() }
    }

    pub fn map<U>(&self, change: impl Fn(T) -> U) -> Image<U> {
        Image { size: self.size, pixels: self.pixels.iter().copied().map(change).collect() }
    }
}

impl Image<[u8; 3]> {
    /// Each pixel is the mean of a square of `factor`, or of the part of it that exists.
    pub fn shrunk(&self, factor: usize) -> Self {
        if factor == 1 {
            return self.clone();
        }
        let [width, height] = self.size;
        let size = self.size.map(|side| side.div_ceil(factor));
        let mut pixels = Vec::with_capacity(size[0] * size[1]);
        for top in (0..height).step_by(factor) {
            for left in (0..width).step_by(factor) {
                pixels.push(self.mean(left..width.min(left + factor), top..height.min(top + factor)));
            }
        }
        Self { size, pixels }
    }

    fn mean(&self, columns: Range<usize>, rows: Range<usize>) -> [u8; 3] {
        let count = columns.len() * rows.len();
        let mut sums = [0; 3];
        for row in rows {
            for rgb in &self.pixels[row * self.size[0]..][columns.clone()] {
                for (sum, &level) in sums.iter_mut().zip(rgb) {
                    *sum += usize::from(level);
                }
            }
        }
        sums.map(|sum| ((sum + count / 2) / count) as u8)
    }
}

/// Depth along the camera's axis, in the calibration's unit, as the source has it.
#[derive(Clone, Debug, PartialEq)]
pub enum Depth {
    /// 0 and 65535 mean no measurement.
    Units(Image<u16>),
    /// Anything but a finite, positive number means no measurement.
    Floats(Image<f32>),
}

impl Depth {
    pub fn size(&self) -> [usize; 2] {
        match self {
            Self::Units(image) => image.size,
            Self::Floats(image) => image.size,
        }
    }

    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::Units(image) => bytemuck::cast_slice(&image.pixels),
            Self::Floats(image) => bytemuck::cast_slice(&image.pixels),
        }
    }
}

/// An sRGB image, and when it was taken.
#[derive(Clone, Debug, PartialEq)]
pub struct Colour {
    pub stamp_s: f64,
    pub image: Image<[u8; 3]>,
}

/// One depth image from a source, with the colour image nearest in time. It is cheap to clone.
#[derive(Clone, Debug, PartialEq)]
pub struct Frame {
    pub(crate) stamp_s: f64,
    pub(crate) calibration: Arc<Calibration>,
    /// Both images have the sizes that the calibration gives.
    pub(crate) depth: Arc<Depth>,
    pub(crate) colour: Option<Arc<Colour>>,
    pub(crate) photograph: Option<Photograph>,
    /// The direction of gravity in the depth camera's frame, where the source knows it.
    pub(crate) down: Option<Vector3<f64>>,
    /// The camera's pose by something other than the images, in a world of that thing's own.
    pub(crate) given_pose: Option<Pose>,
    /// The readings since the frame before. They may repeat that frame's, and may go a little past this one's time.
    pub(crate) imu: Option<Arc<Imu>>,
    /// How sure the camera is of each depth pixel: 0 for low, 1 for medium and 2 for high.
    pub(crate) confidence: Option<Arc<Image<u8>>>,
    pub(crate) sensor: SensorKind,
}

impl Frame {
    pub(crate) fn of_depth(stamp_s: f64, calibration: Arc<Calibration>, depth: Depth) -> Self {
        Self {
            stamp_s,
            calibration,
            depth: Arc::new(depth),
            colour: None,
            photograph: None,
            down: None,
            given_pose: None,
            imu: None,
            confidence: None,
            sensor: SensorKind::default(),
        }
    }

    /// When the depth image was taken, in seconds on the source's clock.
    pub fn stamp_s(&self) -> f64 {
        self.stamp_s
    }

    /// The frame without the depth that its camera was less sure of than `least`.
    pub(crate) fn confident(&self, least: u8) -> Self {
        fn cleared<T: Copy + Default>(depth: &Image<T>, levels: &Image<u8>, least: u8) -> Image<T> {
            let keep = |(&value, &level): (&T, &u8)| if level >= least { value } else { T::default() };
            Image { size: depth.size, pixels: depth.pixels.iter().zip(&levels.pixels).map(keep).collect() }
        }
        let levels = self.confidence.as_deref().filter(|levels| levels.size == self.depth.size());
        let Some(levels) = levels else { return self.clone() };
        let depth = match &*self.depth {
            Depth::Units(image) => Depth::Units(cleared(image, levels, least)),
            Depth::Floats(image) => Depth::Floats(cleared(image, levels, least)),
        };
        Self { depth: Arc::new(depth), ..self.clone() }
    }

    /// Depth in metres of the pixel at `index`, if it was measured.
    pub(crate) fn depth_m(&self, index: usize) -> Option<f32> {
        let units = match &*self.depth {
            Depth::Units(image) => f32::from(*image.pixels.get(index).filter(|&&units| units != u16::MAX)?),
            Depth::Floats(image) => *image.pixels.get(index)?,
        };
        (units > 0.0 && units.is_finite()).then_some(units * self.calibration.depth_unit_m as f32)
    }
}
