//! Boxes along the axes.

use nalgebra::Vector3;

/// A box along the axes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Extent {
    pub least: Vector3<f32>,
    pub most: Vector3<f32>,
}

impl Extent {
    /// The smallest box that holds `points`, if there are any.
    pub fn of(points: impl IntoIterator<Item = Vector3<f32>>) -> Option<Self> {
        let each = points.into_iter().map(|at| Self { least: at, most: at });
        each.reduce(|a, b| Self { least: a.least.inf(&b.least), most: a.most.sup(&b.most) })
    }

    pub fn size(&self) -> Vector3<f32> {
        self.most - self.least
    }

    pub fn middle(&self) -> Vector3<f32> {
        (self.least + self.most) / 2.0
    }

    pub fn contains(&self, point: &Vector3<f32>) -> bool {
        *point >= self.least && *point <= self.most
    }

    /// Corner `c` is at the far side of axis `a` if bit `a` of `c` is set.
    pub fn corners(&self) -> [Vector3<f32>; 8] {
        std::array::from_fn(|c| {
            Vector3::from_fn(|axis, _| if c >> axis & 1 == 1 { self.most[axis] } else { self.least[axis] })
        })
    }
}
