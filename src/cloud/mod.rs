//! The rules and the prices of Oracle's cloud service, for the shell, `check` and the server.
//!
//! A connection whose options hold a [`Cloud`] refuses what the service would, and counts the
//! [`Units`] that its work would cost there.

mod capacity;
mod ddl;
pub mod limits;
mod meter;
mod sizes;
mod usage;

pub use capacity::{check_limits, throughput};
pub use ddl::{no_namespaces, refuse_unsupported};
pub use meter::{BatchBill, Meter, Units};
pub use sizes::row_kb;
pub use usage::{PERIOD_SECONDS, Period, Resource, Usage};

use crate::schema::CloudSettings;

/// The partitions of a table, as in Oracle's simulator.
pub const PARTITIONS: u64 = 10;

/// The partition that holds the rows with this encoded shard key. Oracle's hash also takes in an id
/// that the store gives to the table, so no two tables there are split alike.
pub fn partition(shard_key: &[u8]) -> u64 {
    rapidhash::v3::rapidhash_v3(shard_key) % PARTITIONS
}

/// The settings with which a connection simulates the cloud service, and the cost of its work.
#[derive(Clone, Debug)]
pub struct Cloud {
    /// Whether a tenancy's default quotas hold. Oracle's simulator ignores them.
    pub has_quotas: bool,
    /// The limits and tags that CREATE TABLE gives to a root table.
    pub new_tables: CloudSettings,
    /// Whether queries and gets have ABSOLUTE consistency, which doubles their price.
    pub is_absolute: bool,
    /// A page of a query ends once it has read more than this.
    pub max_read_kb: u64,
    /// An UPDATE fails once it has written more than this.
    pub max_write_kb: u64,
    /// Set while scans only find out what a LIMIT costs.
    pub trial: Option<Trial>,
    /// The units so far.
    pub meter: Meter,
}

/// A scan whose results are dropped.
#[derive(Clone, Copy, Debug)]
pub struct Trial {
    /// The only partition that it reads.
    pub partition: Option<u64>,
}

impl Default for Cloud {
    fn default() -> Self {
        Cloud {
            has_quotas: true,
            new_tables: CloudSettings::default(),
            is_absolute: false,
            max_read_kb: limits::REQUEST_KB,
            max_write_kb: limits::REQUEST_KB,
            trial: None,
            meter: Meter::default(),
        }
    }
}
