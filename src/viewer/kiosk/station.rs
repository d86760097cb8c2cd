//! A pipeline that looks after itself: when it fails, another takes its place with a new OpenCL context.

use std::io::Write;

use crate::Config;
use crate::session::{Command, Origin, Pipeline, Playback, Severity, Shown, Snapshot};

/// Between attempts, so that a device that is gone does not keep a core busy.
const RETRY_S: f64 = 2.0;

pub struct Station {
    pub snapshot: Snapshot,
    /// Pipelines started so far.
    pub starts: usize,
    origin: Origin,
    config: Config,
    pipeline: Option<Pipeline>,
    started_s: f64,
    shown: Shown,
    heard: usize,
    last_complaint: String,
}

impl Station {
    pub fn new((origin, config): (Origin, Config)) -> Self {
        // As a backdrop, a scan is neither autosaved nor kept for undoing.
        let origin = Origin { is_backdrop: true, ..origin };
        let (snapshot, shown, last_complaint) = Default::default();
        Self {
            snapshot,
            starts: 0,
            origin,
            config,
            pipeline: None,
            started_s: f64::MIN,
            shown,
            heard: 0,
            last_complaint,
        }
    }

    /// Returns whether a new pipeline has started.
    pub fn update(&mut self, now_s: f64) -> bool {
        self.snapshot = self.pipeline.as_ref().map(Pipeline::latest).unwrap_or_default();
        self.log();
        if let Some(failed) =
            self.pipeline.take_if(|_| self.snapshot.playback == Playback::Failed || self.snapshot.has_faulted)
        {
            self.snapshot = Snapshot::default();
            // A driver in trouble may take its time, or never answer.
            let _ = std::thread::Builder::new().spawn(move || drop(failed));
        }
        if self.pipeline.is_some() || now_s < self.started_s + RETRY_S {
            return false;
        }

        self.pipeline = Pipeline::start(self.origin.clone(), self.config.clone(), || ()).ok();
        (self.started_s, self.starts, self.shown, self.heard) = (now_s, self.starts + 1, Shown::default(), 0);
        true
    }

    /// Trouble is for whoever runs the stand, not for visitors.
    fn log(&mut self) {
        for message in self.snapshot.messages.iter().filter(|message| message.number > self.heard) {
            if message.severity != Severity::Note && message.text != self.last_complaint {
                let _ = writeln!(std::io::stderr(), "kiosk: {}", message.text);
                self.last_complaint.clone_from(&message.text);
            }
        }
        self.heard = self.snapshot.messages.last().map_or(0, |last| last.number);
    }

    /// It is running, and its camera is there.
    pub fn is_ready(&self) -> bool {
        let is_away = self
            .snapshot
            .camera
            .as_ref()
            .is_some_and(|camera| camera.away.load(std::sync::atomic::Ordering::Relaxed));
        self.snapshot.is_alive() && !is_away
    }

    pub fn send(&self, commands: impl IntoIterator<Item = Command>) {
        // One that is not taken shows as a scan with no model, and the cycle starts again.
        commands
            .into_iter()
            .for_each(|command| _ = self.pipeline.as_ref().map(|pipeline| pipeline.send(command)));
    }

    pub fn show(&mut self, shown: Shown) {
        if shown != self.shown
            && self.pipeline.as_ref().is_some_and(|pipeline| pipeline.send(Command::Show(shown)))
        {
            self.shown = shown;
        }
    }
}
