//! `Image` and `CompressedImage` messages.

use super::bag::Topic;
use super::messages::Message;
use crate::geometry::{Depth, Image, check_image_size};
use crate::images::{decode_colour, decode_depth};
use crate::source::bytes::{Parsed, Reader};
use crate::source::pixels::Raw;

pub const KINDS: &[&str] = &["Image", "CompressedImage"];

pub struct Picture<'a> {
    pub frame: String,
    /// A raw image's encoding, or a compressed one's format, such as `16UC1; compressedDepth png`.
    pub encoding: String,
    /// Size, step and byte order, if it is raw.
    layout: Option<([usize; 2], usize, bool)>,
    data: &'a [u8],
    /// What follows the standard fields.
    pub trailer: &'a [u8],
}

impl<'a> Picture<'a> {
    pub fn of(topic: &Topic, message: &'a Message) -> Parsed<Self> {
        let mut fields = message.fields();
        let frame = fields.header()?.frame;
        let (encoding, layout) = if topic.kind == "Image" {
            let (size, encoding, [big_endian]) = (fields.size()?, fields.text()?, fields.rest.array()?);
            (encoding, Some((size, fields.u32()? as usize, big_endian != 0)))
        } else {
            (fields.text()?, None)
        };
        Ok(Self { frame, encoding, layout, data: fields.bytes()?, trailer: fields.rest.0 })
    }

    fn raw(&self) -> Option<Raw<'_>> {
        self.layout.map(|(size, step, big_endian)| Raw {
            encoding: &self.encoding,
            size,
            step,
            big_endian,
            data: self.data,
        })
    }

    pub fn is_float(&self) -> bool {
        self.encoding.starts_with("32FC1")
    }

    pub fn colour(&self) -> Parsed<Image<[u8; 3]>> {
        self.raw().map_or_else(|| decode_colour(self.data), |raw| raw.colour())
    }

    pub fn depth(&self) -> Parsed<Depth> {
        if let Some(raw) = self.raw() {
            return raw.depth();
        }
        if !self.encoding.contains("compressedDepth") || self.data.starts_with(b"\x89PNG") {
            return decode_depth(self.data).map(Depth::Units);
        }
        // `compressed_depth_image_transport` stores floats as inverse depth: value = scale / depth + offset.
        let mut data = Reader(self.data);
        let (_format, scale, offset) = (data.u32()?, data.f32()?, data.f32()?);
        let image = if self.encoding.ends_with("rvl") { decode_rvl(data)? } else { decode_depth(data.0)? };
        if !self.is_float() {
            return Ok(Depth::Units(image));
        }
        Ok(Depth::Floats(
            image.map(|value| if value == 0 { f32::NAN } else { scale / (f32::from(value) - offset) }),
        ))
    }
}

/// Wilson's RVL (2017): runs of zeros and of zigzag-coded differences. Each number is a string of nibbles, three
/// bits at a time from the low end, and nibbles fill 32-bit words from the high end.
fn decode_rvl(mut data: Reader) -> Parsed<Image<u16>> {
    let size = [data.u32()? as usize, data.u32()? as usize];
    check_image_size(size[0], size[1])?;
    let words = data.0.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word));
    let mut nibbles = words.flat_map(|word| (0..8).rev().map(move |place| word >> (4 * place) & 15));
    let mut number = || {
        let mut value = 0;
        for shift in (0..30).step_by(3) {
            let nibble = nibbles.next()?;
            value |= (nibble & 7) << shift;
            if nibble < 8 {
                return Some(value);
            }
        }
        None
    };
    let mut unpack = || {
        let (mut pixels, mut at, mut last) = (vec![0; size[0] * size[1]], 0, 0u16);
        while at < pixels.len() {
            at += number()? as usize;
            for _ in 0..number()? {
                let zigzag = number()?;
                last = last.wrapping_add(((zigzag >> 1) ^ (zigzag & 1).wrapping_neg()) as u16);
                *pixels.get_mut(at)? = last;
                at += 1;
            }
        }
        Some(Image { size, pixels })
    };
    unpack().ok_or_else(|| "the RVL image is damaged".into())
}
