//! Small depth images of the last moments. What one of them saw clean through has moved there since, however
//! slowly, and whether or not it has been fused on the way.

use std::collections::VecDeque;

use bytemuck::{Pod, Zeroable};
use nalgebra::Vector3;

use super::sampling::Sampling;
use crate::Result;
use crate::geometry::{Intrinsics, Pose};
use crate::gpu::{Buffer, DeviceCamera, DevicePose, Gpu, Kernel, Program, device_struct};
use crate::odometry::prepare::Prepared;

/// The evidence takes about ten frames a second. This many of them are held, and none for longer than this.
const SLOTS: usize = 16;
const MAX_AGE_S: f64 = 1.6;
/// A frame is compared with the images that are this far back. A young one shows the space beside a moving camera,
/// and an old one the path of a slow thing.
pub const COMPARED_AGES: [usize; 4] = [0, 2, 6, SLOTS - 1];
/// An image saw through a point only if it did so all around it, within this many radians, which allows for a wrong pose.
const LEAST_ANGLE: f64 = 0.02;
/// A rolling shutter takes the first and the last rows this long from the middle one. So two images disagree by the
/// difference of the turns that they made in this time.
const HALF_READOUT_S: f64 = 0.015;
/// A lens that is not quite as calibrated misplaces a point by this share of the turn between two images.
const TURN_SHARE: f64 = 0.03;

/// The twin of `Past` in `kernels/evidence.cl`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Past {
    camera: DeviceCamera,
    camera_from_world: DevicePose,
    first: i32,
    angle: f32,
}

struct Held {
    stamp_s: f64,
    pose: Pose,
    turn_rate: Vector3<f64>,
    past: Past,
}

/// The twin of `Pasts`. One that is all zeros has no pixels.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Pasts([Past; COMPARED_AGES.len()]);
device_struct!(Pasts, "Pasts");

pub struct History {
    /// The images, one after the other.
    pub depths_m: Buffer<f32>,
    /// The newest comes first.
    held: VecDeque<Held>,
    /// The time and the pose of the last frame, whether or not it was added.
    last: Option<(f64, Pose)>,
    /// How the camera was turning then, about its own axes, in radians a second.
    turn_rate: Vector3<f64>,
    next_slot: usize,
    remember_depth: Kernel,
    gpu: Gpu,
}

impl History {
    pub fn new(gpu: &Gpu, program: &Program) -> Result<Self> {
        Ok(Self {
            depths_m: Buffer::undefined(gpu, 0)?,
            held: VecDeque::new(),
            last: None,
            turn_rate: Vector3::zeros(),
            next_slot: 0,
            remember_depth: program.kernel("remember_depth")?,
            gpu: gpu.clone(),
        })
    }

    pub fn clear(&mut self) {
        self.held.clear();
        self.last = None;
        self.turn_rate = Vector3::zeros();
    }

    /// Notes the pose of every frame.
    pub fn follow(&mut self, pose: &Pose, stamp_s: f64) {
        if let Some((last_s, last)) = self.last.replace((stamp_s, *pose))
            && stamp_s > last_s
        {
            self.turn_rate = last.inv_mul(pose).rotation.scaled_axis() / (stamp_s - last_s);
        }
    }

    /// Adds the pixels of a frame at `pose` that `sampling` picks.
    pub fn add(&mut self, frame: &Prepared, sampling: &Sampling, pose: &Pose, stamp_s: f64) -> Result<()> {
        if self.depths_m.len() != SLOTS * sampling.count {
            self.depths_m = Buffer::undefined(&self.gpu, SLOTS * sampling.count)?;
            self.held.clear();
        }
        let first = (self.next_slot * sampling.count) as i32;
        self.next_slot = (self.next_slot + 1) % SLOTS;
        self.remember_depth.run(
            sampling.count,
            &[&frame.shades, &frame.samples, &sampling.on_device, &first, &self.depths_m],
        )?;
        let [width, height] = frame.camera.size().map(|side| side.div_ceil(sampling.spacing));
        let camera = Intrinsics { width, height, ..frame.camera.shrunk(sampling.spacing) };
        let past =
            Past { camera: (&camera).into(), camera_from_world: (&pose.inverse()).into(), first, angle: 0.0 };
        self.held.push_front(Held { stamp_s, pose: *pose, turn_rate: self.turn_rate, past });
        self.held.truncate(SLOTS);
        self.held.retain(|held| (stamp_s - held.stamp_s).abs() <= MAX_AGE_S);
        Ok(())
    }

    /// The images to compare a frame at `pose` with. The oldest stands in for the first that is missing.
    pub fn compared(&self, pose: &Pose) -> Pasts {
        let mut pasts = Pasts::zeroed();
        for (past, age) in pasts.0.iter_mut().zip(COMPARED_AGES) {
            if let Some(held) = self.held.get(age).or(self.held.back()) {
                let by_shutter = HALF_READOUT_S * (self.turn_rate - held.turn_rate).norm();
                let by_lens = TURN_SHARE * held.pose.rotation.angle_to(&pose.rotation);
                *past = Past { angle: (LEAST_ANGLE + by_shutter + by_lens) as f32, ..held.past };
            }
            if age + 1 >= self.held.len() {
                break;
            }
        }
        pasts
    }
}
