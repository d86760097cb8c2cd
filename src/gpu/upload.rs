//! Sending images to a graphics card through pinned memory, without waiting for them to arrive.

use std::sync::Arc;

use bytemuck::Pod;

use super::pinned::Pinned;
use super::{Buffer, Gpu};
use crate::Result;
use crate::geometry::Frame;

impl Gpu {
    /// Copies a frame's images to where an [`Uploader`] will find them, if this device has memory of its own.
    pub fn pin(&self, frame: &Frame) -> Result<()> {
        if !self.device.is_discrete {
            return Ok(());
        }
        let Self { pins, context, queue, .. } = self;
        pins.add(Arc::downgrade(&frame.depth) as _, frame.depth.bytes(), context, queue)?;
        if let Some(colour) = &frame.colour {
            pins.add(Arc::downgrade(colour) as _, colour.image.pixels.as_flattened(), context, queue)?;
        }
        Ok(())
    }
}

#[derive(Default)]
pub struct Uploader {
    /// This holds the last image that had not been pinned beforehand.
    own: Option<Pinned>,
}

impl Uploader {
    /// Overwrites the first bytes of `target`.
    pub fn write<T: Pod>(&mut self, target: &Buffer<T>, bytes: &[u8]) -> Result<()> {
        let gpu = &target.gpu;
        if !gpu.device.is_discrete || bytes.is_empty() {
            return target.write(bytemuck::cast_slice(bytes));
        }
        gpu.count_write(bytes.len());
        if !gpu.pins.upload(bytes, &gpu.queue, &target.memory)? {
            let copy = Pinned::copy_of(bytes, self.own.take(), &gpu.context, &gpu.queue)?;
            self.own.insert(copy).upload(&gpu.queue, &target.memory)?;
        }
        gpu.flush()
    }
}
