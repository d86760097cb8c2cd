//! Where the camera really was, for recordings that say.

use std::path::Path;

use nalgebra::Vector3;

use crate::files;

/// Lists of `timestamp x y z ...`, as in the TUM data set.
const LISTS: [&str; 2] = ["groundtruth.txt", "reference_poses.txt"];
const MAX_GAP_S: f64 = 0.02;

/// Positions by ascending time.
#[derive(Default)]
pub struct Truth(Vec<(f64, Vector3<f64>)>);

fn numbers(text: &str) -> Option<Vec<f64>> {
    text.split_whitespace().map(|word| word.parse().ok().filter(|value: &f64| value.is_finite())).collect()
}

impl Truth {
    pub fn new(positions: impl Iterator<Item = (f64, Vector3<f64>)>) -> Self {
        let mut positions: Vec<_> = positions.collect();
        positions.sort_by(|a, b| a.0.total_cmp(&b.0));
        Self(positions)
    }

    pub fn listed_in(folder: &Path) -> Option<Self> {
        LISTS.iter().find_map(|name| files::read_text(&folder.join(name)).ok()).map(|text| Self::parse(&text))
    }

    fn parse(text: &str) -> Self {
        let rows = text.lines().filter_map(numbers).filter(|row| row.len() == 8);
        Self::new(rows.map(|row| (row[0], Vector3::from_row_slice(&row[1..4]))))
    }

    /// From the 4x4 matrix that 7-Scenes keeps beside each depth image.
    pub fn beside(depth_file: &Path) -> Option<Vector3<f64>> {
        let matrix =
            numbers(&files::read_text(&depth_file.with_extension("").with_extension("pose.txt")).ok()?)?;
        (matrix.len() == 16).then(|| Vector3::new(matrix[3], matrix[7], matrix[11]))
    }

    pub fn at(&self, stamp_s: f64) -> Option<Vector3<f64>> {
        let (after, gap_s) =
            (self.0.partition_point(|row| row.0 < stamp_s), |own_s: f64| (own_s - stamp_s).abs());
        let around = self.0.iter().skip(after.saturating_sub(1)).take(2);
        around
            .min_by(|a, b| gap_s(a.0).total_cmp(&gap_s(b.0)))
            .filter(|row| gap_s(row.0) <= MAX_GAP_S)
            .map(|row| row.1)
    }
}

#[cfg(test)]
mod tests;
