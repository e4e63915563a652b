//! The two spellings that Oracle's descriptions have for a type.

use crate::schema::{IndexField, IndexedAs};
use crate::value::Type;

const INDENT: &str = "  ";

/// The kind of a type, in capitals and without its details: `FIXED_BINARY`, `ARRAY`.
pub(super) fn kind(ty: &Type) -> String {
    match ty {
        Type::FixedBinary(_) => "FIXED_BINARY".into(),
        Type::Timestamp(_) => "TIMESTAMP".into(),
        Type::Enum(_) => "ENUM".into(),
        Type::Array(_) => "ARRAY".into(),
        Type::Map(_) => "MAP".into(),
        Type::Record(_) => "RECORD".into(),
        Type::AnyAtomic => "ANY_ATOMIC".into(),
        Type::AnyJsonAtomic => "ANY_JSON_ATOMIC".into(),
        _ => ty.to_string(),
    }
}

/// The whole of a type, capitalised, with a line for each field of a record: `Array(Long)`.
pub(super) fn full(ty: &Type) -> String {
    full_at(ty, "")
}

fn full_at(ty: &Type, margin: &str) -> String {
    let deeper = format!("{margin}{INDENT}");
    // A record inside anything starts on a line of its own.
    let nested = |ty: &Type, margin: &str| match ty {
        Type::Record(_) => {
            format!("\n{margin}{INDENT}{}", full_at(ty, &format!("{margin}{INDENT}")))
        }
        _ => full_at(ty, margin),
    };
    match ty {
        Type::Array(item) | Type::Map(item) => {
            let gap = if matches!(**item, Type::Record(_)) { margin } else { "" };
            format!("{}({}{gap})", capitalised(&kind(ty)), nested(item, margin))
        }
        Type::Record(fields) => {
            let line = |it: &crate::value::Field| {
                format!("{deeper}{} : {}", it.name, nested(&it.ty, &deeper))
            };
            let lines: Vec<String> = fields.iter().map(line).collect();
            format!("RECORD(\n{}\n{margin})", lines.join(",\n"))
        }
        Type::Enum(symbols) => format!("Enum(\"{}\")", symbols.join("\", \"")),
        Type::AnyAtomic => "AnyAtomic".into(),
        Type::AnyJsonAtomic => "AnyJsonAtomic".into(),
        _ => capitalised(&ty.to_string()),
    }
}

fn capitalised(name: &str) -> String {
    let (first, rest) = name.split_at_checked(1).unwrap_or_default();
    first.to_owned() + &rest.to_ascii_lowercase()
}

/// What AS says of an index path, spelt in full.
pub(super) fn declared(field: &IndexField) -> Option<String> {
    field.declared.as_ref().map(|declared| match declared {
        IndexedAs::Atomic(ty) => full(ty),
        IndexedAs::Point => "Point".into(),
        IndexedAs::Geometry(_) => "Geometry".into(),
    })
}
