//! Baking an atlas from colour images. Each patch of the mesh takes its pixels, unblended, from one image that
//! saw it well, so the texture is as sharp as the camera.

use std::collections::{BTreeMap, VecDeque};

use nalgebra::{Point3, Vector3};

use crate::Result;
use crate::geometry::{Frame, Image, Pose};
use crate::geometry::{Surface, SurfacePoint};

/// A side that every viewer accepts. A larger atlas is shrunk.
const MAX_SIDE: usize = 8192;
/// Pixels copied around a patch, for filtering.
const MARGIN: usize = 2;
/// Views remembered for each triangle.
const CHOICES: usize = 4;
/// A patch spreads over triangles for which its view is at least this good, against their best.
const GOOD_ENOUGH: f32 = 0.5;
/// A point is hidden if the depth there differs by more than this share.
const DEPTH_TOLERANCE: f64 = 0.025;

/// A frame, placed.
pub struct Photo {
    pub frame: Frame,
    pub camera_from_world: Pose,
    /// How the camera moved until the colour image was taken.
    pub later_from_now: Pose,
    /// From 0 to 1: less for a camera that was moving fast.
    pub sharpness: f32,
}

pub struct Texture {
    pub atlas: Image<[u8; 3]>,
    /// For each point, from 0 to 1, with the origin at the top left.
    pub coordinates: Vec<[f32; 2]>,
}

impl Photo {
    fn pixel_of(&self, point: &SurfacePoint) -> Option<[f32; 2]> {
        let camera = self.frame.calibration.colour?;
        let seen = camera.colour_from_depth
            * (self.later_from_now * (self.camera_from_world * Point3::from(point.position).cast()));
        let [x, y] = camera.distortion.apply([seen.x / seen.z, seen.y / seen.z]);
        (seen.z > 0.0).then(|| camera.intrinsics.project(&[x, y, 1.0].into()).map(|at| at as f32))
    }

    /// How finely and surely it shows a point; 0 if it does not.
    fn merit(&self, point: &SurfacePoint) -> Option<f32> {
        let (calibration, size) = (&self.frame.calibration, self.frame.colour.as_ref()?.image.size);
        let seen = (self.camera_from_world * Point3::from(point.position).cast()).coords;
        if seen.z <= 0.0 || seen.xy().norm() > 2.0 * seen.z {
            return None;
        }
        let facing = -(self.camera_from_world * Vector3::from(point.normal()).cast()).dot(&seen.normalize());
        let [x, y] = calibration.depth_distortion.apply([seen.x / seen.z, seen.y / seen.z]);
        let ([u, v], [width, height]) =
            (calibration.depth.project(&[x, y, 1.0].into()), calibration.depth.size());
        let gap = |[right, down]: [f64; 2]| {
            let (u, v) = (u + right + 0.5, v + down + 0.5);
            let inside = (0.0..width as f64).contains(&u) && (0.0..height as f64).contains(&v);
            Some(
                f64::from(self.frame.depth_m(inside.then(|| v as usize * width + u as usize)?)?) / seen.z
                    - 1.0,
            )
        };
        if facing < 0.1 || gap([0.0; 2])?.abs() > DEPTH_TOLERANCE + 0.01 / seen.z {
            return None;
        }
        // Beside something nearer, a small error in the pose would paint that onto it.
        let beside = [[-5.0, 0.0], [5.0, 0.0], [0.0, -5.0], [0.0, 5.0]].map(gap);
        let clear = if beside.iter().all(|gap| gap.is_some_and(|gap| gap > -3.0 * DEPTH_TOLERANCE)) {
            1.0
        } else {
            0.1
        };
        let pixel = self.pixel_of(point)?;
        let from_edge = (0..2)
            .map(|axis| pixel[axis].min(size[axis] as f32 - 1.0 - pixel[axis]))
            .fold(f32::MAX, f32::min);
        (from_edge > 0.0)
            .then(|| (facing / seen.z) as f32 * self.sharpness * clear * (from_edge / 20.0).min(1.0))
    }
}

/// Triangles that share one rectangle of the atlas.
struct Patch {
    /// `None` for a flat colour, where no photo saw them.
    photo: Option<usize>,
    triangles: Vec<u32>,
}

/// A patch's pixels, and where its points are in them.
struct Cutting {
    image: Image<[u8; 3]>,
    points: BTreeMap<u32, [f32; 2]>,
}

/// For each triangle, its best photos and their merits, best first.
fn choices(
    mesh: &Surface,
    photos: impl Iterator<Item = Result<Photo>>,
) -> Result<Vec<[(f32, u32); CHOICES]>> {
    let mut choices = vec![[(0.0, 0); CHOICES]; mesh.triangles.len()];
    for (index, photo) in (0..).zip(photos) {
        let photo = photo?;
        let merits: Vec<f32> = mesh.points.iter().map(|point| photo.merit(point).unwrap_or(0.0)).collect();
        for (best, triangle) in choices.iter_mut().zip(&mesh.triangles) {
            let merit = triangle.iter().map(|&corner| merits[corner as usize]).fold(f32::MAX, f32::min);
            if merit > best[CHOICES - 1].0 {
                best[CHOICES - 1] = (merit, index);
                best.sort_by(|a, b| b.0.total_cmp(&a.0));
            }
        }
    }
    Ok(choices)
}

/// Grows patches outwards from the best-seen triangles.
fn patches(mesh: &Surface, choices: &[[(f32, u32); CHOICES]]) -> Vec<Patch> {
    let mut at_point: Vec<(u32, u32)> = mesh
        .triangles
        .iter()
        .zip(0..)
        .flat_map(|(corners, own)| corners.map(|corner| (corner, own)))
        .collect();
    at_point.sort_unstable();
    let around = |point: u32| {
        at_point[at_point.partition_point(|entry| entry.0 < point)..]
            .iter()
            .take_while(move |entry| entry.0 == point)
    };
    let mut seeds: Vec<usize> = (0..choices.len()).collect();
    seeds.sort_by(|&a, &b| choices[b][0].0.total_cmp(&choices[a][0].0));
    let (mut taken, mut patches, mut unseen) =
        (vec![false; choices.len()], Vec::new(), BTreeMap::<_, Vec<u32>>::new());
    for seed in seeds {
        let (merit, photo) = choices[seed][0];
        if merit == 0.0 {
            let shade = mesh.points[mesh.triangles[seed][0] as usize].colour().map(|level| level / 8);
            unseen.entry(shade).or_default().push(seed as u32);
        } else if !std::mem::replace(&mut taken[seed], true) {
            let (mut triangles, mut front) = (Vec::new(), VecDeque::from([seed as u32]));
            while let Some(own) = front.pop_front() {
                triangles.push(own);
                for &(_, other) in mesh.triangles[own as usize].into_iter().flat_map(around) {
                    let best = &choices[other as usize];
                    let suits =
                        best.iter().any(|choice| choice.1 == photo && choice.0 > GOOD_ENOUGH * best[0].0);
                    front.extend(
                        (suits && !std::mem::replace(&mut taken[other as usize], true)).then_some(other),
                    );
                }
            }
            patches.push(Patch { photo: Some(photo as usize), triangles });
        }
    }
    patches.extend(unseen.into_values().map(|triangles| Patch { photo: None, triangles }));
    patches.sort_by_key(|patch| patch.photo);
    patches
}

/// Copies a patch out of its photo, with the gain that matches it to the model's own colour, which is the mean of
/// all views and so hides changes of exposure.
fn cut(mesh: &Surface, patch: &Patch, photo: Option<&Photo>) -> Cutting {
    let corners = || patch.triangles.iter().flat_map(|&triangle| mesh.triangles[triangle as usize]);
    let Some((photo, colour)) = photo.and_then(|photo| Some((photo, photo.frame.colour.as_ref()?))) else {
        let flat = corners().next().map_or([0; 3], |corner| mesh.points[corner as usize].colour());
        return Cutting {
            image: Image { size: [3, 3], pixels: vec![flat; 9] },
            points: corners().map(|corner| (corner, [1.0; 2])).collect(),
        };
    };
    let place = |corner: u32| (corner, photo.pixel_of(&mesh.points[corner as usize]).unwrap_or_default());
    let (mut points, [width, height]) = (corners().map(place).collect::<BTreeMap<_, _>>(), colour.image.size);
    let read = |x: f32, y: f32| {
        colour.image.pixels[(y as usize).min(height - 1) * width + (x as usize).min(width - 1)]
    };
    // Each sum starts with some grey, so that a few points cannot set a wild gain.
    let mut sums = [Vector3::repeat(2000.0); 2];
    for (&corner, [x, y]) in &points {
        let both = [mesh.points[corner as usize].colour(), read(x + 0.5, y + 0.5)];
        (0..2).for_each(|side| sums[side] += Vector3::from(both[side]).cast::<f32>());
    }
    let gain = sums[0].component_div(&sums[1]).map(|gain| gain.clamp(0.5, 2.0));

    let along = |axis: usize| points.values().map(move |at| at[axis]);
    let first = [0, 1].map(|axis| along(axis).fold(f32::MAX, f32::min).floor() - MARGIN as f32);
    let size =
        [0, 1].map(|axis| (along(axis).fold(0.0, f32::max).ceil() - first[axis]) as usize + 1 + MARGIN);
    let pixel = |at: usize| {
        let seen = read(first[0] + (at % size[0]) as f32, first[1] + (at / size[0]) as f32);
        [0, 1, 2].map(|channel| (f32::from(seen[channel]) * gain[channel] + 0.5) as u8)
    };
    points.values_mut().for_each(|at| *at = [at[0] - first[0], at[1] - first[1]]);
    Cutting { image: Image { size, pixels: (0..size[0] * size[1]).map(pixel).collect() }, points }
}

/// Shelves of rectangles, tallest first. Returns each one's corner and the size of the whole.
fn packed(sizes: &[[usize; 2]]) -> (Vec<[usize; 2]>, [usize; 2]) {
    let area: usize = sizes.iter().map(|[width, height]| width * height).sum();
    let width = sizes.iter().map(|size| size[0]).fold((area + area / 8).isqrt().max(1), usize::max);
    let mut order: Vec<usize> = (0..sizes.len()).collect();
    order.sort_by_key(|&index| std::cmp::Reverse(sizes[index][1]));
    let (mut corners, mut next, mut bottom) = (vec![[0; 2]; sizes.len()], [0, 0], 1);
    for index in order {
        if next[0] + sizes[index][0] > width {
            next = [0, bottom];
        }
        corners[index] = next;
        (next[0], bottom) = (next[0] + sizes[index][0], bottom.max(next[1] + sizes[index][1]));
    }
    (corners, [width, bottom])
}

impl Surface {
    /// The same triangles, with points repeated along the seams, and their texture. `photos` is called twice and
    /// gives the same photos each time.
    pub(crate) fn textured<I: Iterator<Item = Result<Photo>>>(
        &self,
        photos: impl Fn() -> Result<I>,
    ) -> Result<(Self, Texture)> {
        let patches = patches(self, &choices(self, photos()?)?);
        let mut cuttings: Vec<Cutting> = patches
            .iter()
            .take_while(|patch| patch.photo.is_none())
            .map(|patch| cut(self, patch, None))
            .collect();
        for (index, photo) in photos()?.enumerate() {
            let (photo, own) =
                (photo?, patches[cuttings.len()..].iter().take_while(|patch| patch.photo == Some(index)));
            cuttings.extend(own.map(|patch| cut(self, patch, Some(&photo))));
        }

        let layout = |shrink: usize| {
            packed(
                &cuttings
                    .iter()
                    .map(|cutting| cutting.image.size.map(|side| side.div_ceil(shrink)))
                    .collect::<Vec<_>>(),
            )
        };
        let shrink =
            (1..64).find(|&shrink| layout(shrink).1.iter().all(|&side| side <= MAX_SIDE)).unwrap_or(64);
        let (corners, size) = layout(shrink);
        let mut texture = Texture {
            atlas: Image { size, pixels: vec![[128; 3]; size[0] * size[1]] },
            coordinates: Vec::new(),
        };
        let mut mesh = Self::default();
        for ((patch, Cutting { image, points }), corner) in patches.iter().zip(&cuttings).zip(corners) {
            let small = image.shrunk(shrink);
            for (y, row) in small.pixels.chunks(small.size[0]).enumerate() {
                texture.atlas.pixels[(corner[1] + y) * size[0] + corner[0]..][..row.len()]
                    .copy_from_slice(row);
            }
            let renumbered: BTreeMap<u32, u32> =
                points.keys().copied().zip(mesh.points.len() as u32..).collect();
            mesh.points.extend(points.keys().map(|&point| self.points[point as usize]));
            mesh.triangles.extend(
                patch
                    .triangles
                    .iter()
                    .map(|&own| self.triangles[own as usize].map(|point| renumbered[&point])),
            );
            let in_atlas = |at: &[f32; 2]| {
                [0, 1]
                    .map(|axis| (corner[axis] as f32 + (at[axis] + 0.5) / shrink as f32) / size[axis] as f32)
            };
            texture.coordinates.extend(points.values().map(in_atlas));
        }
        Ok((mesh, texture))
    }
}
