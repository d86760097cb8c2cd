//! The outcome of one comparison with a known answer.

use std::fmt;

#[derive(Debug)]
pub struct Verdict {
    pub has_passed: bool,
    name: &'static str,
    detail: String,
}

impl Verdict {
    /// An `error` that is NaN fails. `unit` is the words that follow it.
    pub fn within(name: &'static str, error: f64, limit: f64, unit: &str) -> Self {
        Self { has_passed: error <= limit, name, detail: format!("{error:.2} {unit} (limit {limit})") }
    }

    pub fn failure(name: &'static str, detail: String) -> Self {
        Self { has_passed: false, name, detail }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{:<7}{:<12}{}", if self.has_passed { "ok" } else { "FAILED" }, self.name, self.detail)
    }
}

/// The percentage of `outcomes` that are false. With none, it is NaN.
pub fn percent_wrong(outcomes: impl Iterator<Item = bool>) -> f64 {
    let outcomes: Vec<bool> = outcomes.collect();
    100.0 * outcomes.iter().filter(|is_right| !**is_right).count() as f64 / outcomes.len() as f64
}
