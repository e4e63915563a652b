//! Namespaces and regions.

use serde::{Deserialize, Serialize};

/// What belongs to the database as a whole.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Realm {
    /// The namespaces that were created, as written.
    pub namespaces: Vec<String>,
}
