//! `nosqlsh diff`: the statements from one schema to another, printed or applied.

use std::io;

use super::{Console, Exit, Script, Shell};
use crate::cancel::Canceller;
use crate::describe::{self, Diff, Scope};
use crate::engine::{Connection, Options};
use crate::error::{Error, Result};
use crate::remote::{Access, Place};
use crate::schema::MemoryCatalog;
use crate::storage::is_database;
use crate::value::Arithmetic;

/// What `nosqlsh diff` is to do.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct Migration {
    /// Compare only this table and those below it, or this namespace; may be repeated
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    pub only: Vec<String>,
    /// Allow the statements that lose data, which are otherwise comments
    #[arg(long)]
    pub allow_drop: bool,
    /// Exit with 1 if there are statements to run
    #[arg(long)]
    pub exit_code: bool,
}

impl Migration {
    /// Compares the schemas at `old` and `new`. Each is a database, a script or a cluster.
    pub fn run(
        &self,
        [old, new]: [&Place; 2],
        access: &Access,
        mut console: Console,
    ) -> Result<Exit> {
        let [old_access, new_access] = Place::share(access, [old, new]);
        let (Some(old), Some(new)) = (schema_at(old, &old_access)?, schema_at(new, &new_access)?)
        else {
            return Ok(Exit::Failure);
        };
        let diff = self.show_plan(&old, &new, &mut console)?;
        let differs = self.exit_code && !diff.steps.is_empty();
        Ok(if differs { Exit::Failure } else { Exit::Success })
    }

    /// Prints the statements, and on standard error what no ALTER can do. Fails if some of them had
    /// to be withheld.
    fn show_plan(
        &self,
        old: &MemoryCatalog,
        new: &MemoryCatalog,
        console: &mut Console,
    ) -> Result<Diff> {
        let mut diff = if self.only.is_empty() {
            describe::diff(old, new)?
        } else {
            let scope = Scope::of(&self.only, [old, new])?;
            for name in &scope.unknown {
                console.note(&format!("neither schema has a table or a namespace {name}"));
            }
            describe::diff(old, &scope.merge(old, new)?)?
        };
        if !self.allow_drop {
            diff.withhold_losses(old)?;
        }
        if !diff.steps.is_empty() {
            console.result(&diff.to_string());
        }
        let printed = console.flush();
        for difference in &diff.obstacles {
            console.note(&format!(
                "no ALTER can make this change, so it takes a new table: {difference}"
            ));
        }
        for difference in &diff.remaining {
            console
                .note(&format!("no ALTER can make this change, so it is left out: {difference}"));
        }
        let withheld = diff.steps.iter().filter(|step| step.is_withheld);
        let losses: Vec<_> = withheld.filter_map(|step| step.loses.as_deref()).collect();
        if losses.is_empty() {
            return printed.map(|()| diff);
        }
        let message = format!("the new schema loses data: {}", losses.join("; "));
        let hint = "those statements are comments; --allow-drop lets them run, and --only leaves other tables alone";
        Err(Error::invalid(message).with_hint(hint))
    }
}

/// The schema at `place`; `None` if that is a script with errors, which are then reported.
fn schema_at(place: &Place, access: &Access) -> Result<Option<MemoryCatalog>> {
    let Place::File(path) = place else {
        let mut cluster = place.open(access, Options::default(), Canceller::default())?;
        return cluster.with_catalog(MemoryCatalog::copy_of).map(Some);
    };
    if is_database(path) {
        return Connection::open(path).with_catalog(MemoryCatalog::copy_of).map(Some);
    }
    let mut shell = Shell::checker(Arithmetic::default(), io::stderr());
    shell.run(Script::open(path)?);
    if shell.failed {
        return Ok(None);
    }
    shell.database.with_catalog(MemoryCatalog::copy_of).map(Some)
}
