//! What is wrong with a file that can be read only in part, and how many images that has cost.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;

/// This is the error for an image that stands in a listing only so that its loss is counted.
pub const LOST: &str = "it was in a damaged stretch of the file";
/// Damaged times or counts could claim any loss. A stream is believed to have lost at most this many images for
/// each that it has kept, and as many again.
const MAX_LOST_FOR_EACH_KEPT: usize = 20;

#[derive(Default)]
pub struct Damage {
    /// These bytes were stepped over, and reading went on after them.
    pub stretches: Vec<Range<u64>>,
    /// Each of these sentences tells of damage that has no known place, such as a wrong checksum of the whole.
    pub findings: Vec<String>,
    /// This says why the file ends early, if it does.
    pub cut_off: Option<String>,
}

impl Damage {
    pub fn warnings(&self, path: &Path) -> Vec<String> {
        let name = path.display();
        let mut warnings = Vec::new();
        if let Some(first) = self.stretches.first() {
            let others = match self.stretches.len() {
                1 => String::new(),
                count => format!(" and in {} more places", count - 1),
            };
            warnings.push(format!(
                "{name} is damaged from byte {} to {}{others}; the frames there are skipped, and the rest is \
                 used. Copy it again if you can",
                first.start, first.end
            ));
        }
        for finding in &self.findings {
            warnings.push(format!("{name} is damaged: {finding}. Copy it again if you can"));
        }
        if let Some(cause) = &self.cut_off {
            warnings.push(format!(
                "{name} is cut off or damaged ({cause}); all that is whole before that is used"
            ));
        }
        warnings
    }
}

/// Returns the median step between neighbouring `times`, if it is positive.
pub fn usual_interval(times: &[f64]) -> Option<f64> {
    let mut intervals: Vec<f64> = times.windows(2).map(|pair| pair[1] - pair[0]).collect();
    intervals.sort_by(f64::total_cmp);
    intervals.get(intervals.len().saturating_sub(1) / 2).copied().filter(|&interval| interval > 0.0)
}

/// Makes up a time for each image that a stream has lost, in the unit of `times`.
///
/// `times` are those of the images that were found, in the file's order, and each of `gaps` is how many had been
/// found when damage was met. The stream's rate says how many each gap held, unless the file states a total.
pub fn lost_times(times: &[f64], gaps: &BTreeSet<usize>, stated_count: Option<usize>) -> Vec<f64> {
    let Some(&last) = times.last() else { return Vec::new() };
    let most = MAX_LOST_FOR_EACH_KEPT * (times.len() + 1);
    let stated_loss = stated_count.map(|count| count.saturating_sub(times.len()).min(most));
    if stated_loss.map_or(gaps.is_empty(), |loss| loss == 0) {
        return Vec::new();
    }
    let most = stated_loss.unwrap_or(most);
    let interval = usual_interval(times).unwrap_or(1.0);
    let mut lost = Vec::new();
    for &gap in gaps.iter().filter(|gap| (1..times.len()).contains(gap)) {
        let length = times[gap] - times[gap - 1];
        let steps = (length / interval).round() as usize;
        for step in (1..steps).take(most - lost.len()) {
            lost.push(times[gap - 1] + length * step as f64 / steps as f64);
        }
    }
    // What the gaps in time do not explain was lost at one end. Without a total, only one image there is certain.
    let is_start_lost = gaps.contains(&0);
    let rest = stated_loss.map_or(usize::from(is_start_lost), |loss| loss - lost.len());
    for step in 1..=rest {
        let distance = step as f64 * interval;
        lost.push(if is_start_lost { times[0] - distance } else { last + distance });
    }
    lost
}

#[cfg(test)]
mod tests;
