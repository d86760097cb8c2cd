//! Host memory that a graphics card can read by itself.
#![expect(unsafe_code, reason = "mapped memory is a raw pointer")]

use ocl_core::{self as cl, CommandQueue, Context, Event, MapFlags, Mem, MemFlags, MemMap};

use crate::Result;
use crate::watchdog::{Call, watched};

pub struct Pinned {
    queue: CommandQueue,
    memory: Mem,
    mapped: MemMap<u8>,
    capacity: usize,
    len: usize,
    /// The last upload, which reads `mapped` until it ends.
    in_flight: Option<Event>,
}

impl Pinned {
    /// A copy of `bytes`, which must not be empty. It takes the memory of `old`, if that is large enough.
    pub fn copy_of(bytes: &[u8], old: Option<Self>, context: &Context, queue: &CommandQueue) -> Result<Self> {
        let mut pinned = match old.filter(|old| old.capacity >= bytes.len()) {
            Some(old) => old,
            None => Self::new(context, queue, bytes.len().next_power_of_two())?,
        };
        pinned.wait();
        pinned.len = bytes.len();
        // SAFETY: the map is long enough, and nothing else uses it, since the last upload has ended.
        unsafe { pinned.mapped.as_slice_mut(bytes.len()) }.copy_from_slice(bytes);
        Ok(pinned)
    }

    fn new(context: &Context, queue: &CommandQueue, capacity: usize) -> Result<Self> {
        // SAFETY: no host memory is handed over.
        let memory =
            unsafe { cl::create_buffer::<_, u8>(context, MemFlags::ALLOC_HOST_PTR, capacity, None) }?;
        let is_blocking = true;
        // SAFETY: the call blocks, and the map lasts until `drop`.
        let mapped = watched(Call::Compiler, || unsafe {
            let no_event = None::<&mut Event>;
            cl::enqueue_map_buffer(
                queue,
                &memory,
                is_blocking,
                MapFlags::WRITE,
                0,
                capacity,
                None::<&Event>,
                no_event,
            )
        })?;
        Ok(Self { queue: queue.clone(), memory, mapped, capacity, len: 0, in_flight: None })
    }

    /// Starts to overwrite the first bytes of `target`.
    pub fn upload(&mut self, queue: &CommandQueue, target: &Mem) -> Result<()> {
        self.wait();
        let is_blocking = false;
        let mut upload = Event::null();
        // SAFETY: `len` bytes of the map are filled. They are neither changed nor unmapped until the upload has ended.
        unsafe {
            let bytes = self.mapped.as_slice(self.len);
            cl::enqueue_write_buffer(
                queue,
                target,
                is_blocking,
                0,
                bytes,
                None::<&Event>,
                Some(&mut upload),
            )?;
        }
        self.in_flight = Some(upload);
        Ok(())
    }

    fn wait(&mut self) {
        if let Some(upload) = self.in_flight.take() {
            // An upload that failed has ended too.
            let _ = watched(Call::Device, || cl::wait_for_event(&upload));
        }
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        self.wait();
        let no_event = None::<&mut Event>;
        let _ =
            cl::enqueue_unmap_mem_object(&self.queue, &self.memory, &self.mapped, None::<&Event>, no_event);
    }
}
