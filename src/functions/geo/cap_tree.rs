//! A bounding-cap hierarchy, for finding nearby items on the sphere.

use super::sphere::{Cap, Vector};

/// Items in one leaf.
const LEAF: usize = 4;

/// Items in nested caps.
pub(super) struct CapTree<T> {
    cap: Cap,
    below: CapChildren<T>,
}

enum CapChildren<T> {
    Items(Vec<T>),
    Halves(Box<[CapTree<T>; 2]>),
}

impl<T> CapTree<T> {
    /// A tree of `items`, each of which lies within its cap.
    pub(super) fn new(mut items: Vec<(Cap, T)>) -> Self {
        let cap = Cap::enclosing(items.iter().map(|(cap, _)| *cap));
        if items.len() <= LEAF {
            return CapTree {
                cap,
                below: CapChildren::Items(items.into_iter().map(|it| it.1).collect()),
            };
        }
        let offsets = items.iter().map(|(it, _)| it.centre - cap.centre);
        let longest = offsets.max_by(|a, b| a.length().total_cmp(&b.length())).unwrap_or_default();
        let middle = items.len() / 2;
        items.select_nth_unstable_by(middle, |(a, _), (b, _)| {
            a.centre.dot(longest).total_cmp(&b.centre.dot(longest))
        });
        let halves = [items.split_off(middle), items].map(CapTree::new);
        CapTree { cap, below: CapChildren::Halves(Box::new(halves)) }
    }

    /// Whether `test` accepts any item whose cap contains `place`.
    pub(super) fn any_at(&self, place: Vector, test: &impl Fn(&T) -> bool) -> bool {
        self.cap.centre.angle(place) <= self.cap.radius
            && match &self.below {
                CapChildren::Items(items) => items.iter().any(test),
                CapChildren::Halves(halves) => halves.iter().any(|half| half.any_at(place, test)),
            }
    }

    /// Visits the pairs of an item here and one in `other` that may be within the angle `reach`,
    /// nearest first. `visit` may lower `reach`.
    pub(super) fn near_pairs(
        &self,
        other: &Self,
        reach: &mut f64,
        visit: &mut impl FnMut(&T, &T, &mut f64),
    ) {
        let (halves, whole) = match (&self.below, &other.below) {
            (CapChildren::Items(own), CapChildren::Items(others)) => {
                return own.iter().for_each(|a| others.iter().for_each(|b| visit(a, b, reach)));
            }
            (CapChildren::Halves(halves), CapChildren::Items(_)) => (halves, other),
            (CapChildren::Halves(halves), _) if self.cap.radius >= other.cap.radius => {
                (halves, other)
            }
            (_, CapChildren::Halves(halves)) => (halves, self),
        };
        let mut halves = halves.each_ref().map(|half| (half.cap.least_angle(&whole.cap), half));
        halves.sort_by(|a, b| a.0.total_cmp(&b.0));
        for (at_least, half) in halves {
            if at_least.max(0.0) < *reach {
                half.near_pairs(whole, reach, visit);
            }
        }
    }
}
