//! Points on the globe as unit vectors, so the poles and the antimeridian need no special cases.

use std::f64::consts::{FRAC_PI_2, PI};
use std::ops::{Add, Mul, Sub};

use geo::{Coord, Distance, Geodesic, Point};

/// The least radius of curvature of the WGS 84 ellipsoid: north to south at the equator.
pub(super) const LEAST_RADIUS: f64 = 6_335_439.0;
/// Its greatest radius of curvature: at the poles.
pub(super) const GREATEST_RADIUS: f64 = 6_399_594.0;

/// Two places, and the angle between them.
#[derive(Clone, Copy, Debug)]
pub(super) struct Gap {
    pub(super) angle: f64,
    ends: [Vector; 2],
}

impl Gap {
    pub(super) fn between(a: Vector, b: Vector) -> Self {
        Gap { angle: a.angle(b), ends: [a, b] }
    }

    pub(super) fn narrower(self, other: Gap) -> Gap {
        if other.angle < self.angle { other } else { self }
    }

    /// The geodesic distance on the WGS 84 ellipsoid.
    pub(super) fn metres(self) -> f64 {
        let [a, b] = self.ends.map(|end| Point::from(end.to_radians()).to_degrees());
        Geodesic.distance(a, b)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Vector([f64; 3]);

impl Vector {
    pub(super) fn from_degrees(longitude: f64, latitude: f64) -> Self {
        let (y, x) = longitude.to_radians().sin_cos();
        let (z, radius) = latitude.to_radians().sin_cos();
        Vector([x * radius, y * radius, z])
    }

    /// The longitude and the latitude, in radians.
    pub(super) fn to_radians(self) -> (f64, f64) {
        let [x, y, z] = self.0;
        (y.atan2(x), z.atan2(x.hypot(y)))
    }

    pub(super) fn dot(self, other: Vector) -> f64 {
        self.0.iter().zip(other.0).map(|(a, b)| a * b).sum()
    }

    fn cross(self, Vector([x, y, z]): Vector) -> Vector {
        let [a, b, c] = self.0;
        Vector([b * z - c * y, c * x - a * z, a * y - b * x])
    }

    pub(super) fn length(self) -> f64 {
        self.dot(self).sqrt()
    }

    fn unit(self) -> Option<Vector> {
        (self.length() > 1e-14).then(|| self * self.length().recip())
    }

    /// Whether this is nothing but rounding error.
    pub(super) fn is_tiny(self) -> bool {
        self.length() < 1e-12
    }

    /// The angle between two places.
    pub(super) fn angle(self, other: Vector) -> f64 {
        self.cross(other).length().atan2(self.dot(other))
    }
}

impl Add for Vector {
    type Output = Vector;
    fn add(self, other: Vector) -> Vector {
        Vector(std::array::from_fn(|axis| self.0[axis] + other.0[axis]))
    }
}

impl Sub for Vector {
    type Output = Vector;
    fn sub(self, other: Vector) -> Vector {
        Vector(std::array::from_fn(|axis| self.0[axis] - other.0[axis]))
    }
}

impl Mul<f64> for Vector {
    type Output = Vector;
    fn mul(self, factor: f64) -> Vector {
        Vector(self.0.map(|part| part * factor))
    }
}

/// The great-circle arc between two points, which may be the same.
#[derive(Clone, Copy, Debug)]
pub(super) struct Arc {
    pub(super) ends: [Vector; 2],
    /// The axis of its great circle; `None` for a point.
    axis: Option<Vector>,
}

impl Arc {
    pub(super) fn new(start: Vector, end: Vector) -> Self {
        // The difference keeps precision when the ends are close.
        Arc { ends: [start, end], axis: start.cross(end - start).unit() }
    }

    pub(super) fn cap(&self) -> Cap {
        Cap::enclosing(self.ends.iter().map(|end| Cap { centre: *end, radius: 0.0 }))
    }

    /// Whether the nearest point of the great circle to `place` is on the arc.
    fn spans(&self, axis: Vector, place: Vector) -> bool {
        let [start, end] = self.ends;
        axis.cross(start).dot(place) >= 0.0 && end.cross(axis).dot(place) >= 0.0
    }

    /// From the nearest point of the arc to `place`.
    fn gap_to_place(&self, place: Vector) -> Gap {
        let [start, end] = self.ends;
        let Some(axis) = self.axis else { return Gap::between(start, place) };
        match axis.cross(place).cross(axis).unit() {
            Some(foot) if self.spans(axis, place) => Gap::between(foot, place),
            _ => Gap::between(start, place).narrower(Gap::between(end, place)),
        }
    }

    fn crossing(&self, other: &Arc) -> Option<Vector> {
        let (axis, other_axis) = self.axis.zip(other.axis)?;
        let meeting = axis.cross(other_axis).unit()?;
        let is_shared =
            |place: &Vector| self.spans(axis, *place) && other.spans(other_axis, *place);
        [meeting, meeting * -1.0].into_iter().find(is_shared)
    }

    /// The smallest gap between this arc and `other`.
    pub(super) fn gap(&self, other: &Arc) -> Gap {
        let from_ends =
            |a: &Arc, b: &Arc| b.gap_to_place(a.ends[0]).narrower(b.gap_to_place(a.ends[1]));
        match (self.axis, other.axis, self.crossing(other)) {
            (None, ..) => other.gap_to_place(self.ends[0]),
            (_, None, _) => self.gap_to_place(other.ends[0]),
            (.., Some(place)) => Gap::between(place, place),
            _ => from_ends(self, other).narrower(from_ends(other, self)),
        }
    }
}

/// A spherical cap: the points within an angle of a centre.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cap {
    pub(super) centre: Vector,
    pub(super) radius: f64,
}

/// More than rounding can add to an angle.
const ROUNDING: f64 = 1e-14;

impl Cap {
    const SPHERE: Cap = Cap { centre: Vector([0.0, 0.0, 1.0]), radius: PI };

    /// A cap that holds `arcs` and any area that they enclose: less than a hemisphere if one is
    /// found, or else the whole sphere.
    pub(super) fn around(arcs: &[Arc]) -> Cap {
        const ATTEMPTS: usize = 256;
        let places = || arcs.iter().flat_map(|arc| arc.ends);
        let mut inner = places().fold(Vector::default(), Add::add) * (0.5 / arcs.len() as f64);
        for _ in 0..ATTEMPTS {
            let Some(centre) = inner.unit() else { break };
            let by_distance =
                |a: &Vector, b: &Vector| (*a - centre).length().total_cmp(&(*b - centre).length());
            let Some(farthest) = places().max_by(by_distance) else { break };
            if centre.dot(farthest) > 1e-6 {
                return Cap { centre, radius: centre.angle(farthest) };
            }
            // Gilbert's method: the point of the convex hull nearest to the origin is the best centre.
            let step = farthest - inner;
            inner = inner + step * (-inner.dot(step) / step.dot(step));
        }
        Cap::SPHERE
    }

    /// A cap that holds all of `caps`.
    pub(super) fn enclosing(caps: impl Iterator<Item = Cap> + Clone) -> Cap {
        let sum = caps.clone().fold(Vector::default(), |sum, cap| sum + cap.centre);
        let Some(centre) = sum.unit() else { return Cap::SPHERE };
        let radius = caps.map(|cap| centre.angle(cap.centre) + cap.radius).fold(0.0, f64::max);
        Cap { centre, radius: radius + ROUNDING }
    }

    /// A lower bound on the angle between points of the two caps. It is negative if they overlap.
    pub(super) fn least_angle(&self, other: &Cap) -> f64 {
        self.centre.angle(other.centre) - self.radius - other.radius
    }

    pub(super) fn is_within_hemisphere(&self) -> bool {
        self.radius < FRAC_PI_2
    }

    /// Projects `place` onto the plane that touches the centre, where great circles are straight.
    /// The far hemisphere has no image.
    pub(super) fn project(&self, place: Vector) -> Option<Coord> {
        let east =
            Vector([0.0, 0.0, 1.0]).cross(self.centre).unit().unwrap_or(Vector([1.0, 0.0, 0.0]));
        let depth = self.centre.dot(place);
        let (x, y) = (east.dot(place), self.centre.cross(east).dot(place));
        (depth > 1e-9).then(|| Coord { x: x / depth, y: y / depth })
    }
}
