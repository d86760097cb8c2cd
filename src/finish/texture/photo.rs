//! A colour image with its pose, and how well it shows a point of the surface.

use nalgebra::{Point3, Vector3};

use crate::geometry::{Frame, Pose, SurfacePoint};

/// A point is hidden if the depth measured there differs from its own by more than this share.
const DEPTH_TOLERANCE: f64 = 0.025;
/// The tolerance is wider by this distance, which matters close to the camera.
const DEPTH_SLACK_M: f64 = 0.01;
/// A surface is not shown if the cosine between its normal and the way to the camera is less than this.
const MIN_FACING_COSINE: f64 = 0.1;
/// Something nearer is looked for at these offsets from a point, in depth pixels.
const BESIDE: [[f64; 2]; 4] = [[-5.0, 0.0], [5.0, 0.0], [0.0, -5.0], [0.0, 5.0]];
/// A view's quality fades to nothing over this distance from the edge of the colour image.
const EDGE_FADE_PIXELS: f32 = 20.0;

/// A frame, and where it was taken.
pub struct Photo {
    pub frame: Frame,
    pub camera_from_world: Pose,
    /// This is how the camera moved between taking the depth image and taking the colour image.
    pub later_from_now: Pose,
    /// This runs from 0 to 1, and is less for a camera that was moving fast.
    pub sharpness: f32,
}

impl Photo {
    /// Where `point` falls in the colour image, if it is in front of the camera.
    pub(super) fn pixel_of(&self, point: &SurfacePoint) -> Option<[f32; 2]> {
        let camera = self.frame.calibration.colour?;
        let seen = camera.colour_from_depth * (self.later_from_now * self.in_camera(point));
        let [x, y] = camera.distortion.apply([seen.x / seen.z, seen.y / seen.z]);
        (seen.z > 0.0).then(|| camera.intrinsics.project(&[x, y, 1.0].into()).map(|at| at as f32))
    }

    /// How finely and surely the photo shows `point`, or `None` if it does not show it.
    pub(super) fn quality(&self, point: &SurfacePoint) -> Option<f32> {
        let colour_size = self.frame.colour.as_ref()?.image.size;
        let seen = self.in_camera(point).coords;
        if seen.z <= 0.0 || seen.xy().norm() > 2.0 * seen.z {
            return None;
        }
        let facing = -(self.camera_from_world * Vector3::from(point.normal()).cast()).dot(&seen.normalize());
        if facing < MIN_FACING_COSINE {
            return None;
        }
        let visibility = self.visibility(&seen)?;
        let pixel = self.pixel_of(point)?;
        let from_edge = (0..2)
            .map(|axis| pixel[axis].min(colour_size[axis] as f32 - 1.0 - pixel[axis]))
            .fold(f32::MAX, f32::min);
        let fade = (from_edge / EDGE_FADE_PIXELS).min(1.0);
        (from_edge > 0.0).then_some((facing / seen.z) as f32 * self.sharpness * visibility * fade)
    }

    fn in_camera(&self, point: &SurfacePoint) -> Point3<f64> {
        self.camera_from_world * Point3::from(point.position).cast()
    }

    /// How surely the depth image shows the point `seen`, which is in the camera's frame. Returns `None` if it
    /// shows something else there.
    fn visibility(&self, seen: &Vector3<f64>) -> Option<f32> {
        let calibration = &self.frame.calibration;
        let [x, y] = calibration.depth_distortion.apply([seen.x / seen.z, seen.y / seen.z]);
        let [u, v] = calibration.depth.project(&[x, y, 1.0].into());
        let relative_gap = |[right, down]: [f64; 2]| Some(self.depth_at(u + right, v + down)? / seen.z - 1.0);
        if relative_gap([0.0; 2])?.abs() > DEPTH_TOLERANCE + DEPTH_SLACK_M / seen.z {
            return None;
        }
        // Beside something nearer, a small error in the pose would paint that thing onto the point.
        let is_clear =
            BESIDE.iter().all(|&offset| relative_gap(offset).is_some_and(|gap| gap > -3.0 * DEPTH_TOLERANCE));
        Some(if is_clear { 1.0 } else { 0.1 })
    }

    /// The depth in metres that was measured at the pixel nearest to `(u, v)`.
    fn depth_at(&self, u: f64, v: f64) -> Option<f64> {
        let [width, height] = self.frame.calibration.depth.size();
        let column = u + 0.5;
        let row = v + 0.5;
        if !(0.0..width as f64).contains(&column) || !(0.0..height as f64).contains(&row) {
            return None;
        }
        self.frame.depth_m(row as usize * width + column as usize).map(f64::from)
    }
}
