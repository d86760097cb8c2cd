//! OpenNI's conventions for a stream, which its cameras and its recordings share.

use super::bytes::Parsed;
use super::pixels::Raw;
use crate::geometry::{Depth, Image, Intrinsics, check_image_size};

/// These are values of `OniPixelFormat`.
pub const MILLIMETRES: i32 = 100;
pub const TENTHS_OF_MILLIMETRES: i32 = 101;
pub const RGB: i32 = 200;
pub const UYVY: i32 = 201;
pub const GREY: i32 = 202;
pub const JPEG: i32 = 204;
const YUYV: i32 = 205;

/// The part of the whole image that a cropped stream has.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Crop {
    pub corner: [usize; 2],
    pub size: [usize; 2],
}

/// How a stream's images are laid out.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Layout {
    /// This is the size of the whole image.
    pub size: [usize; 2],
    pub format: i32,
    /// OpenNI mirrors every stream unless it is told not to.
    pub is_mirrored: bool,
    pub crop: Option<Crop>,
}

impl Layout {
    pub fn stored_size(&self) -> [usize; 2] {
        self.crop.map_or(self.size, |crop| crop.size)
    }

    pub fn depth_unit_m(&self) -> Parsed<f64> {
        match self.format {
            MILLIMETRES => Ok(1e-3),
            TENTHS_OF_MILLIMETRES => Ok(1e-4),
            other => Err(format!(
                "its depth is in OpenNI's format {other}, which is no distance. Record it in millimetres"
            )),
        }
    }

    /// The pinhole camera with these horizontal and vertical fields of view, in radians.
    pub fn camera(&self, fields_of_view: [f64; 2]) -> Intrinsics {
        let sides = self.size.map(|side| side as f64);
        let [fx, fy] = [0, 1].map(|axis| sides[axis] / 2.0 / (fields_of_view[axis] / 2.0).tan());
        Intrinsics::new(self.size, [fx, fy, (sides[0] - 1.0) / 2.0, (sides[1] - 1.0) / 2.0])
    }

    /// `step` is the length of a row in bytes, or 0 if rows are not padded.
    pub fn depth(&self, data: &[u8], step: usize) -> Parsed<Depth> {
        match (Raw { encoding: "16uc1", size: self.stored_size(), step, big_endian: false, data }).depth()? {
            Depth::Units(image) => self.restored(image).map(Depth::Units),
            Depth::Floats(image) => self.restored(image).map(Depth::Floats),
        }
    }

    pub fn colour(&self, data: &[u8], step: usize) -> Parsed<Image<[u8; 3]>> {
        let encoding = match self.format {
            RGB => "rgb8",
            UYVY => "uyvy",
            GREY => "mono8",
            JPEG => "mjpeg",
            YUYV => "yuyv",
            other => return Err(format!("colour in OpenNI's format {other} is not supported")),
        };
        self.restored(Raw { encoding, size: self.stored_size(), step, big_endian: false, data }.colour()?)
    }

    /// The whole image the right way round. It is empty outside the crop.
    pub fn restored<T: Copy + Default>(&self, mut image: Image<T>) -> Parsed<Image<T>> {
        let [width, height] = self.size;
        check_image_size(width, height)?;
        let [left, top] = self.crop.map_or([0, 0], |crop| crop.corner);
        let [own_width, own_height] = image.size;
        let fits = left.saturating_add(own_width) <= width && top.saturating_add(own_height) <= height;
        if image.size != self.stored_size() || !fits {
            return Err(format!(
                "an image of {own_width}x{own_height} does not fit its stream of {width}x{height}"
            ));
        }
        if self.crop.is_some() {
            let mut whole = vec![T::default(); width * height];
            for (row, own) in whole.chunks_mut(width).skip(top).zip(image.pixels.chunks(own_width.max(1))) {
                row[left..left + own_width].copy_from_slice(own);
            }
            image = Image { size: self.size, pixels: whole };
        }
        if self.is_mirrored {
            for row in image.pixels.chunks_mut(width) {
                row.reverse();
            }
        }
        Ok(image)
    }
}
