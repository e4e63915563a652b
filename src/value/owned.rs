//! A value that owns its bytes.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Encoder, Value, encoding, json};
use crate::error::Result;

/// A [`Value`] that borrows from nothing.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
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
