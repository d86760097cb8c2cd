//! A pipeline that looks after itself: when it fails, another takes its place with a new OpenCL context.

use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;

use crate::Config;
use crate::session::{Command, Origin, Pipeline, Playback, Severity, Shown, Snapshot};
use crate::stand::log;

/// Attempts to start are this far apart, so that a device that is gone does not keep a core busy.
const RETRY_S: f64 = 2.0;
/// A scanner that has taken no command for this long will not take another.
const MAX_DEAF_S: f64 = 300.0;

pub struct Station {
    pub snapshot: Snapshot,
    /// The number of pipelines started so far.
    pub starts: usize,
    /// The usual time of a frame, in the last scan that had any.
    pub frame_ms: Option<f32>,
    /// A warning or an error that the operator has not been given yet.
    pub trouble: Option<String>,
    /// When the pipeline last had no command waiting, and when that was last looked at.
    listening_s: f64,
    updated_s: f64,
    origin: Origin,
    config: Config,
    pipeline: Option<Pipeline>,
    started_s: f64,
    /// What the pipeline was last told is on screen.
    shown: Shown,
    /// The number of the last message that was taken from the pipeline.
    last_taken: usize,
    last_logged: String,
}

impl Station {
    pub fn new(origin: Origin, config: Config) -> Self {
        Self {
            snapshot: Snapshot::default(),
            starts: 0,
            frame_ms: None,
            trouble: None,
            listening_s: 0.0,
            updated_s: 0.0,
            // As a backdrop, a scan is neither autosaved nor kept for undoing.
            origin: Origin { is_backdrop: true, ..origin },
            config,
            pipeline: None,
            started_s: f64::MIN,
            shown: Shown::default(),
            last_taken: 0,
            last_logged: String::new(),
        }
    }

    pub fn config(&self) -> &Config {
        &self.config
    }

    pub fn source_name(&self) -> &Path {
        &self.origin.name
    }

    /// Takes the latest snapshot, and replaces a pipeline that has failed. Returns whether a new one has started.
    pub fn update(&mut self, now_s: f64) -> bool {
        self.snapshot = self.pipeline.as_ref().map(Pipeline::latest).unwrap_or_default();
        self.updated_s = now_s;
        self.log_trouble();
        if self.snapshot.scan.frames > 0 {
            self.frame_ms = Some(self.snapshot.scan.frame_ms);
        }
        if self.pipeline.as_ref().is_none_or(Pipeline::is_listening) {
            self.listening_s = now_s;
        }
        if self.snapshot.playback == Playback::Failed || self.snapshot.has_faulted {
            self.snapshot = Snapshot::default();
            // A driver in trouble may take its time, or never answer, so another thread waits for it.
            let failed = self.pipeline.take();
            let _ = std::thread::Builder::new().spawn(move || drop(failed));
        }
        if self.pipeline.is_some() || now_s < self.started_s + RETRY_S {
            return false;
        }

        self.pipeline = Pipeline::start(self.origin.clone(), self.config.clone(), || ()).ok();
        self.started_s = now_s;
        self.starts += 1;
        self.shown = Shown::default();
        self.last_taken = 0;
        true
    }

    pub fn is_stuck(&self) -> bool {
        self.updated_s - self.listening_s > MAX_DEAF_S
    }

    fn log_trouble(&mut self) {
        for message in &self.snapshot.messages {
            let is_new = message.number > self.last_taken && message.text != self.last_logged;
            if is_new && message.severity != Severity::Note {
                log(&message.text);
                self.trouble = Some(message.text.clone());
                self.last_logged.clone_from(&message.text);
            }
        }
        self.last_taken = self.snapshot.messages.last().map_or(0, |last| last.number);
    }

    /// Whether the pipeline is running, and its camera is there.
    pub fn is_ready(&self) -> bool {
        let is_away = self.snapshot.camera.as_ref().is_some_and(|camera| camera.away.load(Relaxed));
        self.snapshot.is_alive() && !is_away
    }

    /// A command that is not taken shows as a scan with no model, and the cycle starts again.
    pub fn send(&self, command: Command) {
        if let Some(pipeline) = &self.pipeline {
            pipeline.send(command);
        }
    }

    /// Drops the scan, and any work on it that is under way.
    pub fn clear(&self) {
        if let Some(work) = &self.snapshot.working {
            work.cancel();
        }
        self.send(Command::Clear);
    }

    /// Tells the pipeline what is on screen.
    pub fn show(&mut self, shown: Shown) {
        let Some(pipeline) = &self.pipeline else { return };
        if shown != self.shown && pipeline.send(Command::Show(shown)) {
            self.shown = shown;
        }
    }
}
