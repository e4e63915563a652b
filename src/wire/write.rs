//! Writing NSON.
//!
//! A value is a tag byte and a body. Fixed-width numbers are big-endian.
//!
//! | Value | Body |
//! |---|---|
//! | array, map | size (4 bytes), count (4), then values, each after its name in a map |
//! | binary, string, timestamp, number | packed length, bytes |
//! | integer, long | packed |
//! | boolean, double | 1 byte, 8 bytes |
//! | JSON null, NULL, empty | none |
//!
//! A packed number from -119 to 120 is the byte `number + 127`. Past those, the first byte tells
//! the sign and how many bytes follow, and they hold the distance from that range.

use super::tag;
use crate::value::{Value, scratch};

/// Appends a packed number.
pub fn packed(number: i64, out: &mut Vec<u8>) {
    let (rest, unused_bits) = match number {
        -119..=120 => return out.push((number + 127) as u8),
        121.. => (number - 121, (number - 121).leading_zeros()),
        _ => (number + 119, (number + 119).leading_ones()),
    };
    let size = (8 - unused_bits as u8 / 8).max(1);
    out.push(if number > 0 { 0xf7 + size } else { 0x08 - size });
    out.extend_from_slice(&rest.to_be_bytes()[8 - usize::from(size)..]);
}

/// Appends a packed length and the bytes.
pub fn sized(bytes: &[u8], out: &mut Vec<u8>) {
    packed(bytes.len() as i64, out);
    out.extend_from_slice(bytes);
}

/// Appends `value`. A FLOAT becomes a double, an ENUM a string and a RECORD a map.
pub fn value(value: Value<'_>, out: &mut Vec<u8>) {
    let mut tagged = |tag: u8, bytes: &[u8]| {
        out.push(tag);
        sized(bytes, out);
    };
    match value {
        Value::String(text) | Value::Enum(_, text) => tagged(tag::STRING, text.as_bytes()),
        Value::Number(text) => tagged(tag::NUMBER, text.as_bytes()),
        Value::Binary(bytes) => tagged(tag::BINARY, bytes),
        // With a zone, the Python SDK would give its callers another kind of datetime.
        Value::Timestamp(time) => scratch::with_bytes(|text| {
            time.write(text);
            tagged(tag::TIMESTAMP, text.strip_suffix(b"Z").unwrap_or(text));
        }),
        Value::Empty => out.push(tag::EMPTY),
        Value::Null => out.push(tag::NULL),
        Value::JsonNull => out.push(tag::JSON_NULL),
        Value::Boolean(truth) => out.extend_from_slice(&[tag::BOOLEAN, truth.into()]),
        Value::Integer(number) => {
            out.push(tag::INTEGER);
            packed(number.into(), out);
        }
        Value::Long(number) => {
            out.push(tag::LONG);
            packed(number, out);
        }
        Value::Float(number) => self::value(Value::Double(number.into()), out),
        Value::Double(number) => {
            out.push(tag::DOUBLE);
            out.extend_from_slice(&number.to_be_bytes());
        }
        Value::Array(elements) => {
            let mut array = NsonContainer::array(out);
            elements.iter().for_each(|element| self::value(element, array.element()));
            array.end();
        }
        Value::Map(fields) | Value::Record(fields) => {
            let mut map = NsonContainer::map(out);
            fields.iter().for_each(|(name, field)| self::value(field, map.field(name)));
            map.end();
        }
    }
}

/// An array or a map that is being written.
#[must_use]
pub struct NsonContainer<'o> {
    out: &'o mut Vec<u8>,
    /// Where the size goes, with the count after it.
    header: usize,
    count: u32,
}

impl<'o> NsonContainer<'o> {
    /// Begins an array.
    pub fn array(out: &'o mut Vec<u8>) -> Self {
        NsonContainer::begin(tag::ARRAY, out)
    }

    /// Begins a map.
    pub fn map(out: &'o mut Vec<u8>) -> Self {
        NsonContainer::begin(tag::MAP, out)
    }

    fn begin(tag: u8, out: &'o mut Vec<u8>) -> Self {
        out.push(tag);
        let header = out.len();
        out.extend_from_slice(&[0; 8]);
        NsonContainer { out, header, count: 0 }
    }

    /// Where to write the next element of an array.
    pub fn element(&mut self) -> &mut Vec<u8> {
        self.count += 1;
        self.out
    }

    /// Where to write the value of the next field of a map.
    pub fn field(&mut self, name: &str) -> &mut Vec<u8> {
        sized(name.as_bytes(), self.out);
        self.element()
    }

    /// Fills in the size and the count.
    pub fn end(self) {
        let size = (self.out.len() - self.header - 4) as u32;
        self.out[self.header..][..4].copy_from_slice(&size.to_be_bytes());
        self.out[self.header + 4..][..4].copy_from_slice(&self.count.to_be_bytes());
    }
}
