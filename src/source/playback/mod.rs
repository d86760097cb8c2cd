//! What all recordings have in common: calibration, pairing depth with colour, and choosing the frames to play.

mod calibration;
mod pairing;
mod reader;
mod registration;

use std::path::{Path, PathBuf};

pub use reader::Decoded;
use reader::FrameReader;

use super::contents::{Contents, Stream};
use super::description::Description;
use super::truth::{StampedPosition, Truth};
use crate::Result;
use crate::config::SourceSettings;
use crate::geometry::{ColourCamera, Distortion};

/// The frames of a recording that the settings choose, by number.
pub struct Recording {
    name: PathBuf,
    description: Description,
    reader: FrameReader,
    stride: usize,
    length: usize,
}

impl Recording {
    pub fn new(name: &Path, contents: Contents, settings: &SourceSettings) -> Result<Self> {
        let Contents { format, streams, depth, colour, .. } = contents;
        let stated = calibration::Stated {
            depth_camera: contents.depth_camera,
            depth_distortion: contents.depth_distortion,
            depth_unit_m: contents.depth_unit_m,
            colour_camera: contents.colour_camera,
            warnings: [contents.notes, contents.warnings].concat(),
        };
        let images = calibration::Images {
            streams: &*streams,
            depth_count: depth.stamps_s.len(),
            colour_count: if settings.colour { colour.stamps_s.len() } else { 0 },
        };
        let calibration::Settled { calibration, mut assumed, mut notes } =
            calibration::settle(name, stated, &images, settings)?;
        let mut reader =
            FrameReader::new(name, streams, depth, colour, calibration, settings.max_colour_gap_s);

        // The sample is from all of the frames, so that the calibration does not depend on which are played.
        let sample = reader.sample();
        if let Some(camera) = calibration.colour {
            let is_stated = contents.colour_camera.is_some();
            let should_search =
                settings.find_colour_camera && !is_stated && camera.distortion == Distortion::None;
            if should_search && let Some(found) = registration::estimate(&sample, &camera) {
                reader.set_colour_camera(found);
                assumed.colour_camera = Some("estimated from the images' edges".into());
                notes.push(unregistered_note(&found));
            }
            if sample.iter().all(|frame| frame.colour.is_none()) {
                notes.push(UNPAIRED_NOTE.into());
            }
        }

        let mut description = Description::new(
            format.into(),
            reader.calibration(),
            reader.timing(Stream::Depth),
            reader.timing(Stream::Colour),
            &sample,
        );
        description.assumed = assumed;
        description.notes = notes;
        if let Some(warning) = description.unit_warning() {
            description.notes.push(warning);
        }
        let limit = if settings.frames == 0 { usize::MAX } else { settings.frames };
        let length = reader.len().div_ceil(settings.stride).min(limit);
        Ok(Self { name: name.to_owned(), description, reader, stride: settings.stride, length })
    }

    pub fn description(&self) -> &Description {
        &self.description
    }

    pub fn len(&self) -> usize {
        self.length
    }

    /// Decodes frame `index`, which is less than `len`.
    pub fn frame(&self, index: usize) -> Result<Decoded> {
        self.reader.frame(index * self.stride)
    }

    /// The true positions come from a list in the recording's folder if it has one, or else from its format.
    pub fn truth(&self) -> Truth {
        if let Some(listed) = Truth::listed_in(&self.name) {
            return listed;
        }
        let positions: Vec<StampedPosition> =
            (0..self.length).filter_map(|index| self.reader.true_position(index * self.stride)).collect();
        Truth::new(positions)
    }
}

const UNPAIRED_NOTE: &str =
    "colour was not taken at the same times as depth. Raise source.max_colour_gap_s to use it";

fn unregistered_note(found: &ColourCamera) -> String {
    format!(
        "colour is not registered to depth; going by the images' edges, its focal length is {:.0} pixels and it \
         sits {:.0} mm to the side",
        found.intrinsics.fx,
        1e3 * found.colour_from_depth.translation.x.abs()
    )
}
