//! GeoJSON geometries whose lines follow great circles, with distances on the WGS 84 ellipsoid.

mod cap_tree;
mod cells;
mod geometry;
mod relations;
mod sphere;

pub use cells::{cell_ranges, index_cell};

use std::sync::LazyLock;

use self::geometry::{Geometry, GeometryKind};
use super::definition::{BOOLEAN, ScalarArguments};
use super::parameter::{FALSE, Fallback, Parameter, ParameterKind, double};
use super::{Argument, CallContext, Function};
use crate::cancel::Canceller;
use crate::error::{Error, Result};
use crate::value::{Type, Value};

/// Geometries within this many metres of each other count as touching.
const TOLERANCE: f64 = 0.005;

const GEOMETRY: Parameter = Parameter::new(ParameterKind::Geometry, FALSE, FALSE);
const NO_DISTANCE: Value<'static> = Value::Double(-1.0);
const MEASURED: Parameter = Parameter::new(
    ParameterKind::Geometry,
    Fallback::Give(NO_DISTANCE),
    Fallback::Give(NO_DISTANCE),
);
const WITHIN: &[Parameter] = &[GEOMETRY, GEOMETRY, Parameter::exactly_one(ParameterKind::Number)];

pub(super) static FUNCTIONS: &[Function] = &[
    Function::scalar("geo_intersect(geometry, other)", &[GEOMETRY; 2], predicate, is_within)
        .help("Whether the geometries have a point in common.")
        .example(
            r#"geo_intersect({"type": "point", "coordinates": [1, 0]}, {"type": "linestring", "coordinates": [[0, 0], [2, 0]]})"#,
            "true",
        ),
    Function::scalar("geo_inside(geometry, polygon)", &[GEOMETRY; 2], check_inside, |values, context| {
        let is_inside = relate(values, context, |inner, outer, canceller| {
            outer.shape == GeometryKind::Polygon && relations::is_inside(inner, outer, canceller)
        });
        Ok(Value::Boolean(is_inside?.unwrap_or(false)))
    })
    .help("Whether the geometry lies inside the polygon without touching its boundary.")
    .example(
        r#"geo_inside({"type": "point", "coordinates": [1, 1]}, {"type": "polygon", "coordinates": [[[0, 0], [4, 0], [0, 4], [0, 0]]]})"#,
        "true",
    ),
    Function::scalar("geo_within_distance(geometry, other, metres)", WITHIN, predicate, is_within)
        .help("Whether the geometries are at most so far apart.")
        .example(
            r#"geo_within_distance({"type": "point", "coordinates": [179.9, 0]}, {"type": "point", "coordinates": [-179.9, 0]}, 25000)"#,
            "true",
        ),
    Function::scalar("geo_near(geometry, other, metres)", WITHIN, predicate, is_within)
        .help("As geo_within_distance, in WHERE only. Without ORDER BY, the nearest rows come first.")
        .example(
            r#"geo_near({"type": "point", "coordinates": [0, 0]}, {"type": "point", "coordinates": [0, 1]}, 120000)"#,
            "true",
        ),
    Function::scalar(
        "geo_distance(geometry, other)",
        &[MEASURED; 2],
        |arguments| predicate(arguments).map(|_| Type::Double),
        |values, context| Ok(relate(values, context, relations::distance)?.map_or(NO_DISTANCE, Value::Double)),
    )
    .help("The least distance between the geometries in metres; -1 if either is not one.")
    .example(
        r#"round(geo_distance({"type": "point", "coordinates": [0, 0]}, {"type": "point", "coordinates": [0, 1]}))"#,
        "110574.0",
    ),
    Function::scalar("geo_is_geometry(value)", &[GEOMETRY], BOOLEAN, |[value, ..], _| {
        Ok(Value::Boolean(Geometry::read(*value).is_ok()))
    })
    .help("Whether the value is a valid GeoJSON geometry.")
    .example(r#"geo_is_geometry({"type": "point", "coordinates": [0, 91]})"#, "false"),
];

/// Refuses operands that can never be geometries.
fn predicate(arguments: &[Argument<'_>]) -> Result<Type> {
    for argument in arguments.iter().take(2) {
        if let Some(constant) = argument.constant {
            Geometry::read_cached(constant).map_err(|error| error.at(argument.span))?;
        } else if !matches!(argument.ty.item, Type::Map(_) | Type::Json | Type::Any) {
            let rule = format!("a geometry is a JSON object, not {}", argument.ty.item);
            return Err(Error::invalid(rule).at(argument.span));
        }
    }
    Ok(Type::Boolean)
}

fn check_inside(arguments: &[Argument<'_>]) -> Result<Type> {
    let ty = predicate(arguments)?;
    if let [_, Argument { constant: Some(outer), span, .. }] = arguments
        && Geometry::read_cached(*outer)?.shape != GeometryKind::Polygon
    {
        return Err(Error::invalid("the second geometry must be a polygon").at(*span));
    }
    Ok(ty)
}

/// What `relation` says of the first two values, if both are geometries.
fn relate<T>(
    [a, b, _]: &ScalarArguments<'_>,
    context: &CallContext<'_>,
    relation: impl Fn(&Geometry, &Geometry, &Canceller) -> T,
) -> Result<Option<T>> {
    let (Ok(a), Ok(b)) = (Geometry::read_cached(*a), Geometry::read_cached(*b)) else {
        return Ok(None);
    };
    static NEVER_SET: LazyLock<Canceller> = LazyLock::new(Canceller::default);
    let canceller = context.canceller.unwrap_or(&NEVER_SET);
    let related = relation(&a, &b, canceller);
    canceller.check().map(|()| Some(related))
}

fn is_within<'a>(values: &ScalarArguments<'a>, context: &CallContext<'a>) -> Result<Value<'a>> {
    let most = double(values[2]).max(TOLERANCE);
    let is_within =
        relate(values, context, |a, b, canceller| relations::is_within(a, b, most, canceller));
    Ok(Value::Boolean(is_within?.unwrap_or(false)))
}

#[cfg(test)]
mod tests;
