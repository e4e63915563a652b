//! From Rust's types to values, and from values to any format of serde's.

use serde::ser::{self, Serialize};

use super::{to_value, widen};
use crate::error::{Error, ErrorKind, Result};
use crate::limits;
use crate::value::{Arena, Encoder, OpenContainer, OwnedValue, Value, decimal, text};

/// Serialises as the JSON that it prints. A NUMBER that no 64-bit number holds exactly is a string.
impl Serialize for Value<'_> {
    fn serialize<S: ser::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match *self {
            Value::Empty | Value::Null | Value::JsonNull => out.serialize_none(),
            Value::Boolean(truth) => out.serialize_bool(truth),
            Value::Integer(number) => out.serialize_i32(number),
            Value::Long(number) => out.serialize_i64(number),
            Value::Float(number) => out.serialize_f64(widen(number)),
            Value::Double(number) => out.serialize_f64(number),
            Value::Number(digits) => match ExactNumber::of(digits) {
                ExactNumber::Signed(number) => out.serialize_i64(number),
                ExactNumber::Unsigned(number) => out.serialize_u64(number),
                ExactNumber::Double(number) => out.serialize_f64(number),
                ExactNumber::Text => out.serialize_str(digits),
            },
            Value::String(text) | Value::Enum(_, text) => out.serialize_str(text),
            Value::Binary(_) | Value::Timestamp(_) => {
                out.serialize_str(text::of(*self, &Arena::new()))
            }
            Value::Array(array) => out.collect_seq(array.iter().collect::<Vec<_>>()),
            Value::Map(fields) | Value::Record(fields) => {
                out.collect_map(fields.iter().collect::<Vec<_>>())
            }
        }
    }
}

impl Serialize for OwnedValue {
    fn serialize<S: ser::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        self.get().serialize(out)
    }
}

/// The first of serde's types that holds a NUMBER without loss.
pub(super) enum ExactNumber {
    Signed(i64),
    Unsigned(u64),
    Double(f64),
    Text,
}

impl ExactNumber {
    pub fn of(digits: &str) -> Self {
        let whole = decimal::whole_number(Value::Number(digits));
        if let Some(number) = whole.and_then(|it| it.try_into().ok()) {
            return ExactNumber::Signed(number);
        }
        if let Some(number) = whole.and_then(|it| it.try_into().ok()) {
            return ExactNumber::Unsigned(number);
        }
        let double = decimal::literal(digits, |value| match value {
            Value::Double(number) => ExactNumber::Double(number),
            _ => ExactNumber::Text,
        });
        double.unwrap_or(ExactNumber::Text)
    }
}

/// Writes one value to an [`Encoder`].
pub(super) struct Serializer<'e> {
    out: &'e mut Encoder,
    levels_left: usize,
}

/// An array or a map that is being written.
pub(super) struct Container<'e> {
    out: &'e mut Encoder,
    levels_left: usize,
    open: OpenContainer,
    /// The map around an enum's variant, whose one field is the variant's name.
    wrapper: Option<OpenContainer>,
}

impl<'e> Serializer<'e> {
    pub fn new(out: &'e mut Encoder) -> Self {
        Serializer { out, levels_left: limits::NESTING }
    }

    fn put(self, value: Value<'_>) -> Result<()> {
        self.out.value(value);
        Ok(())
    }

    fn whole_number(self, number: impl ToString) -> Result<()> {
        decimal::literal(&number.to_string(), |value| self.out.value(value))
    }

    fn begin(self, begin: fn(&mut Encoder) -> OpenContainer) -> Result<Container<'e>> {
        let levels_left = self.levels_left.checked_sub(1).ok_or_else(|| {
            let rule = format!("a value may be nested at most {} levels deep", limits::NESTING);
            Error::new(ErrorKind::Limit, rule)
        })?;
        Ok(Container { open: begin(self.out), out: self.out, levels_left, wrapper: None })
    }

    fn begin_variant(
        self,
        name: &str,
        begin: fn(&mut Encoder) -> OpenContainer,
    ) -> Result<Container<'e>> {
        let Container { out, levels_left, mut open, .. } = self.begin(Encoder::begin_map)?;
        let content = Serializer { out: out.field(&mut open, name), levels_left };
        Ok(Container { wrapper: Some(open), ..content.begin(begin)? })
    }
}

macro_rules! serialize_integers {
    ($($method:ident: $integer:ty),*) => {$(
        fn $method(self, number: $integer) -> Result<()> {
            match i128::try_from(number).ok().and_then(|it| i64::try_from(it).ok()) {
                Some(number) => self.put(Value::integral(number)),
                None => self.whole_number(number),
            }
        }
    )*};
}

impl<'e> ser::Serializer for Serializer<'e> {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Container<'e>;
    type SerializeTuple = Container<'e>;
    type SerializeTupleStruct = Container<'e>;
    type SerializeTupleVariant = Container<'e>;
    type SerializeMap = Container<'e>;
    type SerializeStruct = Container<'e>;
    type SerializeStructVariant = Container<'e>;

    serialize_integers!(
        serialize_i8: i8, serialize_i16: i16, serialize_i32: i32, serialize_i64: i64,
        serialize_i128: i128, serialize_u8: u8, serialize_u16: u16, serialize_u32: u32,
        serialize_u64: u64, serialize_u128: u128
    );

    fn serialize_bool(self, truth: bool) -> Result<()> {
        self.put(Value::Boolean(truth))
    }

    fn serialize_f32(self, number: f32) -> Result<()> {
        self.put(Value::Double(widen(number)))
    }

    fn serialize_f64(self, number: f64) -> Result<()> {
        self.put(Value::Double(number))
    }

    fn serialize_char(self, character: char) -> Result<()> {
        self.put(Value::String(character.encode_utf8(&mut [0; 4])))
    }

    fn serialize_str(self, text: &str) -> Result<()> {
        self.put(Value::String(text))
    }

    // As text, because JSON columns cannot hold a BINARY.
    fn serialize_bytes(self, bytes: &[u8]) -> Result<()> {
        self.put(Value::String(text::of(Value::Binary(bytes), &Arena::new())))
    }

    fn serialize_none(self) -> Result<()> {
        self.put(Value::JsonNull)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<()> {
        value.serialize(self)
    }

    fn serialize_unit(self) -> Result<()> {
        self.put(Value::JsonNull)
    }

    fn serialize_unit_struct(self, _: &str) -> Result<()> {
        self.put(Value::JsonNull)
    }

    fn serialize_unit_variant(self, _: &str, _: u32, variant: &str) -> Result<()> {
        self.put(Value::String(variant))
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, value: &T) -> Result<()> {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &str,
        _: u32,
        variant: &str,
        value: &T,
    ) -> Result<()> {
        let mut map = self.begin(Encoder::begin_map)?;
        map.field(variant, value)?;
        map.finish()
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Container<'e>> {
        self.begin(Encoder::begin_array)
    }

    fn serialize_tuple(self, _: usize) -> Result<Container<'e>> {
        self.begin(Encoder::begin_array)
    }

    fn serialize_tuple_struct(self, _: &str, _: usize) -> Result<Container<'e>> {
        self.begin(Encoder::begin_array)
    }

    fn serialize_tuple_variant(
        self,
        _: &str,
        _: u32,
        variant: &str,
        _: usize,
    ) -> Result<Container<'e>> {
        self.begin_variant(variant, Encoder::begin_array)
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Container<'e>> {
        self.begin(Encoder::begin_map)
    }

    fn serialize_struct(self, _: &str, _: usize) -> Result<Container<'e>> {
        self.begin(Encoder::begin_map)
    }

    fn serialize_struct_variant(
        self,
        _: &str,
        _: u32,
        variant: &str,
        _: usize,
    ) -> Result<Container<'e>> {
        self.begin_variant(variant, Encoder::begin_map)
    }
}

impl Container<'_> {
    fn value(&mut self, value: &(impl Serialize + ?Sized)) -> Result<()> {
        value.serialize(Serializer { out: self.out, levels_left: self.levels_left })
    }

    fn element(&mut self, value: &(impl Serialize + ?Sized)) -> Result<()> {
        self.out.element(&mut self.open);
        self.value(value)
    }

    fn field(&mut self, name: &str, value: &(impl Serialize + ?Sized)) -> Result<()> {
        self.out.field(&mut self.open, name);
        self.value(value)
    }

    fn finish(self) -> Result<()> {
        self.out.end(self.open);
        self.wrapper.into_iter().for_each(|wrapper| self.out.end(wrapper));
        Ok(())
    }
}

macro_rules! serialize_parts {
    ($($kind:ident::$method:ident($($name:ident)?) => $write:ident,)*) => {$(
        impl ser::$kind for Container<'_> {
            type Ok = ();
            type Error = Error;

            fn $method<T: Serialize + ?Sized>(&mut self, $($name: &str,)? value: &T) -> Result<()> {
                self.$write($($name,)? value)
            }

            fn end(self) -> Result<()> {
                self.finish()
            }
        }
    )*};
}

serialize_parts! {
    SerializeSeq::serialize_element() => element,
    SerializeTuple::serialize_element() => element,
    SerializeTupleStruct::serialize_field() => element,
    SerializeTupleVariant::serialize_field() => element,
    SerializeStruct::serialize_field(name) => field,
    SerializeStructVariant::serialize_field(name) => field,
}

impl ser::SerializeMap for Container<'_> {
    type Ok = ();
    type Error = Error;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<()> {
        let key = to_value(key)?;
        let Value::String(name) = key.get() else {
            let found = key.get().type_name();
            return Err(Error::invalid(format!("the keys of a map must be strings, not {found}")));
        };
        self.out.field(&mut self.open, name);
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        self.value(value)
    }

    fn end(self) -> Result<()> {
        self.finish()
    }
}
