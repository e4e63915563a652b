//! The timeout, consistency and durability of requests to a cluster.

use std::time::Duration;

use crate::limits;

/// The settings of each request to a cluster. The default is that of Oracle's shell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Policy {
    /// How long one request may take, with its retries. A query makes one for each batch of rows.
    pub timeout: Duration,
    /// Whether a read may go to a replica that lags.
    pub is_eventual: bool,
    /// When a write counts as done.
    pub durability: Durability,
    /// How many rows one UPDATE may change. This applies to a file too.
    pub update_limit: u64,
}

impl Default for Policy {
    fn default() -> Self {
        let durability = Durability::commit(SyncPolicy::Sync);
        Policy {
            timeout: Duration::from_secs(5),
            is_eventual: false,
            durability,
            update_limit: limits::UPDATED_ROWS,
        }
    }
}

/// When a write counts as done.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Durability {
    /// The master's sync policy.
    pub master: SyncPolicy,
    /// A replica's sync policy.
    pub replica: SyncPolicy,
    /// Which replicas must acknowledge it.
    pub acknowledgement: Acknowledgement,
}

impl Durability {
    /// Oracle's `COMMIT_SYNC` and its like: most replicas have the write in memory.
    pub fn commit(master: SyncPolicy) -> Self {
        Durability {
            master,
            replica: SyncPolicy::NoSync,
            acknowledgement: Acknowledgement::Majority,
        }
    }
}

/// Where a node must have put a write before it acknowledges. The numbers are the protocol's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SyncPolicy {
    /// To disk.
    Sync = 1,
    /// To its own memory.
    NoSync = 2,
    /// To the operating system.
    WriteNoSync = 3,
}

/// Which replicas must acknowledge a write. The numbers are the protocol's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Acknowledgement {
    /// All.
    All = 1,
    /// None.
    None = 2,
    /// Enough for a majority.
    Majority = 3,
}
