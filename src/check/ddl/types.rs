//! Types and fields as written, with their defaults.

use std::collections::HashSet;

use crate::error::{Error, ErrorKind, Result, Span};
use crate::limits;
use crate::syntax::ast::{DefaultValue, FieldDef, Name, Spanned, TypeDef, TypeKind};
use crate::value::timestamp::MAX_PRECISION;
use crate::value::{Arena, Field, OwnedValue, Type, Value, cast, decimal};

/// The type of `definition`. `wildcards_allowed`, which is set in queries, permits the ANY types
/// and a TIMESTAMP without a precision.
pub fn resolve_type(definition: &TypeDef, wildcards_allowed: bool) -> Result<Type> {
    let inner = |definition| resolve_type(definition, wildcards_allowed);
    Ok(match &definition.kind {
        TypeKind::Simple(ty) if ty.is_wildcard() && *ty != Type::Json && !wildcards_allowed => {
            let error = Error::invalid(format!("a table cannot have a field of type {ty}"));
            return Err(error.at(definition.span).with_hint("JSON holds values of mixed types"));
        }
        TypeKind::Simple(ty) => ty.clone(),
        TypeKind::Binary(None | Some(Spanned { value: 0, .. })) => Type::Binary,
        TypeKind::Binary(Some(size)) => Type::FixedBinary(size.value),
        TypeKind::Timestamp(None) if wildcards_allowed => Type::Timestamp(MAX_PRECISION),
        TypeKind::Timestamp(None) => {
            let error = Error::invalid("a TIMESTAMP in a table needs a precision from 0 to 9");
            return Err(error.at(definition.span).with_hint("TIMESTAMP(3) keeps milliseconds"));
        }
        TypeKind::Timestamp(Some(precision)) => timestamp(*precision)?,
        TypeKind::Enum(symbols) => enumeration(symbols)?,
        TypeKind::Array(element) => Type::array(inner(element)?),
        TypeKind::Map(value) => Type::map(inner(value)?),
        TypeKind::Record(fields) => record(fields, wildcards_allowed)?,
    })
}

fn timestamp(precision: Spanned<u32>) -> Result<Type> {
    match u8::try_from(precision.value) {
        Ok(digits @ 0..=MAX_PRECISION) => Ok(Type::Timestamp(digits)),
        _ => Err(Error::invalid("the precision of a TIMESTAMP is from 0 to 9").at(precision.span)),
    }
}

fn enumeration(symbols: &[Name]) -> Result<Type> {
    let mut seen = HashSet::new();
    if let Some(repeat) = symbols.iter().find(|symbol| !seen.insert(&symbol.text)) {
        let message = format!("the ENUM already has the symbol {}", repeat.text);
        return Err(Error::invalid(message).at(repeat.span));
    }
    Ok(Type::Enum(symbols.iter().map(|symbol| symbol.text.clone()).collect::<Vec<_>>().into()))
}

fn record(fields: &[FieldDef], wildcards_allowed: bool) -> Result<Type> {
    let mut seen = HashSet::new();
    let resolved = fields.iter().map(|definition| {
        let name = &definition.name;
        check_field_count(seen.len() + 1, name.span)?;
        if !seen.insert(name.text.to_ascii_lowercase()) {
            let message = format!("the RECORD already has a field named {}", name.text);
            return Err(Error::invalid(message).at(name.span));
        }
        resolve_field(definition, wildcards_allowed)
    });
    resolved.collect::<Result<_>>().map(Type::Record)
}

/// Refuses the field at `span` if it makes `count` too many for one list.
pub(super) fn check_field_count(count: usize, span: Span) -> Result<()> {
    if count > limits::FIELDS {
        let message = format!("a list has at most {} columns or fields", limits::FIELDS);
        return Err(Error::new(ErrorKind::Limit, message).at(span));
    }
    Ok(())
}

/// Refuses a type that would be nested too deep under `levels_above` containers of a column.
pub(super) fn check_depth(ty: &Type, levels_above: usize, span: Span) -> Result<()> {
    if levels_above + depth(ty) > limits::COLUMN_NESTING {
        let message = format!("a column's type nests at most {} levels", limits::COLUMN_NESTING);
        return Err(Error::new(ErrorKind::Limit, message).at(span));
    }
    Ok(())
}

fn depth(ty: &Type) -> usize {
    match ty {
        Type::Array(inner) | Type::Map(inner) => 1 + depth(inner),
        Type::Record(fields) => 1 + fields.iter().map(|it| depth(&it.ty)).max().unwrap_or(0),
        _ => 0,
    }
}

/// The column or record field that `definition` spells.
pub(super) fn resolve_field(definition: &FieldDef, wildcards_allowed: bool) -> Result<Field> {
    let name = &definition.name.text;
    let mut field = Field::new(name, resolve_type(&definition.ty, wildcards_allowed)?);
    field.comment.clone_from(&definition.comment);
    let constrained_at = definition.default.as_ref().map(|it| it.span).or(definition.not_null);
    if let Some(span) = constrained_at.filter(|_| !field.ty.is_atomic()) {
        let message = format!("{name} is of type {}, which takes no DEFAULT or NOT NULL", field.ty);
        return Err(Error::invalid(message).at(span));
    }
    if let Some(default) = &definition.default {
        let value = default_value(&default.value, &field.ty);
        let context = format!("invalid DEFAULT for {name}");
        field.default = Some(value.map_err(|error| error.within(context).at(default.span))?);
    }
    if let Some(span) = definition.not_null {
        if field.default.is_none() {
            let error = Error::invalid(format!("{name} is NOT NULL, so it needs a DEFAULT"));
            let hint = "add a DEFAULT, or leave NOT NULL out: a key column is never NULL anyway";
            return Err(error.at(span).with_hint(hint));
        }
        field.nullable = false;
    }
    Ok(field)
}

fn default_value(default: &DefaultValue, ty: &Type) -> Result<OwnedValue> {
    let arena = Arena::new();
    let written = match default {
        DefaultValue::Number(text) => number(text.trim_end_matches(['n', 'N']), ty, &arena)?,
        DefaultValue::Symbol(symbol) => {
            matches!(ty, Type::Enum(_)).then_some(Value::String(symbol))
        }
        DefaultValue::Literal(literal) => Some(literal.get()).filter(|value| match value {
            Value::Boolean(_) => *ty == Type::Boolean,
            _ => is_written_as_string(ty),
        }),
    };
    let written = written.ok_or_else(|| {
        Error::invalid(format!("a value of type {ty} is written as {}", written_form(ty)))
    })?;
    Ok(cast::cast(written, ty, cast::Conversion::Assignment, &arena)?.into())
}

/// The number that `text` spells, if it is one of the type `ty`.
fn number<'a>(text: &str, ty: &Type, arena: &'a Arena) -> Result<Option<Value<'a>>> {
    Ok(match ty {
        Type::Integer => text.parse().ok().map(Value::Integer),
        Type::Long | Type::Timestamp(_) => text.parse().ok().map(Value::Long),
        Type::Float => text.parse().ok().filter(|it: &f32| it.is_finite()).map(Value::Float),
        Type::Double => text.parse().ok().filter(|it: &f64| it.is_finite()).map(Value::Double),
        Type::Number => Some(decimal::parse(text, arena)?),
        _ => None,
    })
}

fn is_written_as_string(ty: &Type) -> bool {
    matches!(ty, Type::String | Type::Timestamp(_) | Type::Binary | Type::FixedBinary(_))
}

fn written_form(ty: &Type) -> &'static str {
    match ty {
        Type::Integer => "a whole number from -2147483648 to 2147483647",
        Type::Long => "a whole number from -9223372036854775808 to 9223372036854775807",
        Type::Float => "a number of magnitude up to 3.4028235E38",
        Type::Double => "a number of magnitude up to 1.7976931348623157E308",
        Type::Number => "a number",
        Type::Boolean => "true or false",
        Type::Enum(_) => "one of its symbols, without quotes",
        Type::Timestamp(_) => "a quoted date and time, or whole milliseconds since 1970",
        Type::Binary | Type::FixedBinary(_) => "a quoted string in base64",
        _ => "a quoted string",
    }
}
