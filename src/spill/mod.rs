//! Records of bytes that may outgrow memory.
//!
//! A record is a key and a payload. Everything bulky (query results, sorts, groups, imports,
//! index builds) moves as records, so one [`Sorter`] and one [`Spool`] serve them all. Temporary
//! files have no name, so no crash can leave one behind.

mod batch;
mod buffer;
mod bytes;
mod sorter;
mod spool;

use std::path::PathBuf;

pub use batch::{Batch, Record};
pub use buffer::SpillBuffer;
pub use bytes::{PREFETCH_COUNT, compare_keys, leading_bytes, prefetch};
pub use sorter::{Sorted, Sorter};
pub use spool::{Spool, SpoolReader};

/// The memory, threads and temporary folder that one operator may use.
#[derive(Clone, Debug)]
pub struct Budget {
    /// Bytes of memory before it spills.
    pub memory: usize,
    /// Threads that it may keep busy.
    pub threads: usize,
    /// Where it spills.
    pub folder: std::sync::Arc<PathBuf>,
}

impl Budget {
    /// The budget of each of `parts` operators that share this one.
    #[must_use]
    pub fn shared_by(&self, parts: usize) -> Budget {
        Budget { memory: self.memory / parts.max(1), ..self.clone() }
    }
}
