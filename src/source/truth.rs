//! Where the camera really was, for recordings that say.

use std::path::{Path, PathBuf};

use nalgebra::Vector3;

use super::folders::{lines, stamps};
use crate::files;

/// These files have lines of `timestamp tx ty tz qx qy qz qw`, as in the TUM data set.
pub const LISTS: [&str; 2] = ["groundtruth.txt", "reference_poses.txt"];
/// A position further than this in time from a frame says nothing about it.
const MAX_GAP_S: f64 = 0.02;

pub struct StampedPosition {
    pub stamp_s: f64,
    pub position: Vector3<f64>,
}

/// The camera's true positions, in order of time.
#[derive(Default)]
pub struct Truth(Vec<StampedPosition>);

/// Parses the words of `text`, if every one is a finite number.
fn numbers(text: &str) -> Option<Vec<f64>> {
    lines::fields(text).into_iter().map(lines::number).collect()
}

impl Truth {
    pub fn new(mut positions: Vec<StampedPosition>) -> Self {
        positions.sort_by(|a, b| a.stamp_s.total_cmp(&b.stamp_s));
        Self(positions)
    }

    pub fn listed_in(folder: &Path) -> Option<Self> {
        let text = LISTS.iter().find_map(|name| files::read_text(&folder.join(name)).ok())?;
        Some(Self::parse(&text))
    }

    fn parse(text: &str) -> Self {
        let mut positions = Vec::new();
        for row in text.lines().filter_map(numbers) {
            if let [stamp_s, x, y, z, _, _, _, _] = row[..] {
                positions.push(StampedPosition { stamp_s, position: Vector3::new(x, y, z) });
            }
        }
        // The images' times are turned into seconds too.
        let times: Vec<f64> = positions.iter().map(|row| row.stamp_s).collect();
        if let Some(unit) = stamps::unit_since_1970(&times) {
            for row in &mut positions {
                row.stamp_s /= unit.per_second;
            }
        }
        Self::new(positions)
    }

    pub fn at(&self, stamp_s: f64) -> Option<Vector3<f64>> {
        let gap_s = |row: &StampedPosition| (row.stamp_s - stamp_s).abs();
        let after = self.0.partition_point(|row| row.stamp_s < stamp_s);
        let neighbours = self.0.iter().skip(after.saturating_sub(1)).take(2);
        let nearest = neighbours.min_by(|a, b| gap_s(a).total_cmp(&gap_s(b)))?;
        (gap_s(nearest) <= MAX_GAP_S).then_some(nearest.position)
    }
}

/// 7-Scenes keeps a 4x4 pose matrix in this file beside each depth image.
pub fn file_beside(depth_file: &Path) -> PathBuf {
    depth_file.with_extension("").with_extension("pose.txt")
}

pub fn position_beside(depth_file: &Path) -> Option<Vector3<f64>> {
    let matrix = numbers(&files::read_text(&file_beside(depth_file)).ok()?)?;
    if matrix.len() != 16 {
        return None;
    }
    Some(Vector3::new(matrix[3], matrix[7], matrix[11]))
}

#[cfg(test)]
mod tests;
