//! Starting threads, and turning a panic on one into a message.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{Builder, JoinHandle};

use crossbeam_channel::{Receiver, bounded};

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

    pub fn is_finished(&self) -> bool {
        self.0.as_ref().is_none_or(JoinHandle::is_finished)
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // A panic was reported where it happened, through `guarded`.
        let _ = self.0.take().map(JoinHandle::join);
    }
}

/// Threads worth starting beside the scanner's.
pub fn spare_cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from).saturating_sub(1).clamp(1, 12)
}

/// The results of a function of 0, 1, 2 and so on, worked out a little ahead on several threads.
pub struct InOrder<T> {
    /// Thread `k` of `n` takes every `n`-th index, so reading them in turn restores the order.
    threads: Vec<(Receiver<Result<T>>, Worker)>,
    next: usize,
}

impl<T: Send + 'static> InOrder<T> {
    pub fn start(
        name: &'static str,
        count: usize,
        threads: usize,
        work: impl Fn(usize) -> Result<T> + Send + Sync + 'static,
    ) -> Result<Self> {
        let work = Arc::new(work);
        let start = |first: usize| {
            let (work, (sender, receiver)) = (work.clone(), bounded(1));
            let each = move |index| sender.send(guarded(name, || work(index))).ok();
            Ok((
                receiver,
                Worker::spawn(name, move || _ = (first..count).step_by(threads).try_for_each(each))?,
            ))
        };
        Ok(Self { threads: (0..threads).map(start).collect::<Result<_>>()?, next: 0 })
    }
}

impl<T> Iterator for InOrder<T> {
    type Item = Result<T>;

    fn next(&mut self) -> Option<Result<T>> {
        let result = self.threads[self.next.checked_rem(self.threads.len())?].0.recv().ok()?;
        self.next += 1;
        Some(result)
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
