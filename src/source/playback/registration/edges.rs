//! A frame's outlines in depth and its edges in colour, which registration lays over each other.

use crate::geometry::{Frame, Image};

const MAX_POINTS_PER_FRAME: usize = 300;

/// The way in which an image is walked, and so the way in which an edge is crossed.
#[derive(Clone, Copy)]
pub enum Direction {
    AlongRow,
    AlongColumn,
}

/// A point on the near side of a jump in depth.
pub struct OutlinePoint {
    /// The point lies on the ray through this x and y at z = 1.
    pub ray: [f32; 2],
    pub inverse_depth_per_m: f32,
    pub direction: Direction,
}

pub struct FrameEdges {
    pub outline: Vec<OutlinePoint>,
    strength_along_rows: Vec<f32>,
    strength_along_columns: Vec<f32>,
}

impl FrameEdges {
    /// The colour image is shrunk by `factor`, to `size`. A frame without one gives `None`.
    pub fn of(frame: &Frame, size: [usize; 2], factor: usize) -> Option<Self> {
        let grey = shrunk_grey(&frame.colour.as_ref()?.image, size, factor);
        Some(Self {
            outline: outline(frame),
            strength_along_rows: edge_strength(&grey, size, 1),
            strength_along_columns: edge_strength(&grey, size, size[0]),
        })
    }

    /// Returns the edge strength at each pixel of the shrunk colour image.
    pub fn strength(&self, direction: Direction) -> &[f32] {
        match direction {
            Direction::AlongRow => &self.strength_along_rows,
            Direction::AlongColumn => &self.strength_along_columns,
        }
    }
}

/// Finds the jumps in depth along some of the rows and columns.
fn outline(frame: &Frame) -> Vec<OutlinePoint> {
    let camera = &frame.calibration.depth;
    let spacing = camera.width / 80 + 1;
    let mut points = Vec::new();
    for row in (0..camera.height).step_by(spacing) {
        points.extend(jumps(frame, Direction::AlongRow, row));
    }
    for column in (0..camera.width).step_by(spacing) {
        points.extend(jumps(frame, Direction::AlongColumn, column));
    }
    let step = points.len() / MAX_POINTS_PER_FRAME + 1;
    points.into_iter().step_by(step).collect()
}

/// Walks one row or column, stepping over the shadow of missing depth that lies beside an outline.
fn jumps(frame: &Frame, direction: Direction, line: usize) -> Vec<OutlinePoint> {
    let camera = &frame.calibration.depth;
    let max_shadow_px = camera.width / 26 + 2;
    let depths_m: Vec<Option<f32>> = match direction {
        Direction::AlongRow => (0..camera.width).map(|x| frame.depth_m(line * camera.width + x)).collect(),
        Direction::AlongColumn => {
            (0..camera.height).map(|y| frame.depth_m(y * camera.width + line)).collect()
        }
    };
    let measured: Vec<(usize, f32)> =
        depths_m.into_iter().enumerate().filter_map(|(along, depth_m)| Some((along, depth_m?))).collect();
    let mut points = Vec::new();
    for &[(before, before_m), (after, after_m)] in measured.array_windows() {
        let near_m = before_m.min(after_m);
        if after - before < max_shadow_px && (before_m - after_m).abs() > near_m * (0.05 + 0.02 * near_m) {
            let along = if before_m < after_m { before as f64 + 0.5 } else { after as f64 - 0.5 };
            let ray = match direction {
                Direction::AlongRow => camera.ray(along, line as f64),
                Direction::AlongColumn => camera.ray(line as f64, along),
            };
            points.push(OutlinePoint {
                ray: [ray.x as f32, ray.y as f32],
                inverse_depth_per_m: 1.0 / near_m,
                direction,
            });
        }
    }
    points
}

/// Sums the three channels over each square of `factor` pixels.
fn shrunk_grey(colour: &Image<[u8; 3]>, [width, height]: [usize; 2], factor: usize) -> Vec<f32> {
    let mut grey = vec![0.0; width * height];
    for (y, row) in colour.pixels.chunks(colour.size[0]).take(height * factor).enumerate() {
        let sums = &mut grey[y / factor * width..][..width];
        for (pixels, sum) in row.chunks(factor).zip(sums) {
            *sum += pixels.as_flattened().iter().map(|&level| f32::from(level)).sum::<f32>();
        }
    }
    grey
}

/// Measures how much stronger the gradient is at each pixel than round about, in standard deviations. The
/// gradient is between the pixels that lie `step` before and after it in memory.
fn edge_strength(grey: &[f32], size: [usize; 2], step: usize) -> Vec<f32> {
    let at = |index: usize| grey[index.min(grey.len() - 1)];
    // The root keeps a few very strong edges from deciding everything.
    let gradient: Vec<f32> = (0..grey.len())
        .map(|index| (at(index + step) - at(index.saturating_sub(step))).abs().sqrt())
        .collect();
    let near = box_blur(&gradient, size, 1);
    let around = box_blur(&gradient, size, 7);
    let excess: Vec<f32> = near.iter().zip(&around).map(|(near, around)| near - around).collect();
    let variance = excess.iter().map(|value| value * value).sum::<f32>() / excess.len() as f32;
    let sigma = variance.sqrt().max(1e-3);
    excess.into_iter().map(|value| value / sigma).collect()
}

fn box_blur(values: &[f32], [width, height]: [usize; 2], radius: usize) -> Vec<f32> {
    let transposed = blur_rows_and_transpose(values, [width, height], radius);
    blur_rows_and_transpose(&transposed, [height, width], radius)
}

fn blur_rows_and_transpose(values: &[f32], [width, height]: [usize; 2], radius: usize) -> Vec<f32> {
    let mut transposed = vec![0.0; values.len()];
    for (y, row) in values.chunks(width).enumerate() {
        for x in 0..width {
            let window = &row[x.saturating_sub(radius)..width.min(x + radius + 1)];
            transposed[x * height + y] = window.iter().sum::<f32>() / window.len() as f32;
        }
    }
    transposed
}
