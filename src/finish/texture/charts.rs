//! Dividing a mesh into charts: pieces that are flat enough to be projected onto a plane with no overlap.

use std::collections::VecDeque;

use nalgebra::{Vector2, Vector3};

use crate::finish::adjacency::Adjacency;
use crate::geometry::Surface;

/// A triangle joins a chart if the cosine between their normals is more than this.
const MIN_COSINE: f32 = 0.45;
/// A chart stays within a square of this many cells around its first triangle. Small charts pack well.
const CELLS: usize = 96;
const CELL_TEXELS: f32 = 4.0;
/// Two triangles over one cell are different layers if their heights differ by more than this many cells.
const LAYER_CELLS: f32 = 3.0;
/// This many turns of a chart are tried for the smallest rectangle.
const TURNS: usize = 8;
/// This many texels are painted around a chart, for filtering.
pub const MARGIN: usize = 2;

pub struct Chart {
    pub triangles: Vec<u32>,
    /// The directions of the chart's rows and columns.
    axes: [Vector3<f32>; 2],
    /// Where its rectangle starts along the axes, and how large that is.
    least_m: Vector2<f32>,
    size_m: Vector2<f32>,
    pub texel_m: f32,
}

impl Chart {
    /// Lays the triangles in the smallest rectangle, with its longer side along the rows.
    fn new(mesh: &Surface, triangles: Vec<u32>, [first, second]: [Vector3<f32>; 2], texel_m: f32) -> Self {
        let mut chart = Self {
            triangles,
            axes: [first, second],
            least_m: Vector2::zeros(),
            size_m: Vector2::repeat(f32::INFINITY),
            texel_m,
        };
        for turn in 0..TURNS {
            let (sine, cosine) = (std::f32::consts::FRAC_PI_2 * turn as f32 / TURNS as f32).sin_cos();
            let axes = [first * cosine + second * sine, second * cosine - first * sine];
            let mut least_m = Vector2::repeat(f32::INFINITY);
            let mut most_m = -least_m;
            for corner in chart.corners(mesh) {
                let at = along(&axes, &mesh.points[corner as usize].at());
                least_m = least_m.inf(&at);
                most_m = most_m.sup(&at);
            }
            if (most_m - least_m).product() < chart.size_m.product() {
                chart.axes = axes;
                chart.least_m = least_m;
                chart.size_m = most_m - least_m;
            }
        }
        if chart.size_m.y > chart.size_m.x {
            chart.axes.reverse();
            chart.least_m = chart.least_m.yx();
            chart.size_m = chart.size_m.yx();
        }
        chart
    }

    /// Each triangle's three points.
    pub fn corners(&self, mesh: &Surface) -> impl Iterator<Item = u32> {
        self.triangles.iter().flat_map(|&triangle| mesh.triangles[triangle as usize])
    }

    /// In texels, with the margin.
    pub fn size(&self) -> [usize; 2] {
        self.size_m.map(|side_m| (side_m / self.texel_m).min(1e6) as usize + 2 * MARGIN).into()
    }

    /// Where a point is in the chart. The middle of the first texel is (0, 0).
    pub fn texel_of(&self, at: &Vector3<f32>) -> Vector2<f32> {
        ((along(&self.axes, at) - self.least_m) / self.texel_m).add_scalar(MARGIN as f32 - 1.0)
    }
}

fn along(axes: &[Vector3<f32>; 2], at: &Vector3<f32>) -> Vector2<f32> {
    Vector2::new(axes[0].dot(at), axes[1].dot(at))
}

/// Grows charts from the largest triangles. They come back in the mesh's order, so neighbours are near each other.
pub fn divide(mesh: &Surface, adjacency: &Adjacency, texel_m: f32) -> Vec<Chart> {
    let faces: Vec<Vector3<f32>> = mesh.triangles.iter().map(|triangle| mesh.face_vector(triangle)).collect();
    let mut seeds: Vec<u32> = (0..faces.len() as u32).collect();
    seeds.sort_by(|&a, &b| faces[b as usize].norm_squared().total_cmp(&faces[a as usize].norm_squared()));

    let mut is_taken = vec![false; faces.len()];
    let mut heights = Heights { cells: vec![(u32::MAX, 0.0); CELLS * CELLS] };
    let mut charts = Vec::new();
    for seed in seeds {
        if is_taken[seed as usize] {
            continue;
        }
        let normal = faces[seed as usize].try_normalize(0.0).unwrap_or(Vector3::z());
        let first = normal.cross(&Vector3::ith(normal.iamin(), 1.0)).normalize();
        let axes = [first, normal.cross(&first)];
        let origin = mesh.middle_of(&mesh.triangles[seed as usize]);
        let in_cells = |triangle: u32| {
            let offset =
                (mesh.middle_of(&mesh.triangles[triangle as usize]) - origin) / (CELL_TEXELS * texel_m);
            along(&axes, &offset).add_scalar(CELLS as f32 / 2.0).push(normal.dot(&offset))
        };

        is_taken[seed as usize] = true;
        let mut triangles = Vec::new();
        let mut front = VecDeque::from([seed]);
        while let Some(triangle) = front.pop_front() {
            triangles.push(triangle);
            for other in adjacency.beside(triangle) {
                let face = faces[other as usize];
                let is_flat_enough = face.dot(&normal) >= MIN_COSINE * face.norm();
                if !is_taken[other as usize] && is_flat_enough && heights.claim(seed, &in_cells(other)) {
                    is_taken[other as usize] = true;
                    front.push_back(other);
                }
            }
        }
        charts.push(Chart::new(mesh, triangles, axes, texel_m));
    }
    charts.sort_by_key(|chart| chart.triangles[0]);
    charts
}

/// For each cell, the chart that last had a triangle's middle there, and how high that was.
struct Heights {
    cells: Vec<(u32, f32)>,
}

impl Heights {
    /// Notes a triangle of `chart`, unless it is too far out, or the chart has wound over itself there.
    fn claim(&mut self, chart: u32, at: &Vector3<f32>) -> bool {
        let inner = 1.0..CELLS as f32 - 1.0;
        if !inner.contains(&at.x) || !inner.contains(&at.y) {
            return false;
        }
        let cell = at.y as usize * CELLS + at.x as usize;
        let is_other_layer = |other: usize, reach: f32| {
            let (owner, height) = self.cells[other];
            owner == chart && (height - at.z).abs() > reach
        };
        let around = [cell - 1, cell + 1, cell - CELLS, cell + CELLS];
        if is_other_layer(cell, LAYER_CELLS)
            || around.iter().any(|&other| is_other_layer(other, 2.0 * LAYER_CELLS))
        {
            return false;
        }
        self.cells[cell] = (chart, at.z);
        true
    }
}
