//! Prints values as JSON, straight from their bytes.

use crate::value::{Value, float, text};

/// Appends `value` as compact JSON. NULL, JSON null and empty all print as `null`.
pub fn write(value: Value<'_>, out: &mut Vec<u8>) {
    match value {
        Value::String(text) | Value::Enum(_, text) => write_string(text, out),
        Value::Integer(number) => {
            out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes())
        }
        Value::Long(number) => out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes()),
        Value::Float(number) => float::write(number, out),
        Value::Double(number) => float::write(number, out),
        Value::Number(text) => out.extend_from_slice(text.as_bytes()),
        Value::Boolean(true) => out.extend_from_slice(b"true"),
        Value::Boolean(false) => out.extend_from_slice(b"false"),
        Value::Empty | Value::Null | Value::JsonNull => out.extend_from_slice(b"null"),
        Value::Binary(_) | Value::Timestamp(_) => {
            out.push(b'"');
            text::write(value, out);
            out.push(b'"');
        }
        Value::Array(array) => {
            out.push(b'[');
            write_separated(array.iter(), b",", out, write);
            out.push(b']');
        }
        Value::Map(fields) | Value::Record(fields) => {
            out.push(b'{');
            write_separated(fields.iter_bytes(), b",", out, |(name, value), out| {
                write_quoted(name, out);
                out.push(b':');
                write(value, out);
            });
            out.push(b'}');
        }
    }
}

/// Appends `value` in the layout of Oracle's shell: a line for each field, none for an element.
pub fn write_pretty(value: Value<'_>, out: &mut Vec<u8>) {
    write_indented(value, 0, out);
}

fn write_indented(value: Value<'_>, indent: usize, out: &mut Vec<u8>) {
    let start_line = |indent: usize, out: &mut Vec<u8>| {
        out.push(b'\n');
        out.resize(out.len() + indent, b' ');
    };
    match value {
        Value::Array(array) => {
            out.push(b'[');
            write_separated(array.iter(), b", ", out, |element, out| {
                write_indented(element, indent, out)
            });
            out.push(b']');
        }
        Value::Map(fields) | Value::Record(fields) if !fields.is_empty() => {
            out.push(b'{');
            write_separated(fields.iter_bytes(), b",", out, |(name, value), out| {
                start_line(indent + 2, out);
                write_quoted(name, out);
                out.extend_from_slice(b" : ");
                write_indented(value, indent + 2, out);
            });
            start_line(indent, out);
            out.push(b'}');
        }
        _ => write(value, out),
    }
}

/// Appends a compact JSON object. `write_value` appends the value of each field.
#[inline]
pub fn write_object<T>(
    fields: impl Iterator<Item = (impl AsRef<str>, T)>,
    out: &mut Vec<u8>,
    write_value: impl Fn(T, &mut Vec<u8>),
) {
    out.push(b'{');
    write_separated(fields, b",", out, |(name, value), out| {
        write_string(name.as_ref(), out);
        out.push(b':');
        write_value(value, out);
    });
    out.push(b'}');
}

/// Appends `parts` with `separator` between them.
#[inline]
pub fn write_separated<T>(
    parts: impl Iterator<Item = T>,
    separator: &[u8],
    out: &mut Vec<u8>,
    mut write_part: impl FnMut(T, &mut Vec<u8>),
) {
    for (position, part) in parts.enumerate() {
        if position > 0 {
            out.extend_from_slice(separator);
        }
        write_part(part, out);
    }
}

/// Appends `text` as a JSON string. Every control character is escaped, so that none reaches a
/// terminal.
#[inline]
pub fn write_string(text: &str, out: &mut Vec<u8>) {
    write_quoted(text.as_bytes(), out);
}

/// The first byte of U+0080 to U+00BF, among which are the C1 controls.
const C1_LEAD: u8 = 0xc2;

/// For each byte, whether it may start something to escape.
static SUSPECT: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0;
    while byte < table.len() {
        table[byte] = matches!(byte as u8, ..0x20 | b'"' | b'\\' | 0x7f | C1_LEAD);
        byte += 1;
    }
    table
};

#[inline]
fn write_quoted(text: &[u8], out: &mut Vec<u8>) {
    out.reserve(text.len() + 2);
    out.push(b'"');
    if text.iter().fold(false, |found, byte| found | SUSPECT[usize::from(*byte)]) {
        write_escaped(text, out);
    } else {
        out.extend_from_slice(text);
    }
    out.push(b'"');
}

fn write_escaped(mut text: &[u8], out: &mut Vec<u8>) {
    while let Some(&byte) = text.split_off_first() {
        match (byte, text.first()) {
            (b'"' | b'\\', _) => out.extend_from_slice(&[b'\\', byte]),
            (b'\n', _) => out.extend_from_slice(b"\\n"),
            (b'\r', _) => out.extend_from_slice(b"\\r"),
            (b'\t', _) => out.extend_from_slice(b"\\t"),
            (0x08, _) => out.extend_from_slice(b"\\b"),
            (0x0c, _) => out.extend_from_slice(b"\\f"),
            (..0x20 | 0x7f, _) => write_code(byte, out),
            (C1_LEAD, Some(&code @ 0x80..0xa0)) => {
                write_code(code, out);
                text = &text[1..];
            }
            _ => out.push(byte),
        }
    }
}

fn write_code(code: u8, out: &mut Vec<u8>) {
    let digit = |nibble: u8| b"0123456789ABCDEF"[usize::from(nibble)];
    out.extend_from_slice(&[b'\\', b'u', b'0', b'0', digit(code >> 4), digit(code & 0xf)]);
}
