//! The function of a functional index.

use crate::error::{Error, Result};
use crate::schema::IndexFunction;
use crate::syntax::ast::IndexFieldDef;
use crate::value::Type;

pub(super) fn resolve(
    definition: &IndexFieldDef,
    input: Option<Type>,
) -> Result<(Option<IndexFunction>, Type)> {
    match (&definition.function, input) {
        (None, Some(ty)) => Ok((None, ty)),
        _ => Err(Error::invalid("There is no such function")),
    }
}
