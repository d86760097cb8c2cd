//! The least time that traffic with a device can take.

use std::time::Instant;

use super::{Buffer, Gpu, Program, Traffic};
use crate::Result;

/// A cost is the mean of `REPEATS` calls, in the fastest of `ROUNDS` rounds.
const REPEATS: usize = 100;
const ROUNDS: usize = 5;
const MEGABYTE: usize = 1_000_000;

/// A device's costs in milliseconds, measured with a kernel that does nothing.
pub struct Floor {
    pub launch_ms: f64,
    pub read_ms: f64,
    pub megabyte_ms: f64,
}

impl Floor {
    pub fn measure(gpu: &Gpu) -> Result<Self> {
        let idle = Program::build(gpu, &["kernel void idle(global int *words) {}"], &[])?.kernel("idle")?;
        let buffer = Buffer::<u8>::zeroed(gpu, MEGABYTE)?;
        let megabyte = vec![1; MEGABYTE];
        let launch_ms = cost_ms(gpu, || idle.run(1, &[&buffer]))?;
        let launch_and_read_ms = cost_ms(gpu, || {
            idle.run(1, &[&buffer])?;
            buffer.read_into(&mut [0; 4])
        })?;
        let megabyte_ms = cost_ms(gpu, || buffer.write(&megabyte))?;
        Ok(Self { launch_ms, read_ms: (launch_and_read_ms - launch_ms).max(0.0), megabyte_ms })
    }

    pub fn least_ms(&self, Traffic { launches, reads, bytes }: Traffic) -> f64 {
        let megabytes = bytes as f64 / MEGABYTE as f64;
        launches as f64 * self.launch_ms + reads as f64 * self.read_ms + megabytes * self.megabyte_ms
    }
}

fn cost_ms(gpu: &Gpu, work: impl Fn() -> Result<()>) -> Result<f64> {
    let mut least_ms = f64::MAX;
    for _ in 0..ROUNDS {
        let started = Instant::now();
        for _ in 0..REPEATS {
            work()?;
        }
        gpu.finish()?;
        least_ms = least_ms.min(started.elapsed().as_secs_f64() * 1e3 / REPEATS as f64);
    }
    Ok(least_ms)
}
