//! Secondary indexes.

use serde::{Deserialize, Serialize};

use crate::value::{OwnedValue, Type};

/// The definition of a secondary index.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Index {
    /// Its name, as written.
    pub name: String,
    /// What it sorts by, in order.
    pub fields: Vec<IndexField>,
    /// False for WITH NO NULLS, which leaves out entries that hold NULL, JSON null or nothing.
    pub with_nulls: bool,
    /// WITH UNIQUE KEYS PER ROW: one row may not yield an entry twice.
    pub unique_keys_per_row: bool,
    /// Its COMMENT.
    pub comment: Option<String>,
}

/// One component of an index.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct IndexField {
    /// The way from the row to the value. Columns and record fields are spelt as declared. It is
    /// empty for a function of the row itself, such as `modification_time()`.
    pub path: Vec<PathStep>,
    /// What `AS` says of a path into JSON.
    pub declared: Option<IndexedAs>,
    /// The function whose result is indexed.
    pub function: Option<IndexFunction>,
    /// The type of what is indexed, after the function if there is one.
    pub key_type: Type,
}

/// A step of an index path.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PathStep {
    /// `.name`
    Field(String),
    /// `[]`
    Elements,
    /// `.keys()`
    Keys,
    /// `.values()`
    Values,
}

/// The declared type of a path into JSON.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum IndexedAs {
    /// An atomic type, or ANYATOMIC.
    Atomic(Type),
    /// A GeoJSON point.
    Point,
    /// Any GeoJSON geometry, with the tuning object if one was given.
    Geometry(Option<OwnedValue>),
}

/// The function of a functional index.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct IndexFunction {
    /// Its name in the registry.
    pub name: String,
    /// The constant arguments that follow the path.
    pub arguments: Vec<OwnedValue>,
}
