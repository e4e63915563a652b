//! Keeps a diff from losing data.

use std::collections::HashSet;

use super::{Diff, MigrationStep};
use crate::check::ddl::check;
use crate::error::{ErrorKind, Result};
use crate::schema::{Catalog, MemoryCatalog, TableName};
use crate::syntax;
use crate::syntax::ast::{FieldAction, FieldChange, Statement, TableChange};

type ParsedStep<'s> = (&'s mut MigrationStep, Statement);

impl Diff {
    /// Withholds the statements that lose data, and those that depend on them. The others can still
    /// run on `old`, the schema that this diff starts from.
    pub fn withhold_losses(&mut self, old: &dyn Catalog) -> Result<()> {
        if self.steps.iter().all(|step| step.loses.is_none()) {
            return Ok(());
        }
        let mut reached = MemoryCatalog::copy_of(old)?;
        let mut undropped = HashSet::new();
        let mut safe = Vec::new();
        for step in &mut self.steps {
            let statement = syntax::parse(&step.statement)?;
            if matches!(statement, Statement::DropTable(_)) {
                undropped.extend(step.table.as_ref().map(TableName::key));
            }
            // Skip statements meant for a recreated table, even if they would be valid for the old
            // one.
            let mut lineage = std::iter::successors(step.table.clone(), TableName::parent);
            step.is_withheld =
                step.loses.is_some() || lineage.any(|it| undropped.contains(&it.key()));
            safe.extend((!step.is_withheld).then_some((step, statement)));
        }
        let are_alike = |one: &ParsedStep<'_>, next: &ParsedStep<'_>| {
            one.0.table == next.0.table && additions(&one.1).and(additions(&next.1)).is_some()
        };
        safe.chunk_by_mut(are_alike).for_each(|steps| apply_or_withhold(steps, &mut reached));
        Ok(())
    }
}

/// Applies those of `steps` that can run. Several steps are additions to one table. They are tried as
/// one ALTER TABLE first, because checking each would copy the whole definition.
fn apply_or_withhold(steps: &mut [ParsedStep<'_>], reached: &mut MemoryCatalog) {
    let Some(mut statement) = steps.first().map(|(_, first)| first.clone()) else { return };
    if let Statement::AlterTable(alter) = &mut statement
        && let TableChange::Fields(changes) = &mut alter.change.value
    {
        changes.extend(steps[1..].iter().filter_map(|(_, it)| additions(it)).flatten().cloned());
    }
    match check(&statement, None, reached) {
        Ok(ddl) => reached.apply(ddl.changes),
        // If there is no room for all of them, they wait for the columns that are to be dropped.
        Err(error) if steps.len() == 1 || error.kind() == ErrorKind::Limit => {
            steps.iter_mut().for_each(|(step, _)| step.is_withheld = true);
        }
        Err(_) => steps
            .chunks_mut(steps.len().div_ceil(2))
            .for_each(|half| apply_or_withhold(half, reached)),
    }
}

/// The changes of an ALTER TABLE that only adds columns or fields.
fn additions(statement: &Statement) -> Option<&[FieldChange]> {
    let Statement::AlterTable(alter) = statement else { return None };
    let TableChange::Fields(changes) = &alter.change.value else { return None };
    changes.iter().all(|it| matches!(it.action, FieldAction::Add(_))).then_some(changes)
}
