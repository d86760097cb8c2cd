//! Fusing a fragment's kept frames into a new volume under corrected poses. A capped weight cannot be taken
//! back out of a voxel, so the old volume is replaced and not mended.

use std::time::{Duration, Instant};

use super::atlas::{Atlas, Correction};
use super::kept::KeptFrame;
use super::recognise::made;
use crate::Result;
use crate::config::SensorSettings;
use crate::geometry::Frame;
use crate::model::volume::Volume;
use crate::odometry::prepare::Preparer;
use crate::threads::{InOrder, spare_cores};

/// A live scan keeps at most one frame for each that it scans, so this pace always catches up.
const MIN_FRAMES_A_TURN: usize = 2;

pub struct Refusion {
    pub volume: Volume,
    pub correction: Correction,
    /// A step of the fragment that is fused.
    step: usize,
    sensor: SensorSettings,
    preparer: Option<Preparer>,
    /// The kept frames before this have been handed to decoders.
    next: usize,
    decoded: Option<InOrder<(KeptFrame, Frame)>>,
}

impl Refusion {
    /// `volume` is empty.
    pub fn new(volume: Volume, sensor: &SensorSettings, correction: Correction, step: usize) -> Self {
        Self { volume, correction, step, sensor: *sensor, preparer: None, next: 0, decoded: None }
    }

    /// Fuses for about `time`, or to the end. Returns whether every frame kept so far is in.
    pub fn advance(&mut self, atlas: &Atlas, time: Option<Duration>) -> Result<bool> {
        let (started, mut count) = (Instant::now(), 0);
        while count < MIN_FRAMES_A_TURN || time.is_none_or(|time| started.elapsed() < time) {
            match self.decoded.as_mut().and_then(Iterator::next) {
                Some(decoded) => {
                    let decoded = decoded?;
                    crate::progress::reached(decoded.0.step, atlas.path.len())?;
                    self.fuse(atlas, decoded)?;
                    count += 1;
                }
                None if self.next == atlas.kept.len() => return Ok(true),
                None => self.decode_the_rest(atlas)?,
            }
        }
        Ok(false)
    }

    fn decode_the_rest(&mut self, atlas: &Atlas) -> Result<()> {
        let fragment_of = |step: usize| atlas.corrected(&self.correction, step).0;
        let own =
            atlas.kept[self.next..].iter().filter(|kept| fragment_of(kept.step) == fragment_of(self.step));
        let own: Vec<KeptFrame> = own.cloned().collect();
        let (count, threads) = (own.len(), spare_cores().min(own.len()));
        self.decoded = Some(InOrder::start("decoder", count, threads, move |index| {
            Ok((own[index].clone(), own[index].unpack()?))
        })?);
        self.next = atlas.kept.len();
        Ok(())
    }

    fn fuse(&mut self, atlas: &Atlas, (kept, frame): (KeptFrame, Frame)) -> Result<()> {
        self.preparer.take_if(|preparer| *preparer.calibration() != *frame.calibration);
        let preparer =
            made(&mut self.preparer, || Preparer::new(&self.volume.gpu, &frame.calibration, &self.sensor))?;
        let pose = atlas.corrected(&self.correction, kept.step).1;
        preparer.limit(self.sensor.max_depth_m, atlas.object.as_ref(), &pose);
        preparer.prepare(&frame, &kept.later_from_now)?;
        frame.moving.iter().try_for_each(|mask| preparer.hide(mask))?;
        self.volume.fuse(&preparer.prepared, &pose, atlas.path[kept.step].stamp_s, kept.repeats)
    }
}
