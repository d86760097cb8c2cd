//! Running the kernels against known answers, to tell whether a device and its driver can be trusted.

mod corner;
mod images;
mod points;
#[cfg(test)]
mod tests;
mod verdict;

use crate::Result;
use crate::gpu::Gpu;
use crate::threads::guarded;
pub use verdict::Verdict;

type Check = fn(&Gpu) -> Result<Vec<Verdict>>;

/// The later checks rely on the first.
const CHECKS: [(&str, Check); 4] = [
    ("buffers", points::buffers),
    ("scanning", corner::scan),
    ("features", images::features),
    ("neighbours", points::neighbours),
];

/// Gives `tell` each verdict as it is reached, since a bad driver may end the process. Returns whether all passed.
pub fn check(gpu: &Gpu, mut tell: impl FnMut(&Verdict)) -> bool {
    for (name, check) in CHECKS {
        let verdicts = guarded("check", || check(gpu))
            .unwrap_or_else(|error| vec![Verdict::failure(name, error.to_string())]);
        for verdict in &verdicts {
            tell(verdict);
        }
        if verdicts.iter().any(|verdict| !verdict.has_passed) {
            return false;
        }
    }
    true
}
