//! What all recordings have in common: calibration, pairing depth with colour, and choosing the frames to play.

mod calibration;
mod clocks;
mod fitting;
mod given;
mod pairing;
mod reader;
mod registration;
mod unit;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use fitting::Remarks;
pub use pairing::automatic_gap_s;
pub use reader::Decoded;
use reader::FrameReader;

use super::archive::Unpacked;
use super::contents::{Contents, Known, Stream};
use super::description::{Assumed, Description};
use super::truth::{StampedPosition, Truth};
use crate::config::SourceSettings;
use crate::geometry::{Calibration, ColourCamera, Distortion};
use crate::threads::locked;
use crate::{Error, Frame, Result};

/// The frames of a recording that the settings choose, by number.
pub struct Recording {
    name: PathBuf,
    description: Description,
    reader: FrameReader,
    start: usize,
    stride: usize,
    length: usize,
    /// This many of the chosen frames are lost to damage, and have no number.
    lost_frames: usize,
    /// These are the frames that have had to go without colour because it is damaged.
    damaged_colour: Mutex<BTreeSet<usize>>,
    /// These are the files of the archive that the recording is in. They outlast the reader, which has some open.
    unpacked: Option<Unpacked>,
}

impl Recording {
    pub fn new(name: &Path, contents: Contents, settings: &SourceSettings) -> Result<Self> {
        let Contents { format, streams, depth, colour, .. } = contents;
        let stated = calibration::Stated {
            depth_camera: contents.depth_camera,
            depth_distortion: contents.depth_distortion,
            depth_unit_m: contents.depth_unit_m,
            colour_camera: contents.colour_camera,
        };
        let images = calibration::Images {
            streams: &*streams,
            depth_count: depth.stamps_s.len(),
            colour_count: colour.stamps_s.len(),
        };
        let mut remarks = Remarks { notes: contents.notes, warnings: contents.warnings };
        let calibration::Settled { calibration, mut assumed, is_colour_stated } =
            calibration::settle(name, stated, &images, settings, &mut remarks)?;
        let colour_offset_s = streams.colour_offset_s();
        // A bag's unit is laid down by ROS, where that of a folder is only a habit.
        let is_unit_a_convention = streams.depth_file(0).is_some();
        let mut reader =
            FrameReader::new(name, streams, depth, colour, calibration, settings.max_colour_gap_s);

        if let Some(sensor) = settings.sensor.kind() {
            reader.set_sensor(sensor);
        }
        if !settings.intrinsics.is_empty() {
            reader.ignore_focus();
        }
        let limit = if settings.frames == 0 { usize::MAX } else { settings.frames };
        let played: Vec<usize> =
            (settings.start..reader.len()).step_by(settings.stride).take(limit).collect();
        let length = played.len();
        if length == 0 {
            let problem = format!(
                "--start {} is past its end: it has {} frames, counted from 0. Give a smaller number",
                settings.start,
                reader.len()
            );
            return Err(Error::input(name, problem));
        }

        // The sample is from all of the frames, so that the calibration does not depend on which are played.
        let sample = weigh_unit(&mut reader, is_unit_a_convention, &mut assumed, &mut remarks);
        let sample = clocks::reconcile(&mut reader, colour_offset_s, sample, &mut remarks);
        if let Some(camera) = calibration.colour {
            let should_search =
                settings.find_colour_camera && !is_colour_stated && camera.distortion == Distortion::None;
            if should_search && let Some(found) = registration::estimate(&sample, &camera) {
                reader.set_colour_camera(found);
                assumed.colour_camera = Some("estimated from the images' edges".into());
                remarks.notes.push(unregistered_note(&found));
            }
            if !reader.pairs_any() {
                remarks.warnings.push(UNPAIRED_WARNING.into());
            }
        }

        let poses = given::settle(name, &mut reader, played, settings, &mut remarks)?;

        let mut description = Description::new(
            format.into(),
            reader.calibration(),
            reader.timing(Stream::Depth),
            reader.timing(Stream::Colour),
            &sample,
        );
        description.notes.extend(assumed.intrinsics.clone());
        description.notes.extend(remarks.warnings.clone());
        description.notes.extend(remarks.notes);
        if let Some(why) = &assumed.depth_unit {
            description.notes.push(format!(
                "the depth unit is not stated, so it is taken to be {why}; --depth-scale sets another"
            ));
        }
        description.warnings = remarks.warnings;
        description.assumed = assumed;
        description.poses = poses;
        for index in [0, reader.len() / 2] {
            description.add_imu(reader.imu_between(index.saturating_sub(1), index).as_deref());
        }
        description.sensor = reader.sensor();
        Ok(Self {
            name: name.to_owned(),
            description,
            reader,
            start: settings.start,
            stride: settings.stride,
            length,
            lost_frames: contents.lost_frames.div_ceil(settings.stride).min(limit - length),
            damaged_colour: Mutex::default(),
            unpacked: None,
        })
    }

    /// Keeps an archive's files for as long as the recording, and names them by their places in the archive.
    pub fn owning(mut self, unpacked: Unpacked) -> Self {
        let Description { notes, warnings, assumed, .. } = &mut self.description;
        let reasons = [&mut assumed.intrinsics, &mut assumed.depth_unit].into_iter().flatten();
        for message in notes.iter_mut().chain(warnings).chain(reasons) {
            *message = unpacked.reworded(message);
        }
        self.unpacked = Some(unpacked);
        self
    }

    pub fn description(&self) -> &Description {
        &self.description
    }

    pub fn calibration(&self) -> &Calibration {
        self.reader.calibration()
    }

    /// This is taken off colour's stamps, to put them on depth's clock.
    pub fn colour_offset_s(&self) -> f64 {
        self.reader.colour_offset_s()
    }

    pub fn pairs_any(&self) -> bool {
        self.reader.pairs_any()
    }

    pub fn len(&self) -> usize {
        self.length
    }

    /// The place in the whole recording of the chosen frame `index`.
    fn place(&self, index: usize) -> usize {
        self.start + index * self.stride
    }

    /// Decodes frame `index`, which is less than `len`.
    pub fn frame(&self, index: usize) -> Result<Decoded> {
        let mut decoded = self.reader.frame(self.place(index)).map_err(|error| self.reworded(error))?;
        decoded.colour_error = decoded.colour_error.map(|error| self.reworded(error));
        decoded.frame.imu = self.reader.imu_between(self.place(index.saturating_sub(1)), self.place(index));
        if decoded.colour_error.is_some() {
            locked(&self.damaged_colour).insert(index);
        }
        Ok(decoded)
    }

    fn reworded(&self, error: Error) -> Error {
        match &self.unpacked {
            Some(unpacked) => unpacked.reworded_error(error),
            None => error,
        }
    }

    pub fn damaged_colour(&self) -> usize {
        locked(&self.damaged_colour).len()
    }

    /// Returns an error for each frame that is known to be lost, but not where.
    pub fn losses(&self) -> impl Iterator<Item = Error> {
        (0..self.lost_frames).map(|_| Error::input(&self.name, "a depth image is lost to damage"))
    }

    /// The true positions come from a list in the recording's folder if it has one, or else from its format.
    pub fn truth(&self) -> Truth {
        if let Some(listed) = Truth::listed_in(&self.name) {
            return listed;
        }
        let positions: Vec<StampedPosition> =
            (0..self.length).filter_map(|index| self.reader.true_position(self.place(index))).collect();
        Truth::new(positions)
    }
}

/// Corrects or questions a unit that was assumed, and returns a sample in the unit that is settled on.
fn weigh_unit(
    reader: &mut FrameReader,
    is_convention: bool,
    assumed: &mut Assumed,
    remarks: &mut Remarks,
) -> Vec<Frame> {
    let mut sample = reader.sample();
    let unit_m = Known { value: reader.calibration().depth_unit_m, assumed: assumed.depth_unit.take() };
    let weighed = unit::weigh(unit_m, &sample, is_convention);
    reader.set_depth_unit_m(weighed.unit_m.value);
    assumed.depth_unit = weighed.unit_m.assumed;
    remarks.warnings.extend(weighed.warning);
    for frame in &mut sample {
        frame.calibration = Arc::new(*reader.calibration());
    }
    sample
}

const UNPAIRED_WARNING: &str =
    "colour was not taken at the same times as depth. Raise source.max_colour_gap_s to use it";

fn unregistered_note(found: &ColourCamera) -> String {
    format!(
        "colour is not registered to depth; going by the images' edges, its focal length is {:.0} pixels and it \
         sits {:.0} mm to the side",
        found.intrinsics.fx,
        1e3 * found.colour_from_depth.translation.x.abs()
    )
}
