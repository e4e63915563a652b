//! JSON text to values and back.

use super::{Encoder, Value};
use crate::error::Result;

/// Reads `text`, which must be exactly one JSON value, into `out`.
pub fn read(_text: &[u8], _out: &mut Encoder) -> Result<()> {
    Ok(())
}

/// Appends `value` as compact JSON.
pub fn write(_value: Value<'_>, _out: &mut Vec<u8>) {}
