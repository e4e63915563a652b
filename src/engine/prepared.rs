//! What can be known about a prepared statement without running it.

use super::{Connection, Prepared};
use crate::check::Parameter;
use crate::error::Result;
use crate::plan::{Pipeline, Work};
use crate::schema::{Index, Table};
use crate::syntax::ast::Statement;
use crate::value::Type;

/// What a prepared statement does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StatementKind {
    /// SELECT.
    Select,
    /// INSERT or UPSERT.
    Insert,
    /// UPDATE.
    Update,
    /// DELETE.
    Delete,
}

impl Prepared {
    /// What it does.
    pub fn kind(&self) -> StatementKind {
        match &self.plan.plan.work {
            Work::Query(_) => StatementKind::Select,
            Work::Insert(..) => StatementKind::Insert,
            Work::Modify(it) if it.update.is_some() => StatementKind::Update,
            Work::Modify(_) => StatementKind::Delete,
        }
    }

    /// Fails if Oracle's proxy would refuse it, because an SDK could not finish it.
    pub fn check_for_sdk(&self) -> Result<()> {
        crate::plan::check_for_sdk(&self.plan.plan)
    }

    /// The table that it writes, or the first that it reads.
    pub fn table(&self) -> &Table {
        match &self.plan.plan.work {
            Work::Query(query) => &query.pipeline.sources[query.pipeline.source].table,
            Work::Insert(trees, _) => &trees.table,
            Work::Modify(modification) => &modification.trees.table,
        }
    }

    /// All the tables that it reads or writes.
    pub fn tables(&self) -> impl Iterator<Item = &Table> {
        let sources = self.pipeline().into_iter().flat_map(|it| &it.sources);
        let inserted_into = self.pipeline().is_none().then(|| self.table());
        sources.map(|source| &*source.table).chain(inserted_into)
    }

    /// The secondary index that it reads.
    pub fn index(&self) -> Option<&Index> {
        self.table().indexes.get(self.pipeline()?.access.index?)
    }

    fn pipeline(&self) -> Option<&Pipeline> {
        match &self.plan.plan.work {
            Work::Query(query) => Some(&query.pipeline),
            Work::Insert(..) => None,
            Work::Modify(modification) => Some(&modification.pipeline),
        }
    }

    /// The variables that it uses, as [`Parameters`](super::Parameters) names them, with their types.
    pub fn variables(&self) -> impl Iterator<Item = (&str, &Type)> {
        self.plan.plan.parameters.iter().filter_map(|parameter| match parameter {
            Parameter::Variable { name, ty, .. } => Some((name.as_str(), ty)),
            _ => None,
        })
    }

    /// The variables of its DECLARE, used or not, without their `$`.
    pub fn declared_variables(&self) -> impl Iterator<Item = &str> {
        let declarations = match &*self.statement {
            Statement::Query(it) => &it.declarations[..],
            Statement::Insert(it) => &it.declarations,
            Statement::Update(it) => &it.declarations,
            Statement::Delete(it) => &it.declarations,
            _ => &[],
        };
        declarations.iter().map(|declaration| declaration.name.text.trim_start_matches('$'))
    }

    /// Whether it is a SELECT without ORDER BY.
    pub fn is_unordered_query(&self) -> bool {
        matches!(&*self.statement, Statement::Query(query) if query.order_by.is_empty())
    }

    /// Whether it is a SELECT that groups its rows, or sorts them other than by reading an index.
    pub fn sorts_or_groups(&self) -> bool {
        matches!(&self.plan.plan.work, Work::Query(it) if it.grouping.is_some() || !it.order.is_empty())
    }
}

impl Connection {
    /// Checks `prepared` anew if the schema has changed, as running it would.
    pub fn refresh(&mut self, prepared: &mut Prepared) -> Result<()> {
        self.statement(|database| database.check_anew(prepared))
    }
}
