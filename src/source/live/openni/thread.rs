//! The one thread that calls OpenNI, which lasts as long as the program.
//!
//! When a new thread calls it, OpenNI probes each thread that has called before, and crashes on one that has ended.

use std::sync::OnceLock;

use crossbeam_channel::{Sender, bounded};

use crate::threads::guarded;
use crate::{Error, Result};

type Job = Box<dyn FnOnce() + Send>;

/// Does `work` on that thread, and waits for its result. The work must not call this again.
pub fn run<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    static JOBS: OnceLock<Sender<Job>> = OnceLock::new();
    let jobs = JOBS.get_or_init(|| {
        let (jobs, waiting) = bounded::<Job>(0);
        // If the thread cannot start, its end of the channel closes, and each call fails below.
        let _ = std::thread::Builder::new().name("openni".into()).spawn(move || {
            for job in waiting {
                job();
            }
        });
        jobs
    });
    let (done, result) = bounded(1);
    let _ = jobs.send(Box::new(move || _ = done.send(guarded("OpenNI thread", work))));
    result.recv().map_err(|_| Error::Thread("cannot start the OpenNI thread".into()))?
}
