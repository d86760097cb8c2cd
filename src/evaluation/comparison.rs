//! The figures for a trajectory and its truth, with warnings where they would mislead.

use std::path::Path;

use nalgebra::Vector3;
use serde::Serialize;

use super::errors::{self, Absolute, Relative};
use super::pairing::{self, Pair, Paired};
use crate::geometry::StampedPose;
use crate::source::poses::{self, Axes, Form, PoseList, UNITS};
use crate::{Error, Result};

/// Poses without a partner get a warning if they are more than this share of the trajectory's.
const WARNED_SHARE: f64 = 0.1;
/// Another form of the truth is suggested if it leaves less than this share of the error.
const FAR_BETTER: f64 = 0.5;
/// An error this small is rounding, which no other form can be said to improve on.
const NEGLIGIBLE_M: f64 = 1e-3;
/// The truth may be in a unit if that makes the two paths the same size to within this factor.
const SAME_SIZE: f64 = 1.15;

/// What `eval --json` prints; `docs/files.md` describes each key.
#[derive(Debug, Serialize)]
pub struct Figures {
    pub poses: usize,
    pub paired: usize,
    pub length_m: f64,
    pub ate_rmse_m: f64,
    pub ate_median_m: f64,
    pub ate_max_m: f64,
    pub rpe_m: Option<f64>,
    pub rpe_deg: Option<f64>,
    pub rpe_interval_s: Option<f64>,
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
}

pub struct Evaluation {
    pub figures: Figures,
    /// The trajectory, moved onto the truth.
    pub(super) aligned: Vec<StampedPose>,
    /// The truth from the first pair to the last.
    pub(super) truth: Vec<StampedPose>,
    /// Each pair's stamp, and its error in metres.
    pub(super) errors: Vec<[f64; 2]>,
    /// The stamps are seconds, and do not count frames.
    pub(super) has_times: bool,
}

/// Reads two files of poses, and compares them. The truth is written in `form`.
pub fn evaluate(trajectory: &Path, truth: &Path, form: Form) -> Result<Evaluation> {
    compare(poses::read(trajectory)?, poses::read(truth)?, form).map_err(|problem| {
        Error::input(trajectory, format!("it cannot be compared with {}: {problem}", truth.display()))
    })
}

pub(super) fn compare(trajectory: PoseList, truth: PoseList, form: Form) -> Result<Evaluation, String> {
    let Paired { mut trajectory, mut truth, pairs: as_written, has_times, note } =
        pairing::pair(trajectory, truth)?;
    let pairs = converted(&as_written, form);
    let absolute =
        Absolute::of(&pairs).ok_or("no alignment was found. Check that the positions are in metres")?;
    let relative = Relative::of(&pairs);

    let mut notes = Vec::from_iter(note);
    if form != Form::OURS {
        notes.push(format!("the truth was read with --pose-form {form}"));
    }
    let mut warnings = Vec::from_iter(form_warning(&as_written, form));
    let unpaired = trajectory.len() - pairs.len();
    if unpaired as f64 > WARNED_SHARE * trajectory.len() as f64 {
        warnings.push(format!(
            "{unpaired} of the {} poses have no true pose, and were left out",
            trajectory.len()
        ));
    }
    let figures = Figures {
        poses: trajectory.len(),
        paired: pairs.len(),
        length_m: length_m(&pairs),
        ate_rmse_m: absolute.rmse_m(),
        ate_median_m: errors::median(absolute.errors_m.clone()),
        ate_max_m: absolute.errors_m.iter().copied().fold(0.0, f64::max),
        rpe_m: relative.map(|relative| relative.rmse_m),
        rpe_deg: relative.map(|relative| relative.rmse_rad.to_degrees()),
        rpe_interval_s: relative.filter(|_| has_times).map(|relative| relative.interval),
        notes,
        warnings,
    };

    for pose in &mut trajectory {
        pose.world_from_camera = absolute.truth_from_estimate * pose.world_from_camera;
    }
    let span = pairs[0].stamp - pairing::MAX_GAP_S..=pairs[pairs.len() - 1].stamp + pairing::MAX_GAP_S;
    truth.retain(|pose| span.contains(&pose.stamp_s));
    for pose in &mut truth {
        pose.world_from_camera = form.to_ours(&pose.world_from_camera);
    }
    let errors = pairs.iter().zip(absolute.errors_m).map(|(pair, error_m)| [pair.stamp, error_m]).collect();
    Ok(Evaluation { figures, aligned: trajectory, truth, errors, has_times })
}

fn converted(as_written: &[Pair], form: Form) -> Vec<Pair> {
    as_written.iter().map(|pair| Pair { truth: form.to_ours(&pair.truth), ..*pair }).collect()
}

fn length_m(pairs: &[Pair]) -> f64 {
    pairs
        .windows(2)
        .map(|two| (two[1].truth.translation.vector - two[0].truth.translation.vector).norm())
        .sum()
}

/// Says so if the truth fits far better when it is read in another form.
fn form_warning(as_written: &[Pair], given: Form) -> Option<String> {
    let given_misfit_m = misfit_m(&converted(as_written, given))?;
    if given_misfit_m < NEGLIGIBLE_M {
        return None;
    }
    let mut best = (given, given_misfit_m);
    for axes in Axes::ALL {
        for (is_inverted, is_w_first) in [(false, false), (true, false), (false, true), (true, true)] {
            let mut form = Form { is_inverted, is_w_first, axes, unit_m: 1.0 };
            form.unit_m = fitting_unit_m(&converted(as_written, form)).unwrap_or(given.unit_m);
            // Each form must beat the last by far, so that the plainest of several equal ones is named.
            if let Some(misfit_m) = misfit_m(&converted(as_written, form))
                && misfit_m.max(FAR_BETTER * NEGLIGIBLE_M) < FAR_BETTER * best.1
            {
                best = (form, misfit_m);
            }
        }
    }
    let (form, _) = best;
    if form == given {
        return None;
    }
    if form == Form::OURS {
        return Some("the truth fits far better as it is written: leave out --pose-form".into());
    }
    let causes: Vec<String> = form.departures().into_iter().map(|(_, meaning)| meaning).collect();
    Some(format!(
        "the truth seems to be {}, so these figures mislead: give --pose-form {form}",
        causes.join(", and ")
    ))
}

/// All the errors in one figure. A turn counts as the shift that it gives a point 1 m away.
fn misfit_m(pairs: &[Pair]) -> Option<f64> {
    let relative_m = Relative::of(pairs).map_or(0.0, |relative| relative.rmse_m + relative.rmse_rad);
    Some(Absolute::of(pairs)?.rmse_m() + relative_m)
}

/// The usual unit of length, if there is one, in which the true path is as large as the estimated one.
fn fitting_unit_m(pairs: &[Pair]) -> Option<f64> {
    let estimated: Vec<_> = pairs.iter().map(|pair| pair.estimate.translation.vector).collect();
    let true_positions: Vec<Vector3<f64>> = pairs.iter().map(|pair| pair.truth.translation.vector).collect();
    let ratio = errors::spread(&estimated).norm() / errors::spread(&true_positions).norm();
    let mut units_m = UNITS.iter().map(|unit| unit.2).chain([1.0]);
    units_m.find(|unit_m| (1.0 / SAME_SIZE..SAME_SIZE).contains(&(ratio / unit_m)))
}
