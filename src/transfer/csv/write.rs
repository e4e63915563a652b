//! Values as CSV cells. Text is always quoted, and NULL is an empty cell.

use super::guard;
use crate::value::{Value, scratch, text};

/// Appends the cell for `value`. If `is_guarded`, a spreadsheet will not take it for a formula.
pub fn write_cell(value: Value<'_>, is_guarded: bool, out: &mut Vec<u8>) {
    match value {
        Value::Empty | Value::Null => {}
        Value::String(text) | Value::Enum(_, text) => {
            quote(text.as_bytes(), is_guarded && guard::is_needed(text), out);
        }
        Value::Binary([]) => quote(b"", false, out),
        _ if value.is_container() => write_json_cell(|json| text::write(value, json), out),
        _ => {
            let start = out.len();
            text::write(value, out);
            // Base64 may start with a plus, and a year with a minus.
            if is_guarded && !value.is_numeric() && matches!(out.get(start), Some(b'+' | b'-')) {
                out.insert(start, guard::MARK as u8);
            }
        }
    }
}

/// Appends the cell for the JSON text that `write` makes.
pub fn write_json_cell(write: impl FnOnce(&mut Vec<u8>), out: &mut Vec<u8>) {
    scratch::with_bytes(|json| {
        write(json);
        quote(json, false, out);
    });
}

fn quote(text: &[u8], needs_guard: bool, out: &mut Vec<u8>) {
    out.push(b'"');
    out.extend(needs_guard.then_some(guard::MARK as u8));
    let mut copied = 0;
    for quote in memchr::memchr_iter(b'"', text) {
        // The quote ends this piece and starts the next, which doubles it.
        out.extend_from_slice(&text[copied..=quote]);
        copied = quote;
    }
    out.extend_from_slice(&text[copied..]);
    out.push(b'"');
}
