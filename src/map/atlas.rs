//! The camera's path, tied to keyframes so that correcting them corrects it.
//!
//! Poses here are those that the model was fused with. A fragment is a set of keyframes whose places are known
//! relative to one another, and is named by the first of them.

#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use super::graph::Solved;
use crate::geometry::estimate::{Twist, twist_of};
use crate::geometry::{Pose, StampedPose};
use crate::packed::PackedFrame;

/// The most frames that one kept frame counts for.
pub const MAX_REPEATS: usize = 16;
/// In radians a second: a view that changed this fast counts as half as sharp as a still one.
const BLURRING_RATE: f64 = 0.5;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Keyframe {
    pub fragment: usize,
    pub pose: Pose,
    /// The keyframe that it was placed from.
    pub parent: Option<usize>,
    /// It was tracked from the keyframe before it without a break.
    pub follows: bool,
    /// Its frame knew the direction of gravity.
    pub is_upright: bool,
    /// Its index among the kept frames.
    pub kept: usize,
    /// The median depth of its view.
    pub depth_m: f64,
}

/// One tracked frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Step {
    pub stamp_s: f64,
    pub pose: Pose,
    /// The keyframe that it moves with.
    pub keyframe: usize,
}

impl Step {
    pub fn stamped(&self) -> StampedPose {
        StampedPose { stamp_s: self.stamp_s, world_from_camera: self.pose }
    }
}

/// A frame whose images are kept, so that it can be fused again.
#[derive(Clone)]
pub struct KeptFrame {
    /// Its index in the path.
    pub step: usize,
    /// How many fused frames it stands for.
    pub repeats: usize,
    pub frame: PackedFrame,
}

#[derive(Clone, Default)]
pub struct Atlas {
    pub keyframes: Vec<Keyframe>,
    pub path: Vec<Step>,
    pub kept: Vec<KeptFrame>,
}

/// Where a correction takes one keyframe.
#[derive(Clone, Copy)]
struct Shift {
    fragment: usize,
    new_from_old: Pose,
}

/// A shift for each of the first so many keyframes. Later ones move with their parents, so the default, which has
/// none, moves nothing.
#[derive(Clone, Default)]
pub struct Correction(Vec<Shift>);

/// How much a view at `depth_m` differs after `motion`, in radians: the turn, plus the shift as an angle.
pub fn change_of_view(motion: &Pose, depth_m: f64) -> f64 {
    motion.translation.vector.norm() / depth_m + motion.rotation.angle()
}

impl Atlas {
    /// The correction that puts the keyframes where the graph's `solution` has them.
    pub fn correction(&self, solution: &[Solved]) -> Correction {
        let shift = |(solved, keyframe): (&Solved, &Keyframe)| Shift {
            fragment: solved.fragment,
            new_from_old: solved.pose * keyframe.pose.inverse(),
        };
        Correction(solution.iter().zip(&self.keyframes).map(shift).collect())
    }

    fn shift(&self, correction: &Correction, mut keyframe: usize) -> Shift {
        loop {
            if let Some(shift) = correction.0.get(keyframe) {
                return *shift;
            }
            match self.keyframes[keyframe].parent {
                Some(parent) => keyframe = parent,
                None => {
                    return Shift {
                        fragment: self.keyframes[keyframe].fragment,
                        new_from_old: Pose::identity(),
                    };
                }
            }
        }
    }

    /// A keyframe's index in the path.
    pub fn step_of(&self, keyframe: usize) -> usize {
        self.kept[self.keyframes[keyframe].kept].step
    }

    /// The fragment that the step at `index` is in after `correction`.
    pub fn corrected_fragment(&self, correction: &Correction, index: usize) -> usize {
        self.shift(correction, self.path[index].keyframe).fragment
    }

    /// The pose of the step at `index` after `correction`. Between two keyframes it blends their shifts.
    pub fn corrected_pose(&self, correction: &Correction, index: usize) -> Pose {
        let Step { pose, keyframe, .. } = self.path[index];
        let by_own = self.shift(correction, keyframe).new_from_old * pose;
        let next = keyframe + 1;
        let is_on_the_way =
            self.keyframes.get(next).is_some_and(|next| next.follows) && index < self.step_of(next);
        if !is_on_the_way {
            return by_own;
        }
        let by_next = self.shift(correction, next).new_from_old * pose;
        let first_step = self.step_of(keyframe);
        let share = index.saturating_sub(first_step) as f64 / self.step_of(next).abs_diff(first_step) as f64;
        by_own.try_lerp_slerp(&by_next, share, 1e-9).unwrap_or(by_own)
    }

    pub fn apply(&mut self, correction: &Correction) {
        for index in 0..self.path.len() {
            self.path[index].pose = self.corrected_pose(correction, index);
            self.path[index].pose.rotation.renormalize();
        }
        for index in 0..self.keyframes.len() {
            self.keyframes[index].pose = self.path[self.step_of(index)].pose;
            self.keyframes[index].fragment = self.shift(correction, index).fragment;
        }
    }

    /// Whether the camera was tracked without a break from step `first` to step `last`, which is near it.
    pub fn is_unbroken(&self, first: usize, last: usize) -> bool {
        let (Some(first), Some(last)) = (self.path.get(first), self.path.get(last)) else { return true };
        first.keyframe == last.keyframe
            || (last.keyframe == first.keyframe + 1 && self.keyframes[last.keyframe].follows)
    }

    /// The camera's velocity in its own frame at the step at `index`, by the steps on either side.
    pub fn velocity(&self, index: usize) -> Twist {
        /// A step further away in time than this says nothing of the velocity here.
        const MAX_INTERVAL_S: f64 = 0.25;
        let own = &self.path[index];
        let neighbour = |other: usize| {
            let is_unbroken = self.is_unbroken(index.min(other), index.max(other));
            let step =
                self.path.get(other).filter(|step| (step.stamp_s - own.stamp_s).abs() < MAX_INTERVAL_S);
            step.filter(|_| is_unbroken).unwrap_or(own)
        };
        let before = neighbour(index.saturating_sub(1));
        let after = neighbour(index + 1);
        let motion = twist_of(&own.pose.inv_mul(&after.pose)) - twist_of(&own.pose.inv_mul(&before.pose));
        motion / (after.stamp_s - before.stamp_s).max(1e-3)
    }

    pub fn fragment_of(&self, step: &Step) -> usize {
        self.keyframes[step.keyframe].fragment
    }

    /// The fragment that the camera was last in.
    pub fn current_fragment(&self) -> Option<usize> {
        self.path.last().map(|step| self.fragment_of(step))
    }

    /// The fragments, those that have seen the most surface first.
    ///
    /// A keyframe is made for each new part of the view, whose area goes with the square of its depth. So a camera
    /// that lies before a cover for minutes has seen little. Further than a few metres, little is seen well.
    pub fn fragments(&self) -> Vec<usize> {
        const WELL_SEEN_M: f64 = 2.0;
        let mut areas = BTreeMap::<usize, f64>::new();
        for keyframe in &self.keyframes {
            *areas.entry(keyframe.fragment).or_default() += keyframe.depth_m.min(WELL_SEEN_M).powi(2);
        }
        let mut fragments: Vec<usize> = areas.keys().copied().collect();
        fragments.sort_by(|a, b| areas[b].total_cmp(&areas[a]));
        fragments
    }

    pub fn keyframes_in(&self, fragment: usize) -> usize {
        self.keyframes.iter().filter(|keyframe| keyframe.fragment == fragment).count()
    }

    pub fn trajectory(&self, fragment: usize) -> Vec<StampedPose> {
        let steps = self.path.iter().filter(|step| self.fragment_of(step) == fragment);
        steps.map(Step::stamped).collect()
    }

    /// The keyframe of `fragment` whose view is most like that from `pose`.
    pub fn nearest_keyframe(&self, fragment: usize, pose: &Pose) -> Option<usize> {
        let change = |index: &usize| {
            let keyframe = &self.keyframes[*index];
            change_of_view(&keyframe.pose.inv_mul(pose), keyframe.depth_m)
        };
        let own = (0..self.keyframes.len()).filter(|&index| self.keyframes[index].fragment == fragment);
        own.min_by(|a, b| change(a).total_cmp(&change(b)))
    }

    /// How sharp the images of the step at `index` should be, from 1 for a still camera down towards 0.
    pub fn sharpness(&self, index: usize) -> f32 {
        let before = &self.path[index.saturating_sub(1)];
        let after = &self.path[(index + 1).min(self.path.len() - 1)];
        let change =
            change_of_view(&before.pose.inv_mul(&after.pose), self.keyframes[after.keyframe].depth_m);
        let interval_s = (after.stamp_s - before.stamp_s).abs().max(1e-3);
        1.0 / (1.0 + change / interval_s / BLURRING_RATE) as f32
    }
}
