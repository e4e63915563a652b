//! The types of the data model and how they relate.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{OwnedValue, Symbols, Value};

/// The type of one item. The last five are for queries only; no column has them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Type {
    /// BOOLEAN.
    Boolean,
    /// INTEGER: 32 bits.
    Integer,
    /// LONG: 64 bits.
    Long,
    /// FLOAT: 32 bits.
    Float,
    /// DOUBLE: 64 bits.
    Double,
    /// NUMBER: a decimal of any precision.
    Number,
    /// STRING.
    String,
    /// BINARY.
    Binary,
    /// BINARY(n): exactly n bytes.
    FixedBinary(u32),
    /// TIMESTAMP(p), with p digits of a second. A bare TIMESTAMP in a query has nine.
    Timestamp(u8),
    /// ENUM, with its symbols in order.
    Enum(Symbols),
    /// ARRAY of the element type.
    Array(Arc<Type>),
    /// MAP from strings to the value type.
    Map(Arc<Type>),
    /// RECORD with these fields.
    Record(Arc<[Field]>),
    /// Any JSON value.
    Json,
    /// Any item.
    Any,
    /// Any item but an array, a map or a record.
    AnyAtomic,
    /// A number, a string, a boolean or JSON null.
    AnyJsonAtomic,
    /// Any record.
    AnyRecord,
    /// The type of an expression that yields nothing.
    Empty,
}

/// A field of a record, or a column of a table.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Field {
    /// The name as declared. Look-ups ignore case.
    pub name: String,
    /// The type of its values.
    #[serde(rename = "type")]
    pub ty: Type,
    /// Whether it may hold NULL.
    pub nullable: bool,
    /// The value it takes when none is given.
    #[serde(default, skip_serializing_if = "Option::is_none", with = "super::stored_option")]
    pub default: Option<OwnedValue>,
    /// Its COMMENT.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub comment: Option<String>,
}

impl Field {
    /// A nullable field with no default.
    pub fn new(name: impl Into<String>, ty: Type) -> Self {
        Field { name: name.into(), ty, nullable: true, default: None, comment: None }
    }

    /// Whether `name` names this field.
    pub fn is_named(&self, name: &str) -> bool {
        self.name.eq_ignore_ascii_case(name)
    }

    /// The default, or NULL if there is none.
    pub fn default_value(&self) -> Value<'_> {
        self.default.as_ref().map_or(Value::Null, OwnedValue::get)
    }
}

impl Type {
    /// ARRAY of `element`.
    pub fn array(element: Type) -> Type {
        Type::Array(Arc::new(element))
    }

    /// MAP of `value`.
    pub fn map(value: Type) -> Type {
        Type::Map(Arc::new(value))
    }

    /// The narrowest type that can be told from `value` without looking inside it.
    pub fn of(value: Value<'_>) -> Type {
        match value {
            Value::Empty => Type::Empty,
            Value::Null => Type::Any,
            Value::JsonNull => Type::AnyJsonAtomic,
            Value::Boolean(_) => Type::Boolean,
            Value::Integer(_) => Type::Integer,
            Value::Long(_) => Type::Long,
            Value::Float(_) => Type::Float,
            Value::Double(_) => Type::Double,
            Value::Number(_) => Type::Number,
            Value::String(_) => Type::String,
            Value::Binary(_) => Type::Binary,
            Value::Timestamp(time) => Type::Timestamp(time.precision),
            Value::Enum(..) => Type::AnyAtomic,
            Value::Array(_) => Type::array(Type::Any),
            Value::Map(_) => Type::map(Type::Any),
            Value::Record(_) => Type::AnyRecord,
        }
    }

    /// Whether this is one of the five numeric types.
    pub fn is_numeric(&self) -> bool {
        matches!(self, Type::Integer | Type::Long | Type::Float | Type::Double | Type::Number)
    }

    /// Whether values of several kinds belong to this type.
    pub fn is_wildcard(&self) -> bool {
        use Type::{Any, AnyAtomic, AnyJsonAtomic, AnyRecord, Json};
        matches!(self, Json | Any | AnyAtomic | AnyJsonAtomic | AnyRecord)
    }

    /// Whether no part of this type is a wildcard.
    pub fn is_precise(&self) -> bool {
        match self {
            Type::Array(part) | Type::Map(part) => part.is_precise(),
            Type::Record(fields) => fields.iter().all(|field| field.ty.is_precise()),
            _ => !self.is_wildcard(),
        }
    }

    /// Whether every value of this type is an array, a map or a record.
    pub fn is_container(&self) -> bool {
        matches!(self, Type::Array(_) | Type::Map(_) | Type::Record(_) | Type::AnyRecord)
    }

    /// Whether no value of this type is an array, a map or a record.
    pub fn is_atomic(&self) -> bool {
        !self.is_container() && !matches!(self, Type::Json | Type::Any)
    }

    /// Whether every value of this type also belongs to `other`.
    pub fn is_subtype_of(&self, other: &Type) -> bool {
        use Type::*;
        match (self, other) {
            (Empty, _) | (_, Any) => true,
            (Integer, Long) | (Float, Double) | (FixedBinary(_), Binary) => true,
            (Record(_), AnyRecord) => true,
            (_, Number) => self.is_numeric(),
            (_, AnyAtomic) => self.is_atomic(),
            (Array(inner) | Map(inner), Json) => inner.is_subtype_of(&Json),
            (Boolean | String | AnyJsonAtomic, Json | AnyJsonAtomic) => true,
            (_, Json | AnyJsonAtomic) if self.is_numeric() => true,
            (Timestamp(precision), Timestamp(finer)) => precision <= finer,
            (Array(inner), Array(outer)) | (Map(inner), Map(outer)) => inner.is_subtype_of(outer),
            (Record(fields), Record(others)) => {
                fields.len() == others.len()
                    && fields.iter().zip(others.iter()).all(|(field, other)| {
                        field.is_named(&other.name) && field.ty.is_subtype_of(&other.ty)
                    })
            }
            _ => self == other,
        }
    }

    /// Whether some value belongs to both types.
    pub fn intersects(&self, other: &Type) -> bool {
        match (self, other) {
            (Type::Array(a), Type::Array(b)) | (Type::Map(a), Type::Map(b)) => a.intersects(b),
            (Type::Json, Type::AnyAtomic) | (Type::AnyAtomic, Type::Json) => true,
            (Type::Array(inner) | Type::Map(inner), Type::Json)
            | (Type::Json, Type::Array(inner) | Type::Map(inner)) => inner.intersects(&Type::Json),
            _ => self.is_subtype_of(other) || other.is_subtype_of(self),
        }
    }

    /// The narrowest type that holds the values of both.
    #[must_use]
    pub fn union(&self, other: &Type) -> Type {
        match (self, other) {
            _ if self.is_subtype_of(other) => other.clone(),
            _ if other.is_subtype_of(self) => self.clone(),
            (Type::Array(a), Type::Array(b)) => Type::array(a.union(b)),
            (Type::Map(a), Type::Map(b)) => Type::map(a.union(b)),
            _ => [Type::AnyRecord, Type::AnyJsonAtomic, Type::Json, Type::AnyAtomic]
                .into_iter()
                .find(|wide| self.is_subtype_of(wide) && other.is_subtype_of(wide))
                .unwrap_or(Type::Any),
        }
    }
}

/// Prints the type as SQL, without the defaults and comments of record fields.
impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Type::FixedBinary(size) => return write!(f, "BINARY({size})"),
            Type::Timestamp(precision) => return write!(f, "TIMESTAMP({precision})"),
            Type::Enum(symbols) => return write!(f, "ENUM({})", symbols.join(", ")),
            Type::Array(element) => return write!(f, "ARRAY({element})"),
            Type::Map(value) => return write!(f, "MAP({value})"),
            Type::Record(fields) => {
                let fields: Vec<_> =
                    fields.iter().map(|it| format!("{} {}", it.name, it.ty)).collect();
                return write!(f, "RECORD({})", fields.join(", "));
            }
            Type::Boolean => "BOOLEAN",
            Type::Integer => "INTEGER",
            Type::Long => "LONG",
            Type::Float => "FLOAT",
            Type::Double => "DOUBLE",
            Type::Number => "NUMBER",
            Type::String => "STRING",
            Type::Binary => "BINARY",
            Type::Json => "JSON",
            Type::Any => "ANY",
            Type::AnyAtomic => "ANYATOMIC",
            Type::AnyJsonAtomic => "ANYJSONATOMIC",
            Type::AnyRecord => "ANYRECORD",
            Type::Empty => "EMPTY",
        })
    }
}
