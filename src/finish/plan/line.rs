//! Places, lines and polygons on a plan.

use std::f64::consts::PI;

use nalgebra::Vector2;

pub type Place = Vector2<f64>;

/// A line with a front, which is on its left.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Line {
    pub origin: Place,
    /// This has a length of 1.
    pub along: Place,
}

impl Line {
    pub fn through(from: Place, to: Place) -> Self {
        Self { origin: from, along: (to - from).try_normalize(0.0).unwrap_or(Place::x()) }
    }

    pub fn facing(origin: Place, normal: Place) -> Self {
        Self { origin, along: Place::new(normal.y, -normal.x) }
    }

    pub fn normal(&self) -> Place {
        Place::new(-self.along.y, self.along.x)
    }

    pub fn reversed(&self) -> Self {
        Self { along: -self.along, ..*self }
    }

    /// How far a place is in front of the line.
    pub fn ahead_m(&self, at: &Place) -> f64 {
        self.along.x * (at.y - self.origin.y) - self.along.y * (at.x - self.origin.x)
    }

    pub fn along_m(&self, at: &Place) -> f64 {
        self.along.x * (at.x - self.origin.x) + self.along.y * (at.y - self.origin.y)
    }

    pub fn at(&self, along_m: f64, ahead_m: f64) -> Place {
        self.origin + self.along * along_m + self.normal() * ahead_m
    }

    pub fn shifted(&self, ahead_m: f64) -> Self {
        Self { origin: self.at(0.0, ahead_m), ..*self }
    }

    pub fn crossing(&self, other: &Self) -> Option<Place> {
        let sine = other.along.perp(&self.along);
        (sine.abs() > 1e-6).then_some(self.at(-other.ahead_m(&self.origin) / sine, 0.0))
    }
}

/// Each item with the one after it, and the last with the first.
pub fn sides_of<T>(ring: &[T]) -> impl Iterator<Item = (&T, &T)> {
    ring.iter().zip(ring.iter().cycle().skip(1))
}

/// The least and the greatest corner of the box around some places.
pub fn bounds(places: impl Iterator<Item = Place>) -> [Place; 2] {
    places.fold([Place::repeat(f64::MAX), Place::repeat(f64::MIN)], |[least, most], at| {
        [least.inf(&at), most.sup(&at)]
    })
}

/// This is positive for a polygon that runs counter-clockwise.
pub fn area_m2(corners: &[Place]) -> f64 {
    sides_of(corners).map(|(from, to)| from.perp(to)).sum::<f64>() / 2.0
}

pub fn contains(corners: &[Place], at: &Place) -> bool {
    let crosses = |(from, to): &(&Place, &Place)| {
        (from.y > at.y) != (to.y > at.y)
            && from.x + (at.y - from.y) / (to.y - from.y) * (to.x - from.x) > at.x
    };
    sides_of(corners).filter(crosses).count() % 2 == 1
}

pub fn distance_to_segment(at: &Place, [from, to]: [Place; 2]) -> f64 {
    let line = Line::through(from, to);
    (line.at(line.along_m(at).min((to - from).norm()).max(0.0), 0.0) - at).norm()
}

/// Whether a polygon runs once round counter-clockwise, and none of its sides cross.
pub fn is_simple(corners: &[Place]) -> bool {
    let straddles = |(a, b): (&Place, &Place), (c, d): (&Place, &Place)| {
        (b - a).perp(&(c - a)) * (b - a).perp(&(d - a)) < -1e-12
    };
    let crosses = |side| sides_of(corners).any(|other| straddles(side, other) && straddles(other, side));
    // A second loop can leave the first where two sides overlap, so that none cross.
    let ways: Vec<Place> = sides_of(corners).map(|(from, to)| to - from).collect();
    let turn: f64 = sides_of(&ways).map(|(way, next)| way.perp(next).atan2(way.dot(next))).sum();
    area_m2(corners) > 0.0 && turn < 3.0 * PI && !sides_of(corners).any(crosses)
}

/// The corner at the start of each of a ring of lines, if they make a simple polygon that runs along each line's way.
pub fn corners_of(lines: &[Line]) -> Option<Vec<Place>> {
    let mut corners: Vec<Place> =
        sides_of(lines).map(|(line, next)| line.crossing(next)).collect::<Option<_>>()?;
    if corners.len() < 3 {
        return None;
    }
    corners.rotate_right(1);
    let runs_forwards =
        sides_of(&corners).zip(lines).all(|((from, to), line)| line.along.dot(&(to - from)) > 0.0);
    (runs_forwards && is_simple(&corners)).then_some(corners)
}

/// The direction, within 45 degrees of x, that most of these lines are along or square to. Each has a weight.
pub fn main_direction(lines: &[(Line, f64)]) -> Place {
    const NEAR_COSINE: f64 = 0.98;
    // Four times its bearing is the same angle for all four walls of a room.
    let fourfold = |line: &Line| {
        let (sine, cosine) = (4.0 * line.along.y.atan2(line.along.x)).sin_cos();
        Place::new(cosine, sine)
    };
    let support = |candidate: Place| -> Place {
        let weighted = lines.iter().map(|(line, weight)| (fourfold(line), weight));
        weighted.filter(|(own, _)| own.dot(&candidate) > NEAR_COSINE).map(|(own, weight)| own * *weight).sum()
    };
    let best =
        lines.iter().map(|(line, _)| support(fourfold(line))).max_by(|a, b| a.norm().total_cmp(&b.norm()));
    let (sine, cosine) = best.map_or(0.0, |sum| sum.y.atan2(sum.x) / 4.0).sin_cos();
    Place::new(cosine, sine)
}
