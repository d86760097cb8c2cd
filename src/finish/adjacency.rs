//! Which triangles meet at each point of a mesh, and carrying values across it.

use nalgebra::Vector3;

use crate::geometry::Surface;

/// Values that were spread are evened out in this many sweeps.
const SMOOTHING_SWEEPS: usize = 30;

pub struct Adjacency<'a> {
    mesh: &'a Surface,
    /// Each point's triangles are those from its own start to the next point's.
    starts: Vec<u32>,
    triangles: Vec<u32>,
}

impl<'a> Adjacency<'a> {
    pub fn of(mesh: &'a Surface) -> Self {
        let mut starts = vec![0; mesh.points.len() + 1];
        for &corner in mesh.triangles.as_flattened() {
            starts[corner as usize + 1] += 1;
        }
        for point in 0..mesh.points.len() {
            starts[point + 1] += starts[point];
        }
        let mut ends = starts.clone();
        let mut triangles = vec![0; 3 * mesh.triangles.len()];
        for (triangle, corners) in (0..).zip(&mesh.triangles) {
            for &corner in corners {
                triangles[ends[corner as usize] as usize] = triangle;
                ends[corner as usize] += 1;
            }
        }
        Self { mesh, starts, triangles }
    }

    pub fn triangles_at(&self, point: u32) -> &[u32] {
        &self.triangles[self.starts[point as usize] as usize..self.starts[point as usize + 1] as usize]
    }

    /// How many triangles have an edge that runs this way.
    pub fn triangles_along(&self, from: u32, to: u32) -> usize {
        let has_edge = |&&triangle: &&u32| {
            let [a, b, c] = self.mesh.triangles[triangle as usize];
            [(a, b), (b, c), (c, a)].contains(&(from, to))
        };
        self.triangles_at(from).iter().filter(has_edge).count()
    }

    /// The other corners of the triangles at `point`. Most come twice.
    pub fn neighbours(&self, point: u32) -> impl Iterator<Item = u32> {
        let corners = self.triangles_at(point).iter().flat_map(|&at| self.mesh.triangles[at as usize]);
        corners.filter(move |&corner| corner != point)
    }

    /// The triangles that share an edge with `triangle`.
    pub fn beside(&self, triangle: u32) -> impl Iterator<Item = u32> {
        let [a, b, c] = self.mesh.triangles[triangle as usize];
        [(a, b), (b, c), (c, a)].into_iter().flat_map(move |(from, to)| {
            let shares_edge =
                move |&other: &u32| other != triangle && self.mesh.triangles[other as usize].contains(&to);
            self.triangles_at(from).iter().copied().filter(shares_edge)
        })
    }

    /// Marks the points that can be reached from `seed` through points that `admits` accepts.
    pub fn region(&self, seed: u32, admits: impl Fn(u32) -> bool) -> Vec<bool> {
        let mut is_reached = vec![false; self.mesh.points.len()];
        is_reached[seed as usize] = true;
        let mut front = vec![seed];
        while let Some(point) = front.pop() {
            for other in self.neighbours(point) {
                if !is_reached[other as usize] && admits(other) {
                    is_reached[other as usize] = true;
                    front.push(other);
                }
            }
        }
        is_reached
    }

    /// Gives each point that has no value a smooth blend of those around it. A piece with no value at all stays so.
    pub fn spread(&self, values: &mut [Option<Vector3<f32>>]) {
        let mean_around = |point: u32, values: &[Option<Vector3<f32>>]| {
            let known = self.neighbours(point).filter_map(|other| values[other as usize]);
            let sum: nalgebra::Vector4<f32> = known.map(|value| value.push(1.0)).sum();
            sum.xyz() / sum.w
        };
        let mut is_queued: Vec<bool> = values.iter().map(Option::is_some).collect();
        let mut queue: Vec<u32> = (0..values.len() as u32).filter(|&at| is_queued[at as usize]).collect();
        let given = queue.len();
        let mut next = 0;
        while let Some(&point) = queue.get(next) {
            if next >= given {
                values[point as usize] = Some(mean_around(point, values));
            }
            for other in self.neighbours(point) {
                if !is_queued[other as usize] {
                    is_queued[other as usize] = true;
                    queue.push(other);
                }
            }
            next += 1;
        }
        for _ in 0..SMOOTHING_SWEEPS {
            for &point in &queue[given..] {
                values[point as usize] = Some(mean_around(point, values));
            }
        }
    }
}
