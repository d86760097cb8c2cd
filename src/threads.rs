//! Starting threads, and turning a panic on one into a message.

mod priority;

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{Builder, JoinHandle};

use crossbeam_channel::{Receiver, bounded};

use crate::{Error, Result};

/// A thread that is joined when dropped. Declare it after the channels whose closing ends it.
pub struct Worker(Option<JoinHandle<()>>);

impl Worker {
    pub fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> Result<Self> {
        let handle = Builder::new()
            .name(name.into())
            .spawn(work)
            .map_err(|error| Error::Thread(format!("cannot start the {name} thread: {error}")))?;
        Ok(Self(Some(handle)))
    }

    /// Starts a thread that works beside the scanner, and must not delay it.
    pub fn spawn_helper(name: &str, work: impl FnOnce() + Send + 'static) -> Result<Self> {
        Self::spawn(name, || {
            priority::give_way();
            work();
        })
    }

    pub fn is_finished(&self) -> bool {
        self.0.as_ref().is_none_or(JoinHandle::is_finished)
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        if let Some(handle) = self.0.take() {
            // A panic was reported where it happened, through `guarded`.
            let _ = handle.join();
        }
    }
}

/// Starts a thread that is never waited for.
pub fn detached(name: &str, work: impl FnOnce() + Send + 'static) -> Result<()> {
    Worker::spawn(name, work)?.0.take();
    Ok(())
}

/// How many threads are worth starting beside the scanner's.
pub fn spare_cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from).saturating_sub(1).clamp(1, 12)
}

/// The results of a function of 0, 1, 2 and so on, worked out a little ahead on several threads.
pub struct InOrder<T> {
    /// Thread `k` of `n` takes every `n`-th index, so reading them in turn restores the order.
    producers: Vec<Producer<T>>,
    next: usize,
}

/// The channel is declared first, so that its closing ends the thread before that is joined.
struct Producer<T> {
    results: Receiver<Result<T>>,
    _worker: Worker,
}

impl<T: Send + 'static> InOrder<T> {
    /// Starts on the indices below `count`. A panic in `work` becomes the result for its index.
    pub fn start(
        name: &'static str,
        count: usize,
        threads: usize,
        work: impl Fn(usize) -> Result<T> + Send + Sync + 'static,
    ) -> Result<Self> {
        let work = Arc::new(work);
        let mut producers = Vec::with_capacity(threads);
        for first in 0..threads {
            let work = work.clone();
            let (sender, results) = bounded(1);
            let worker = Worker::spawn_helper(name, move || {
                for index in (first..count).step_by(threads) {
                    if sender.send(guarded(name, || work(index))).is_err() {
                        break;
                    }
                }
            })?;
            producers.push(Producer { results, _worker: worker });
        }
        Ok(Self { producers, next: 0 })
    }
}

impl<T> Iterator for InOrder<T> {
    type Item = Result<T>;

    fn next(&mut self) -> Option<Result<T>> {
        let turn = self.next.checked_rem(self.producers.len())?;
        let result = self.producers[turn].results.recv().ok()?;
        self.next += 1;
        Some(result)
    }
}

/// The results of `work` for the indices below `count`, in their order, worked out on every core.
pub fn on_all_cores<T: Send>(count: usize, work: impl Fn(usize) -> Result<T> + Sync) -> Result<Vec<T>> {
    let next = AtomicUsize::new(0);
    let results = Mutex::new(Vec::with_capacity(count));
    let take_turns = || {
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            if index >= count {
                break;
            }
            let result = guarded("worker", || work(index));
            locked(&results).push((index, result));
        }
    };
    std::thread::scope(|scope| {
        for _ in 0..spare_cores().min(count.saturating_sub(1)) {
            // If a thread cannot be started, the others do its share.
            let _ = Builder::new().name("worker".into()).spawn_scoped(scope, take_turns);
        }
        take_turns();
    });
    let mut results = results.into_inner().unwrap_or_else(PoisonError::into_inner);
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}

/// The results of two pieces of work. The first is done by another thread meanwhile, if one can be started.
pub fn side_by_side<A: Send, B>(
    first: impl Fn() -> Result<A> + Sync,
    second: impl FnOnce() -> Result<B>,
) -> Result<(A, B)> {
    std::thread::scope(|scope| {
        let thread = Builder::new().name("worker".into()).spawn_scoped(scope, &first);
        let second = second();
        let first = match thread {
            Ok(thread) => thread.join().unwrap_or_else(|panic| resume_unwind(panic)),
            Err(_) => first(),
        };
        Ok((first?, second?))
    })
}

/// Locks, even after a panic: no lock here guards anything that a panic could leave half changed.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs `work`, reporting a panic in it, or in a driver's bindings or a decoder under it, as an error.
pub fn guarded<T>(name: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        Err(Error::Thread(format!("the {name} stopped on a bug: {}", panic_message(panic.as_ref()))))
    })
}

fn panic_message(panic: &(dyn Any + Send)) -> &str {
    if let Some(text) = panic.downcast_ref::<&str>() {
        text
    } else if let Some(text) = panic.downcast_ref::<String>() {
        text
    } else {
        "no details"
    }
}

#[cfg(test)]
mod tests;
