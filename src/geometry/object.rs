//! The box that bounds a scan in object mode.

use nalgebra::{Point3, Vector3};

use super::{Frame, Pose};

/// A box along the world's axes. The world is the object's own, so on a turntable the box turns with it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ObjectBox {
    pub centre: Vector3<f64>,
    pub size_m: Vector3<f64>,
}

impl ObjectBox {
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
        Some(Self { centre: (pose * Point3::new(0.0, 0.0, distance_m)).coords, size_m })
    }
}
