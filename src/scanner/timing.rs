//! Frame times, and the time of each stage when asked for.

#[cfg(test)]
mod tests;

use std::time::Instant;

use serde::Serialize;

use crate::Result;
use crate::gpu::{Gpu, Traffic};

pub const STAGES: [&str; 6] = ["prepare", "track", "integrate", "map", "raycast", "evidence"];

/// A summary of times in milliseconds. All are zero when there are none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Spread {
    pub mean: f64,
    pub median: f64,
    pub p99: f64,
}

/// Interpolates between the two nearest values.
fn quantile(sorted: &[f64], share: f64) -> f64 {
    let rank = share * (sorted.len() - 1) as f64;
    let below = sorted[rank.floor() as usize];
    let above = sorted[rank.ceil() as usize];
    below + (above - below) * rank.fract()
}

impl Spread {
    pub fn of(times_ms: &[f32]) -> Self {
        if times_ms.is_empty() {
            return Self::default();
        }
        let mut sorted: Vec<f64> = times_ms.iter().copied().map(f64::from).collect();
        sorted.sort_by(f64::total_cmp);
        let round = |ms: f64| (ms * 1e3).round() / 1e3;
        let mean = sorted.iter().sum::<f64>() / sorted.len() as f64;
        Self { mean: round(mean), median: round(quantile(&sorted, 0.5)), p99: round(quantile(&sorted, 0.99)) }
    }
}

pub struct Stage {
    pub name: &'static str,
    /// Its time in each frame that ran it.
    pub times_ms: Vec<f32>,
    /// Its traffic in all those frames.
    pub traffic: Traffic,
}

pub struct Stopwatch {
    frames_ms: Vec<f32>,
    /// This is `Some` while the stages are timed. That waits for the device after each, so it slows the frame.
    stages: Option<Vec<Stage>>,
    gpu: Gpu,
    frame_start: Instant,
    lap_start: Instant,
    traffic_at_lap_start: Traffic,
}

pub fn milliseconds_since(start: Instant) -> f32 {
    start.elapsed().as_secs_f32() * 1e3
}

impl Stopwatch {
    pub(super) fn new(gpu: &Gpu) -> Self {
        Self {
            frames_ms: Vec::new(),
            stages: None,
            gpu: gpu.clone(),
            frame_start: Instant::now(),
            lap_start: Instant::now(),
            traffic_at_lap_start: Traffic::default(),
        }
    }

    pub fn frames_ms(&self) -> &[f32] {
        &self.frames_ms
    }

    /// In the order in which they first ran, if they are being timed.
    pub fn stages(&self) -> Option<&[Stage]> {
        self.stages.as_deref()
    }

    pub(super) fn time_stages(&mut self, is_wanted: bool) {
        self.stages = if is_wanted { Some(Vec::new()) } else { None };
    }

    pub(super) fn start(&mut self) {
        self.frame_start = Instant::now();
        self.lap_start = self.frame_start;
        self.traffic_at_lap_start = self.gpu.traffic();
    }

    /// Ends the stage `name`.
    pub(super) fn lap(&mut self, name: &'static str) -> Result<()> {
        let Some(stages) = &mut self.stages else { return Ok(()) };
        self.gpu.finish()?;
        let index = stages.iter().position(|stage| stage.name == name).unwrap_or(stages.len());
        if index == stages.len() {
            stages.push(Stage { name, times_ms: Vec::new(), traffic: Traffic::default() });
        }
        stages[index].times_ms.push(milliseconds_since(self.lap_start));
        stages[index].traffic.add_since(self.traffic_at_lap_start, self.gpu.traffic());
        self.lap_start = Instant::now();
        self.traffic_at_lap_start = self.gpu.traffic();
        Ok(())
    }

    /// Returns the frame's time in seconds.
    pub(super) fn stop(&mut self) -> f64 {
        let frame_ms = milliseconds_since(self.frame_start);
        self.frames_ms.push(frame_ms);
        f64::from(frame_ms) / 1e3
    }
}
