//! The pixels of `Image` and `CompressedImage` messages.

use super::bag::Topic;
use super::serialisation::Message;
use super::{messages, rvl};
use crate::geometry::{Depth, Image};
use crate::images::{decode_colour, decode_depth};
use crate::source::bytes::{Parsed, Reader};
use crate::source::pixels::Raw;

pub enum ImageMessage<'a> {
    Raw(messages::Image<'a>),
    Compressed(messages::CompressedImage<'a>),
}

impl<'a> ImageMessage<'a> {
    pub fn decode(topic: &Topic, message: &'a Message) -> Parsed<Self> {
        let (image, _) = Self::decode_with_rest(topic, message)?;
        Ok(image)
    }

    /// Also returns the bytes that follow the standard fields.
    pub fn decode_with_rest(topic: &Topic, message: &'a Message) -> Parsed<(Self, &'a [u8])> {
        if topic.kind == "Image" {
            let (image, rest) = message.decode_with_rest()?;
            Ok((Self::Raw(image), rest))
        } else {
            let (image, rest) = message.decode_with_rest()?;
            Ok((Self::Compressed(image), rest))
        }
    }

    /// Returns a raw image's encoding, or a compressed one's format, such as `16UC1; compressedDepth png`.
    pub fn encoding(&self) -> &str {
        match self {
            Self::Raw(image) => &image.encoding,
            Self::Compressed(image) => &image.format,
        }
    }

    /// A compressed image's size is not known without unpacking it.
    pub fn size(&self) -> Option<[u32; 2]> {
        match self {
            Self::Raw(image) => Some([image.width, image.height]),
            Self::Compressed(_) => None,
        }
    }

    pub fn is_float(&self) -> bool {
        self.encoding().starts_with("32FC1")
    }

    pub fn colour(&self) -> Parsed<Image<[u8; 3]>> {
        match self {
            Self::Raw(image) => raw_pixels(image).colour(),
            Self::Compressed(image) => decode_colour(image.data),
        }
    }

    pub fn depth(&self) -> Parsed<Depth> {
        let image = match self {
            Self::Raw(image) => return raw_pixels(image).depth(),
            Self::Compressed(image) => image,
        };
        if image.data.is_empty() {
            return Err(
                "it is empty, as a `compressed` topic of depth is. Record `compressedDepth` instead".into()
            );
        }
        if !image.format.contains("compressedDepth") || image.data.starts_with(b"\x89PNG") {
            return decode_depth(image.data).map(Depth::Units);
        }
        // `compressed_depth_image_transport` stores floats as inverse depth: value = scale / depth + offset.
        let mut data = Reader::new(image.data);
        let _format = data.u32()?;
        let scale = data.f32()?;
        let offset = data.f32()?;
        let values = if image.format.ends_with("rvl") {
            rvl::decode(data.rest())?
        } else {
            decode_depth(data.rest())?
        };
        if !self.is_float() {
            return Ok(Depth::Units(values));
        }
        let metres = |value: u16| if value == 0 { f32::NAN } else { scale / (f32::from(value) - offset) };
        Ok(Depth::Floats(values.map(metres)))
    }
}

fn raw_pixels<'a>(image: &'a messages::Image) -> Raw<'a> {
    Raw {
        encoding: &image.encoding,
        size: [image.width as usize, image.height as usize],
        step: image.step as usize,
        big_endian: image.is_bigendian != 0,
        data: image.data,
    }
}
