//! The parts of an index path. A catalog stores them as they are, so their names are part of the
//! file format.

use serde::{Deserialize, Serialize};

use crate::value::{OwnedValue, Type};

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
    /// `row_metadata()`, which can only start a path.
    Metadata,
}

impl PathStep {
    /// Whether the step can yield several items.
    pub fn is_multi_key(&self) -> bool {
        matches!(self, PathStep::Elements | PathStep::Keys | PathStep::Values)
    }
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
    Geometry(#[serde(with = "crate::value::stored_option")] Option<OwnedValue>),
}
