//! Finding the colour camera from where the factory's calibration puts depth's pixels.
//!
//! OpenNI can move depth into the colour camera's view, but goes on stating the infrared camera's field of view, which
//! makes a model 8% too narrow. So depth stays in its own view.

use nalgebra::{Matrix3, Translation3, Vector3};

use crate::geometry::{ColourCamera, Intrinsics};

/// The calibration is sampled on a grid of this many pixels a side, at each of these distances.
const GRID: usize = 9;
const DISTANCES_M: [f64; 4] = [0.6, 0.9, 1.5, 3.0];

/// `seen_at` gives the colour pixel of a depth pixel at a distance in metres, where there is one.
pub fn fit(
    depth: &Intrinsics,
    colour_size: [usize; 2],
    seen_at: impl Fn([usize; 2], f64) -> Option<[f64; 2]>,
) -> Option<ColourCamera> {
    // Along each axis, a colour pixel is linear in the ray's slope and in the inverse distance.
    let mut normal = [Matrix3::zeros(); 2];
    let mut right_side = [Vector3::zeros(); 2];
    for index in 0..GRID * GRID {
        let pixel =
            [(index % GRID + 1) * depth.width / (GRID + 1), (index / GRID + 1) * depth.height / (GRID + 1)];
        let ray = depth.ray(pixel[0] as f64, pixel[1] as f64);
        for distance_m in DISTANCES_M {
            let Some(seen) = seen_at(pixel, distance_m) else { continue };
            for axis in 0..2 {
                let terms = Vector3::new(ray[axis], 1.0, 1.0 / distance_m);
                normal[axis] += terms * terms.transpose();
                right_side[axis] += terms * seen[axis];
            }
        }
    }
    let across = normal[0].cholesky()?.solve(&right_side[0]);
    let down = normal[1].cholesky()?.solve(&right_side[1]);
    let intrinsics = Intrinsics::new(colour_size, [across[0], down[0], across[1], down[1]]);
    intrinsics.check().ok()?;
    let colour_from_depth = Translation3::new(across[2] / across[0], down[2] / down[0], 0.0).into();
    Some(ColourCamera { colour_from_depth, ..ColourCamera::coincident(intrinsics) })
}
