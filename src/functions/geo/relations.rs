//! Spatial relations between two geometries. If one is cancelled, its result means nothing.

use super::TOLERANCE;
use super::geometry::Geometry;
use super::sphere::{GREATEST_RADIUS, Gap, LEAST_RADIUS};
use crate::cancel::Canceller;

/// The least distance in metres between a point of `a` and one of `b`.
pub(super) fn distance(a: &Geometry, b: &Geometry, canceller: &Canceller) -> f64 {
    // Unless their outlines meet, each part of one is wholly in or wholly out of the other.
    if overlap(a, b, canceller) {
        0.0
    } else {
        outline_distance(a, b, 0.0, f64::INFINITY, canceller)
    }
}

/// Whether [`distance`] is at most `metres`. It is quicker.
pub(super) fn is_within(a: &Geometry, b: &Geometry, metres: f64, canceller: &Canceller) -> bool {
    overlap(a, b, canceller) || outlines_are_within(a, b, metres, canceller)
}

/// Whether every point of `inner` is in the interior of the polygon `outer`.
pub(super) fn is_inside(inner: &Geometry, outer: &Geometry, canceller: &Canceller) -> bool {
    inner.samples.iter().all(|place| canceller.check().is_ok() && outer.covers(*place))
        && !reaches_into(outer, inner, canceller)
        && !outlines_are_within(inner, outer, TOLERANCE, canceller)
}

fn overlap(a: &Geometry, b: &Geometry, canceller: &Canceller) -> bool {
    reaches_into(a, b, canceller) || reaches_into(b, a, canceller)
}

fn reaches_into(visitor: &Geometry, host: &Geometry, canceller: &Canceller) -> bool {
    visitor.samples.iter().any(|place| canceller.check().is_err() || host.covers(*place))
}

fn outlines_are_within(a: &Geometry, b: &Geometry, metres: f64, canceller: &Canceller) -> bool {
    outline_distance(a, b, metres / GREATEST_RADIUS, 1.01 * metres / LEAST_RADIUS, canceller)
        <= metres
}

/// The least distance between the points, lines and rings of two geometries. The search stops at a
/// gap within the angle `enough`, and ignores gaps beyond the angle `reach`.
fn outline_distance(
    a: &Geometry,
    b: &Geometry,
    enough: f64,
    mut reach: f64,
    canceller: &Canceller,
) -> f64 {
    let mut least: Option<Gap> = None;
    a.outline().near_pairs(b.outline(), &mut reach, &mut |arc, other, reach| {
        let gap = arc.gap(other);
        if gap.angle < *reach {
            *reach = if gap.angle <= enough { 0.0 } else { gap.angle };
            least = Some(gap);
        }
        if canceller.check().is_err() {
            *reach = 0.0;
        }
    });
    least.map_or(f64::INFINITY, Gap::metres)
}
