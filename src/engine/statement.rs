//! The way of a statement from its text to its result.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Connection;
use super::cache::Cached;
use super::shape::Shape;
use crate::check::{self, Environment, Parameter, ddl};
use crate::describe;
use crate::error::{Error, ErrorKind, Result};
use crate::eval::Evaluator;
use crate::exec::{self, Ran, RowSink, Run};
use crate::plan::{self, Plan, Work};
use crate::storage::Access;
use crate::syntax::ast::{ClusterFeature, Statement};
use crate::syntax::{check_size, parse};
use crate::value::cast::{Conversion, cast};
use crate::value::{Arena, Field, Items, OwnedValue, Value};

/// What a statement came to, when its rows went to a [`RowSink`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reply {
    /// It returned so many rows. A write without RETURNING returns one, with a count.
    Rows(u64),
    /// It changed the schema.
    Changed,
    /// IF EXISTS or IF NOT EXISTS left it nothing to do.
    Unchanged,
    /// The answer to DESCRIBE or SHOW.
    Text(String),
}

/// A SELECT, INSERT, UPDATE or DELETE that was parsed and checked, to be run with different
/// [variables](Connection::bind). It is checked anew if the schema or the namespace changes.
pub struct Prepared {
    pub(super) statement: Statement,
    pub(super) plan: Arc<Cached>,
    generation: u64,
}

impl Prepared {
    /// The columns of its result; none for a write without RETURNING.
    pub fn columns(&self) -> &[Field] {
        let projection = match &self.plan.plan.work {
            Work::Query(query) => Some(&query.projection),
            Work::Insert(_, insert) => insert.returning.as_ref(),
            Work::Modify(modification) => modification.returning.as_ref(),
        };
        projection.map_or(&[], |projection| &projection.fields)
    }
}

impl Connection {
    /// Runs one statement, given without its closing semicolon, and gives each row of its result to
    /// `sink` as it is found.
    pub fn stream(&mut self, sql: &str, sink: &mut dyn RowSink) -> Result<Reply> {
        self.statement(|database| database.stream_text(sql, sink))
    }

    fn stream_text(&mut self, sql: &str, sink: &mut dyn RowSink) -> Result<Reply> {
        self.canceller.check()?;
        let is_shaped = self.options.plan_cache && check_size(sql).is_ok();
        self.plans.shape.read(if is_shaped { sql } else { "" });
        let mut parsed = None;
        // Opening the file for writing lets other processes in, so the plan may need making again.
        loop {
            let generation = self.generation()?;
            let plan = match self.plans.find(sql) {
                Some(plan) => plan,
                None => {
                    let statement = parsed.take().map_or_else(|| parse(sql), Ok)?;
                    let Some(plan) = self.plan(&statement, is_shaped)? else {
                        return self.run_on_schema(&statement);
                    };
                    parsed = Some(statement);
                    let plan = Arc::new(Cached::new(plan, &self.plans.shape.spans, sql));
                    if is_shaped {
                        self.plans.insert(&plan);
                    }
                    plan
                }
            };
            let ran = self.run_plan(&plan.plan, generation, sink);
            if let Some(rows) =
                ran.map_err(|error| plan.relocate(error, &self.plans.shape.spans))?
            {
                return Ok(Reply::Rows(rows));
            }
        }
    }

    /// Checks a SELECT, INSERT, UPDATE or DELETE without running it.
    pub fn prepare(&mut self, sql: &str) -> Result<Prepared> {
        self.statement(|database| database.prepare_parsed(parse(sql)?))
    }

    fn prepare_parsed(&mut self, statement: Statement) -> Result<Prepared> {
        let generation = self.generation()?;
        let plan = self.plan(&statement, false)?.ok_or_else(|| {
            Error::invalid("only SELECT, INSERT, UPSERT, UPDATE and DELETE have a plan")
        })?;
        Ok(Prepared { statement, plan: Arc::new(Cached::new(plan, &[], "")), generation })
    }

    /// As [`stream`](Self::stream), for a statement that this database prepared. Returns the number
    /// of rows.
    pub fn stream_prepared(
        &mut self,
        prepared: &mut Prepared,
        sink: &mut dyn RowSink,
    ) -> Result<u64> {
        self.statement(|database| {
            loop {
                database.canceller.check()?;
                database.check_anew(prepared)?;
                if let Some(rows) =
                    database.run_plan(&prepared.plan.plan, prepared.generation, sink)?
                {
                    return Ok(rows);
                }
            }
        })
    }

    pub(super) fn check_anew(&mut self, prepared: &mut Prepared) -> Result<()> {
        if self.generation()? != prepared.generation {
            *prepared = self.prepare_parsed(prepared.statement.clone())?;
        }
        Ok(())
    }

    /// The plan of a statement in words.
    pub fn explain(&mut self, sql: &str) -> Result<String> {
        Ok(plan::explain(&self.prepare(sql)?.plan.plan, sql))
    }

    /// Begins to read, and tells which plans are of the schema that is read.
    #[inline]
    fn generation(&mut self) -> Result<u64> {
        self.transactions.current(Access::Read)?;
        Ok(self.plans.generation(self.transactions.epoch()))
    }

    fn plan(&mut self, statement: &Statement, lifts: bool) -> Result<Option<Plan>> {
        let liftable = if lifts { self.plans.shape.liftable() } else { Vec::new() };
        let catalog = self.transactions.current(Access::Read)?;
        let environment =
            Environment { catalog, namespace: self.namespace.as_deref(), liftable: &liftable };
        let checked = check::check(statement, environment)?;
        checked.map(|checked| plan::plan(checked, self.options.use_indexes)).transpose()
    }

    /// Returns the number of rows, or `None` if the plan turned out to be stale.
    fn run_plan(
        &mut self,
        plan: &Plan,
        generation: u64,
        sink: &mut dyn RowSink,
    ) -> Result<Option<u64>> {
        let run = self.options.run(&self.budget, &self.canceller);
        let access = if matches!(plan.work, Work::Query(_)) { Access::Read } else { Access::Write };
        if access == Access::Write {
            self.transactions.prepare_to_write(run)?;
            if self.plans.generation(self.transactions.epoch()) != generation {
                return Ok(None);
            }
        }
        let arena = Arena::new();
        let parameters = parameters(plan, &self.plans.shape, &self.variables, run, &arena)?;
        let run = Run { parameters: &parameters, ..run };
        self.notes.extend_from_slice(&plan.notes);
        match self
            .transactions
            .atomically(access, |transaction| exec::run(plan, run, transaction, sink))?
        {
            Ran::Read(rows) => Ok(Some(rows)),
            Ran::Wrote(written) => {
                self.notes.extend(written.note.map(str::to_owned));
                let context = "the statement was carried out, but its result was not delivered";
                written.report(sink).map(Some).map_err(|error| error.within(context))
            }
        }
    }

    /// Runs a statement that is about the schema rather than about rows.
    fn run_on_schema(&mut self, statement: &Statement) -> Result<Reply> {
        let (namespace, catalog) =
            (self.namespace.as_deref(), self.transactions.current(Access::Read)?);
        let mut checked = match statement {
            Statement::Describe(_) | Statement::Show(_) => {
                return describe::answer(statement, namespace, catalog).map(Reply::Text);
            }
            Statement::Cluster(feature) => return Err(needs_cluster(*feature)),
            _ => ddl::check(statement, namespace, catalog)?,
        };
        if !checked.changes.is_empty() {
            let (run, epoch) =
                (self.options.run(&self.budget, &self.canceller), self.transactions.epoch());
            self.transactions.prepare_to_write(run)?;
            let is_stale = self.transactions.epoch() != epoch;
            self.plans.clear();
            self.transactions.atomically(Access::Write, |transaction| {
                if is_stale {
                    checked = ddl::check(statement, namespace, transaction)?;
                }
                exec::change_schema(&checked.changes, run, transaction)
            })?;
        }
        self.notes.append(&mut checked.notes);
        Ok(if checked.changes.is_empty() { Reply::Unchanged } else { Reply::Changed })
    }
}

pub(super) fn parameters<'a>(
    plan: &'a Plan,
    shape: &'a Shape,
    variables: &'a BTreeMap<String, OwnedValue>,
    run: Run<'a>,
    arena: &'a Arena,
) -> Result<Vec<Result<Items<'a>>>> {
    let constants: &[Value<'_>] = arena.alloc_slice_fill_iter(shape.constants());
    let mut parameters = Vec::with_capacity(plan.parameters.len() + plan.hoisted.len());
    for parameter in &plan.parameters {
        parameters.push(Ok(Items::One(match parameter {
            Parameter::Lifted(position) => constants.get(*position).copied().unwrap_or(Value::Null),
            Parameter::Variable { name, ty, span } => {
                let value = variables.get(name).ok_or_else(|| unbound(name).at(*span))?;
                cast(value.get(), ty, Conversion::Load, arena)
                    .map_err(|error| error.within(format_args!("variable {name}")).at(*span))?
            }
        })));
    }
    if !plan.hoisted.is_empty() {
        // Copied, as the results borrow from what they were computed of.
        let given = parameters.iter().map(|it| it.clone().unwrap_or(Items::EMPTY)).map(Ok);
        let given = bumpalo::collections::Vec::from_iter_in(given, arena).into_bump_slice();
        let mut evaluator = Evaluator::new(Run { parameters: given, ..run }.scope(), arena);
        parameters.extend(plan.hoisted.iter().map(|expr| evaluator.items(expr)));
    }
    Ok(parameters)
}

pub(crate) fn unbound(name: &str) -> Error {
    let is_positional = name.starts_with(|first: char| first.is_ascii_digit());
    let what = if is_positional { format!("? number {name}") } else { format!("${name}") };
    Error::invalid(format!("{what} has no value"))
        .with_hint(format!("bind it first, as with --var {name}=VALUE"))
}

fn needs_cluster(feature: ClusterFeature) -> Error {
    let what = match feature {
        ClusterFeature::Users => "users",
        ClusterFeature::Roles => "roles",
        ClusterFeature::Privileges => "privileges",
        ClusterFeature::FullTextIndexes => "full-text indexes",
    };
    Error::new(ErrorKind::NeedsCluster, format!("{what} need a cluster: a database file has none"))
}
