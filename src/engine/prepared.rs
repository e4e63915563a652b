//! What can be known about a prepared statement without running it.

use super::{Connection, Prepared};
use crate::check::Parameter;
use crate::error::Result;
use crate::plan::Work;
use crate::schema::Table;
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

    /// The variables that it uses, as [`Parameters`](super::Parameters) names them, with their types.
    pub fn variables(&self) -> impl Iterator<Item = (&str, &Type)> {
        self.plan.plan.parameters.iter().filter_map(|parameter| match parameter {
            Parameter::Variable { name, ty, .. } => Some((name.as_str(), ty)),
            _ => None,
        })
    }

    /// Whether its DECLARE has the variable `name`, given with its `$`.
    pub fn declares(&self, name: &str) -> bool {
        let declarations = match &self.statement {
            Statement::Query(it) => &it.declarations,
            Statement::Insert(it) => &it.declarations,
            Statement::Update(it) => &it.declarations,
            Statement::Delete(it) => &it.declarations,
            _ => return false,
        };
        declarations.iter().any(|declaration| declaration.name.text == name)
    }
}

impl Connection {
    /// Checks `prepared` anew if the schema has changed, as running it would.
    pub fn refresh(&mut self, prepared: &mut Prepared) -> Result<()> {
        self.statement(|database| database.check_anew(prepared))
    }
}
