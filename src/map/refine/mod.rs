//! The refinement that ends a scan; `docs/tracking.md` has the method.
//!
//! A bundle adjustment moves the keyframes and estimates the camera's optics. Then every kept frame is placed
//! against the keyframes near it, and what did not stay is masked. It all runs on the host, in a fixed order, so the
//! result repeats exactly.

mod bundle;
mod dense;
mod equations;
mod hindsight;
mod landmarks;
mod pairs;
mod placing;
mod shot;
mod transient;
mod trust;

use nalgebra::Vector3;

use super::appearance::Landmark;
use super::atlas::{Atlas, KeptFrame};
use super::graph::{Graph, Solved};
use crate::geometry::estimate::{Twist, motion_of};
use crate::geometry::optics::{COLOUR_DELAY, Exposure, Optics};
use crate::geometry::{ObjectBox, Pose, SensorKind};
use crate::packed::PackedFrame;
use crate::threads::on_all_cores;
use crate::{Result, progress};
use bundle::Bundle;
use shot::{Posed, Shot};
use transient::Witnesses;
use trust::Trust;

/// The reach of each step of the bundle adjustment. Its pairs and landmarks are found anew for each round.
const ROUNDS_M: [&[f64]; 2] = [&[0.04, 0.02, 0.01, 0.005], &[0.01, 0.005, 0.0, 0.0, 0.0]];
/// With fewer keyframes than this, the optics cannot be told from the motion.
const MIN_KEYFRAMES_FOR_OPTICS: usize = 8;
/// A refinement is kept if it raises the score by this factor. A smaller gain is not worth fusing again.
const MIN_GAIN: f64 = 1.001;
/// Frames are decoded this many at a time, and the work can be cancelled between two batches.
const BATCH: usize = 64;

/// `work` for each index below `count`, which takes the progress from the first of `percent` to the second.
fn in_batches<T: Send>(
    count: usize,
    percent: [usize; 2],
    work: impl Fn(usize) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let mut results = Vec::with_capacity(count);
    for first in (0..count).step_by(BATCH) {
        progress::reached(percent[0] + (percent[1] - percent[0]) * first / count, 100)?;
        results.extend(on_all_cores(BATCH.min(count - first), |index| work(first + index))?);
    }
    Ok(results)
}

fn exposure_of(atlas: &Atlas, kept: &KeptFrame, optics: Optics) -> Exposure {
    Exposure { optics, velocity: atlas.velocity(kept.step), ..kept.frame.exposure }
}

/// A colour camera that was estimated from the images is right only to a pixel or two, and says that the depth
/// camera's numbers are nominal too. The poses of such a scan are not refined.
fn is_calibrated(atlas: &Atlas) -> bool {
    !atlas.kept.iter().any(|kept| kept.frame.calibration.colour.is_some_and(|colour| colour.estimated))
}

/// Whether all the frames can share one estimate of the optics.
fn is_of_one_camera(atlas: &Atlas) -> bool {
    let form = |kept: &KeptFrame| (kept.frame.calibration.depth.size(), kept.frame.sensor.noise_growth_per_m);
    atlas.kept.windows(2).all(|pair| form(&pair[0]) == form(&pair[1]))
}

/// The keyframes where the atlas has them, with optics that are exactly as calibrated.
fn posed<'a>(atlas: &Atlas, shots: &'a [Shot]) -> Vec<Posed<'a>> {
    let mut all = Vec::new();
    for (keyframe, shot) in atlas.keyframes.iter().zip(shots) {
        let exposure = exposure_of(atlas, &atlas.kept[keyframe.kept], Optics::default());
        all.push(Posed { shot, pose: keyframe.pose, exposure });
    }
    all
}

/// Takes from each shot the samples that another keyframe sees through. Returns the landmarks that pass that test.
fn drop_transients(
    atlas: &Atlas,
    shots: &mut [Shot],
    landmarks: &[Vec<Landmark>],
) -> Result<Vec<Vec<Landmark>>> {
    let fragments: Vec<usize> = atlas.keyframes.iter().map(|keyframe| keyframe.fragment).collect();
    let keyframes = posed(atlas, shots);
    let lasting = on_all_cores(keyframes.len(), |own| {
        let witnesses = Witnesses::of(own, &keyframes, &fragments);
        let mut samples = keyframes[own].shot.samples.clone();
        let mut landmarks = landmarks[own].clone();
        samples.retain(|sample| witnesses.allow(&(sample.ray.push(1.0) * sample.depth_m)));
        landmarks.retain(|landmark| witnesses.allow(&Vector3::from(landmark.point).cast()));
        Ok((samples, landmarks))
    })?;
    let mut all_landmarks = Vec::new();
    for (shot, (samples, landmarks)) in shots.iter_mut().zip(lasting) {
        shot.samples = samples;
        all_landmarks.push(landmarks);
    }
    Ok(all_landmarks)
}

/// What a refinement needs to know of the scan besides its map.
pub struct Circumstances<'a> {
    pub object: Option<&'a ObjectBox>,
    pub kind: SensorKind,
    pub ignores_moving: bool,
}

/// The atlas with better poses, rectified frames and fuller masks, or `None` if it has none to gain.
/// `landmarks` are each keyframe's.
pub fn refined(
    atlas: &Atlas,
    graph: &Graph,
    landmarks: &[Vec<Landmark>],
    circumstances: &Circumstances,
) -> Result<Option<Atlas>> {
    let can_adjust = is_calibrated(atlas);
    if !can_adjust && !circumstances.ignores_moving {
        return Ok(None);
    }
    let mut shots = in_batches(atlas.keyframes.len(), [0, 10], |index| {
        let keyframe = &atlas.keyframes[index];
        let kept = &atlas.kept[keyframe.kept];
        let shot = Shot::new(&kept.frame, circumstances.object, &keyframe.pose)?;
        Ok(shot.with_samples(&exposure_of(atlas, kept, Optics::default())))
    })?;
    let landmarks = drop_transients(atlas, &mut shots, landmarks)?;
    let adjusted = if can_adjust { adjusted(atlas, graph, &shots, &landmarks, circumstances)? } else { None };
    if !circumstances.ignores_moving {
        return Ok(adjusted);
    }
    let is_adjusted = adjusted.is_some();
    let mut refined = adjusted.unwrap_or_else(|| atlas.clone());
    let keyframes = posed(&refined, &shots);
    let has_new_masks = hindsight::mask_what_has_gone(&mut refined, &keyframes, [85, 100])?;
    Ok((is_adjusted || has_new_masks).then_some(refined))
}

/// The atlas with better poses and rectified frames, or `None` if none fit the images better than its own do.
fn adjusted(
    atlas: &Atlas,
    graph: &Graph,
    shots: &[Shot],
    landmarks: &[Vec<Landmark>],
    &Circumstances { object, kind, .. }: &Circumstances,
) -> Result<Option<Atlas>> {
    let kept_of = |keyframe: usize| &atlas.kept[atlas.keyframes[keyframe].kept];
    let mut before = posed(atlas, shots);
    let mut bundle = Bundle::new(before.clone(), graph);
    let mut trust = if shots.len() < MIN_KEYFRAMES_FOR_OPTICS || !is_of_one_camera(atlas) {
        Trust::Wholly
    } else if landmarks.iter().all(Vec::is_empty) {
        // By shape alone, a right focal length seems as wrong as a wrong one.
        Trust::InLens
    } else {
        Trust::TestingFocus
    };
    let steps: usize = ROUNDS_M.iter().map(|round| round.len()).sum();
    let mut done = 0;
    for round in ROUNDS_M {
        bundle.connect(landmarks)?;
        for &reach_m in round {
            progress::reached(10 + 50 * done / steps, 100)?;
            bundle.step(reach_m, if done == 0 { Trust::Wholly } else { trust }, kind)?;
            done += 1;
        }
        trust = trust.after_test(&bundle.optics());
    }
    for (keyframe, posed) in before.iter_mut().enumerate() {
        posed.exposure.optics = kept_of(keyframe).frame.exposure.optics;
    }
    let gain = bundle.score(&bundle.keyframes)? / bundle.score(&before)?;
    if gain.is_nan() || gain < MIN_GAIN {
        return Ok(None);
    }

    let mut refined = atlas.clone();
    let solved = |(posed, &fragment): (&Posed, &usize)| Solved { fragment, pose: posed.pose };
    let solution: Vec<Solved> = bundle.keyframes.iter().zip(&graph.fragments).map(solved).collect();
    refined.apply(&atlas.correction(&solution));
    for index in 0..refined.kept.len() {
        refined.kept[index].frame.exposure = exposure_of(&refined, &refined.kept[index], bundle.optics());
    }
    let mut poses = placed_frames(&refined, &bundle.keyframes, object)?;
    for (kept, pose) in refined.kept.iter_mut().zip(&mut poses) {
        move_to_stamp(&mut kept.frame, pose);
    }
    placing::move_path(&mut refined, &poses);
    Ok(Some(refined))
}

/// A stamp can be late, but never early. So where colour seems to have been taken after its stamp, it is the depth
/// that was taken before its own, and the camera had moved on by then.
fn move_to_stamp(frame: &mut PackedFrame, pose: &mut Pose) {
    let exposure = &mut frame.exposure;
    let lag_s = exposure.optics[COLOUR_DELAY].max(0.0);
    *pose *= motion_of(&(exposure.velocity * (lag_s - exposure.lag_s)));
    exposure.lag_s = lag_s;
    if exposure.velocity != Twist::zeros() {
        frame.later_from_now = motion_of(&(-exposure.velocity * exposure.colour_later_s()));
    }
}

/// The pose of each kept frame against the `keyframes`.
fn placed_frames(atlas: &Atlas, keyframes: &[Posed], object: Option<&ObjectBox>) -> Result<Vec<Pose>> {
    let near = on_all_cores(keyframes.len(), |own| Ok(placing::near_keyframes(atlas, keyframes, own)))?;
    in_batches(atlas.kept.len(), [60, 85], |index| {
        let KeptFrame { step, ref frame, .. } = atlas.kept[index];
        let step = atlas.path[step];
        if atlas.keyframes[step.keyframe].kept == index {
            return Ok(step.pose);
        }
        let shot = Shot::new(frame, object, &step.pose)?;
        Ok(placing::place(
            Posed { shot: &shot, pose: step.pose, exposure: frame.exposure },
            keyframes,
            &near[step.keyframe],
        ))
    })
}
