//! Decimating a closed mesh by collapsing edges in the order of their quadric error (Garland and Heckbert, 1997).
//!
//! An edge collapses only if its ends have no neighbours in common but the two across it. That keeps the mesh closed
//! and manifold at every step, with as many shells and handles as it had.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use nalgebra::{Matrix3, Vector3};

use crate::Result;
use crate::geometry::Surface;
use crate::progress::reached;

type Vector = Vector3<f64>;

/// Each end of an edge also pulls the new point towards itself, with this share of the weight of its planes. On a flat
/// part, that makes short edges go first and keeps triangles well shaped.
const PULL_SHARE: f64 = 1e-4;

/// How much harm to the triangles around an edge is allowed.
#[derive(Clone, Copy)]
struct Limits {
    /// The cosine between a triangle's normals before and after.
    min_cosine: f64,
    /// A triangle's height over its longest side, unless it was thinner before.
    min_fullness: f64,
}

/// Each is used until no edge is left that it allows.
const LIMITS: [Limits; 3] = [
    Limits { min_cosine: 0.5, min_fullness: 0.05 },
    Limits { min_cosine: 0.0, min_fullness: 0.01 },
    Limits { min_cosine: -1.0, min_fullness: 0.002 },
];

/// The sum of the squared distances from some planes is `x'Ax - 2b'x + c`.
#[derive(Clone, Copy, Default)]
struct Quadric {
    a: Matrix3<f64>,
    b: Vector,
    c: f64,
}

impl Quadric {
    fn plus(&self, other: &Self) -> Self {
        Self { a: self.a + other.a, b: self.b + other.b, c: self.c + other.c }
    }

    /// The matrix is symmetric, so its columns serve as its rows.
    fn times(matrix: &Matrix3<f64>, vector: &Vector) -> Vector {
        Vector::from(matrix.data.0.map(|column| Vector::from(column).dot(vector)))
    }

    fn error(&self, at: &Vector) -> f64 {
        at.dot(&(Self::times(&self.a, at) - self.b * 2.0)) + self.c
    }
}

/// An edge in the queue. It is stale if either end has changed since.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    /// The bits of a positive float are in the order of its value.
    error_bits: u32,
    ends: [u32; 2],
    changes: [u32; 2],
}

struct Collapser {
    mesh: Surface,
    /// These are about the mesh's first point, so that a model far from the origin loses no precision.
    places: Vec<Vector>,
    quadrics: Vec<Quadric>,
    triangles_at: Vec<Vec<u32>>,
    /// How often each point has changed, and how many of the first points it stands for.
    changes: Vec<u32>,
    merged: Vec<u32>,
    is_gone: Vec<bool>,
    triangles_left: usize,
    /// Points at the mesh's lowest level stay on it, and none goes under it, so a flat base stays flat.
    lowest: f64,
    queue: BinaryHeap<Reverse<Candidate>>,
}

/// Leaves at most `count` triangles of a closed mesh, or as few as its shells and handles allow.
pub fn collapsed(mesh: Surface, count: usize) -> Result<Surface> {
    let Some(origin) = mesh.points.first().map(|point| point.at().cast::<f64>()) else { return Ok(mesh) };
    let surplus = mesh.triangles.len().saturating_sub(count);
    let mut collapser = Collapser::new(mesh, &origin);
    for limits in LIMITS {
        while collapser.triangles_left > count {
            let before = collapser.triangles_left;
            collapser.queue_every_edge();
            while collapser.triangles_left > count
                && let Some(Reverse(candidate)) = collapser.queue.pop()
            {
                if collapser.try_collapse(&candidate, limits) {
                    reached(surplus - collapser.triangles_left.saturating_sub(count), surplus)?;
                }
            }
            if collapser.triangles_left == before {
                break;
            }
        }
    }

    let Collapser { mut mesh, places, is_gone, .. } = collapser;
    for (point, place) in mesh.points.iter_mut().zip(places) {
        point.position = (origin + place).cast().into();
    }
    let left =
        mesh.triangles.iter().zip(is_gone).filter(|(_, is_gone)| !is_gone).map(|(&triangle, _)| triangle);
    let mut mesh = Surface::of_triangles(&mesh.points, left.collect());
    mesh.set_normals_from_faces();
    Ok(mesh)
}

impl Collapser {
    fn new(mesh: Surface, origin: &Vector) -> Self {
        let count = mesh.points.len();
        let places: Vec<Vector> = mesh.points.iter().map(|point| point.at().cast() - origin).collect();
        let mut quadrics = vec![Quadric::default(); count];
        let mut triangles_at = vec![Vec::new(); count];
        for (index, triangle) in (0..).zip(&mesh.triangles) {
            let face = face_of(triangle.map(|corner| places[corner as usize]));
            let normal = face.try_normalize(0.0).unwrap_or_default();
            let pull = Matrix3::identity() * (PULL_SHARE * face.norm());
            let a = Matrix3::from_columns(&[face * normal.x, face * normal.y, face * normal.z]) + pull;
            for &corner in triangle {
                let at = &places[corner as usize];
                let b = Quadric::times(&a, at);
                quadrics[corner as usize] = quadrics[corner as usize].plus(&Quadric { a, b, c: b.dot(at) });
                triangles_at[corner as usize].push(index);
            }
        }
        Self {
            lowest: places.iter().map(|at| at.y).fold(f64::MIN, f64::max),
            changes: vec![0; count],
            merged: vec![1; count],
            is_gone: vec![false; mesh.triangles.len()],
            triangles_left: mesh.triangles.len(),
            queue: BinaryHeap::new(),
            mesh,
            places,
            quadrics,
            triangles_at,
        }
    }

    fn queue_every_edge(&mut self) {
        let left = self.mesh.triangles.iter().zip(&self.is_gone).filter(|(_, is_gone)| !**is_gone);
        let edges = left.flat_map(|(&[a, b, c], _)| [[a, b], [b, c], [c, a]]).filter(|[from, to]| from < to);
        self.queue = edges.map(|ends| Reverse(self.candidate(ends))).collect();
    }

    fn candidate(&self, ends: [u32; 2]) -> Candidate {
        let (_, error) = self.best_place(ends);
        Candidate {
            error_bits: (error.abs() as f32).to_bits(),
            ends,
            changes: ends.map(|end| self.changes[end as usize]),
        }
    }

    /// Where the two ends should meet, and the error there.
    fn best_place(&self, ends: [u32; 2]) -> (Vector, f64) {
        let quadric = self.quadrics[ends[0] as usize].plus(&self.quadrics[ends[1] as usize]);
        let [from, to] = ends.map(|end| self.places[end as usize]);
        let middle = (from + to) / 2.0;
        let best = quadric.a.try_inverse().map_or(middle, |inverse| Quadric::times(&inverse, &quadric.b));
        let mut at = if (best - middle).norm() <= (to - from).norm() { best } else { middle };
        if from.y.max(to.y).max(at.y) >= self.lowest {
            at.y = self.lowest;
        }
        (at, quadric.error(&at))
    }

    /// Each neighbour comes once, since in a closed mesh it follows `point` in just one triangle.
    fn neighbours(&self, point: u32) -> impl Iterator<Item = u32> {
        self.triangles_at[point as usize].iter().map(move |&triangle| {
            let [a, b, c] = self.mesh.triangles[triangle as usize];
            if point == a {
                b
            } else if point == b {
                c
            } else {
                a
            }
        })
    }

    fn keeps_it_manifold(&self, [kept, lost]: [u32; 2]) -> bool {
        let shared =
            self.neighbours(kept).filter(|&point| self.neighbours(lost).any(|other| other == point)).count();
        let is_tetrahedron =
            self.triangles_at[kept as usize].len() + self.triangles_at[lost as usize].len() <= 6;
        shared == 2 && !is_tetrahedron
    }

    fn keeps_its_shape(&self, ends: [u32; 2], at: &Vector, limits: Limits) -> bool {
        let is_unharmed = |&triangle: &u32| {
            let corners = self.mesh.triangles[triangle as usize];
            if ends.iter().all(|end| corners.contains(end)) {
                return true;
            }
            let before = corners.map(|corner| self.places[corner as usize]);
            let after =
                corners.map(|corner| if ends.contains(&corner) { *at } else { self.places[corner as usize] });
            let [old, new] = [before, after].map(face_of);
            let is_turned = old.dot(&new) < limits.min_cosine * old.norm() * new.norm();
            !is_turned && fullness(after, &new) >= limits.min_fullness.min(fullness(before, &old))
        };
        ends.iter().flat_map(|&end| &self.triangles_at[end as usize]).all(is_unharmed)
    }

    fn try_collapse(&mut self, candidate: &Candidate, limits: Limits) -> bool {
        let ends = candidate.ends;
        if ends.map(|end| self.changes[end as usize]) != candidate.changes || !self.keeps_it_manifold(ends) {
            return false;
        }
        let (at, _) = self.best_place(ends);
        if !self.keeps_its_shape(ends, &at, limits) {
            return false;
        }

        let [kept, lost] = ends.map(|end| end as usize);
        for triangle in std::mem::take(&mut self.triangles_at[lost]) {
            let corners = &mut self.mesh.triangles[triangle as usize];
            if corners.contains(&ends[0]) {
                self.is_gone[triangle as usize] = true;
                self.triangles_left -= 1;
                for corner in *corners {
                    self.triangles_at[corner as usize].retain(|&other| other != triangle);
                }
            } else {
                *corners = corners.map(|corner| if corner == ends[1] { ends[0] } else { corner });
                self.triangles_at[kept].push(triangle);
            }
        }
        self.places[kept] = at;
        self.quadrics[kept] = self.quadrics[kept].plus(&self.quadrics[lost]);
        self.blend_colours(kept, lost);
        self.changes[kept] += 1;
        self.changes[lost] += 1;
        let around: Vec<Candidate> =
            self.neighbours(ends[0]).map(|other| self.candidate([ends[0], other])).collect();
        self.queue.extend(around.into_iter().map(Reverse));
        true
    }

    fn blend_colours(&mut self, kept: usize, lost: usize) {
        self.merged[kept] += self.merged[lost];
        let share = self.merged[lost] as f32 / self.merged[kept] as f32;
        let other = self.mesh.points[lost];
        let point = &mut self.mesh.points[kept];
        let blend =
            Vector3::from(point.colour()).cast::<f32>().lerp(&Vector3::from(other.colour()).cast(), share);
        point.colour =
            blend.map(|level| (level + 0.5) as u8).push(point.colour[3].max(other.colour[3])).into();
        point.weight += share * (other.weight - point.weight);
    }
}

fn face_of([a, b, c]: [Vector; 3]) -> Vector {
    (b - a).cross(&(c - a))
}

fn fullness([a, b, c]: [Vector; 3], face: &Vector) -> f64 {
    face.norm() / (b - a).norm_squared().max((c - b).norm_squared()).max((a - c).norm_squared())
}
