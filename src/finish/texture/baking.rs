//! Painting the texels from the photographs, a batch of charts at a time so that memory stays bounded.

use std::sync::Mutex;

use nalgebra::{Vector2, Vector3};

use super::atlas::Layout;
use super::charts::Chart;
use super::outline::Ball;
use super::photo::Scaled;
use super::view::View;
use crate::Result;
use crate::finish::adjacency::Adjacency;
use crate::geometry::{Image, Surface};
use crate::progress::{reached, stage};
use crate::threads::{InOrder, locked, on_all_cores};

/// The rectangles of a batch have about this many texels. Each that is painted takes 56 bytes.
const BATCH_TEXELS: usize = 10_000_000;
/// A view's merit is raised to this power, so one that is a tenth better counts twenty times as much.
const STEEPNESS: i32 = 32;
/// A view with less than this share of the best merit would count for under a hundredth, and is not read.
const NEGLIGIBLE_MERIT: f32 = 0.86;
/// Where a photograph differs from the others by this many levels, its merit is halved.
const DISAGREEING_LEVELS: f32 = 55.0;
/// A photograph that leads has this many times its merit, which wins until the surface is turned 65 degrees from it.
const LEAD_MERIT: f32 = 1.55;
/// Below this much trust, the photographs give way to the plain colour.
const ENOUGH_TRUST: f32 = 0.1;
/// Texels are painted up to this far outside a triangle, so that a bilinear filter finds them.
const REACH_TEXELS: f32 = 1.5;
/// A photograph that differs by more from the model's own colour shows something else, not another light.
const MAX_CHANGE_LEVELS: f32 = 60.0;
const BACKGROUND: [u8; 3] = [128; 3];

/// The colour of each point, for where no photograph shows the surface. `seen` has those that some do show.
///
/// A point that was scanned keeps its own colour, changed as the photographs changed those around it. One that was made
/// up, to close a hole, gets a blend of its surroundings.
pub fn plain_colours(
    mesh: &Surface,
    adjacency: &Adjacency,
    seen: &[Option<Vector3<f32>>],
) -> Vec<Vector3<f32>> {
    let own = |point: usize| Vector3::from(mesh.points[point].colour()).cast::<f32>();
    let is_scanned = |point: usize| mesh.points[point].weight > 0.0 && mesh.points[point].colour[3] > 0;
    let change = |point: usize| seen[point].filter(|_| is_scanned(point)).map(|colour| colour - own(point));
    let is_of_light = |change: &Vector3<f32>| change.amax() < MAX_CHANGE_LEVELS;
    let mut changes: Vec<_> = (0..seen.len()).map(|point| change(point).filter(is_of_light)).collect();
    adjacency.spread(&mut changes);
    let known = |point: usize| {
        if is_scanned(point) { Some(own(point) + changes[point].unwrap_or_default()) } else { seen[point] }
    };
    let mut colours: Vec<_> = (0..seen.len()).map(known).collect();
    adjacency.spread(&mut colours);
    colours.iter().enumerate().map(|(point, colour)| colour.unwrap_or(own(point))).collect()
}

struct Texel {
    /// Its place in the chart's rectangle.
    index: u32,
    at: Vector3<f32>,
    normal: Vector3<f32>,
    plain: [u8; 3],
    /// The views are weighted against the best so far.
    best_merit: f32,
    sum: Vector3<f32>,
    weight: f32,
    /// The most that any view was trusted.
    trust: f32,
}

struct Canvas {
    ball: Ball,
    texels: Mutex<Vec<Texel>>,
}

pub fn bake(
    mesh: &Surface,
    plain_colours: &[Vector3<f32>],
    views: &[View],
    charts: &[Chart],
    layout: &Layout,
) -> Result<Image<[u8; 3]>> {
    let mut atlas = Image { size: layout.size, pixels: vec![BACKGROUND; layout.size[0] * layout.size[1]] };
    let mut first = 0;
    while first < charts.len() {
        let mut end = first;
        let mut texels = 0;
        while end < charts.len() && texels < BATCH_TEXELS {
            texels += charts[end].size().iter().product::<usize>();
            end += 1;
        }
        let batch = &charts[first..end];
        let canvases =
            on_all_cores(batch.len(), |index| Ok(Canvas::new(mesh, plain_colours, &batch[index])))?;
        let span = first as f32 / charts.len() as f32..end as f32 / charts.len() as f32;
        stage(span, || paint(&canvases, views, median_texel_m(batch)))?;
        for ((canvas, chart), &corner) in canvases.iter().zip(batch).zip(&layout.corners[first..]) {
            canvas.paste(chart.size(), &mut atlas, corner);
        }
        first = end;
    }
    Ok(atlas)
}

fn median_texel_m(charts: &[Chart]) -> f32 {
    let mut texels_m: Vec<f32> = charts.iter().map(|chart| chart.texel_m).collect();
    texels_m.sort_unstable_by(f32::total_cmp);
    texels_m[texels_m.len() / 2]
}

/// The best views come first, so that most of the others are negligible by their turn.
fn paint(canvases: &[Canvas], views: &[View], texel_m: f32) -> Result<()> {
    let is_needed = |view: &&View| canvases.iter().any(|canvas| view.may_see(&canvas.ball));
    let mut needed: Vec<(&View, f32)> =
        views.iter().filter(is_needed).map(|view| (view, view.usual_photo_pixel_m())).collect();
    needed.sort_by(|(a, a_m), (b, b_m)| (b.sharpness / b_m).total_cmp(&(a.sharpness / a_m)));

    // A photograph with far finer pixels than the atlas has room for would alias, so it is shrunk.
    let job = |&(view, pixel_m): &(&View, f32)| {
        (view.photo.frame.clone(), ((texel_m / pixel_m) as usize).clamp(1, 16), view.size)
    };
    let jobs: Vec<_> = needed.iter().map(job).collect();
    let images = InOrder::start("decoder", jobs.len(), 1, move |index| {
        let (ref frame, factor, view_size) = jobs[index];
        let image = frame.unpack_largest()?;
        Ok(image.map(|image| Scaled::new(image.shrunk(factor), image.size, factor, view_size)))
    })?;
    for (done, ((view, _), image)) in needed.iter().zip(images).enumerate() {
        reached(done, needed.len())?;
        let Some(image) = image? else { continue };
        let in_view: Vec<&Canvas> = canvases.iter().filter(|canvas| view.may_see(&canvas.ball)).collect();
        on_all_cores(in_view.len(), |index| {
            for texel in locked(&in_view[index].texels).iter_mut() {
                texel.take_in(view, &image);
            }
            Ok(())
        })?;
    }
    Ok(())
}

impl Texel {
    #[inline]
    fn take_in(&mut self, view: &View, image: &Scaled<[u8; 3]>) {
        let Some(sight) = view.sight(&self.at, &self.normal) else { return };
        self.trust = self.trust.max(sight.trust);
        let sharpness = if view.photo.leads { LEAD_MERIT * view.sharpness.max(1.0) } else { view.sharpness };
        let merit = sight.trust.sqrt() * sharpness * sight.pixels_per_m;
        if merit <= NEGLIGIBLE_MERIT * self.best_merit {
            return;
        }
        let disagreement = view.disagreement.at(sight.pixel).x / DISAGREEING_LEVELS;
        let merit = if view.photo.leads { merit } else { merit / (1.0 + disagreement.powi(3).abs()) };
        if merit > self.best_merit {
            let share = (self.best_merit / merit).powi(STEEPNESS);
            self.sum *= share;
            self.weight *= share;
            self.best_merit = merit;
        }
        let weight = (merit / self.best_merit).powi(STEEPNESS);
        self.sum += view.corrected(sight.pixel, &image.bicubic(view.warped(sight.pixel))) * weight;
        self.weight += weight;
    }

    fn colour(&self) -> Vector3<f32> {
        let plain = Vector3::from(self.plain).cast();
        if self.weight < f32::MIN_POSITIVE {
            return plain;
        }
        plain.lerp(&(self.sum / self.weight), (self.trust / ENOUGH_TRUST).min(1.0))
    }
}

/// A texel's nearest triangle so far.
#[derive(Clone, Copy)]
struct Owner {
    triangle: u32,
    /// This is negative inside the triangle.
    outside_texels: f32,
    shares: Vector3<f32>,
}

fn owners(mesh: &Surface, chart: &Chart) -> Vec<Option<Owner>> {
    let size = chart.size();
    let mut owners: Vec<Option<Owner>> = vec![None; size[0] * size[1]];
    for &triangle in &chart.triangles {
        let [a, b, c] =
            mesh.triangles[triangle as usize].map(|at| chart.texel_of(&mesh.points[at as usize].at()));
        let area = (b - a).perp(&(c - a));
        // A share times this is the distance from the side opposite its corner.
        let heights =
            Vector3::new((c - b).norm(), (a - c).norm(), (b - a).norm()).map(|side| area.abs() / side);
        let least = a.inf(&b).inf(&c);
        let most = a.sup(&b).sup(&c);
        let span = |axis: usize| {
            (least[axis] - 0.5) as usize..((most[axis] + 1.0 + REACH_TEXELS) as usize).min(size[axis])
        };
        for row in span(1) {
            for column in span(0) {
                let at = Vector2::new(column as f32, row as f32);
                let mut shares = Vector3::new(
                    (b - at).perp(&(c - at)),
                    (c - at).perp(&(a - at)),
                    (a - at).perp(&(b - at)),
                ) / area;
                let mut outside_texels = -shares.component_mul(&heights).min();
                if area.abs() < 1e-3 {
                    shares = Vector3::repeat(1.0 / 3.0);
                    outside_texels = REACH_TEXELS;
                }
                let owner = &mut owners[row * size[0] + column];
                if outside_texels <= owner.map_or(REACH_TEXELS, |owner| owner.outside_texels) {
                    *owner = Some(Owner { triangle, outside_texels, shares });
                }
            }
        }
    }
    owners
}

impl Canvas {
    fn new(mesh: &Surface, plain_colours: &[Vector3<f32>], chart: &Chart) -> Self {
        let mut texels = Vec::new();
        for (index, owner) in (0..).zip(owners(mesh, chart)) {
            let Some(Owner { triangle, shares, .. }) = owner else { continue };
            let [a, b, c] = mesh.triangles[triangle as usize].map(|corner| corner as usize);
            let at = |corner: usize| mesh.points[corner].at();
            // The place goes on past the triangle's sides, so that the picture does. The rest stops there.
            let within = shares.sup(&Vector3::zeros());
            let within = within / within.sum();
            let blend = |value: &dyn Fn(usize) -> Vector3<f32>| {
                value(a) * within.x + value(b) * within.y + value(c) * within.z
            };
            texels.push(Texel {
                index,
                at: at(a) + (at(b) - at(a)) * shares.y + (at(c) - at(a)) * shares.z,
                normal: blend(&|corner| mesh.points[corner].normal().into())
                    .try_normalize(0.0)
                    .unwrap_or_default(),
                plain: levels(&blend(&|corner| plain_colours[corner])),
                best_merit: 0.0,
                sum: Vector3::zeros(),
                weight: 0.0,
                trust: 0.0,
            });
        }
        texels.shrink_to_fit();
        Self { ball: Ball::around(texels.iter().map(|texel| texel.at)), texels: Mutex::new(texels) }
    }

    /// The rest of the rectangle gets the chart's mean colour, which compresses well and does least harm if a
    /// viewer's filter reaches it.
    fn paste(&self, [width, height]: [usize; 2], atlas: &mut Image<[u8; 3]>, [left, top]: [usize; 2]) {
        let texels = locked(&self.texels);
        let mean = texels.iter().map(Texel::colour).sum::<Vector3<f32>>() / texels.len() as f32;
        for row in top..top + height {
            atlas.pixels[row * atlas.size[0] + left..][..width].fill(levels(&mean));
        }
        for texel in texels.iter() {
            let index = texel.index as usize;
            atlas.pixels[(top + index / width) * atlas.size[0] + left + index % width] =
                levels(&texel.colour());
        }
    }
}

fn levels(colour: &Vector3<f32>) -> [u8; 3] {
    colour.map(|level| (level + 0.5) as u8).into()
}
