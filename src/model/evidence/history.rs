//! Small depth images of the last moments. What one of them saw clean through has moved there since, however
//! slowly, and whether or not it has been fused on the way.

use std::collections::VecDeque;

use bytemuck::{Pod, Zeroable};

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

/// The twin of `Past` in `kernels/evidence.cl`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Past {
    camera: DeviceCamera,
    camera_from_world: DevicePose,
    first: i32,
}

/// The twin of `Pasts`. One that is all zeros has no pixels.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Pasts([Past; COMPARED_AGES.len()]);
device_struct!(Pasts, "Pasts");

pub struct History {
    /// The images, one after the other.
    pub depths_m: Buffer<f32>,
    /// Each image's time and place, the newest first.
    held: VecDeque<(f64, Past)>,
    next_slot: usize,
    remember_depth: Kernel,
    gpu: Gpu,
}

impl History {
    pub fn new(gpu: &Gpu, program: &Program) -> Result<Self> {
        Ok(Self {
            depths_m: Buffer::undefined(gpu, 0)?,
            held: VecDeque::new(),
            next_slot: 0,
            remember_depth: program.kernel("remember_depth")?,
            gpu: gpu.clone(),
        })
    }

    pub fn clear(&mut self) {
        self.held.clear();
    }

    /// Adds the pixels of a frame at `pose` that `sampling` picks.
    pub fn add(&mut self, frame: &Prepared, sampling: &Sampling, pose: &Pose, stamp_s: f64) -> Result<()> {
        if self.depths_m.len() != SLOTS * sampling.count {
            self.depths_m = Buffer::undefined(&self.gpu, SLOTS * sampling.count)?;
            self.clear();
        }
        let first = (self.next_slot * sampling.count) as i32;
        self.next_slot = (self.next_slot + 1) % SLOTS;
        self.remember_depth.run(
            sampling.count,
            &[&frame.shades, &frame.samples, &sampling.on_device, &first, &self.depths_m],
        )?;
        let [width, height] = frame.camera.size().map(|side| side.div_ceil(sampling.spacing));
        let camera = Intrinsics { width, height, ..frame.camera.shrunk(sampling.spacing) };
        let past = Past { camera: (&camera).into(), camera_from_world: (&pose.inverse()).into(), first };
        self.held.push_front((stamp_s, past));
        self.held.truncate(SLOTS);
        self.held.retain(|(then_s, _)| (stamp_s - then_s).abs() <= MAX_AGE_S);
        Ok(())
    }

    /// The images to compare a frame with. The oldest stands in for the first that is missing.
    pub fn compared(&self) -> Pasts {
        let mut pasts = Pasts::zeroed();
        for (past, age) in pasts.0.iter_mut().zip(COMPARED_AGES) {
            if let Some((_, held)) = self.held.get(age).or(self.held.back()) {
                *past = *held;
            }
            if age + 1 >= self.held.len() {
                break;
            }
        }
        pasts
    }
}
