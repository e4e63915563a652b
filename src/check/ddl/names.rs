//! What may be a name, and what a name refers to.

use std::sync::Arc;

use crate::error::{Error, ErrorKind, Result};
use crate::schema::{Catalog, Index, Table, TableName, quoting};
use crate::syntax::ast::{self, Name};
use crate::syntax::quote;

/// The full name that `name` stands for.
pub fn resolve_name(name: &ast::TableNameRef, default_namespace: Option<&str>) -> TableName {
    let namespace = name.namespace.as_ref().map(|namespace| namespace.text.as_str());
    TableName::new(namespace.or(default_namespace), name.dotted())
}

/// The table that `name` stands for.
pub fn find_table(
    name: &ast::TableNameRef,
    default_namespace: Option<&str>,
    catalog: &dyn Catalog,
) -> Result<Arc<Table>> {
    existing_table(&resolve_name(name, default_namespace), catalog)
        .map_err(|error| error.at(name.span))
}

/// The table with this full name, or an error that suggests another.
pub fn existing_table(name: &TableName, catalog: &dyn Catalog) -> Result<Arc<Table>> {
    if let Some(table) = catalog.table(name)? {
        return Ok(table);
    }
    let typed = quoting::printable(&name.to_string());
    let error = Error::new(ErrorKind::TableNotFound, format!("table {typed} does not exist"));
    let tables = catalog.tables("")?;
    let names = || tables.iter().map(|table| &table.name);
    // The likeliest mistake is to leave out the parent or the namespace.
    Err(match names().find(|known| known.local_name().eq_ignore_ascii_case(name.local_name())) {
        Some(known) if known.namespace.is_none() && name.namespace.is_some() => {
            error.with_hint(format!("did you mean {}:{known}?", crate::schema::DEFAULT_NAMESPACE))
        }
        Some(known) => error.with_hint(format!("did you mean {known}?")),
        None => error.suggesting(&typed, names().map(TableName::to_string)),
    })
}

/// The index of `table` that `name` stands for.
pub fn find_index<'t>(name: &Name, table: &'t Table) -> Result<&'t Index> {
    table.index(&name.text).ok_or_else(|| {
        let message = format!("index {} does not exist on table {}", name.text, table.name);
        let known = table.indexes.iter().map(|index| &index.name);
        Error::new(ErrorKind::IndexNotFound, message).at(name.span).suggesting(&name.text, known)
    })
}

/// Refuses a new name of `what` that is not an identifier of at most `longest` characters.
pub(super) fn check_identifier(name: &Name, what: &str, longest: usize) -> Result<()> {
    if !quoting::is_identifier(&name.text) {
        let message = format!(
            "{} cannot be the name of {what}: a name is a letter, then letters, digits and _",
            quote(&name.text)
        );
        return Err(Error::invalid(message).at(name.span));
    }
    check_length(name, what, longest)
}

/// Refuses a new name of `what` that has more than `longest` characters.
pub(super) fn check_length(name: &Name, what: &str, longest: usize) -> Result<()> {
    let length = name.text.len();
    if length > longest {
        let message = format!(
            "the name of {what} has at most {longest} characters, and this one has {length}"
        );
        return Err(Error::invalid(message).at(name.span));
    }
    Ok(())
}
