//! How two geometries lie to each other.

use super::TOLERANCE;
use super::geometry::Geometry;
use super::sphere::Gap;

/// The least distance in metres between a point of `a` and one of `b`.
pub(super) fn distance(a: &Geometry, b: &Geometry) -> f64 {
    // Unless their outlines meet, each part of one is wholly in or wholly out of the other.
    if reaches_into(a, b) || reaches_into(b, a) { 0.0 } else { outline_distance(a, b) }
}

/// Whether every point of `inner` is in the interior of the polygon `outer`.
pub(super) fn is_inside(inner: &Geometry, outer: &Geometry) -> bool {
    inner.samples.iter().all(|place| outer.covers(*place))
        && !reaches_into(outer, inner)
        && outline_distance(inner, outer) > TOLERANCE
}

fn reaches_into(visitor: &Geometry, host: &Geometry) -> bool {
    visitor.samples.iter().any(|place| host.covers(*place))
}

/// The least distance between the points, lines and rings of two geometries.
fn outline_distance(a: &Geometry, b: &Geometry) -> f64 {
    let pairs = || a.runs().flat_map(|run| b.runs().map(move |other| (run, other)));
    // A first guess from one arc of each run lets most pairs of runs be skipped.
    let guesses =
        pairs().map(|((_, arcs), (_, others))| Gap::between(arcs[0].ends[0], others[0].ends[0]));
    let Some(mut least) = guesses.reduce(Gap::narrower) else { return f64::INFINITY };
    for ((cap, arcs), (other_cap, others)) in pairs() {
        let at_least = cap.centre.angle(other_cap.centre) - cap.radius - other_cap.radius;
        if least.angle > 0.0 && at_least < least.angle {
            let gaps = arcs.iter().flat_map(|arc| others.iter().map(|other| arc.gap(other)));
            least = gaps.fold(least, Gap::narrower);
        }
    }
    least.metres()
}
