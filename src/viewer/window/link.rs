//! The window's end of the pipeline: the latest snapshot, and the commands that are still to be sent.

use crate::session::{Command, Origin, Pipeline, SHAPING, Shown, Snapshot};
use crate::viewer::view::Graphics;
use crate::{Config, Result};

pub struct Link {
    pub snapshot: Snapshot,
    /// These are sent at the end of the window's frame.
    pub commands: Vec<Command>,
    pipeline: Pipeline,
    /// What the scanner was last told is on screen.
    shown: Shown,
}

impl Link {
    pub fn start(origin: Origin, config: Config, graphics: &Graphics) -> Result<Self> {
        Ok(Self {
            snapshot: Snapshot::default(),
            commands: Vec::new(),
            pipeline: Pipeline::start(origin, config, graphics.waker())?,
            shown: Shown::default(),
        })
    }

    /// Puts a new pipeline in place of one that has failed.
    pub fn restart(&mut self, origin: Origin, config: Config, graphics: &Graphics) -> Result<()> {
        self.pipeline = Pipeline::start(origin, config, graphics.waker())?;
        self.shown = Shown::default();
        Ok(())
    }

    /// Takes the latest snapshot, and returns the one before.
    pub fn refresh(&mut self) -> Snapshot {
        std::mem::replace(&mut self.snapshot, self.pipeline.latest())
    }

    /// Returns whether the scanner took every command. The first that it refuses is dropped, with all after it.
    pub fn send_commands(&mut self) -> bool {
        for command in self.commands.drain(..) {
            let is_edit = matches!(command, Command::Edit(_));
            if !self.pipeline.send(command) {
                return false;
            }
            // The scanner need not go on shaping the model for a recipe that has changed since.
            if is_edit && let Some(work) = self.snapshot.working.as_ref().filter(|work| work.what == SHAPING)
            {
                work.cancel();
            }
        }
        true
    }

    /// Tells the scanner what is on screen. Only the newest state matters, so it waits until a busy scanner has
    /// caught up, and never fills its queue.
    pub fn send_shown(&mut self, shown: Shown) {
        if shown != self.shown && self.pipeline.is_listening() && self.pipeline.send(Command::Show(shown)) {
            self.shown = shown;
        }
    }
}
