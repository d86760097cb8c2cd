//! What is known of a frame's pose before its images are looked at.
//!
//! Every hint from outside the images comes in here: steady motion, a gyro, given poses and gravity.

use nalgebra::{UnitQuaternion, Vector3};

use super::given::GivenPoses;
use super::gyro::{Gyro, Turn};
use super::track::Track;
use super::weighing::Posterior;
use crate::config::{Settings, UsePoses};
use crate::geometry::estimate::{Estimate, Measurement, variances};
use crate::geometry::{Frame, Pose};

/// One sigma of how far a hand strays from steady motion in a second, in metres and in radians.
const STRAY_SHIFT_M: f64 = 0.25;
const STRAY_TURN: f64 = 0.5;
/// A pause between two frames counts as no shorter and no longer than this.
const INTERVAL_S: [f64; 2] = [0.005, 1.0];
/// The variance, in metres or radians, of a step of which nothing is known.
const UNKNOWN: f64 = 1.0;

/// What a prior rests on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Basis {
    SteadyMotion,
    /// The turn is a gyro's, and the shift is steady.
    Gyro,
    /// A given step, which the view refines.
    GivenStep,
    /// A given pose, which is taken as it is.
    FixedPose,
}

#[derive(Clone, Copy, Debug)]
pub struct Prior {
    /// The likeliest pose, where the alignment starts. Its covariance is against the model near the camera.
    pub estimate: Estimate,
    /// The step from the last tracked frame, with only what was measured of it. Steady motion is a guess, and is
    /// not in this covariance.
    pub step: Estimate,
    pub basis: Basis,
    /// The camera when it took the colour image from the camera when it took the depth image.
    pub later_from_now: Pose,
    /// No frame has been placed yet, so this one would fix the world.
    pub is_first: bool,
}

impl Prior {
    /// `overrules` says that the images are believed even where they contradict the prior.
    pub fn weighed(&self, measurements: &[Measurement], overrules: bool) -> Posterior {
        Posterior::new(self.estimate, self.step, measurements, overrules)
    }
}

/// What the scan has learnt from its sources of priors.
pub struct Hints {
    given: GivenPoses,
    gyro: Gyro,
    use_poses: UsePoses,
    /// An object may be turned before a still camera, so what the camera felt says nothing of it.
    is_object: bool,
}

impl Hints {
    pub fn new(settings: &Settings) -> Self {
        Self {
            given: GivenPoses::default(),
            gyro: Gyro::default(),
            use_poses: settings.source.use_poses,
            is_object: settings.object.enabled,
        }
    }

    pub fn are_fixed(&self) -> bool {
        self.use_poses == UsePoses::Fixed
    }

    /// A fragment's first pose.
    pub fn first_pose(&self, frame: &Frame) -> Pose {
        frame.given_pose.filter(|_| self.are_fixed()).unwrap_or_else(|| upright(frame))
    }

    /// `track` is the camera's up to the last frame, if any frame has been placed.
    pub fn prior(&mut self, frame: &Frame, track: Option<&Track>) -> Prior {
        if let Some(imu) = &frame.imu
            && !self.is_object
        {
            self.gyro.hear(&imu.rates);
        }
        let unknown = Estimate { pose: Pose::identity(), covariance: variances(UNKNOWN, UNKNOWN) };
        let mut prior = Prior {
            estimate: Estimate::exact(self.first_pose(frame)),
            step: unknown,
            basis: Basis::SteadyMotion,
            later_from_now: later_from_now(frame, track),
            is_first: track.is_none(),
        };
        let Some(track) = track else { return prior };
        let last = track.estimate();

        if self.use_poses != UsePoses::None
            && let Some((anchor, step)) = self.given.step_to(frame)
        {
            prior.basis = if self.are_fixed() { Basis::FixedPose } else { Basis::GivenStep };
            prior.estimate = Estimate { pose: anchor.world_from_camera, ..last }.then(&step);
            prior.estimate.pose.rotation.renormalize();
            prior.step = Estimate { pose: last.pose.inv_mul(&prior.estimate.pose), ..step };
            return prior;
        }

        let interval_s = (frame.stamp_s - track.last_stamp_s()).clamp(INTERVAL_S[0], INTERVAL_S[1]);
        let mut step = Estimate {
            pose: last.pose.inv_mul(&track.motion().predict(frame.stamp_s)),
            covariance: variances(STRAY_SHIFT_M.powi(2), STRAY_TURN.powi(2)) * interval_s,
        };
        if let Some(turn) = self.gyro.turn(track.posed_at_s(), frame.stamp_s) {
            prior.basis = Basis::Gyro;
            step.pose.rotation = turn.rotation;
            for covariance in [&mut step.covariance, &mut prior.step.covariance] {
                covariance.fixed_view_mut::<3, 3>(3, 3).copy_from(&turn.covariance);
            }
        }
        prior.step.pose = step.pose;
        prior.estimate = last.then(&step);
        prior
    }

    /// Learns how good the hints are from a view that convinced by itself.
    pub fn compare(&mut self, frame: &Frame, prior: &Prior, seen: &Measurement) {
        if prior.basis == Basis::GivenStep {
            self.given.compare(prior.estimate.sigmas_to(seen));
            return;
        }
        let covariance = seen.alone(&seen.pose).covariance.fixed_view::<3, 3>(3, 3).into_owned();
        self.gyro.compare(frame.stamp_s, Turn { rotation: seen.pose.rotation, covariance });
    }

    pub fn tracked(&mut self, frame: &Frame, world_from_camera: Pose) {
        self.given.anchor_at(frame, world_from_camera);
    }

    /// The camera's next pose is in another world than its last.
    pub fn leave_world(&mut self) {
        self.given.drop_anchor();
        self.gyro.break_window();
    }

    pub fn shift(&mut self, new_from_old: &Pose) {
        self.given.shift(new_from_old);
        self.gyro.break_window();
    }

    pub fn warnings(&self) -> Vec<String> {
        [self.given.warning(), self.gyro.warning()].into_iter().flatten().collect()
    }
}

/// The camera when it took the frame's colour image from the camera when it took the depth image.
pub fn later_from_now(frame: &Frame, track: Option<&Track>) -> Pose {
    match (&frame.colour, track) {
        (Some(colour), Some(track)) => track.motion().over(colour.stamp_s - frame.stamp_s).inverse(),
        _ => Pose::identity(),
    }
}

/// A pose at the origin, turned so that gravity, if it is known, is the world's +y.
fn upright(frame: &Frame) -> Pose {
    let Some(down) = frame.down else { return Pose::identity() };
    // There is no shortest turn between opposite directions, as for a camera that is exactly upside down.
    let half_turn = UnitQuaternion::from_axis_angle(&Vector3::z_axis(), std::f64::consts::PI);
    let turn = UnitQuaternion::rotation_between(&down, &Vector3::y()).unwrap_or(half_turn);
    Pose::from_parts(Default::default(), turn)
}
