//! The dense terms between two shots: one's samples against the other's depth and intensity.
//!
//! The unknowns are a small motion of the samples in the target's frame, and then the optics.

use nalgebra::{Vector2, Vector3};

use super::shot::{Posed, Sample};
use crate::geometry::optics::{ColourSight, DEPTH_PARAMETERS, PARAMETERS};

pub const POSE_UNKNOWNS: usize = 6;
pub const ALL_UNKNOWNS: usize = POSE_UNKNOWNS + PARAMETERS;
const FIRST_COLOUR: usize = POSE_UNKNOWNS + DEPTH_PARAMETERS;

/// Neighbouring samples share much of their error, so each counts for only this much of a measurement.
const PIXEL_SHARE: f64 = 0.1;
/// A residual of this many sigmas has a quarter of its weight.
const ROBUST_SIGMAS: f64 = 3.0;
/// A surface that the target sees more steeply than this cosine says little, and may be hidden.
const MIN_FACING: f64 = 0.25;
/// Intensity runs from 0 to 1. Colour is never placed exactly, so a steep slope brings its own noise.
const INTENSITY_NOISE: f64 = 0.015;
const MISREGISTRATION: f64 = 0.0015;
/// Two shots' intensities are compared only if they correlate this well, over this many points.
const MIN_CORRELATION: f64 = 0.5;
const MIN_LIT_POINTS: f64 = 20.0;

/// The normal equations for the first `N` unknowns.
pub struct Sums<const N: usize> {
    pub matrix: [[f32; N]; N],
    pub right: [f32; N],
    /// A soft count of the samples that agree in shape, and of those that agree in intensity.
    pub score: f64,
}

impl<const N: usize> Sums<N> {
    pub fn scaled(mut self, share: f32) -> Self {
        for sum in self.matrix.as_flattened_mut().iter_mut().chain(&mut self.right) {
            *sum *= share;
        }
        self
    }

    /// Only the first `used` of the slopes can be other than zero.
    #[inline]
    fn add(&mut self, slopes: &[f64; ALL_UNKNOWNS], used: usize, residual: f64, weight: f64) {
        let slopes: [f32; N] = std::array::from_fn(|index| slopes[index] as f32);
        for ((row, right), slope) in self.matrix.iter_mut().zip(&mut self.right).zip(slopes).take(used) {
            let weighted = slope * weight as f32;
            for (sum, other) in row.iter_mut().zip(&slopes) {
                *sum += weighted * other;
            }
            *right -= weighted * residual as f32;
        }
    }
}

/// The Geman-McClure weight.
#[inline]
fn robust(ratio: f64) -> f64 {
    (1.0 + ratio * ratio).powi(-2)
}

/// A sample's intensity in one shot.
struct Lit {
    sight: ColourSight,
    intensity: f64,
    slopes: Vector2<f64>,
}

impl Lit {
    #[inline]
    fn of(posed: &Posed, point: &Vector3<f64>) -> Option<Self> {
        let sight = posed.exposure.colour_sight(&posed.shot.calibration, point)?;
        let (intensity, slopes) = posed.shot.intensity_at(&sight.pixel)?;
        Some(Self { sight, intensity, slopes })
    }
}

/// A sample that lies on the target's surface, and has an intensity in both shots.
struct Shared<'a> {
    sample: &'a Sample,
    /// In the target's frame.
    point: Vector3<f64>,
    closeness: f64,
    in_source: Lit,
    in_target: Lit,
}

/// The gain and the offset that give the source's intensities the target's mean and contrast.
fn matching_light(shared: &[Shared]) -> Option<(f64, f64)> {
    let mut sums = [0.0; 6];
    for point in shared {
        let a = point.in_source.intensity;
        let b = point.in_target.intensity;
        for (sum, term) in sums.iter_mut().zip([1.0, a, b, a * a, b * b, a * b]) {
            *sum += point.closeness * term;
        }
    }
    let [_, a, b, aa, bb, ab] = sums.map(|sum| sum / sums[0]);
    let source_variance = aa - a * a + 1e-5;
    let target_variance = bb - b * b + 1e-5;
    let correlation = (ab - a * b) / (source_variance * target_variance).sqrt();
    let gain = (target_variance / source_variance).sqrt().clamp(0.4, 2.5);
    (sums[0] >= MIN_LIT_POINTS && correlation >= MIN_CORRELATION).then_some((gain, b - gain * a))
}

/// The slopes of a residual that grows along `pull` at `point`, by the motion.
#[inline]
fn motion_slopes(point: &Vector3<f64>, pull: &Vector3<f64>) -> [f64; ALL_UNKNOWNS] {
    let turn = point.cross(pull);
    let mut slopes = [0.0; ALL_UNKNOWNS];
    slopes[..POSE_UNKNOWNS].copy_from_slice(&[pull.x, pull.y, pull.z, turn.x, turn.y, turn.z]);
    slopes
}

/// A residual of up to about `reach_m` beyond the noise still pulls.
pub fn pair_sums<const N: usize>(source: &Posed, target: &Posed, reach_m: f64) -> Sums<N> {
    let mut sums = Sums { matrix: [[0.0; N]; N], right: [0.0; N], score: 0.0 };
    let target_from_source = target.pose.inv_mul(&source.pose);
    let rotation = target_from_source.rotation.to_rotation_matrix().into_inner();
    let source_camera = &source.shot.calibration.depth;
    let target_camera = &target.shot.calibration.depth;

    let mut shared = Vec::with_capacity(source.shot.samples.len());
    for sample in &source.shot.samples {
        let own = source.exposure.point(source_camera, &sample.ray, sample.depth_m);
        let point = rotation * own + target_from_source.translation.vector;
        let normal = rotation * sample.normal;
        if point.z < 0.05 || -normal.dot(&point) < MIN_FACING * point.norm() {
            continue;
        }
        let ray = target.exposure.depth_ray(target_camera, &point);
        let Some(depth_m) = target.shot.depth_at(&ray) else { continue };
        let residual = normal.dot(&(point - target.exposure.point(target_camera, &ray, depth_m)));
        let variance = source.shot.noise_m(sample.depth_m).powi(2) + target.shot.noise_m(depth_m).powi(2);
        let closeness = robust(residual / (reach_m + ROBUST_SIGMAS * variance.sqrt()));
        if closeness < 0.01 {
            continue;
        }
        let mut slopes = motion_slopes(&point, &normal);
        if N > POSE_UNKNOWNS {
            let by_source =
                source.exposure.point_slopes(source_camera, &sample.ray, sample.depth_m, &sample.normal);
            let by_target = target.exposure.point_slopes(target_camera, &ray, depth_m, &normal);
            for index in 0..DEPTH_PARAMETERS {
                slopes[POSE_UNKNOWNS + index] = by_source[index] - by_target[index];
            }
        }
        sums.add(&slopes, FIRST_COLOUR, residual, PIXEL_SHARE * closeness / variance);
        sums.score += closeness.sqrt();
        if let Some(in_source) = Lit::of(source, &own)
            && let Some(in_target) = Lit::of(target, &point)
        {
            shared.push(Shared { sample, point, closeness, in_source, in_target });
        }
    }

    let (Some((gain, offset)), Some(colour)) = (matching_light(&shared), &target.shot.calibration.colour)
    else {
        return sums;
    };
    let misregistration = MISREGISTRATION * colour.intrinsics.fx;
    for Shared { sample, point, closeness, in_source, in_target } in shared {
        let residual = in_target.intensity - (gain * in_source.intensity + offset);
        let variance = INTENSITY_NOISE.powi(2) + misregistration.powi(2) * in_target.slopes.norm_squared();
        let likeness = robust(residual / (ROBUST_SIGMAS * variance.sqrt()));
        let pull = in_target.sight.by_point.tr_mul(&in_target.slopes);
        let mut slopes = motion_slopes(&point, &pull);
        if N > POSE_UNKNOWNS {
            let source_slopes = in_source.slopes * gain;
            let net_pull = rotation.tr_mul(&pull) - in_source.sight.by_point.tr_mul(&source_slopes);
            slopes[POSE_UNKNOWNS..FIRST_COLOUR].copy_from_slice(&source.exposure.point_slopes(
                source_camera,
                &sample.ray,
                sample.depth_m,
                &net_pull,
            ));
            let by_optics = in_target.sight.by_optics().into_iter().zip(in_source.sight.by_optics());
            for (slope, (by_target, by_source)) in slopes[FIRST_COLOUR..].iter_mut().zip(by_optics) {
                *slope = in_target.slopes.dot(&by_target) - source_slopes.dot(&by_source);
            }
        }
        sums.add(&slopes, ALL_UNKNOWNS, residual, PIXEL_SHARE * closeness * likeness / variance);
        sums.score += closeness * likeness.sqrt();
    }
    sums
}
