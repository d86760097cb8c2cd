//! Sending an image to a graphics card each frame, through pinned memory, without waiting for it to arrive.
#![expect(unsafe_code, reason = "mapped memory is a raw pointer")]

use bytemuck::Pod;
use ocl_core::{self as cl, CommandQueue, Event, MapFlags, Mem, MemFlags, MemMap};

use super::buffer::BLOCKING;
use super::queue::{NO_EVENT, NO_WAIT_LIST};
use super::{Buffer, Gpu};
use crate::Result;
use crate::watchdog::{Call, watched};

/// Host memory that the card can read by itself.
struct Pinned {
    queue: CommandQueue,
    memory: Mem,
    mapped: MemMap<u8>,
    len: usize,
    /// The last write, which reads `mapped` until it ends.
    in_flight: Option<Event>,
}

impl Pinned {
    fn new(gpu: &Gpu, len: usize) -> Result<Self> {
        let queue = gpu.queue.clone();
        // SAFETY: no host memory is handed over.
        let memory =
            unsafe { cl::create_buffer::<_, u8>(&gpu.context, MemFlags::ALLOC_HOST_PTR, len, None) }?;
        // SAFETY: the call blocks, and the map lasts until `drop`.
        let mapped = gpu.call(|| unsafe {
            cl::enqueue_map_buffer(&queue, &memory, BLOCKING, MapFlags::WRITE, 0, len, NO_WAIT_LIST, NO_EVENT)
        })?;
        Ok(Self { queue, memory, mapped, len, in_flight: None })
    }

    fn wait(&mut self) {
        if let Some(write) = self.in_flight.take() {
            // A write that failed has ended too.
            let _ = watched(Call::Device, || cl::wait_for_event(&write));
        }
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        self.wait();
        let _ = cl::enqueue_unmap_mem_object(&self.queue, &self.memory, &self.mapped, NO_WAIT_LIST, NO_EVENT);
    }
}

#[derive(Default)]
pub struct Uploader {
    pinned: Option<Pinned>,
}

impl Uploader {
    /// Overwrites the first bytes of `target`.
    pub fn write<T: Pod>(&mut self, target: &Buffer<T>, bytes: &[u8]) -> Result<()> {
        let gpu = &target.gpu;
        if !gpu.device.is_discrete || bytes.is_empty() {
            return target.write(bytemuck::cast_slice(bytes));
        }
        let large_enough = self.pinned.take().filter(|pinned| pinned.len >= bytes.len());
        let mut pinned = match large_enough {
            Some(pinned) => pinned,
            None => Pinned::new(gpu, bytes.len())?,
        };
        pinned.wait();
        gpu.count_write(bytes.len());
        let mut write = Event::null();
        // SAFETY: the map is long enough and nothing else uses it, since the last write has ended. It is neither
        // changed nor unmapped until this one has.
        unsafe {
            let staged = pinned.mapped.as_slice_mut(bytes.len());
            staged.copy_from_slice(bytes);
            cl::enqueue_write_buffer(
                &gpu.queue,
                &target.memory,
                !BLOCKING,
                0,
                staged,
                NO_WAIT_LIST,
                Some(&mut write),
            )?;
        }
        pinned.in_flight = Some(write);
        self.pinned = Some(pinned);
        gpu.flush()
    }
}
