//! The shapes that scenes are made of, with exact ray hits and distances.

use nalgebra::{Rotation3, Vector3};

use super::paint::Paint;

pub type Vector = Vector3<f32>;

#[derive(Clone, Copy)]
enum Shape {
    Block,
    Ball,
    /// Upright.
    Cylinder,
}

#[derive(Clone, Copy)]
pub struct Solid {
    shape: Shape,
    pub centre: Vector,
    /// Half the extent along each of its own axes.
    pub half: Vector,
    pub world_from_own: Rotation3<f32>,
    pub paint: Paint,
}

impl Solid {
    /// `base` is `[x, height above the floor, z]` of the middle of its underside.
    fn standing(shape: Shape, [x, height, z]: [f32; 3], size: [f32; 3], paint: Paint) -> Self {
        let half = Vector::from(size) / 2.0;
        Self {
            shape,
            centre: Vector::new(x, -height - half.y, z),
            half,
            world_from_own: Rotation3::identity(),
            paint,
        }
    }

    pub fn block(base: [f32; 3], size: [f32; 3], paint: Paint) -> Self {
        Self::standing(Shape::Block, base, size, paint)
    }

    pub fn ball(base: [f32; 3], diameter: f32, paint: Paint) -> Self {
        Self::standing(Shape::Ball, base, [diameter; 3], paint)
    }

    pub fn cylinder(base: [f32; 3], diameter: f32, height: f32, paint: Paint) -> Self {
        Self::standing(Shape::Cylinder, base, [diameter, height, diameter], paint)
    }

    /// Turned about the world's vertical axis, and then moved to `[x, z]`.
    pub fn placed(self, degrees: f32, [x, z]: [f32; 2]) -> Self {
        let turn = Rotation3::from_axis_angle(&Vector::y_axis(), degrees.to_radians());
        Self {
            centre: turn * self.centre + Vector::new(x, 0.0, z),
            world_from_own: turn * self.world_from_own,
            ..self
        }
    }

    pub fn to_own(self, point: &Vector) -> Vector {
        self.world_from_own.inverse_transform_vector(&(point - self.centre))
    }

    /// Negative inside.
    pub fn distance(&self, point: &Vector) -> f32 {
        let own = self.to_own(point);
        let beyond = match self.shape {
            Shape::Block => own.abs() - self.half,
            Shape::Ball => return own.norm() - self.half.x,
            Shape::Cylinder => {
                Vector::new(own.xz().norm() - self.half.x, own.y.abs() - self.half.y, f32::MIN)
            }
        };
        beyond.sup(&Vector::zeros()).norm() + beyond.max().min(0.0)
    }

    /// Where a ray, in the solid's own frame, enters it, in lengths of `direction`; infinite if it does not.
    #[inline]
    pub fn entry(&self, origin: &Vector, direction: &Vector) -> f32 {
        // Plain comparisons, which unlike `f32::min` are one instruction.
        let order = |a: f32, b: f32| (if a < b { a } else { b }, if a < b { b } else { a });
        let slab = |axis: usize| {
            let per_step = 1.0 / direction[axis];
            order((-self.half[axis] - origin[axis]) * per_step, (self.half[axis] - origin[axis]) * per_step)
        };
        let round = |a: f32, b: f32, c: f32| {
            let root = (b * b - a * (c - self.half.x * self.half.x)).sqrt();
            if root >= 0.0 { ((-b - root) / a, (-b + root) / a) } else { (f32::INFINITY, 0.0) }
        };
        let both = |a: (f32, f32), b: (f32, f32)| (order(a.0, b.0).1, order(a.1, b.1).0);
        let (near, far) = match self.shape {
            Shape::Block => both(both(slab(0), slab(1)), slab(2)),
            Shape::Ball => round(direction.norm_squared(), origin.dot(direction), origin.norm_squared()),
            Shape::Cylinder => {
                let (origin, direction) = (origin.xz(), direction.xz());
                both(round(direction.norm_squared(), origin.dot(&direction), origin.norm_squared()), slab(1))
            }
        };
        if near > 0.0 && near <= far { near } else { f32::INFINITY }
    }

    /// The outward normal at a point of the surface, both in the solid's own frame.
    #[inline]
    pub fn normal(&self, own: &Vector) -> Vector {
        let beyond = own.abs() - self.half;
        match self.shape {
            Shape::Ball => own / self.half.x,
            Shape::Cylinder if beyond.y < -1e-4 => Vector::new(own.x, 0.0, own.z) / self.half.x,
            Shape::Block if beyond.x > beyond.y && beyond.x > beyond.z => Vector::x() * own.x.signum(),
            Shape::Block if beyond.z > beyond.y => Vector::z() * own.z.signum(),
            Shape::Block | Shape::Cylinder => Vector::y() * own.y.signum(),
        }
    }
}
