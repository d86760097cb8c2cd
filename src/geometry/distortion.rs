//! How a real lens departs from a pinhole. `kernels/prepare.cl` has the same formulas.

use nalgebra::Vector2;

use super::Intrinsics;

/// No lens is trusted further from its axis than this ray, at about 72 degrees.
const MAX_RADIUS: f64 = 3.0;
/// No lens moves a ray further than this many times its distance from the axis.
const MAX_SHIFT: f64 = 1.0;

/// Maps a ray's `[x, y]` at z = 1 to where the lens really puts it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Distortion {
    #[default]
    None,
    /// Brown-Conrady with a rational radial part, in OpenCV's order: k1, k2, p1, p2, k3, k4, k5, k6.
    Brown([f64; 8]),
    /// Kannala-Brandt, with k1 to k4.
    Fisheye([f64; 4]),
}

impl Distortion {
    /// Reads a model by its name in ROS or librealsense.
    ///
    /// librealsense's "modified" and "inverse" models both distort in this direction. They apply the
    /// tangential part after the radial one, which on its cameras differs by hundredths of a pixel.
    pub fn named(model: &str, coefficients: &[f64]) -> Result<Self, String> {
        let padded = |index: usize| coefficients.get(index).copied().unwrap_or(0.0);
        let name = model.to_lowercase();
        if !coefficients.iter().all(|value| value.is_finite()) {
            Err("the lens distortion is not made of numbers".into())
        } else if name == "equidistant" || name.contains("kannala") {
            Ok(Self::Fisheye(std::array::from_fn(padded)))
        } else if name == "none" || coefficients.iter().all(|&value| value == 0.0) {
            Ok(Self::None)
        } else if name.contains("brown")
            || ["", "plumb_bob", "radtan", "rational_polynomial"].contains(&name.as_str())
        {
            Ok(Self::Brown(std::array::from_fn(padded)))
        } else {
            Err(format!("the lens distortion model {model:?} is not supported"))
        }
    }

    /// The model's name and coefficients in ROS.
    pub fn in_ros(&self) -> (&'static str, &[f64]) {
        match self {
            Self::None => ("plumb_bob", &[0.0; 5]),
            Self::Brown(all @ [.., 0.0, 0.0, 0.0]) => ("plumb_bob", &all[..5]),
            Self::Brown(all) => ("rational_polynomial", all),
            Self::Fisheye(all) => ("equidistant", all),
        }
    }

    pub fn apply(&self, [x, y]: [f64; 2]) -> [f64; 2] {
        let squared = x * x + y * y;
        match *self {
            Self::None => [x, y],
            Self::Brown([k1, k2, p1, p2, k3, k4, k5, k6]) => {
                let radial = polynomial(&[k1, k2, k3], squared) / polynomial(&[k4, k5, k6], squared);
                [
                    x * radial + 2.0 * p1 * x * y + p2 * (squared + 2.0 * x * x),
                    y * radial + 2.0 * p2 * x * y + p1 * (squared + 2.0 * y * y),
                ]
            }
            Self::Fisheye(terms) => {
                let radius = squared.sqrt().max(1e-9);
                let angle = radius.atan();
                let scale = angle * polynomial(&terms, angle.powi(2)) / radius;
                [x * scale, y * scale]
            }
        }
    }

    /// Beyond this radius the fitted polynomial turns back, and would put far rays inside the image.
    pub fn valid_radius(&self) -> f64 {
        const STEP: f64 = 0.01;
        let grows = |radius: &f64| self.apply([radius + STEP, 0.0])[0] > self.apply([*radius, 0.0])[0];
        (0..(MAX_RADIUS / STEP) as u32)
            .map(|step| f64::from(step) * STEP)
            .find(|radius| !grows(radius))
            .unwrap_or(MAX_RADIUS)
    }

    /// The share of the pinhole `camera`'s image that is folded over, or thrown further than any lens would.
    pub(crate) fn folded_share(&self, camera: &Intrinsics) -> f64 {
        const CELLS: usize = 32;
        const STEP: f64 = 1e-4;
        let valid_radius = self.valid_radius();
        let middle = |cell: usize, extent: usize| (cell as f64 + 0.5) / CELLS as f64 * extent as f64;
        let is_sound = |cell: usize| {
            let ray =
                camera.ray(middle(cell % CELLS, camera.width), middle(cell / CELLS, camera.height)).xy();
            let moved = |dx: f64, dy: f64| Vector2::from(self.apply([ray.x + dx, ray.y + dy]));
            let here = moved(0.0, 0.0);
            let keeps_its_side = (moved(STEP, 0.0) - here).perp(&(moved(0.0, STEP) - here)) > 0.0;
            let is_before_the_turn = valid_radius == MAX_RADIUS || ray.norm() <= valid_radius;
            keeps_its_side && is_before_the_turn && (here - ray).norm() <= MAX_SHIFT * ray.norm()
        };
        (0..CELLS * CELLS).filter(|&cell| !is_sound(cell)).count() as f64 / (CELLS * CELLS) as f64
    }

    /// For each pixel of the pinhole `camera`, the index of the nearest pixel in its distorted image, or -1.
    pub fn sources(&self, camera: &Intrinsics) -> Vec<i32> {
        let valid_radius = self.valid_radius();
        let [width, height] = camera.size();
        let mut sources = Vec::with_capacity(camera.pixels());
        for row in 0..height {
            for column in 0..width {
                let ray = camera.ray(column as f64, row as f64);
                let [x, y] = self.apply([ray.x, ray.y]);
                let [u, v] = camera.project(&[x, y, 1.0].into()).map(f64::round);
                let is_inside = ray.xy().norm() <= valid_radius
                    && (0.0..width as f64).contains(&u)
                    && (0.0..height as f64).contains(&v);
                sources.push(if is_inside { v as i32 * width as i32 + u as i32 } else { -1 });
            }
        }
        sources
    }
}

/// Evaluates `1 + terms[0] x + terms[1] x^2 + ...` by Horner's rule.
fn polynomial(terms: &[f64], x: f64) -> f64 {
    1.0 + terms.iter().rev().fold(0.0, |sum, term| (sum + term) * x)
}

#[cfg(test)]
mod tests;
