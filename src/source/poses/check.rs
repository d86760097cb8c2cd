//! Testing given poses against the depth, and finding the form in which they would fit it.
//!
//! Points of one depth image are carried into a later one by the step between the two poses. The steps are short,
//! so that drift does not count against poses that are otherwise right.

use super::form::{Axes, Form, UNITS};
use crate::geometry::{Frame, Pose};

const PAIRS: usize = 8;
/// A pair's second frame is the first that has turned by this many radians, or is this much later.
const PAIR_TURN: f64 = 0.1;
const PAIR_TIME_S: f64 = 0.7;
/// This many columns and rows of points are taken from a depth image.
const GRID: [usize; 2] = [24, 18];
/// Hundreds of forms are first tried on every so many of the points. A prime does not fall on a few columns.
const COARSE_STEP: usize = 17;
/// This many of those forms are then tried on all of the points.
const FINALISTS: usize = 12;
/// A pair with fewer points than this says nothing.
const MIN_POINTS: usize = 40;
/// A depth is half a match if it is off by this much, and by this share of itself.
const SIGMA_M: f64 = 0.01;
const SIGMA_SHARE: f64 = 0.01;
/// A point is near the other image's surface within this many sigmas.
const NEAR_SIGMAS: f64 = 4.0;
/// Poses under which the points that stay in view match this well are right, and no other form is tried.
const SURE_MATCH: f64 = 0.8;
/// Another form explains the poses only if it scores this many times as much as they do, and wins in most pairs.
const MIN_GAIN: f64 = 1.25;
/// It must also score this many times as much as a camera that does not move, or does not shift.
const MIN_GAIN_OVER_REST: f64 = 1.1;
/// Poses fit the depth if this share of the points that stay in view is near its surface.
const MIN_NEAR_SHARE: f64 = 0.6;
/// Each way in which a form departs from ours multiplies its score by this, so the simplest explanation wins.
const DEPARTURE_COST: f64 = 0.96;

/// What the depth says of a list of poses.
#[derive(Debug, PartialEq)]
pub enum Verdict {
    /// They fit, or the frames do not tell.
    Uncontradicted,
    FitAs(Form),
    Contradicted,
}

/// Chooses pairs of frames from all over a recording. It takes each frame's stamp and pose, and returns indices.
pub fn choose_pairs(frames: &[(f64, Option<Pose>)]) -> Vec<[usize; 2]> {
    let posed: Vec<(usize, f64, Pose)> = frames
        .iter()
        .enumerate()
        .filter_map(|(index, &(stamp_s, pose))| Some((index, stamp_s, pose?)))
        .collect();
    let mut pairs = Vec::new();
    for start in (0..posed.len()).step_by(posed.len().div_ceil(PAIRS).max(1)) {
        let (first, first_s, first_pose) = posed[start];
        // The angle of a step is the same in every form, where its length is not.
        let is_far = |(_, stamp_s, pose): &&(usize, f64, Pose)| {
            stamp_s - first_s >= PAIR_TIME_S || first_pose.rotation.angle_to(&pose.rotation) >= PAIR_TURN
        };
        let later = &posed[start + 1..];
        if let Some(&(second, ..)) = later.iter().find(is_far).or(later.last()) {
            pairs.push([first, second]);
        }
    }
    pairs
}

/// Two frames, and their poses as they were read.
pub struct Pair {
    /// These are in the first frame's camera.
    points: Vec<[f64; 3]>,
    second: Frame,
    poses: [Pose; 2],
}

/// The depth that a frame has in the direction of a point.
fn depth_towards(frame: &Frame, [x, y, z]: [f64; 3]) -> Option<f64> {
    let camera = &frame.calibration.depth;
    let pixel = |[x, y]: [f64; 2]| {
        let column = camera.fx * x + camera.cx + 0.5;
        let row = camera.fy * y + camera.cy + 0.5;
        let is_inside =
            column >= 0.0 && row >= 0.0 && column < camera.width as f64 && row < camera.height as f64;
        is_inside.then(|| row as usize * camera.width + column as usize)
    };
    // A lens's model may fold back what is far outside its view.
    if z <= 0.0 || pixel([x / z, y / z]).is_none() {
        return None;
    }
    frame.depth_m(pixel(frame.calibration.depth_distortion.apply([x / z, y / z]))?).map(f64::from)
}

impl Pair {
    /// Returns `None` if a frame has no given pose, or the first has too little depth.
    pub fn new(first: &Frame, second: Frame) -> Option<Self> {
        let camera = &first.calibration.depth;
        let mut points = Vec::new();
        for cell in 0..GRID[0] * GRID[1] {
            let x = (2 * (cell % GRID[0]) + 1) * camera.width / (2 * GRID[0]);
            let y = (2 * (cell / GRID[0]) + 1) * camera.height / (2 * GRID[1]);
            let ray: [f64; 3] = camera.ray(x as f64, y as f64).into();
            points.extend(depth_towards(first, ray).map(|depth_m| ray.map(|part| part * depth_m)));
        }
        let poses = [first.given_pose?, second.given_pose?];
        (points.len() >= MIN_POINTS).then_some(Self { points, second, poses })
    }

    /// Carries every `step`-th point into the second frame.
    fn fit(&self, second_from_first: &Pose, step: usize) -> Fit {
        let mut fit = Fit::default();
        let share = 1.0 / self.points.len().div_ceil(step) as f64;
        let columns: [[f64; 4]; 4] = second_from_first.to_homogeneous().into();
        let [right, down, forward, origin] = columns;
        for [x, y, z] in self.points.iter().step_by(step) {
            let along = |axis: usize| right[axis] * x + down[axis] * y + forward[axis] * z + origin[axis];
            let moved = [along(0), along(1), along(2)];
            let Some(depth_m) = depth_towards(&self.second, moved) else { continue };
            let sigmas = (moved[2] - depth_m).abs() / (SIGMA_M + SIGMA_SHARE * depth_m);
            fit.seen += share;
            fit.score += share / (1.0 + sigmas * sigmas);
            if sigmas < NEAR_SIGMAS {
                fit.near += share;
            }
        }
        fit
    }

    fn step_as(&self, form: Form) -> Pose {
        let [first, second] = self.poses.map(|pose| form.to_ours(&pose));
        second.inv_mul(&first)
    }

    fn fit_as(&self, form: Form) -> Fit {
        self.fit(&self.step_as(form), 1)
    }
}

/// How points land in another depth image. Each number is a share of the points.
#[derive(Clone, Copy, Debug, Default)]
struct Fit {
    /// These land on a pixel that has depth.
    seen: f64,
    near: f64,
    /// A point counts for 1 if it is on the surface, and for less the further it is from it.
    score: f64,
}

fn mean_fit(pairs: &[Pair], fit_of: impl Fn(&Pair) -> Fit) -> Fit {
    let mut mean = Fit::default();
    for fit in pairs.iter().map(fit_of) {
        mean.seen += fit.seen / pairs.len() as f64;
        mean.near += fit.near / pairs.len() as f64;
        mean.score += fit.score / pairs.len() as f64;
    }
    mean
}

/// How well poses in the form `stated` fit, from 0 to 1.
pub fn score(pairs: &[Pair], stated: Form) -> f64 {
    mean_fit(pairs, |pair| pair.fit_as(stated)).score
}

/// Judges poses that are said to be in the form `stated`.
pub fn judge(pairs: &[Pair], stated: Form) -> Verdict {
    let given = mean_fit(pairs, |pair| pair.fit_as(stated));
    if pairs.is_empty() || given.score > SURE_MATCH * given.seen.max(0.5) {
        return Verdict::Uncontradicted;
    }
    let at_rest = mean_fit(pairs, |pair| pair.fit(&Pose::identity(), 1));
    let form = likeliest_form(pairs);
    let best = mean_fit(pairs, |pair| pair.fit_as(form));
    let wins = pairs.iter().filter(|pair| pair.fit_as(form).score > pair.fit_as(stated).score).count();
    // A small unit would otherwise explain any positions that are merely noisy, by taking them away.
    let is_unit_shown = form.unit_m == stated.unit_m
        || best.score > MIN_GAIN_OVER_REST * score(pairs, Form { unit_m: 0.0, ..form });
    if best.score > MIN_GAIN * given.score
        && best.score > MIN_GAIN_OVER_REST * at_rest.score
        && best.near > MIN_NEAR_SHARE * best.seen
        && 4 * wins >= 3 * pairs.len()
        && is_unit_shown
    {
        return Verdict::FitAs(form);
    }
    // Views that the poses keep apart contradict them only if they are plainly of the same thing.
    let is_off_surface = given.seen > 0.2 && given.near < MIN_NEAR_SHARE * given.seen;
    if is_off_surface || at_rest.near > 0.3 + 2.0 * given.near {
        Verdict::Contradicted
    } else {
        Verdict::Uncontradicted
    }
}

fn likeliest_form(pairs: &[Pair]) -> Form {
    let mut forms = Vec::new();
    for axes in Axes::ALL {
        for [is_inverted, is_w_first] in [[false, false], [true, false], [false, true], [true, true]] {
            forms.push(Form { is_inverted, is_w_first, axes, unit_m: 1.0 });
        }
    }
    let named: Vec<f64> = UNITS.iter().map(|unit| unit.2).chain([1.0]).collect();
    // Poses from a single camera have a scale of their own. A scale near 1 is no other unit, but drift.
    let others = [0.002, 0.005, 0.05, 0.15, 0.2, 0.4, 0.5, 2.0, 3.0, 5.0, 7.0, 10.0, 20.0, 100.0, 1000.0];
    let merit = |form: Form, step: usize| {
        let departures = form.departures().len() + usize::from(!named.contains(&form.unit_m));
        mean_fit(pairs, |pair| pair.fit(&pair.step_as(form), step)).score
            * DEPARTURE_COST.powi(departures as i32)
    };
    let mut ranked = Vec::new();
    for &unit_m in named.iter().chain(&others) {
        for form in forms.iter().map(|&form| Form { unit_m, ..form }) {
            ranked.push((form, merit(form, COARSE_STEP)));
        }
    }
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    let finalists = ranked.iter().take(FINALISTS).map(|&(form, _)| (form, merit(form, 1)));
    finalists.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(Form::OURS, |(form, _)| form)
}
