//! An open device and its command queue.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use ocl_core::{self as cl, CommandQueue, Context, ContextProperties, Event};

use super::WorkShape;
use super::compiler::Compiler;
use super::device::Device;
use super::pins::Pins;
use super::traffic::Traffic;
use crate::Result;
use crate::threads::locked;
use crate::watchdog::{Call, watched};

/// The queue is in order, so no command needs a list of events to wait for.
pub(super) const NO_WAIT_LIST: Option<&Event> = None;
/// A command that is given this makes no event to signal its end.
pub(super) const NO_EVENT: Option<&mut Event> = None;

/// A device with one in-order queue. Clones share the queue.
#[derive(Clone)]
pub struct Gpu {
    pub device: Device,
    pub shape: WorkShape,
    pub(super) context: Context,
    pub(super) queue: CommandQueue,
    traffic: Arc<Mutex<Traffic>>,
    /// A kernel has had its first launch since the last wait. Some drivers finish compiling it only then.
    may_compile: Arc<AtomicBool>,
    pub(super) compiler: Arc<Compiler>,
    pub(super) pins: Arc<Pins>,
    /// The kernel of this name does nothing.
    #[cfg(test)]
    pub broken_kernel: Option<String>,
}

impl Gpu {
    pub fn open(device: Device) -> Result<Self> {
        let properties = ContextProperties::new().platform(device.platform_id);
        let context =
            watched(Call::Compiler, || cl::create_context(Some(&properties), &[device.id], None, None))?;
        let queue = cl::create_command_queue(&context, device.id, None)?;
        let compiler = Arc::new(Compiler::new(&context, &device));
        Ok(Self {
            shape: WorkShape::of(&device),
            device,
            context,
            queue,
            traffic: Arc::default(),
            may_compile: Arc::default(),
            compiler,
            pins: Arc::default(),
            #[cfg(test)]
            broken_kernel: None,
        })
    }

    /// Returns the same context with a queue of its own, for another thread.
    pub fn sibling(&self) -> Result<Self> {
        let queue = cl::create_command_queue(&self.context, self.device.id, None)?;
        Ok(Self { queue, traffic: Arc::default(), may_compile: Arc::default(), ..self.clone() })
    }

    /// Returns the same context with a second queue for this thread. Its traffic counts as this queue's.
    pub fn side_queue(&self) -> Result<Self> {
        Ok(Self { traffic: self.traffic.clone(), ..self.sibling()? })
    }

    /// Makes sure that all that was launched starts.
    pub fn flush(&self) -> Result<()> {
        Ok(self.call(|| cl::flush(&self.queue))?)
    }

    /// Waits until all that was launched has run.
    pub fn finish(&self) -> Result<()> {
        Ok(self.wait(|| cl::finish(&self.queue))?)
    }

    pub(super) fn expect_compiling(&self) {
        self.may_compile.store(true, Ordering::Relaxed);
    }

    /// Makes a call into the driver, under the watchdog.
    pub(super) fn call<T>(&self, call: impl FnOnce() -> T) -> T {
        watched(if self.may_compile.load(Ordering::Relaxed) { Call::Compiler } else { Call::Device }, call)
    }

    /// Likewise, for a call that waits for the whole queue.
    pub(super) fn wait<T>(&self, call: impl FnOnce() -> T) -> T {
        let result = self.call(call);
        self.may_compile.store(false, Ordering::Relaxed);
        result
    }

    /// Returns what has passed through this queue so far.
    pub fn traffic(&self) -> Traffic {
        *locked(&self.traffic)
    }

    pub(super) fn count_launch(&self) {
        locked(&self.traffic).launches += 1;
    }

    pub(super) fn count_write(&self, bytes: usize) {
        locked(&self.traffic).bytes += bytes as u64;
    }

    pub(super) fn count_read(&self, bytes: usize) {
        let mut traffic = locked(&self.traffic);
        traffic.reads += 1;
        traffic.bytes += bytes as u64;
    }
}
