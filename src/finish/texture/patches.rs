//! Dividing a mesh into patches, each of which one photo shows well.

use std::collections::{BTreeMap, VecDeque};

use super::photo::Photo;
use crate::Result;
use crate::geometry::Surface;

/// This many of its best views are remembered for each triangle.
const VIEWS_KEPT: usize = 4;
/// A patch spreads over the triangles for which its photo has more than this share of their best quality.
const GOOD_ENOUGH: f32 = 0.5;

/// Triangles that share one rectangle of the atlas.
pub struct Patch {
    /// This is `None` where no photo saw the triangles, which then get a flat colour.
    pub photo: Option<usize>,
    pub triangles: Vec<u32>,
}

/// How well one photo shows one triangle. A quality of 0 means that it does not.
#[derive(Clone, Copy, Default)]
struct View {
    quality: f32,
    photo: u32,
}

/// A triangle's best views, with the best first.
type BestViews = [View; VIEWS_KEPT];

/// Grows patches outwards from the best-seen triangles, and returns them sorted by photo.
pub fn divide(mesh: &Surface, photos: impl Iterator<Item = Result<Photo>>) -> Result<Vec<Patch>> {
    let views = best_views(mesh, photos)?;
    let adjacency = Adjacency::of(mesh);
    let mut seeds: Vec<usize> = (0..views.len()).collect();
    seeds.sort_by(|&a, &b| views[b][0].quality.total_cmp(&views[a][0].quality));

    let mut taken = vec![false; views.len()];
    let mut patches = Vec::new();
    let mut unseen_by_shade = BTreeMap::<[u8; 3], Vec<u32>>::new();
    for seed in seeds {
        let best = views[seed][0];
        if best.quality == 0.0 {
            let shade = mesh.points[mesh.triangles[seed][0] as usize].colour().map(|level| level / 8);
            unseen_by_shade.entry(shade).or_default().push(seed as u32);
        } else if !taken[seed] {
            let triangles = grow(seed, &views, &adjacency, &mut taken);
            patches.push(Patch { photo: Some(best.photo as usize), triangles });
        }
    }
    patches.extend(unseen_by_shade.into_values().map(|triangles| Patch { photo: None, triangles }));
    patches.sort_by_key(|patch| patch.photo);
    Ok(patches)
}

/// A triangle is shown as well as its worst corner is.
fn best_views(mesh: &Surface, photos: impl Iterator<Item = Result<Photo>>) -> Result<Vec<BestViews>> {
    let mut views = vec![BestViews::default(); mesh.triangles.len()];
    for (index, photo) in (0..).zip(photos) {
        let photo = photo?;
        let qualities: Vec<f32> =
            mesh.points.iter().map(|point| photo.quality(point).unwrap_or(0.0)).collect();
        for (best, triangle) in views.iter_mut().zip(&mesh.triangles) {
            let quality = triangle.iter().map(|&corner| qualities[corner as usize]).fold(f32::MAX, f32::min);
            if quality > best[VIEWS_KEPT - 1].quality {
                best[VIEWS_KEPT - 1] = View { quality, photo: index };
                best.sort_by(|a, b| b.quality.total_cmp(&a.quality));
            }
        }
    }
    Ok(views)
}

/// Takes `seed`, and breadth first all the free triangles around it that its best photo shows well enough.
fn grow(seed: usize, views: &[BestViews], adjacency: &Adjacency, taken: &mut [bool]) -> Vec<u32> {
    let photo = views[seed][0].photo;
    let suits = |best: &BestViews| {
        best.iter().any(|view| view.photo == photo && view.quality > GOOD_ENOUGH * best[0].quality)
    };
    let mut triangles = Vec::new();
    let mut front = VecDeque::from([seed as u32]);
    taken[seed] = true;
    while let Some(triangle) = front.pop_front() {
        triangles.push(triangle);
        for other in adjacency.touching(triangle) {
            if !taken[other as usize] && suits(&views[other as usize]) {
                taken[other as usize] = true;
                front.push_back(other);
            }
        }
    }
    triangles
}

/// Which triangles meet at each point of a mesh.
struct Adjacency<'a> {
    mesh: &'a Surface,
    sorted_corners: Vec<Corner>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Corner {
    point: u32,
    triangle: u32,
}

impl<'a> Adjacency<'a> {
    fn of(mesh: &'a Surface) -> Self {
        let mut sorted_corners: Vec<Corner> = (0..)
            .zip(&mesh.triangles)
            .flat_map(|(triangle, points)| points.map(|point| Corner { point, triangle }))
            .collect();
        sorted_corners.sort_unstable();
        Self { mesh, sorted_corners }
    }

    /// The triangles that share a point with `triangle`, once for each point shared.
    fn touching(&self, triangle: u32) -> impl Iterator<Item = u32> {
        self.mesh.triangles[triangle as usize].into_iter().flat_map(|point| self.around(point))
    }

    fn around(&self, point: u32) -> impl Iterator<Item = u32> {
        let first = self.sorted_corners.partition_point(|corner| corner.point < point);
        let corners = self.sorted_corners[first..].iter().take_while(move |corner| corner.point == point);
        corners.map(|corner| corner.triangle)
    }
}
