//! Finding the best pose for one view: from its prior, from its features, or from a keyframe that looks like it.

use super::alignment::{Alignment, Fit, Grade, Starts};
use super::masking::{following_last_mask, without_what_moves};
use super::motion::USUAL_ACCELERATION_M_S2;
use super::prior::{Basis, Prior};
use super::search::{Recall, Search, Surroundings, first_convincing};
use super::stages::Stages;
use super::track::{Attempt, Reach, Track};
use super::view::View;
use super::weighing::Posterior;
use crate::Result;
use crate::geometry::Mask;
use crate::geometry::estimate::{Measurement, variances};
use crate::schedule::Schedule;

/// A keyframe that was recognised places a view to within about this much, in metres and radians.
const RECOGNISED_SIGMA: f64 = 0.05;
/// A position that is less sure than this is only weakly known.
const WEAK_SIGMA_M: f64 = 0.05;
/// A view is vague if it places the camera less well than this, and swerves if it changes its speed by this much.
const VAGUE_SIGMA_M: f64 = 0.018;
const SWERVE_M_S: f64 = 0.35;
/// With less agreement than this, a swerve is more likely a reflection's or a bad model's doing than the hand's.
const MIN_SWERVING_AGREEMENT: f32 = 0.85;
/// A hand strays from its course by about this much in a frame, and by what its usual acceleration adds.
const COURSE_SIGMA_M: f64 = 0.01;
/// With this share of the view masked, the rest may be too little to hold the pose, or may be the wrong part.
const DISTURBING_SHARE: f32 = 0.1;
/// A step of this many metres and radians together, or of this long, may have led to a look-alike.
const WIDE_STEP: f64 = 0.2;
const WIDE_INTERVAL_S: f64 = 0.25;
/// A view that is not firm tends to stay where it started, so beside features it counts for only this much.
const WEAK_VIEW_SHARE: f64 = 0.1;
/// Features and depth agree if they are within this many sigmas.
const AGREEING_SIGMAS: f64 = 3.0;
/// An alignment from the features' pose needs only this share of the merit of one that they contradict.
const MIN_SIGHTED_MERIT: f32 = 0.85;

pub struct Found {
    pub attempt: Attempt,
    /// What the view measured, if it followed from the last frame and convinced by itself.
    pub convincing: Option<Measurement>,
    /// The view was recognised as one of another fragment's.
    pub is_elsewhere: bool,
}

/// All that has a say in one view's pose.
pub struct Finder<'a, S, R> {
    pub stages: &'a mut Stages,
    pub view: &'a mut View,
    pub prior: &'a Prior,
    pub track: &'a Track,
    pub model: &'a mut S,
    pub map: &'a mut R,
    pub schedule: Schedule,
    /// The frame before had no colour, so shape alone placed it.
    pub follows_colourless: bool,
    /// What was moving in the frame before.
    pub last_mask: Option<&'a Mask>,
}

impl<S: Surroundings, R: Recall> Finder<'_, S, R> {
    /// `has_depth` says that the frame has enough depth to track.
    pub fn find(mut self, has_depth: bool) -> Result<Found> {
        match self.prior.basis {
            Basis::FixedPose => Ok(self.fixed(has_depth)),
            Basis::GivenStep => self.after_given_step(has_depth),
            Basis::SteadyMotion | Basis::Gyro => self.tracked(has_depth),
        }
    }

    fn attempt(&self, posterior: Posterior, fit: Fit, has_depth: bool) -> Attempt {
        Attempt {
            stamp_s: self.view.frame.stamp_s,
            posterior,
            fit,
            is_carried: matches!(self.prior.basis, Basis::FixedPose | Basis::GivenStep),
            is_recognised: false,
            has_jumped: false,
            is_doubted: false,
            has_depth: has_depth || fit.grade() == Grade::Good,
        }
    }

    fn fixed(&self, has_depth: bool) -> Found {
        let attempt = self.attempt(Posterior::exact(self.prior.estimate.pose), Fit::default(), has_depth);
        Found { attempt, convincing: None, is_elsewhere: false }
    }

    /// The search starts from the given step alone, since another start could only find a look-alike.
    fn after_given_step(&mut self, has_depth: bool) -> Result<Found> {
        let mut whole = self.stages.tracker.align_from(&self.prior.estimate.pose, Starts::Given)?;
        if whole.fit.grade() != Grade::Good {
            // The given step may be wrong.
            let unaided = self.stages.tracker.align(&self.track.motion().predict(self.view.frame.stamp_s))?;
            if unaided.fit.is_convincing() && unaided.is_firm {
                whole = unaided;
            }
        }
        let alignment = self.still_part(Some(whole))?;
        // A weak view can slide a long way and still fit, so only a firm one may contradict the step.
        let is_convincing = alignment.fit.is_convincing() && alignment.is_firm;
        let measured = (alignment.fit.grade() == Grade::Good).then(|| alignment.measurement());
        let posterior = self.prior.weighed(measured.as_slice(), is_convincing);
        Ok(Found {
            attempt: self.attempt(posterior, alignment.fit, has_depth),
            convincing: measured.filter(|_| is_convincing),
            is_elsewhere: false,
        })
    }

    fn tracked(&mut self, has_depth: bool) -> Result<Found> {
        // After a leap the features come before the mask, since from a wrong pose everything seems to move.
        let first = if self.is_leap() { self.whole()? } else { self.still_part(None)? };
        let (mut alignment, sighting) = self.mended(first, has_depth)?;
        let fit = alignment.fit;
        let is_sighted = sighting.is_some_and(|sighting| {
            sighting.alone(&alignment.world_from_camera).position_sigma_m() < WEAK_SIGMA_M
        });
        let has_slipped = !is_sighted
            && self.view.limits.object.is_none()
            && self.track.motion().is_jerked_to(&alignment.world_from_camera, self.view.frame.stamp_s);
        if has_slipped {
            alignment.information = alignment.firm_information;
        }
        let measured = (fit.grade() != Grade::Lost).then(|| alignment.measurement());
        let posterior = self.weighed(&alignment, sighting);
        let mut found = Found {
            attempt: self.attempt(posterior, fit, has_depth),
            convincing: measured.filter(|_| fit.is_convincing() && !self.track.is_lost()),
            is_elsewhere: false,
        };
        found.attempt.is_carried = self.is_vouched_for(&alignment, is_sighted);
        let is_proven = sighting.is_some() || (first.fit.proves_a_leap() && !posterior.is_uncertain);
        let is_out_of_reach = !is_sighted && !self.reach().holds(&posterior.estimate.pose);
        found.attempt.is_doubted = (self.is_leap() && !is_proven)
            || (has_slipped && alignment.is_firm && !fit.is_convincing())
            || is_out_of_reach;
        if found.attempt.has_depth && (found.attempt.is_doubted || self.track.needs_second_opinion(&fit)) {
            self.ask_keyframes(&alignment, &mut found)?;
        }
        Ok(found)
    }

    /// Weighs the view, the features and the camera's course against the prior.
    fn weighed(&self, alignment: &Alignment, sighting: Option<Measurement>) -> Posterior {
        let fit = alignment.fit;
        let overrules = fit.is_convincing() || self.prior.basis == Basis::SteadyMotion;
        if fit.grade() == Grade::Lost {
            return self.prior.weighed(sighting.as_slice(), overrules);
        }
        let is_astray = self.is_astray(alignment);
        let is_weak = if sighting.is_some() { !self.outweighs_features(alignment) } else { is_astray };
        let mut by_view = alignment.measurement();
        if is_weak {
            by_view.information *= WEAK_VIEW_SHARE;
        }
        let measurements: Vec<Measurement> = [by_view].into_iter().chain(sighting).collect();
        let mut posterior = self.prior.weighed(&measurements, overrules);
        if is_astray {
            // The course is a guess, so it has no say in whether the step counts as known.
            posterior.estimate =
                Posterior::new(posterior.estimate, self.prior.step, &[self.course()], overrules).estimate;
        }
        posterior
    }

    /// Whether the view swerves to a pose that much of it contradicts. Depth that is filled in can fit poorly at the
    /// right pose, and an object can be turned more sharply than a camera.
    fn is_astray(&self, alignment: &Alignment) -> bool {
        alignment.fit.agreement < MIN_SWERVING_AGREEMENT
            && self.swerves(alignment)
            && !self.view.frame.sensor.fills_in_depth()
            && self.view.limits.object.is_none()
    }

    /// The position that steady motion leads to, as a measurement that leaves the turn open.
    fn course(&self) -> Measurement {
        let interval_s = self.view.frame.stamp_s - self.track.last_stamp_s();
        let sigma_m = COURSE_SIGMA_M + USUAL_ACCELERATION_M_S2 * interval_s * interval_s;
        Measurement { pose: self.prior.estimate.pose, information: variances(sigma_m.powi(-2), 0.0) }
    }

    /// Adds what features measure to the first alignment, if they are needed. After a leap, it then masks what moves.
    fn mended(
        &mut self,
        mut alignment: Alignment,
        has_depth: bool,
    ) -> Result<(Alignment, Option<Measurement>)> {
        let mut sighting = None;
        if has_depth && self.needs_features(&alignment) {
            sighting = self.sight(&mut alignment)?;
        }
        if self.is_leap() && (sighting.is_some() || alignment.fit.proves_a_leap()) {
            alignment = self.still_part(Some(alignment))?;
        }
        Ok((alignment, sighting))
    }

    fn whole(&mut self) -> Result<Alignment> {
        self.stages.tracker.align(&self.prior.estimate.pose)
    }

    /// Aligns the view without what moves. `whole` is the alignment of all of it, if that has been made.
    fn still_part(&mut self, whole: Option<Alignment>) -> Result<Alignment> {
        let predicted = &self.prior.estimate.pose;
        if let Some(still) =
            following_last_mask(self.stages, self.view, self.last_mask, predicted, self.model)?
        {
            return Ok(still);
        }
        let whole = match whole {
            Some(whole) => whole,
            None => self.whole()?,
        };
        without_what_moves(self.stages, self.view, whole, self.last_mask, predicted, self.model)
    }

    /// A view can be firm by its shading alone, as a ceiling is, and is then moved by glare. Features are the more
    /// exact there, unless their camera had to be estimated and nothing disturbs the view.
    fn is_vague(&self, alignment: &Alignment) -> bool {
        let by_view = alignment.measurement().alone(&alignment.world_from_camera);
        let is_calibrated = self.view.frame.calibration.colour.is_some_and(|colour| !colour.estimated);
        (is_calibrated || self.is_disturbed()) && by_view.position_sigma_m() > VAGUE_SIGMA_M
    }

    fn is_disturbed(&self) -> bool {
        self.view.moving.as_ref().is_some_and(|mask| mask.share() > DISTURBING_SHARE)
    }

    /// A firm view is more exact than features are, unless it is vague or its shape is made up.
    fn outweighs_features(&self, alignment: &Alignment) -> bool {
        alignment.is_firm && !self.is_vague(alignment) && !self.view.frame.sensor.fills_in_depth()
    }

    /// Whether the view puts the camera further from its course than a hand usually strays.
    fn swerves(&self, alignment: &Alignment) -> bool {
        let interval_s = self.view.frame.stamp_s - self.track.last_stamp_s();
        let aside = self.prior.estimate.pose.inv_mul(&alignment.world_from_camera).translation.vector;
        aside.norm() > SWERVE_M_S * interval_s
    }

    /// Whether a view that fits only poorly is placed well enough to be fused all the same. If it were not, the
    /// model would stop growing just when the camera turns to something new, and the next frame would fit worse.
    fn is_vouched_for(&self, alignment: &Alignment, is_sighted: bool) -> bool {
        // Depth that is filled in can fit poorly at the right pose.
        let by_gyro = self.view.frame.sensor.fills_in_depth()
            && self.prior.basis == Basis::Gyro
            && self.prior.estimate.sigmas_to(&alignment.measurement()) < AGREEING_SIGMAS;
        alignment.fit.grade() == Grade::Poor && !self.track.is_lost() && (is_sighted || by_gyro)
    }

    fn reach(&self) -> Reach {
        self.track.reach(self.view.frame.stamp_s)
    }

    /// So long has passed since the last frame that the camera may be anywhere near, facing a look-alike.
    fn is_leap(&self) -> bool {
        self.view.frame.stamp_s - self.track.last_stamp_s() > WIDE_INTERVAL_S
            && self.view.limits.object.is_none()
    }

    /// Whether the view is weak in some direction, fits badly, or is far from the last. In object mode, most features
    /// are the background's.
    fn needs_features(&self, alignment: &Alignment) -> bool {
        // A firm view is more exact than features are, but only as right as the model that it is aligned to.
        let may_have_slid =
            self.follows_colourless && self.track.estimate().position_sigma_m() > WEAK_SIGMA_M;
        let may_be_misled = self.swerves(alignment) && self.is_vague(alignment);
        let is_weak = !alignment.is_firm || may_have_slid || may_be_misled;
        let step = self.track.motion().pose.inv_mul(&alignment.world_from_camera);
        let is_wide = step.translation.vector.norm() + step.rotation.angle() > WIDE_STEP || self.is_leap();
        self.view.limits.object.is_none() && (is_weak || is_wide || alignment.fit.grade() != Grade::Good)
    }

    /// Measures the pose by features. Where they disagree with the `alignment`, the view is aligned again from
    /// where they put it. Features that a firm view then still contradicts are dropped.
    fn sight(&mut self, alignment: &mut Alignment) -> Result<Option<Measurement>> {
        let is_lost = alignment.fit.grade() == Grade::Lost;
        let guess = if is_lost { self.prior.estimate.pose } else { alignment.world_from_camera };
        let Some(sighting) = self.map.sighting(self.view, &guess)? else { return Ok(None) };
        let by_features = sighting.alone(&guess);
        if !is_lost && by_features.sigmas_to(&alignment.measurement()) < AGREEING_SIGMAS {
            return Ok(Some(sighting));
        }
        let again = self.stages.tracker.align_from(&by_features.pose, Starts::Given)?;
        let agrees = !self.outweighs_features(&again)
            || by_features.sigmas_to(&again.measurement()) < 2.0 * AGREEING_SIGMAS;
        let fits_as_well = is_lost || again.fit.merit() > MIN_SIGHTED_MERIT * alignment.fit.merit();
        if again.fit.grade() == Grade::Lost || !agrees || !fits_as_well {
            return Ok(None);
        }
        *alignment = again;
        Ok(Some(sighting))
    }

    /// Replaces what was `found` by tracking, if a keyframe leads to an alignment that is about as good or better.
    fn ask_keyframes(&mut self, tracked: &Alignment, found: &mut Found) -> Result<()> {
        let is_lost = self.track.is_lost() || tracked.fit.grade() == Grade::Lost;
        let search = if is_lost { Search::Everywhere } else { Search::LastKeyframe };
        let reach = self.reach();
        let candidates = self.map.candidates(self.view, search, &reach, self.schedule)?;
        found.is_elsewhere = candidates.is_elsewhere;
        let better = first_convincing(self.stages, self.view, &candidates, tracked, self.model)?;
        if let Some(better) = better.filter(|better| reach.holds(&better.world_from_camera)) {
            // A guess that only fits the model has fixed no more than the view itself does.
            let mut prior = *self.prior;
            prior.estimate.pose = better.world_from_camera;
            if candidates.is_confirmed {
                prior.estimate.covariance = variances(RECOGNISED_SIGMA.powi(2), RECOGNISED_SIGMA.powi(2));
                prior.step.covariance = prior.estimate.covariance;
            }
            found.attempt.posterior = prior.weighed(&[better.measurement()], true);
            found.attempt.fit = better.fit;
            found.attempt.is_recognised = true;
            found.attempt.has_jumped = tracked.fit.grade() == Grade::Lost;
            // After a leap there is no second frame of the same view to wait for.
            found.attempt.is_carried |= candidates.has_landmarks && self.is_leap();
            found.attempt.is_doubted &=
                self.is_leap() && !candidates.has_landmarks && !better.fit.proves_a_leap();
            found.convincing = None;
        }
        Ok(())
    }
}
