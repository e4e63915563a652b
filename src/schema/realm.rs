//! Namespaces and regions.

use serde::{Deserialize, Serialize};

use super::is_default;

/// The namespaces and regions of a database: the part of its schema that is not in any table.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Realm {
    /// The namespaces that were created, as written.
    #[serde(default, skip_serializing_if = "is_default")]
    pub namespaces: Vec<String>,
    /// The name that SET LOCAL REGION gave.
    #[serde(default, skip_serializing_if = "is_default")]
    pub local_region: Option<String>,
    /// Every remote region that was ever created, in order of creation. Its position gives its id.
    #[serde(default, skip_serializing_if = "is_default")]
    pub remote_regions: Vec<RemoteRegion>,
}

/// A region that CREATE REGION named.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RemoteRegion {
    /// Its name, as written.
    pub name: String,
    /// Whether it was dropped. It keeps its id, in case it is created again.
    #[serde(default, skip_serializing_if = "is_default")]
    pub dropped: bool,
}

impl Realm {
    /// The id of the local region. Those of the remote regions follow it.
    pub const LOCAL_REGION_ID: usize = 1;

    /// Whether a namespace with this name, in any letter case, was created.
    pub fn has_namespace(&self, name: &str) -> bool {
        self.namespaces.iter().any(|known| known.eq_ignore_ascii_case(name))
    }

    /// Whether `name`, in any letter case, names the local region.
    pub fn is_local_region(&self, name: &str) -> bool {
        self.local_region.as_ref().is_some_and(|local| local.eq_ignore_ascii_case(name))
    }

    /// The id of the remote region with this name, dropped or not.
    pub fn remote_region_id(&self, name: &str) -> Option<usize> {
        let position = self.remote_regions.iter().position(|it| it.name.eq_ignore_ascii_case(name));
        position.map(|position| Realm::LOCAL_REGION_ID + 1 + position)
    }

    /// The names of the remote regions that are not dropped, in the order of their ids.
    pub fn active_remote_regions(&self) -> impl Iterator<Item = &str> {
        self.remote_regions.iter().filter(|it| !it.dropped).map(|it| it.name.as_str())
    }

    /// The declared spelling of the remote region `name`, unless it is unknown or dropped.
    pub fn active_remote_region(&self, name: &str) -> Option<&str> {
        self.active_remote_regions().find(|known| known.eq_ignore_ascii_case(name))
    }
}
