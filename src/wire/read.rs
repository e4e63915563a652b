//! Reading untrusted NSON.
//!
//! Sizes and counts are checked against the bytes available before anything is allocated. A
//! container is skipped by its size, so only [`Nson::encode`] recurses, to a bounded depth.

use super::tag;
use crate::error::{Error, ErrorKind, Result};
use crate::limits;
use crate::value::timestamp::MAX_PRECISION;
use crate::value::{Arena, Encoder, Timestamp, Value, decimal};

/// The error for bytes that break the protocol. Its kind is [`ErrorKind::Corrupt`].
pub fn malformed(why: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Corrupt, format!("the message is malformed: {why}"))
}

/// Takes `size` bytes from the front of `bytes`.
pub fn take<'a>(size: usize, bytes: &mut &'a [u8]) -> Result<&'a [u8]> {
    bytes.split_off(..size).ok_or_else(|| malformed("it ends inside a value"))
}

/// Takes the bytes of a fixed-width number from the front of `bytes`.
pub fn fixed<const N: usize>(bytes: &mut &[u8]) -> Result<[u8; N]> {
    take(N, bytes).map(|taken| std::array::from_fn(|position| taken[position]))
}

/// Takes a packed number from the front of `bytes`. It need not be in its shortest form.
pub fn packed(bytes: &mut &[u8]) -> Result<i64> {
    let [first] = fixed(bytes)?;
    let (size, fill, offset) = match first {
        ..0x08 => (0x08 - first, -1, -119),
        0xf8.. => (first - 0xf7, 0, 121),
        _ => return Ok(i64::from(first) - 127),
    };
    let rest = take(size.into(), bytes)?;
    let rest = rest.iter().fold(fill, |number: i128, byte| number << 8 | i128::from(*byte));
    i64::try_from(rest + offset).map_err(|_| malformed("a number has more than 64 bits"))
}

/// Takes a packed length and so many bytes from the front of `bytes`. A length of -1 means none.
pub fn sized<'a>(bytes: &mut &'a [u8]) -> Result<Option<&'a [u8]>> {
    match packed(bytes)? {
        -1 => Ok(None),
        size => take(usize::try_from(size).unwrap_or(usize::MAX), bytes).map(Some),
    }
}

/// As [`sized`], for UTF-8.
pub fn text<'a>(bytes: &mut &'a [u8]) -> Result<Option<&'a str>> {
    sized(bytes)?.map(utf8).transpose()
}

pub(super) fn utf8(bytes: &[u8]) -> Result<&str> {
    str::from_utf8(bytes).map_err(|_| Error::invalid("a string is not valid UTF-8"))
}

/// One value. The insides of a container are read only when they are asked for.
#[derive(Clone, Copy, Debug)]
pub enum Nson<'a> {
    /// Anything but a container. The text of a NUMBER is as it was sent.
    Atom(Value<'a>),
    /// An array.
    Array(ContainerBody<'a>),
    /// A map.
    Map(ContainerBody<'a>),
}

/// What a value is read as. NSON's maps stand for both maps and records: one whose names are in
/// order becomes a MAP, and any other a RECORD, which keeps its order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MapReading {
    /// Input for a database, where an empty value is NULL.
    Input,
    /// A row of a result, which is a RECORD whatever its names.
    Result,
}

impl<'a> Nson<'a> {
    /// Takes one value from the front of `bytes`.
    pub fn take(bytes: &mut &'a [u8]) -> Result<Self> {
        let [tag] = fixed(bytes)?;
        Ok(Nson::Atom(match tag {
            tag::ARRAY => return ContainerBody::take(bytes).map(Nson::Array),
            tag::MAP => return ContainerBody::take(bytes).map(Nson::Map),
            tag::BINARY => sized(bytes)?.map_or(Value::Null, Value::Binary),
            tag::BOOLEAN => Value::Boolean(fixed(bytes)? != [0]),
            tag::DOUBLE => Value::Double(f64::from_be_bytes(fixed(bytes)?)),
            tag::INTEGER => Value::integral(packed(bytes)?),
            tag::LONG => Value::Long(packed(bytes)?),
            tag::STRING => text(bytes)?.map_or(Value::Null, Value::String),
            tag::TIMESTAMP => text(bytes)?.map_or(Ok(Value::Null), timestamp)?,
            tag::NUMBER => text(bytes)?.map_or(Value::Null, Value::Number),
            tag::JSON_NULL => Value::JsonNull,
            tag::NULL => Value::Null,
            tag::EMPTY => Value::Empty,
            _ => return Err(malformed(format_args!("no type has the tag {tag}"))),
        }))
    }

    /// The error for finding this value where `wanted` belongs.
    pub fn mismatch(self, wanted: &str) -> Error {
        let found = match self {
            Nson::Atom(value) => value.type_name(),
            Nson::Array(_) => "ARRAY",
            Nson::Map(_) => "MAP",
        };
        malformed(format_args!("it has {found} where {wanted} belongs"))
    }

    /// The elements of an array.
    pub fn elements(self) -> Result<impl Iterator<Item = Result<Nson<'a>>>> {
        let Nson::Array(ContainerBody { count, mut bytes }) = self else {
            return Err(self.mismatch("ARRAY"));
        };
        Ok((0..count).map(move |_| Nson::take(&mut bytes)))
    }

    /// The names and values of a map, as they were sent. A name may repeat.
    pub fn entries(self) -> Result<impl Iterator<Item = Result<(&'a str, Nson<'a>)>>> {
        let Nson::Map(ContainerBody { count, mut bytes }) = self else {
            return Err(self.mismatch("MAP"));
        };
        Ok((0..count).map(move |_| {
            let name = text(&mut bytes)?.ok_or_else(|| malformed("a field has no name"))?;
            Ok((name, Nson::take(&mut bytes)?))
        }))
    }

    /// Writes the whole value to `out`.
    pub fn encode(self, maps: MapReading, out: &mut Encoder) -> Result<()> {
        self.encode_at(0, maps, out)
    }

    fn encode_at(self, depth: usize, maps: MapReading, out: &mut Encoder) -> Result<()> {
        match self {
            Nson::Atom(Value::Empty) if maps == MapReading::Input => out.value(Value::Null),
            Nson::Atom(Value::Number(text)) => out.value(decimal::parse(text, &Arena::new())?),
            Nson::Atom(value) => out.value(value),
            _ if depth >= limits::NESTING => {
                let rule = format!("a value may be nested at most {depth} levels deep");
                return Err(Error::new(ErrorKind::Limit, rule));
            }
            Nson::Array(_) => {
                let mut array = out.begin_array();
                for element in self.elements()? {
                    element?.encode_at(depth + 1, maps, out.element(&mut array))?;
                }
                out.end(array);
            }
            Nson::Map(_) => {
                let is_record =
                    (maps == MapReading::Result && depth == 0) || !self.has_sorted_names()?;
                let mut map = if is_record { out.begin_record() } else { out.begin_map() };
                for entry in self.entries()? {
                    let (name, value) = entry?;
                    value.encode_at(depth + 1, maps, out.field(&mut map, name))?;
                }
                out.end(map);
            }
        }
        Ok(())
    }

    fn has_sorted_names(self) -> Result<bool> {
        Ok(self.entries()?.map_while(Result::ok).is_sorted_by_key(|(name, _)| name))
    }
}

/// The insides of an array or a map.
#[derive(Clone, Copy, Debug)]
pub struct ContainerBody<'a> {
    count: usize,
    bytes: &'a [u8],
}

impl<'a> ContainerBody<'a> {
    pub(super) const NONE: ContainerBody<'static> = ContainerBody { count: 0, bytes: &[] };

    fn take(bytes: &mut &'a [u8]) -> Result<Self> {
        let size = u32::from_be_bytes(fixed(bytes)?);
        let mut bytes = take(size as usize, bytes)?;
        let count = u32::from_be_bytes(fixed(&mut bytes)?) as usize;
        if count > bytes.len() {
            return Err(malformed("a container counts more values than it has bytes"));
        }
        Ok(ContainerBody { count, bytes })
    }
}

/// A timestamp has as many digits of a second as its text.
fn timestamp(text: &str) -> Result<Value<'static>> {
    let fraction = text.split_once('.').map_or("", |(_, fraction)| fraction);
    let digits = fraction.bytes().take_while(u8::is_ascii_digit).take(MAX_PRECISION.into()).count();
    Ok(Value::Timestamp(Timestamp::parse(text)?.with_precision(digits as u8)))
}
