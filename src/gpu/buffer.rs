//! Typed arrays in device memory.
#![expect(unsafe_code, reason = "OpenCL transfers take raw memory")]

use std::marker::PhantomData;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use bytemuck::Pod;
use ocl_core::{self as cl, Mem, MemFlags};

use super::queue::{NO_EVENT, NO_WAIT_LIST};
use super::{Argument, Gpu, Kernel, Program, Value};
use crate::threads::locked;
use crate::{Error, Result};

/// A transfer that is given this returns only when it has ended.
const BLOCKING: bool = true;

/// An array on the device, which may be empty. OpenCL checks the range of every transfer.
/// A clone is another handle to the same memory.
#[derive(Clone)]
pub struct Buffer<T> {
    pub(super) memory: Arc<Mem>,
    pub(super) gpu: Arc<Gpu>,
    len: usize,
    element: PhantomData<T>,
    /// This is made by the first `fill`.
    filler: Arc<Mutex<Option<Kernel>>>,
}

impl<T: Pod> Buffer<T> {
    /// Makes a buffer whose contents are undefined until they are written. A CPU device commits no memory for it
    /// until then.
    pub fn undefined(gpu: &Gpu, len: usize) -> Result<Self> {
        // OpenCL has no empty buffer, and `fill` works in words.
        let bytes = (len * size_of::<T>()).max(1).next_multiple_of(4);
        if bytes as u64 > gpu.device.max_allocation_bytes {
            return Err(Error::Device(format!(
                "{} cannot allocate {} MiB at once. Use smaller images, or another --device",
                gpu.device.name,
                bytes >> 20
            )));
        }
        // SAFETY: no host memory is handed over.
        let memory = gpu.call(|| unsafe {
            cl::create_buffer::<_, u8>(&gpu.context, MemFlags::READ_WRITE, bytes, None)
        })?;
        Ok(Self {
            memory: Arc::new(memory),
            gpu: Arc::new(gpu.clone()),
            len,
            element: PhantomData,
            filler: Arc::default(),
        })
    }

    pub fn zeroed(gpu: &Gpu, len: usize) -> Result<Self> {
        let buffer = Self::undefined(gpu, len)?;
        buffer.fill(0)?;
        Ok(buffer)
    }

    pub fn from_slice(gpu: &Gpu, values: &[T]) -> Result<Self> {
        let buffer = Self::undefined(gpu, values.len())?;
        buffer.write(values)?;
        Ok(buffer)
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// Makes the buffer at least `len` long. If it has to grow, its contents become undefined.
    pub fn make_room(&mut self, len: usize) -> Result<()> {
        if len > self.len {
            *self = Self::undefined(&self.gpu, len.max(self.len + self.len / 4))?;
        }
        Ok(())
    }

    /// Overwrites the first elements, growing the buffer if it must.
    pub fn replace(&mut self, values: &[T]) -> Result<()> {
        self.make_room(values.len())?;
        self.write(values)
    }

    /// Sets every 32-bit word.
    pub fn fill(&self, word: u32) -> Result<()> {
        self.fill_words(0..(self.len * size_of::<T>()).div_ceil(4).max(1), word)
    }

    /// Sets some of them, which must be in the buffer.
    pub fn fill_words(&self, words: Range<usize>, word: u32) -> Result<()> {
        let mut filler = locked(&self.filler);
        let kernel = match &mut *filler {
            Some(kernel) => kernel,
            none => {
                let program = Program::build(&self.gpu, &[include_str!("../../kernels/fill.cl")], &[])?;
                none.insert(program.kernel("fill")?)
            }
        };
        kernel
            .run_lanes(words.len(), &[self, &(words.start as i32), &(words.end as i32), &word.cast_signed()])
    }

    /// Overwrites the first elements.
    pub fn write(&self, values: &[T]) -> Result<()> {
        self.write_at(0, values)
    }

    /// Overwrites the elements from index `first` on.
    pub fn write_at(&self, first: usize, values: &[T]) -> Result<()> {
        let bytes: &[u8] = bytemuck::cast_slice(values);
        if bytes.is_empty() {
            return Ok(());
        }
        self.gpu.count_write(bytes.len());
        let queue = &self.gpu.queue;
        let offset = first * size_of::<T>();
        // SAFETY: the call blocks, so `bytes` outlives its use.
        self.gpu.call(|| unsafe {
            cl::enqueue_write_buffer(queue, &*self.memory, BLOCKING, offset, bytes, NO_WAIT_LIST, NO_EVENT)
        })?;
        Ok(())
    }

    /// Waits for the queue, and reads the first elements.
    pub fn read_into(&self, values: &mut [T]) -> Result<()> {
        self.read_at(0, values)
    }

    /// Waits for the queue, and reads the elements from index `first` on.
    pub fn read_at(&self, first: usize, values: &mut [T]) -> Result<()> {
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(values);
        if bytes.is_empty() {
            return Ok(());
        }
        self.gpu.count_read(bytes.len());
        let queue = &self.gpu.queue;
        let offset = first * size_of::<T>();
        // SAFETY: the call blocks, so `bytes` outlives its use; any bit pattern is a `T`.
        self.gpu.wait(|| unsafe {
            cl::enqueue_read_buffer(queue, &*self.memory, BLOCKING, offset, bytes, NO_WAIT_LIST, NO_EVENT)
        })?;
        Ok(())
    }

    /// Waits for the queue, and returns the first `count` elements.
    pub fn read(&self, count: usize) -> Result<Vec<T>> {
        let mut values = vec![T::zeroed(); count];
        self.read_into(&mut values)?;
        Ok(values)
    }

    /// Returns a buffer of `len` elements that starts with the first `kept` of this one. The rest is undefined.
    pub fn grown(&self, gpu: &Gpu, kept: usize, len: usize) -> Result<Self> {
        let grown = Self::undefined(gpu, len)?;
        grown.copy_from(self, kept)?;
        Ok(grown)
    }

    /// Overwrites the first `count` elements with those of `other`, in this buffer's queue.
    pub fn copy_from(&self, other: &Self, count: usize) -> Result<()> {
        if count > 0 {
            cl::enqueue_copy_buffer::<u8, _, _, _>(
                &self.gpu.queue,
                &*other.memory,
                &*self.memory,
                0,
                0,
                count * size_of::<T>(),
                NO_WAIT_LIST,
                NO_EVENT,
            )?;
        }
        Ok(())
    }
}

impl<T: Pod> Argument for Buffer<T> {
    fn suits(&self, declared: &str) -> bool {
        declared.ends_with('*')
    }

    fn value(&self) -> Value<'_> {
        Value::Memory(&self.memory)
    }
}
