//! The viewer's end of the scanner thread.

#[cfg(test)]
mod tests;

use std::sync::Arc;

use crossbeam_channel::{Sender, bounded};

use super::command::Command;
use super::origin::Origin;
use super::snapshot::{Mailbox, Playback, Severity, Snapshot};
use super::worker;
use crate::threads::{Worker, guarded};
use crate::{Config, Result};

const QUEUED_COMMANDS: usize = 64;

/// Dropping it stops the scanner and capture threads, once the commands already sent are done.
pub struct Pipeline {
    commands: Sender<Command>,
    mailbox: Arc<Mailbox>,
    _scanner: Worker,
}

impl Pipeline {
    /// Opens and scans the source on a new thread. `wake` is called after each new snapshot.
    pub fn start(origin: Origin, config: Config, wake: impl Fn() + Send + Sync + 'static) -> Result<Self> {
        let (commands, inbox) = bounded(QUEUED_COMMANDS);
        let mailbox = Arc::new(Mailbox::new(wake));
        let outbox = mailbox.clone();
        let scanner = Worker::spawn("scanner", move || {
            if let Err(error) = guarded("scanner", || worker::run(origin, &config, &inbox, &outbox)) {
                outbox.update(|snapshot| {
                    snapshot.playback = Playback::Failed;
                    snapshot.tell(Severity::Error, error.to_string());
                });
            }
        })?;
        Ok(Self { commands, mailbox, _scanner: scanner })
    }

    /// Returns false if the scanner has failed, or is too far behind to take it.
    pub fn send(&self, command: Command) -> bool {
        self.commands.try_send(command).is_ok()
    }

    /// Whether it has taken every command so far.
    pub fn is_listening(&self) -> bool {
        self.commands.is_empty()
    }

    pub fn latest(&self) -> Snapshot {
        self.mailbox.take()
    }
}
