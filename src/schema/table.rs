//! Tables, their columns and their keys.

use std::fmt;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use super::{CloudSettings, Identity, Index, PathStep, PathText, Ttl, is_default};
use crate::error::{Error, Result};
use crate::value::{Field, Type, Value};

/// The namespace of tables that name none.
pub const DEFAULT_NAMESPACE: &str = "sysdefault";

/// The full name of a table, as written. Compare names by their [`key`](Self::key).
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TableName {
    /// The namespace; `None` is [`DEFAULT_NAMESPACE`].
    #[serde(default, skip_serializing_if = "is_default")]
    pub namespace: Option<String>,
    /// The names from the root table down, joined by dots.
    pub path: String,
}

impl TableName {
    /// The name of the table at `path` in `namespace`.
    pub fn new(namespace: Option<&str>, path: impl Into<String>) -> Self {
        let namespace = namespace.filter(|name| !name.eq_ignore_ascii_case(DEFAULT_NAMESPACE));
        TableName { namespace: namespace.map(str::to_owned), path: path.into() }
    }

    /// Reads `namespace:path`, or a `path` in `default_namespace`.
    pub fn parse(name: &str, default_namespace: Option<&str>) -> Self {
        match name.split_once(':') {
            Some((namespace, path)) => TableName::new(Some(namespace), path),
            None => TableName::new(default_namespace, name),
        }
    }

    /// `namespace:path` in lower case, with nothing before the colon for the default namespace.
    pub fn key(&self) -> String {
        [self.namespace.as_deref().unwrap_or(""), ":", &self.path].concat().to_lowercase()
    }

    /// The name of the parent table.
    pub fn parent(&self) -> Option<TableName> {
        let (path, _) = self.path.rsplit_once('.')?;
        Some(TableName { namespace: self.namespace.clone(), path: path.to_owned() })
    }

    /// The last name of the path.
    pub fn local_name(&self) -> &str {
        self.path.rsplit_once('.').map_or(&self.path, |(_, name)| name)
    }

    /// The name of the root table of the hierarchy.
    #[must_use]
    pub fn root(&self) -> TableName {
        let path = self.path.split_once('.').map_or(self.path.as_str(), |(root, _)| root);
        TableName { namespace: self.namespace.clone(), path: path.to_owned() }
    }

    /// What the [`key`](Self::key) of every table in `namespace` starts with.
    pub fn namespace_prefix(namespace: Option<&str>) -> String {
        TableName::new(namespace, "").key()
    }

    /// Whether `other` is a child of this table, at any depth.
    pub fn is_ancestor_of(&self, other: &TableName) -> bool {
        other.key().strip_prefix(&self.key()).is_some_and(|rest| rest.starts_with('.'))
    }
}

impl fmt::Display for TableName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.namespace {
            Some(namespace) => write!(f, "{namespace}:{}", self.path),
            None => f.write_str(&self.path),
        }
    }
}

/// The definition of a table.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Table {
    /// Its name.
    pub name: TableName,
    /// Its columns in order, inherited key columns first.
    pub columns: Vec<Column>,
    /// Its primary key in order, inherited columns first.
    pub key: Vec<KeyColumn>,
    /// How many of the first key columns are the shard key.
    pub shard_key_len: usize,
    /// How many of the first columns, and so of the first key columns, come from the parent.
    #[serde(default, skip_serializing_if = "is_default")]
    pub inherited: usize,
    /// How many slots were ever allocated: see [`Place::Stored`].
    pub slots: usize,
    /// Whether it is a JSON collection. Then its columns are its key, and slot 0 holds a map of
    /// the document's other fields.
    #[serde(default, skip_serializing_if = "is_default")]
    pub json_collection: bool,
    /// How long its rows live by default.
    #[serde(default, skip_serializing_if = "is_default")]
    pub ttl: Option<Ttl>,
    /// Its secondary indexes, by name in lower case.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub indexes: Vec<Index>,
    /// Its COMMENT.
    #[serde(default, skip_serializing_if = "is_default")]
    pub comment: Option<String>,
    /// The TTL of ENABLE BEFORE IMAGE. It is recorded only.
    #[serde(default, skip_serializing_if = "is_default")]
    pub before_image: Option<Ttl>,
    /// For a multi-region table, the remote regions of its hierarchy, ordered by id. The local
    /// region is implied.
    #[serde(default, skip_serializing_if = "is_default")]
    pub regions: Option<Vec<String>>,
    /// The counters inside its JSON columns or its documents.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub json_counters: Vec<JsonCounter>,
    /// The columns and record fields that were dropped.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub dropped: Vec<DroppedField>,
    /// Its limits and tags in Oracle's cloud service.
    #[serde(default, skip_serializing_if = "is_default")]
    pub cloud: CloudSettings,
}

impl Table {
    /// A table that has nothing but its name yet.
    pub fn named(name: TableName) -> Self {
        Table {
            name,
            columns: Vec::new(),
            key: Vec::new(),
            shard_key_len: 0,
            slots: 0,
            json_collection: false,
            ttl: None,
            indexes: Vec::new(),
            comment: None,
            before_image: None,
            regions: None,
            json_counters: Vec::new(),
            dropped: Vec::new(),
            inherited: 0,
            cloud: CloudSettings::default(),
        }
    }

    /// The position of the column with this name, in any letter case.
    pub fn column_position(&self, name: &str) -> Option<usize> {
        self.columns.iter().position(|column| column.field.is_named(name))
    }

    /// The column with this name, in any letter case.
    pub fn column(&self, name: &str) -> Option<&Column> {
        self.columns.iter().find(|column| column.field.is_named(name))
    }

    /// The index with this name, in any letter case.
    pub fn index(&self, name: &str) -> Option<&Index> {
        self.indexes.iter().find(|index| index.name.eq_ignore_ascii_case(name))
    }

    /// The columns of the primary key, in its order.
    pub fn key_columns(&self) -> impl Iterator<Item = &Column> {
        self.key.iter().filter_map(|key| self.columns.get(key.column))
    }

    /// For a JSON collection, the column that stands for its documents.
    pub fn document(&self) -> Option<&'static Column> {
        self.json_collection.then(Column::document)
    }

    /// The IDENTITY column and its options. A child does not inherit its parent's.
    pub fn identity(&self) -> Option<(&Column, &Identity)> {
        self.columns.iter().find_map(|column| Some((column, column.identity()?)))
    }

    /// The counters inside the JSON value at `place`. A document is at `Place::Stored(0)`.
    pub fn counters_in(&self, place: Place) -> impl Iterator<Item = &JsonCounter> + Clone {
        self.json_counters.iter().filter(move |counter| place == Place::Stored(counter.slot))
    }
}

/// A column of a table.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Column {
    /// Its name, type, default and comment.
    pub field: Field,
    /// Where a row keeps its value.
    pub place: Place,
    /// What makes or constrains its values, beyond the type.
    #[serde(default, skip_serializing_if = "is_default")]
    pub generator: Option<Generator>,
}

impl Column {
    /// Its options, if it is an IDENTITY column.
    pub fn identity(&self) -> Option<&Identity> {
        match &self.generator {
            Some(Generator::Identity(identity)) => Some(identity),
            _ => None,
        }
    }

    /// The nameless column that holds the document of each row of a JSON collection.
    pub fn document() -> &'static Column {
        static DOCUMENT: LazyLock<Column> = LazyLock::new(|| Column {
            field: Field::new("", Type::Json),
            place: Place::Stored(0),
            generator: None,
        });
        &DOCUMENT
    }

    /// Whether it is [`Column::document`].
    pub fn is_document(&self) -> bool {
        self.field.name.is_empty()
    }

    /// Whether it generates a value when none is given.
    pub fn is_generated(&self) -> bool {
        matches!(self.generator, Some(Generator::Identity(_) | Generator::Uuid { generated: true }))
    }

    /// Whether it is part of the primary key.
    pub fn is_key(&self) -> bool {
        matches!(self.place, Place::Key(_))
    }
}

/// Where a row keeps the value of a column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Place {
    /// At this position in the primary key.
    Key(usize),
    /// In this slot of the row. Slots are never reused, so adding or dropping a column rewrites no
    /// rows. Changing the fields of a record inside a column does rewrite them.
    Stored(usize),
}

/// A column of the primary key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct KeyColumn {
    /// Its position in [`Table::columns`].
    pub column: usize,
    /// Its storage size, from 1 to 5, which bounds an INTEGER's values.
    #[serde(default, skip_serializing_if = "is_default")]
    pub size: Option<u8>,
}

impl KeyColumn {
    /// Refuses a `value` of the column `name` that does not fit its storage size.
    #[inline]
    pub fn check(self, name: &str, value: Value<'_>) -> Result<()> {
        let (Some(size @ 1..=4), Some(number)) = (self.size, value.as_i64()) else {
            return Ok(());
        };
        // Each byte holds seven bits, and one of them is the sign.
        let bound = (1u64 << (7 * size - 1)) - 1;
        if number.unsigned_abs() <= bound {
            return Ok(());
        }
        Err(Error::invalid(format!(
            "{number} does not fit key column {name}: storage size {size} holds -{bound} to {bound}"
        )))
    }
}

/// What makes or constrains the values of a column.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Generator {
    /// GENERATED ... AS IDENTITY.
    Identity(Identity),
    /// AS UUID.
    Uuid {
        /// Whether it says GENERATED BY DEFAULT.
        generated: bool,
    },
    /// AS MR_COUNTER. The column is not nullable, and its default is zero.
    Counter,
}

/// Prints the clause that follows the type of the column.
impl fmt::Display for Generator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Generator::Identity(identity) => identity.fmt(f),
            Generator::Uuid { generated: false } => f.write_str("AS UUID"),
            Generator::Uuid { generated: true } => f.write_str("AS UUID GENERATED BY DEFAULT"),
            Generator::Counter => f.write_str("AS MR_COUNTER"),
        }
    }
}

/// An MR_COUNTER inside a JSON value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct JsonCounter {
    /// The slot of the JSON column, or 0 for the document of a JSON collection.
    pub slot: usize,
    /// The fields that lead from that value to the counter.
    pub path: Vec<String>,
    /// INTEGER, LONG or NUMBER.
    #[serde(rename = "type")]
    pub ty: Type,
}

impl JsonCounter {
    /// The path as SQL.
    pub fn path_text(&self) -> String {
        let steps: Vec<PathStep> = self.path.iter().cloned().map(PathStep::Field).collect();
        PathText(&steps).to_string()
    }
}

/// Prints its definition.
impl fmt::Display for JsonCounter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} AS {} MR_COUNTER", self.path_text(), self.ty)
    }
}

/// A column or record field that was dropped. Oracle lets its name be reused only with the same
/// type.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DroppedField {
    /// Its path, in lower case.
    pub path: String,
    /// Its type, as [`Table::signature`] puts it.
    pub signature: String,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_storage_size_bounds_both_signs() {
        for (size, bound) in [(1, 63), (2, 8191), (3, 1_048_575), (4, 134_217_727)] {
            let key = KeyColumn { column: 0, size: Some(size) };
            for sign in [1, -1] {
                assert!(key.check("k", Value::Integer(sign * bound)).is_ok());
                let error = key.check("k", Value::Integer(sign * (bound + 1))).unwrap_err();
                assert!(error.message().ends_with(&format!(" to {bound}")), "{error}");
            }
        }
    }

    #[test]
    fn a_name_knows_its_relatives() {
        let name = TableName::new(Some("Eu.North"), "Shop.Aisle.Bin");
        assert_eq!(name.key(), "eu.north:shop.aisle.bin");
        assert_eq!(name.local_name(), "Bin");
        assert_eq!(name.root().to_string(), "Eu.North:Shop");
        assert!(name.root().is_ancestor_of(&name));
        assert!(!TableName::new(Some("eu.north"), "sho").is_ancestor_of(&name));
    }
}
