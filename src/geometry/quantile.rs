//! Quantiles of measurements.

/// The value that `share` of the others are below. There must be at least one.
pub fn quantile(values: impl Iterator<Item = f64>, share: f64) -> f64 {
    let mut values: Vec<f64> = values.collect();
    let rank = (share * (values.len() - 1) as f64) as usize;
    let (_, at_rank, _) = values.select_nth_unstable_by(rank, f64::total_cmp);
    *at_rank
}
