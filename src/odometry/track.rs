//! Tracking as a state: following the camera, lost, or found again and on probation.

#[cfg(test)]
mod tests;

use nalgebra::{Matrix6, Vector3};

use super::alignment::{Fit, Grade};
use super::motion::Motion;
use super::weighing::Posterior;
use crate::geometry::estimate::Estimate;
use crate::geometry::{Pose, StampedPose};

/// After being lost, this many good frames must come in a row before the pose is believed and fusion resumes.
const PROBATION_FRAMES: usize = 5;
/// For this long after it was lost, the camera is taken to be near where it was.
const NEARBY_S: f64 = 0.5;
/// One frame counts for no more than this much of the search, however long the pause before it.
const MAX_SEARCH_A_FRAME_S: f64 = 1.0;
/// A fall in agreement by this much from one frame to the next suggests a wrong alignment.
const SUDDEN_FALL: f32 = 0.12;
/// No camera is carried faster than this. A pose may be off by the slack on top.
const MAX_SPEED_M_S: f64 = 2.0;
const SLACK_M: f64 = 0.3;
/// A camera that may have slid this far unseen is lost, however well its view fits.
const MAX_POSITION_SIGMA_M: f64 = 0.4;

/// The best pose that was found for a frame, and what else bears on believing it.
pub struct Attempt {
    pub stamp_s: f64,
    pub posterior: Posterior,
    pub fit: Fit,
    /// A prior holds the frame, however well or badly it fits the model.
    pub is_carried: bool,
    /// A keyframe led to the alignment.
    pub is_recognised: bool,
    /// Tracking had found nothing, so the keyframe's place may be far from the last frame's.
    pub has_jumped: bool,
    /// It follows a wide step or a jerk, and nothing rules out a look-alike.
    pub is_doubted: bool,
    /// The frame has enough depth to be tracked.
    pub has_depth: bool,
}

impl Attempt {
    /// The view fits, but has left the position open for too long.
    fn has_slid(&self) -> bool {
        self.fit.grade() != Grade::Lost && self.posterior.estimate.position_sigma_m() > MAX_POSITION_SIGMA_M
    }
}

/// A ball that the camera is in.
pub struct Reach {
    centre: Vector3<f64>,
    radius_m: f64,
}

impl Reach {
    pub fn holds(&self, pose: &Pose) -> bool {
        (pose.translation.vector - self.centre).norm() <= self.radius_m
    }
}

pub struct Verdict {
    pub grade: Grade,
    /// The poses that count as tracked from now on.
    pub confirmed: Vec<StampedPose>,
}

/// Where the camera is, and whether that is still known.
pub struct Track {
    motion: Motion,
    /// The covariance of the motion's pose.
    covariance: Matrix6<f64>,
    /// The time of the last frame that gave the motion a pose, on probation or not.
    posed_at_s: f64,
    /// How long frames with depth have failed to fit, since the camera was lost.
    searched_s: f64,
    last_known: StampedPose,
    last_stamp_s: f64,
    last_agreement: f32,
    /// No frame has been tracked since the scan was taken up again, after who knows how long.
    is_resumed: bool,
    /// This is `Some` while the camera is lost. It holds the frames that have fitted since, which count only if
    /// enough follow.
    probation: Option<Vec<StampedPose>>,
}

impl Track {
    pub fn starting_at(start: StampedPose) -> Self {
        Self {
            motion: Motion::at_rest(start.world_from_camera, start.stamp_s),
            covariance: Matrix6::zeros(),
            posed_at_s: start.stamp_s,
            searched_s: 0.0,
            last_known: start,
            last_stamp_s: start.stamp_s,
            last_agreement: 1.0,
            is_resumed: false,
            probation: None,
        }
    }

    /// The track of a scan that is taken up again, wherever the camera now is.
    pub fn lost_at(last: StampedPose) -> Self {
        Self { probation: Some(Vec::new()), is_resumed: true, ..Self::starting_at(last) }
    }

    pub fn motion(&self) -> &Motion {
        &self.motion
    }

    pub fn estimate(&self) -> Estimate {
        Estimate { pose: self.motion.pose, covariance: self.covariance }
    }

    pub fn posed_at_s(&self) -> f64 {
        self.posed_at_s
    }

    pub fn last_stamp_s(&self) -> f64 {
        self.last_stamp_s
    }

    pub fn last_known(&self) -> StampedPose {
        self.last_known
    }

    pub fn searched_s(&self) -> f64 {
        self.searched_s
    }

    pub fn is_lost(&self) -> bool {
        self.probation.is_some()
    }

    /// The camera is lost, and no frame is on probation.
    fn is_searching(&self) -> bool {
        self.probation.as_ref().is_some_and(Vec::is_empty)
    }

    /// Whether it is worth the time to compare a frame with this fit to keyframes.
    pub fn needs_second_opinion(&self, fit: &Fit) -> bool {
        self.is_searching() || fit.grade() == Grade::Lost || fit.agreement < self.last_agreement - SUDDEN_FALL
    }

    /// Where the camera could have come to in the time since it was last known.
    pub fn reach(&self, stamp_s: f64) -> Reach {
        let elapsed_s = stamp_s - self.last_known.stamp_s;
        let is_unbounded = self.is_resumed || elapsed_s < 0.0;
        let radius_m = if is_unbounded { f64::INFINITY } else { SLACK_M + MAX_SPEED_M_S * elapsed_s };
        Reach { centre: self.last_known.world_from_camera.translation.vector, radius_m }
    }

    /// Moves into a corrected world.
    pub fn shift(&mut self, new_from_old: &Pose) {
        for passed in self.probation.iter_mut().flatten() {
            passed.world_from_camera = new_from_old * passed.world_from_camera;
        }
        self.last_known.world_from_camera = new_from_old * self.last_known.world_from_camera;
        self.motion.pose = new_from_old * self.motion.pose;
    }

    /// A lost camera needs more proof than one that was followed here.
    fn grade_of(&self, attempt: &Attempt) -> Grade {
        let fit = &attempt.fit;
        if attempt.is_carried {
            return if attempt.has_depth { Grade::Good } else { Grade::Poor };
        }
        if attempt.has_slid() || attempt.is_doubted {
            return Grade::Lost;
        }
        let is_nearby = (attempt.stamp_s - self.last_known.stamp_s).abs() < NEARBY_S;
        // One blank wall fits any other, so a view that leaves motion open proves nothing by itself.
        let is_placed = attempt.is_recognised || fit.open_directions == 0 || is_nearby;
        if self.is_searching() && !(is_placed && fit.is_convincing()) { Grade::Lost } else { fit.grade() }
    }

    /// Takes the next frame, and says how far it is believed.
    pub fn judge(&mut self, attempt: &Attempt) -> Verdict {
        let Attempt { stamp_s, posterior, fit, .. } = *attempt;
        let world_from_camera = posterior.estimate.pose;
        self.covariance = posterior.estimate.covariance;
        let grade = self.grade_of(attempt);
        let interval_s = (stamp_s - self.last_stamp_s).clamp(0.0, MAX_SEARCH_A_FRAME_S);
        self.last_stamp_s = stamp_s;
        self.last_agreement = fit.agreement;

        if grade == Grade::Lost || (self.is_lost() && grade != Grade::Good) {
            self.probation = Some(Vec::new());
            self.motion = Motion::at_rest(self.last_known.world_from_camera, stamp_s);
            self.posed_at_s = self.last_known.stamp_s;
            // A new fragment of the same blank wall would know no more than this one.
            if attempt.has_depth && !(attempt.has_slid() && fit.is_convincing()) {
                self.searched_s += interval_s;
            }
            return Verdict { grade: Grade::Lost, confirmed: Vec::new() };
        }

        self.motion = if self.is_searching() || attempt.has_jumped {
            Motion::at_rest(world_from_camera, stamp_s)
        } else {
            self.motion.moved_to(&posterior, stamp_s)
        };
        self.posed_at_s = stamp_s;
        let pose = StampedPose { stamp_s, world_from_camera };
        if let Some(passed) = &mut self.probation
            && passed.len() + 1 < PROBATION_FRAMES
            && !attempt.is_carried
        {
            passed.push(pose);
            return Verdict { grade: Grade::Poor, confirmed: Vec::new() };
        }
        let mut confirmed = self.probation.take().unwrap_or_default();
        confirmed.push(pose);
        self.last_known = pose;
        self.is_resumed = false;
        self.searched_s = 0.0;
        Verdict { grade, confirmed }
    }
}
