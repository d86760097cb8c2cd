//! Uncompressed images, under the encodings' names in ROS, librealsense and Video for Windows.

use super::bytes::Parsed;
use crate::geometry::{Depth, Image, check_image_size};

/// The last pixel of an odd row has no V of its own, and takes this one.
const NEUTRAL_CHROMA: u8 = 128;

/// An image as a camera or a message holds it.
pub struct Raw<'a> {
    pub encoding: &'a str,
    pub size: [usize; 2],
    /// A row starts this many bytes after the one above. It is 0 if rows are not padded.
    pub step: usize,
    pub big_endian: bool,
    pub data: &'a [u8],
}

impl Raw<'_> {
    /// Returns each row without its padding.
    fn rows(&self, pixel_bytes: usize) -> Parsed<impl Iterator<Item = &[u8]>> {
        let [width, height] = self.size;
        check_image_size(width, height)?;
        let row_bytes = width * pixel_bytes;
        let step = if self.step == 0 { row_bytes } else { self.step };
        if step < row_bytes || self.data.len() < step.saturating_mul(height - 1).saturating_add(row_bytes) {
            return Err(format!(
                "a {width}x{height} {} image has only {} bytes",
                self.encoding,
                self.data.len()
            ));
        }
        Ok(self.data.chunks(step).take(height).map(move |padded| &padded[..row_bytes]))
    }

    fn image<const BYTES: usize, T>(&self, pixel: impl Fn([u8; BYTES]) -> T) -> Parsed<Image<T>> {
        let rows = self.rows(BYTES)?;
        let mut pixels = Vec::with_capacity(self.size[0] * self.size[1]);
        for row in rows {
            let (packed, _) = row.as_chunks();
            pixels.extend(packed.iter().map(|&bytes| pixel(bytes)));
        }
        Ok(Image { size: self.size, pixels })
    }

    pub fn depth(&self) -> Parsed<Depth> {
        match self.encoding.to_lowercase().as_str() {
            "16uc1" | "mono16" | "z16" if self.big_endian => self.image(u16::from_be_bytes).map(Depth::Units),
            "16uc1" | "mono16" | "z16" => self.image(u16::from_le_bytes).map(Depth::Units),
            "32fc1" if self.big_endian => self.image(f32::from_be_bytes).map(Depth::Floats),
            "32fc1" => self.image(f32::from_le_bytes).map(Depth::Floats),
            _ => Err(format!(
                "depth in the encoding {:?} is not supported. It must be 16UC1 or 32FC1",
                self.encoding
            )),
        }
    }

    pub fn colour(&self) -> Parsed<Image<[u8; 3]>> {
        match self.encoding.to_lowercase().as_str() {
            "rgb8" => self.image(|rgb: [u8; 3]| rgb),
            // An OpenCV image with no stated order is BGR.
            "bgr8" | "8uc3" => self.image(|[b, g, r]| [r, g, b]),
            "rgba8" => self.image(|[r, g, b, _]| [r, g, b]),
            "bgra8" | "bgra" | "8uc4" => self.image(|[b, g, r, _]| [r, g, b]),
            "mono8" | "8uc1" | "y8" => self.image(|[grey]| [grey; 3]),
            "yuyv" | "yuy2" | "yuv422_yuy2" => self.interleaved_yuv(0),
            "uyvy" | "yuv422" => self.interleaved_yuv(1),
            "nv12" => self.planar_yuv(),
            "mjpg" | "mjpeg" => crate::images::decode_colour(self.data),
            _ => Err(format!("colour in the encoding {:?} is not supported", self.encoding)),
        }
    }

    /// Each pixel has two bytes. The one at `luma_offset` is its luma, and the other is by turns the U and the V
    /// of a pair of pixels.
    fn interleaved_yuv(&self, luma_offset: usize) -> Parsed<Image<[u8; 3]>> {
        let pixels = self.rows(2)?.flat_map(|row| {
            let chroma = move |x: usize| row.get(2 * x + 1 - luma_offset).copied().unwrap_or(NEUTRAL_CHROMA);
            (0..self.size[0]).map(move |x| from_yuv(row[2 * x + luma_offset], chroma(x & !1), chroma(x | 1)))
        });
        Ok(Image { size: self.size, pixels: pixels.collect() })
    }

    /// A plane of luma is followed by a U and a V for each 2x2 pixels.
    fn planar_yuv(&self) -> Parsed<Image<[u8; 3]>> {
        let [width, height] = self.size;
        check_image_size(width, height)?;
        let planes = Raw { size: [width, height + height.div_ceil(2)], ..*self };
        let rows: Vec<&[u8]> = planes.rows(1)?.collect();
        let pixel = |index: usize| {
            let x = index % width;
            let y = index / width;
            let chroma = |x: usize| rows[height + y / 2].get(x).copied().unwrap_or(NEUTRAL_CHROMA);
            from_yuv(rows[y][x], chroma(x & !1), chroma(x | 1))
        };
        Ok(Image { size: self.size, pixels: (0..width * height).map(pixel).collect() })
    }
}

/// Converts to RGB by ITU-R BT.601, with luma from 16 to 235.
fn from_yuv(y: u8, u: u8, v: u8) -> [u8; 3] {
    // The half makes the cast below round to the nearest level.
    let y = 1.164 * (f32::from(y) - 16.0) + 0.5;
    let u = f32::from(u) - 128.0;
    let v = f32::from(v) - 128.0;
    [y + 1.596 * v, y - 0.392 * u - 0.813 * v, y + 2.017 * u].map(|level| level as u8)
}

#[cfg(test)]
mod tests;
