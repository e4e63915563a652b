//! Values as SQL expressions that give the same value of the same type back.

use std::fmt::Write;

use crate::syntax::quote;
use crate::transfer::readable_float;
use crate::value::{Type, Value};

/// Appends the expression for `value` where a column or a field of type `ty` will convert it.
pub(super) fn write(value: Value<'_>, ty: &Type, out: &mut String) {
    let part_type = match ty {
        Type::Array(part) | Type::Map(part) => part,
        _ => ty,
    };
    match (value, ty) {
        (Value::String(text), _) => out.push_str(&quote(text)),
        (Value::Array(elements), _) => {
            out.push('[');
            list(elements.iter(), out, |element, out| write(element, part_type, out));
            out.push(']');
        }
        (Value::Record(values), Type::Record(fields)) => {
            // To a JSON field, `null` is JSON null. Left out, it is NULL.
            let pairs = values.iter().zip(fields.iter());
            let given =
                pairs.filter(|((_, it), field)| *it != Value::Null || field.ty != Type::Json);
            object(given.map(|((name, value), field)| (name, value, &field.ty)), out);
        }
        (Value::Map(fields) | Value::Record(fields), _) => {
            object(fields.iter().map(|(name, value)| (name, value, part_type)), out);
        }
        _ => atomic(value, ty, out),
    }
}

/// Appends an object of fields, each with its name, its value and the type that will convert it.
pub(super) fn object<'a>(
    fields: impl Iterator<Item = (&'a str, Value<'a>, &'a Type)>,
    out: &mut String,
) {
    out.push('{');
    list(fields, out, |(name, value, ty), out| {
        out.push_str(&quote(name));
        out.push_str(": ");
        write(value, ty, out);
    });
    out.push('}');
}

/// Appends `items` with commas between them.
pub(super) fn list<T>(
    items: impl Iterator<Item = T>,
    out: &mut String,
    mut write_item: impl FnMut(T, &mut String),
) {
    for (position, item) in items.enumerate() {
        out.push_str(if position > 0 { ", " } else { "" });
        write_item(item, out);
    }
}

/// The expression for `value` that needs no conversion, for comparing it with a column.
pub(super) fn exact(value: Value<'_>, ty: &Type) -> String {
    let mut text = String::new();
    write(value, ty, &mut text);
    match value {
        Value::Float(_) | Value::Timestamp(_) => format!("CAST({text} AS {ty})"),
        _ => text,
    }
}

fn atomic(value: Value<'_>, ty: &Type, out: &mut String) {
    // Writing to a string cannot fail.
    let _ = match value {
        Value::Number(digits) => write!(out, "{digits}N"),
        Value::Long(number) if *ty != Type::Long && i32::try_from(number).is_ok() => {
            write!(out, "CAST({number} AS LONG)")
        }
        Value::Double(number) if !has_literal(number) => write!(out, "CAST(\"{value}\" AS DOUBLE)"),
        Value::Float(number) if !has_literal(number.into()) => {
            write!(out, "CAST(\"{value}\" AS FLOAT)")
        }
        Value::Float(number) => write!(out, "{}", readable_float(number)),
        _ => write!(out, "{value}"),
    };
}

/// SQL has no literal for NaN, the infinities and negative zero.
fn has_literal(number: f64) -> bool {
    number.is_finite() && !(number == 0.0 && number.is_sign_negative())
}
