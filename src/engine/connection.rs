//! A session with a database.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::cache::PlanCache;
use super::transactions::{TransactionLevel, TransactionManager};
use super::{Database, Options, Parameters};
use crate::cancel::Canceller;
use crate::check::ddl::existing_table;
use crate::error::{ErrorKind, Result};
use crate::exec::{self, Load, TableDefiner};
use crate::plan::Trees;
use crate::schema::{Catalog, Table, TableName};
use crate::spill::Budget;
use crate::storage::{AccessMode, Location, StorageTransaction, Wait};
use crate::value::{Arithmetic, Value};

/// Runs statements on a [`Database`], for one thread or client at a time.
///
/// Outside a [transaction](Self::transaction), each statement sees all that was committed before it
/// began, is atomic, and is on disk when it returns.
///
/// ```
/// use nosqlsh::{Connection, Parameters};
///
/// let mut connection = Connection::in_memory(); // or Connection::open("shop.redb")
/// connection.execute("CREATE TABLE users (id INTEGER, name STRING, PRIMARY KEY(id))")?;
///
/// let user = Parameters::serialized(&(1, "Ana"))?;
/// let inserted = connection.execute_with("INSERT INTO users VALUES (?, ?)", &user)?;
/// assert_eq!(inserted.rows_changed(), 1);
/// # Ok::<(), nosqlsh::Error>(())
/// ```
pub struct Connection {
    pub(super) database: Database,
    pub(super) options: Options,
    pub(super) budget: Budget,
    pub(super) canceller: Canceller,
    pub(super) transactions: TransactionManager,
    pub(super) plans: PlanCache,
    pub(super) namespace: Option<String>,
    /// The shell's variables, when this is its [`Backend`](crate::backend::Backend).
    pub(crate) shell_variables: Parameters,
    pub(super) notes: Vec<String>,
}

impl Connection {
    /// A connection to [`Database::open`].
    pub fn open(path: impl Into<PathBuf>) -> Self {
        Database::open(path).connect()
    }

    /// A connection to [`Database::in_memory`].
    pub fn in_memory() -> Self {
        Database::in_memory().connect()
    }

    /// A connection to [`Database::with_options`].
    pub fn with_options(location: Location, options: Options) -> Self {
        Database::with_options(location, options).connect()
    }

    pub(super) fn new(database: Database) -> Self {
        let (options, canceller) = (database.options.clone(), Canceller::default());
        let wait = Wait { timeout: options.busy_timeout, canceller: canceller.clone() };
        Connection {
            budget: options.budget(database.location()),
            transactions: TransactionManager::new(
                Arc::clone(&database.store),
                wait,
                options.read_only,
            ),
            database,
            options,
            canceller,
            plans: PlanCache::default(),
            namespace: None,
            shell_variables: Parameters::new(),
            notes: Vec::new(),
        }
    }

    /// Its database, which gives further connections.
    pub fn database(&self) -> &Database {
        &self.database
    }

    /// The options that it was opened with.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// Where it lives.
    pub fn location(&self) -> &Location {
        self.database.location()
    }

    /// The memory budget and spill folder of one sort or spool.
    pub(crate) fn budget(&self) -> &Budget {
        &self.budget
    }

    /// A handle with which another thread can stop the running statement.
    pub fn canceller(&self) -> Canceller {
        self.canceller.clone()
    }

    /// Makes it watch `canceller` in place of its own.
    pub fn set_canceller(&mut self, canceller: Canceller) {
        self.transactions.wait.canceller = canceller.clone();
        self.canceller = canceller;
    }

    /// Sets how long a write waits for the write lock.
    pub fn set_busy_timeout(&mut self, timeout: Duration) {
        self.transactions.wait.timeout = timeout;
        self.options.busy_timeout = timeout;
    }

    /// Sets how later statements round numbers, and whether these wrap.
    pub fn set_arithmetic(&mut self, arithmetic: Arithmetic) {
        self.options.arithmetic = arithmetic;
    }

    /// Changes the options of its later statements. Those of the file and its locks stay.
    pub(crate) fn configure(&mut self, change: impl FnOnce(&mut Options)) {
        let memory = self.options.memory;
        change(&mut self.options);
        if self.options.memory != memory {
            self.budget = self.options.budget(self.location());
        }
    }

    /// The notes that statements have produced since the last call.
    pub fn take_notes(&mut self) -> Vec<String> {
        std::mem::take(&mut self.notes)
    }

    /// Sets the namespace for unqualified table names. `None` is the default namespace.
    pub fn set_namespace(&mut self, namespace: Option<&str>) {
        if self.namespace() != namespace {
            self.namespace = namespace.map(str::to_owned);
            self.plans.clear();
        }
    }

    /// The namespace for unqualified table names.
    pub fn namespace(&self) -> Option<&str> {
        self.namespace.as_deref()
    }

    /// Lets the statements that follow share one commit, which is what makes many small writes
    /// fast. One that fails leaves no trace, and those before it stay pending. Until the first
    /// write, they read one snapshot.
    pub fn begin_group(&mut self) {
        self.transactions.is_grouping = true;
    }

    /// Whether the group holds the write lock. If so, its results must not be reported before
    /// [`commit_group`](Self::commit_group) has succeeded.
    #[inline]
    pub fn has_uncommitted(&self) -> bool {
        self.transactions.has_uncommitted()
    }

    /// Whether others are likely to be waiting for the group to end.
    pub(crate) fn is_contended(&self) -> bool {
        self.transactions.is_contended()
    }

    /// Makes the next statement of a group that only reads see later commits.
    pub fn refresh_snapshot(&mut self) {
        self.transactions.refresh_snapshot();
    }

    /// Ends the group. If this fails, its pending statements are lost. Within a transaction, they
    /// are a part of that.
    pub fn commit_group(&mut self) -> Result<()> {
        self.transactions.commit_group()
    }

    /// Ends the group, and closes the file until the next statement, unless something else is using
    /// it.
    pub fn release(&mut self) -> Result<()> {
        let committed = self.commit_group();
        self.database.store.close_idle_handles();
        committed
    }

    /// Runs `work`, which uses the current transaction, as one statement.
    #[inline]
    pub(super) fn statement<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let result = work(self);
        self.transactions.end_statement(result)
    }

    /// Calls `read` with the schema.
    #[doc(hidden)]
    pub fn with_catalog<T>(&mut self, read: impl FnOnce(&dyn Catalog) -> Result<T>) -> Result<T> {
        self.transactions.atomically(AccessMode::Read, |transaction| read(transaction))
    }

    /// The definition of the table `name` or `namespace:name`.
    #[doc(hidden)]
    pub fn table(&mut self, name: &str) -> Result<Arc<Table>> {
        let name = TableName::parse(name, self.namespace());
        self.with_catalog(|catalog| existing_table(&name, catalog))
    }

    /// The last value that the table's IDENTITY column generated.
    #[doc(hidden)]
    pub fn last_identity(&mut self, table: &Table) -> Result<Option<i128>> {
        self.transactions
            .atomically(AccessMode::Read, |transaction| transaction.last_identity(&table.name))
    }

    /// A number that tells the table from any earlier one of its name.
    pub(crate) fn table_id(&mut self, table: &Table) -> Result<u64> {
        self.transactions
            .atomically(AccessMode::Read, |transaction| transaction.table_id(&table.name))
    }

    /// Replaces all that the database holds with what `source` sees, in one statement.
    pub(crate) fn replace_with(&mut self, source: &mut Connection) -> Result<()> {
        let run = self.options.run(&self.budget, &self.canceller);
        self.transactions.write(run, |transaction| {
            transaction.clear()?;
            source
                .transactions
                .atomically(AccessMode::Read, |it| it.copy_to(transaction, run.canceller))
        })
    }

    /// Tells without a scan whether any row of the table can have an expiry.
    pub(crate) fn may_have_expiring_rows(&mut self, table: &Table) -> Result<bool> {
        let earliest = |it: &mut StorageTransaction| it.earliest_expiry(&table.name);
        Ok(self.transactions.atomically(AccessMode::Read, earliest)?.is_some())
    }

    /// Writes the row whose columns are the fields of `document`. Returns whether it replaced one.
    pub fn put(&mut self, table: &str, document: Value<'_>) -> Result<bool> {
        let name = self.table(table)?.name.clone();
        let run = self.options.run(&self.budget, &self.canceller);
        self.transactions.write(run, |transaction| {
            exec::put(&Trees::of(&existing_table(&name, transaction)?), document, run, transaction)
        })
    }

    /// Writes many rows: all of them if `fill` succeeds and finishes each table that it starts, and
    /// otherwise none.
    ///
    /// ```
    /// use nosqlsh::{Connection, RowBatch, Value};
    ///
    /// let mut connection = Connection::in_memory();
    /// connection.execute("CREATE TABLE t (id INTEGER, PRIMARY KEY(id))")?;
    /// let loaded = connection.load(|load| {
    ///     let mut table = load.table("t")?;
    ///     let (mut builder, mut rows) = (table.builder(), RowBatch::default());
    ///     for id in 0..1000 {
    ///         builder.add_columns(&[Value::Integer(id)], &mut rows)?;
    ///     }
    ///     table.write(&rows)?;
    ///     table.finish()
    /// })?;
    /// assert_eq!(loaded.rows, 1000);
    /// # Ok::<(), nosqlsh::Error>(())
    /// ```
    pub fn load<T>(&mut self, fill: impl FnOnce(&mut Load<'_>) -> Result<T>) -> Result<T> {
        self.load_defining(None, fill)
    }

    /// As [`load`](Self::load). A missing table is created with the definition that `definer`
    /// gives.
    pub(crate) fn load_defining<T>(
        &mut self,
        definer: Option<TableDefiner<'_>>,
        fill: impl FnOnce(&mut Load<'_>) -> Result<T>,
    ) -> Result<T> {
        // A load writes as it goes, so only a rollback can undo it.
        let mut transaction = self.begin_guarded(TransactionLevel::Write)?;
        let Connection { options, budget, canceller, namespace, transactions, .. } =
            &mut *transaction;
        let run = options.run(budget, canceller);
        let filled = transactions.run(AccessMode::Write, |it| {
            let mut load = Load::new(run, it, namespace.as_deref(), definer);
            fill(&mut load).and_then(|filled| load.check_finished().map(|()| filled))
        });
        let filled = filled.map_err(|error| match error.kind() {
            // redb may have been stopped halfway through a change.
            ErrorKind::Corrupt => transactions.abandon(error, true),
            _ => transactions.handle_storage_error(error),
        })?;
        transaction.commit().map(|()| filled)
    }
}

impl fmt::Debug for Connection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Connection")
            .field("location", self.location())
            .field("namespace", &self.namespace)
            .field("transaction_depth", &self.transaction_depth())
            .finish_non_exhaustive()
    }
}
