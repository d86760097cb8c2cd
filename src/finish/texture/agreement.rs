//! Bringing the photographs to agree: in place, in exposure, and in which of them is wrong or blurred.

use std::sync::Mutex;

use nalgebra::{Matrix1, Matrix3, Vector2, Vector3, Vector4};

use super::grid::{Measurement, Stiffness};
use super::samples::{Samples, Sighting};
use super::view::View;
use super::warping::{Consensus, Level, Pyramid, believed};
use crate::Result;
use crate::progress::{on_all_cores_watched, stage};
use crate::threads::{locked, on_all_cores};

/// Each pass aligns at the level before, and then reads the colours at its own. The last is coarse again, since
/// colours are best compared where no detail is left to be out of place.
const PASSES: [Level; 6] =
    [Level::Coarse, Level::Coarse, Level::Middle, Level::Middle, Level::Fine, Level::Coarse];
/// A gain travels one photograph further in each round.
const GAIN_ROUNDS: usize = 4;
/// A gain is found from every so many sightings' samples.
const GAIN_STRIDE: u32 = 4;
/// Both signs of blur are raised to these powers, since a sharp view from afar looks better than a blurred one from near.
const MOTION_POWER: f32 = 1.5;
const CONTRAST_POWER: f32 = 2.0;
const TINT_ROUNDS: usize = 3;
/// A level this high may have been clipped, so it says nothing of the exposure.
const CLIPPED: u8 = 250;
const MIN_DIMMING: f32 = 0.85;
const TINT_STIFFNESS: Stiffness = Stiffness { to_neighbour: 0.3, to_zero: 0.01 };
const DISAGREEMENT_STIFFNESS: Stiffness = Stiffness { to_neighbour: 0.05, to_zero: 0.01 };
/// A texel is this share of the best photograph's pixel, since resampling at the same size would blur it.
const TEXEL_SHARE: f32 = 0.7;
/// A point that no view shows with this much trust may have the colour of something beside it.
const SURE_TRUST: f32 = 0.9;
/// The texel of a mesh that no photograph shows.
const UNSEEN_TEXEL_M: f32 = 0.005;

/// What the photographs say of each point of the mesh, where any shows it.
pub struct Found {
    pub colours: Vec<Option<Vector3<f32>>>,
    pixels_per_m: Vec<Option<f32>>,
}

impl Found {
    /// The size of texel that holds all that the photographs have of most of these points.
    pub fn texel_m(&self, points: impl Iterator<Item = u32>) -> Option<f32> {
        let mut densities: Vec<f32> = points.filter_map(|point| self.pixels_per_m[point as usize]).collect();
        densities.sort_unstable_by(f32::total_cmp);
        densities.get(densities.len() * 3 / 4).map(|pixels_per_m| TEXEL_SHARE / pixels_per_m)
    }

    pub fn usual_texel_m(&self) -> f32 {
        self.texel_m(0..self.pixels_per_m.len() as u32).unwrap_or(UNSEEN_TEXEL_M)
    }
}

/// A view and its sightings. One thread works on each at a time.
struct Witness<'a> {
    view: &'a mut View,
    sightings: Vec<Sighting>,
}

/// Sets each view's warp, gain, tint, disagreement and sharpness.
pub fn reconcile(views: &mut [View], samples: &Samples) -> Result<Found> {
    let sightings = on_all_cores(views.len(), |index| Ok(samples.seen_by(&views[index])))?;
    let witnesses: Vec<Mutex<Witness>> = views
        .iter_mut()
        .zip(sightings)
        .map(|(view, sightings)| Mutex::new(Witness { view, sightings }))
        .collect();
    let count = samples.all.len();
    let mut consensus = Vec::new();
    for (pass, &level) in PASSES.iter().enumerate() {
        let work = |index: usize| {
            let Witness { view, sightings } = &mut *locked(&witnesses[index]);
            let Some(pyramid) = Pyramid::of(view)? else { return Ok(()) };
            if pass > 0 {
                pyramid.align(PASSES[pass - 1], view, sightings, &consensus);
            }
            pyramid.read(level, view, sightings);
            if pass + 1 == PASSES.len() {
                pyramid.read_contrast(view, sightings);
            }
            Ok(())
        };
        let span = pass as f32 / PASSES.len() as f32..(pass + 1) as f32 / PASSES.len() as f32;
        stage(span, || on_all_cores_watched(witnesses.len(), work))?;
        equalise_gains(&witnesses, count);
        consensus = consensus_of(&witnesses, count);
        for_each(&witnesses, |witness| witness.weigh_beliefs(&consensus))?;
        consensus = consensus_of(&witnesses, count);
    }

    dim_to_fit(&witnesses, &mut consensus);
    for_each(&witnesses, |witness| witness.find_disagreement(&consensus))?;
    for _ in 0..TINT_ROUNDS {
        for_each(&witnesses, |witness| witness.fit_tint(&consensus))?;
        consensus = consensus_of(&witnesses, count);
    }
    measure_sharpness(&witnesses, count);
    Ok(found(&witnesses, samples, &consensus))
}

fn for_each(witnesses: &[Mutex<Witness>], work: impl Fn(&mut Witness) + Sync) -> Result<()> {
    on_all_cores(witnesses.len(), |index| {
        work(&mut locked(&witnesses[index]));
        Ok(())
    })?;
    Ok(())
}

/// The sums are taken in a fixed order, so the result repeats bit for bit.
fn consensus_of(witnesses: &[Mutex<Witness>], count: usize) -> Vec<Vector4<f32>> {
    let mut sums = vec![Vector4::zeros(); count];
    for witness in witnesses {
        let Witness { view, sightings } = &*locked(witness);
        for sighting in sightings {
            let colour = view.corrected(sighting.pixel, &sighting.raw_colour());
            sums[sighting.sample as usize] += colour.push(1.0) * sighting.vote();
        }
    }
    sums
}

/// Gives each view in turn the gain that matches it to the others. Together they keep their mean brightness.
fn equalise_gains(witnesses: &[Mutex<Witness>], count: usize) {
    let is_used = |sighting: &&Sighting| {
        sighting.sample.is_multiple_of(GAIN_STRIDE) && sighting.colour.iter().all(|&level| level < CLIPPED)
    };
    let slot = |sighting: &Sighting| (sighting.sample / GAIN_STRIDE) as usize;
    let share = |sighting: &Sighting, gain: &Vector3<f32>| {
        (sighting.raw_colour().component_mul(gain).push(1.0) * sighting.vote()).cast::<f64>()
    };
    let mut sums = vec![Vector4::<f64>::zeros(); count.div_ceil(GAIN_STRIDE as usize)];
    for witness in witnesses {
        let Witness { view, sightings } = &*locked(witness);
        for sighting in sightings.iter().filter(is_used) {
            sums[slot(sighting)] += share(sighting, &view.gain);
        }
    }
    for witness in witnesses.iter().cycle().take(GAIN_ROUNDS * witnesses.len()) {
        let Witness { view, sightings } = &mut *locked(witness);
        // Both sums start at some grey, so that a few dark samples cannot set a wild gain.
        let mut own = Vector3::repeat(500.0);
        let mut others = own;
        for sighting in sightings.iter().filter(is_used) {
            let sum = &mut sums[slot(sighting)];
            let all_votes = sum.w;
            *sum -= share(sighting, &view.gain);
            let belief = f64::from(sighting.belief) / 255.0;
            others += sum.xyz() * (belief / all_votes);
            own += sighting.raw_colour().cast() * (belief * sum.w / all_votes);
        }
        view.gain = others.component_div(&own).map(|gain| gain.clamp(0.25, 4.0) as f32);
        for sighting in sightings.iter().filter(is_used) {
            sums[slot(sighting)] += share(sighting, &view.gain);
        }
    }
    let logarithms: Vector3<f32> =
        witnesses.iter().map(|witness| locked(witness).view.gain.map(f32::ln)).sum();
    let mean = (logarithms / witnesses.len() as f32).map(f32::exp);
    for witness in witnesses {
        locked(witness).view.gain.component_div_assign(&mean);
    }
}

/// A camera darkens its picture for bright things. At the mean exposure those would be clipped, so all is dimmed a little.
fn dim_to_fit(witnesses: &[Mutex<Witness>], consensus: &mut Consensus) {
    let mut levels: Vec<f32> =
        consensus.iter().filter(|sum| sum.w > 0.0).map(|sum| sum.xyz().max() / sum.w).collect();
    if levels.is_empty() {
        return;
    }
    let rank = levels.len() * 99 / 100;
    let (_, brightest, _) = levels.select_nth_unstable_by(rank, f32::total_cmp);
    let share = (f32::from(CLIPPED) / *brightest).clamp(MIN_DIMMING, 1.0);
    for witness in witnesses {
        locked(witness).view.gain *= share;
    }
    for sum in consensus {
        *sum = (sum.xyz() * share).push(sum.w);
    }
}

/// What a sighting's colour lacks to be the consensus.
fn shortfall(view: &View, sighting: &Sighting, consensus: &Consensus) -> Vector3<f32> {
    let sum = consensus[sighting.sample as usize];
    sum.xyz() / sum.w.max(f32::MIN_POSITIVE) - view.corrected(sighting.pixel, &sighting.raw_colour())
}

impl Witness<'_> {
    fn weigh_beliefs(&mut self, consensus: &Consensus) {
        for sighting in &mut self.sightings {
            sighting.belief = (255.0 * believed(shortfall(self.view, sighting, consensus).amax())) as u8;
        }
    }

    fn find_disagreement(&mut self, consensus: &Consensus) {
        let measurement = |sighting: &Sighting| Measurement {
            pixel: sighting.pixel,
            information: Matrix1::identity(),
            pull: Matrix1::new(shortfall(self.view, sighting, consensus).amax()),
            weight: 1.0,
        };
        let mut disagreement = self.view.disagreement.clone();
        disagreement.fit(self.sightings.iter().map(measurement), DISAGREEMENT_STIFFNESS);
        self.view.disagreement = disagreement;
    }

    /// The tint takes up what a gain cannot: dark corners, sheen and soft shadows.
    fn fit_tint(&mut self, consensus: &Consensus) {
        let measurement = |sighting: &Sighting| Measurement {
            pixel: sighting.pixel,
            information: Matrix3::identity(),
            pull: shortfall(self.view, sighting, consensus),
            weight: f32::from(sighting.belief) / 255.0,
        };
        let mut tint = self.view.tint.clone();
        tint.fit(self.sightings.iter().map(measurement), TINT_STIFFNESS);
        self.view.tint = tint;
    }
}

/// A blurred photograph has less fine contrast, for its coarse contrast, than the others have at the same samples.
/// The ratio depends little on the distance or the exposure.
fn measure_sharpness(witnesses: &[Mutex<Witness>], count: usize) {
    let contrast = |sighting: &Sighting| Vector2::from(sighting.contrast).cast::<f32>();
    let mut sums = vec![Vector3::<f32>::zeros(); count];
    for witness in witnesses {
        for sighting in &locked(witness).sightings {
            sums[sighting.sample as usize] += contrast(sighting).push(1.0);
        }
    }
    for witness in witnesses {
        let Witness { view, sightings } = &mut *locked(witness);
        let mut own = Vector2::repeat(1000.0);
        let mut usual = own;
        for sighting in sightings {
            let sum = sums[sighting.sample as usize];
            let mean = sum.xy() / sum.z;
            // Edges count most, since on a plain surface all the fine contrast is noise.
            own += contrast(sighting) * mean.y;
            usual += mean * mean.y;
        }
        view.sharpness = view.photo.sharpness.powf(MOTION_POWER)
            * ((own.x / own.y) / (usual.x / usual.y)).powf(CONTRAST_POWER);
    }
}

fn found(witnesses: &[Mutex<Witness>], samples: &Samples, consensus: &Consensus) -> Found {
    let mut best_weights = vec![0.0; samples.mesh_points];
    let mut pixels_per_m = vec![None; samples.mesh_points];
    let mut colours = vec![None; samples.mesh_points];
    for witness in witnesses {
        let Witness { view, sightings } = &*locked(witness);
        for sighting in sightings {
            let point = sighting.sample as usize;
            if point < samples.mesh_points && sighting.weight > best_weights[point] {
                best_weights[point] = sighting.weight;
                let sample = &samples.all[point];
                let Some(sight) = view.sight(&sample.at, &sample.normal) else { continue };
                pixels_per_m[point] = Some(sight.pixels_per_m);
                if sight.trust > SURE_TRUST {
                    colours[point] = Some(consensus[point].xyz() / consensus[point].w);
                }
            }
        }
    }
    Found { colours, pixels_per_m }
}
