//! Sending an image to a graphics card each frame, through pinned memory, without waiting for it to arrive.
#![expect(unsafe_code, reason = "mapped memory is a raw pointer")]

use bytemuck::Pod;
use ocl::core::{self as cl, CommandQueue, Event, MapFlags, Mem, MemFlags, MemMap};

use super::buffer::NO_WAIT;
use super::{Buffer, Gpu};
use crate::Result;
use crate::threads::locked;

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
        // SAFETY: no host memory is handed over, the map blocks, and it lasts until `drop`.
        let (mapped, memory) = unsafe {
            let memory = cl::create_buffer::<_, u8>(&gpu.context, MemFlags::ALLOC_HOST_PTR, len, None)?;
            (
                cl::enqueue_map_buffer(
                    &gpu.queue,
                    &memory,
                    true,
                    MapFlags::WRITE,
                    0,
                    len,
                    NO_WAIT,
                    None::<&mut Event>,
                )?,
                memory,
            )
        };
        Ok(Self { queue: gpu.queue.clone(), memory, mapped, len, in_flight: None })
    }

    fn wait(&mut self) {
        // A write that failed has ended too.
        self.in_flight.take().iter().for_each(|write| _ = cl::wait_for_event(write));
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        self.wait();
        let _ = cl::enqueue_unmap_mem_object(
            &self.queue,
            &self.memory,
            &self.mapped,
            NO_WAIT,
            None::<&mut Event>,
        );
    }
}

#[derive(Default)]
pub struct Uploader(Option<Pinned>);

impl Uploader {
    /// Overwrites the first bytes of `target`.
    pub fn write<T: Pod>(&mut self, target: &Buffer<T>, bytes: &[u8]) -> Result<()> {
        let gpu = &target.gpu;
        if !gpu.device.is_discrete || bytes.is_empty() {
            return target.write(bytemuck::cast_slice(bytes));
        }
        let mut pinned = self
            .0
            .take()
            .filter(|pinned| pinned.len >= bytes.len())
            .map_or_else(|| Pinned::new(gpu, bytes.len()), Ok)?;
        pinned.wait();
        let mut write = Event::null();
        locked(&gpu.traffic).bytes += bytes.len() as u64;
        // SAFETY: the map is long enough and nothing else uses it, since the last write has ended. It is neither
        // changed nor unmapped until this one has.
        unsafe {
            let staged = pinned.mapped.as_slice_mut(bytes.len());
            staged.copy_from_slice(bytes);
            cl::enqueue_write_buffer(
                &gpu.queue,
                &target.memory,
                false,
                0,
                staged,
                NO_WAIT,
                Some(&mut write),
            )?;
        }
        self.0.insert(pinned).in_flight = Some(write);
        gpu.flush()
    }
}
