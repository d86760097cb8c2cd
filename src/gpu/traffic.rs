//! What passes between the host and a device, and the least time that it can take.

use std::time::Instant;

use super::{Buffer, Gpu};
use crate::Result;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Traffic {
    pub launches: u64,
    /// Times that the host waited for a result.
    pub reads: u64,
    /// Uploaded and read back.
    pub bytes: u64,
}

impl Traffic {
    pub fn add_since(&mut self, before: Self, now: Self) {
        self.launches += now.launches - before.launches;
        self.reads += now.reads - before.reads;
        self.bytes += now.bytes - before.bytes;
    }
}

/// A device's costs in milliseconds, with kernels that do nothing.
pub struct Floor {
    pub launch_ms: f64,
    pub read_ms: f64,
    pub megabyte_ms: f64,
}

const REPEATS: usize = 100;

impl Floor {
    pub fn measure(gpu: &Gpu) -> Result<Self> {
        let idle = gpu.build(&["kernel void idle(global int *words) {}"], &[])?.kernel("idle")?;
        let (buffer, megabyte) = (Buffer::<u8>::zeroed(gpu, 1_000_000)?, vec![1; 1_000_000]);
        let least_ms = |work: &dyn Fn() -> Result<()>| {
            (0..5).try_fold(f64::MAX, |least_ms, _| {
                let started = Instant::now();
                (0..REPEATS).try_for_each(|_| work()).and_then(|()| gpu.finish())?;
                Ok::<_, crate::Error>(least_ms.min(started.elapsed().as_secs_f64() * 1e3 / REPEATS as f64))
            })
        };
        let launch_ms = least_ms(&|| idle.run(1, &[&buffer]))?;
        let both_ms = least_ms(&|| idle.run(1, &[&buffer]).and_then(|()| buffer.read_into(&mut [0; 4])))?;
        Ok(Self {
            launch_ms,
            read_ms: (both_ms - launch_ms).max(0.0),
            megabyte_ms: least_ms(&|| buffer.write(&megabyte))?,
        })
    }

    pub fn least_ms(&self, Traffic { launches, reads, bytes }: Traffic) -> f64 {
        launches as f64 * self.launch_ms + reads as f64 * self.read_ms + bytes as f64 / 1e6 * self.megabyte_ms
    }
}
