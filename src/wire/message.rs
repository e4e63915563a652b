//! How the fields of a message become NSON and back.

use super::read::{self, MapReading, Nson};
use super::write::{self, NsonContainer};
use crate::error::{Error, ErrorKind, Result};
use crate::limits;
use crate::value::{Encoder, OwnedValue, Value};

/// A message, or a field of one.
pub trait Wire: Sized {
    /// Appends it as one NSON value.
    fn write(&self, out: &mut Vec<u8>);

    /// Reads it from one NSON value.
    fn read(nson: Nson<'_>) -> Result<Self>;

    /// Whether a message leaves the field out.
    fn is_absent(&self) -> bool {
        false
    }
}

/// Defines messages: structs whose fields travel under short names, in the order given. A reader
/// skips names that it does not know, and leaves a missing field at its default.
macro_rules! messages {
    ($($(#[$doc:meta])* $name:ident {
        $($(#[$field_doc:meta])* $key:literal $field:ident: $ty:ty,)*
    })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, Default, PartialEq)]
        pub struct $name {
            $($(#[$field_doc])* pub $field: $ty,)*
        }

        impl $crate::wire::Wire for $name {
            fn write(&self, out: &mut Vec<u8>) {
                let mut map = $crate::wire::write::NsonContainer::map(out);
                $(if !$crate::wire::Wire::is_absent(&self.$field) {
                    $crate::wire::Wire::write(&self.$field, map.field($key));
                })*
                map.end();
            }

            fn read(nson: $crate::wire::read::Nson<'_>) -> $crate::error::Result<Self> {
                let mut message = Self::default();
                for entry in nson.entries()? {
                    match entry? {
                        $(($key, value) => message.$field = $crate::wire::Wire::read(value)?,)*
                        _ => {}
                    }
                }
                Ok(message)
            }
        }
    )*};
}
pub(super) use messages;

/// A binary field.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Bytes(pub Vec<u8>);

/// A row of a result: a record, whose fields keep their order. See [`MapReading::Result`].
#[derive(Clone, Debug, PartialEq)]
pub struct WireRow(pub OwnedValue);

/// Implements [`Wire`] for a type that is one atom.
macro_rules! atom {
    ($ty:ty, $wanted:literal, $write:expr, $($found:pat => $read:expr),+) => {
        impl Wire for $ty {
            fn write(&self, out: &mut Vec<u8>) {
                let as_value: fn(&Self) -> Value<'_> = $write;
                write::value(as_value(self), out);
            }

            fn read(nson: Nson<'_>) -> Result<Self> {
                match nson {
                    $(Nson::Atom($found) => Ok($read),)+
                    _ => Err(nson.mismatch($wanted)),
                }
            }
        }
    };
}

atom!(bool, "BOOLEAN", |it| Value::Boolean(*it), Value::Boolean(truth) => truth);
atom!(i32, "INTEGER", |it| Value::Integer(*it), Value::Integer(number) => number);
atom!(i64, "LONG", |it| Value::Long(*it),
    Value::Long(number) => number, Value::Integer(number) => number.into());
atom!(String, "STRING", |it| Value::String(it), Value::String(text) => text.to_owned());
// The SDKs disagree on whether the statement of a system request is binary or a string.
atom!(Bytes, "BINARY", |it| Value::Binary(&it.0),
    Value::Binary(bytes) => Bytes(bytes.to_vec()), Value::String(text) => Bytes(text.into()));

impl Bytes {
    /// The bytes as text.
    pub fn as_str(&self) -> Result<&str> {
        read::utf8(&self.0)
    }
}

fn owned(nson: Nson<'_>, maps: MapReading) -> Result<OwnedValue> {
    let mut encoder = Encoder::default();
    nson.encode(maps, &mut encoder)?;
    Ok(encoder.view().into())
}

impl Wire for OwnedValue {
    fn write(&self, out: &mut Vec<u8>) {
        write::value(self.get(), out);
    }

    fn read(nson: Nson<'_>) -> Result<Self> {
        owned(nson, MapReading::Input)
    }
}

impl Wire for WireRow {
    fn write(&self, out: &mut Vec<u8>) {
        self.0.write(out);
    }

    fn read(nson: Nson<'_>) -> Result<Self> {
        owned(nson, MapReading::Result).map(WireRow)
    }
}

impl<T: Wire> Wire for Option<T> {
    fn write(&self, out: &mut Vec<u8>) {
        match self {
            Some(value) => value.write(out),
            None => write::value(Value::Null, out),
        }
    }

    /// NULL is a value where `T` can hold it, and otherwise means none.
    fn read(nson: Nson<'_>) -> Result<Self> {
        match nson {
            Nson::Atom(value) if value.is_nothing() => Ok(T::read(nson).ok()),
            _ => T::read(nson).map(Some),
        }
    }

    fn is_absent(&self) -> bool {
        self.is_none()
    }
}

impl<T: Wire> Wire for Vec<T> {
    fn write(&self, out: &mut Vec<u8>) {
        let mut array = NsonContainer::array(out);
        self.iter().for_each(|element| element.write(array.element()));
        array.end();
    }

    fn read(nson: Nson<'_>) -> Result<Self> {
        let elements = nson.elements()?;
        if elements.size_hint().0 > limits::MESSAGE_LIST {
            let rule = format!("a list in a message may have {} entries", limits::MESSAGE_LIST);
            return Err(Error::new(ErrorKind::Limit, rule));
        }
        elements.map(|element| T::read(element?)).collect()
    }

    fn is_absent(&self) -> bool {
        self.is_empty()
    }
}
