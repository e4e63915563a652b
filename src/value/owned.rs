//! A value that owns its bytes.

use std::fmt;

use super::{Encoder, Value, encoding, json};
use crate::error::Result;

/// A [`Value`] that owns its bytes: a row of a result, or a parameter.
///
/// It prints and serialises as JSON. [`to_value`](crate::to_value) and
/// [`from_value`](crate::from_value) convert it from and to other types.
///
/// ```
/// use nosqlsh::{OwnedValue, Value};
///
/// let row = OwnedValue::from_json(r#"{"id": 1, "tags": ["new"]}"#)?;
/// assert_eq!(row.get().field("id"), Some(Value::Integer(1)));
/// assert_eq!(OwnedValue::from("tea").to_string(), r#""tea""#);
/// # Ok::<(), nosqlsh::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct OwnedValue(Box<[u8]>);

impl OwnedValue {
    /// Reads one JSON value.
    pub fn from_json(text: &str) -> Result<Self> {
        let mut encoder = Encoder::default();
        json::read(text.as_bytes(), &mut encoder)?;
        Ok(OwnedValue(encoder.bytes().into()))
    }

    /// The bytes that it takes.
    pub fn size(&self) -> usize {
        self.0.len()
    }

    /// A view of the value.
    #[inline]
    pub fn get(&self) -> Value<'_> {
        encoding::decode(&self.0)
    }
}

impl From<Value<'_>> for OwnedValue {
    fn from(value: Value<'_>) -> Self {
        let mut bytes = Vec::new();
        encoding::write(value, &mut bytes);
        OwnedValue(bytes.into())
    }
}

impl fmt::Debug for OwnedValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.get(), f)
    }
}

impl fmt::Display for OwnedValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.get(), f)
    }
}

// For `#[serde(with)]`. The catalog stores a constant as its encoded bytes, which keep its exact type.

pub(crate) mod stored_option {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use super::OwnedValue;

    pub fn serialize<S: Serializer>(value: &Option<OwnedValue>, out: S) -> Result<S::Ok, S::Error> {
        value.as_ref().map(|value| &value.0).serialize(out)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Option<OwnedValue>, D::Error> {
        Ok(Option::deserialize(from)?.map(OwnedValue))
    }
}

pub(crate) mod stored_list {
    use serde::{Deserialize, Deserializer, Serializer};

    use super::OwnedValue;

    pub fn serialize<S: Serializer>(values: &[OwnedValue], out: S) -> Result<S::Ok, S::Error> {
        out.collect_seq(values.iter().map(|value| &value.0))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<OwnedValue>, D::Error> {
        Ok(Vec::deserialize(from)?.into_iter().map(OwnedValue).collect())
    }
}
