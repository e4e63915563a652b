//! The options of a database, and its clock.

use std::fmt::Debug;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use crate::cancel::Canceller;
use crate::cloud::Cloud;
use crate::exec::ExecContext;
use crate::limits;
use crate::plan::Strategy;
use crate::spill::Budget;
use crate::storage::{Location, Monitor};
use crate::value::Arithmetic;

/// Tells the time. Expiry and `current_time()` follow it.
pub trait Clock: Debug + Send + Sync {
    /// Milliseconds since 1970 began in UTC.
    fn now_millis(&self) -> i64;
}

/// The computer's clock.
#[derive(Clone, Copy, Debug, Default)]
pub struct SystemClock;

impl Clock for SystemClock {
    #[expect(clippy::disallowed_methods, reason = "this is the clock that all else reads")]
    fn now_millis(&self) -> i64 {
        SystemTime::now()
            .duration_since(SystemTime::UNIX_EPOCH)
            .map_or(0, |it| it.as_millis() as i64)
    }
}

/// The settings of a [`Database`](super::Database). No result depends on the memory or the threads.
///
/// ```
/// use nosqlsh::{Database, Location, Options};
///
/// let options = Options { memory: 32 << 20, read_only: true, ..Options::default() };
/// let database = Database::with_options(Location::File("shop.redb".into()), options);
/// ```
#[derive(Clone, Debug)]
pub struct Options {
    /// The source of the time.
    pub clock: Arc<dyn Clock>,
    /// How numbers are rounded, and whether they wrap.
    pub arithmetic: Arithmetic,
    /// How many rows one UPDATE may change.
    pub update_limit: u64,
    /// JSON text that statements store as the last-write metadata of the rows that they write.
    pub write_metadata: Option<Arc<str>>,
    /// Shuffles the rows of queries without ORDER BY, with this seed.
    #[doc(hidden)]
    pub shuffle_seed: Option<u64>,
    /// Applies the rules of Oracle's cloud service, plans as Oracle would, and counts units.
    #[doc(hidden)]
    pub cloud: Option<Cloud>,
    /// The bytes of memory to stay within. Sorts and groups that need more spill to disk.
    pub memory: usize,
    /// How many threads a large scan, sort or import may use.
    pub threads: usize,
    /// How long a write waits for the write lock.
    pub busy_timeout: Duration,
    /// Whether every write is refused.
    pub read_only: bool,
}

/// What the project's own tests change in a database. No result depends on these.
#[derive(Clone, Debug, Default)]
pub struct TestSwitches {
    /// Plans every statement anew.
    pub no_plan_cache: bool,
    /// Runs every query as a plain scan.
    pub no_indexes: bool,
    /// Sees each read, write and sync of the file, and may fail it.
    pub monitor: Option<Arc<dyn Monitor>>,
}

impl Default for Options {
    fn default() -> Self {
        Options {
            clock: Arc::new(SystemClock),
            arithmetic: Arithmetic::EXACT,
            update_limit: limits::UPDATED_ROWS,
            write_metadata: None,
            shuffle_seed: None,
            cloud: None,
            memory: 256 << 20,
            threads: std::thread::available_parallelism().map_or(1, |cores| cores.get().min(8)),
            busy_timeout: Duration::from_secs(30),
            read_only: false,
        }
    }
}

impl Options {
    pub(crate) fn budget(&self, location: &Location) -> Budget {
        // The system's temporary folder is often in memory, which would defeat spilling.
        let folder = match location {
            Location::File(path) => {
                let beside = path.parent().filter(|folder| *folder != Path::new(""));
                beside.map_or_else(|| PathBuf::from("."), Path::to_owned)
            }
            Location::Memory => std::env::temp_dir(),
        };
        Budget { memory: self.memory / 5, threads: self.threads.max(1), folder: folder.into() }
    }

    pub(crate) fn strategy(&self, switches: &TestSwitches) -> Strategy {
        match (&self.cloud, !switches.no_indexes) {
            (Some(_), _) => Strategy::AsOracle,
            (None, true) => Strategy::Fastest,
            (None, false) => Strategy::Scan,
        }
    }

    pub(crate) fn run<'r>(
        &'r self,
        budget: &'r Budget,
        canceller: &'r Canceller,
    ) -> ExecContext<'r> {
        ExecContext {
            now: self.clock.now_millis(),
            arithmetic: self.arithmetic,
            budget,
            canceller,
            parameters: &[],
            update_limit: self.update_limit,
            metadata: self.write_metadata.as_deref(),
            shuffle_seed: self.shuffle_seed,
            cloud: self.cloud.as_ref(),
        }
    }
}
