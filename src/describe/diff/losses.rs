//! Keeps a diff from losing data.

use std::collections::HashSet;

use super::Diff;
use crate::check::ddl::check;
use crate::error::Result;
use crate::schema::{Catalog, MemoryCatalog, TableName};
use crate::syntax::{self, ast::Statement};

impl Diff {
    /// Withholds the statements that lose data, and those that depend on them. The others can still
    /// run on `old`, the schema that this diff starts from.
    pub fn withhold_losses(&mut self, old: &dyn Catalog) -> Result<()> {
        if self.steps.iter().all(|step| step.loses.is_none()) {
            return Ok(());
        }
        let mut reached = MemoryCatalog::copy_of(old)?;
        let mut undropped = HashSet::new();
        for step in &mut self.steps {
            let statement = syntax::parse(&step.statement)?;
            if matches!(statement, Statement::DropTable(_)) {
                undropped.extend(step.table.as_ref().map(TableName::key));
            }
            // Skip statements meant for a recreated table, even if they would be valid for the old
            // one.
            let mut lineage = std::iter::successors(step.table.clone(), TableName::parent);
            let is_safe = step.loses.is_none() && !lineage.any(|it| undropped.contains(&it.key()));
            match is_safe.then(|| check(&statement, None, &reached)) {
                Some(Ok(ddl)) => reached.apply(ddl.changes),
                Some(Err(_)) | None => step.is_withheld = true,
            }
        }
        Ok(())
    }
}
