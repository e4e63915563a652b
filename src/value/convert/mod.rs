//! Conversions between values and Rust's types: `From` for the plain ones, and serde for the rest.

mod deserialize;
mod serialize;

use std::fmt::Display;

use serde::{Deserialize, Serialize};

use super::{Encoder, OwnedValue, Timestamp, Value, float};
use crate::error::{Error, Result};

/// Converts anything that serde can serialise to a value, in the shape of its JSON.
///
/// A struct becomes a map, `None` becomes JSON null, and bytes become Base64 text. A column or a
/// declared variable then converts these to its own type. Unlike JSON text, the value keeps NaN and
/// the infinities.
///
/// ```
/// let value = nosqlsh::to_value(&("tea", [1, 2], None::<bool>))?;
/// assert_eq!(value.to_string(), r#"["tea",[1,2],null]"#);
/// # Ok::<(), nosqlsh::Error>(())
/// ```
pub fn to_value(value: &(impl Serialize + ?Sized)) -> Result<OwnedValue> {
    let mut encoder = Encoder::default();
    value.serialize(serialize::Serializer::new(&mut encoder))?;
    Ok(encoder.view().into())
}

/// Converts a value to any type that serde can deserialise.
///
/// | Value | Deserialises as |
/// |---|---|
/// | A row or a RECORD | A struct, whose field names ignore case; a tuple; or a map |
/// | NULL and JSON null | `None` |
/// | NUMBER | Any number that it fits, or a `String` with all its digits |
/// | TIMESTAMP | ISO 8601 text, which the date types of other crates accept |
/// | BINARY | `Vec<u8>`, or Base64 text |
/// | ENUM | Its symbol, as text or as a variant |
///
/// In a `serde_json::Value`, a NUMBER that no 64-bit number holds exactly is a string.
///
/// ```
/// let value = nosqlsh::OwnedValue::from_json(r#"["tea", 2]"#)?;
/// let (name, count): (&str, u8) = nosqlsh::from_value(value.get())?;
/// assert_eq!((name, count), ("tea", 2));
/// # Ok::<(), nosqlsh::Error>(())
/// ```
pub fn from_value<'a, T: Deserialize<'a>>(value: Value<'a>) -> Result<T> {
    T::deserialize(deserialize::Deserializer(value))
}

impl serde::ser::Error for Error {
    fn custom<T: Display>(message: T) -> Self {
        Error::invalid(message.to_string())
    }
}

impl serde::de::Error for Error {
    fn custom<T: Display>(message: T) -> Self {
        Error::invalid(message.to_string())
    }
}

/// The double that prints as `number` does: 0.1, where a plain cast gives 0.10000000149.
fn widen(number: f32) -> f64 {
    float::parse(&Value::Float(number).to_string()).unwrap_or(number.into())
}

macro_rules! from_plain {
    ($($plain:ty => $variant:expr,)*) => {$(
        impl From<$plain> for OwnedValue {
            fn from(plain: $plain) -> Self {
                $variant(plain.into()).into()
            }
        }
    )*};
}

from_plain! {
    bool => Value::Boolean,
    i8 => Value::Integer,
    i16 => Value::Integer,
    i32 => Value::Integer,
    u8 => Value::Integer,
    u16 => Value::Integer,
    i64 => Value::Long,
    u32 => Value::Long,
    f32 => Value::Float,
    f64 => Value::Double,
    &str => Value::String,
    &[u8] => Value::Binary,
    Timestamp => Value::Timestamp,
}

impl From<String> for OwnedValue {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl From<Vec<u8>> for OwnedValue {
    fn from(bytes: Vec<u8>) -> Self {
        bytes.as_slice().into()
    }
}

/// `None` is SQL NULL.
impl<T: Into<OwnedValue>> From<Option<T>> for OwnedValue {
    fn from(value: Option<T>) -> Self {
        value.map_or_else(|| Value::Null.into(), Into::into)
    }
}
