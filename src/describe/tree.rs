//! Hierarchies drawn for a terminal, or for Mermaid.

use std::collections::HashMap;
use std::sync::Arc;

use super::ddl;
use crate::error::Result;
use crate::schema::{Catalog, Realm, Table, TableName};

/// Every hierarchy, or the one that `table` belongs to, as an indented tree.
pub fn tree(table: Option<&TableName>, catalog: &dyn Catalog) -> Result<String> {
    let (tables, realm) = (chosen(table, catalog)?, catalog.realm()?);
    let parents = parents(&tables);
    let mut last_child = vec![None; tables.len()];
    for (position, parent) in parents.iter().enumerate() {
        if let Some(parent) = *parent {
            last_child[parent] = Some(position);
        }
    }
    // For each table, the prefix of vertical lines that its ancestors draw.
    let mut margins: Vec<String> = Vec::new();
    let mut lines = Vec::new();
    for (position, table) in tables.iter().enumerate() {
        let margin = match parents[position] {
            None => {
                lines.extend((position > 0).then(String::new));
                lines.push(table.name.to_string());
                String::new()
            }
            Some(parent) => {
                let is_last = last_child[parent] == Some(position);
                let (branch, below) =
                    if is_last { ("└─ ", "   ") } else { ("├─ ", "│  ") };
                lines.push(format!("{}{branch}{}", margins[parent], table.name));
                format!("{}{below}", margins[parent])
            }
        };
        let stem = if last_child[position].is_some() { '│' } else { ' ' };
        let facts = facts(table, &realm).into_iter();
        lines.extend(facts.map(|(label, text)| format!("{margin}{stem}  {label:<10} {text}")));
        margins.push(margin);
    }
    Ok(if lines.is_empty() { "There are no tables.".to_owned() } else { lines.join("\n") })
}

/// The same as [`tree`], as the source of a Mermaid flowchart.
pub fn mermaid(table: Option<&TableName>, catalog: &dyn Catalog) -> Result<String> {
    let (tables, realm) = (chosen(table, catalog)?, catalog.realm()?);
    let mut lines = vec!["flowchart TD".to_owned()];
    for (position, (table, parent)) in tables.iter().zip(parents(&tables)).enumerate() {
        let facts = facts(table, &realm).into_iter();
        let facts: String =
            facts.map(|(label, text)| format!("<br/>{label}: {}", escaped(&text))).collect();
        let name = escaped(&table.name.to_string());
        lines.push(format!("  t{position}[\"<b>{name}</b>{facts}\"]"));
        lines.extend(parent.map(|parent| format!("  t{parent} --> t{position}")));
    }
    Ok(lines.join("\n"))
}

/// The tables to draw, parents first.
fn chosen(table: Option<&TableName>, catalog: &dyn Catalog) -> Result<Vec<Arc<Table>>> {
    let Some(name) = table else { return catalog.tables("") };
    let root = crate::check::ddl::existing_table(name, catalog)?.name.root();
    Ok(catalog.table(&root)?.into_iter().chain(catalog.descendants(&root)?).collect())
}

/// For each of `tables`, the position of its parent.
fn parents(tables: &[Arc<Table>]) -> Vec<Option<usize>> {
    let positions: HashMap<String, usize> =
        tables.iter().map(|it| it.name.key()).zip(0..).collect();
    tables.iter().map(|table| positions.get(&table.name.parent()?.key()).copied()).collect()
}

/// What a designer needs to know of a table, as labels and texts.
fn facts(table: &Table, realm: &Realm) -> Vec<(&'static str, String)> {
    let names: Vec<&str> = table.key_columns().map(|column| column.field.name.as_str()).collect();
    let first = |count: usize| names.get(..count).unwrap_or_default().join(", ");
    let own = table.key_columns().skip(table.inherited);
    let own: Vec<_> =
        own.map(|column| format!("{} {}", column.field.name, column.field.ty)).collect();
    let is_root = table.inherited == 0;
    let regions = table.regions.as_ref().filter(|_| is_root).map(|remote| {
        let local = realm.local_region.iter().map(|name| format!("{name} (local)"));
        local.chain(remote.iter().cloned()).collect::<Vec<_>>().join(", ")
    });
    let facts = [
        ("inherits", (!is_root).then(|| first(table.inherited))),
        ("key", Some(own.join(", "))),
        ("shard key", is_root.then(|| first(table.shard_key_len))),
        ("rows", table.json_collection.then(|| "JSON documents".to_owned())),
        ("TTL", table.ttl.filter(|ttl| ttl.count > 0).map(|ttl| ttl.to_string())),
        ("regions", regions),
    ];
    let indexes = table.indexes.iter().map(|index| {
        let fields: Vec<String> = index.fields.iter().map(ddl::index_field).collect();
        ("index", format!("{} ({})", index.name, fields.join(", ")))
    });
    facts.into_iter().filter_map(|(label, text)| Some((label, text?))).chain(indexes).collect()
}

/// `text` with entity codes for whatever Mermaid, Markdown or HTML could read as markup.
fn escaped(text: &str) -> String {
    let escape = |character: char| match character {
        ' ' | ',' | '.' | '(' | ')' | '_' | ':' => character.to_string(),
        _ if character.is_alphanumeric() => character.to_string(),
        _ => format!("#{};", u32::from(character)),
    };
    text.chars().map(escape).collect()
}
