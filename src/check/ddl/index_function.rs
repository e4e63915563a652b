//! The function of a functional index.

use crate::error::{Error, Result};
use crate::functions::{self, Argument, Body, Function};
use crate::schema::{IndexFunction, IndexedAs, quoting};
use crate::syntax::ast::{IndexFieldDef, Name};
use crate::value::{Quantity, Type};

/// The function of `definition`, if it has one, and the type of what is indexed. `input` is the
/// type of its path, if it has one.
pub(super) fn resolve(
    definition: &IndexFieldDef,
    input: Option<Type>,
) -> Result<(Option<IndexFunction>, Type)> {
    let Some(name) = &definition.function else {
        return Ok((None, input.ok_or_else(|| Error::invalid("an index field needs a path"))?));
    };
    let function = indexable(name)?;
    if definition.declared.as_ref().is_some_and(|it| !matches!(it.value, IndexedAs::Atomic(_))) {
        return Err(Error::invalid("a function cannot index a POINT or a GEOMETRY"));
    }
    let subject = match (function.body, input) {
        (Body::RowProperty(_), None) => Type::AnyRecord,
        (Body::RowProperty(_), Some(_)) => {
            let message = format!("in an index, write {}() with nothing inside", function.name);
            return Err(Error::invalid(message));
        }
        (_, Some(Type::Enum(_))) => {
            return Err(Error::invalid("an index cannot apply a function to an ENUM")
                .with_hint("index the ENUM itself"));
        }
        (_, Some(ty)) => ty,
        (_, None) => return Err(Error::invalid(format!("{} needs a path", function.name))),
    };
    let key_type = result_type(function, subject, definition)?;
    let printed =
        definition.arguments.iter().map(|it| quoting::constant(it.value.get()).to_string());
    let is_plain = printed.eq(definition.spellings.iter().map(String::as_str));
    let spellings = if is_plain { Vec::new() } else { definition.spellings.clone() };
    let arguments = definition.arguments.iter().map(|argument| argument.value.clone()).collect();
    Ok((Some(IndexFunction { name: function.name.to_owned(), arguments, spellings }), key_type))
}

fn indexable(name: &Name) -> Result<&'static Function> {
    let error = match functions::find(&name.text) {
        Some(function) if function.is_indexable => return Ok(function),
        Some(function) => Error::invalid(format!("an index cannot use {}", function.name)),
        None => {
            let known = functions::all().filter(|it| it.is_indexable).map(|it| it.name);
            Error::invalid(format!("there is no function {}", name.text))
                .suggesting(&name.text, known)
        }
    };
    Err(error.at(name.span))
}

fn result_type(function: &Function, subject: Type, definition: &IndexFieldDef) -> Result<Type> {
    let subject = subject.times(Quantity::One);
    let constants = &definition.arguments;
    let types: Vec<_> =
        constants.iter().map(|it| Type::of(it.value.get()).times(Quantity::One)).collect();
    let mut arguments = vec![Argument { ty: &subject, constant: None, span: definition.span }];
    arguments.extend(constants.iter().zip(&types).map(|(constant, ty)| Argument {
        ty,
        constant: Some(constant.value.get()),
        span: constant.span,
    }));
    function.check(&arguments).map(|result| result.item)
}
