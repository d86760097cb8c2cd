//! Masks for what was fused although it did not stay. The scan judges each frame by those before it; here a frame is
//! judged by the keyframes after it, which show what has gone.

use std::sync::Arc;

use nalgebra::{Point3, Vector2};

use super::pairs::neighbours;
use super::shot::{Posed, Shot, least_factor, pinhole_depth};
use crate::geometry::moving::{Label, Sample, Segmenter};
use crate::geometry::{Image, Mask};
use crate::map::atlas::{Atlas, KeptFrame};
use crate::threads::on_all_cores;
use crate::{Result, progress};

/// A frame is judged at about 80x60 points, by this many later keyframes and this many earlier ones.
const MAX_POINTS: usize = 7000;
const LATER_WITNESSES: usize = 12;
const EARLIER_WITNESSES: usize = 4;
/// A witness agrees with a point if its own depth is within the noise, this, and this share of the range.
const AGREEING_M: f64 = 0.02;
const AGREEING_SHARE: f64 = 0.01;
/// It sees through the point if its depth is this many times as far beyond, also this many metres and radians aside.
const THROUGH_FACTOR: f64 = 2.0;
const ASIDE_M: f64 = 0.015;
const ASIDE_ANGLE: f64 = 0.015;
/// What a witness agrees with after this long, or agreed with this long before, stands still.
const LASTING_S: f64 = 2.0;
/// Frames are judged this many at a time.
const BATCH: usize = 64;

#[derive(Clone, Copy, PartialEq)]
enum Opinion {
    Agrees,
    SeesThrough,
}

/// What a shot says of a point in its camera's frame, unless that is hidden, or out of its view.
fn opinion(shot: &Shot, point: &Point3<f64>) -> Option<Opinion> {
    if point.z < f64::from(shot.sensor.min_depth_m) {
        return None;
    }
    let ray = point.coords.xy() / point.z;
    let depth_m = shot.depth_at(&ray)?;
    let tolerance_m = AGREEING_M + AGREEING_SHARE * point.z + 3.0 * shot.noise_m(point.z);
    if (depth_m - point.z).abs() < tolerance_m {
        return Some(Opinion::Agrees);
    }
    let beyond_m = point.z + THROUGH_FACTOR * tolerance_m;
    let aside = ASIDE_ANGLE + ASIDE_M / point.z;
    let is_clear = |[x, y]: [f64; 2]| {
        shot.depth_at(&(ray + Vector2::new(x, y) * aside)).is_some_and(|depth_m| depth_m > beyond_m)
    };
    let corners = [[-1.0, -1.0], [1.0, -1.0], [-1.0, 1.0], [1.0, 1.0]];
    (depth_m > beyond_m && corners.into_iter().all(is_clear)).then_some(Opinion::SeesThrough)
}

/// `opinions` come with how much later than the point they were formed, the latest first. A point has gone if the last
/// two witnesses saw through it, or the only one.
fn label_of(opinions: impl Iterator<Item = (f64, Opinion)>) -> Label {
    let mut label = Label::New;
    let mut has_stayed = false;
    for (later_s, opinion) in opinions {
        match opinion {
            Opinion::SeesThrough if later_s <= 0.0 || has_stayed => {}
            Opinion::SeesThrough if matches!(label, Label::Free) => break,
            Opinion::SeesThrough => label = Label::Free,
            Opinion::Agrees if later_s.abs() >= LASTING_S => return Label::Known,
            Opinion::Agrees => has_stayed = true,
        }
    }
    label
}

/// The keyframes that judge the frames of keyframe `own`, the latest first.
fn witnesses_of(own: usize, atlas: &Atlas, keyframes: &[Posed]) -> Vec<usize> {
    let is_joined = |other: &usize| atlas.keyframes[*other].fragment == atlas.keyframes[own].fragment;
    let later = (own + 1..keyframes.len()).filter(is_joined);
    let mut chosen = neighbours(&keyframes[own], keyframes, later, LATER_WITNESSES);
    chosen.extend(neighbours(&keyframes[own], keyframes, (0..own).filter(is_joined), EARLIER_WITNESSES));
    chosen.sort_unstable_by(|a, b| b.cmp(a));
    chosen
}

fn spacing_of(kept: &KeptFrame) -> usize {
    least_factor(kept.frame.calibration.depth.size(), MAX_POINTS)
}

/// A frame's samples as the `witnesses` label them. What lasts gets no depth, so that it is part of no thing.
fn labelled(
    atlas: &Atlas,
    kept: &KeptFrame,
    keyframes: &[Posed],
    witnesses: &[usize],
) -> Result<Vec<Sample>> {
    let step = atlas.path[kept.step];
    let mut views = Vec::new();
    for &witness in witnesses {
        let Posed { shot, pose, .. } = keyframes[witness];
        let later_s = atlas.path[atlas.step_of(witness)].stamp_s - step.stamp_s;
        views.push((shot, pose.inv_mul(&step.pose).to_homogeneous(), later_s));
    }
    let camera = kept.frame.calibration.depth;
    let depth = pinhole_depth(&kept.frame, &kept.frame.unpack_depth()?);
    let spacing = spacing_of(kept);
    let middle = |first: usize, side: usize| (first + spacing / 2).min(side - 1);
    let mut samples = Vec::new();
    for y in (0..camera.height).step_by(spacing).map(|first| middle(first, camera.height)) {
        for x in (0..camera.width).step_by(spacing).map(|first| middle(first, camera.width)) {
            let depth_m = depth[y * camera.width + x];
            let point = Point3::from(camera.ray(x as f64, y as f64) * f64::from(depth_m));
            let opinions = views.iter().filter_map(|(shot, witness_from_own, later_s)| {
                Some((*later_s, opinion(shot, &witness_from_own.transform_point(&point))?))
            });
            let label = if depth_m > 0.0 { label_of(opinions) } else { Label::Known };
            samples.push(Sample::new(if matches!(label, Label::Known) { 0.0 } else { depth_m }, label));
        }
    }
    Ok(samples)
}

/// `old` with `new` added, in the squares of the old one, or `None` if it has all of that already.
fn widened(old: Option<&Mask>, new: Mask, size: [usize; 2]) -> Option<Mask> {
    let Some(old) = old else { return Some(new) };
    let before = old.squares(size);
    let added = new.squares(size).stretched(before.size);
    let pixels: Vec<bool> = before.pixels.iter().zip(added.pixels).map(|(&was, is)| was || is).collect();
    if pixels == before.pixels {
        return None;
    }
    Some(Mask::new(&Image { size: before.size, pixels }, old.spacing()))
}

/// Adds to each kept frame's mask the things that later `keyframes` saw through. Returns whether there were any.
/// It takes the progress from the first of `percent` to the second.
pub fn mask_what_has_gone(atlas: &mut Atlas, keyframes: &[Posed], percent: [usize; 2]) -> Result<bool> {
    let witnesses = on_all_cores(keyframes.len(), |own| Ok(witnesses_of(own, atlas, keyframes)))?;
    let mut segmenter = Segmenter::default();
    let mut has_changed = false;
    // Going back in time, a thing is followed into space that no witness saw.
    let latest_first: Vec<usize> = (0..atlas.kept.len()).rev().collect();
    for batch in latest_first.chunks(BATCH) {
        progress::reached(percent[1] - (percent[1] - percent[0]) * batch[0] / latest_first.len(), 100)?;
        let all_samples = on_all_cores(batch.len(), |index| {
            let kept = &atlas.kept[batch[index]];
            labelled(atlas, kept, keyframes, &witnesses[atlas.path[kept.step].keyframe])
        })?;
        for (&index, samples) in batch.iter().zip(&all_samples) {
            let kept = &mut atlas.kept[index];
            let camera = kept.frame.calibration.depth;
            let Some(gone) = segmenter.find(samples, &camera, spacing_of(kept)) else { continue };
            if let Some(mask) = widened(kept.frame.moving.as_deref(), gone, camera.size()) {
                kept.frame.moving = Some(Arc::new(mask));
                has_changed = true;
            }
        }
    }
    Ok(has_changed)
}
