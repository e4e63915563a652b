//! Warnings about tables and indexes.

use super::{Warning, WarningRule};
use crate::error::Result;
use crate::schema::{Catalog, Index, IndexField, PathStep, Table, TableName, Ttl, TtlUnit};
use crate::value::Type;

/// The warnings about a whole schema, each with its table and, if it is about one, its index.
pub fn schema_warnings(catalog: &dyn Catalog) -> Result<Vec<(TableName, Option<String>, Warning)>> {
    let mut found = Vec::new();
    for table in catalog.tables("")? {
        let parent = table.name.parent().map(|name| catalog.table(&name)).transpose()?.flatten();
        let on_table = match parent {
            Some(parent) => outlives(&table, &parent),
            None => few_shard_keys(&table),
        };
        found.extend(on_table.map(|warning| (table.name.clone(), None, warning)));
        found.extend(table.indexes.iter().filter_map(|index| {
            Some((table.name.clone(), Some(index.name.clone()), redundant(&table, index)?))
        }));
    }
    Ok(found)
}

fn few_shard_keys(table: &Table) -> Option<Warning> {
    let mut columns = table.key_columns().take(table.shard_key_len);
    let values = columns.try_fold(1usize, |values, column| match &column.field.ty {
        Type::Boolean => Some(values.saturating_mul(2)),
        Type::Enum(symbols) => Some(values.saturating_mul(symbols.len())),
        _ => None,
    })?;
    let message = format!(
        "the shard key of {} has at most {values} values, so a cluster keeps all its rows in as many partitions",
        table.name
    );
    let hint = "put a column with many values, such as an id, in the shard key".to_owned();
    Some(Warning::new(WarningRule::FewShardKeys, message).with_hint(hint))
}

fn outlives(child: &Table, parent: &Table) -> Option<Warning> {
    let lifetime = |table: &Table| table.ttl.filter(|ttl| ttl.count > 0);
    let hours = |ttl: Ttl| u64::from(ttl.count) * if ttl.unit == TtlUnit::Days { 24 } else { 1 };
    let limit = lifetime(parent)?;
    let own = match lifetime(child) {
        Some(ttl) if hours(ttl) <= hours(limit) => return None,
        Some(ttl) => format!("live {ttl}"),
        None => "never expire".to_owned(),
    };
    let message =
        format!("the rows of {} {own}, but those of its parent expire after {limit}", child.name);
    let hint = format!("a child inherits no TTL: give it USING TTL {limit}");
    Some(Warning::new(WarningRule::ChildOutlivesParent, message).with_hint(hint))
}

fn redundant(table: &Table, index: &Index) -> Option<Warning> {
    // Such an index is a constraint too.
    if index.unique_keys_per_row {
        return None;
    }
    let leads_key = index.fields.len() <= table.key.len()
        && index.fields.iter().zip(table.key_columns()).all(|(field, column)| {
            field.function.is_none() && field.path == [PathStep::Field(column.field.name.clone())]
        });
    // An index with multi-key or spatial fields, which omit or repeat rows, cannot replace its
    // prefix.
    let is_plain = |field: &IndexField| !field.is_multi_key() && !field.is_spatial();
    let stands_in = |other: &&Index| {
        let rest = other.fields.strip_prefix(&index.fields[..]).unwrap_or_default();
        other.with_nulls && !rest.is_empty() && rest.iter().all(is_plain)
    };
    let longer = match table.indexes.iter().find(stands_in) {
        _ if leads_key => "the primary key".to_owned(),
        other => format!("index {}", other?.name),
    };
    let message =
        format!("index {} is a prefix of {longer}, which finds the same rows", index.name);
    let hint = "drop it, since every write pays for it".to_owned();
    Some(Warning::new(WarningRule::RedundantIndex, message).with_hint(hint))
}
