//! The box that bounds a scan in object mode.

use nalgebra::{Matrix3x4, Point3, Vector3};

use super::table::Table;
use super::{Frame, Pose};

/// A box along the world's axes. The world is the object's own, so on a turntable the box turns with it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ObjectBox {
    pub centre: Vector3<f64>,
    pub size_m: Vector3<f64>,
    /// What the object stands on. It does not turn with the object, so it is left out.
    pub table: Option<Table>,
}

impl ObjectBox {
    /// The matrix that puts all that belongs to the object within -1 and 1 on every axis. Where there is a table,
    /// the box's top and bottom are parallel to it, and its bottom is the table.
    pub fn unit_from_world(&self) -> Matrix3x4<f64> {
        let mut matrix = Matrix3x4::zeros();
        for axis in 0..3 {
            matrix[(axis, axis)] = 2.0 / self.size_m[axis];
            matrix[(axis, 3)] = -2.0 * self.centre[axis] / self.size_m[axis];
        }
        if let Some(Table { up, level_m }) = self.table {
            let top_m = up.dot(&self.centre) + self.size_m.y / 2.0;
            let row = up.push(-(top_m + level_m) / 2.0) * (2.0 / (top_m - level_m));
            matrix.set_row(1, &row.transpose());
        }
        matrix
    }

    pub fn holds(&self, point: &Point3<f64>) -> bool {
        (self.unit_from_world() * point.to_homogeneous()).amax() <= 1.0
    }

    /// A box on the axis of a camera at `pose`. It is `distance_m` away or, if that is 0, just behind the middle of
    /// the view.
    pub fn in_front_of(frame: &Frame, pose: &Pose, size_m: Vector3<f64>, distance_m: f64) -> Option<Self> {
        let [width, height] = frame.depth.size();
        let middle = |side: usize| side * 4 / 10..=side * 6 / 10;
        let mut depths: Vec<f32> = middle(height)
            .flat_map(|y| middle(width).filter_map(move |x| frame.depth_m(y * width + x)))
            .collect();
        depths.sort_unstable_by(f32::total_cmp);
        // The front is taken well under the median, since a slim object has background beside it.
        let found = depths.get(depths.len() / 4).map(|&front_m| f64::from(front_m) + size_m.min() / 6.0);
        let distance_m = if distance_m > 0.0 { distance_m } else { found? };
        let whole = Self { centre: (pose * Point3::new(0.0, 0.0, distance_m)).coords, size_m, table: None };
        let table = Table::under(frame, pose, &whole.centre, |point| whole.holds(point));
        Some(Self { table, ..whole })
    }
}
