//! Measurements on a model, and their values.

use nalgebra::{Isometry3, Vector3};

use super::snap::{Snap, Spot};
use crate::geometry::{Surface, Units, moved_point};

pub const MAX_NAME_CHARS: usize = 200;
/// Two planes or edges are parallel within 5 degrees.
const PARALLEL_SINE: f32 = 0.087;
/// Two spots are on one plane or edge if they are nearer to each other's than this, or than its tilt explains.
const SAME_SURFACE_M: f32 = 0.015;
const SAME_SURFACE_SLOPE: f32 = 0.02;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Distance,
    Path,
    /// The angle at the second of three points.
    Angle,
    Area,
    /// The finished solid's. It has no points.
    Volume,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Distance => "Distance",
            Self::Path => "Path",
            Self::Angle => "Angle",
            Self::Area => "Area",
            Self::Volume => "Volume",
        }
    }

    /// How many points it can have.
    pub fn points(self) -> std::ops::RangeInclusive<usize> {
        match self {
            Self::Distance => 2..=2,
            Self::Path => 2..=1000,
            Self::Angle => 3..=3,
            Self::Area => 3..=1000,
            Self::Volume => 0..=0,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Measurement {
    pub name: String,
    pub kind: Kind,
    pub points: Vec<Vector3<f32>>,
}

impl Measurement {
    /// Returns `None` if `kind` cannot have so many spots.
    pub fn through(name: String, kind: Kind, spots: &[Spot]) -> Option<Self> {
        let points = match spots {
            [from, to] if kind == Kind::Distance => square_across(from, to).into(),
            _ => spots.iter().map(|spot| spot.at).collect(),
        };
        kind.points().contains(&spots.len()).then_some(Self { name, kind, points })
    }

    pub fn moved(&self, motion: &Isometry3<f32>) -> Self {
        Self { points: self.points.iter().map(|at| moved_point(motion, at)).collect(), ..self.clone() }
    }

    /// In metres and degrees. `volume_m3` is the model's, if that is closed.
    pub fn value(&self, volume_m3: Option<f64>) -> Option<f64> {
        let points: Vec<Vector3<f64>> = self.points.iter().map(|at| at.cast()).collect();
        match (self.kind, &points[..]) {
            (Kind::Distance | Kind::Path, _) => {
                Some(points.windows(2).map(|ends| (ends[1] - ends[0]).norm()).sum())
            }
            (Kind::Angle, [from, corner, to]) => Some((from - corner).angle(&(to - corner)).to_degrees()),
            // This is the area as seen square on, so points that are a little off one plane add nothing.
            (Kind::Area, [first, rest @ ..]) => {
                let twice: Vector3<f64> =
                    rest.windows(2).map(|ends| (ends[0] - first).cross(&(ends[1] - first))).sum();
                Some(twice.norm() / 2.0)
            }
            (Kind::Volume, _) => volume_m3,
            (Kind::Angle | Kind::Area, _) => None,
        }
    }

    /// The value in words.
    pub fn text(&self, volume_m3: Option<f64>, units: Units) -> String {
        let Some(value) = self.value(volume_m3) else { return "needs a closed solid".into() };
        match self.kind {
            Kind::Distance | Kind::Path => units.length(value),
            Kind::Angle => format!("{value:.1}°"),
            Kind::Area => units.area(value),
            Kind::Volume => units.volume(value),
        }
    }

    /// The lines that show it, as pairs of ends.
    pub fn lines(&self) -> Vec<[Vector3<f32>; 2]> {
        let closing = self.points.first().filter(|_| self.kind == Kind::Area);
        let ends = self.points.iter().zip(self.points.iter().skip(1).chain(closing));
        ends.map(|(&from, &to)| [from, to]).collect()
    }

    /// Where its label goes.
    pub fn label_at(&self) -> Option<Vector3<f32>> {
        match self.kind {
            Kind::Distance | Kind::Area => {
                Some(self.points.iter().sum::<Vector3<f32>>() / self.points.len() as f32)
            }
            Kind::Path | Kind::Angle | Kind::Volume => self.points.get(self.points.len() / 2).copied(),
        }
    }
}

/// The ends of a distance. Between parallel planes or edges it is taken square to them, as a tape would be held.
fn square_across(from: &Spot, to: &Spot) -> [Vector3<f32>; 2] {
    let offset = to.at - from.at;
    let are_parallel = |a: &Vector3<f32>, b: &Vector3<f32>| a.cross(b).norm() < PARALLEL_SINE;
    let ends = match (&from.snap, &to.snap) {
        (Snap::Plane(a), Snap::Plane(b)) if are_parallel(a, b) => {
            // Where the two are not quite parallel, half way between the spots is where both planes are known best.
            let middle = from.at + offset / 2.0;
            let across = (a + b * a.dot(b).signum()).normalize();
            let meeting = |spot: &Spot, normal: &Vector3<f32>| {
                middle + across * (normal.dot(&(spot.at - middle)) / normal.dot(&across))
            };
            let gap = meeting(to, b) - meeting(from, a);
            [from.at, from.at + gap]
        }
        (Snap::Edge(a), Snap::Edge(b)) if are_parallel(a, b) => [from.at, to.at - b * b.dot(&offset)],
        (Snap::Plane(normal), Snap::Edge(edge)) if normal.dot(edge).abs() < PARALLEL_SINE => {
            [to.at - normal * normal.dot(&offset), to.at]
        }
        (Snap::Edge(edge), Snap::Plane(normal)) if normal.dot(edge).abs() < PARALLEL_SINE => {
            [from.at, from.at + normal * normal.dot(&offset)]
        }
        _ => [from.at, to.at],
    };
    let is_along_one_surface =
        (ends[1] - ends[0]).norm() < SAME_SURFACE_M + SAME_SURFACE_SLOPE * offset.norm();
    if is_along_one_surface { [from.at, to.at] } else { ends }
}

impl Surface {
    /// The volume that a closed mesh holds.
    pub(crate) fn volume_m3(&self) -> f64 {
        let Some(origin) = self.points.first().map(|point| point.at()) else { return 0.0 };
        let of_face = |triangle: &[u32; 3]| {
            self.face_vector(triangle).dot(&(self.points[triangle[0] as usize].at() - origin))
        };
        self.triangles.iter().map(|triangle| f64::from(of_face(triangle)) / 6.0).sum()
    }
}
