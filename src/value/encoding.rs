//! The bytes of a value, in memory and on disk.
//!
//! A value is a tag byte and a body whose size follows from the tag or from a varint after it, so
//! a path step skips what it does not need without decoding it. Varints are LEB128; other numbers
//! are little-endian.
//!
//! | Tag | Value | Body |
//! |---|---|---|
//! | 0 to 4 | NULL, JSON null, empty, false, true | none |
//! | 5, 6 | FLOAT, DOUBLE | IEEE 754, 4 or 8 bytes |
//! | 7 | TIMESTAMP | seconds (8), nanoseconds (4), precision (1) |
//! | 8, 9, 10 | NUMBER, BINARY, STRING | size, bytes |
//! | 11 | ENUM | size, position, symbol |
//! | 12 | ARRAY | size, count, values |
//! | 13, 14 | MAP, RECORD | size, count, then a name's size, the name and a value for each field |
//! | 16 + n, 32 + n | INTEGER, LONG | zigzag, in n bytes |
//! | 128 + n | STRING | n bytes |
//!
//! Reading never fails: malformed bytes read as NULL or end a container early. [`is_well_formed`]
//! tells the difference.

use super::{Timestamp, Value};
use crate::limits;

const NULL: u8 = 0;
const JSON_NULL: u8 = 1;
const EMPTY: u8 = 2;
const FALSE: u8 = 3;
const TRUE: u8 = 4;
const FLOAT: u8 = 5;
const DOUBLE: u8 = 6;
const TIMESTAMP: u8 = 7;
const NUMBER: u8 = 8;
const BINARY: u8 = 9;
const STRING: u8 = 10;
const ENUM: u8 = 11;
pub(super) const ARRAY: u8 = 12;
pub(super) const MAP: u8 = 13;
pub(super) const RECORD: u8 = 14;
const INTEGER: u8 = 16;
const LAST_INTEGER: u8 = INTEGER + 4;
const LONG: u8 = 32;
const LAST_LONG: u8 = LONG + 8;
const SHORT_STRING: u8 = 128;

/// Appends `number` as a varint.
#[inline]
pub fn write_varint(mut number: u64, out: &mut Vec<u8>) {
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}

/// Takes a varint from the front of `bytes`.
#[inline(always)]
pub fn read_varint(bytes: &mut &[u8]) -> Option<u64> {
    match *bytes.split_off_first()? {
        byte @ ..0x80 => Some(byte.into()),
        byte => read_long_varint(byte, bytes),
    }
}

#[inline]
fn read_long_varint(first: u8, bytes: &mut &[u8]) -> Option<u64> {
    let mut number = u64::from(first & 0x7f);
    for shift in (7..64).step_by(7) {
        let byte = *bytes.split_off_first()?;
        number |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(number);
        }
    }
    None
}

/// Appends the size of `bytes`, then the bytes.
#[inline]
pub fn write_sized(bytes: &[u8], out: &mut Vec<u8>) {
    write_varint(bytes.len() as u64, out);
    out.extend_from_slice(bytes);
}

/// Takes what [`write_sized`] wrote from the front of `bytes`.
#[inline(always)]
pub fn read_sized<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let size = usize::try_from(read_varint(bytes)?).ok()?;
    bytes.split_off(..size)
}

/// Appends the encoding of `value`.
#[inline(always)]
pub fn write(value: Value<'_>, out: &mut Vec<u8>) {
    let mut tagged = |tag: u8, body: &[u8]| {
        out.push(tag);
        write_sized(body, out);
    };
    match value {
        Value::Number(text) => tagged(NUMBER, text.as_bytes()),
        Value::Binary(bytes) => tagged(BINARY, bytes),
        Value::Array(array) => tagged(ARRAY, array.0),
        Value::Map(fields) => tagged(MAP, fields.0),
        Value::Record(fields) => tagged(RECORD, fields.0),
        Value::String(text) if text.len() >= 128 => tagged(STRING, text.as_bytes()),
        Value::String(text) => {
            out.push(SHORT_STRING + text.len() as u8);
            out.extend_from_slice(text.as_bytes());
        }
        Value::Null => out.push(NULL),
        Value::JsonNull => out.push(JSON_NULL),
        Value::Empty => out.push(EMPTY),
        Value::Boolean(truth) => out.push(if truth { TRUE } else { FALSE }),
        Value::Integer(number) => write_zigzag(INTEGER, number.into(), out),
        Value::Long(number) => write_zigzag(LONG, number, out),
        Value::Float(number) => {
            out.push(FLOAT);
            out.extend_from_slice(&number.to_le_bytes());
        }
        Value::Double(number) => {
            out.push(DOUBLE);
            out.extend_from_slice(&number.to_le_bytes());
        }
        Value::Timestamp(time) => {
            out.push(TIMESTAMP);
            out.extend_from_slice(&time.seconds.to_le_bytes());
            out.extend_from_slice(&time.nanos.to_le_bytes());
            out.push(time.precision);
        }
        Value::Enum(position, symbol) => {
            let position_size = (position | 1).ilog2() as usize / 7 + 1;
            out.push(ENUM);
            write_varint((position_size + symbol.len()) as u64, out);
            write_varint(position.into(), out);
            out.extend_from_slice(symbol.as_bytes());
        }
    }
}

#[inline]
fn write_zigzag(first_tag: u8, number: i64, out: &mut Vec<u8>) {
    let zigzag = ((number << 1) ^ (number >> 63)) as u64;
    let unused = zigzag.leading_zeros() as usize / 8;
    out.push(first_tag + 8 - unused as u8);
    // A copy of fixed size and a cut are faster than a copy of variable size.
    out.extend_from_slice(&zigzag.to_le_bytes());
    out.truncate(out.len() - unused);
}

/// The number in `body`, which `from_body` starts with.
#[inline(always)]
fn unzigzag(body: &[u8], from_body: &[u8]) -> i64 {
    // Sizes vary from row to row, so a load and a mask beat a loop.
    let zigzag = match from_body.first_chunk() {
        Some(word) => u64::from_le_bytes(*word) & !u64::MAX.unbounded_shl(8 * body.len() as u32),
        None => body.iter().rev().fold(0, |number, byte| number << 8 | u64::from(*byte)),
    };
    (zigzag >> 1) as i64 ^ -((zigzag & 1) as i64)
}

/// In [`BODY_SIZES`], stands for a size that follows the tag.
const SIZED: u8 = u8::MAX;

/// The size of a body, by its tag.
static BODY_SIZES: [u8; 256] = {
    let mut sizes = [0; 256];
    let mut tag = 0;
    while tag < sizes.len() {
        sizes[tag] = match tag as u8 {
            tag @ SHORT_STRING.. => tag - SHORT_STRING,
            tag @ INTEGER.. => tag & 0x0f,
            NUMBER.. => SIZED,
            TIMESTAMP => 13,
            DOUBLE => 8,
            FLOAT => 4,
            _ => 0,
        };
        tag += 1;
    }
    sizes
};

/// Takes one value's tag and body from the front of `bytes`.
#[inline(always)]
fn split<'a>(bytes: &mut &'a [u8]) -> Option<(u8, &'a [u8])> {
    let tag = *bytes.split_off_first()?;
    match BODY_SIZES[usize::from(tag)] {
        SIZED => Some((tag, read_sized(bytes)?)),
        size => Some((tag, bytes.split_off(..usize::from(size))?)),
    }
}

/// Takes one value from the front of `bytes`.
#[inline(always)]
pub fn read<'a>(bytes: &mut &'a [u8]) -> Option<Value<'a>> {
    let from_body = bytes.get(1..)?;
    let (tag, body) = split(bytes)?;
    // The common kinds are inlined, which lets the caller keep them in registers.
    Some(match tag {
        INTEGER..=LAST_INTEGER => Value::Integer(unzigzag(body, from_body) as i32),
        SHORT_STRING.. | STRING => Value::String(str::from_utf8(body).ok()?),
        LONG..=LAST_LONG => Value::Long(unzigzag(body, from_body)),
        MAP => Value::Map(Fields(body)),
        ARRAY => Value::Array(Array(body)),
        _ => return read_uncommon(tag, body),
    })
}

fn read_uncommon(tag: u8, mut body: &[u8]) -> Option<Value<'_>> {
    Some(match tag {
        RECORD => Value::Record(Fields(body)),
        NULL => Value::Null,
        JSON_NULL => Value::JsonNull,
        EMPTY => Value::Empty,
        FALSE | TRUE => Value::Boolean(tag == TRUE),
        FLOAT => Value::Float(f32::from_le_bytes(body.try_into().ok()?)),
        DOUBLE => Value::Double(f64::from_le_bytes(body.try_into().ok()?)),
        NUMBER => Value::Number(str::from_utf8(body).ok()?),
        BINARY => Value::Binary(body),
        TIMESTAMP => {
            let (seconds, rest) = body.split_first_chunk()?;
            let (nanos, rest) = rest.split_first_chunk()?;
            Value::Timestamp(Timestamp {
                seconds: i64::from_le_bytes(*seconds),
                nanos: u32::from_le_bytes(*nanos),
                precision: *rest.first()?,
            })
        }
        ENUM => {
            let position = u32::try_from(read_varint(&mut body)?).ok()?;
            Value::Enum(position, str::from_utf8(body).ok()?)
        }
        _ => return None,
    })
}

/// The encoding of the value that `bytes` starts with.
#[inline]
pub fn first_encoded(bytes: &[u8]) -> Option<&[u8]> {
    let mut rest = bytes;
    split(&mut rest).map(|_| &bytes[..bytes.len() - rest.len()])
}

/// The value that `bytes` starts with.
#[inline]
pub fn decode(mut bytes: &[u8]) -> Value<'_> {
    read(&mut bytes).unwrap_or(Value::Null)
}

/// Whether `value` is nested no deeper than the limit, and every part of it can be read.
pub fn is_well_formed(value: Value<'_>) -> bool {
    fn all_fit<'a>(parts: impl Iterator<Item = Value<'a>>, count: usize, levels: usize) -> bool {
        levels > 0 && parts.take_while(|part| fits(*part, levels - 1)).count() == count
    }
    fn fits(value: Value<'_>, levels: usize) -> bool {
        match value {
            Value::Array(array) => all_fit(array.iter(), array.len(), levels),
            Value::Map(fields) | Value::Record(fields) => {
                all_fit(fields.values(), fields.len(), levels)
            }
            _ => true,
        }
    }
    fits(value, limits::NESTING)
}

/// Whether `value` is nested deeper than `levels`.
#[inline]
pub fn is_deeper(value: Value<'_>, levels: usize) -> bool {
    let is_too_deep = |part| is_deeper(part, levels - 1);
    // Each level takes three bytes or more, so a small value needs no look inside.
    match value {
        Value::Array(array) if array.0.len() > 3 * levels => {
            levels == 0 || array.iter().any(is_too_deep)
        }
        Value::Map(fields) | Value::Record(fields) if fields.0.len() > 3 * levels => {
            levels == 0 || fields.values().any(is_too_deep)
        }
        _ => false,
    }
}

/// Splits a container's body into its count and its contents.
#[inline]
fn counted(mut body: &[u8]) -> (usize, &[u8]) {
    let count = read_varint(&mut body).unwrap_or(0) as usize;
    (count.min(body.len()), body)
}

/// The elements of an array, still encoded.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Array<'a>(pub(crate) &'a [u8]);

impl<'a> Array<'a> {
    /// The number of elements.
    pub fn len(self) -> usize {
        counted(self.0).0
    }

    /// Whether there are no elements.
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// The elements in order.
    #[inline]
    pub fn iter(self) -> impl Iterator<Item = Value<'a>> + Clone {
        self.iter_from(0)
    }

    /// The elements from `position` on. Earlier ones are skipped without being decoded.
    #[inline]
    pub fn iter_from(self, position: usize) -> impl Iterator<Item = Value<'a>> + Clone {
        let mut rest = counted(self.0).1;
        let _ = (0..position).try_for_each(|_| split(&mut rest).map(drop));
        std::iter::from_fn(move || read(&mut rest))
    }
}

/// The fields of a map or a record, still encoded.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fields<'a>(pub(crate) &'a [u8]);

impl<'a> Fields<'a> {
    /// No fields.
    pub const NONE: Fields<'static> = Fields(&[0]);

    /// The number of fields.
    pub fn len(self) -> usize {
        counted(self.0).0
    }

    /// Whether there are no fields.
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// The names and values in order.
    #[inline]
    pub fn iter(self) -> impl Iterator<Item = (&'a str, Value<'a>)> + Clone {
        self.iter_bytes().map_while(|(name, value)| Some((str::from_utf8(name).ok()?, value)))
    }

    /// As [`iter`](Self::iter), for callers that have no need to check that names are UTF-8.
    #[inline]
    pub fn iter_bytes(self) -> impl Iterator<Item = (&'a [u8], Value<'a>)> + Clone {
        let mut rest = counted(self.0).1;
        std::iter::from_fn(move || Some((read_sized(&mut rest)?, read(&mut rest)?)))
    }

    /// The values in order.
    pub fn values(self) -> impl Iterator<Item = Value<'a>> + Clone {
        self.iter_bytes().map(|(_, value)| value)
    }

    /// The value of the field with exactly this name.
    #[inline]
    pub fn get(self, name: &str) -> Option<Value<'a>> {
        // Names of one length mostly differ at once, where a loop beats a call to memcmp.
        self.find(|other| {
            other.len() == name.len() && other.iter().zip(name.bytes()).all(|(a, b)| *a == b)
        })
    }

    /// The value of the field with this name in any letter case.
    #[inline]
    pub fn get_ignoring_case(self, name: &str) -> Option<Value<'a>> {
        self.find(|other| other.eq_ignore_ascii_case(name.as_bytes()))
    }

    #[inline]
    fn find(self, is_wanted: impl Fn(&[u8]) -> bool) -> Option<Value<'a>> {
        let mut rest = counted(self.0).1;
        while !is_wanted(read_sized(&mut rest)?) {
            split(&mut rest)?;
        }
        read(&mut rest)
    }
}
