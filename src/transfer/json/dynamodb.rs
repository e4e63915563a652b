//! DynamoDB's typed JSON, as in `{"Item": {"id": {"N": "1"}}}`, as plain JSON.
//!
//! Sets become arrays, and binary data stays Base64.

use super::{convert_elements, convert_fields, only_field};
use crate::error::{Error, Result};
use crate::value::text::describe;
use crate::value::{Encoder, Value, decimal};

pub(super) fn is_plainly(row: Value<'_>) -> bool {
    let has_fields = matches!(item(row), Value::Map(fields) if !fields.is_empty());
    has_fields && convert(row, &mut Encoder::default()).is_ok()
}

/// An export wraps each item. The answer to a scan does not.
fn item(row: Value<'_>) -> Value<'_> {
    match only_field(row) {
        Some(("Item", item)) => item,
        _ => row,
    }
}

pub(super) fn convert(row: Value<'_>, out: &mut Encoder) -> Result<()> {
    match item(row) {
        Value::Map(fields) => convert_fields(fields, out, attribute),
        other => Err(malformed(other)),
    }
}

fn attribute(value: Value<'_>, out: &mut Encoder) -> Result<()> {
    match only_field(value).ok_or_else(|| malformed(value))? {
        ("S" | "B", plain @ Value::String(_))
        | ("BOOL", plain @ Value::Boolean(_))
        | ("SS" | "BS", plain @ Value::Array(_)) => out.value(plain),
        ("NULL", _) => out.value(Value::JsonNull),
        ("N", text) => number(text, out)?,
        ("NS", Value::Array(texts)) => convert_elements(texts, out, number)?,
        ("L", Value::Array(elements)) => convert_elements(elements, out, attribute)?,
        ("M", Value::Map(fields)) => convert_fields(fields, out, attribute)?,
        _ => return Err(malformed(value)),
    }
    Ok(())
}

fn number(text: Value<'_>, out: &mut Encoder) -> Result<()> {
    decimal::literal(text.as_str().ok_or_else(|| malformed(text))?, |number| out.value(number))
}

fn malformed(value: Value<'_>) -> Error {
    Error::invalid(format!("{} is not in DynamoDB's typed JSON", describe(value)))
}
