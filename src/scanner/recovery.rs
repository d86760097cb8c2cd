//! Placing a frame: by tracking, by recognising it when that fails, or by starting a fragment with it.

use nalgebra::{UnitQuaternion, Vector3};

use super::{Scanner, Stages};
use crate::geometry::{Frame, Pose};
use crate::map::Sighting;
use crate::odometry::{Alignment, Track, Verdict};
use crate::{Grade, Result};

/// A fragment is started only from a frame with depth in this share of its pixels, so that it can be tracked.
const MIN_STARTING_SHARE: f64 = 0.05;

/// With less of a frame on the model, the pose is more likely to be wrong than the rest to be moving.
const MIN_STILL_SHARE: f32 = 0.2;

/// A frame that fits only without something that has just appeared must match the model's colours this well.
const MIN_SUDDEN_SIMILARITY: f32 = 0.85;

/// The robust weights are enough for something that covers less of the image than this.
const MAX_SLIGHT_SHARE: f32 = 0.04;

/// How a frame was placed.
#[derive(PartialEq)]
pub enum Placed {
    Judged(Verdict),
    /// It is the first of a fragment.
    First,
}

impl Scanner {
    pub(super) fn place(
        &mut self,
        stages: &mut Stages,
        frame: &mut Frame,
        later_from_now: Pose,
    ) -> Result<Placed> {
        stages.tracker.take_frame(&stages.preparer.prepared)?;
        let Some(mut track) = self.track.clone() else {
            return self.start_fragment(stages, frame, later_from_now);
        };
        let alignment = stages.tracker.align(&track.motion.predict(frame.stamp_s))?;
        let mut alignment = self.without_what_moves(stages, frame, alignment)?;
        let (mut recognised, mut is_elsewhere) = (false, false);
        let has_depth = alignment.fit.grade() == Grade::Good || self.can_start_from(frame);
        if has_depth && track.is_in_doubt(&alignment.fit) {
            let sighting = Sighting {
                frame: frame.clone(),
                later_from_now,
                thumbnail: stages.tracker.thumbnail_reader().read()?,
            };
            let is_lost = track.is_lost() || alignment.fit.grade() == Grade::Lost;
            let found = self.mapping.whereabouts(&sighting, is_lost, self.frames)?;
            if let Some(better) = self.first_convincing(stages, &found.guesses, &alignment)? {
                (alignment, recognised) = (better, true);
            }
            is_elsewhere = found.is_elsewhere;
        }

        let was_lost = track.is_lost();
        let (verdict, confirmed) = track.judge(&alignment, frame.stamp_s, recognised, has_depth);
        let came_back = was_lost && !track.is_lost();
        self.mapping.follow(&confirmed, came_back);
        self.recoveries += usize::from(came_back);
        let gives_up = is_elsewhere || track.searched_s >= self.config.settings.mapping.fragment_wait_s;
        (self.track, self.fit) = (Some(track), alignment.fit);
        if verdict == Verdict::Lost && gives_up {
            return self.start_fragment(stages, frame, later_from_now);
        }
        Ok(Placed::Judged(verdict))
    }

    /// Masks what is moving in the frame, and aligns the rest again.
    fn without_what_moves(
        &mut self,
        Stages { preparer, tracker }: &mut Stages,
        frame: &mut Frame,
        whole: Alignment,
    ) -> Result<Alignment> {
        // At a wrong pose, all that does not fit seems to move, and the rest fits well. But people come in by degrees.
        let is_sudden = whole.fit.grade() != Grade::Good && self.moving.is_none();
        if whole.fit.explained < MIN_STILL_SHARE {
            return Ok(whole);
        }
        let Some(mask) =
            self.volume.moving(&preparer.prepared, &whole.world_from_camera, &tracker.raycast())?
        else {
            return Ok(whole);
        };
        preparer.hide(&mask)?;
        tracker.take_frame(&preparer.prepared)?;
        let is_slight = mask.share() < MAX_SLIGHT_SHARE;
        let still = if is_slight { whole } else { tracker.align(&whole.world_from_camera)? };
        if is_sudden && !(still.fit.is_convincing() && still.fit.similarity >= MIN_SUDDEN_SIMILARITY) {
            preparer.prepare(frame, &self.motion_until_colour(frame))?;
            tracker.take_frame(&preparer.prepared)?;
            return Ok(whole);
        }
        frame.moving = Some(mask.into());
        Ok(still)
    }

    fn first_convincing(
        &mut self,
        stages: &mut Stages,
        guesses: &[Pose],
        own: &Alignment,
    ) -> Result<Option<Alignment>> {
        for guess in guesses {
            stages.tracker.look_from(&mut self.volume, guess)?;
            stages.tracker.take_frame(&stages.preparer.prepared)?;
            let alignment = stages.tracker.align(guess)?;
            if alignment.fit.is_convincing() && alignment.fit.merit() > 0.95 * own.fit.merit() {
                return Ok(Some(alignment));
            }
        }
        Ok(None)
    }

    /// The volume is emptied for it. What it held can be fused again from the kept frames.
    fn start_fragment(&mut self, stages: &Stages, frame: &Frame, later_from_now: Pose) -> Result<Placed> {
        if !self.can_start_from(frame) {
            return Ok(Placed::Judged(Verdict::Lost));
        }
        if let Some(refusion) = self.refusion.take() {
            self.mapping.apply(&refusion.correction);
        }
        self.volume.clear()?;
        self.volume.share_budget_with(None);
        let sighting = Sighting {
            frame: frame.clone(),
            later_from_now,
            thumbnail: stages.tracker.thumbnail_reader().read()?,
        };
        self.mapping.start_fragment(sighting, upright(frame), self.frames)?;
        self.track = Some(Track::starting_at(upright(frame), frame.stamp_s));
        Ok(Placed::First)
    }

    fn can_start_from(&self, frame: &Frame) -> bool {
        if self.config.settings.object.enabled
            && self.mapping.record.atlas.object.is_none()
            && self.track.is_none()
        {
            return false;
        }
        let range = self.config.settings.sensor.min_depth_m..=self.config.settings.sensor.max_depth_m;
        let sample = (0..frame.calibration.depth.pixels()).step_by(7);
        let usable = sample.clone().filter_map(|index| frame.depth_m(index)).filter(|z| range.contains(z));
        usable.count() as f64 >= MIN_STARTING_SHARE * sample.len() as f64
    }
}

/// A fragment's first pose: at the origin, turned so that gravity, if it is known, is the world's +y.
pub fn upright(frame: &Frame) -> Pose {
    let turn = frame.down.map_or(UnitQuaternion::identity(), |down| {
        UnitQuaternion::rotation_between(&down, &Vector3::y())
            .unwrap_or_else(|| UnitQuaternion::from_axis_angle(&Vector3::z_axis(), std::f64::consts::PI))
    });
    Pose::from_parts(Default::default(), turn)
}
