//! The few standard ROS messages that are needed, in both of ROS's serialisations.

use std::io::Read;

use nalgebra::{Quaternion, UnitQuaternion, Vector3};

use super::bag::seconds;
use crate::geometry::Pose;
use crate::source::bytes::{MAX_PIECE_BYTES, Parsed, Reader, text};

const ZSTD_MAGIC: &[u8] = b"\x28\xb5\x2f\xfd";
/// What precedes a little-endian CDR message.
pub const CDR_PREFIX: [u8; 4] = [0, 1, 0, 0];

#[derive(Clone, Copy, PartialEq)]
pub enum Wire {
    /// Packed.
    Ros1,
    /// ROS 2: each number is aligned to its own size, and a string ends in a zero.
    Cdr,
}

impl Wire {
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "ros1" => Some(Self::Ros1),
            "cdr" => Some(Self::Cdr),
            _ => None,
        }
    }
}

pub struct Message {
    wire: Wire,
    bytes: Vec<u8>,
}

pub struct Header {
    pub stamp_s: f64,
    pub frame: String,
}

pub struct CameraInfo {
    pub frame: String,
    pub size: [usize; 2],
    pub model: String,
    pub distortion: Vec<f64>,
    /// fx, fy, cx and cy of the raw image, and of the rectified one.
    pub raw: [f64; 4],
    pub rectified: [f64; 4],
}

pub struct Link {
    pub parent: String,
    pub child: String,
    pub parent_from_child: Pose,
}

impl Message {
    pub fn new(wire: Wire, mut bytes: Vec<u8>) -> Parsed<Self> {
        // `ros2 bag record --compression-mode message` packs each message by itself.
        if wire == Wire::Cdr && bytes.starts_with(ZSTD_MAGIC) {
            let mut unpacked = Vec::new();
            let read = zstd::Decoder::with_buffer(&bytes[..])
                .and_then(|zstd| zstd.take(MAX_PIECE_BYTES).read_to_end(&mut unpacked));
            read.map_err(|error| format!("a compressed message is damaged: {error}"))?;
            bytes = unpacked;
        }
        if wire == Wire::Cdr && (bytes.len() < CDR_PREFIX.len() || bytes[..2] != CDR_PREFIX[..2]) {
            return Err("a message is damaged, or in a kind of CDR that is not supported".into());
        }
        Ok(Self { wire, bytes })
    }

    pub fn fields(&self) -> Fields<'_> {
        let body = &self.bytes[if self.wire == Wire::Cdr { CDR_PREFIX.len() } else { 0 }..];
        Fields { wire: self.wire, length: body.len(), rest: Reader(body) }
    }

    pub fn camera_info(&self) -> Parsed<CameraInfo> {
        let mut fields = self.fields();
        let (frame, size, model) = (fields.header()?.frame, fields.size()?, fields.text()?);
        let distortion = (0..fields.u32()?).map(|_| fields.f64()).collect::<Parsed<_>>()?;
        let (k, _rotation, p) = (fields.f64s::<9>()?, fields.f64s::<9>()?, fields.f64s::<12>()?);
        // The calibration is of the whole sensor, and the images are of this window. Binning only resizes them.
        let (_binning, left, top, window) =
            ([fields.u32()?, fields.u32()?], fields.u32()?, fields.u32()?, fields.size()?);
        let (size, [left, top]) =
            if window.contains(&0) { (size, [0.0; 2]) } else { (window, [left, top].map(f64::from)) };
        Ok(CameraInfo {
            frame,
            size,
            model,
            distortion,
            raw: [k[0], k[4], k[2] - left, k[5] - top],
            rectified: [p[0], p[5], p[2] - left, p[6] - top],
        })
    }

    /// A `TFMessage`.
    pub fn links(&self) -> Parsed<Vec<Link>> {
        let mut fields = self.fields();
        let count = fields.u32()?;
        let mut link = || {
            Ok(Link {
                parent: fields.header()?.frame,
                child: fields.frame()?,
                parent_from_child: fields.transform()?,
            })
        };
        (0..count).map(|_| link()).collect()
    }

    /// The frame and linear acceleration of an `Imu`.
    pub fn acceleration(&self) -> Parsed<(String, Vector3<f64>)> {
        let mut fields = self.fields();
        let frame = fields.header()?.frame;
        // The orientation and the angular velocity, each with a covariance.
        fields.f64s::<{ 4 + 9 + 3 + 9 }>()?;
        Ok((frame, fields.f64s::<3>()?.into()))
    }
}

/// Reads a message's fields in order.
pub struct Fields<'a> {
    wire: Wire,
    length: usize,
    pub rest: Reader<'a>,
}

impl<'a> Fields<'a> {
    fn aligned(&mut self, size: usize) -> Parsed<&mut Reader<'a>> {
        let read = self.length - self.rest.0.len();
        self.rest.take(if self.wire == Wire::Cdr { read.next_multiple_of(size) - read } else { 0 })?;
        Ok(&mut self.rest)
    }

    pub fn u32(&mut self) -> Parsed<u32> {
        self.aligned(4)?.u32()
    }

    fn f64(&mut self) -> Parsed<f64> {
        self.aligned(8)?.array().map(f64::from_le_bytes)
    }

    fn f64s<const N: usize>(&mut self) -> Parsed<[f64; N]> {
        let mut values = [0.0; N];
        for value in &mut values {
            *value = self.f64()?;
        }
        Ok(values)
    }

    pub fn bytes(&mut self) -> Parsed<&'a [u8]> {
        self.aligned(4)?.counted()
    }

    pub fn text(&mut self) -> Parsed<String> {
        self.bytes().map(text)
    }

    /// Older ROS writes a frame's name with a leading slash, and treats both spellings alike.
    fn frame(&mut self) -> Parsed<String> {
        Ok(self.text()?.trim_start_matches('/').to_owned())
    }

    pub fn header(&mut self) -> Parsed<Header> {
        if self.wire == Wire::Ros1 {
            let _sequence = self.u32()?;
        }
        Ok(Header { stamp_s: seconds(self.u32()?.into(), self.u32()?.into()), frame: self.frame()? })
    }

    /// Stored as height and width; returned as width and height.
    pub fn size(&mut self) -> Parsed<[usize; 2]> {
        let (height, width) = (self.u32()?, self.u32()?);
        Ok([width as usize, height as usize])
    }

    pub fn transform(&mut self) -> Parsed<Pose> {
        let numbers @ [x, y, z, i, j, k, w] = self.f64s()?;
        let rotation = UnitQuaternion::try_new(Quaternion::new(w, i, j, k), 0.5)
            .filter(|_| numbers.iter().sum::<f64>().is_finite());
        Ok(Pose::from_parts([x, y, z].into(), rotation.ok_or("a transform is not a rigid motion")?))
    }
}
