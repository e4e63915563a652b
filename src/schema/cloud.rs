//! What Oracle's cloud service records about a table.

use serde::{Deserialize, Serialize};

/// The limits and tags of a table.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct CloudSettings {
    /// A child table has none, as it shares those of its root.
    pub limits: Option<TableLimits>,
    /// JSON text.
    pub free_form_tags: Option<String>,
    /// JSON text.
    pub defined_tags: Option<String>,
}

/// How much a table may hold, and how fast it may be used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TableLimits {
    /// Its throughput.
    pub capacity: Capacity,
    /// Its size.
    pub storage_gb: u32,
}

/// The throughput of a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Capacity {
    /// A fixed number of units a second.
    Provisioned {
        /// For reads.
        read_units: u32,
        /// For writes.
        write_units: u32,
    },
    /// Whatever is used.
    OnDemand,
}
