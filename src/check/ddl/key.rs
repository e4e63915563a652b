//! The primary key of a new table.

use super::types::check_field_count;
use crate::error::{Error, Result};
use crate::schema::{Column, Generator, KeyColumn, Table};
use crate::syntax::ast::{CreateTable, KeyColumnDef, KeyDef};
use crate::value::Type;

/// The one PRIMARY KEY of the statement.
pub(super) fn definition(create: &CreateTable) -> Result<&KeyDef> {
    match create.keys.as_slice() {
        [] => Err(Error::invalid("a table needs a PRIMARY KEY")
            .at(create.definition_span)
            .with_hint("add PRIMARY KEY(column, ...) to the list of columns")),
        [key] if key.shard.is_empty() && key.rest.is_empty() => {
            Err(Error::invalid("a PRIMARY KEY needs at least one column").at(key.span))
        }
        [key] => check_field_count(key.shard.len() + key.rest.len(), key.span).map(|()| key),
        [_, second, ..] => Err(Error::invalid("a table has only one PRIMARY KEY")
            .at(second.span)
            .with_hint("a key of several columns is PRIMARY KEY(a, b)")),
    }
}

/// The columns that `key` lists, in order.
pub(super) fn listed(key: &KeyDef) -> impl Iterator<Item = &KeyColumnDef> {
    key.shard.iter().chain(&key.rest)
}

/// Appends the columns of `key` to the key of `table`, which has its columns and inherited key.
pub(super) fn resolve(key: &KeyDef, table: &mut Table) -> Result<()> {
    if let Some(first) = key.shard.first().filter(|_| table.inherited > 0) {
        let message = format!("a child table has the shard key of its root, {}", table.name.root());
        return Err(Error::invalid(message).at(first.name.span).with_hint("leave SHARD out"));
    }
    for listed in listed(key) {
        append(listed, table).map_err(|error| error.at(listed.name.span))?;
    }
    if table.inherited == 0 {
        table.shard_key_len = if key.shard.is_empty() { table.key.len() } else { key.shard.len() };
    }
    Ok(())
}

fn append(listed: &KeyColumnDef, table: &mut Table) -> Result<()> {
    let name = &listed.name.text;
    let found = table.columns.iter_mut().enumerate().find(|(_, it)| it.field.is_named(name));
    let Some((position, column)) = found else {
        let known = table.columns.iter().map(|column| &column.field.name);
        let error = Error::invalid(format!("the key names {name}, which is not a column"));
        return Err(error.suggesting(name, known));
    };
    if position < table.inherited {
        return Err(Error::invalid(format!("the key already has {name}, from the parent table"))
            .with_hint("list only the child's own key columns"));
    }
    if table.key.iter().any(|earlier| earlier.column == position) {
        return Err(Error::invalid(format!("the key already has the column {name}")));
    }
    check_column(column, table.json_collection)?;
    column.field.nullable = false;
    table.key.push(KeyColumn { column: position, size: storage_size(listed, &column.field.ty)? });
    Ok(())
}

fn check_column(column: &Column, json_collection: bool) -> Result<()> {
    let (name, ty) = (&column.field.name, &column.field.ty);
    let problem = match ty {
        _ if column.generator == Some(Generator::Counter) => "it is an MR_COUNTER".to_owned(),
        _ if column.field.default.is_some() => "it has a DEFAULT".to_owned(),
        Type::Enum(_) | Type::Timestamp(_) if json_collection => {
            format!("it is {ty}, and the key of a JSON collection holds JSON values")
        }
        Type::String | Type::Boolean | Type::Enum(_) | Type::Timestamp(_) => return Ok(()),
        _ if ty.is_numeric() => return Ok(()),
        _ => format!("it is {ty}, and not a number, STRING, BOOLEAN, ENUM or TIMESTAMP"),
    };
    Err(Error::invalid(format!("{name} cannot be a key column: {problem}")))
}

/// The storage size, unless it is 5, which every INTEGER fits.
fn storage_size(listed: &KeyColumnDef, ty: &Type) -> Result<Option<u8>> {
    let Some(size) = listed.size else { return Ok(None) };
    let message = match u8::try_from(size.value) {
        _ if *ty != Type::Integer => {
            format!("only an INTEGER has a storage size, and {} is {ty}", listed.name.text)
        }
        Ok(bytes @ 1..=4) => return Ok(Some(bytes)),
        Ok(5) => return Ok(None),
        _ => format!("a storage size is from 1 to 5, not {}", size.value),
    };
    Err(Error::invalid(message).at(size.span))
}
