//! Balls around runs of a mesh's triangles or points, so that a view can pass over most of a large model.
//!
//! Meshes come block by block, so a run of neighbours in the list is close together in space.

use nalgebra::Vector3;

use crate::geometry::{Extent, Surface};

/// Each ball is around this many items.
pub const RUN: usize = 128;

#[derive(Clone, Copy, Default)]
pub struct Ball {
    pub middle: Vector3<f32>,
    pub radius_m: f32,
}

impl Ball {
    pub fn around(points: impl Iterator<Item = Vector3<f32>>) -> Self {
        let Some(extent) = Extent::of(points) else { return Self::default() };
        Self { middle: extent.middle(), radius_m: extent.size().norm() / 2.0 }
    }
}

/// One ball for each run of triangles.
pub struct Outline(pub Vec<Ball>);

impl Outline {
    pub fn of(mesh: &Surface) -> Self {
        let ball = |run: &[[u32; 3]]| {
            Ball::around(run.as_flattened().iter().map(|&at| mesh.points[at as usize].at()))
        };
        Self(mesh.triangles.chunks(RUN).map(ball).collect())
    }
}
