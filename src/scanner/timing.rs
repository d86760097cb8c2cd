//! Frame times, and the time of each stage when asked for.

use std::time::Instant;

use serde::Serialize;

use crate::Result;
use crate::gpu::{Gpu, Traffic};

pub const STAGES: [&str; 6] = ["prepare", "track", "integrate", "map", "raycast", "evidence"];

/// A summary of times in milliseconds; all zero when there are none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Spread {
    pub mean: f64,
    pub median: f64,
    pub p99: f64,
}

impl Spread {
    pub fn of(times_ms: &[f32]) -> Self {
        if times_ms.is_empty() {
            return Self::default();
        }
        let mut sorted: Vec<f64> = times_ms.iter().copied().map(f64::from).collect();
        sorted.sort_by(f64::total_cmp);
        let quantile = |share: f64| {
            let rank = share * (sorted.len() - 1) as f64;
            let (below, above) = (sorted[rank.floor() as usize], sorted[rank.ceil() as usize]);
            below + (above - below) * rank.fract()
        };
        let round = |ms: f64| (ms * 1e3).round() / 1e3;
        let mean = sorted.iter().sum::<f64>() / sorted.len() as f64;
        Self { mean: round(mean), median: round(quantile(0.5)), p99: round(quantile(0.99)) }
    }
}

/// One stage's time in each frame that ran it, and its traffic in all.
pub struct Stage {
    pub name: &'static str,
    pub times_ms: Vec<f32>,
    pub traffic: Traffic,
}

pub struct Stopwatch {
    pub frames_ms: Vec<f32>,
    /// `Some` to time the stages. That waits for the device after each, so it slows the frame.
    pub stages: Option<Vec<Stage>>,
    gpu: Gpu,
    frame_start: Instant,
    lap_start: (Instant, Traffic),
}

fn milliseconds_since(start: Instant) -> f32 {
    start.elapsed().as_secs_f32() * 1e3
}

impl Stopwatch {
    pub fn new(gpu: &Gpu) -> Self {
        let now = Instant::now();
        Self {
            frames_ms: Vec::new(),
            stages: None,
            gpu: gpu.clone(),
            frame_start: now,
            lap_start: (now, Traffic::default()),
        }
    }

    pub fn start(&mut self) {
        self.frame_start = Instant::now();
        self.lap_start = (self.frame_start, self.gpu.traffic());
    }

    /// Ends the stage `name`.
    pub fn lap(&mut self, name: &'static str) -> Result<()> {
        let Some(stages) = &mut self.stages else { return Ok(()) };
        self.gpu.finish()?;
        let index = stages.iter().position(|stage| stage.name == name).unwrap_or_else(|| {
            stages.push(Stage { name, times_ms: Vec::new(), traffic: Traffic::default() });
            stages.len() - 1
        });
        stages[index].times_ms.push(milliseconds_since(self.lap_start.0));
        stages[index].traffic.add_since(self.lap_start.1, self.gpu.traffic());
        self.lap_start = (Instant::now(), self.gpu.traffic());
        Ok(())
    }

    pub fn stop(&mut self) {
        self.frames_ms.push(milliseconds_since(self.frame_start));
    }
}

#[cfg(test)]
mod tests;
