//! Which shots overlap. Each is compared with a few others only, so the cost grows with their number.

use super::shot::Posed;

/// The overlap is measured on about this many samples.
const PROBES: usize = 48;
const MIN_OVERLAP: f64 = 0.15;
/// A probe counts if the other shot has a surface within this share of its depth.
const MAX_DEPTH_GAP: f64 = 0.1;
/// A shot this near in time to one that is chosen already adds little, so its overlap counts for less.
const NEAR_IN_TIME: usize = 3;
const REPEAT_SHARE: f64 = 0.4;

/// The share of the source's samples that the target sees too.
fn overlap(source: &Posed, target: &Posed) -> f64 {
    let target_from_source = target.pose.inv_mul(&source.pose);
    if target_from_source.translation.vector.norm() > f64::from(source.shot.sensor.max_depth_m) {
        return 0.0;
    }
    let probes = source.shot.samples.iter().step_by(source.shot.samples.len() / PROBES + 1);
    let count = probes.len().max(1);
    let mut seen = 0;
    for sample in probes {
        let point = target_from_source.transform_point(&(sample.ray.push(1.0) * sample.depth_m).into());
        if point.z > 0.05
            && let Some(depth_m) = target.shot.depth_at(&(point.coords.xy() / point.z))
            && (depth_m - point.z).abs() < MAX_DEPTH_GAP * point.z
        {
            seen += 1;
        }
    }
    f64::from(seen) / count as f64
}

/// Up to `most` of the `candidates`, which are indices into `all`: those that share the most with `own`, but
/// from as many different passes of the camera as there are. `own` must have its samples.
pub fn neighbours(
    own: &Posed,
    all: &[Posed],
    candidates: impl Iterator<Item = usize>,
    most: usize,
) -> Vec<usize> {
    let rated = candidates.map(|other| (other, overlap(own, &all[other])));
    let mut rated: Vec<(usize, f64)> = rated.filter(|&(_, overlap)| overlap >= MIN_OVERLAP).collect();
    let mut chosen = Vec::new();
    while chosen.len() < most
        && let Some(best) = (0..rated.len()).max_by(|&a, &b| rated[a].1.total_cmp(&rated[b].1))
    {
        let (other, _) = rated.swap_remove(best);
        chosen.push(other);
        for (candidate, rating) in &mut rated {
            if candidate.abs_diff(other) <= NEAR_IN_TIME {
                *rating *= REPEAT_SHARE;
            }
        }
    }
    chosen
}
