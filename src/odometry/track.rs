//! Tracking as a state: following the camera, lost, or found again and on probation.

use super::{Alignment, Fit, Grade, Motion};
use crate::geometry::{Pose, StampedPose};

/// Good frames in a row, after being lost, before the pose is believed and fusion resumes.
const PROBATION_FRAMES: usize = 5;
/// For this long after it was lost, the camera is taken to be near where it was.
const NEARBY_S: f64 = 0.5;
/// A fall in agreement by this much from one frame to the next suggests a wrong alignment.
const SUDDEN_FALL: f32 = 0.12;

/// What to do with a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Fuse,
    /// Follow its pose, but leave the model as it is.
    Follow,
    Lost,
}

/// Where the camera is, and whether that is still known.
#[derive(Clone)]
pub struct Track {
    pub motion: Motion,
    /// While lost: how long frames with depth have failed to fit.
    pub searched_s: f64,
    last_known: StampedPose,
    last_stamp_s: f64,
    last_agreement: f32,
    /// While lost: the frames that have fitted since, which count only if enough follow.
    probation: Option<Vec<StampedPose>>,
}

impl Track {
    pub fn starting_at(world_from_camera: Pose, stamp_s: f64) -> Self {
        Self {
            motion: Motion::at_rest(world_from_camera, stamp_s),
            searched_s: 0.0,
            last_known: StampedPose { stamp_s, world_from_camera },
            last_stamp_s: stamp_s,
            last_agreement: 1.0,
            probation: None,
        }
    }

    /// For a scan that is taken up again, wherever the camera now is.
    pub fn lost_at(world_from_camera: Pose, stamp_s: f64) -> Self {
        Self { probation: Some(Vec::new()), ..Self::starting_at(world_from_camera, stamp_s) }
    }

    pub fn is_lost(&self) -> bool {
        self.probation.is_some()
    }

    fn is_searching(&self) -> bool {
        self.probation.as_ref().is_some_and(Vec::is_empty)
    }

    /// Whether a second opinion is worth its time.
    pub fn is_in_doubt(&self, fit: &Fit) -> bool {
        self.is_searching() || fit.grade() == Grade::Lost || fit.agreement < self.last_agreement - SUDDEN_FALL
    }

    /// Moves into a corrected world.
    pub fn shift(&mut self, new_from_old: &Pose) {
        let stamped = self.probation.iter_mut().flatten().chain([&mut self.last_known]);
        for pose in stamped.map(|stamped| &mut stamped.world_from_camera).chain([&mut self.motion.pose]) {
            *pose = new_from_old * *pose;
        }
    }

    /// Also returns the poses that now count as tracked. A frame is `recognised` if a keyframe placed it.
    pub fn judge(
        &mut self,
        &Alignment { world_from_camera, fit }: &Alignment,
        stamp_s: f64,
        recognised: bool,
        has_depth: bool,
    ) -> (Verdict, Vec<StampedPose>) {
        let (stamped, is_searching) = (StampedPose { stamp_s, world_from_camera }, self.is_searching());
        let interval_s = (stamp_s - std::mem::replace(&mut self.last_stamp_s, stamp_s)).clamp(0.0, NEARBY_S);
        // One blank wall fits any other, so a view that leaves motion open proves nothing by itself.
        let is_placed =
            recognised || fit.open_directions == 0 || (stamp_s - self.last_known.stamp_s).abs() < NEARBY_S;
        let grade =
            if is_searching && !(is_placed && fit.is_convincing()) { Grade::Lost } else { fit.grade() };
        self.last_agreement = fit.agreement;
        self.motion = if is_searching {
            Motion::at_rest(world_from_camera, stamp_s)
        } else {
            self.motion.moved_to(world_from_camera, stamp_s, fit.open_directions > 0)
        };
        let confirmed = match (&mut self.probation, grade) {
            (None, Grade::Good | Grade::Poor) => vec![stamped],
            (Some(passed), Grade::Good) => {
                passed.push(stamped);
                if passed.len() < PROBATION_FRAMES {
                    return (Verdict::Follow, Vec::new());
                }
                std::mem::take(passed)
            }
            _ => {
                self.probation = Some(Vec::new());
                self.motion = Motion::at_rest(self.last_known.world_from_camera, stamp_s);
                self.searched_s += if has_depth { interval_s } else { 0.0 };
                return (Verdict::Lost, Vec::new());
            }
        };
        (self.probation, self.last_known, self.searched_s) = (None, stamped, 0.0);
        (if grade == Grade::Good { Verdict::Fuse } else { Verdict::Follow }, confirmed)
    }
}
