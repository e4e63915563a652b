//! The keys of a spatial index.
//!
//! A quadtree divides longitude and latitude. A geometry's key is the smallest cell that holds all
//! of it. A cell's id is its path from the root, two bits a level, then a 1 and then zeros, so the
//! ids of the cells within it lie on both sides of its own, in one range.

use std::f64::consts::{FRAC_PI_2, PI, TAU};
use std::ops::RangeInclusive;

use super::TOLERANCE;
use super::geometry::{Geometry, GeometryKind};
use super::sphere::{Cap, LEAST_RADIUS};
use crate::error::{Error, Result};
use crate::value::Value;

/// The levels below the root. The smallest cells are about ten metres wide.
const LEVELS: u32 = 22;

/// A search spans at most this many cells of one level in each direction.
const SEARCH_CELLS: u32 = 4;

/// The key of `value` in an index AS POINT or AS GEOMETRY; `None` for NULL, JSON null or empty.
pub fn index_cell(value: Value<'_>, points_only: bool) -> Result<Option<i64>> {
    if value.is_nothing() {
        return Ok(None);
    }
    let geometry = Geometry::read(value)?;
    if points_only && geometry.shape != GeometryKind::Point {
        return Err(Error::invalid("the geometry must be a point"));
    }
    Ok(Some(match &boxes(Cap::around(&geometry.arcs))[..] {
        [only] => id(only.low, only.height(1)),
        _ => id([0, 0], LEVELS),
    }))
}

/// Sorted, disjoint ranges that hold the key of every geometry within `margin_metres` of `search`.
pub fn cell_ranges(search: Value<'_>, margin_metres: f64) -> Result<Vec<RangeInclusive<i64>>> {
    let mut cap = Cap::around(&Geometry::read_cached(search)?.arcs);
    // One more metre covers any rounding.
    cap.radius += (margin_metres.max(TOLERANCE) + 1.0) / LEAST_RADIUS;
    let mut ranges = Vec::new();
    for area in boxes(cap) {
        let height = area.height(SEARCH_CELLS);
        let steps = |axis: usize| (area.low[axis] >> height)..=(area.high[axis] >> height);
        for cell in steps(0).flat_map(|x| steps(1).map(move |y| [x << height, y << height])) {
            let reach = (1 << (2 * height)) - 1;
            ranges.push((id(cell, height) - reach, id(cell, height) + reach));
            ranges.extend((height + 1..=LEVELS).map(|above| (id(cell, above), id(cell, above))));
        }
    }
    ranges.sort_unstable();
    ranges.dedup_by(|next, kept| {
        let joins = next.0 <= kept.1 + 1;
        if joins {
            kept.1 = kept.1.max(next.1);
        }
        joins
    });
    Ok(ranges.into_iter().map(|(first, last)| first..=last).collect())
}

/// A rectangle of the smallest cells: the column and row of its corners.
struct CellBox {
    low: [u32; 2],
    high: [u32; 2],
}

impl CellBox {
    /// How many levels up the box first spans at most `cells` cells in each direction.
    fn height(&self, cells: u32) -> u32 {
        let fits = |height: &u32| {
            self.low
                .iter()
                .zip(self.high)
                .all(|(low, high)| (high >> height) - (low >> height) < cells)
        };
        (0..LEVELS).find(fits).unwrap_or(LEVELS)
    }
}

/// The id of the cell `height` levels above the smallest one at `[column, row]`.
fn id([column, row]: [u32; 2], height: u32) -> i64 {
    let path = (height..LEVELS)
        .rev()
        .fold(0, |path, bit| path << 2 | i64::from((column >> bit & 1) << 1 | row >> bit & 1));
    (path << 1 | 1) << (2 * height)
}

/// One box around `cap`, or two if it crosses the antimeridian.
fn boxes(cap: Cap) -> Vec<CellBox> {
    let (longitude, latitude) = cap.centre.to_radians();
    let step = |angle: f64, span: f64| {
        (((angle / span + 0.5) * f64::from(1 << LEVELS)) as u32).min((1 << LEVELS) - 1)
    };
    let between = |west: f64, east: f64| CellBox {
        low: [step(west, TAU), step(latitude - cap.radius, PI)],
        high: [step(east, TAU), step(latitude + cap.radius, PI)],
    };
    if latitude.abs() + cap.radius >= FRAC_PI_2 {
        return vec![between(-PI, PI)];
    }
    let spread = (cap.radius.sin() / latitude.cos()).min(1.0).asin();
    match (longitude - spread, longitude + spread) {
        (west, east) if west < -PI => vec![between(-PI, east), between(west + TAU, PI)],
        (west, east) if east > PI => vec![between(-PI, east - TAU), between(west, PI)],
        (west, east) => vec![between(west, east)],
    }
}
