//! CREATE TABLE IF NOT EXISTS, when the table does exist.

use super::Ddl;
use crate::error::{Error, ErrorKind, Result};
use crate::schema::{Column, Identity, Table};

/// Refuses a `wanted` table whose structure differs from the `present` one's. Other differences
/// only produce a note.
pub(super) fn compare(present: &Table, wanted: &Table) -> Result<Ddl> {
    let name = &present.name;
    if let Some(difference) = difference_in_structure(present, wanted) {
        let message = format!("table {name} exists with a different definition: {difference}");
        return Err(Error::new(ErrorKind::TableExists, message));
    }
    let unheeded = differences_in_detail(present, wanted);
    let note = format!("Table {name} stays as it is, but differs in its {}.", unheeded.join(", "));
    Ok(Ddl { changes: Vec::new(), notes: Vec::from_iter((!unheeded.is_empty()).then_some(note)) })
}

fn difference_in_structure(present: &Table, wanted: &Table) -> Option<String> {
    if let Some(column) = first_missing(present, wanted) {
        return Some(format!("it has no column {}", column.field.name));
    }
    if let Some(column) = first_missing(wanted, present) {
        return Some(format!("it also has the column {}", column.field.name));
    }
    let key = |table: &Table, length: usize| {
        let names: Vec<&str> = table.key_columns().map(|it| it.field.name.as_str()).collect();
        names.get(..length).unwrap_or_default().join(", ")
    };
    for (what, has, wants) in [
        ("primary key", key(present, present.key.len()), key(wanted, wanted.key.len())),
        ("shard key", key(present, present.shard_key_len), key(wanted, wanted.shard_key_len)),
    ] {
        // Oracle is case-sensitive here, and nowhere else.
        if has != wants {
            return Some(format!("its {what} is ({has}), not ({wants})"));
        }
    }
    present.columns.iter().zip(&wanted.columns).find_map(|(has, wants)| {
        let (name, other) = (&has.field.name, &wants.field.name);
        let (has_type, wants_type) = (present.signature(has), wanted.signature(wants));
        if !has.field.is_named(other) {
            Some(format!("it has the column {name} before {other}"))
        } else if has_type != wants_type {
            Some(format!("its column {name} is {has_type}, not {wants_type}"))
        } else if has.field.nullable != wants.field.nullable {
            let rule = if has.field.nullable { "nullable" } else { "NOT NULL" };
            Some(format!("its column {name} is {rule}"))
        } else {
            None
        }
    })
}

/// The first column of `other` that `table` lacks.
fn first_missing<'t>(table: &Table, other: &'t Table) -> Option<&'t Column> {
    other.columns.iter().find(|column| table.column(&column.field.name).is_none())
}

fn differences_in_detail(present: &Table, wanted: &Table) -> Vec<&'static str> {
    let pairs = || present.columns.iter().zip(&wanted.columns);
    let lifetime = |table: &Table| table.ttl.filter(|ttl| ttl.count > 0);
    let options = |column: &Column| column.identity().map(Identity::options);
    let details = [
        ("storage sizes", present.key != wanted.key),
        ("defaults", pairs().any(|(has, wants)| has.field.default != wants.field.default)),
        ("IDENTITY column", pairs().any(|(has, wants)| options(has) != options(wants))),
        ("TTL", lifetime(present) != lifetime(wanted)),
        ("before images", present.before_image != wanted.before_image),
        ("regions", present.regions != wanted.regions),
        ("AS JSON COLLECTION", present.json_collection != wanted.json_collection),
    ];
    details.into_iter().filter_map(|(what, differs)| differs.then_some(what)).collect()
}
