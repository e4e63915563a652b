//! A database that threads share.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use super::{Connection, Options, TestSwitches};
use crate::storage::{Location, OpenOptions, Store};

/// A database, in a file or in memory. Its clones share it, and each thread takes a
/// [`Connection`] of its own.
///
/// A reader sees one snapshot, and neither blocks nor is blocked, in this process or another. There
/// is one writer at a time. The file is opened when a statement first needs it, and closed when the
/// last clone and connection are dropped.
///
/// ```
/// let database = nosqlsh::Database::in_memory();
/// database.connect().execute("CREATE TABLE t (k INTEGER, PRIMARY KEY(k))")?;
/// std::thread::scope(|scope| {
///     for k in 0..4 {
///         let mut connection = database.connect();
///         scope.spawn(move || connection.execute(&format!("INSERT INTO t VALUES ({k})")));
///     }
/// });
/// assert_eq!(database.connect().execute("SELECT * FROM t")?.into_rows().count(), 4);
/// # Ok::<(), nosqlsh::Error>(())
/// ```
#[derive(Clone)]
pub struct Database {
    pub(super) store: Arc<Store>,
    pub(super) options: Options,
    pub(super) switches: TestSwitches,
}

impl Database {
    /// The database in the file at `path`, which is created on the first write.
    pub fn open(path: impl Into<PathBuf>) -> Self {
        Database::with_options(Location::File(path.into()), Options::default())
    }

    /// An empty database that lives in memory.
    pub fn in_memory() -> Self {
        Database::with_options(Location::Memory, Options::default())
    }

    /// The database at `location`. Its connections start with `options`.
    pub fn with_options(location: Location, options: Options) -> Self {
        Database::with_switches(location, options, TestSwitches::default())
    }

    #[doc(hidden)]
    pub fn with_switches(location: Location, options: Options, switches: TestSwitches) -> Self {
        let open = OpenOptions { memory: options.memory, monitor: switches.monitor.clone() };
        Database { store: Store::new(location, open), options, switches }
    }

    /// A new connection, in the default namespace.
    pub fn connect(&self) -> Connection {
        Connection::new(self.clone())
    }

    /// Where it lives.
    pub fn location(&self) -> &Location {
        &self.store.location
    }
}

impl fmt::Debug for Database {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Database").field("location", self.location()).finish_non_exhaustive()
    }
}
