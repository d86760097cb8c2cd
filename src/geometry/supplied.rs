//! Frames made from images that a program using the library already has.

#[cfg(test)]
mod tests;

use std::sync::Arc;

use nalgebra::{Quaternion, UnitQuaternion};

use super::{Calibration, Colour, ColourCamera, Depth, Frame, Image, Intrinsics, Pose};
use crate::{Error, Result};

/// A camera without lens distortion. All is in pixels, and the centre of the top-left pixel is (0, 0).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pinhole {
    /// The image's width.
    pub width: usize,
    /// The image's height.
    pub height: usize,
    /// The focal length along the rows.
    pub fx: f64,
    /// The focal length down the columns.
    pub fy: f64,
    /// The principal point's column.
    pub cx: f64,
    /// The principal point's row.
    pub cy: f64,
}

impl Pinhole {
    fn checked(self) -> Result<Intrinsics> {
        let intrinsics = Intrinsics::new([self.width, self.height], [self.fx, self.fy, self.cx, self.cy]);
        intrinsics.check().map_err(Error::Frame)?;
        Ok(intrinsics)
    }
}

fn check_length(what: &str, length: usize, camera: &Intrinsics, values_a_pixel: usize) -> Result<()> {
    let expected = camera.pixels() * values_a_pixel;
    if length != expected {
        let [width, height] = camera.size();
        return Err(Error::Frame(format!(
            "the {what} has {length} values, but an image of {width}x{height} needs {expected}. Give its rows from \
             the top, with no padding"
        )));
    }
    Ok(())
}

impl Frame {
    /// A frame of 16-bit depth, in which one unit is `unit_m` metres, and 0 and 65535 mean no measurement.
    ///
    /// Depth is along the camera's axis, in rows from the top. `stamp_s` is when it was taken, in seconds on any
    /// clock.
    pub fn from_units(stamp_s: f64, camera: Pinhole, depth: Vec<u16>, unit_m: f64) -> Result<Self> {
        let camera = camera.checked()?;
        check_length("depth", depth.len(), &camera, 1)?;
        Self::checked(stamp_s, camera, Depth::Units(Image { size: camera.size(), pixels: depth }), unit_m)
    }

    /// As [`from_units`](Self::from_units), with depth in metres. Anything but a finite, positive number means no
    /// measurement.
    pub fn from_metres(stamp_s: f64, camera: Pinhole, depth: Vec<f32>) -> Result<Self> {
        let camera = camera.checked()?;
        check_length("depth", depth.len(), &camera, 1)?;
        Self::checked(stamp_s, camera, Depth::Floats(Image { size: camera.size(), pixels: depth }), 1.0)
    }

    fn checked(stamp_s: f64, camera: Intrinsics, depth: Depth, unit_m: f64) -> Result<Self> {
        if !stamp_s.is_finite() {
            return Err(Error::Frame(format!("a frame's time must be a number of seconds, not {stamp_s}")));
        }
        if !(1e-6..=1.0).contains(&unit_m) {
            return Err(Error::Frame(format!(
                "a depth unit of {unit_m} m is not between a micrometre and a metre. For millimetres, give 0.001"
            )));
        }
        Ok(Self::of_depth(stamp_s, Arc::new(Calibration::registered(camera, unit_m, None)), depth))
    }

    /// Adds a colour image that shows the same view as the depth, at any size. `rgb` has three sRGB bytes for each
    /// pixel, in rows from the top.
    pub fn with_colour(self, width: usize, height: usize, rgb: &[u8]) -> Result<Self> {
        super::check_image_size(width, height).map_err(Error::Frame)?;
        let camera = ColourCamera::coincident(self.calibration.depth.resized([width, height]));
        self.coloured(camera, rgb)
    }

    /// Adds a colour image from a camera of its own. A point in the depth camera's frame is turned by the unit
    /// quaternion `rotation`, `[x, y, z, w]`, and then moved by `translation_m`, into that camera's frame.
    pub fn with_colour_from(
        self,
        camera: Pinhole,
        rotation: [f64; 4],
        translation_m: [f64; 3],
        rgb: &[u8],
    ) -> Result<Self> {
        let turn = Quaternion::from(rotation);
        let is_rigid =
            (turn.norm() - 1.0).abs() < 0.01 && translation_m.iter().all(|metres| metres.abs() <= 1.0);
        if !is_rigid {
            return Err(Error::Frame(format!(
                "the colour camera needs a unit quaternion and a translation in metres, of at most 1, not \
                 {rotation:?} and {translation_m:?}"
            )));
        }
        let colour_from_depth = Pose::from_parts(translation_m.into(), UnitQuaternion::new_normalize(turn));
        self.coloured(ColourCamera { colour_from_depth, ..ColourCamera::coincident(camera.checked()?) }, rgb)
    }

    fn coloured(self, camera: ColourCamera, rgb: &[u8]) -> Result<Self> {
        check_length("colour", rgb.len(), &camera.intrinsics, 3)?;
        let image = Image { size: camera.intrinsics.size(), pixels: rgb.as_chunks().0.to_vec() };
        Ok(Self {
            calibration: Arc::new(Calibration { colour: Some(camera), ..*self.calibration }),
            colour: Some(Arc::new(Colour { stamp_s: self.stamp_s, image })),
            ..self
        })
    }
}
