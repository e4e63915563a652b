//! Values as plain text: what `CAST(value AS STRING)` gives.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::{Arena, Value, json, scratch};

/// Appends the text of `value`: its JSON, without the quotes and escapes of a value that JSON
/// writes as a string.
pub fn write(value: Value<'_>, out: &mut Vec<u8>) {
    match value {
        Value::String(text) | Value::Enum(_, text) => out.extend_from_slice(text.as_bytes()),
        Value::Timestamp(time) => time.write(out),
        Value::Binary(bytes) => out.extend_from_slice(STANDARD.encode(bytes).as_bytes()),
        _ => json::write(value, out),
    }
}

/// The text that [`write()`] appends.
#[inline]
pub fn of<'a>(value: Value<'a>, arena: &'a Arena) -> &'a str {
    match value {
        Value::String(text) | Value::Enum(_, text) | Value::Number(text) => text,
        _ => scratch::build_text(arena, |out| write(value, out)),
    }
}

/// Appends `character`, or its escape if it is a control character, which a terminal would obey.
pub fn push_escaped(character: char, out: &mut String) {
    match character {
        '\n' => out.push_str("\\n"),
        '\r' => out.push_str("\\r"),
        '\t' => out.push_str("\\t"),
        _ if character.is_control() => out.push_str(&format!("\\u{:04X}", u32::from(character))),
        _ => out.push(character),
    }
}

/// `text`, cut short if it is too long for a message.
pub fn excerpt(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.to_owned(),
    }
}

/// A value with its type, for a message: `the STRING "abc"`.
pub fn describe(value: Value<'_>) -> String {
    if value.is_nothing() {
        return value.type_name().to_owned();
    }
    format!("the {} {}", value.type_name(), excerpt(&value.to_string()))
}
