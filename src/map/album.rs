//! Which of the kept frames serve as photographs.

use super::atlas::{Atlas, change_of_view};
use crate::Result;
use crate::packed::FullSize;
use crate::progress::reached;
use crate::store::Store;

/// No two photographs have views that differ by less than this many radians.
const MIN_CHANGE: f64 = 0.12;
/// A fragment that would have more photographs has them further apart.
const MAX_PHOTOGRAPHS: usize = 1000;

impl Atlas {
    /// The sharpest kept frame for each view of `fragment`, as indices in rising order.
    pub fn photographs(&self, fragment: usize) -> Result<Vec<usize>> {
        let mut candidates = Vec::new();
        for (index, kept) in self.kept.iter().enumerate() {
            let has_colour =
                kept.frame.calibration.colour.is_some() && !kept.frame.colour.bytes()?.is_empty();
            if has_colour && self.fragment_of(&self.path[kept.step]) == fragment {
                // A photograph whose source has gone is not given up for a slightly sharper small image.
                let is_full_size = !matches!(kept.frame.full_size, FullSize::None);
                candidates.push((index, self.sharpness(kept.step) + f32::from(is_full_size)));
            }
        }
        candidates.sort_by(|(_, a), (_, b)| b.total_cmp(a));
        let mut min_change = MIN_CHANGE;
        loop {
            if let Some(mut chosen) = self.spaced(candidates.iter().map(|&(index, _)| index), min_change) {
                chosen.sort_unstable();
                return Ok(chosen);
            }
            min_change *= 1.25;
        }
    }

    /// Each of `candidates` that is not like one before it, unless those are too many.
    fn spaced(&self, candidates: impl Iterator<Item = usize>, min_change: f64) -> Option<Vec<usize>> {
        let step_of = |index: usize| &self.path[self.kept[index].step];
        let mut chosen: Vec<usize> = Vec::new();
        for candidate in candidates {
            let step = step_of(candidate);
            let depth_m = self.keyframes[step.keyframe].depth_m;
            let is_alike = |&other: &usize| {
                let other = &step_of(other).pose;
                let is_near =
                    (other.translation.vector - step.pose.translation.vector).norm() < min_change * depth_m;
                is_near && change_of_view(&step.pose.inv_mul(other), depth_m) < min_change
            };
            if !chosen.iter().any(is_alike) {
                chosen.push(candidate);
            }
            if chosen.len() > MAX_PHOTOGRAPHS {
                return None;
            }
        }
        Some(chosen)
    }

    /// Takes the photographs out of their source at full size. Returns a warning if some could not be read.
    pub(super) fn keep_photographs(&mut self, store: &Store) -> Result<Option<String>> {
        if !self.kept.iter().any(|kept| matches!(kept.frame.full_size, FullSize::InSource(_))) {
            return Ok(None);
        }
        let mut wanted = Vec::new();
        for fragment in self.fragments() {
            wanted.extend(self.photographs(fragment)?);
        }
        wanted.sort_unstable();
        let mut warning = None;
        for (done, &index) in wanted.iter().enumerate() {
            reached(done, wanted.len())?;
            let full_size = &mut self.kept[index].frame.full_size;
            let FullSize::InSource(photograph) = full_size else { continue };
            match (photograph.read)() {
                Ok(jpeg) => *full_size = FullSize::Kept(photograph.size, store.put(jpeg)),
                Err(error) => {
                    warning = Some(format!(
                        "not every photograph could be kept at full size, so a texture will be less sharp: {error}"
                    ));
                }
            }
        }
        // The others are let go, so that the scan is as it will be when it is opened again. One that failed is tried again.
        for (index, kept) in self.kept.iter_mut().enumerate() {
            if matches!(kept.frame.full_size, FullSize::InSource(_)) && wanted.binary_search(&index).is_err()
            {
                kept.frame.full_size = FullSize::None;
            }
        }
        Ok(warning)
    }
}
