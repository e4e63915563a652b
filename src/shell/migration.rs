//! `nosqlsh diff`: the statements from one schema to another, printed or applied.

use std::io::{self, IsTerminal};

use super::question::confirm;
use super::{Console, Exit, Script, check};
use crate::backend::Backend;
use crate::cancel::Canceller;
use crate::describe::{self, Diff, DiffScope};
use crate::endpoint::Credentials;
use crate::engine::Options;
use crate::error::{Error, ErrorKind, Result};
use crate::place::StoreLocation;
use crate::schema::MemoryCatalog;
use crate::storage::is_database;

/// Print or apply the statements that lead from one schema to another.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct DiffArgs {
    /// Compare only this table and those below it, or this namespace; may be repeated
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    pub only: Vec<String>,
    /// Allow the statements that lose data, which are otherwise comments
    #[arg(long)]
    pub allow_drop: bool,
    /// Exit with 1 if there are statements to run
    #[arg(long)]
    pub exit_code: bool,
    /// Run the statements on OLD, after asking at a terminal
    #[arg(long, conflicts_with = "exit_code")]
    pub apply: bool,
    /// Apply without asking
    #[arg(short, long, requires = "apply")]
    pub yes: bool,
}

impl DiffArgs {
    /// Compares the schemas at `old` and `new`. Each is a database, a script or a cluster.
    pub fn run(
        &self,
        [old, new]: [&StoreLocation; 2],
        credentials: &Credentials,
        options: &Options,
        mut console: Console,
    ) -> Result<Exit> {
        let [old_credentials, new_credentials] =
            StoreLocation::credentials_for_each(credentials, [old, new]);
        let [old_options, new_options] = StoreLocation::options_for_each(options, [old, new]);
        let Some(wanted) = schema_at(new, &new_credentials, new_options, &mut console)? else {
            return Ok(Exit::Failure);
        };
        if self.apply {
            return self
                .apply_to(old, &old_credentials, old_options, &wanted, &mut console)
                .map(|()| Exit::Success);
        }
        let Some(present) = schema_at(old, &old_credentials, old_options, &mut console)? else {
            return Ok(Exit::Failure);
        };
        let diff = self.show_plan(&present, &wanted, &mut console)?;
        let differs = self.exit_code && !diff.steps.is_empty();
        Ok(if differs { Exit::Failure } else { Exit::Success })
    }

    fn apply_to(
        &self,
        place: &StoreLocation,
        credentials: &Credentials,
        options: Options,
        wanted: &MemoryCatalog,
        console: &mut Console,
    ) -> Result<()> {
        // A database that does not exist yet is created, as by any first write.
        if let StoreLocation::File(path) = place
            && !is_database(path)
            && (path.extension().is_some_and(|it| it == "sql")
                || path.metadata().is_ok_and(|it| it.len() > 0))
        {
            return Err(Error::invalid(format!(
                "{place} is not a database, so nothing can be applied to it"
            ))
            .with_hint("name the database or the cluster first, and the wanted schema second"));
        }
        let mut store = open(place, credentials, options)?;
        let present = store.with_catalog(MemoryCatalog::copy_of)?;
        // A closed pipe is harmless for a plain diff, but here it must not count as success.
        let not_applied = |error: Error| match error.kind() {
            ErrorKind::OutputClosed => {
                Error::invalid("nothing was applied: the plan could not be shown")
            }
            _ => error.within("nothing was applied"),
        };
        let diff = self.show_plan(&present, wanted, console).map_err(not_applied)?;
        let statements = match diff.steps.len() {
            0 => return Ok(()),
            1 => "1 statement".to_owned(),
            count => format!("{count} statements"),
        };
        if !self.yes
            && io::stdin().is_terminal()
            && !confirm(&format!("Apply {statements} to {place}?"))
        {
            return Err(Error::new(ErrorKind::Cancelled, "nothing was applied"));
        }
        store.in_transaction(|store| {
            if !store.with_catalog(|now| describe::diff(&present, now))?.is_empty() {
                let error = Error::invalid(format!("the schema of {place} has changed meanwhile"));
                return Err(not_applied(error).with_hint("run the command again for a new plan"));
            }
            run_steps(&diff, store, console)
        })?;
        console.status(format_args!("# Applied {statements} to {place}"));
        store.release().and(console.flush())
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
            let scope = DiffScope::of(&self.only, [old, new])?;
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
        let hint = "--allow-drop allows the statements that are now comments, and --only leaves other tables alone";
        Err(Error::invalid(message).with_hint(hint))
    }
}

/// Runs the statements of `diff`. A cluster keeps each as it is done, so there each is reported.
fn run_steps(diff: &Diff, store: &mut dyn Backend, console: &mut Console) -> Result<()> {
    let (total, is_atomic) = (diff.steps.len(), store.as_file().is_ok());
    for (number, step) in (1..).zip(&diff.steps) {
        let start = step.statement.lines().next().unwrap_or_default().trim_end_matches(" (");
        store.each_row(&step.statement, &mut |_| Ok(())).map_err(|error| {
            let outcome = if is_atomic {
                "nothing was applied"
            } else {
                "the statements before it stand, and the same command goes on from there"
            };
            let hint =
                error.shell_hint().map_or(outcome.to_owned(), |it| format!("{it}; {outcome}"));
            let context = format!("statement {number} of {total} failed: {start}");
            error.moved_to(None).within(context).with_hint(hint)
        })?;
        store.take_notes().iter().for_each(|note| console.note(note));
        if !is_atomic {
            console.print_error(&format!("Done {number} of {total}: {start}\n"));
        }
    }
    Ok(())
}

fn open(
    place: &StoreLocation,
    credentials: &Credentials,
    options: Options,
) -> Result<Box<dyn Backend>> {
    // A login is for the other side, if this one is a file.
    let credentials =
        if matches!(place, StoreLocation::File(_)) { &Credentials::default() } else { credentials };
    place.open(credentials, options, Canceller::default())
}

/// The schema at `place`; `None` if that is a script with errors, which are then reported.
fn schema_at(
    place: &StoreLocation,
    credentials: &Credentials,
    options: Options,
    console: &mut Console,
) -> Result<Option<MemoryCatalog>> {
    match place {
        StoreLocation::File(path) if !is_database(path) => {
            check::schema_of(Script::open(path)?, options, console)
        }
        _ => open(place, credentials, options)?.with_catalog(MemoryCatalog::copy_of).map(Some),
    }
}
