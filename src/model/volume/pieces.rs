//! Joining what was extracted from each block into meshes.
//!
//! A triangle refers to its points by their names within their blocks, as `kernels/extract.cl` describes.

use std::collections::HashMap;
use std::ops::{Range, RangeInclusive};

use crate::geometry::{Surface, SurfacePoint};
use crate::model::blocks::Place;

/// The low bits of a triangle's corner are a point's name. The bits above say which of 2x2x2 blocks owns the point.
pub const NAME_BITS: u16 = 11;
const NAME_MASK: u16 = (1 << NAME_BITS) - 1;

/// Lists the blocks at each of `offsets` from a block along each axis, with x changing fastest.
pub fn neighbours(
    &[x, y, z, _]: &Place,
    offsets: RangeInclusive<i32>,
) -> impl Iterator<Item = Place> + use<> {
    let first = *offsets.start();
    let side = offsets.count() as i32;
    (0..side.pow(3))
        .map(move |n| [x + first + n % side, y + first + n / side % side, z + first + n / (side * side), 0])
}

/// Where one block's points and triangles are, in arrays that hold those of many blocks.
pub struct BlockSpan {
    pub place: Place,
    pub points: Range<usize>,
    pub triangles: Range<usize>,
}

/// The points and triangles of many blocks.
#[derive(Default)]
pub struct Pieces {
    pub points: Vec<SurfacePoint>,
    /// The name of each point. Within a block the names ascend.
    names: Vec<u16>,
    /// The corners of each triangle.
    corners: Vec<[u16; 3]>,
    spans: HashMap<Place, BlockSpan>,
    /// The blocks, in the order in which they were appended.
    order: Vec<Place>,
}

impl Pieces {
    /// Adds a batch of blocks. Their `spans` index the arrays that come with them.
    pub fn append(
        &mut self,
        spans: impl Iterator<Item = BlockSpan>,
        points: Vec<SurfacePoint>,
        names: Vec<u16>,
        corners: Vec<[u16; 3]>,
    ) {
        let shifted = |range: Range<usize>, by: usize| range.start + by..range.end + by;
        for span in spans {
            let place = span.place;
            let points = shifted(span.points, self.points.len());
            let triangles = shifted(span.triangles, self.corners.len());
            self.spans.insert(place, BlockSpan { place, points, triangles });
            self.order.push(place);
        }
        self.points.extend(points);
        self.names.extend(names);
        self.corners.extend(corners);
    }

    /// Returns all of the triangles, with the points that they use.
    pub fn into_mesh(self) -> Surface {
        let mut triangles = Vec::new();
        for place in &self.order {
            triangles.extend(self.triangles_of(place));
        }
        Surface { points: self.points, triangles }.without_loose_points()
    }

    /// Returns one block as a mesh. Its own points come first, and then those of other blocks that its triangles use.
    pub fn block(&self, place: &Place) -> Surface {
        let Some(span) = self.spans.get(place) else { return Surface::default() };
        let own = &span.points;
        let mut borrowed = Vec::new();
        let mut triangles = self.triangles_of(place);
        for corner in triangles.as_flattened_mut() {
            let index = *corner as usize;
            let renumbered = if own.contains(&index) {
                index - own.start
            } else {
                own.len() + find_or_push(&mut borrowed, index)
            };
            *corner = renumbered as u32;
        }
        let mut points = self.points[own.clone()].to_vec();
        points.extend(borrowed.iter().map(|&index| self.points[index]));
        Surface { points, triangles }
    }

    /// Returns a block's triangles as indices into `points`. A triangle is left out if one of its points is missing.
    fn triangles_of(&self, place: &Place) -> Vec<[u32; 3]> {
        let Some(span) = self.spans.get(place).filter(|span| !span.triangles.is_empty()) else {
            return Vec::new();
        };
        let owners: Vec<_> = neighbours(place, 0..=1).map(|owner| self.spans.get(&owner)).collect();
        let index_of =
            |corner: u16| self.find_point(owners[usize::from(corner >> NAME_BITS)]?, corner & NAME_MASK);
        let mut triangles = Vec::with_capacity(span.triangles.len());
        for &corners in &self.corners[span.triangles.clone()] {
            if let [Some(a), Some(b), Some(c)] = corners.map(index_of) {
                triangles.push([a, b, c]);
            }
        }
        triangles
    }

    fn find_point(&self, owner: &BlockSpan, name: u16) -> Option<u32> {
        let within = self.names[owner.points.clone()].binary_search(&name).ok()?;
        Some((owner.points.start + within) as u32)
    }
}

/// Returns the position of `value` in `values`, to which it is added if it is new.
fn find_or_push(values: &mut Vec<usize>, value: usize) -> usize {
    if let Some(position) = values.iter().rposition(|&other| other == value) {
        return position;
    }
    values.push(value);
    values.len() - 1
}
