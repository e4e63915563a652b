//! Conversion of a value to a type: CAST, assignment to a column, and loading of JSON.

mod atomic;
mod container;

use super::text::describe;
use super::{Arena, Type, Value, scratch};
use crate::error::{Error, Result};

/// How much a conversion may change a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Conversion {
    /// CAST, by Oracle's rules: numbers wrap or overflow, any word but "true" is false, and a
    /// record drops the fields that it lacks.
    Explicit,
    /// INSERT and UPDATE: as CAST, but each of those losses is an error.
    Assignment,
    /// A value read from JSON text must be of the column's kind, or a string that spells it.
    Load,
}

/// Converts `value` to `target`, without a copy if it is of that type already.
///
/// NULL and the empty result stay as they are. Except in a CAST, JSON null becomes NULL for a
/// target that cannot hold it; the caller refuses that where NULL is not allowed.
#[inline]
pub fn cast<'a>(
    value: Value<'a>,
    target: &'a Type,
    rule: Conversion,
    arena: &'a Arena,
) -> Result<Value<'a>> {
    if is_trivially_of(&value, target) || matches!(value, Value::Null | Value::Empty) {
        return Ok(value);
    }
    Caster { rule, arena }.cast(value, target)
}

/// A fast check that `value` needs no conversion to `target`. It may miss some that need none.
#[inline]
pub fn is_trivially_of(value: &Value<'_>, target: &Type) -> bool {
    match (value, target) {
        (Value::Integer(_), Type::Integer)
        | (Value::Long(_), Type::Long)
        | (Value::Double(_), Type::Double)
        | (Value::String(_), Type::String)
        | (Value::Boolean(_), Type::Boolean) => true,
        (Value::Timestamp(time), Type::Timestamp(precision)) => time.precision == *precision,
        _ => false,
    }
}

#[derive(Clone, Copy)]
struct Caster<'a> {
    rule: Conversion,
    arena: &'a Arena,
}

impl<'a> Caster<'a> {
    fn cast(self, value: Value<'a>, target: &'a Type) -> Result<Value<'a>> {
        if self.conforms(value, target) {
            return Ok(value);
        }
        match (value, target) {
            (Value::JsonNull, _) if self.rule != Conversion::Explicit => Ok(Value::Null),
            (Value::Float(_), Type::Json) if self.rule == Conversion::Explicit => Ok(value),
            _ if value.is_container() && !target.is_atomic() => {
                scratch::build_value(self.arena, |out| self.write(value, target, out))
            }
            _ => self.atomic(value, target),
        }
    }

    /// Whether `value` needs no change to be stored as a `target`.
    fn conforms(self, value: Value<'_>, target: &Type) -> bool {
        match (value, target) {
            (_, Type::Any)
            | (Value::Boolean(_), Type::Boolean)
            | (Value::Integer(_), Type::Integer)
            | (Value::Long(_), Type::Long)
            | (Value::Float(_), Type::Float | Type::AnyJsonAtomic)
            | (Value::Double(_), Type::Double)
            | (Value::Number(_), Type::Number)
            | (Value::String(_), Type::String)
            | (Value::Binary(_), Type::Binary)
            | (Value::Record(_), Type::AnyRecord) => true,
            (Value::Array(_) | Value::Map(_), Type::Json) if self.rule == Conversion::Load => true,
            (Value::Array(array), Type::Json) => array.iter().all(|it| self.conforms(it, target)),
            (Value::Map(map), Type::Json) => map.values().all(|it| self.conforms(it, target)),
            (Value::Array(array), Type::Array(ty)) => array.iter().all(|it| self.conforms(it, ty)),
            (Value::Map(map), Type::Map(ty)) => map.values().all(|it| self.conforms(it, ty)),
            (Value::Record(record), Type::Record(fields)) => {
                record.len() == fields.len()
                    && record.iter().zip(fields.iter()).all(|((name, value), field)| {
                        name == field.name
                            && (value == Value::Null && field.nullable
                                || self.conforms(value, &field.ty))
                    })
            }
            (Value::Binary(bytes), Type::FixedBinary(size)) => bytes.len() == *size as usize,
            (Value::Timestamp(time), Type::Timestamp(precision)) => time.precision == *precision,
            (Value::Enum(position, symbol), Type::Enum(symbols)) => {
                symbols.get(position as usize).is_some_and(|it| it == symbol)
            }
            (_, Type::AnyAtomic) => !value.is_container(),
            (_, Type::Json | Type::AnyJsonAtomic) => {
                use Value::{Boolean, Double, Integer, JsonNull, Long, Number, String};
                matches!(
                    value,
                    JsonNull
                        | Boolean(_)
                        | Integer(_)
                        | Long(_)
                        | Double(_)
                        | Number(_)
                        | String(_)
                )
            }
            _ => false,
        }
    }
}

fn refusal(value: Value<'_>, target: &Type) -> Error {
    Error::invalid(format!("cannot convert {} to {target}", describe(value)))
}

#[cfg(test)]
mod tests {
    use super::Conversion::{Assignment, Explicit, Load};
    use super::*;
    use crate::value::{Field, OwnedValue};

    /// The outcomes of CAST, assignment and loading, with `!` for a refusal.
    fn outcomes(json: &str, target: &Type) -> String {
        let (value, arena) = (OwnedValue::from_json(json).unwrap(), Arena::new());
        let outcome = |rule| cast(value.get(), target, rule, &arena);
        [Explicit, Assignment, Load]
            .map(|rule| outcome(rule).map_or("!".to_owned(), |value| value.to_string()))
            .join(" ")
    }

    #[test]
    fn only_a_cast_may_lose_a_value() {
        for (json, target, expected) in [
            ("4294967297", Type::Integer, "1 ! !"),
            ("1e10", Type::Integer, "2147483647 ! !"),
            ("-2.9", Type::Integer, "-2 -2 !"),
            ("NaN", Type::Long, "0 ! !"),
            ("18446744073709551615", Type::Long, "-1 ! !"),
            ("9223372036854775807", Type::Long, &["9223372036854775807"; 3].join(" ")),
            ("1e39", Type::Float, "Infinity ! !"),
            ("\"1e999\"", Type::Double, "Infinity ! !"),
            ("1e999", Type::Double, "Infinity ! !"),
            ("1e-999", Type::Double, "0.0 0.0 !"),
            ("3.0", Type::Integer, "3 3 3"),
            ("1e-50", Type::Float, "0.0 0.0 !"),
            ("\"-Infinity\"", Type::Float, "-Infinity -Infinity -Infinity"),
            ("\"12\"", Type::Integer, "12 12 12"),
            ("100", Type::Number, "1E+2 1E+2 1E+2"),
            ("\"maybe\"", Type::Boolean, "false ! !"),
            ("1.50", Type::String, "\"1.5\" \"1.5\" !"),
            ("null", Type::String, "\"null\" null null"),
            ("\"AQI\"", Type::FixedBinary(2), "\"AQI=\" \"AQI=\" \"AQI=\""),
            ("\"AQI\"", Type::FixedBinary(3), "! ! !"),
            ("[1, null]", Type::array(Type::Integer), "! ! !"),
            ("[1, 2]", Type::array(Type::Double), "[1.0,2.0] [1.0,2.0] [1.0,2.0]"),
        ] {
            assert_eq!(outcomes(json, &target), expected, "{json} as {target}");
        }
    }

    #[test]
    fn a_record_keeps_every_assigned_field() {
        let default = Some(Value::Integer(7).into());
        let y = Field { nullable: false, default, ..Field::new("y", Type::Integer) };
        let record = Type::Record([Field::new("x", Type::Integer), y].into());
        let (with_x, without_x) = (r#"{"x":1,"y":7}"#, r#"{"x":null,"y":7}"#);
        assert_eq!(outcomes(r#"{"X":1}"#, &record), format!("{without_x} {with_x} {with_x}"));
        assert_eq!(outcomes(r#"{"x":1,"z":2}"#, &record), format!("{with_x} ! !"));
        assert_eq!(outcomes(r#"{"x":1,"X":2}"#, &record), format!("{with_x} ! !"));
        assert_eq!(outcomes(r#"{"y":null}"#, &record), "! ! !");
    }
}
