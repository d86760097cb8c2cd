//! A smooth field over a view, held at the nodes of a coarse grid, and fitting one to measurements.

use nalgebra::{SMatrix, SVector, Vector2};

const SWEEPS: usize = 60;
/// Gauss-Seidel steps are lengthened by this factor, which carries values across the grid in fewer sweeps.
const OVER_RELAXATION: f32 = 1.6;

#[derive(Clone)]
pub struct Grid<const N: usize> {
    size: [usize; 2],
    /// The nodes are this many pixels apart.
    spacing: f32,
    pub nodes: Vec<SVector<f32, N>>,
}

impl<const N: usize> Grid<N> {
    /// A field of zeros over an image of `pixels`.
    pub fn zero(pixels: [usize; 2], spacing: usize) -> Self {
        let size = pixels.map(|side| side.div_ceil(spacing).max(1) + 1);
        Self { size, spacing: spacing as f32, nodes: vec![SVector::zeros(); size[0] * size[1]] }
    }

    pub fn pixel_of(&self, node: usize) -> Vector2<f32> {
        Vector2::new((node % self.size[0]) as f32, (node / self.size[0]) as f32) * self.spacing
    }

    /// The four nodes around a pixel, each with its share.
    #[inline]
    fn around(&self, pixel: Vector2<f32>) -> [(usize, f32); 4] {
        let [width, height] = self.size;
        let x = (pixel.x / self.spacing).max(0.0);
        let y = (pixel.y / self.spacing).max(0.0);
        let column = (x as usize).min(width - 2);
        let row = (y as usize).min(height - 2);
        let across = (x - column as f32).min(1.0);
        let down = (y - row as f32).min(1.0);
        let first = row * width + column;
        [
            (first, (1.0 - across) * (1.0 - down)),
            (first + 1, across * (1.0 - down)),
            (first + width, (1.0 - across) * down),
            (first + width + 1, across * down),
        ]
    }

    #[inline]
    pub fn at(&self, pixel: Vector2<f32>) -> SVector<f32, N> {
        let [a, b, c, d] = self.around(pixel);
        self.nodes[a.0] * a.1 + self.nodes[b.0] * b.1 + self.nodes[c.0] * c.1 + self.nodes[d.0] * d.1
    }

    fn neighbours(&self, node: usize) -> impl Iterator<Item = usize> + use<N> {
        let [width, height] = self.size;
        let column = node % width;
        let row = node / width;
        let candidates = [
            (column > 0, node.wrapping_sub(1)),
            (column + 1 < width, node + 1),
            (row > 0, node.wrapping_sub(width)),
            (row + 1 < height, node + width),
        ];
        candidates.into_iter().filter(|(exists, _)| *exists).map(|(_, other)| other)
    }

    /// Takes a Gauss-Newton step towards the field that best explains `measurements`.
    ///
    /// Each is charged to its four nodes separately. That bounds the true cost from above, so the step is safe, and
    /// leaves the nodes coupled only by the `stiffness`.
    pub fn fit(&mut self, measurements: impl Iterator<Item = Measurement<N>>, stiffness: Stiffness) {
        let count = self.nodes.len();
        let mut information = vec![SMatrix::<f32, N, N>::zeros(); count];
        let mut pulls = vec![SVector::<f32, N>::zeros(); count];
        let mut total_weight = 0.0;
        let mut is_measured = vec![false; count];
        for measurement in measurements {
            total_weight += measurement.weight;
            for (node, share) in self.around(measurement.pixel) {
                information[node] += measurement.information * (share * measurement.weight);
                pulls[node] += measurement.pull * (share * measurement.weight);
                is_measured[node] = true;
            }
        }
        if total_weight < 1e-6 {
            return;
        }
        let usual_weight = total_weight / is_measured.iter().filter(|&&is| is).count() as f32;
        let to_neighbour = stiffness.to_neighbour * usual_weight;
        let mut inverses = Vec::with_capacity(count);
        for node in 0..count {
            let ties = to_neighbour * self.neighbours(node).count() as f32 + stiffness.to_zero * usual_weight;
            inverses.push(
                (information[node] + SMatrix::identity() * ties).try_inverse().unwrap_or_else(SMatrix::zeros),
            );
            pulls[node] += information[node] * self.nodes[node];
        }
        for _ in 0..SWEEPS {
            for node in 0..count {
                let around: SVector<f32, N> = self.neighbours(node).map(|other| self.nodes[other]).sum();
                let step = inverses[node] * (pulls[node] + around * to_neighbour) - self.nodes[node];
                self.nodes[node] += step * OVER_RELAXATION;
            }
        }
    }
}

/// What one pixel says of the change to the field there: `information * change = pull`.
pub struct Measurement<const N: usize> {
    pub pixel: Vector2<f32>,
    pub information: SMatrix<f32, N, N>,
    pub pull: SVector<f32, N>,
    pub weight: f32,
}

/// How firmly each node is held, against the weight of the measurements that a usual node has.
#[derive(Clone, Copy)]
pub struct Stiffness {
    pub to_neighbour: f32,
    pub to_zero: f32,
}
