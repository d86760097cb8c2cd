//! Placing the frames between the keyframes, once those have been refined.

use nalgebra::{Matrix6, Vector6};

use super::dense::{POSE_UNKNOWNS, pair_sums};
use super::pairs::neighbours;
use super::shot::Posed;
use crate::geometry::Pose;
use crate::geometry::estimate::{Estimate, Measurement, motion_of, variances};
use crate::map::atlas::Atlas;

/// The reach of each Gauss-Newton step.
const REACHES_M: [f64; 4] = [0.01, 0.003, 0.0, 0.0];
/// A frame is placed against this many keyframes besides those before and after it.
const OTHER_KEYFRAMES: usize = 2;
/// One sigma, in metres and radians, of the pose that a frame has from tracking and from its keyframes.
const START_SIGMA: f64 = 0.01;

/// The pose at which a frame agrees best with the keyframes that are `near` it.
pub fn place(mut frame: Posed, keyframes: &[Posed], near: &[usize]) -> Pose {
    let start =
        Estimate { pose: frame.pose, covariance: variances(START_SIGMA.powi(2), START_SIGMA.powi(2)) };
    for reach_m in REACHES_M {
        let mut information = Matrix6::zeros();
        let mut right = Vector6::zeros();
        for &keyframe in near {
            let sums = pair_sums::<POSE_UNKNOWNS>(&keyframes[keyframe], &frame, reach_m);
            information += Matrix6::from(sums.matrix).cast::<f64>();
            right -= Vector6::from(sums.right).cast::<f64>();
        }
        let Some(solver) = (information + Matrix6::identity()).cholesky() else { break };
        let pose = frame.pose * motion_of(&solver.solve(&right));
        frame.pose = start.updated(&Measurement { pose, information }).pose;
    }
    frame.pose
}

/// The keyframes that the frames after keyframe `own` are placed against: itself, the next, and others that
/// overlap it.
pub fn near_keyframes(atlas: &Atlas, keyframes: &[Posed], own: usize) -> Vec<usize> {
    let mut near = vec![own];
    if atlas.keyframes.get(own + 1).is_some_and(|next| next.follows) {
        near.push(own + 1);
    }
    let is_candidate = |other: &usize| {
        !near.contains(other) && atlas.keyframes[*other].fragment == atlas.keyframes[own].fragment
    };
    let others =
        neighbours(&keyframes[own], keyframes, (0..keyframes.len()).filter(is_candidate), OTHER_KEYFRAMES);
    [near, others].concat()
}

/// Gives the kept frames' steps their new `poses`. Each other step moves as the kept frames on either side of it do.
pub fn move_path(atlas: &mut Atlas, poses: &[Pose]) {
    let shifts: Vec<(usize, Pose)> = atlas
        .kept
        .iter()
        .zip(poses)
        .map(|(kept, pose)| (kept.step, pose * atlas.path[kept.step].pose.inverse()))
        .collect();
    for (index, &(first, shift)) in shifts.iter().enumerate() {
        let (end, next_shift) = shifts.get(index + 1).copied().unwrap_or((atlas.path.len(), shift));
        let is_unbroken = atlas.is_unbroken(first, end);
        for step in first..end {
            let pose = atlas.path[step].pose;
            let share = (step - first) as f64 / (end - first) as f64;
            atlas.path[step].pose = if is_unbroken || step == first {
                (shift * pose).try_lerp_slerp(&(next_shift * pose), share, 1e-9).unwrap_or(shift * pose)
            } else {
                pose
            };
            atlas.path[step].pose.rotation.renormalize();
        }
    }
    for index in 0..atlas.keyframes.len() {
        atlas.keyframes[index].pose = atlas.path[atlas.step_of(index)].pose;
    }
}
