//! Telling the unit of times that are bare numbers, from their size and the steps between them.

use std::ops::Range;

/// Times since 1970 are in this range of seconds, which is from 2001 to 2096.
const SINCE_1970_S: Range<f64> = 1e9..4e9;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TimeUnit {
    pub name: &'static str,
    pub symbol: &'static str,
    pub per_second: f64,
    /// Frames are fewer than this many of the unit apart, or the unit is taken to be a finer one.
    max_step: f64,
}

pub const SECONDS: TimeUnit = TimeUnit { name: "seconds", symbol: "s", per_second: 1.0, max_step: 8.0 };
pub const UNITS: [TimeUnit; 4] = [
    SECONDS,
    TimeUnit { name: "milliseconds", symbol: "ms", per_second: 1e3, max_step: 5e3 },
    TimeUnit { name: "microseconds", symbol: "us", per_second: 1e6, max_step: 5e6 },
    TimeUnit { name: "nanoseconds", symbol: "ns", per_second: 1e9, max_step: f64::INFINITY },
];

pub fn median(mut values: Vec<f64>) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    values.get(values.len().saturating_sub(1) / 2).copied()
}

/// Returns the differences between neighbours.
pub fn steps(values: &[f64]) -> Vec<f64> {
    values.array_windows().map(|[before, after]| after - before).collect()
}

pub fn sorted(values: &[f64]) -> Vec<f64> {
    let mut values = values.to_vec();
    values.sort_by(f64::total_cmp);
    values
}

/// Returns the median of the steps forward.
pub fn usual_step(values: &[f64]) -> Option<f64> {
    median(steps(values).into_iter().filter(|step| *step > 0.0).collect())
}

pub fn are_whole(values: &[f64]) -> bool {
    values.iter().all(|value| value.fract() == 0.0)
}

/// Returns the unit in which these are times since 1970, if there is one.
pub fn unit_since_1970(values: &[f64]) -> Option<TimeUnit> {
    let middle = median(values.to_vec())?;
    let unit = UNITS.into_iter().find(|unit| SINCE_1970_S.contains(&(middle / unit.per_second)))?;
    // A finer clock that started with the machine passes through the same numbers, in far larger steps.
    let max_step_s = if are_whole(values) { 10.0 } else { 600.0 };
    (usual_step(values).unwrap_or(0.0) / unit.per_second <= max_step_s).then_some(unit)
}

/// Returns the likeliest unit of the times of a camera's frames.
pub fn unit_of(values: &[f64]) -> TimeUnit {
    let step = usual_step(values).unwrap_or(0.0);
    let by_step = UNITS.into_iter().find(|unit| step < unit.max_step);
    unit_since_1970(values).or(by_step).unwrap_or(SECONDS)
}

/// Spreads each run of equal times towards the next time, so that all ascend. The times must be in order.
pub fn spread_repeats(stamps_s: &mut [f64]) {
    let Some(usual_s) = usual_step(stamps_s) else { return };
    let mut start = 0;
    while let Some(&stamp_s) = stamps_s.get(start) {
        let count = 1 + stamps_s[start + 1..].iter().take_while(|&&other_s| other_s == stamp_s).count();
        let room_s = stamps_s.get(start + count).map_or(f64::INFINITY, |next_s| next_s - stamp_s);
        let step_s = usual_s.min(room_s / count as f64);
        for offset in 1..count {
            stamps_s[start + offset] += offset as f64 * step_s;
        }
        start += count;
    }
}
