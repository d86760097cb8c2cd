//! Where a model is seen from, and the floor that it stands on.

use nalgebra::{UnitQuaternion, Vector3};

use crate::geometry::{Intrinsics, Pose, Surface, quantile};

type Turn = UnitQuaternion<f64>;

/// This ratio of the focal length to the view's shorter side gives about 45 degrees across that side.
const FOCAL_RATIO: f64 = 1.2;
/// A drag of one point on the screen turns the view this far.
const RADIANS_PER_POINT: f64 = 0.006;
const MAX_PITCH: f64 = 1.55;
/// A new estimate of the floor is taken only if it differs by more radians than this, so that the view holds
/// still.
const MIN_NEW_TILT: f64 = 0.03;

/// A viewpoint, in terms that blend well.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Eye {
    pub target: Vector3<f64>,
    pub distance_m: f64,
    pub turn: Turn,
    pub focal_ratio: f64,
}

impl Eye {
    pub fn camera(&self, size: [usize; 2]) -> Intrinsics {
        let [width, height] = size.map(|side| side as f64);
        let focal = self.focal_ratio * width.min(height);
        Intrinsics::new(size, [focal, focal, (width - 1.0) / 2.0, (height - 1.0) / 2.0])
    }

    pub fn world_from_camera(&self) -> Pose {
        Pose::from_parts((self.target - self.turn * Vector3::z() * self.distance_m).into(), self.turn)
    }

    /// Goes `share` of the way to `goal`, or all the way if what is left is too little to see.
    pub fn towards(&self, goal: &Self, share: f64) -> Self {
        let shift = ((goal.target - self.target).norm() + (goal.distance_m - self.distance_m).abs())
            / goal.distance_m;
        if shift + self.turn.angle_to(&goal.turn) + (goal.focal_ratio - self.focal_ratio).abs() < 1e-3 {
            return *goal;
        }
        Self {
            target: self.target.lerp(&goal.target, share),
            distance_m: self.distance_m * (goal.distance_m / self.distance_m).powf(share),
            turn: self.turn.try_slerp(&goal.turn, share, 1e-9).unwrap_or(goal.turn),
            focal_ratio: self.focal_ratio + (goal.focal_ratio - self.focal_ratio) * share,
        }
    }
}

/// The level plane under a model.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Ground {
    /// This turns a level frame, whose y is down, into the world's.
    pub tilt: Turn,
    /// This is the point of the plane under the model's middle, in the level frame.
    pub middle: Vector3<f64>,
    /// The model's radius is 0 while there is no model.
    pub radius_m: f64,
}

struct Ball {
    middle: Vector3<f64>,
    radius_m: f64,
}

impl Ball {
    /// The ball that holds all but the stray few of `points`, if there are any.
    fn around(points: &[Vector3<f64>]) -> Option<Self> {
        if points.is_empty() {
            return None;
        }
        let along = |axis: usize, share: f64| quantile(points.iter().map(|point| point[axis]), share);
        let middle = Vector3::from_fn(|axis, _| (along(axis, 0.03) + along(axis, 0.97)) / 2.0);
        Some(Self { middle, radius_m: quantile(points.iter().map(|point| (point - middle).norm()), 0.95) })
    }
}

/// The tilt of the floor or the table in `sample`, if it has one.
fn floor_tilt(sample: &Surface) -> Option<Turn> {
    let is_gravity = false;
    let levelling = sample.levelling(&-Vector3::y(), is_gravity)?;
    let down = levelling.rotation.inverse() * Vector3::y();
    Turn::rotation_between(&Vector3::y(), &down.cast())
}

impl Ground {
    /// Moves the plane under the model of which `sample` is a sample. Unless the model `is_upright`, its floor
    /// or table tells which way is down.
    pub fn put_under(&mut self, sample: &Surface, is_upright: bool) {
        if is_upright {
            self.tilt = Turn::identity();
        } else if let Some(tilt) = floor_tilt(sample)
            && tilt.angle_to(&self.tilt) > MIN_NEW_TILT
        {
            self.tilt = tilt;
        }
        let levelled: Vec<_> =
            sample.points.iter().map(|point| self.tilt.inverse() * point.at().cast::<f64>()).collect();
        if let Some(Ball { middle, radius_m }) = Ball::around(&levelled) {
            let bottom = quantile(levelled.iter().map(|point| point.y), 0.99);
            self.middle = Vector3::new(middle.x, bottom, middle.z);
            self.radius_m = radius_m;
        } else {
            self.middle = Vector3::zeros();
            self.radius_m = 0.0;
        }
    }

    /// The side of the grid's squares.
    pub fn square_m(&self) -> f64 {
        [0.02, 0.05, 0.1, 0.2, 0.5, 1.0]
            .into_iter()
            .find(|side_m| 7.0 * side_m > self.radius_m)
            .unwrap_or(2.0)
    }
}

/// Circles a target, staying level with the ground.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Orbit {
    pub target: Vector3<f64>,
    pub distance_m: f64,
    pub yaw: f64,
    /// A positive pitch looks down. Both angles are in radians.
    pub pitch: f64,
}

impl Default for Orbit {
    fn default() -> Self {
        Self { target: Vector3::new(0.0, 0.0, 1.5), distance_m: 4.0, yaw: 0.15, pitch: 0.42 }
    }
}

impl Orbit {
    /// The level view that is most like that of `eye`.
    pub fn like(eye: &Eye, ground: &Ground) -> Self {
        let forward = ground.tilt.inverse() * eye.turn * Vector3::z();
        let pitch = forward.y.atan2(forward.xz().norm()).clamp(-MAX_PITCH, MAX_PITCH);
        Self { target: eye.target, distance_m: eye.distance_m, yaw: forward.x.atan2(forward.z), pitch }
    }

    pub fn eye(&self, ground: &Ground) -> Eye {
        let turn = ground.tilt * Turn::from_euler_angles(-self.pitch, self.yaw, 0.0);
        Eye { target: self.target, distance_m: self.distance_m, turn, focal_ratio: FOCAL_RATIO }
    }

    /// Turns the view by a drag, which is measured in points on the screen.
    pub fn turn(&mut self, [x, y]: [f32; 2]) {
        self.yaw += f64::from(x) * RADIANS_PER_POINT;
        self.pitch = (self.pitch + f64::from(y) * RADIANS_PER_POINT).clamp(-MAX_PITCH, MAX_PITCH);
    }

    /// Moves the target with the pointer, by shares of the view's shorter side.
    pub fn pan(&mut self, [x, y]: [f32; 2], ground: &Ground) {
        self.target -=
            self.eye(ground).turn * Vector3::new(x, y, 0.0).cast() * (self.distance_m / FOCAL_RATIO);
    }

    pub fn zoom(&mut self, factor: f32) {
        self.distance_m = (self.distance_m / f64::from(factor)).clamp(0.05, 500.0);
    }

    /// Aims at the model of which `sample` is a sample, from far enough to see it all.
    pub fn fit(&mut self, sample: &Surface) {
        let points: Vec<_> = sample.points.iter().map(|point| point.at().cast()).collect();
        let Some(Ball { middle, radius_m }) = Ball::around(&points) else { return };
        // A wide model can fill a wide view, but a tall one needs more room.
        let half_height_m = quantile(points.iter().map(|point| (point.y - middle.y).abs()), 0.995);
        self.target = middle;
        self.distance_m = (FOCAL_RATIO * (1.95 * radius_m).max(2.6 * half_height_m)).max(0.2);
    }
}

#[cfg(test)]
mod tests;
