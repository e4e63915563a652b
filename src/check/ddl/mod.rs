//! The rules of DDL: from a statement and the catalog to the [`Change`]s that carry it out.

mod alter;
mod column;
mod create;
mod existing;
mod fields;
mod identity;
mod index;
mod index_function;
mod index_path;
mod key;
mod names;
mod namespace;
mod region;
mod types;

use std::sync::Arc;

pub use fields::{field_at, type_at};
pub use names::{existing_table, find_index, find_table, resolve_name};
pub use types::resolve_type;

use crate::error::{Error, Result};
use crate::schema::{Catalog, Change, Table};
use crate::syntax::ast::Statement;

/// What a valid DDL statement does.
#[derive(Clone, Debug, Default)]
pub struct Ddl {
    /// The changes, in order. There are none if IF EXISTS or IF NOT EXISTS left nothing to do.
    pub changes: Vec<Change>,
    /// Notes for the user about a valid statement.
    pub notes: Vec<String>,
}

impl Ddl {
    fn put_table(&mut self, table: Table) {
        self.changes.push(Change::PutTable(Arc::new(table)));
    }
}

/// Checks a statement that changes the schema. Table names without a namespace are looked up in
/// `default_namespace`.
pub fn check(
    statement: &Statement,
    default_namespace: Option<&str>,
    catalog: &dyn Catalog,
) -> Result<Ddl> {
    run(statement, DdlChecker { default_namespace, catalog, is_cloud: false, ddl: Ddl::default() })
}

/// As [`check`], but any table may have counters, as in Oracle's cloud.
pub fn check_for_cloud(statement: &Statement, catalog: &dyn Catalog) -> Result<Ddl> {
    run(
        statement,
        DdlChecker { default_namespace: None, catalog, is_cloud: true, ddl: Ddl::default() },
    )
}

fn run(statement: &Statement, mut checker: DdlChecker<'_>) -> Result<Ddl> {
    match statement {
        Statement::CreateTable(create) => checker.create_table(create),
        Statement::AlterTable(alter) => checker.alter_table(alter),
        Statement::DropTable(drop) => checker.drop_table(drop),
        Statement::CreateIndex(create) => checker.create_index(create),
        Statement::DropIndex(drop) => checker.drop_index(drop),
        Statement::CreateNamespace(create) => checker.create_namespace(create),
        Statement::DropNamespace(drop) => checker.drop_namespace(drop),
        Statement::CreateRegion(name) => checker.create_region(name),
        Statement::DropRegion(name) => checker.drop_region(name),
        Statement::SetLocalRegion(name) => checker.set_local_region(name),
        _ => Err(Error::invalid("the statement does not change the schema")),
    }?;
    Ok(checker.ddl)
}

/// The context of one DDL statement, and the changes found so far.
struct DdlChecker<'a> {
    default_namespace: Option<&'a str>,
    catalog: &'a dyn Catalog,
    is_cloud: bool,
    ddl: Ddl,
}
