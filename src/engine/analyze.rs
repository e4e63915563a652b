//! `explain analyze`: a statement's plan with the rows that each step really handled.

use std::fmt;

use super::{Connection, Parameters};
use crate::check::Environment;
use crate::cloud::Units;
use crate::error::Result;
use crate::exec::{ResultRow, RowSink};
use crate::plan::advice::{Reach, suggest_index};
use crate::plan::{self, ExplainStep, Plan};
use crate::schema::MemoryCatalog;
use crate::syntax::{ast::Statement, parse};

/// What running a statement took. It prints as `explain analyze` does.
#[derive(Clone, Debug)]
pub struct Analysis {
    /// The steps of its plan, in order.
    pub steps: Vec<ExplainStep>,
    /// Where a cluster would run it.
    pub reach: Reach,
    /// Its time on one thread, without a commit.
    pub millis: i64,
    /// The index that would avoid most of its reading.
    pub index: Option<BetterIndex>,
}

/// An index that the planner would choose.
#[derive(Clone, Debug)]
pub struct BetterIndex {
    /// The CREATE INDEX, without `;`.
    pub statement: String,
    /// The rows of the first table that would then be read.
    pub rows_read: u64,
    /// The key columns that the statement could give in place of having the index.
    pub missing_key: Option<String>,
}

impl Connection {
    /// Runs a SELECT, INSERT, UPDATE or DELETE for its counts, and keeps no write.
    #[doc(hidden)]
    pub fn analyze(&mut self, sql: &str, parameters: &Parameters) -> Result<Analysis> {
        let statement = parse(sql)?;
        let is_query = matches!(statement, Statement::Query(_));
        // The transaction is never committed.
        let mut transaction = if is_query { self.snapshot()? } else { self.transaction()? };
        let mut plan = transaction.statement(|it| it.plan_rows(&statement))?;
        plan.add_counters();
        let threads = std::mem::replace(&mut transaction.budget.threads, 1);
        let started = transaction.options.clock.now_millis();
        let ran = transaction.count_results(&plan, parameters);
        let millis = (transaction.options.clock.now_millis() - started).max(0);
        transaction.budget.threads = threads;
        transaction.rollback()?;
        let results = ran?;
        // The search for a better index is no part of the statement's cost.
        let mut units = self.take_units();
        units += Units::PREPARE;

        let mut steps = plan::steps(&plan, sql);
        if let [only @ ExplainStep { rows: None, .. }] = &mut steps[..] {
            // An INSERT, which counts nothing itself.
            only.rows = Some(results);
        }
        let read = plan.pipeline().and_then(|it| it.rows_read.as_ref()).map_or(0, |it| it.get());
        let is_much_less = |rows: u64| rows * 2 < read;
        let mut index = None;
        if steps.iter().filter_map(|step| step.rows).any(is_much_less) {
            index = self.snapshot()?.better_index(&statement, parameters)?;
        }
        self.take_units();
        self.charge(units);
        let index = index.filter(|index| is_much_less(index.rows_read));
        Ok(Analysis { steps, reach: plan.reach, millis, index })
    }

    /// Runs `plan`, which was made in the transaction that is open.
    fn count_results(&mut self, plan: &Plan, parameters: &Parameters) -> Result<u64> {
        self.statement(|connection| {
            connection.read_shape("")?;
            let version = connection.schema_version()?;
            let ran = connection.run_plan(plan, version, parameters, &mut DiscardRows)?;
            Ok(ran.unwrap_or(0))
        })
    }

    fn better_index(
        &mut self,
        statement: &Statement,
        parameters: &Parameters,
    ) -> Result<Option<BetterIndex>> {
        let (catalog, namespace) =
            (self.with_catalog(MemoryCatalog::copy_of)?, self.namespace.clone());
        let environment =
            Environment { catalog: &catalog, namespace: namespace.as_deref(), liftable: &[] };
        let mut succeeds = |probe| self.count_results(&probe, parameters).is_ok();
        let advice = suggest_index(statement, environment, Some(&mut succeeds))?;
        self.canceller.check()?;
        let Some(advice) = advice else { return Ok(None) };
        // It reads rows that the statement may have stopped before, and those can fail.
        let rows_read = self.count_results(&advice.rows_read, parameters).ok();
        self.canceller.check()?;
        let missing_key = advice.missing_key();
        Ok(rows_read.map(|rows_read| BetterIndex {
            statement: advice.statement,
            rows_read,
            missing_key,
        }))
    }
}

struct DiscardRows;

impl RowSink for DiscardRows {
    fn row(&mut self, _: ResultRow<'_>) -> Result<()> {
        Ok(())
    }
}

impl fmt::Display for Analysis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let most = self.steps.iter().filter_map(|step| step.rows).max().unwrap_or(0);
        let [read, returned] = ["read", "returned"].map(|it| it.len().max(most.to_string().len()));
        writeln!(f, "{:>read$}  {:>returned$}  step", "read", "returned")?;
        let mut given = None;
        for ExplainStep { text, rows } in &self.steps {
            // A step without a count is counted with the next, as the branches of a join are.
            let counts = rows
                .map(|rows| [given.replace(rows).unwrap_or(rows), rows].map(|it| it.to_string()));
            let [taken, passed] = counts.unwrap_or_default();
            writeln!(f, "{taken:>read$}  {passed:>returned$}  {text}")?;
        }
        write!(f, "{}\ntime: {} ms", self.reach, self.millis)?;
        let Some(index) = &self.index else { return Ok(()) };
        let before = self.steps.first().and_then(|step| step.rows).unwrap_or(0);
        if let Some(columns) = &index.missing_key {
            write!(f, "\nThe primary key would serve if the statement gave {columns} too.")?;
        }
        let rows = index.rows_read;
        write!(
            f,
            "\nWith this index it would read {rows} of these {before} rows:\n{};",
            index.statement
        )
    }
}
