//! Values and their types.
//!
//! A [`Value`] is a cheap, borrowed view. Arrays, maps and records stay in their
//! [encoded form](encoding), the same bytes that lie on disk, so reading a row builds nothing.
//! What a query computes lives in an [`Arena`] that is reset between rows; [`OwnedValue`] keeps
//! a value for longer.

pub mod arithmetic;
mod arithmetic_mode;
pub mod cast;
pub mod compare;
mod convert;
pub mod decimal;
mod encoder;
pub mod encoding;
mod float;
pub mod json;
pub mod ordered;
mod owned;
pub mod scratch;
pub mod search;
mod sequence;
mod symbols;
pub mod text;
pub mod timestamp;
mod types;
pub mod utc_offset;

pub use arithmetic_mode::{Arithmetic, MathContext};
pub use convert::{from_value, to_value};
pub use encoder::{Encoder, OpenContainer};
pub use encoding::{Array, Fields};
pub use owned::OwnedValue;
pub(crate) use owned::{stored_list, stored_option};
pub use sequence::{Items, ItemsBuilder, Quantity, SequenceType};
pub use symbols::Symbols;
pub use timestamp::Timestamp;
pub use types::{Field, Type};

/// Holds what is computed from one row.
pub type Arena = bumpalo::Bump;

/// One item of the data model.
///
/// `==` compares representations. SQL's comparisons and sort order are in [`compare`].
#[derive(Clone, Copy, Debug, PartialEq)]
// The tag is wide because, with a one-byte tag, the next seven bytes are copied in overlapping
// moves that stall the CPU.
#[repr(u32)]
pub enum Value<'a> {
    /// No item at all, such as a missing JSON field. Never inside a container or a result row.
    Empty,
    /// SQL NULL: the value is unknown.
    Null,
    /// JSON's `null`, which is a value like any other.
    JsonNull,
    /// BOOLEAN.
    Boolean(bool),
    /// INTEGER.
    Integer(i32),
    /// LONG.
    Long(i64),
    /// FLOAT.
    Float(f32),
    /// DOUBLE.
    Double(f64),
    /// NUMBER, as the text that prints it: see [`decimal`].
    Number(&'a str),
    /// STRING.
    String(&'a str),
    /// BINARY, of fixed size or not.
    Binary(&'a [u8]),
    /// TIMESTAMP.
    Timestamp(Timestamp),
    /// A symbol of an ENUM: its position in the type, which orders it, and its name.
    Enum(u32, &'a str),
    /// ARRAY, typed or JSON.
    Array(Array<'a>),
    /// MAP or JSON object. Its fields are sorted by name, and case matters.
    Map(Fields<'a>),
    /// RECORD. Its fields are in declared order, and their names ignore case.
    Record(Fields<'a>),
}

impl<'a> Value<'a> {
    /// An INTEGER if `number` fits one, or else a LONG.
    pub fn integral(number: i64) -> Self {
        i32::try_from(number).map_or(Value::Long(number), Value::Integer)
    }

    /// The value of an INTEGER or a LONG.
    pub fn as_i64(self) -> Option<i64> {
        match self {
            Value::Integer(number) => Some(number.into()),
            Value::Long(number) => Some(number),
            _ => None,
        }
    }

    /// The nearest double to a number of any type.
    pub fn as_f64(self) -> Option<f64> {
        match self {
            Value::Integer(number) => Some(number.into()),
            Value::Long(number) => Some(number as f64),
            Value::Float(number) => Some(number.into()),
            Value::Double(number) => Some(number),
            Value::Number(text) => text.parse().ok(),
            _ => None,
        }
    }

    /// The text of a STRING.
    pub fn as_str(self) -> Option<&'a str> {
        match self {
            Value::String(text) => Some(text),
            _ => None,
        }
    }

    /// The field `name` of a map or a record.
    #[inline]
    pub fn field(self, name: &str) -> Option<Value<'a>> {
        match self {
            Value::Map(fields) => fields.get(name),
            Value::Record(fields) => fields.get_ignoring_case(name),
            _ => None,
        }
    }

    /// Whether this is a number of any type.
    pub fn is_numeric(self) -> bool {
        use Value::{Double, Float, Integer, Long, Number};
        matches!(self, Integer(_) | Long(_) | Float(_) | Double(_) | Number(_))
    }

    /// Whether this is an array, a map or a record.
    pub fn is_container(self) -> bool {
        matches!(self, Value::Array(_) | Value::Map(_) | Value::Record(_))
    }

    /// Whether this is NULL, JSON null or empty.
    pub fn is_nothing(self) -> bool {
        matches!(self, Value::Empty | Value::Null | Value::JsonNull)
    }

    /// The name of the value's type, for messages.
    pub fn type_name(self) -> &'static str {
        match self {
            Value::Empty => "an empty result",
            Value::Null => "NULL",
            Value::JsonNull => "JSON null",
            Value::Boolean(_) => "BOOLEAN",
            Value::Integer(_) => "INTEGER",
            Value::Long(_) => "LONG",
            Value::Float(_) => "FLOAT",
            Value::Double(_) => "DOUBLE",
            Value::Number(_) => "NUMBER",
            Value::String(_) => "STRING",
            Value::Binary(_) => "BINARY",
            Value::Timestamp(_) => "TIMESTAMP",
            Value::Enum(..) => "ENUM",
            Value::Array(_) => "ARRAY",
            Value::Map(_) => "MAP",
            Value::Record(_) => "RECORD",
        }
    }

    /// A copy that lives as long as `arena`.
    pub(crate) fn copy_to<'b>(self, arena: &'b Arena) -> Value<'b> {
        match self {
            Value::Empty => Value::Empty,
            Value::Null => Value::Null,
            Value::JsonNull => Value::JsonNull,
            Value::Boolean(truth) => Value::Boolean(truth),
            Value::Integer(number) => Value::Integer(number),
            Value::Long(number) => Value::Long(number),
            Value::Float(number) => Value::Float(number),
            Value::Double(number) => Value::Double(number),
            Value::Number(text) => Value::Number(arena.alloc_str(text)),
            Value::String(text) => Value::String(arena.alloc_str(text)),
            Value::Binary(bytes) => Value::Binary(arena.alloc_slice_copy(bytes)),
            Value::Timestamp(time) => Value::Timestamp(time),
            Value::Enum(position, symbol) => Value::Enum(position, arena.alloc_str(symbol)),
            Value::Array(array) => Value::Array(Array(arena.alloc_slice_copy(array.0))),
            Value::Map(fields) => Value::Map(Fields(arena.alloc_slice_copy(fields.0))),
            Value::Record(fields) => Value::Record(Fields(arena.alloc_slice_copy(fields.0))),
        }
    }
}

/// Prints the value as compact JSON.
impl std::fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut text = Vec::new();
        json::write(*self, &mut text);
        f.write_str(&String::from_utf8_lossy(&text))
    }
}
