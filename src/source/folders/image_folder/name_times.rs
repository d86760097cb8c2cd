//! Finding times in a series of names. One name rarely shows what its digits mean, but the series does.

use std::ops::Range;

use super::numbered::{Numbered, column, count_values};
use crate::source::folders::stamps::{self, SECONDS, TimeUnit, UNITS};

/// No camera's frames are usually closer than this. Numbers that would be are counters.
const MIN_USUAL_STEP_S: f64 = 0.004;
/// Whole numbers with a smaller step than this are counters, not milliseconds.
pub const MIN_CLOCK_STEP: f64 = 10.0;
/// A counter may skip frames, but never this many.
const MAX_COUNTER_STEP: f64 = 5000.0;
const DAY_S: f64 = 86_400.0;

pub struct Times {
    /// There is one for each name, in the names' order.
    pub stamps_s: Vec<f64>,
    /// These runs of digits hold the time.
    pub runs: Range<usize>,
    /// This is set where only the steps between the numbers told their unit.
    pub guessed_unit: Option<TimeUnit>,
}

/// Reads a time that starts at the given run.
type Reader = fn(&[Numbered], usize) -> Option<Times>;

/// The surest come first.
const READERS: [Reader; 6] = [redwood, date_and_time, since_1970, time_of_day, with_fraction, whole_ticks];

pub fn read(names: &[Numbered]) -> Option<Times> {
    let runs = names.first()?.runs.len();
    if names.iter().any(|name| name.runs.len() != runs) {
        return None;
    }
    let mut readings = READERS.iter().flat_map(|reader| (0..runs).filter_map(move |at| reader(names, at)));
    readings.find(|times| {
        let steps_s = stamps::steps(&stamps::sorted(&times.stamps_s));
        stamps::median(steps_s).is_none_or(|step_s| step_s >= MIN_USUAL_STEP_S)
    })
}

fn in_unit(values: &[f64], unit: TimeUnit, runs: Range<usize>) -> Times {
    Times { stamps_s: values.iter().map(|value| value / unit.per_second).collect(), runs, guessed_unit: None }
}

fn redwood(names: &[Numbered], at: usize) -> Option<Times> {
    let is_time = at == 1 && names[0].is_redwood();
    is_time.then(|| in_unit(&column(names, at), UNITS[2], at..at + 1))
}

/// Reads `1700000001033`, `1700000001.033333` or `1700000001_033333333`.
fn since_1970(names: &[Numbered], at: usize) -> Option<Times> {
    let wholes = column(names, at);
    let unit = stamps::unit_since_1970(&[stamps::median(wholes.clone())?])?;
    let takes_fraction = unit == SECONDS || names[0].gaps[at + 1] == ".";
    let (values, end) = match add_fractions(names, at, &wholes) {
        Some(values) if takes_fraction => (values, at + 2),
        _ => (wholes, at + 1),
    };
    Some(in_unit(&values, stamps::unit_since_1970(&stamps::sorted(&values))?, at..end))
}

/// Reads `12.033` or `12_033333333`, on a clock that started at any time.
fn with_fraction(names: &[Numbered], at: usize) -> Option<Times> {
    let values = add_fractions(names, at, &column(names, at))?;
    if names[0].gaps[at + 1] == "." {
        return Some(guess_unit(&values, at..at + 2));
    }
    // Without a point, these could as well be a counter and a time, or a take and a counter.
    let seconds = count_values(names, at);
    let width = names.iter().map(|name| name.runs[at + 1].len()).max()?;
    let fills_seconds = values.iter().any(|value| value.fract() > 0.8);
    let is_split = seconds < names.len() && [3, 6, 9].contains(&width) && seconds > 1 && fills_seconds;
    is_split.then(|| in_unit(&values, SECONDS, at..at + 2))
}

/// Reads whole numbers that are followed by their unit, or that step as a clock does and no counter would.
fn whole_ticks(names: &[Numbered], at: usize) -> Option<Times> {
    let values = column(names, at);
    let word = names[0].gaps[at + 1].trim_start_matches('_').split(['_', '-', '.', ' ']).next()?;
    if let Some(unit) = UNITS.into_iter().find(|unit| unit.symbol == word) {
        return Some(in_unit(&values, unit, at..at + 1));
    }
    let steps = stamps::steps(&stamps::sorted(&values));
    let usual = stamps::median(steps.clone()).filter(|usual| *usual >= MIN_CLOCK_STEP)?;
    let steady = steps.iter().filter(|step| (*step / usual - 1.0).abs() < 0.25).count();
    let is_steady = 5 * steady >= 4 * steps.len();
    let jitters = steps.iter().any(|step| step % usual != 0.0);
    // A run after others that vary may be the fraction of a time that was not understood.
    let is_leading = (0..at).all(|before| [1, names.len()].contains(&count_values(names, before)));
    let is_clock = is_leading && (usual >= MAX_COUNTER_STEP || (is_steady && jitters));
    is_clock.then(|| guess_unit(&values, at..at + 1))
}

fn guess_unit(values: &[f64], runs: Range<usize>) -> Times {
    let unit = stamps::unit_of(&stamps::sorted(values));
    Times { guessed_unit: (unit != SECONDS).then_some(unit), ..in_unit(values, unit, runs) }
}

/// Adds the run after `at` to `wholes` as their fractions, unless it is something else, such as a counter.
fn add_fractions(names: &[Numbered], at: usize, wholes: &[f64]) -> Option<Vec<f64>> {
    names[0].runs.get(at + 1)?;
    let gap = names[0].gaps[at + 1];
    if ![".", ",", "_", "-", " ", ":", "__", "s", "s_"].contains(&gap) {
        return None;
    }
    let digits: Vec<&str> = names.iter().map(|name| name.runs[at + 1]).collect();
    let width = digits.iter().map(|run| run.len()).max()?;
    let ticks = column(names, at + 1);
    let is_padded = digits.iter().any(|run| run.len() > 1 && run.starts_with('0'));
    let is_one_width = digits.iter().all(|run| run.len() == width);
    // Tenths, and decimals such as `.05` beside `.1`, go up by one without being a counter.
    let is_short_decimal = gap == "." && (width == 1 || (is_padded && !is_one_width));
    if counts_frames(wholes, &ticks) && !is_short_decimal {
        return None;
    }
    let as_decimals: Vec<f64> = wholes
        .iter()
        .zip(&digits)
        .map(|(whole, run)| format!("{whole}.{run}").parse().ok())
        .collect::<Option<_>>()?;

    if is_padded || is_one_width {
        return Some(as_decimals);
    }
    // Runs of different lengths have lost either their last zeros (`.5` is half a second) or their first
    // (`_33333333` is 33 ms). The right reading is the steadier one.
    let per_whole = 10f64.powi(width.next_multiple_of(3) as i32);
    let as_ticks: Vec<f64> = wholes.iter().zip(ticks).map(|(whole, tick)| whole + tick / per_whole).collect();
    Some(if unsteadiness(&as_ticks) < unsteadiness(&as_decimals) { as_ticks } else { as_decimals })
}

/// Whether `ticks` usually go up by one, or not at all, while `wholes` stay the same.
fn counts_frames(wholes: &[f64], ticks: &[f64]) -> bool {
    let mut pairs: Vec<(f64, f64)> = wholes.iter().copied().zip(ticks.iter().copied()).collect();
    pairs.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
    let within_a_whole = pairs.array_windows().filter(|[before, after]| before.0 == after.0);
    stamps::median(within_a_whole.map(|[before, after]| after.1 - before.1).collect())
        .is_some_and(|step| step <= 1.0)
}

/// This is least, for a given number of values, when they are evenly spaced.
fn unsteadiness(values: &[f64]) -> f64 {
    let steps = stamps::steps(&stamps::sorted(values));
    steps.iter().map(|step| step * step).sum::<f64>() / steps.iter().sum::<f64>().powi(2)
}

/// The fields of a date or a time, whether each has a run of its own or they are packed together.
struct Fields<'a, const COUNT: usize> {
    values: [u32; COUNT],
    /// The last field is in this run.
    last_run: usize,
    /// These digits of that run follow the last field.
    rest: &'a str,
}

fn fields<'a, const COUNT: usize>(
    name: &Numbered<'a>,
    at: usize,
    widths: [usize; COUNT],
) -> Option<Fields<'a, COUNT>> {
    let mut found = Fields { values: [0; COUNT], last_run: at, rest: name.runs[at] };
    for (index, width) in widths.into_iter().enumerate() {
        if found.rest.is_empty() {
            found.last_run += 1;
            found.rest = name.runs.get(found.last_run)?;
        }
        let (digits, rest) = found.rest.split_at(width.min(found.rest.len()));
        found.values[index] = digits.parse().ok()?;
        found.rest = rest;
    }
    Some(found)
}

fn seconds_of_day([hour, minute, second]: [u32; 3]) -> Option<f64> {
    if hour >= 24 || minute >= 60 || second > 60 {
        return None;
    }
    Some(f64::from(3600 * hour + 60 * minute + second))
}

fn days_since_1970([year, month, day]: [u32; 3]) -> Option<f64> {
    const DAYS_BEFORE_MONTH: [u32; 12] = [0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334];
    if !(1970..2100).contains(&year) || !(1..=12).contains(&month) || !(1..=31).contains(&day) {
        return None;
    }
    // Every fourth year in this range is a leap year, starting with 1972.
    let leap_days = (year + u32::from(month > 2) - 1969) / 4;
    Some(f64::from(365 * (year - 1970) + leap_days + DAYS_BEFORE_MONTH[month as usize - 1] + day - 1))
}

/// Reads `2024-01-05_12-30-45.033` or `20240105123045033`, as UTC.
fn date_and_time(names: &[Numbered], at: usize) -> Option<Times> {
    let mut wholes = Vec::new();
    let mut last_run = at;
    for name in names {
        let found = fields(name, at, [4, 2, 2, 2, 2, 2])?;
        let [year, month, day, hour, minute, second] = found.values;
        let whole_s = DAY_S * days_since_1970([year, month, day])? + seconds_of_day([hour, minute, second])?;
        wholes.push(whole_s + format!("0.{}", found.rest).parse::<f64>().ok()?);
        last_run = found.last_run;
    }
    Some(match add_fractions(names, last_run, &wholes) {
        Some(values) => in_unit(&values, SECONDS, at..last_run + 2),
        None => in_unit(&wholes, SECONDS, at..last_run + 1),
    })
}

/// Reads `12-30-45-033` or `123045_033`, which may follow a date in any order.
fn time_of_day(names: &[Numbered], at: usize) -> Option<Times> {
    let mut wholes = Vec::new();
    let mut last_run = at;
    for name in names {
        let found = fields(name, at, [2, 2, 2]).filter(|found| found.rest.is_empty())?;
        let is_packed = found.last_run == at && name.runs[at].len() == 6;
        if !is_packed && found.last_run != at + 2 {
            return None;
        }
        wholes.push(seconds_of_day(found.values)?);
        last_run = found.last_run;
    }
    // Six digits that never repeat are a counter, and those that start at zero are a count of seconds.
    if last_run == at
        && (count_values(names, at) == names.len() || wholes.iter().all(|whole| *whole < 3600.0))
    {
        return None;
    }
    let passes_midnight = wholes.iter().any(|whole| *whole >= 0.95 * DAY_S);
    for whole in &mut wholes {
        if passes_midnight && *whole < 0.5 * DAY_S {
            *whole += DAY_S;
        }
    }
    Some(in_unit(&add_fractions(names, last_run, &wholes)?, SECONDS, at..last_run + 2))
}
