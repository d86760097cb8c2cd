//! Landmarks that several keyframes share: finding them, and their part in the bundle adjustment.
//!
//! A landmark's position is an unknown too. It is eliminated from the equations by the Schur complement, and is
//! solved for afresh at each step.

use std::collections::BTreeMap;

use nalgebra::{Matrix3, Matrix6x3, Point3, SMatrix, SVector, Vector2, Vector3};

use super::equations::Equations;
use super::shot::Posed;
use crate::geometry::optics::{DEPTH_PARAMETERS, PARAMETERS};
use crate::map::appearance::Landmark;

/// A match is looked for within this share of the depth of where the poses put it.
const SEARCH_SHARE: f32 = 0.04;
/// Descriptors are bytes with a length of 200. A match is nearer than this, and than this share of the next.
const MAX_DISTANCE: f32 = 70.0;
const MAX_RATIO: f32 = 0.8;
/// A landmark is split after this many keyframes, since its cost grows with their square.
const MAX_SIGHTINGS: usize = 10;
/// One sigma of a landmark's direction, in radians, and of its depth beyond the noise, as a share of that.
const DIRECTION_SIGMA: f64 = 0.002;
const DEPTH_SIGMA: f64 = 0.01;
/// A view's landmarks share much of their error, so each counts for only this much of a measurement.
const SIGHTING_SHARE: f64 = 0.3;
const ROBUST_SIGMAS: f64 = 3.0;

/// A landmark as one keyframe saw it.
#[derive(Clone, Copy)]
pub struct Sighting {
    keyframe: usize,
    pixel: Vector2<f64>,
    /// In the keyframe's camera, as it was calibrated.
    point: Vector3<f64>,
}

/// One landmark's sightings, each from another keyframe.
pub type Track = Vec<Sighting>;

fn distance(a: &Landmark, b: &Landmark) -> f32 {
    let squares = a.descriptor.iter().zip(&b.descriptor).map(|(&a, &b)| (i32::from(a) - i32::from(b)).pow(2));
    (squares.sum::<i32>() as f32).sqrt()
}

/// The index in each keyframe of the landmarks that look alike and lie together.
pub fn matches([first, second]: [&Posed; 2], landmarks: [&[Landmark]; 2]) -> Vec<[usize; 2]> {
    let second_from_first = second.pose.inv_mul(&first.pose).cast::<f32>();
    let mut by_x: Vec<(f32, usize)> = landmarks[1].iter().map(|other| other.point[0]).zip(0..).collect();
    by_x.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut matches = Vec::new();
    for (own, landmark) in landmarks[0].iter().enumerate() {
        let [x, y, z]: [f32; 3] = (second_from_first * Point3::from(landmark.point)).into();
        let reach_m = SEARCH_SHARE * z;
        let mut best = (f32::MAX, 0);
        let mut next = f32::MAX;
        let from = by_x.partition_point(|&(other_x, _)| other_x - x <= -reach_m);
        for &(_, index) in by_x[from..].iter().take_while(|(other_x, _)| other_x - x < reach_m) {
            let other = &landmarks[1][index];
            let is_near = (other.point[1] - y).abs() < reach_m && (other.point[2] - z).abs() < reach_m;
            if is_near && other.laplacian == landmark.laplacian {
                let distance = distance(landmark, other);
                next = next.min(distance.max(best.0));
                if distance < best.0 {
                    best = (distance, index);
                }
            }
        }
        if best.0 < MAX_DISTANCE && best.0 < MAX_RATIO * next {
            matches.push([own, best.1]);
        }
    }
    matches
}

/// Chains the `matches` of each of the `pairs` of keyframes. A match that would have one keyframe see a landmark
/// twice is dropped.
pub fn tracks(landmarks: &[Vec<Landmark>], pairs: &[[usize; 2]], matches: &[Vec<[usize; 2]>]) -> Vec<Track> {
    let mut members: Vec<Vec<(usize, usize)>> = Vec::new();
    let mut track_of = BTreeMap::new();
    for (keyframes, matches) in pairs.iter().zip(matches) {
        for indices in matches {
            let [first, second] = [0, 1].map(|side| {
                let member = (keyframes[side], indices[side]);
                *track_of.entry(member).or_insert_with(|| {
                    members.push(vec![member]);
                    members.len() - 1
                })
            });
            let shares_a_keyframe = members[first].iter().any(|a| members[second].iter().any(|b| a.0 == b.0));
            if shares_a_keyframe || members[first].len() + members[second].len() > MAX_SIGHTINGS {
                continue;
            }
            for member in std::mem::take(&mut members[second]) {
                track_of.insert(member, first);
                members[first].push(member);
            }
        }
    }
    let sighting = |&(keyframe, index): &(usize, usize)| {
        let Landmark { pixel, point, .. } = landmarks[keyframe][index];
        Sighting { keyframe, pixel: Vector2::from(pixel).cast(), point: Vector3::from(point).cast() }
    };
    members.iter().filter(|track| track.len() > 1).map(|track| track.iter().map(sighting).collect()).collect()
}

/// A sighting's two residuals in the colour image and its one in depth, in weighted sigmas, with their slopes.
struct Residual {
    keyframe: usize,
    value: Vector3<f64>,
    by_landmark: Matrix3<f64>,
    /// These two are transposed.
    by_pose: Matrix6x3<f64>,
    by_optics: SMatrix<f64, PARAMETERS, 3>,
}

impl Sighting {
    fn measured(&self, posed: &Posed) -> Vector3<f64> {
        posed.exposure.point(&posed.shot.calibration.depth, &(self.point.xy() / self.point.z), self.point.z)
    }

    fn residual(&self, posed: &Posed, landmark: &Point3<f64>, reach: f64) -> Option<Residual> {
        let calibration = &posed.shot.calibration;
        let point = posed.pose.inverse_transform_point(landmark).coords;
        let sight = posed.exposure.colour_sight(calibration, &point)?;
        let per_pixel = 1.0 / (DIRECTION_SIGMA * calibration.colour?.intrinsics.fx);
        let per_metre = 1.0 / (posed.shot.noise_m(self.point.z) + DEPTH_SIGMA * self.point.z);
        let value =
            ((sight.pixel - self.pixel) * per_pixel).push((point.z - self.measured(posed).z) * per_metre);
        let root_weight = 1.0 / (1.0 + value.norm_squared() / (ROBUST_SIGMAS + reach).powi(2));

        let mut by_point = (sight.by_point * per_pixel).insert_row(2, 0.0);
        by_point[(2, 2)] = per_metre;
        by_point *= root_weight;
        let mut by_pose = Matrix6x3::zeros();
        by_pose.fixed_rows_mut::<3>(0).copy_from(&-by_point.transpose());
        by_pose.fixed_rows_mut::<3>(3).copy_from(&(by_point * point.cross_matrix()).transpose());
        let mut by_optics = SMatrix::zeros();
        let ray = self.point.xy() / self.point.z;
        for (index, slope) in posed
            .exposure
            .point_slopes(&calibration.depth, &ray, self.point.z, &Vector3::z())
            .iter()
            .enumerate()
        {
            by_optics[(index, 2)] = -slope * per_metre * root_weight;
        }
        for (index, slope) in (DEPTH_PARAMETERS..).zip(sight.by_optics()) {
            by_optics[(index, 0)] = slope.x * per_pixel * root_weight;
            by_optics[(index, 1)] = slope.y * per_pixel * root_weight;
        }
        let by_landmark = by_point * posed.pose.rotation.inverse().to_rotation_matrix();
        Some(Residual {
            keyframe: self.keyframe,
            value: value * root_weight,
            by_landmark,
            by_pose,
            by_optics,
        })
    }
}

/// The inverse of the landmark's own block of the normal equations, and its right-hand side.
fn own_block(residuals: &[Residual]) -> Option<(Matrix3<f64>, Vector3<f64>)> {
    let matrix: Matrix3<f64> = residuals.iter().map(|r| r.by_landmark.tr_mul(&r.by_landmark)).sum();
    let right = residuals.iter().map(|r| -r.by_landmark.tr_mul(&r.value)).sum();
    Some(((matrix + Matrix3::identity()).try_inverse()?, right))
}

/// Adds the landmarks' terms. A residual of up to about `reach` sigmas beyond the usual still pulls.
pub fn add_terms(equations: &mut Equations, tracks: &[Track], keyframes: &[Posed], reach: f64) {
    for track in tracks {
        let in_world = |sighting: &Sighting| {
            let posed = &keyframes[sighting.keyframe];
            posed.pose.transform_point(&sighting.measured(posed).into()).coords
        };
        let residuals_at = |landmark: &Point3<f64>| -> Vec<Residual> {
            track
                .iter()
                .filter_map(|sighting| sighting.residual(&keyframes[sighting.keyframe], landmark, reach))
                .collect()
        };
        let mean = Point3::from(track.iter().map(in_world).sum::<Vector3<f64>>() / track.len() as f64);
        let Some((inverse, right)) = own_block(&residuals_at(&mean)) else { continue };
        let residuals = residuals_at(&(mean + inverse * right));
        let Some((inverse, right)) = own_block(&residuals) else { continue };

        let optics_with_landmark: SMatrix<f64, PARAMETERS, 3> =
            residuals.iter().map(|r| r.by_optics * r.by_landmark).sum();
        let mut optics_matrix = -optics_with_landmark * inverse * optics_with_landmark.transpose();
        let mut optics_right: SVector<f64, PARAMETERS> = -optics_with_landmark * (inverse * right);
        for (index, own) in residuals.iter().enumerate() {
            optics_matrix += own.by_optics * own.by_optics.transpose();
            optics_right -= own.by_optics * own.value;
            let eliminating = own.by_pose * own.by_landmark * inverse;
            let matrix = own.by_pose * own.by_pose.transpose()
                - eliminating * (own.by_pose * own.by_landmark).transpose();
            let own_right = -own.by_pose * own.value - eliminating * right;
            equations.poses.add_single(
                own.keyframe,
                &(matrix * SIGHTING_SHARE),
                &(own_right * SIGHTING_SHARE),
            );
            let with_optics =
                own.by_pose * own.by_optics.transpose() - eliminating * optics_with_landmark.transpose();
            equations.pose_with_optics[own.keyframe] += with_optics * SIGHTING_SHARE;
            for other in &residuals[..index] {
                let block = -eliminating * (other.by_pose * other.by_landmark).transpose();
                equations.poses.add_between([own.keyframe, other.keyframe], &(block * SIGHTING_SHARE));
            }
        }
        equations.optics_matrix += optics_matrix * SIGHTING_SHARE;
        equations.optics_right += optics_right * SIGHTING_SHARE;
    }
}
