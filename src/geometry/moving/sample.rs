//! A sample of a depth image, with what is known of its place.

use bytemuck::{Pod, Zeroable};

#[derive(Clone, Copy)]
pub enum Label {
    /// The sample is on the model, or has no depth.
    Known = 0,
    /// The sample is off the model.
    New = 1,
    /// The sample is off the model, in space that is trusted to be empty.
    Free = 2,
    /// An image of the last moments saw through the sample's place. It may be on the model.
    Arrived = 3,
}

/// The bits of a depth in metres, with a [`Label`] in the lowest two.
#[repr(transparent)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Sample(u32);

impl Sample {
    pub fn new(depth_m: f32, label: Label) -> Self {
        Self(depth_m.to_bits() & !3 | label as u32)
    }

    pub fn depth_m(self) -> f32 {
        f32::from_bits(self.0)
    }

    pub fn is(self, label: Label) -> bool {
        self.0 & 3 == label as u32
    }
}
