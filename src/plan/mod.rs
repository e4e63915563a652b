//! How a checked statement will run: which keys are read, in what order, and what is left to do.
//!
//! An index only ever narrows the rows that are read. Every condition stays in the plan, so that it
//! cannot be wrong by matching too much. A run skips only those that its keys prove.

mod access;
mod explain;
mod hoist;
mod join_order;
mod key_path;
mod pipeline;
mod predicates;
mod proof;
mod query;
mod sdk;
mod unnest_hint;

use std::sync::Arc;

pub use access::{Access, Bound, Fetch};
pub use explain::explain;
pub use pipeline::{Pipeline, Stage};
pub use query::Query;
pub use sdk::check_for_sdk;

use crate::check::{Checked, Clause, Expr, Insert, Parameter, Projection, RowTtl, Statement};
use crate::codec;
use crate::error::Result;
use crate::schema::Table;
use access::Wishes;
use hoist::Hoister;

/// A statement that is ready to run.
#[derive(Debug)]
pub struct Plan {
    /// What it does.
    pub work: Work,
    /// Where its first parameters come from.
    pub parameters: Vec<Parameter>,
    /// Its further parameters: what is computed once rather than for each row.
    pub hoisted: Vec<Expr>,
    /// Remarks for the user.
    pub notes: Vec<String>,
}

/// What a plan does.
#[derive(Debug)]
pub enum Work {
    /// Reads rows.
    Query(Box<Query>),
    /// Adds a row.
    Insert(Trees, Box<Insert>),
    /// Changes or removes rows.
    Modify(Box<Modification>),
}

/// An UPDATE or a DELETE.
#[derive(Debug)]
pub struct Modification {
    /// The table.
    pub trees: Trees,
    /// The rows.
    pub pipeline: Pipeline,
    /// The clauses and the SET TTL of an UPDATE; `None` for a DELETE.
    pub update: Option<(Vec<Clause>, Option<RowTtl>)>,
    /// RETURNING.
    pub returning: Option<Projection>,
}

/// A table with the names of the trees that a write to it changes.
#[derive(Clone, Debug)]
pub struct Trees {
    /// Its definition.
    pub table: Arc<Table>,
    /// The tree of its rows, then that of each index.
    pub names: Vec<String>,
}

impl Trees {
    /// The trees of `table`.
    pub fn of(table: &Arc<Table>) -> Self {
        let indexes = table.indexes.iter().map(|index| codec::index_tree(&table.name, &index.name));
        let names = std::iter::once(codec::row_tree(&table.name)).chain(indexes).collect();
        Trees { table: Arc::clone(table), names }
    }
}

/// Plans a statement. Without `use_keys`, it reads every row of its first table.
pub fn plan(checked: Checked, use_keys: bool) -> Result<Plan> {
    let Checked { statement, parameters, notes } = checked;
    let mut hoister = Hoister::after(parameters.len());
    let (selection, update, returning) = match statement {
        Statement::Select(select) => {
            let work = Work::Query(Box::new(query::plan(*select, use_keys, &mut hoister)?));
            return Ok(Plan { work, parameters, hoisted: hoister.finish(), notes });
        }
        Statement::Insert(insert) => {
            let work = Work::Insert(Trees::of(&insert.table), Box::new(insert));
            return Ok(Plan { work, parameters, hoisted: Vec::new(), notes });
        }
        Statement::Update(it) => (it.selection, Some((it.clauses, it.ttl)), it.returning),
        Statement::Delete(it) => (it.selection, None, it.returning),
    };
    let mut pipeline = Pipeline::new(selection, &Wishes { use_keys, ..Wishes::default() })?;
    pipeline.exprs_mut().for_each(|expr| hoister.hoist(expr));
    let trees = Trees::of(&pipeline.sources[pipeline.source].table);
    let work = Work::Modify(Box::new(Modification { trees, pipeline, update, returning }));
    Ok(Plan { work, parameters, hoisted: hoister.finish(), notes })
}
