//! Putting a group of images in order, by the part of their names that varies.

use std::path::PathBuf;

use super::groups::Group;
use super::name_times::{self, Times};
use super::numbered::{Numbered, column, count_values};
use crate::source::folders::stamps::{self, TimeUnit};

/// One stream's images in order. The lists in it have an item for each image.
#[derive(Clone, Default)]
pub struct Series {
    pub paths: Vec<PathBuf>,
    /// This is an image's counter, or else all of the numbers in its name that vary.
    pub keys: Vec<Vec<u128>>,
    pub stamps_s: Option<Vec<f64>>,
    pub guessed_unit: Option<TimeUnit>,
}

impl Series {
    pub fn new(mut group: Group) -> Self {
        group.sort_by_cached_key(|member| member.name.values());
        // `7.png` and `007.png` are one frame, but `1.5.png` and `1.05.png` are two.
        group.dedup_by(|a, b| a.name.runs.len() == 1 && a.name.values() == b.name.values());
        let names: Vec<Numbered> = group.iter().map(|member| member.name.clone()).collect();
        let mut times = name_times::read(&names);
        let mut key_runs = varying_runs(&names);
        let mut order: Vec<usize> = (0..names.len()).collect();

        let counter = dense_counter(&names, &key_runs, times.as_ref());
        if let Some(at) = counter {
            order.sort_by_key(|&index| names[index].value(at));
            // A counter is the better witness where a clock has been set back.
            times = times.filter(|times| order.iter().map(|&index| times.stamps_s[index]).is_sorted());
        } else if let Some(times) = &times {
            order.sort_by(|&a, &b| times.stamps_s[a].total_cmp(&times.stamps_s[b]));
        }
        let ascends =
            |at: &usize| order.iter().map(|&index| names[index].value(*at)).is_sorted_by(|a, b| a < b);
        if let Some(at) = counter.or_else(|| key_runs.iter().copied().find(ascends)) {
            key_runs = vec![at];
        }

        let key_of = |index: usize| match key_runs[..] {
            [] => vec![index as u128],
            _ => key_runs.iter().map(|&at| names[index].value(at)).collect(),
        };
        let mut series = Self {
            paths: order.iter().map(|&index| group[index].entry.path.clone()).collect(),
            keys: order.iter().map(|&index| key_of(index)).collect(),
            ..Self::default()
        };
        if let Some(times) = times {
            let mut stamps_s: Vec<f64> = order.iter().map(|&index| times.stamps_s[index]).collect();
            stamps::spread_repeats(&mut stamps_s);
            series.stamps_s = Some(stamps_s);
            series.guessed_unit = times.guessed_unit;
        }
        series
    }
}

/// In a lone name nothing varies, and its longest run is taken.
fn varying_runs(names: &[Numbered]) -> Vec<usize> {
    let runs = 0..names[0].runs.len();
    match names {
        [only] => runs.max_by_key(|&at| only.runs[at].len()).into_iter().collect(),
        _ => runs.filter(|&at| count_values(names, at) > 1).collect(),
    }
}

/// Finds a run that is no part of the time, never repeats, and usually goes up by one.
fn dense_counter(names: &[Numbered], varying: &[usize], times: Option<&Times>) -> Option<usize> {
    for &at in varying {
        if times.is_some_and(|times| times.runs.contains(&at)) {
            continue;
        }
        // What follows a run that repeats may count within it, as seconds do within minutes.
        if count_values(names, at) < names.len() {
            return None;
        }
        if stamps::usual_step(&stamps::sorted(&column(names, at))) == Some(1.0) {
            return Some(at);
        }
    }
    None
}
