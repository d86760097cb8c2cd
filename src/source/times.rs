//! Times for frames whose order is certain, though some of their stamps may be missing or wrong.

use super::contents::NOMINAL_RATE_HZ;
use super::damage::usual_interval;

/// No clock reads more than this, and below it a step of a millisecond is not lost to rounding.
const MAX_STAMP_S: f64 = 1e11;

pub struct Times {
    /// These never go back.
    pub stamps_s: Vec<f64>,
    /// This says why all of the times were made up, if they were.
    pub assumed: Option<String>,
    /// This says how many were made up, if only some were.
    pub note: Option<String>,
}

impl Times {
    pub fn nominal(count: usize, rate_hz: f64) -> Self {
        Self {
            stamps_s: (0..count).map(|index| index as f64 / rate_hz).collect(),
            assumed: Some(format!("the frames have no usable times, so {rate_hz} a second")),
            note: None,
        }
    }

    /// Keeps the stamps that ascend, and gives the other frames times between their neighbours'.
    pub fn mended(stated_s: &[Option<f64>]) -> Self {
        let kept = ascending(stated_s);
        if kept.len() == stated_s.len() {
            return Self {
                stamps_s: kept.iter().map(|stamp| stamp.time_s).collect(),
                assumed: None,
                note: None,
            };
        }
        let kept_s: Vec<f64> = kept.iter().map(|stamp| stamp.time_s).collect();
        let Some(usual_s) = usual_interval(&kept_s) else {
            return Self::nominal(stated_s.len(), NOMINAL_RATE_HZ);
        };
        let made_up = stated_s.len() - kept.len();
        Self {
            stamps_s: (0..stated_s.len()).map(|index| time_at(&kept, index, usual_s)).collect(),
            assumed: None,
            note: Some(format!(
                "the times of {made_up} frames are missing or out of order, so they follow from their neighbours'"
            )),
        }
    }
}

#[derive(Clone, Copy)]
struct Stamp {
    index: usize,
    time_s: f64,
}

fn ascending(stated_s: &[Option<f64>]) -> Vec<Stamp> {
    let mut stated = Vec::new();
    for (index, time_s) in stated_s.iter().enumerate() {
        if let Some(time_s) = time_s.filter(|time_s| time_s.abs() < MAX_STAMP_S) {
            stated.push(Stamp { index, time_s });
        }
    }
    let mut kept: Vec<Stamp> = Vec::new();
    for (at, &stamp) in stated.iter().enumerate() {
        let last_s = kept.last().map_or(f64::NEG_INFINITY, |last| last.time_s);
        // One stamp that is far too late must not rule out all that follow it.
        let is_passed = |next: &Stamp| last_s < next.time_s && next.time_s < stamp.time_s;
        let is_spike = stated.get(at + 1..at + 3).is_some_and(|next| next.iter().all(is_passed));
        if stamp.time_s > last_s && !is_spike {
            kept.push(stamp);
        }
    }
    kept
}

/// `kept` is not empty.
fn time_at(kept: &[Stamp], index: usize, usual_s: f64) -> f64 {
    let next = kept.partition_point(|stamp| stamp.index <= index);
    let before = kept[next.saturating_sub(1)];
    let step_s = match kept.get(next) {
        Some(after) if next > 0 => (after.time_s - before.time_s) / (after.index - before.index) as f64,
        _ => usual_s,
    };
    before.time_s + (index as f64 - before.index as f64) * step_s
}

#[cfg(test)]
mod tests;
