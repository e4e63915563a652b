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

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use crate::error::Error;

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

/// An anonymous file in `folder`, or in the system's temporary folder if that one is read-only.
fn temporary_file(folder: &Path) -> io::Result<File> {
    use io::ErrorKind::{PermissionDenied, ReadOnlyFilesystem};
    tempfile::tempfile_in(folder).or_else(|error| match error.kind() {
        PermissionDenied | ReadOnlyFilesystem => tempfile::tempfile(),
        _ => Err(error),
    })
}

fn cannot_write(folder: &Path, error: io::Error) -> Error {
    let folder = folder.display();
    Error::from(error).within(format_args!("cannot write a temporary file in {folder}"))
}
