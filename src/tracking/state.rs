//! Tracking as a state: following the camera, lost, or found again and on probation.

use super::{Alignment, Grade, Motion};
use crate::geometry::Pose;
use crate::geometry::StampedPose;

/// Good frames in a row, after being lost, before the pose is believed and fusion resumes.
const PROBATION_FRAMES: usize = 5;

/// What to do with a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Fuse,
    /// Follow its pose, but leave the model as it is.
    Follow,
    Lost,
}

/// The camera's path so far, and whether it is still known.
pub struct Track {
    pub poses: Vec<StampedPose>,
    pub motion: Motion,
    /// Times that tracking came back after being lost.
    pub recoveries: usize,
    /// While lost: the frames that have fitted since, which count only if enough follow.
    probation: Option<Vec<StampedPose>>,
}

impl Track {
    pub fn starting_at(world_from_camera: Pose, stamp_s: f64) -> Self {
        Self {
            poses: vec![StampedPose { stamp_s, world_from_camera }],
            motion: Motion::at_rest(world_from_camera, stamp_s),
            recoveries: 0,
            probation: None,
        }
    }

    pub fn judge(&mut self, alignment: &Alignment, stamp_s: f64) -> Verdict {
        let Alignment { world_from_camera, fit } = *alignment;
        let (grade, stamped) = (fit.grade(), StampedPose { stamp_s, world_from_camera });
        let moved = self.motion.moved_to(world_from_camera, stamp_s, fit.open_directions > 0);
        match (&mut self.probation, grade) {
            (None, Grade::Good | Grade::Poor) => {
                self.poses.push(stamped);
                self.motion = moved;
                if grade == Grade::Good { Verdict::Fuse } else { Verdict::Follow }
            }
            (Some(passed), Grade::Good) => {
                self.motion =
                    if passed.is_empty() { Motion::at_rest(world_from_camera, stamp_s) } else { moved };
                passed.push(stamped);
                if passed.len() < PROBATION_FRAMES {
                    return Verdict::Follow;
                }
                self.poses.append(passed);
                self.probation = None;
                self.recoveries += 1;
                Verdict::Fuse
            }
            _ => {
                self.probation = Some(Vec::new());
                let last_known = self.poses.last().map_or(self.motion.pose, |last| last.world_from_camera);
                self.motion = Motion::at_rest(last_known, stamp_s);
                Verdict::Lost
            }
        }
    }
}
