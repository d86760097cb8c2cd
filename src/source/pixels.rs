//! Uncompressed images, under the encodings' names in ROS, librealsense and Video for Windows.

use super::bytes::Parsed;
use crate::geometry::{Depth, Image, check_image_size};

/// An image as a camera or a message holds it.
pub struct Raw<'a> {
    pub encoding: &'a str,
    pub size: [usize; 2],
    /// Bytes from one row to the next; 0 if rows are not padded.
    pub step: usize,
    pub big_endian: bool,
    pub data: &'a [u8],
}

impl Raw<'_> {
    /// Each row, without its padding.
    fn rows(&self, pixel_bytes: usize) -> Parsed<impl Iterator<Item = &[u8]>> {
        let [width, height] = self.size;
        check_image_size(width, height)?;
        let row = width * pixel_bytes;
        let step = if self.step == 0 { row } else { self.step };
        if step < row || self.data.len() < step.saturating_mul(height - 1).saturating_add(row) {
            return Err(format!(
                "a {width}x{height} {} image has only {} bytes",
                self.encoding,
                self.data.len()
            ));
        }
        Ok(self.data.chunks(step).take(height).map(move |padded| &padded[..row]))
    }

    fn image<const BYTES: usize, T>(&self, pixel: impl Fn([u8; BYTES]) -> T) -> Parsed<Image<T>> {
        let rows = self.rows(BYTES)?;
        let mut pixels = Vec::with_capacity(self.size[0] * self.size[1]);
        rows.for_each(|row| pixels.extend(row.as_chunks().0.iter().map(|&bytes| pixel(bytes))));
        Ok(Image { size: self.size, pixels })
    }

    pub fn depth(&self) -> Parsed<Depth> {
        match (self.encoding.to_lowercase().as_str(), self.big_endian) {
            ("16uc1" | "mono16" | "z16", false) => self.image(u16::from_le_bytes).map(Depth::Units),
            ("16uc1" | "mono16" | "z16", true) => self.image(u16::from_be_bytes).map(Depth::Units),
            ("32fc1", false) => self.image(f32::from_le_bytes).map(Depth::Floats),
            ("32fc1", true) => self.image(f32::from_be_bytes).map(Depth::Floats),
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
            "yuyv" | "yuy2" | "yuv422_yuy2" => self.interleaved(0),
            "uyvy" | "yuv422" => self.interleaved(1),
            "nv12" => self.planar(),
            "mjpg" | "mjpeg" => crate::images::decode_colour(self.data),
            _ => Err(format!("colour in the encoding {:?} is not supported", self.encoding)),
        }
    }

    /// Two bytes a pixel: its luma at `luma`, and by turns the U and the V of a pair of pixels.
    fn interleaved(&self, luma: usize) -> Parsed<Image<[u8; 3]>> {
        let pixels = self.rows(2)?.flat_map(|row| {
            let chroma = move |x: usize| row.get(2 * x + 1 - luma).copied().unwrap_or(128);
            (0..self.size[0]).map(move |x| from_yuv(row[2 * x + luma], chroma(x & !1), chroma(x | 1)))
        });
        Ok(Image { size: self.size, pixels: pixels.collect() })
    }

    /// A plane of luma, then a U and a V for each 2x2 pixels.
    fn planar(&self) -> Parsed<Image<[u8; 3]>> {
        let [width, height] = self.size;
        check_image_size(width, height)?;
        let planes = Raw { size: [width, height + height.div_ceil(2)], ..*self };
        let rows: Vec<&[u8]> = planes.rows(1)?.collect();
        let pixel = |index: usize| {
            let (x, y) = (index % width, index / width);
            let chroma = |x: usize| rows[height + y / 2].get(x).copied().unwrap_or(128);
            from_yuv(rows[y][x], chroma(x & !1), chroma(x | 1))
        };
        Ok(Image { size: self.size, pixels: (0..width * height).map(pixel).collect() })
    }
}

/// ITU-R BT.601, with luma from 16 to 235.
fn from_yuv(y: u8, u: u8, v: u8) -> [u8; 3] {
    let (y, u, v) = (1.164 * (f32::from(y) - 16.0) + 0.5, f32::from(u) - 128.0, f32::from(v) - 128.0);
    [y + 1.596 * v, y - 0.392 * u - 0.813 * v, y + 2.017 * u].map(|level| level as u8)
}

#[cfg(test)]
mod tests;
