//! Conversions of arrays, maps and records, part by part.

use std::cmp::Ordering;

use super::{Caster, Conversion, refusal};
use crate::error::{Error, Result};
use crate::value::text::excerpt;
use crate::value::{Encoder, Field, Fields, Type, Value};

impl<'a> Caster<'a> {
    /// Writes `value`, converted, to `out`.
    pub(super) fn write(self, value: Value<'a>, target: &'a Type, out: &mut Encoder) -> Result<()> {
        let part_type = match target {
            Type::Array(part) | Type::Map(part) => part,
            _ => target,
        };
        match (value, target) {
            (Value::Array(elements), Type::Array(_) | Type::Json) => {
                let mut array = out.begin_array();
                for (position, element) in elements.iter().enumerate() {
                    self.write(element, part_type, out.element(&mut array))
                        .map_err(|error| error.within(format_args!("element {position}")))?;
                }
                out.end(array);
            }
            (Value::Map(fields) | Value::Record(fields), Type::Map(_) | Type::Json) => {
                let mut map = out.begin_map();
                for (name, value) in fields.iter() {
                    self.write(value, part_type, out.field(&mut map, name))
                        .map_err(|error| in_field(error, name))?;
                }
                out.end(map);
            }
            (Value::Map(given), Type::Record(fields)) => self.write_record(given, fields, out)?,
            (Value::Record(given), Type::Record(fields)) if same_names(given, fields) => {
                self.write_record(given, fields, out)?;
            }
            (Value::Null, _) => return Err(Error::invalid("an array or a map cannot hold NULL")),
            (Value::JsonNull, Type::String) if self.rule != Conversion::Explicit => {
                return Err(refusal(value, target));
            }
            _ if self.conforms(value, target) => out.value(value),
            _ => out.value(self.atomic(value, target)?),
        }
        Ok(())
    }

    fn write_record(self, given: Fields<'a>, fields: &'a [Field], out: &mut Encoder) -> Result<()> {
        let is_exact = self.rule == Conversion::Explicit;
        let mut record = out.begin_record();
        let mut used = 0;
        let (mut in_order, mut sorted) = (given.iter_bytes(), Vec::new());
        let is_in_order = same_names(given, fields);
        if !is_in_order {
            sorted.extend(given.iter_bytes());
            sorted.sort_by(|a, b| order_ignoring_case(a.0, b.0));
        }
        for field in fields {
            let name = field.name.as_bytes();
            let first = sorted.partition_point(|it| order_ignoring_case(it.0, name).is_lt());
            let mut alike = sorted[first..].iter().take_while(|it| it.0.eq_ignore_ascii_case(name));
            let value = match is_in_order {
                true => in_order.next(),
                false => alike.find(|it| !is_exact || it.0 == name).copied(),
            };
            let value = value.map(|(_, value)| value);
            used += usize::from(value.is_some());
            let value = value.unwrap_or_else(|| field.default_value());
            self.write_field(value, field, out.field(&mut record, &field.name))
                .map_err(|error| in_field(error, &field.name))?;
        }
        out.end(record);
        if used < given.len() && self.rule != Conversion::Explicit {
            return Err(left_over(given, fields));
        }
        Ok(())
    }

    fn write_field(self, value: Value<'a>, field: &'a Field, out: &mut Encoder) -> Result<()> {
        if !value.is_nothing() || value == Value::JsonNull && field.ty == Type::Json {
            return self.write(value, &field.ty, out);
        }
        if !field.nullable {
            return Err(Error::invalid("it is NOT NULL, so it needs a value"));
        }
        out.value(Value::Null);
        Ok(())
    }
}

fn same_names(given: Fields<'_>, fields: &[Field]) -> bool {
    given.len() == fields.len()
        && given.iter().zip(fields).all(|((name, _), field)| field.is_named(name))
}

fn order_ignoring_case(a: &[u8], b: &[u8]) -> Ordering {
    a.iter().map(u8::to_ascii_lowercase).cmp(b.iter().map(u8::to_ascii_lowercase))
}

fn in_field(error: Error, name: &str) -> Error {
    error.within(format_args!("field {:?}", excerpt(name)))
}

/// The error for a field that the record type lacks.
fn left_over(given: Fields<'_>, fields: &[Field]) -> Error {
    let mut seen = vec![false; fields.len()];
    let culprit = given.iter().find_map(|(name, _)| {
        let position = fields.iter().position(|field| field.is_named(name));
        position
            .is_none_or(|position| std::mem::replace(&mut seen[position], true))
            .then_some((excerpt(name), position.is_some()))
    });
    match culprit.unwrap_or_default() {
        (name, true) => Error::invalid(format!("the field {name:?} is given twice"))
            .with_hint("the names of a record's fields ignore case"),
        (name, false) => Error::invalid(format!("the record has no field {name:?}"))
            .suggesting(&name, fields.iter().map(|field| &field.name)),
    }
}
