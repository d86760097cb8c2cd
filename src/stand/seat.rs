//! Whether someone is sitting before the camera, where, and how still.

#[cfg(test)]
mod tests;

use std::ops::Range;

use nalgebra::Vector3;

use crate::config::ObjectSettings;
use crate::geometry::{Frame, quantile};

/// The depth is sampled on a grid of this many points a side.
const GRID: usize = 32;
/// A box is best seen from this many times its height, unless its distance is set.
const DISTANCE_HEIGHTS: f32 = 1.25;
/// A chest is this far in front of the stool's axis, and a body reaches this far behind its chest.
const CHEST_M: f32 = 0.12;
const BODY_M: f32 = 0.4;
/// A sitter may be this far from the best place, towards or away from the camera and to the side.
const NEAR_ENOUGH_M: f32 = 0.18;
const CENTRAL_ENOUGH_M: f32 = 0.14;
/// Whoever is this far behind the seat is the queue.
const QUEUE_M: f32 = 0.7;
/// The seat is within this far of the camera's axis, to each side and above and below.
const SEAT_REACH_M: f32 = 0.3;
/// What is wider is a wall.
const MAX_WIDTH_M: f32 = 0.9;
/// A body fills at least this share of the seat.
const MIN_FILLED_SHARE: f32 = 0.12;
/// A sitter has moved if this share of the body's samples have changed by this much.
const MOVED_SHARE: f32 = 0.25;
const MOVED_M: f32 = 0.03;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Hint {
    #[default]
    Empty,
    Closer,
    Further,
    Middle,
    Good,
}

/// What one frame shows of the seat.
#[derive(Clone, Default)]
pub struct Seat {
    pub hint: Hint,
    /// The depth of the sitter's chest, if there is a sitter.
    pub chest_m: Option<f32>,
    /// The depth at each point of the grid that is on the sitter.
    body_m: Vec<Option<f32>>,
}

/// How far the stool should be from the camera.
pub fn best_distance_m(object: &ObjectSettings) -> f32 {
    if object.distance_m > 0.0 {
        object.distance_m as f32
    } else {
        DISTANCE_HEIGHTS * object.size_m[1] as f32
    }
}

/// The run of occupied columns that is nearest to the middle. A friend who stands beside the stool is in another.
fn sitters_columns(points: &[Option<Vector3<f32>>]) -> Option<Range<usize>> {
    let is_occupied = |column: &usize| points.iter().skip(*column).step_by(GRID).any(Option::is_some);
    let seed = (0..GRID).filter(is_occupied).min_by_key(|column| column.abs_diff(GRID / 2))?;
    Some((0..=seed).rev().take_while(is_occupied).last()?..(seed..GRID).take_while(is_occupied).last()? + 1)
}

impl Seat {
    pub fn in_view(frame: &Frame, best_m: f32) -> Self {
        let [width, height] = frame.depth.size();
        let mut seat_samples = 0;
        let mut in_seat = Vec::new();
        let mut points: Vec<Option<Vector3<f32>>> = Vec::with_capacity(GRID * GRID);
        for index in 0..GRID * GRID {
            let x = (2 * (index % GRID) + 1) * width / (2 * GRID);
            let y = (2 * (index / GRID) + 1) * height / (2 * GRID);
            let ray = frame.calibration.depth.ray(x as f64, y as f64).cast::<f32>();
            let depth_m = frame.depth_m(y * width + x).filter(|&depth_m| depth_m < best_m + QUEUE_M);
            // What is far under the axis may be knees, a table or the floor.
            points.push(depth_m.map(|depth_m| ray * depth_m).filter(|point| point.y < SEAT_REACH_M));
            if ray.xy().amax() * best_m < SEAT_REACH_M {
                seat_samples += 1;
                in_seat.extend(points[index].map(|point| point.z));
            }
        }
        if in_seat.is_empty() || (in_seat.len() as f32) < MIN_FILLED_SHARE * seat_samples as f32 {
            return Self::default();
        }

        // A wall may be behind the sitter, so the chest is among the nearest samples.
        let chest_m = quantile(
            in_seat.iter().copied().map(f64::from),
            0.5 * f64::from(MIN_FILLED_SHARE) * seat_samples as f64 / in_seat.len() as f64,
        ) as f32;
        for point in &mut points {
            *point = point.filter(|point| point.z < chest_m + BODY_M);
        }
        let Some(columns) = sitters_columns(&points) else { return Self::default() };
        for (index, point) in points.iter_mut().enumerate() {
            *point = point.filter(|_| columns.contains(&(index % GRID)));
        }
        let [left, middle, right] = [0.05, 0.5, 0.95]
            .map(|share| quantile(points.iter().flatten().map(|point| f64::from(point.x)), share) as f32);
        if right - left > MAX_WIDTH_M {
            return Self::default();
        }
        let too_far_m = chest_m + CHEST_M - best_m;
        let hint = if too_far_m > NEAR_ENOUGH_M {
            Hint::Closer
        } else if too_far_m < -NEAR_ENOUGH_M {
            Hint::Further
        } else if middle.abs() > CENTRAL_ENOUGH_M {
            Hint::Middle
        } else {
            Hint::Good
        };
        Self {
            hint,
            chest_m: Some(chest_m),
            body_m: points.iter().map(|point| point.map(|point| point.z)).collect(),
        }
    }

    pub fn has_moved_since(&self, earlier: &Self) -> bool {
        let mut on_body = 0;
        let mut moved = 0;
        for pair in self.body_m.iter().zip(&earlier.body_m) {
            on_body += usize::from(pair.0.is_some() || pair.1.is_some());
            moved += usize::from(match pair {
                (Some(now_m), Some(then_m)) => (now_m - then_m).abs() > MOVED_M,
                (None, None) => false,
                _ => true,
            });
        }
        self.hint != earlier.hint || moved as f32 > MOVED_SHARE * on_body as f32
    }

    /// Whether someone whose chest was at `chest_m` has gone. The next in the queue may be in view behind the seat.
    pub fn is_left_by(&self, chest_m: f32) -> bool {
        self.chest_m.is_none_or(|now_m| now_m > chest_m + BODY_M)
    }
}
