//! Types and the fields of records.

use super::{comment, constant, name, names, number_text, optional, small_integer, spanned};
use crate::error::Result;
use crate::syntax::ast::{
    DefaultValue, FieldDef, Name, QuantifiedType, Spanned, TypeDef, TypeKind,
};
use crate::syntax::grammar::Rule;
use crate::syntax::tree::Node;
use crate::value::{Quantity, Type};

/// The type among the children of `parent`.
pub fn type_in(parent: Node<'_>) -> Result<TypeDef> {
    let node = parent.get(Rule::type_definition)?;
    let keyword = node.child(0)?;
    let size = || optional(node.find(Rule::INT_CONSTANT), small_integer);
    let kind = match keyword.rule() {
        Rule::TIMESTAMP => TypeKind::Timestamp(size()?),
        Rule::BINARY => TypeKind::Binary(size()?),
        Rule::ARRAY => TypeKind::Array(type_in(node)?.into()),
        Rule::MAP => TypeKind::Map(type_in(node)?.into()),
        Rule::ENUM => TypeKind::Enum(names(node.get(Rule::id_list)?)?),
        Rule::RECORD => {
            let fields = node.all(Rule::field_definition);
            TypeKind::Record(
                fields.map(|it| field(name(it.child(0)?)?, it)).collect::<Result<_>>()?,
            )
        }
        _ => TypeKind::Simple(simple_type(keyword)?),
    };
    Ok(TypeDef { kind, span: node.span() })
}

pub fn simple_type(keyword: Node<'_>) -> Result<Type> {
    Ok(match keyword.rule() {
        Rule::STRING => Type::String,
        Rule::INTEGER => Type::Integer,
        Rule::LONG => Type::Long,
        Rule::FLOAT => Type::Float,
        Rule::DOUBLE => Type::Double,
        Rule::NUMBER => Type::Number,
        Rule::BOOLEAN => Type::Boolean,
        Rule::JSON => Type::Json,
        Rule::ANY_ => Type::Any,
        Rule::ANYATOMIC => Type::AnyAtomic,
        Rule::ANYJSONATOMIC => Type::AnyJsonAtomic,
        Rule::ANYRECORD => Type::AnyRecord,
        _ => return Err(keyword.unexpected()),
    })
}

/// The quantified type among the children of `parent`.
pub fn quantified_type_in(parent: Node<'_>) -> Result<QuantifiedType> {
    let node = parent.get(Rule::quantified_type)?;
    let quantity = match node.children().nth(1).map(Node::rule) {
        Some(Rule::star) => Quantity::Any,
        Some(Rule::plus) => Quantity::AtLeastOne,
        Some(_) => Quantity::Optional,
        None => Quantity::One,
    };
    Ok(QuantifiedType { ty: type_in(node)?, quantity })
}

/// Reads the type, default and comment of a field or a column.
pub fn field(name: Name, node: Node<'_>) -> Result<FieldDef> {
    let details = node.find(Rule::default_definition);
    Ok(FieldDef {
        name,
        ty: type_in(node)?,
        default: optional(details.and_then(|it| it.find(Rule::default_value)), default_value)?,
        not_null: details.and_then(|it| it.find(Rule::not_null)).map(Node::span),
        comment: comment(node)?,
    })
}

fn default_value(clause: Node<'_>) -> Result<Spanned<DefaultValue>> {
    let node = clause.child(1)?;
    let value = match node.rule() {
        Rule::number => DefaultValue::Number(number_text(node).into_owned()),
        Rule::id => DefaultValue::Symbol(node.text().to_owned()),
        _ => DefaultValue::Literal(constant(node)?),
    };
    Ok(spanned(node, value))
}
