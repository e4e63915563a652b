//! The public API: a [`Connection`] that runs statements.

mod cache;
mod keyed;
mod options;
mod pages;
mod prepared;
mod rows;
mod shape;
mod sharing;
mod statement;
mod transactions;
mod upkeep;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

pub use options::{Clock, Options, SystemClock};
pub use prepared::StatementKind;
pub use rows::{Outcome, Rows};
pub(crate) use statement::unbound;
pub use statement::{Prepared, Reply};

/// The former name of a [`Connection`].
pub type Database = Connection;

use crate::cancel::Canceller;
use crate::check::ddl::existing_table;
use crate::error::Result;
use crate::exec::{self, Definer, Load};
use crate::plan::Trees;
use crate::schema::{Catalog, Table, TableName};
use crate::spill::Budget;
use crate::storage::{Access, Location, Transaction, contain};
use crate::value::{Arithmetic, OwnedValue, Value};
use cache::PlanCache;
use transactions::Transactions;

/// A database, with the namespace and the variables that its statements see.
///
/// Each statement is atomic, and on disk when it returns. The file is locked from the first
/// statement until [`release`](Self::release) or drop: shared while statements only read, and
/// exclusively from the first write on.
pub struct Connection {
    options: Options,
    budget: Budget,
    canceller: Canceller,
    transactions: Transactions,
    plans: PlanCache,
    namespace: Option<String>,
    variables: BTreeMap<String, OwnedValue>,
    notes: Vec<String>,
}

impl Connection {
    /// The database in the file at `path`, which is created on the first write.
    pub fn open(path: impl Into<PathBuf>) -> Self {
        Connection::with_options(Location::File(path.into()), Options::default())
    }

    /// An empty database that lives in memory.
    pub fn in_memory() -> Self {
        Connection::with_options(Location::Memory, Options::default())
    }

    /// The database at `location`. Nothing is opened until it is needed.
    pub fn with_options(location: Location, options: Options) -> Self {
        let canceller = Canceller::default();
        Connection {
            budget: options.budget(&location),
            transactions: Transactions::new(options.store(location, &canceller)),
            options,
            canceller,
            plans: PlanCache::default(),
            namespace: None,
            variables: BTreeMap::new(),
            notes: Vec::new(),
        }
    }

    /// The options that it was opened with.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// Where it lives.
    pub fn location(&self) -> &Location {
        self.transactions.location()
    }

    /// What one of its sorts or spools may use, and where that spills.
    pub fn budget(&self) -> &Budget {
        &self.budget
    }

    /// A handle with which another thread can stop the running statement.
    pub fn canceller(&self) -> Canceller {
        self.canceller.clone()
    }

    /// Makes it watch `canceller` in place of its own.
    pub fn set_canceller(&mut self, canceller: Canceller) {
        self.transactions.terms().canceller = canceller.clone();
        self.canceller = canceller;
    }

    /// Sets how long to wait for another process to let go of the file.
    pub fn set_busy_timeout(&mut self, timeout: Duration) {
        self.transactions.terms().busy_timeout = timeout;
        self.options.busy_timeout = timeout;
    }

    /// Sets how later statements round numbers, and whether these wrap.
    pub fn set_arithmetic(&mut self, arithmetic: Arithmetic) {
        self.options.arithmetic = arithmetic;
    }

    /// The remarks that statements have left since the last call.
    pub fn take_notes(&mut self) -> Vec<String> {
        std::mem::take(&mut self.notes)
    }

    /// Gives a value to the variable `$name`, or with a number for a name, to that `?`.
    pub fn bind(&mut self, name: &str, value: OwnedValue) {
        let name = name.trim_start_matches('$');
        match self.variables.get_mut(name) {
            Some(bound) => *bound = value,
            None => drop(self.variables.insert(name.to_owned(), value)),
        }
    }

    /// Takes a variable's value away.
    pub fn unbind(&mut self, name: &str) {
        self.variables.remove(name.trim_start_matches('$'));
    }

    /// Takes the values of all variables away.
    pub fn unbind_all(&mut self) {
        self.variables.clear();
    }

    /// The variables that have values, by their names without the `$`.
    pub fn variables(&self) -> &BTreeMap<String, OwnedValue> {
        &self.variables
    }

    /// Sets the namespace of table names that give none. `None` is the default namespace.
    pub fn set_namespace(&mut self, namespace: Option<&str>) {
        if self.namespace() != namespace {
            self.namespace = namespace.map(str::to_owned);
            self.plans.clear();
        }
    }

    /// The namespace of table names that give none.
    pub fn namespace(&self) -> Option<&str> {
        self.namespace.as_deref()
    }

    /// Lets the statements that follow share one commit, which is what makes many small writes
    /// fast. One that fails leaves no trace, and those before it stay pending.
    pub fn begin_group(&mut self) {
        self.transactions.begin_group();
    }

    /// Whether there are results that must not be reported before
    /// [`commit_group`](Self::commit_group) has succeeded.
    pub fn has_uncommitted(&self) -> bool {
        self.transactions.has_uncommitted()
    }

    /// Ends the group. If this fails, its pending statements are lost.
    pub fn commit_group(&mut self) -> Result<()> {
        self.transactions.commit_group()
    }

    /// Commits, closes the file and lets other processes have it until the next statement.
    pub fn release(&mut self) -> Result<()> {
        self.transactions.release()
    }

    /// Whether another process waits for [`release`](Self::release).
    pub fn is_awaited(&self) -> bool {
        self.transactions.is_awaited()
    }

    /// Runs `work`, which uses the current transaction, as one statement.
    #[inline]
    fn statement<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let result = contain(|| work(self));
        self.transactions.end_statement(result)
    }

    /// Looks at the schema.
    pub fn with_catalog<T>(&mut self, read: impl FnOnce(&dyn Catalog) -> Result<T>) -> Result<T> {
        self.transactions.atomically(Access::Read, |transaction| read(transaction))
    }

    /// The definition of the table `name` or `namespace:name`.
    pub fn table(&mut self, name: &str) -> Result<Arc<Table>> {
        let name = TableName::parse(name, self.namespace());
        self.with_catalog(|catalog| existing_table(&name, catalog))
    }

    /// The last value that the table's IDENTITY column generated.
    pub fn last_identity(&mut self, table: &Table) -> Result<Option<i128>> {
        self.transactions
            .atomically(Access::Read, |transaction| transaction.last_identity(&table.name))
    }

    /// Tells without a scan whether any row of the table can have an expiry.
    pub(crate) fn may_have_expiring_rows(&mut self, table: &Table) -> Result<bool> {
        let earliest = |it: &mut Transaction| it.earliest_expiry(&table.name);
        Ok(self.transactions.atomically(Access::Read, earliest)?.is_some())
    }

    /// Writes the row whose columns are the fields of `document`. Returns whether it replaced one.
    pub fn put(&mut self, table: &str, document: Value<'_>) -> Result<bool> {
        let name = self.table(table)?.name.clone();
        let run = self.options.run(&self.budget, &self.canceller);
        self.transactions.write(run, |transaction| {
            exec::put(&Trees::of(&existing_table(&name, transaction)?), document, run, transaction)
        })
    }

    /// Writes many rows: all of them if `fill` succeeds, and otherwise none.
    pub fn load<T>(&mut self, fill: impl FnOnce(&mut Load<'_>) -> Result<T>) -> Result<T> {
        self.load_defining(None, fill)
    }

    /// As [`load`](Self::load). A table that is missing is created as `definer` has it.
    pub(crate) fn load_defining<T>(
        &mut self,
        definer: Option<Definer<'_>>,
        fill: impl FnOnce(&mut Load<'_>) -> Result<T>,
    ) -> Result<T> {
        // A load writes as it goes, so only dropping its transaction can undo it.
        self.transactions.store()?.expect_growth();
        let (run, namespace) =
            (self.options.run(&self.budget, &self.canceller), self.namespace.as_deref());
        self.transactions
            .write(run, |transaction| fill(&mut Load::new(run, transaction, namespace, definer)))
    }
}
