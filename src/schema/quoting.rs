//! Writing users' text into SQL so that it stays text.

use std::borrow::Cow;

use crate::syntax::{self, quote};
use crate::value::Value;
use crate::value::text::push_escaped;

/// Whether `name` is a letter followed by letters, digits and underscores.
pub fn is_identifier(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphabetic())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

/// `name` as a step of a path: bare if it can be, or else quoted.
pub fn field_name(name: &str) -> Cow<'_, str> {
    // The grammar alone knows which words are reserved.
    let is_bare = is_identifier(name) && syntax::parse(&format!("DROP REGION {name}")).is_ok();
    if is_bare { name.into() } else { quote(name).into() }
}

/// `text` on one line, with its control characters written as escapes.
pub fn printable(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    text.chars().for_each(|character| push_escaped(character, &mut out));
    out
}

/// An atomic value as a constant. Binary values, timestamps and symbols become strings.
pub fn constant(value: Value<'_>) -> String {
    match value {
        Value::String(text) => quote(text),
        _ => value.to_string(),
    }
}
