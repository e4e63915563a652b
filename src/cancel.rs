//! Stopping a running statement from another thread.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::error::{Error, ErrorKind, Result};

/// A flag that running statements watch. Its clones share it.
///
/// ```
/// use nosqlsh::{Connection, ErrorKind};
///
/// let mut connection = Connection::in_memory();
/// connection.execute("CREATE TABLE t (id INTEGER, PRIMARY KEY(id))")?;
/// let canceller = connection.canceller();
/// canceller.cancel(); // usually from another thread
/// let error = connection.execute("INSERT INTO t VALUES (1)").unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::Cancelled);
///
/// canceller.reset();
/// connection.execute("INSERT INTO t VALUES (1)")?;
/// # Ok::<(), nosqlsh::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Canceller(Arc<AtomicBool>);

impl Canceller {
    /// Makes the running statement, and every later one, fail until [`reset`](Self::reset).
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Lets statements run again.
    pub fn reset(&self) {
        self.0.store(false, Ordering::Relaxed);
    }

    /// The flag itself, for a signal handler to set.
    pub fn flag(&self) -> Arc<AtomicBool> {
        Arc::clone(&self.0)
    }

    /// Fails if the flag is set.
    #[inline]
    pub fn check(&self) -> Result<()> {
        if self.0.load(Ordering::Relaxed) {
            return Err(Error::new(ErrorKind::Cancelled, "the statement was cancelled"));
        }
        Ok(())
    }
}
