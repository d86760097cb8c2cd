//! Noticing a call into a driver that does not return. Nothing can end such a call but the end of the process.

#[cfg(test)]
mod tests;

use std::sync::Mutex;
use std::time::{Duration, Instant};

use crate::threads::locked;

static CALLS: Calls = Calls(Mutex::new(Vec::new()));

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Call {
    Device,
    /// A wait for a device that may be compiling. Every other wait for it can be held up behind this one.
    Compiler,
    Camera,
    /// Connecting to a camera, which may reset it.
    Connection,
}

impl Call {
    fn patience(self) -> Duration {
        Duration::from_secs(match self {
            Self::Device | Self::Camera => 7,
            Self::Connection => 30,
            Self::Compiler => 120,
        })
    }

    pub fn driver(self) -> &'static str {
        match self {
            Self::Device | Self::Compiler => "the OpenCL driver",
            Self::Camera | Self::Connection => "the camera's driver",
        }
    }
}

/// The calls that are under way, each with its start.
#[derive(Default)]
struct Calls(Mutex<Vec<(Call, Instant)>>);

/// Dropping it ends the call, so a panic in a driver's bindings does too.
struct UnderWay<'a> {
    calls: &'a Calls,
    entry: (Call, Instant),
}

impl Calls {
    fn begin(&self, call: Call) -> UnderWay<'_> {
        let entry = (call, Instant::now());
        locked(&self.0).push(entry);
        UnderWay { calls: self, entry }
    }

    fn overdue(&self, now: Instant) -> Option<Call> {
        let calls = locked(&self.0);
        let is_compiling = calls.iter().any(|(call, _)| *call == Call::Compiler);
        let is_overdue = |(call, started): &&(Call, Instant)| {
            let patience =
                if is_compiling && *call == Call::Device { Call::Compiler } else { *call }.patience();
            now.duration_since(*started) > patience
        };
        calls.iter().find(is_overdue).map(|(call, _)| *call)
    }
}

impl Drop for UnderWay<'_> {
    fn drop(&mut self) {
        let mut calls = locked(&self.calls.0);
        if let Some(index) = calls.iter().position(|entry| *entry == self.entry) {
            calls.swap_remove(index);
        }
    }
}

pub fn watched<T>(call: Call, work: impl FnOnce() -> T) -> T {
    let _under_way = CALLS.begin(call);
    work()
}

/// A call, on any thread, that has taken longer than such a call ever should.
pub fn overdue() -> Option<Call> {
    CALLS.overdue(Instant::now())
}
