//! The shapes that scenes are made of, with exact ray hits and distances.

use nalgebra::{Rotation3, SVector, Vector3};

use super::paint::Paint;

pub type Vector = Vector3<f32>;

#[derive(Clone, Copy)]
enum Shape {
    Block,
    Ball,
    /// A cylinder stands upright.
    Cylinder,
}

#[derive(Clone, Copy)]
pub struct Solid {
    shape: Shape,
    pub centre: Vector,
    /// This is half the solid's extent along each of its own axes.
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

    /// Turns the solid about the world's vertical axis, and then moves it by `[x, z]`.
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

    /// The distance from a point of the world to the solid's surface, which is negative inside.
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

    /// Where a ray in the solid's own frame enters it, in lengths of `direction`. That is infinite for a miss.
    #[inline]
    pub fn entry(&self, origin: &Vector, direction: &Vector) -> f32 {
        let slab = |axis: usize| Span::of_slab(self.half[axis], origin[axis], direction[axis]);
        let inside = match self.shape {
            Shape::Block => slab(0).overlap(slab(1)).overlap(slab(2)),
            Shape::Ball => Span::of_ball(self.half.x, origin, direction),
            Shape::Cylinder => Span::of_ball(self.half.x, &origin.xz(), &direction.xz()).overlap(slab(1)),
        };
        if inside.near > 0.0 && inside.near <= inside.far { inside.near } else { f32::INFINITY }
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

/// Turns a group of solids about the world's vertical axis, and then moves it by `[x, z]`.
pub fn placed(solids: Vec<Solid>, degrees: f32, at: [f32; 2]) -> Vec<Solid> {
    solids.into_iter().map(|solid| solid.placed(degrees, at)).collect()
}

/// The part of a ray that is inside a shape, in lengths of the ray's direction. It is empty if `near > far`.
#[derive(Clone, Copy)]
struct Span {
    near: f32,
    far: f32,
}

impl Span {
    /// The span between two planes that cross one axis at `-half` and `half`.
    #[inline]
    fn of_slab(half: f32, origin: f32, direction: f32) -> Self {
        let per_step = 1.0 / direction;
        let a = (-half - origin) * per_step;
        let b = (half - origin) * per_step;
        Self { near: lesser(a, b), far: greater(a, b) }
    }

    /// The span in a ball around zero, or with two dimensions, in a disc.
    #[inline]
    fn of_ball<const N: usize>(radius: f32, origin: &SVector<f32, N>, direction: &SVector<f32, N>) -> Self {
        let a = direction.norm_squared();
        let b = origin.dot(direction);
        let c = origin.norm_squared() - radius * radius;
        let root = (b * b - a * c).sqrt();
        if root >= 0.0 {
            Self { near: (-b - root) / a, far: (-b + root) / a }
        } else {
            Self { near: f32::INFINITY, far: 0.0 }
        }
    }

    #[inline]
    fn overlap(self, other: Self) -> Self {
        Self { near: greater(self.near, other.near), far: lesser(self.far, other.far) }
    }
}

/// Unlike `f32::min`, a plain comparison is one instruction.
#[inline]
fn lesser(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

/// Unlike `f32::max`, a plain comparison is one instruction.
#[inline]
fn greater(a: f32, b: f32) -> f32 {
    if a < b { b } else { a }
}
