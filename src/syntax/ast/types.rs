//! Types as written, in definitions and in queries.

use super::{Name, Spanned};
use crate::error::Span;
use crate::value::{OwnedValue, Quantity, Type};

/// A type.
#[derive(Clone, Debug, PartialEq)]
pub struct TypeDef {
    /// Which one.
    pub kind: TypeKind,
    /// Its whole text.
    pub span: Span,
}

/// The forms of a type.
#[derive(Clone, Debug, PartialEq)]
pub enum TypeKind {
    /// A type of one word, wildcards included, other than BINARY and TIMESTAMP.
    Simple(Type),
    /// BINARY, with its size if it is fixed.
    Binary(Option<Spanned<u32>>),
    /// TIMESTAMP, with its precision if one is given.
    Timestamp(Option<Spanned<u32>>),
    /// ENUM.
    Enum(Vec<Name>),
    /// ARRAY.
    Array(Box<TypeDef>),
    /// MAP.
    Map(Box<TypeDef>),
    /// RECORD.
    Record(Vec<FieldDef>),
}

/// A field of a record, or what a column has in common with one.
#[derive(Clone, Debug, PartialEq)]
pub struct FieldDef {
    /// Its name.
    pub name: Name,
    /// Its type.
    pub ty: TypeDef,
    /// What follows DEFAULT.
    pub default: Option<Spanned<DefaultValue>>,
    /// Where NOT NULL stands.
    pub not_null: Option<Span>,
    /// Its COMMENT.
    pub comment: Option<String>,
}

/// What follows DEFAULT.
#[derive(Clone, Debug, PartialEq)]
pub enum DefaultValue {
    /// A number as written, with any `-` and `N`, so that it can be read as the field's type.
    Number(String),
    /// A string or a boolean.
    Literal(OwnedValue),
    /// A bare word: a symbol of an ENUM.
    Symbol(String),
}

/// A type and how many items of it, as in CAST and IS OF TYPE.
#[derive(Clone, Debug, PartialEq)]
pub struct QuantifiedType {
    /// The type of each item.
    pub ty: TypeDef,
    /// What `?`, `*`, `+` or the lack of one says.
    pub quantity: Quantity,
}
