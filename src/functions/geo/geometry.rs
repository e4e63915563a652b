//! Reads and validates GeoJSON.

use std::cell::OnceCell;
use std::rc::Rc;

use geo::indexed::IntervalTreeMultiPolygon;
use geo::orient::Direction;
use geo::{Intersects, LineString, Orient, Polygon};

use super::cap_tree::CapTree;
use super::sphere::{Arc, Cap, Vector};
use crate::error::{Error, ErrorKind, Result};
use crate::functions::memo::Memo;
use crate::limits;
use crate::value::Value;

/// A valid geometry of any type.
#[derive(Default)]
pub(super) struct Geometry {
    pub(super) shape: GeometryKind,
    /// Every point, line segment and edge. There is at least one.
    pub(super) arcs: Vec<Arc>,
    /// One point on each point, line and ring.
    pub(super) samples: Vec<Vector>,
    areas: Vec<Area>,
    /// Spatial indexes of the arcs and of the areas. Each is built on first use.
    outline: OnceCell<CapTree<Arc>>,
    area_tree: OnceCell<CapTree<usize>>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum GeometryKind {
    Point,
    Polygon,
    #[default]
    Other,
}

/// A polygon, projected onto the plane that touches the centre of its cap.
struct Area {
    cap: Cap,
    flat: IntervalTreeMultiPolygon<f64>,
}

impl Geometry {
    /// As [`read`](Self::read), but cached.
    pub(super) fn read_cached(value: Value<'_>) -> Result<Rc<Geometry>> {
        thread_local!(static GEOMETRIES: Memo<Geometry> = const { Memo::new() });
        match value {
            Value::Map(map) => GEOMETRIES.with(|memo| memo.get(map.0, || Geometry::read(value))),
            _ => Geometry::read(value).map(Rc::new),
        }
    }

    pub(super) fn read(value: Value<'_>) -> Result<Geometry> {
        let mut geometry = Geometry::default();
        geometry.shape = geometry.add(value)?;
        Ok(geometry)
    }

    pub(super) fn outline(&self) -> &CapTree<Arc> {
        self.outline
            .get_or_init(|| CapTree::new(self.arcs.iter().map(|it| (it.cap(), *it)).collect()))
    }

    /// Whether `place` is in one of the polygons.
    pub(super) fn covers(&self, place: Vector) -> bool {
        let caps = || self.areas.iter().map(|area| area.cap).zip(0..).collect();
        self.area_tree.get_or_init(|| CapTree::new(caps())).any_at(place, &|position| {
            let Area { cap, flat } = &self.areas[*position];
            cap.project(place).is_some_and(|point| flat.intersects(&point))
        })
    }

    fn add(&mut self, value: Value<'_>) -> Result<GeometryKind> {
        let Value::Map(object) = value else { return Err(invalid("it must be a JSON object")) };
        let kind = object.get("type").and_then(Value::as_str).unwrap_or_default();
        let coordinates = object.get("coordinates").unwrap_or(Value::Empty);
        match kind.to_ascii_lowercase().as_str() {
            "point" => return self.add_point(coordinates).map(|()| GeometryKind::Point),
            "polygon" => return self.add_polygon(coordinates).map(|()| GeometryKind::Polygon),
            "linestring" => self.add_line(coordinates)?,
            "multipoint" => elements(coordinates)?.try_for_each(|it| self.add_point(it))?,
            "multilinestring" => elements(coordinates)?.try_for_each(|it| self.add_line(it))?,
            "multipolygon" => elements(coordinates)?.try_for_each(|it| self.add_polygon(it))?,
            "geometrycollection" => elements(object.get("geometries").unwrap_or(Value::Empty))?
                .try_for_each(|it| self.add(it).map(drop))?,
            _ => return Err(invalid("its \"type\" must be one of GeoJSON's, such as \"point\"")),
        }
        Ok(GeometryKind::Other)
    }

    fn add_point(&mut self, position: Value<'_>) -> Result<()> {
        self.add_path(&[place(position)?; 2])
    }

    fn add_line(&mut self, positions: Value<'_>) -> Result<()> {
        match &places(positions)?[..] {
            [_] => Err(invalid("a line needs at least two positions")),
            path => self.add_path(path),
        }
    }

    fn add_path(&mut self, path: &[Vector]) -> Result<()> {
        if self.arcs.len() + path.len() - 1 > limits::GEOMETRY_PARTS {
            return Err(too_large());
        }
        self.samples.extend(path.first());
        for (start, end) in path.iter().zip(&path[1..]) {
            if (*start + *end).is_tiny() {
                return Err(invalid("no one line joins opposite points of the Earth"));
            }
            self.arcs.push(Arc::new(*start, *end));
        }
        Ok(())
    }

    fn add_polygon(&mut self, rings: Value<'_>) -> Result<()> {
        let first_arc = self.arcs.len();
        let mut paths = Vec::new();
        for ring in elements(rings)? {
            let path = places(ring)?;
            if path.len() < 4 || !(path[0] - path[path.len() - 1]).is_tiny() {
                return Err(invalid(
                    "a ring needs at least four positions, the last equal to the first",
                ));
            }
            self.add_path(&path)?;
            paths.push(path);
        }
        let cap = Cap::around(&self.arcs[first_arc..]);
        if !cap.is_within_hemisphere() {
            return Err(invalid("a polygon must fit within a hemisphere"));
        }
        let mut flat =
            paths.iter().map(|path| path.iter().filter_map(|it| cap.project(*it)).collect());
        let exterior = flat.next().unwrap_or_else(LineString::empty);
        // The index counts windings, so holes must run the other way round.
        let flat = Polygon::new(exterior, flat.collect()).orient(Direction::Default);
        self.areas.push(Area { cap, flat: IntervalTreeMultiPolygon::new(&flat.into()) });
        Ok(())
    }
}

fn elements(value: Value<'_>) -> Result<impl Iterator<Item = Value<'_>>> {
    match value {
        Value::Array(array) if array.len() > limits::GEOMETRY_PARTS + 1 => Err(too_large()),
        Value::Array(array) if !array.is_empty() => Ok(array.iter()),
        _ => Err(invalid("its coordinates must be arrays that are not empty")),
    }
}

fn places(positions: Value<'_>) -> Result<Vec<Vector>> {
    elements(positions)?.map(place).collect()
}

/// Reads a position. An altitude is ignored.
fn place(position: Value<'_>) -> Result<Vector> {
    let mut numbers = elements(position)?.map(Value::as_f64);
    match std::array::from_fn(|_| numbers.next()) {
        [Some(Some(longitude)), Some(Some(latitude)), None | Some(Some(_)), None]
            if longitude.abs() <= 180.0 && latitude.abs() <= 90.0 =>
        {
            Ok(Vector::from_degrees(longitude, latitude))
        }
        _ => Err(invalid(
            "a position is a longitude from -180 to 180, then a latitude from -90 to 90",
        )),
    }
}

fn invalid(why: &str) -> Error {
    Error::invalid(format!("not a valid geometry: {why}"))
}

fn too_large() -> Error {
    let rule = format!("a geometry may have at most {} points and edges", limits::GEOMETRY_PARTS);
    Error::new(ErrorKind::Limit, rule)
}
