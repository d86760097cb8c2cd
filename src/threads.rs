//! Starting threads, and turning a panic on one into a message.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{Builder, JoinHandle};

use crate::{Error, Result};

/// A thread that is joined when dropped. Declare it after the channels whose closing ends it.
pub struct Worker(Option<JoinHandle<()>>);

impl Worker {
    pub fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> Result<Self> {
        let handle = Builder::new().name(name.into()).spawn(work);
        Ok(Self(Some(
            handle.map_err(|error| Error::Thread(format!("cannot start the {name} thread: {error}")))?,
        )))
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // A panic was reported where it happened, through `guarded`.
        let _ = self.0.take().map(JoinHandle::join);
    }
}

/// Locks, even after a panic: no lock here guards anything that a panic could leave half changed.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs `work`, reporting a panic in it, or in a driver's bindings or a decoder under it, as an error.
pub fn guarded<T>(name: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text =
            panic.downcast_ref::<&str>().copied().or(panic.downcast_ref::<String>().map(String::as_str));
        Err(Error::Thread(format!("the {name} stopped on a bug: {}", text.unwrap_or("no details"))))
    })
}
