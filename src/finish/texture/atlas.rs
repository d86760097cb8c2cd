//! Packing the charts into one image, and giving the mesh its texture coordinates.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::chart::Chart;
use super::patches::Patch;
use crate::geometry::{Image, Surface};

/// Every viewer accepts a texture with sides this long. A larger atlas is shrunk by a whole factor.
const MAX_SIDE: usize = 8192;
const MAX_SHRINK: usize = 64;
const BACKGROUND: [u8; 3] = [128; 3];

pub struct Texture {
    pub atlas: Image<[u8; 3]>,
    /// Each point has coordinates from 0 to 1, with the origin at the top left.
    pub coordinates: Vec<[f32; 2]>,
}

/// Returns the patches' triangles, each patch with points of its own, and their texture.
/// There is one chart for each patch.
pub fn assemble(mesh: &Surface, patches: &[Patch], charts: &[Chart]) -> (Surface, Texture) {
    let fits = |shrink: usize| Layout::of(charts, shrink).size.iter().all(|&side| side <= MAX_SIDE);
    let shrink = (1..MAX_SHRINK).find(|&shrink| fits(shrink)).unwrap_or(MAX_SHRINK);
    let Layout { corners, size } = Layout::of(charts, shrink);

    let mut atlas = Image { size, pixels: vec![BACKGROUND; size[0] * size[1]] };
    let mut coordinates = Vec::new();
    let mut split = Surface::default();
    for ((patch, chart), corner) in patches.iter().zip(charts).zip(corners) {
        paste(&chart.image.shrunk(shrink), &mut atlas, corner);
        let in_atlas = |at: &[f32; 2]| {
            [0, 1].map(|axis| (corner[axis] as f32 + (at[axis] + 0.5) / shrink as f32) / size[axis] as f32)
        };
        coordinates.extend(chart.points.values().map(in_atlas));

        let new_indices: BTreeMap<u32, u32> =
            chart.points.keys().copied().zip(split.points.len() as u32..).collect();
        split.points.extend(chart.points.keys().map(|&point| mesh.points[point as usize]));
        for &triangle in &patch.triangles {
            split.triangles.push(mesh.triangles[triangle as usize].map(|point| new_indices[&point]));
        }
    }
    (split, Texture { atlas, coordinates })
}

fn paste(image: &Image<[u8; 3]>, atlas: &mut Image<[u8; 3]>, [left, top]: [usize; 2]) {
    for (y, row) in image.pixels.chunks(image.size[0]).enumerate() {
        let start = (top + y) * atlas.size[0] + left;
        atlas.pixels[start..start + row.len()].copy_from_slice(row);
    }
}

/// Where the charts go in the atlas.
struct Layout {
    /// Each chart has its top left corner here.
    corners: Vec<[usize; 2]>,
    size: [usize; 2],
}

impl Layout {
    /// Packs the charts, shrunk by the factor `shrink`, in rows with the tallest first.
    fn of(charts: &[Chart], shrink: usize) -> Self {
        let sizes: Vec<[usize; 2]> =
            charts.iter().map(|chart| chart.image.size.map(|side| side.div_ceil(shrink))).collect();
        let area: usize = sizes.iter().map(|[width, height]| width * height).sum();
        let square_side = (area + area / 8).isqrt().max(1);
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
}
