//! From values to Rust's types, and from any format of serde's to values.

use serde::de::value::{BorrowedStrDeserializer, MapAccessDeserializer, SeqDeserializer};
use serde::de::{self, Deserialize, DeserializeSeed, IntoDeserializer, Visitor};
use serde::forward_to_deserialize_any;

use super::serialize::ExactNumber;
use super::{to_value, widen};
use crate::error::{Error, Result};
use crate::value::cast::{Conversion, cast};
use crate::value::{Arena, OwnedValue, Type, Value, decimal, text};

/// Deserialises from JSON's data model.
impl<'de> Deserialize<'de> for OwnedValue {
    fn deserialize<D: de::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        to_value(&serde_json::Value::deserialize(from)?).map_err(de::Error::custom)
    }
}

/// Gives one value to a visitor.
pub(super) struct Deserializer<'a>(pub Value<'a>);

impl<'a> IntoDeserializer<'a, Error> for Deserializer<'a> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'a> de::Deserializer<'a> for Deserializer<'a> {
    type Error = Error;

    forward_to_deserialize_any! {
        <W: Visitor<'a>>
        bool i8 i16 i32 i64 u8 u16 u32 u64 char unit unit_struct map identifier
    }

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        match self.0 {
            Value::Empty | Value::Null | Value::JsonNull => visitor.visit_unit(),
            Value::Boolean(truth) => visitor.visit_bool(truth),
            Value::Integer(number) => visitor.visit_i32(number),
            Value::Long(number) => visitor.visit_i64(number),
            Value::Float(number) => visitor.visit_f64(widen(number)),
            Value::Double(number) => visitor.visit_f64(number),
            Value::Number(digits) => match ExactNumber::of(digits) {
                ExactNumber::Signed(number) => visitor.visit_i64(number),
                ExactNumber::Unsigned(number) => visitor.visit_u64(number),
                ExactNumber::Double(number) => visitor.visit_f64(number),
                ExactNumber::Text => visitor.visit_borrowed_str(digits),
            },
            Value::String(text) | Value::Enum(_, text) => visitor.visit_borrowed_str(text),
            Value::Binary(_) | Value::Timestamp(_) => {
                visitor.visit_str(text::of(self.0, &Arena::new()))
            }
            Value::Array(array) => visit_elements(array.iter(), visitor),
            Value::Map(fields) | Value::Record(fields) => {
                visitor.visit_map(FieldAccess::new(fields.iter()))
            }
        }
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        if self.0.is_nothing() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_i128<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        match decimal::whole_number(self.0) {
            Some(number) => visitor.visit_i128(number),
            None => self.deserialize_any(visitor),
        }
    }

    fn deserialize_u128<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        self.deserialize_i128(visitor)
    }

    fn deserialize_f32<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        match self.0 {
            Value::Float(number) => visitor.visit_f32(number),
            _ => self.deserialize_f64(visitor),
        }
    }

    fn deserialize_f64<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        match (self.0, self.0.as_f64()) {
            (Value::Number(_), Some(nearest)) if nearest.is_finite() => visitor.visit_f64(nearest),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_str<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        match self.0 {
            Value::Number(digits) => visitor.visit_borrowed_str(digits),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_string<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        self.deserialize_str(visitor)
    }

    fn deserialize_bytes<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        match self.0 {
            Value::Binary(bytes) => visitor.visit_borrowed_bytes(bytes),
            // How `to_value` writes bytes, and so how a JSON column holds them.
            Value::String(_) => {
                let arena = Arena::new();
                match cast(self.0, &Type::Binary, Conversion::Load, &arena)? {
                    Value::Binary(bytes) => visitor.visit_bytes(bytes),
                    _ => self.deserialize_any(visitor),
                }
            }
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_byte_buf<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        self.deserialize_bytes(visitor)
    }

    fn deserialize_seq<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        match self.0 {
            Value::Record(fields) => visit_elements(fields.values(), visitor),
            Value::Binary(bytes) => {
                visit_elements(bytes.iter().map(|byte| Value::Integer((*byte).into())), visitor)
            }
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_tuple<V: Visitor<'a>>(self, _: usize, visitor: V) -> Result<V::Value> {
        self.deserialize_seq(visitor)
    }

    fn deserialize_tuple_struct<V: Visitor<'a>>(
        self,
        _: &str,
        _: usize,
        visitor: V,
    ) -> Result<V::Value> {
        self.deserialize_seq(visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'a>>(self, _: &str, visitor: V) -> Result<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_struct<V: Visitor<'a>>(
        self,
        _: &str,
        names: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        let Value::Record(fields) = self.0 else { return self.deserialize_any(visitor) };
        // The fields of a JSON collection's row may differ only in case, so exact matches go first.
        let respell = |(name, value): (&'a str, _)| {
            let is_meant = |it: &&str| it.eq_ignore_ascii_case(name) && fields.get(it).is_none();
            let meant = || names.iter().copied().find(is_meant).unwrap_or(name);
            (if names.contains(&name) { name } else { meant() }, value)
        };
        visitor.visit_map(FieldAccess::new(fields.iter().map(respell)))
    }

    fn deserialize_enum<V: Visitor<'a>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value> {
        match self.0 {
            Value::String(name) | Value::Enum(_, name) => {
                visitor.visit_enum(BorrowedStrDeserializer::new(name))
            }
            Value::Map(fields) | Value::Record(fields) if fields.len() == 1 => {
                visitor.visit_enum(MapAccessDeserializer::new(FieldAccess::new(fields.iter())))
            }
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_unit()
    }
}

fn visit_elements<'a, V: Visitor<'a>>(
    elements: impl Iterator<Item = Value<'a>>,
    visitor: V,
) -> Result<V::Value> {
    de::Deserializer::deserialize_any(SeqDeserializer::new(elements.map(Deserializer)), visitor)
}

/// Gives the fields of a map or a record to a visitor, and names the field in an error.
struct FieldAccess<'a, I> {
    fields: I,
    current: (&'a str, Value<'a>),
}

impl<I> FieldAccess<'_, I> {
    fn new(fields: I) -> Self {
        FieldAccess { fields, current: ("", Value::Empty) }
    }
}

impl<'a, I: Iterator<Item = (&'a str, Value<'a>)>> de::MapAccess<'a> for FieldAccess<'a, I> {
    type Error = Error;

    fn next_key_seed<K: DeserializeSeed<'a>>(&mut self, seed: K) -> Result<Option<K::Value>> {
        let Some(field) = self.fields.next() else { return Ok(None) };
        self.current = field;
        seed.deserialize(Deserializer(Value::String(field.0))).map(Some)
    }

    fn next_value_seed<V: DeserializeSeed<'a>>(&mut self, seed: V) -> Result<V::Value> {
        let (name, value) = self.current;
        seed.deserialize(Deserializer(value))
            .map_err(|error| error.within(format_args!("field {:?}", text::excerpt(name))))
    }
}
