//! Results to iterate over.

use std::fmt;
use std::sync::Arc;

use super::cache::CachedPlan;
use super::pages::read_page;
use super::shape::StatementShape;
use super::{Connection, Options, Parameters, Prepared, Reply};
use crate::cancel::Canceller;
use crate::error::Result;
use crate::exec::{self, ExecContext, Page, PageSink, ResultRow, RowSink};
use crate::plan::Work;
use crate::spill::{Budget, Record, Spool, SpoolReader};
use crate::storage::{AccessMode, StorageTransaction};
use crate::value::{Encoder, Field, OwnedValue, encoding};

/// The rows in a result's first page. Each later page has this many times as many rows as came
/// before it.
const FIRST_PAGE_ROWS: u64 = 32;
const PAGE_GROWTH: u64 = 3;

/// A page also ends at this many bytes.
const PAGE_BYTES: usize = 4 << 20;

/// The result of a statement.
#[derive(Debug)]
pub enum Outcome {
    /// The rows that it returned. A write without RETURNING returns one, with a count.
    Rows(Rows),
    /// It changed the schema.
    Changed,
    /// IF EXISTS or IF NOT EXISTS left it nothing to do.
    Unchanged,
    /// The answer to DESCRIBE or SHOW.
    Text(String),
}

impl Outcome {
    /// As [`Rows::rows_changed`]; 0 for a statement about the schema.
    pub fn rows_changed(&self) -> u64 {
        if let Outcome::Rows(rows) = self { rows.rows_changed } else { 0 }
    }

    /// The rows, if the statement returned any.
    pub fn into_rows(self) -> impl Iterator<Item = Result<OwnedValue>> {
        let rows = if let Outcome::Rows(rows) = self { Some(rows) } else { None };
        rows.into_iter().flatten()
    }
}

/// The rows of a result, each a record, all of one snapshot. They borrow nothing, so the connection
/// can be used while they are read.
///
/// A query that neither sorts nor groups runs lazily, as its rows are taken; an error in a later
/// row is returned in that row's place. Any other result, and any that depends on uncommitted
/// writes, is computed at once and spills to a temporary file if it is large.
///
/// ```
/// # let mut connection = nosqlsh::Connection::in_memory();
/// # connection.execute_script("CREATE TABLE t (k INTEGER, PRIMARY KEY(k)); INSERT INTO t VALUES (7)")?;
/// if let nosqlsh::Outcome::Rows(rows) = connection.execute("DELETE FROM t RETURNING k")? {
///     assert_eq!((rows.columns()[0].name.as_str(), rows.rows_changed()), ("k", 1));
///     for row in rows {
///         assert_eq!(nosqlsh::from_value::<(i32,)>(row?.get())?, (7,));
///     }
/// }
/// # Ok::<(), nosqlsh::Error>(())
/// ```
pub struct Rows {
    columns: Vec<Field>,
    rows_changed: u64,
    page: SpoolReader,
    rest: Option<Box<PausedQuery>>,
}

impl Rows {
    /// The names and types of the columns.
    pub fn columns(&self) -> &[Field] {
        &self.columns
    }

    /// How many rows the statement inserted, replaced, updated or deleted; 0 for a SELECT.
    pub fn rows_changed(&self) -> u64 {
        self.rows_changed
    }

    fn next_row(&mut self) -> Result<Option<OwnedValue>> {
        while self.page.current().is_none()
            && let Some(mut rest) = self.rest.take()
        {
            let mut keeper = PageBuffer::new(&rest.budget, PAGE_GROWTH.saturating_mul(rest.rows));
            let position = rest.read_page(&mut keeper)?;
            rest.rows += keeper.count;
            self.page = keeper.rows.read()?;
            self.rest = position.map(|position| PausedQuery { position, ..*rest }.into());
        }
        let Some(record) = self.page.current() else { return Ok(None) };
        let row = encoding::decode(record.payload).into();
        self.page.advance().map(|()| Some(row))
    }
}

impl Iterator for Rows {
    type Item = Result<OwnedValue>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_row().transpose()
    }
}

impl fmt::Debug for Rows {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Rows").field("columns", &self.columns).finish_non_exhaustive()
    }
}

/// The state needed to resume a query.
struct PausedQuery {
    snapshot: Box<StorageTransaction>,
    plan: Arc<CachedPlan>,
    shape: StatementShape,
    variables: Parameters,
    now: i64,
    options: Options,
    budget: Budget,
    canceller: Canceller,
    position: Vec<u8>,
    /// How many rows came before the position.
    rows: u64,
}

impl PausedQuery {
    fn read_page(&mut self, keeper: &mut PageBuffer) -> Result<Option<Vec<u8>>> {
        let run = ExecContext { now: self.now, ..self.options.run(&self.budget, &self.canceller) };
        let page = Page { after: Some(&self.position), ..Page::default() };
        let statement = (&self.plan.plan, &self.shape, &self.variables);
        let read = read_page(statement, page, run, &mut self.snapshot, keeper);
        read.map_err(|error| self.plan.relocate(error, &self.shape.spans))
    }
}

/// Keeps the rows of one page.
struct PageBuffer {
    columns: Vec<Field>,
    rows: Spool,
    encoder: Encoder,
    rows_changed: u64,
    count: u64,
    bytes: usize,
    most_rows: u64,
    rest: Option<Box<PausedQuery>>,
}

impl RowSink for PageBuffer {
    fn begin(&mut self, columns: &[Field]) -> Result<()> {
        columns.clone_into(&mut self.columns);
        Ok(())
    }

    fn changed(&mut self, rows: u64) {
        self.rows_changed = rows;
    }

    fn row(&mut self, row: ResultRow<'_>) -> Result<()> {
        row.encode(&mut self.encoder);
        self.count += 1;
        self.bytes += self.encoder.bytes().len();
        self.rows.push(Record { key: &[], payload: self.encoder.bytes() })
    }
}

impl PageSink for PageBuffer {
    fn is_full(&self) -> bool {
        self.most_rows < u64::MAX && (self.count >= self.most_rows || self.bytes >= PAGE_BYTES)
    }
}

impl PageBuffer {
    fn new(budget: &Budget, most_rows: u64) -> Self {
        let (rows, (columns, encoder)) = (Spool::new(budget.shared_by(8)), Default::default());
        PageBuffer {
            columns,
            rows,
            encoder,
            rows_changed: 0,
            count: 0,
            bytes: 0,
            most_rows,
            rest: None,
        }
    }

    fn into_rows(self) -> Result<Rows> {
        Ok(Rows {
            columns: self.columns,
            rows_changed: self.rows_changed,
            page: self.rows.read()?,
            rest: self.rest,
        })
    }
}

impl Connection {
    /// Runs one statement that has no variables, given without its closing semicolon.
    pub fn execute(&mut self, sql: &str) -> Result<Outcome> {
        self.execute_with(sql, &Parameters::new())
    }

    /// Runs one statement with these values for its variables.
    pub fn execute_with(&mut self, sql: &str, parameters: &Parameters) -> Result<Outcome> {
        let mut keeper = PageBuffer::new(&self.budget, FIRST_PAGE_ROWS);
        let reply = self.run_text(sql, &mut |connection, plan, schema_version| {
            connection.start(plan, schema_version, parameters, &mut keeper)
        });
        Ok(match reply? {
            Reply::Rows(_) => Outcome::Rows(keeper.into_rows()?),
            Reply::Changed => Outcome::Changed,
            Reply::Unchanged => Outcome::Unchanged,
            Reply::Text(text) => Outcome::Text(text),
        })
    }

    /// Runs a [prepared](Self::prepare) statement with these values for its variables.
    pub fn execute_prepared(
        &mut self,
        prepared: &mut Prepared,
        parameters: &Parameters,
    ) -> Result<Rows> {
        let mut keeper = PageBuffer::new(&self.budget, FIRST_PAGE_ROWS);
        self.run_prepared(prepared, &mut |connection, plan, schema_version| {
            connection.start(plan, schema_version, parameters, &mut keeper)
        })?;
        keeper.into_rows()
    }

    /// As [`run_plan`](Self::run_plan), but a resumable query runs only its first page now.
    fn start(
        &mut self,
        plan: &Arc<CachedPlan>,
        schema_version: u64,
        variables: &Parameters,
        keeper: &mut PageBuffer,
    ) -> Result<Option<u64>> {
        // Pages that are read later could not add to the connection's units.
        if !matches!(&plan.plan.work, Work::Query(query) if exec::is_resumable(query))
            || self.options.cloud.is_some()
        {
            return self.run_plan(&plan.plan, schema_version, variables, keeper);
        }
        self.notes.extend_from_slice(&plan.plan.notes);
        let run = self.options.run(&self.budget, &self.canceller);
        let statement = (&plan.plan, &self.plans.shape, variables);
        let first = |it: &mut _| read_page(statement, Page::default(), run, it, keeper);
        let Some(position) = self.transactions.run(AccessMode::Read, first)? else {
            return Ok(Some(keeper.count));
        };
        let Some(snapshot) = self.transactions.detach_snapshot()? else {
            keeper.most_rows = u64::MAX;
            let page = Page { after: Some(&position), ..Page::default() };
            self.transactions
                .run(AccessMode::Read, |it| read_page(statement, page, run, it, keeper))?;
            return Ok(Some(keeper.count));
        };
        keeper.rest = Some(Box::new(PausedQuery {
            snapshot,
            plan: Arc::clone(plan),
            shape: self.plans.shape.detached(),
            variables: variables.clone(),
            now: run.now,
            options: self.options.clone(),
            budget: self.budget.clone(),
            canceller: self.canceller.clone(),
            position,
            rows: keeper.count,
        }));
        Ok(Some(keeper.count))
    }
}
