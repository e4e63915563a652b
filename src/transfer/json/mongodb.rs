//! MongoDB's Extended JSON, canonical or relaxed, as plain JSON.
//!
//! Ids, dates and binary data become strings, and numbers become numbers. A type with no plain
//! counterpart, such as `$regularExpression`, stays the object that it is.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::{convert_elements, convert_fields, only_field};
use crate::error::{Error, Result};
use crate::value::text::describe;
use crate::value::{Encoder, Timestamp, Value, decimal};

const COMMON_TYPES: [&str; 7] =
    ["$oid", "$date", "$numberInt", "$numberLong", "$numberDouble", "$numberDecimal", "$binary"];

/// The subtype of binary data that is a UUID.
const UUID: &str = "04";

pub(super) fn is_plainly(row: Value<'_>) -> bool {
    let Value::Map(fields) = row else { return false };
    fields.values().filter_map(only_field).any(|(name, _)| COMMON_TYPES.contains(&name))
}

pub(super) fn convert(value: Value<'_>, out: &mut Encoder) -> Result<()> {
    let fields = match value {
        Value::Map(fields) => fields,
        Value::Array(elements) => return convert_elements(elements, out, convert),
        _ => {
            out.value(value);
            return Ok(());
        }
    };
    let malformed = || Error::invalid(format!("{} is malformed", describe(value)));
    match only_field(value) {
        Some(("$oid" | "$uuid" | "$symbol", text @ Value::String(_))) => out.value(text),
        Some(("$undefined", _)) => out.value(Value::JsonNull),
        Some(("$numberInt", Value::String(text))) => {
            out.value(Value::Integer(text.parse().map_err(|_| malformed())?));
        }
        Some(("$numberLong", Value::String(text))) => {
            out.value(Value::Long(text.parse().map_err(|_| malformed())?));
        }
        Some(("$numberDouble", Value::String(text)))
        | Some(("$numberDecimal", Value::String(text @ ("NaN" | "Infinity" | "-Infinity")))) => {
            out.value(Value::Double(text.parse().map_err(|_| malformed())?));
        }
        Some(("$numberDecimal", Value::String(text))) => {
            decimal::literal(&format!("{text}N"), |it| out.value(it)).map_err(|_| malformed())?;
        }
        Some(("$date", date)) => {
            out.value(Value::String(&time(date).ok_or_else(malformed)??.to_string()));
        }
        Some(("$binary", binary)) => {
            let text = |name| binary.field(name).and_then(Value::as_str).ok_or_else(malformed);
            write_binary(text("base64")?, text("subType")?, out);
        }
        // Before version 2 of the format, binary data had two fields.
        _ => match (fields.len(), fields.get("$binary"), fields.get("$type")) {
            (2, Some(Value::String(data)), Some(Value::String(subtype))) => {
                write_binary(data, subtype, out);
            }
            _ => return convert_fields(fields, out, convert),
        },
    }
    Ok(())
}

/// Every date gets three digits of a second, so that their strings sort by time.
fn time(date: Value<'_>) -> Option<Result<Timestamp>> {
    let millis = match date {
        Value::String(text) => {
            let time = crate::transfer::csv::read_date(text, None);
            return Some(time.map(|time| time.with_precision(3)));
        }
        Value::Map(_) => date.field("$numberLong")?.as_str()?.parse().ok()?,
        _ => date.as_i64()?,
    };
    Some(Timestamp::from_millis(millis).in_range())
}

fn write_binary(base64: &str, subtype: &str, out: &mut Encoder) {
    let bytes = (subtype == UUID).then(|| STANDARD.decode(base64).ok()).flatten();
    match bytes.and_then(|bytes| uuid::Uuid::from_slice(&bytes).ok()) {
        Some(uuid) => out.value(Value::String(&uuid.to_string())),
        None => out.value(Value::String(base64)),
    }
}
