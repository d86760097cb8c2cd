//! Packing the charts into one image, and giving the mesh its texture coordinates.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::charts::Chart;
use crate::geometry::Surface;
use crate::{Error, Result};

/// Every desktop's viewer accepts a texture with sides this long.
pub const MAX_ATLAS_SIDE: usize = 8192;
/// Charts that do not fit are made coarser up to this many times.
const MAX_ATTEMPTS: usize = 40;

/// Where the charts go in the atlas.
pub struct Layout {
    /// Each chart has its top left corner here.
    pub corners: Vec<[usize; 2]>,
    pub size: [usize; 2],
}

impl Layout {
    /// Enlarges the charts' texels until no side of the atlas is longer than `max_side`.
    pub fn fitting(charts: &mut [Chart], max_side: usize) -> Result<Self> {
        for _ in 0..MAX_ATTEMPTS {
            let layout = Self::of(charts);
            let longest = layout.size[0].max(layout.size[1]);
            if longest <= max_side {
                return Ok(layout);
            }
            for chart in charts.iter_mut() {
                chart.texel_m *= (longest as f32 / max_side as f32).max(1.02);
            }
        }
        Err(Error::Setting(
            "the mesh is in too many pieces for one texture. Remove small pieces, or give it fewer triangles"
                .into(),
        ))
    }

    /// Packs the charts in rows, with the tallest first.
    fn of(charts: &[Chart]) -> Self {
        let sizes: Vec<[usize; 2]> = charts.iter().map(Chart::size).collect();
        let area: usize = sizes.iter().map(|[width, height]| width * height).sum();
        let square_side = (area + area / 12).isqrt().max(1);
        let atlas_width = sizes.iter().map(|&[width, _]| width).fold(square_side, usize::max);
        let mut tallest_first: Vec<usize> = (0..sizes.len()).collect();
        tallest_first.sort_by_key(|&index| Reverse(sizes[index][1]));

        let mut corners = vec![[0; 2]; sizes.len()];
        let mut left = 0;
        let mut top = 0;
        let mut bottom = 1;
        for index in tallest_first {
            let [width, height] = sizes[index];
            if left + width > atlas_width {
                left = 0;
                top = bottom;
            }
            corners[index] = [left, top];
            left += width;
            bottom = bottom.max(top + height);
        }
        Self { corners, size: [atlas_width, bottom] }
    }

    /// Returns the charts' triangles, each chart with points of its own, and where those are in the atlas.
    pub fn split(&self, mesh: &Surface, charts: &[Chart]) -> (Surface, Vec<[f32; 2]>) {
        let mut split = Surface::default();
        let mut coordinates = Vec::new();
        for (chart, corner) in charts.iter().zip(&self.corners) {
            let mut new_indices = HashMap::new();
            for &triangle in &chart.triangles {
                let mut corners = mesh.triangles[triangle as usize];
                for index in &mut corners {
                    let point = mesh.points[*index as usize];
                    let next = split.points.len() as u32;
                    *index = *new_indices.entry(*index).or_insert(next);
                    if *index == next {
                        let texel = chart.texel_of(&point.at());
                        split.points.push(point);
                        coordinates.push(
                            [0, 1].map(|axis| {
                                (corner[axis] as f32 + texel[axis] + 0.5) / self.size[axis] as f32
                            }),
                        );
                    }
                }
                split.triangles.push(corners);
            }
        }
        (split, coordinates)
    }
}
