//! The type that all the JSON values of one field fit.

use foldhash::HashSet;

use super::field_order::FieldOrder;
use super::{NumberProfile, needed_precision};
use crate::transfer::names::is_legal;
use crate::value::cast::{Conversion, cast};
use crate::value::timestamp::MAX_PRECISION;
use crate::value::{Arena, Field, Timestamp, Type, Value};

/// An object with more fields than this is more likely a map with data as its keys.
const RECORD_FIELDS: usize = 100;

/// Values that are nested more deeply stay JSON.
pub(super) const LEVELS: usize = 8;

/// Shapes only widen, towards [`InferredType::Json`].
#[derive(Clone, Debug)]
pub(super) enum InferredType {
    /// Only nulls so far.
    Unknown,
    Boolean,
    Number(NumberProfile),
    /// Strings in ISO 8601, with this many digits of a second.
    Time(u8),
    String,
    /// Arrays without nulls.
    Array(Box<InferredType>),
    /// Objects that all have just these fields, which are sorted by name.
    Record(Vec<(String, InferredType)>),
    Json,
}

impl InferredType {
    /// Widens the shape to include `value`, and returns whether it changed. Containers may be
    /// nested `levels` deep.
    #[inline]
    pub fn add(&mut self, value: Value<'_>, levels: usize, arena: &Arena) -> bool {
        match (&mut *self, value) {
            (InferredType::Json, _)
            | (_, Value::JsonNull | Value::Null)
            | (InferredType::Boolean, Value::Boolean(_))
            | (InferredType::String, Value::String(_)) => false,
            (InferredType::Number(numbers), _) if value.is_numeric() => {
                let before = *numbers;
                numbers.add(value);
                *numbers != before
            }
            _ => self.add_other(value, levels, arena),
        }
    }

    fn add_other(&mut self, value: Value<'_>, levels: usize, arena: &Arena) -> bool {
        *self = match (&mut *self, value) {
            (InferredType::Unknown, _) => {
                *self = InferredType::narrowest(value, levels);
                self.add(value, levels, arena);
                return true;
            }
            (InferredType::Time(digits), Value::String(text)) => {
                match time_precision(text, arena) {
                    Some(needed) if needed <= *digits => return false,
                    Some(needed) => InferredType::Time(needed),
                    None => InferredType::String,
                }
            }
            (InferredType::Array(shape), Value::Array(elements))
                if !elements.iter().any(Value::is_nothing) =>
            {
                return elements.iter().filter(|it| shape.add(*it, levels - 1, arena)).count() > 0;
            }
            (InferredType::Record(shapes), Value::Map(fields))
                if fields
                    .iter_bytes()
                    .map(|it| it.0)
                    .eq(shapes.iter().map(|it| it.0.as_bytes())) =>
            {
                let pairs = shapes.iter_mut().zip(fields.values());
                let changes = pairs.map(|((_, shape), value)| shape.add(value, levels - 1, arena));
                return changes.filter(|is_changed| *is_changed).count() > 0;
            }
            _ => InferredType::Json,
        };
        true
    }

    fn narrowest(value: Value<'_>, levels: usize) -> InferredType {
        match value {
            Value::Boolean(_) => InferredType::Boolean,
            Value::String(_) => InferredType::Time(0),
            Value::Array(_) if levels > 0 => InferredType::Array(Box::new(InferredType::Unknown)),
            Value::Map(fields) if levels > 0 && (1..=RECORD_FIELDS).contains(&fields.len()) => {
                InferredType::Record(
                    fields.iter().map(|it| (it.0.to_owned(), InferredType::Unknown)).collect(),
                )
            }
            _ if value.is_numeric() => InferredType::Number(NumberProfile::default()),
            _ => InferredType::Json,
        }
    }

    /// The type. The fields of a record are in the order that `example` has them in.
    pub fn ty(&self, example: &FieldOrder) -> Type {
        match self {
            InferredType::Unknown | InferredType::Json => Type::Json,
            InferredType::Boolean => Type::Boolean,
            InferredType::Number(numbers) => numbers.ty().unwrap_or(Type::Json),
            InferredType::Time(digits) => Type::Timestamp(*digits),
            InferredType::String => Type::String,
            InferredType::Array(element) => match element.ty(example) {
                Type::Json => Type::Json,
                element => Type::array(element),
            },
            InferredType::Record(shapes) => {
                let field = |(name, shape): &(String, InferredType)| {
                    Field::new(name, shape.ty(example.inside(name)))
                };
                let mut fields: Vec<_> = shapes.iter().map(field).collect();
                fields.sort_by_cached_key(|field| {
                    example.fields().position(|it| *it.0 == field.name)
                });
                record_or_json(fields)
            }
        }
    }
}

/// The RECORD with these fields, or JSON if the dialect does not allow their names.
pub(in crate::transfer) fn record_or_json(fields: Vec<Field>) -> Type {
    let mut names = HashSet::default();
    let is_allowed = |it: &Field| is_legal(&it.name) && names.insert(it.name.to_ascii_lowercase());
    if fields.iter().all(is_allowed) { Type::Record(fields.into()) } else { Type::Json }
}

/// The digits of a second that `text` needs, if it starts like `2031-01-31` and is a timestamp.
fn time_precision(text: &str, arena: &Arena) -> Option<u8> {
    let [b'0'..=b'9', _, _, _, b'-', _, _, b'-', _, _, rest @ ..] = text.as_bytes() else {
        return None;
    };
    if let Some(time) = Timestamp::parse_usual(text, b"T ") {
        return Some(needed_precision(time));
    }
    // `2031-01-31 7` would be seven o'clock.
    if !rest.is_empty() && !rest.contains(&b':') {
        return None;
    }
    match cast(Value::String(text), &Type::Timestamp(MAX_PRECISION), Conversion::Load, arena) {
        Ok(Value::Timestamp(time)) => Some(needed_precision(time)),
        _ => None,
    }
}
