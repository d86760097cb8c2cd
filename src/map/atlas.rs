//! The camera's path, tied to keyframes so that correcting them corrects it.
//!
//! Poses here are those that the volume was fused with. A fragment is a set of keyframes whose places are known
//! relative to one another, and is named by the first of them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::kept::KeptFrame;
use crate::geometry::{ObjectBox, Pose, StampedPose};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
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
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub stamp_s: f64,
    pub pose: Pose,
    pub keyframe: usize,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Atlas {
    pub keyframes: Vec<Keyframe>,
    pub path: Vec<Step>,
    pub kept: Vec<KeptFrame>,
    pub object: Option<ObjectBox>,
}

/// For the first so many keyframes: the fragment that each is in, and its pose there.
pub type Solution = Vec<(usize, Pose)>;

/// For the first so many keyframes: the new fragment, and the new world from the old. Later ones move with
/// their parents.
#[derive(Clone, Default)]
pub struct Correction(Vec<(usize, Pose)>);

/// How much a view at `depth_m` differs after `motion`, in radians: the turn, and the shift as an angle.
pub fn change_of_view(motion: &Pose, depth_m: f64) -> f64 {
    motion.translation.vector.norm() / depth_m + motion.rotation.angle()
}

impl Atlas {
    pub fn correction(&self, solution: &Solution) -> Correction {
        let both = solution.iter().zip(&self.keyframes);
        Correction(
            both.map(|((fragment, pose), keyframe)| (*fragment, pose * keyframe.pose.inverse())).collect(),
        )
    }

    fn shift(&self, correction: &Correction, mut keyframe: usize) -> (usize, Pose) {
        loop {
            match (correction.0.get(keyframe), self.keyframes[keyframe].parent) {
                (Some(shift), _) => return *shift,
                (None, Some(parent)) => keyframe = parent,
                (None, None) => return (self.keyframes[keyframe].fragment, Pose::identity()),
            }
        }
    }

    /// The fragment and pose of a step after `correction`. Between two keyframes it blends their corrections.
    pub fn corrected(&self, correction: &Correction, index: usize) -> (usize, Pose) {
        let Step { pose, keyframe, .. } = self.path[index];
        let (fragment, shift) = self.shift(correction, keyframe);
        let step_of = |keyframe: usize| self.kept[self.keyframes[keyframe].kept].step;
        let next =
            self.keyframes.get(keyframe + 1).filter(|next| next.follows && index < step_of(keyframe + 1));
        let blended = next.and_then(|_| {
            let share = index.saturating_sub(step_of(keyframe)) as f64
                / step_of(keyframe + 1).abs_diff(step_of(keyframe)) as f64;
            (shift * pose).try_lerp_slerp(&(self.shift(correction, keyframe + 1).1 * pose), share, 1e-9)
        });
        (fragment, blended.unwrap_or(shift * pose))
    }

    pub fn apply(&mut self, correction: &Correction) {
        for index in 0..self.path.len() {
            self.path[index].pose = self.corrected(correction, index).1;
            self.path[index].pose.rotation.renormalize();
        }
        for index in 0..self.keyframes.len() {
            self.keyframes[index].pose = self.path[self.kept[self.keyframes[index].kept].step].pose;
            self.keyframes[index].fragment = self.shift(correction, index).0;
        }
    }

    pub fn fragment_of(&self, step: &Step) -> usize {
        self.keyframes[step.keyframe].fragment
    }

    /// The fragments, those with the most tracked frames first.
    pub fn fragments(&self) -> Vec<usize> {
        let mut sizes = BTreeMap::<usize, usize>::new();
        self.path.iter().for_each(|step| *sizes.entry(self.fragment_of(step)).or_default() += 1);
        let mut fragments: Vec<usize> = sizes.keys().copied().collect();
        fragments.sort_by_key(|fragment| std::cmp::Reverse(sizes[fragment]));
        fragments
    }

    pub fn trajectory(&self, fragment: usize) -> Vec<StampedPose> {
        let steps = self.path.iter().filter(|step| self.fragment_of(step) == fragment);
        steps.map(|step| StampedPose { stamp_s: step.stamp_s, world_from_camera: step.pose }).collect()
    }

    /// The keyframe of `fragment` whose view is most like that from `pose`.
    pub fn nearest_keyframe(&self, fragment: usize, pose: &Pose) -> Option<usize> {
        let change = |keyframe: &Keyframe| change_of_view(&keyframe.pose.inv_mul(pose), keyframe.depth_m);
        let own = self.keyframes.iter().enumerate().filter(|(_, keyframe)| keyframe.fragment == fragment);
        own.min_by(|a, b| change(a.1).total_cmp(&change(b.1))).map(|(index, _)| index)
    }
}
