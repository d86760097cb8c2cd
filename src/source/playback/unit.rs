//! Weighing a depth unit that the source does not state against the depths themselves.
//!
//! A sensor that triangulates measures in even steps of inverse depth. The Kinect and its kin all have one size of
//! step, which tells their unit for certain. For other sensors there is only the size of the scene to go by.

use std::ops::RangeInclusive;

use crate::Frame;
use crate::source::contents::Known;

/// These are the numbers of units in a metre that sensors and data sets use.
const USUAL_SCALES: [f64; 5] = [100.0, 1000.0, 4000.0, 5000.0, 10_000.0];
const MILLIMETRES: f64 = 1000.0;
const TUM_SCALE: f64 = 5000.0;
/// Hand-held scans have a median depth in this range, and most often near `TYPICAL_M`.
const PLAUSIBLE_MEDIAN_M: RangeInclusive<f64> = 0.3..=4.0;
const TYPICAL_M: f64 = 1.0;
/// No depth camera sees a scene outside this range, whether or not a usual unit would mend it.
const POSSIBLE_MEDIAN_M: RangeInclusive<f64> = 0.05..=20.0;
/// A scene this far away, with nothing nearer than `SUSPECT_NEAREST_M`, is often a close one in a finer unit. A hall
/// is not mistaken for that, since it reaches more than `MAX_SUSPECT_SPAN` times as far as its nearest part.
const SUSPECT_MEDIAN_M: f64 = 2.0;
const SUSPECT_NEAREST_M: f64 = 1.2;
const MAX_SUSPECT_SPAN: f64 = 4.0;
/// The scene's size cannot tell units apart that are closer than this factor.
const MIN_TELLING_FACTOR: f64 = 3.0;
/// A Kinect, Xtion or Astra measures eighths of a pixel, with a focal length of 580 pixels and a baseline of 75 mm.
const KINECT_STEP_PER_M: f64 = 1.0 / (8.0 * 580.0 * 0.075);
/// Stereo cameras such as the D435 have steps in this range.
const STEREO_STEP_PER_M: RangeInclusive<f64> = 0.0008..=0.01;
const STEP_TOLERANCE: f64 = 0.08;
/// A step is measured over this many, since each is rounded to a whole unit.
const STEPS_IN_WINDOW: usize = 8;
/// The step between sampled pixels is a prime, so that the sample does not fall on a few columns.
const SAMPLE_STEP: usize = 13;

/// The unit to scan in, and why it may be wrong.
pub struct Weighed {
    pub unit_m: Known<f64>,
    pub warning: Option<String>,
}

/// Weighs the `assumed` unit, in which the `sample` is calibrated. `is_convention` is true if only a habit of data
/// sets speaks for that unit, and no standard.
pub fn weigh(assumed: Known<f64>, sample: &[Frame], is_convention: bool) -> Weighed {
    let scale = 1.0 / assumed.value;
    let Some(why) = &assumed.assumed else { return Weighed { unit_m: assumed, warning: None } };
    let Some(depths) = Depths::of(sample, scale) else { return Weighed { unit_m: assumed, warning: None } };
    if depths.has_kinect_steps(scale) {
        return Weighed { unit_m: assumed, warning: None };
    }
    let is_proven = |&other: &f64| depths.has_kinect_steps(other) && depths.were_millimetres(other);
    if let Some(proven) = USUAL_SCALES.into_iter().find(is_proven) {
        let why = format!("{proven} units a metre, as the depths' steps, which are a Kinect's, show");
        return Weighed { unit_m: Known::assumed(1.0 / proven, why), warning: None };
    }

    let median_m = depths.median / scale;
    let likely = depths.likelier_scale(scale);
    let is_possible = POSSIBLE_MEDIAN_M.contains(&median_m);
    // No unit is near enough to a metre to be confused with it at a size that a camera can see.
    let is_outdone =
        scale != 1.0 && likely.is_some_and(|likely| depths.speak_for(likely, scale, is_convention));
    let is_doubtful = !is_possible || is_outdone;
    if !is_doubtful {
        return Weighed { unit_m: assumed, warning: None };
    }
    // Metres that put the scene out of any camera's sight would give an empty scan, so a guess is better.
    if let Some(likely) = likely
        && scale == 1.0
        && !is_possible
    {
        let warning = format!(
            "as metres, the depths would put the scene {median_m:.0} m away, so they are taken to be {likely} units \
             a metre (--depth-scale {likely}), which puts it {:.2} m away. If that is wrong, give another",
            depths.median / likely
        );
        let why = format!("{likely} units a metre, going by the size of the scene");
        return Weighed { unit_m: Known::assumed(1.0 / likely, why), warning: Some(warning) };
    }
    let doubt = format!("the depth unit was assumed ({why}), which puts the scene {median_m:.2} m away");
    let usual = "1000 (mm), 4000 (L515), 5000 (TUM) or 10000 (D405)";
    let warning = match likely {
        Some(likely) => format!(
            "{doubt}. If that is wrong, try --depth-scale {likely}, which puts it {:.2} m away; the usual values \
             are {usual}",
            depths.median / likely
        ),
        None => format!("{doubt}. If that is wrong, give --depth-scale UNITS_PER_METRE, such as {usual}"),
    };
    Weighed { unit_m: assumed, warning: Some(warning) }
}

/// What a sample's depths are like. All lengths are in the images' own unit.
struct Depths {
    /// One depth in a hundred is nearer than `nearest`, and one is further than `furthest`.
    nearest: f64,
    furthest: f64,
    median: f64,
    /// This is the median of the frame that sees furthest, which something before the lens does not change.
    furthest_median: f64,
    /// These are the whole numbers that occur, in order.
    levels: Vec<u32>,
    /// This is the step in inverse depth between levels, if it is even.
    inverse_step: Option<f64>,
}

impl Depths {
    fn of(sample: &[Frame], scale: f64) -> Option<Self> {
        let mut all = Vec::new();
        let mut furthest_median = 0.0;
        for frame in sample {
            let sampled = (0..frame.calibration.depth.pixels()).step_by(SAMPLE_STEP);
            let mut own: Vec<f64> =
                sampled.filter_map(|index| Some(f64::from(frame.depth_m(index)?) * scale)).collect();
            if let Some(median) = quantile(&mut own, 0.5) {
                furthest_median = median.max(furthest_median);
            }
            all.extend(own);
        }
        let mut occurs = vec![false; 1 << 16];
        for depth in &all {
            occurs[usize::from(depth.round() as u16)] = true;
        }
        let levels: Vec<u32> = (1..u32::from(u16::MAX)).filter(|&level| occurs[level as usize]).collect();
        Some(Self {
            nearest: quantile(&mut all, 0.01)?,
            furthest: quantile(&mut all, 0.99)?,
            median: quantile(&mut all, 0.5)?,
            furthest_median,
            inverse_step: even_inverse_step(&levels),
            levels,
        })
    }

    fn has_kinect_steps(&self, scale: f64) -> bool {
        self.inverse_step.is_some_and(|step| (step * scale / KINECT_STEP_PER_M - 1.0).abs() < STEP_TOLERANCE)
    }

    /// Whether the depths are whole millimetres that were multiplied up to `scale`, as TUM's are. TUM then corrected
    /// them by a fraction, so a few steps are a unit off.
    fn were_millimetres(&self, scale: f64) -> bool {
        let factor = (scale / MILLIMETRES).round() as u32;
        let steps = self.levels.windows(2).map(|pair| pair[1] - pair[0]);
        let whole = steps.filter(|step| factor > 0 && step % factor == 0).count();
        self.levels.len() > 2 * STEPS_IN_WINDOW && 3 * whole > 2 * self.levels.len()
    }

    /// Finds the usual scale, well away from `scale`, that gives the scene the most ordinary size.
    fn likelier_scale(&self, scale: f64) -> Option<f64> {
        let differs = |other: &f64| (other / scale).max(scale / other) >= MIN_TELLING_FACTOR;
        let others = USUAL_SCALES.into_iter().filter(differs);
        let oddness = |other: &f64| {
            // Millimetres are by far the commonest unit, so any ordinary size will do for them.
            let median_m = self.median / other;
            let is_ordinary = *other == MILLIMETRES && PLAUSIBLE_MEDIAN_M.contains(&median_m);
            if is_ordinary { 0.0 } else { (median_m / TYPICAL_M).ln().abs() }
        };
        let best = others.min_by(|a, b| oddness(a).total_cmp(&oddness(b)));
        best.filter(|best| POSSIBLE_MEDIAN_M.contains(&(self.median / best)))
    }

    /// Whether the scene's size is a reason to prefer the scale `likely` to the assumed `scale`.
    fn speak_for(&self, likely: f64, scale: f64, is_convention: bool) -> bool {
        let median_m = self.median / scale;
        if likely > scale {
            let has_stereo_steps =
                self.inverse_step.is_some_and(|step| STEREO_STEP_PER_M.contains(&(step * scale)));
            let is_all_far = median_m > SUSPECT_MEDIAN_M
                && self.nearest / scale > SUSPECT_NEAREST_M
                && self.furthest < MAX_SUSPECT_SPAN * self.nearest;
            return median_m > *PLAUSIBLE_MEDIAN_M.end()
                || (is_convention && is_all_far && !has_stereo_steps);
        }
        // Many lists in TUM's form name images in millimetres, so any ordinary size in those is a reason.
        if (scale - TUM_SCALE).abs() < 1.0 && !self.were_millimetres(scale) {
            return self.furthest_median / MILLIMETRES <= *PLAUSIBLE_MEDIAN_M.end();
        }
        self.furthest_median / scale < *PLAUSIBLE_MEDIAN_M.start()
    }
}

/// Measures the step in inverse depth between `levels`, if it is the same over a good range of depths.
fn even_inverse_step(levels: &[u32]) -> Option<f64> {
    let step_of = |window: &[u32]| {
        (1.0 / f64::from(window[0]) - 1.0 / f64::from(window[STEPS_IN_WINDOW])) / STEPS_IN_WINDOW as f64
    };
    let windows = || levels.windows(STEPS_IN_WINDOW + 1);
    let mut steps: Vec<f64> = windows().map(step_of).collect();
    let median = quantile(&mut steps, 0.5)?;
    let agreeing: Vec<&[u32]> =
        windows().filter(|window| (step_of(window) / median - 1.0).abs() < STEP_TOLERANCE).collect();
    // Over a narrow range, even steps of depth would pass for even steps of its inverse.
    let is_wide = 2 * agreeing.last()?[0] > 3 * agreeing.first()?[0];
    (is_wide && 2 * agreeing.len() > steps.len()).then_some(median)
}

/// Returns the value that `share` of `values` are below, and leaves them in another order.
fn quantile(values: &mut [f64], share: f64) -> Option<f64> {
    if values.is_empty() {
        return None;
    }
    let (_, value, _) = values.select_nth_unstable_by((values.len() as f64 * share) as usize, f64::total_cmp);
    Some(*value)
}

#[cfg(test)]
mod tests;
