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
    /// The last transfer, which reads `mapped` or `on_device` until it ends.
    in_flight: Option<Event>,
    /// This is made when the bytes are first sent ahead.
    on_device: Option<Mem>,
    /// `on_device` has the present bytes.
    is_sent: bool,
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
        pinned.is_sent = false;
        // SAFETY: the map is long enough, and nothing else uses it, since the last upload has ended.
        unsafe { pinned.mapped.as_slice_mut(bytes.len()) }.copy_from_slice(bytes);
        Ok(pinned)
    }

    fn buffer(context: &Context, flags: MemFlags, capacity: usize) -> Result<Mem> {
        // SAFETY: no host memory is handed over.
        Ok(unsafe { cl::create_buffer::<_, u8>(context, flags, capacity, None) }?)
    }

    fn new(context: &Context, queue: &CommandQueue, capacity: usize) -> Result<Self> {
        let memory = Self::buffer(context, MemFlags::ALLOC_HOST_PTR, capacity)?;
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
        Ok(Self {
            queue: queue.clone(),
            memory,
            mapped,
            capacity,
            len: 0,
            in_flight: None,
            on_device: None,
            is_sent: false,
        })
    }

    /// Uploads the bytes to memory of their own and waits for that, so that [`Self::upload`] only has to copy them
    /// within the device.
    pub fn send_ahead(&mut self, context: &Context, queue: &CommandQueue) -> Result<()> {
        let on_device = match self.on_device.take() {
            Some(memory) => memory,
            None => Self::buffer(context, MemFlags::READ_WRITE, self.capacity)?,
        };
        self.upload(queue, &on_device)?;
        if let Some(upload) = self.in_flight.take() {
            watched(Call::Device, || cl::wait_for_event(&upload))?;
        }
        self.on_device = Some(on_device);
        self.is_sent = true;
        Ok(())
    }

    /// Starts to overwrite the first bytes of `target`.
    pub fn upload(&mut self, queue: &CommandQueue, target: &Mem) -> Result<()> {
        self.wait();
        let mut upload = Event::null();
        if self.is_sent
            && let Some(sent) = &self.on_device
        {
            let after = None::<&Event>;
            cl::enqueue_copy_buffer::<u8, _, _, _>(
                queue,
                sent,
                target,
                0,
                0,
                self.len,
                after,
                Some(&mut upload),
            )?;
            self.in_flight = Some(upload);
            return Ok(());
        }
        let is_blocking = false;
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
