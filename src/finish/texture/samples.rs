//! The points of the mesh at which photographs are compared, and what each photograph shows of them.

use nalgebra::{Vector2, Vector3};

use super::outline::{Ball, RUN};
use super::view::View;
use crate::geometry::Surface;

/// Samples are about this many of a usual view's pixels apart.
const SPACING_PIXELS: f32 = 1.6;
/// No more than this many are added to the mesh's own points.
const MAX_ADDED: f32 = 3e6;
/// A view that sees more samples takes every second, or every fourth, and so on. So views share those that they take.
const MAX_SIGHTINGS: usize = 40_000;
/// All views together have no more than this many, of 24 bytes each.
const MAX_ALL_SIGHTINGS: usize = 16_000_000;

pub struct Sample {
    pub at: Vector3<f32>,
    pub normal: Vector3<f32>,
}

/// The mesh's own points come first, and then points that are scattered over its larger triangles.
pub struct Samples {
    pub all: Vec<Sample>,
    pub mesh_points: usize,
    /// One for each run of samples.
    balls: Vec<Ball>,
    sightings_a_view: usize,
}

/// One sample in one view.
pub struct Sighting {
    pub sample: u32,
    pub pixel: Vector2<f32>,
    /// How much its colour counts for.
    pub weight: f32,
    /// The photograph's colour, before any correction.
    pub colour: [u8; 3],
    /// How much it is believed, out of 255. A colour that the other views do not share gets little.
    pub belief: u8,
    /// The contrast of the finest detail there, and of detail twice as coarse.
    pub contrast: [u8; 2],
}

impl Samples {
    pub fn on(mesh: &Surface, views: &[View]) -> Self {
        let mut pixels_m: Vec<f32> = views.iter().map(View::usual_pixel_m).collect();
        pixels_m.sort_by(f32::total_cmp);
        let spacing_m = SPACING_PIXELS * pixels_m.get(pixels_m.len() / 2).unwrap_or(&f32::INFINITY);
        let area_each_m2 = (spacing_m * spacing_m).max(mesh.area_m2() as f32 / MAX_ADDED);

        let own = mesh.points.iter().map(|point| Sample { at: point.at(), normal: point.normal().into() });
        let mut all: Vec<Sample> = own.collect();
        let mut random = fastrand::Rng::with_seed(0);
        for triangle in &mesh.triangles {
            // There is one point of the mesh's own for every two triangles.
            let wanted = mesh.face_vector(triangle).norm() / 2.0 / area_each_m2 - 0.5;
            for _ in 0..(wanted + random.f32()) as usize {
                let across = random.f32().sqrt();
                let along = random.f32();
                let shares = [1.0 - across, across * (1.0 - along), across * along];
                let corners =
                    || triangle.iter().zip(shares).map(|(&corner, share)| (&all[corner as usize], share));
                let at = corners().map(|(corner, share)| corner.at * share).sum();
                let normal: Vector3<f32> = corners().map(|(corner, share)| corner.normal * share).sum();
                all.push(Sample { at, normal: normal.try_normalize(0.0).unwrap_or_default() });
            }
        }
        let balls = all.chunks(RUN).map(|run| Ball::around(run.iter().map(|sample| sample.at))).collect();
        let sightings_a_view = MAX_SIGHTINGS.min(MAX_ALL_SIGHTINGS / views.len().max(1));
        Self { all, mesh_points: mesh.points.len(), balls, sightings_a_view }
    }

    /// What `view` sees, with no colours yet.
    pub fn seen_by(&self, view: &View) -> Vec<Sighting> {
        let mut sightings = Vec::new();
        for (run, _) in self.balls.iter().enumerate().filter(|(_, ball)| view.may_see(ball)) {
            for (sample, Sample { at, normal }) in self.all.iter().enumerate().skip(run * RUN).take(RUN) {
                if let Some(sight) = view.sight(at, normal) {
                    sightings.push(Sighting {
                        sample: sample as u32,
                        pixel: sight.pixel,
                        weight: sight.trust * sight.pixels_per_m * view.sharpness,
                        colour: [0; 3],
                        belief: u8::MAX,
                        contrast: [0; 2],
                    });
                }
            }
        }
        let stride = sightings.len().div_ceil(self.sightings_a_view).next_power_of_two() as u32;
        sightings.retain(|sighting| sighting.sample.is_multiple_of(stride));
        sightings.shrink_to_fit();
        sightings
    }
}
