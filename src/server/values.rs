//! The values that SDKs send, as the engine takes them.
//!
//! A language has fewer types than a table, so the protocol lets one stand for another: a whole
//! double for an INTEGER, milliseconds for a TIMESTAMP, an array for a RECORD. This settles those,
//! and makes every object a map. Whatever
//! does not fit is left as it is, for the engine to refuse with its reason.

use crate::error::{Error, Result};
use crate::schema::Table;
use crate::value::cast::{Conversion, cast};
use crate::value::compare::Comparison;
use crate::value::text::{self, excerpt};
use crate::value::{Arena, Encoder, Field, Type, Value};

/// What to do about an object whose fields are not those of its table or its record type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mismatch {
    /// Drop unknown fields, and leave missing ones to their defaults.
    Tolerate,
    /// Refuse both.
    Refuse,
}

#[derive(Clone, Copy)]
pub(super) struct Adapter<'a> {
    pub mismatch: Mismatch,
    pub arena: &'a Arena,
}

impl<'a> Adapter<'a> {
    pub fn new(arena: &'a Arena) -> Self {
        Adapter { mismatch: Mismatch::Tolerate, arena }
    }

    /// A row of `table`.
    pub fn row(self, row: Value<'_>, table: &Table) -> Result<Value<'a>> {
        let plain = table.columns.iter().filter(|column| column.generator.is_none());
        self.check_none_missing(row, plain.map(|column| &column.field))?;
        let other = table.json_collection.then_some(&Type::Json);
        self.object(row, |name| table.column(name).map(|column| &column.field.ty).or(other))
    }

    /// A key of `table`, or the start of one.
    pub fn key(self, key: Value<'_>, table: &Table) -> Result<Value<'a>> {
        self.object(key, |name| Some(table.column(name).map_or(&Type::Any, |it| &it.field.ty)))
    }

    /// A value of type `ty`.
    pub fn value(self, value: Value<'_>, ty: &Type) -> Result<Value<'a>> {
        // Where no type is declared, only a null inside an array or an object must be JSON's.
        if (value, ty) == (Value::Null, &Type::Any) {
            return Ok(Value::Null);
        }
        let mut out = Encoder::default();
        self.write(value, ty, &mut out).map(|()| out.finish(self.arena))
    }

    fn object<'t>(
        self,
        object: Value<'_>,
        type_of: impl Fn(&str) -> Option<&'t Type>,
    ) -> Result<Value<'a>> {
        let mut out = Encoder::default();
        self.write_object(object, &type_of, &mut out).map(|()| out.finish(self.arena))
    }

    fn write(self, value: Value<'_>, ty: &Type, out: &mut Encoder) -> Result<()> {
        match (value, ty) {
            (Value::Map(_) | Value::Record(_), Type::Record(fields)) => {
                self.check_none_missing(value, fields.iter())?;
                let type_of =
                    |name: &str| fields.iter().find(|it| it.is_named(name)).map(|it| &it.ty);
                self.write_object(value, &type_of, out)?;
            }
            (Value::Array(elements), Type::Record(fields)) if elements.len() == fields.len() => {
                let mut map = out.begin_map();
                for (element, field) in elements.iter().zip(fields.iter()) {
                    self.write(element, &field.ty, out.field(&mut map, &field.name))?;
                }
                out.end(map);
            }
            (Value::Map(_) | Value::Record(_), _) => {
                self.write_object(value, &|_| Some(part_type(ty)), out)?;
            }
            (Value::Array(elements), _) => {
                let mut array = out.begin_array();
                for element in elements.iter() {
                    self.write(element, part_type(ty), out.element(&mut array))?;
                }
                out.end(array);
            }
            _ => out.value(self.atom(value, ty)),
        }
        Ok(())
    }

    fn write_object<'t>(
        self,
        object: Value<'_>,
        type_of: &dyn Fn(&str) -> Option<&'t Type>,
        out: &mut Encoder,
    ) -> Result<()> {
        let (Value::Map(fields) | Value::Record(fields)) = object else {
            out.value(object);
            return Ok(());
        };
        let mut map = out.begin_map();
        for (name, value) in fields.iter() {
            match type_of(name) {
                Some(ty) => self.write(value, ty, out.field(&mut map, name))?,
                None if self.mismatch == Mismatch::Tolerate => {}
                None => return Err(inexact(name, "is not in the table")),
            }
        }
        out.end(map);
        Ok(())
    }

    fn check_none_missing<'f>(
        self,
        object: Value<'_>,
        mut fields: impl Iterator<Item = &'f Field>,
    ) -> Result<()> {
        let (Mismatch::Refuse, Value::Map(given) | Value::Record(given)) = (self.mismatch, object)
        else {
            return Ok(());
        };
        let missing = fields.find(|field| given.get_ignoring_case(&field.name).is_none());
        missing.map_or(Ok(()), |field| Err(inexact(&field.name, "is missing")))
    }

    fn atom<'v>(self, value: Value<'v>, ty: &'v Type) -> Value<'v>
    where
        'a: 'v,
    {
        let assigned = || cast(value, ty, Conversion::Assignment, self.arena).ok();
        let adapted = match (value, ty) {
            (Value::Null, Type::Json | Type::Any) => Some(Value::JsonNull),
            (Value::Timestamp(_) | Value::Binary(_), Type::Json) => {
                Some(Value::String(text::of(value, self.arena)))
            }
            // The largest LONG reaches JavaScript as a double that is one more, and comes back so.
            (Value::Double(number), Type::Long) => {
                Some(number as i64).filter(|whole| *whole as f64 == number).map(Value::Long)
            }
            (Value::Double(_) | Value::Number(_), Type::Integer | Type::Long) => {
                assigned().filter(|whole| Comparison::Equal.test(*whole, value) == Ok(Some(true)))
            }
            (Value::String(_), Type::Boolean)
            | (Value::Integer(_) | Value::Long(_), Type::Timestamp(_)) => assigned(),
            _ => None,
        };
        adapted.unwrap_or(value)
    }
}

/// The type of the elements of an array, or of the values of a map.
fn part_type(ty: &Type) -> &Type {
    match ty {
        Type::Array(part) | Type::Map(part) => part,
        Type::Json => ty,
        _ => &Type::Any,
    }
}

fn inexact(name: &str, fault: &str) -> Error {
    Error::invalid(format!("the row must match exactly, and the field {:?} {fault}", excerpt(name)))
}
