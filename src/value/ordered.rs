//! Bytes that sort as values do.
//!
//! Primary keys, index entries, ORDER BY, GROUP BY and DISTINCT all compare these bytes and
//! nothing else. Equal values have equal bytes whatever their type, so 1, 1.0 and 1N are one key.
//! No encoding is a prefix of another, so keys are simply joined, and inverting the bytes of one
//! reverses its order.
//!
//! | First byte | Value | Then |
//! |---|---|---|
//! | `0x75` to `0x7f` | below zero | the bytes of its magnitude, all inverted, the first too |
//! | `0x80` + n | below 2^63 | twice the whole part, plus 1 if a fraction follows, in n bytes |
//! | `0x89` | larger | count of whole digits (4), digits |
//! | `0x8a`, `0x8b` | Infinity, NaN | |
//! | `0x90` | TIMESTAMP | seconds + 2^39 (5), nanoseconds (4) |
//! | `0x91` | STRING | UTF-8 with 0 as `01 01` and 1 as `01 02`, then 0 |
//! | `0x92` | ENUM | its position, as a number |
//! | `0x93`, `0x94` | false, true | |
//! | `0x95` | BINARY | as a STRING |
//! | `0x96`, `0x97`, `0x98` | RECORD, MAP, ARRAY | names as STRINGs and values, then 0 |
//! | `0xa0`, `0xa1`, `0xa2` | empty, JSON null, NULL | |
//!
//! Fixed-width numbers are big-endian. A fraction is 255 minus its count of leading zeros (or 0
//! and the inverted count in 4 bytes), then digits. Digits go two to a byte, plus 1, and end in 0.
//! A float has the digits that print it as a double.

mod number;
#[cfg(test)]
mod tests;

use std::ops::RangeInclusive;

use super::{Arena, Timestamp, Type, Value};

const NUMBERS: RangeInclusive<u8> = 0x75..=0x8b;
const TIMESTAMP: u8 = 0x90;
const STRING: u8 = 0x91;
const ENUM: u8 = 0x92;
const FALSE: u8 = 0x93;
const TRUE: u8 = 0x94;
const BINARY: u8 = 0x95;
const RECORD: u8 = 0x96;
const MAP: u8 = 0x97;
const ARRAY: u8 = 0x98;
const EMPTY: u8 = 0xa0;
const JSON_NULL: u8 = 0xa1;
const NULL: u8 = 0xa2;

const END: u8 = 0;
const ESCAPE: u8 = 1;
const SECONDS_BIAS: i64 = 1 << 39;

/// Sorts after every value: a key followed by this bounds all the keys that extend it.
pub const AFTER_ALL: u8 = 0xff;

/// How one expression of an ORDER BY sorts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Direction {
    /// Largest first.
    pub descending: bool,
    /// Whether NULL, JSON null and empty come before all other values.
    pub nulls_first: bool,
}

impl Direction {
    /// Whether this is the order of the plain encoding, read forwards or backwards.
    pub fn is_natural(self) -> bool {
        self.descending == self.nulls_first
    }

    /// Appends bytes that sort `value` in this direction.
    #[inline]
    pub fn write(self, value: Value<'_>, out: &mut Vec<u8>) {
        if !self.is_natural() && value.is_nothing() {
            out.push(if self.nulls_first { END } else { AFTER_ALL });
        }
        let start = out.len();
        write(value, out);
        if self.descending {
            invert(&mut out[start..]);
        }
    }
}

fn invert(bytes: &mut [u8]) {
    bytes.iter_mut().for_each(|byte| *byte = !*byte);
}

/// Appends the encoding of `value`.
#[inline]
pub fn write(value: Value<'_>, out: &mut Vec<u8>) {
    match value {
        Value::Integer(whole) => number::write_whole(whole.into(), out),
        Value::Long(whole) => number::write_whole(whole, out),
        Value::String(text) => write_escaped(STRING, text.as_bytes(), out),
        _ => write_uncommon(value, out),
    }
}

fn write_uncommon(value: Value<'_>, out: &mut Vec<u8>) {
    match value {
        Value::Integer(_) | Value::Long(_) | Value::String(_) => write(value, out),
        Value::Float(float) => number::write_float(float.into(), out),
        Value::Double(float) => number::write_float(float, out),
        Value::Number(text) => number::write_decimal(text, out),
        Value::Timestamp(time) => {
            out.push(TIMESTAMP);
            out.extend_from_slice(&time.seconds.wrapping_add(SECONDS_BIAS).to_be_bytes()[3..]);
            out.extend_from_slice(&time.nanos.to_be_bytes());
        }
        Value::Enum(position, _) => {
            out.push(ENUM);
            number::write_whole(position.into(), out);
        }
        Value::Boolean(truth) => out.push(if truth { TRUE } else { FALSE }),
        Value::Binary(bytes) => write_escaped(BINARY, bytes, out),
        Value::Record(fields) | Value::Map(fields) => {
            out.push(if matches!(value, Value::Map(_)) { MAP } else { RECORD });
            for (name, value) in fields.iter_bytes() {
                write_escaped(STRING, name, out);
                write(value, out);
            }
            out.push(END);
        }
        Value::Array(array) => {
            out.push(ARRAY);
            array.iter().for_each(|element| write(element, out));
            out.push(END);
        }
        Value::Empty => out.push(EMPTY),
        Value::JsonNull => out.push(JSON_NULL),
        Value::Null => out.push(NULL),
    }
}

#[inline]
fn write_escaped(tag: u8, bytes: &[u8], out: &mut Vec<u8>) {
    out.push(tag);
    if bytes.iter().fold(u8::MAX, |least, byte| least.min(*byte)) > ESCAPE {
        out.extend_from_slice(bytes);
    } else {
        for &byte in bytes {
            match byte {
                END | ESCAPE => out.extend_from_slice(&[ESCAPE, byte + 1]),
                _ => out.push(byte),
            }
        }
    }
    out.push(END);
}

/// The range of first bytes of the values that are comparable with the atomic `value`.
pub fn comparable_tags(value: Value<'_>) -> RangeInclusive<u8> {
    match value {
        Value::String(_) => STRING..=STRING,
        Value::Timestamp(_) => TIMESTAMP..=TIMESTAMP,
        Value::Enum(..) => ENUM..=ENUM,
        Value::Boolean(_) => FALSE..=TRUE,
        Value::Binary(_) => BINARY..=BINARY,
        _ if value.is_nothing() => EMPTY..=NULL,
        _ => NUMBERS,
    }
}

/// The encodings of the first `count` values of `key`.
#[inline]
pub fn prefix(key: &[u8], count: usize) -> Option<&[u8]> {
    let mut rest = key;
    for _ in 0..count {
        split(&mut rest)?;
    }
    Some(&key[..key.len() - rest.len()])
}

/// Takes the encoding of one atomic value from the front of `bytes`.
#[inline]
pub fn split<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let size = match *bytes.first()? {
        tag if NUMBERS.contains(&tag) => number::size(bytes)?,
        STRING | BINARY => 1 + memchr::memchr(END, bytes)?,
        TIMESTAMP => 10,
        ENUM => 1 + number::size(&bytes[1..])?,
        _ => 1,
    };
    bytes.split_off(..size)
}

/// The atomic value of type `ty` that [`split`] took.
#[inline]
pub fn decode<'a>(bytes: &'a [u8], ty: &'a Type, arena: &'a Arena) -> Option<Value<'a>> {
    let (&tag, body) = bytes.split_first()?;
    Some(match (tag, ty) {
        (_, Type::Integer) if NUMBERS.contains(&tag) => {
            Value::Integer(number::read_whole(bytes)? as i32)
        }
        (_, Type::Long) if NUMBERS.contains(&tag) => Value::Long(number::read_whole(bytes)?),
        _ if NUMBERS.contains(&tag) => number::read_fractional(bytes, ty, arena)?,
        (STRING, _) => Value::String(str::from_utf8(unescape(body, arena)?).ok()?),
        (BINARY, _) => Value::Binary(unescape(body, arena)?),
        (TIMESTAMP, Type::Timestamp(precision)) => {
            let (seconds, nanos) = body.split_at_checked(5)?;
            let seconds = seconds.iter().fold(0, |sum, byte| sum << 8 | i64::from(*byte));
            Value::Timestamp(Timestamp {
                seconds: seconds - SECONDS_BIAS,
                nanos: u32::from_be_bytes(nanos.try_into().ok()?),
                precision: *precision,
            })
        }
        (ENUM, Type::Enum(symbols)) => {
            let position = u32::try_from(number::read_whole(body)?).ok()?;
            Value::Enum(position, symbols.get(position as usize)?)
        }
        (FALSE | TRUE, _) => Value::Boolean(tag == TRUE),
        (EMPTY, _) => Value::Empty,
        (JSON_NULL, _) => Value::JsonNull,
        (NULL, _) => Value::Null,
        _ => return None,
    })
}

fn unescape<'a>(body: &'a [u8], arena: &'a Arena) -> Option<&'a [u8]> {
    let (_end, body) = body.split_last()?;
    if !body.contains(&ESCAPE) {
        return Some(body);
    }
    let mut bytes = body.iter();
    let mut plain = bumpalo::collections::Vec::with_capacity_in(body.len(), arena);
    while let Some(&byte) = bytes.next() {
        plain.push(if byte == ESCAPE { bytes.next()?.wrapping_sub(1) } else { byte });
    }
    Some(plain.into_bump_slice())
}
