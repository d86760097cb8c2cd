//! Keeping the plan up to date on a thread of its own, while the viewer shows it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, bounded};

use super::snapshot::{FoundPlan, Mailbox};
use crate::progress::Progress;
use crate::scanner::planning::Sweeps;
use crate::threads::Worker;
use crate::{Result, Scanner};

/// While frames are coming, it rests this many times as long as the last plan took, and at least `MIN_REST`.
const REST_RATIO: u32 = 3;
const MIN_REST: Duration = Duration::from_secs(1);
const POLL: Duration = Duration::from_millis(100);

/// The fragment, and how many frames and corrections the scan had.
type Version = (Option<usize>, usize, usize);

/// Dropping it cancels the work.
struct Running {
    started: Instant,
    progress: Arc<Progress>,
    outcome: Receiver<(FoundPlan, Sweeps)>,
    _worker: Worker,
}

impl Drop for Running {
    fn drop(&mut self) {
        self.progress.cancel();
    }
}

#[derive(Default)]
pub struct Planning {
    planned: Option<Version>,
    running: Option<Running>,
    sweeps: Sweeps,
    rests_until: Option<Instant>,
}

impl Planning {
    pub fn wakes_at(&self) -> Option<Instant> {
        self.running.as_ref().map(|_| Instant::now() + POLL)
    }

    /// Takes a plan that is ready, and starts another if `fragment` is given and has changed.
    pub fn refresh(
        &mut self,
        scanner: &Scanner,
        fragment: Option<usize>,
        is_scanning: bool,
        mailbox: &Mailbox,
    ) -> Result<()> {
        if let Some(running) = &self.running {
            let Ok((found, sweeps)) = running.outcome.try_recv() else { return Ok(()) };
            self.rests_until = Some(Instant::now() + MIN_REST.max(REST_RATIO * running.started.elapsed()));
            self.sweeps = sweeps;
            self.running = None;
            mailbox.update(|snapshot| {
                snapshot.scan.plan = Some(found);
                snapshot.scan.is_planning = false;
            });
        }
        let version = (fragment, scanner.frames(), scanner.corrections());
        let rests = is_scanning && self.rests_until.is_some_and(|until| Instant::now() < until);
        if fragment.is_none() || self.planned == Some(version) || rests {
            return Ok(());
        }
        // A refinement rectifies the frames anew, and the last plan of a scan must be the one that an export gives.
        if !is_scanning {
            self.sweeps = Sweeps::default();
        }
        self.planned = Some(version);
        let survey = scanner.survey(fragment);
        let mut sweeps = std::mem::take(&mut self.sweeps);
        let progress = Progress::new("Finding the walls…");
        let watched = progress.clone();
        let (sender, outcome) = bounded(1);
        let worker = Worker::spawn("plan", move || {
            let found = watched.watch(|| survey.plan(&mut sweeps)).map_err(|error| error.to_string());
            // After a cancellation nobody is left to hear.
            let _ = sender.send((Arc::new(found.and_then(|found| found.map_err(String::from))), sweeps));
        })?;
        self.running = Some(Running { started: Instant::now(), progress, outcome, _worker: worker });
        mailbox.update(|snapshot| snapshot.scan.is_planning = true);
        Ok(())
    }
}
