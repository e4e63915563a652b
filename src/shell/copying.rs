//! `nosqlsh copy`: its progress and its report.

use std::time::Duration;

use indicatif::ProgressBar;

use super::{Console, Exit, Shell, ShellOptions};
use crate::backend::Policy;
use crate::copy::{CopiedTable, CopyJob, CopyObserver, CopyStage};
use crate::endpoint::Credentials;
use crate::engine::Options;
use crate::error::{Error, Result};
use crate::place::StoreLocation;
use crate::schema::TableName;

/// Longer than the interactive timeout, as a copy puts the cluster under load.
const TIMEOUT: Duration = Duration::from_secs(60);

/// Copies the store at `from` to that at `to`, and prints a line for each table.
pub fn copy(
    copy: CopyJob,
    [from, to]: [&StoreLocation; 2],
    credentials: &Credentials,
    options: &Options,
    console: Console,
) -> Result<Exit> {
    refuse_mistake(from, to)?;
    let [from_credentials, to_credentials] =
        StoreLocation::credentials_for_each(credentials, [from, to]);
    let [from_options, to_options] = StoreLocation::options_for_each(options, [from, to]);
    let mut source = from.open(&from_credentials, from_options, Default::default())?;
    let mut target = to.open(&to_credentials, to_options, source.canceller())?;
    for store in [&mut source, &mut target] {
        store.set_policy(Policy { timeout: TIMEOUT, ..Policy::default() });
    }
    let mut shell = Shell::on(source, console, ShellOptions::default());
    shell.stop_on_signals()?;
    let mut reporter = Reporter { console: &mut shell.console, shown: None };
    let copied = copy.run(&mut *shell.database, &mut *target, &mut reporter);
    shell.print_notes()?;
    if let Err(error) = copied.and(target.release()) {
        shell.fail(&error, "", None);
    }
    Ok(shell.finish())
}

fn refuse_mistake(from: &StoreLocation, to: &StoreLocation) -> Result<()> {
    let mut is_same = from == to;
    if let StoreLocation::File(path) = from {
        // A file that is missing would be read as an empty database.
        let unreadable = |error| Error::from(error).within(format_args!("cannot read {from}"));
        let path = path.canonicalize().map_err(unreadable)?;
        is_same |=
            matches!(to, StoreLocation::File(to) if to.canonicalize().is_ok_and(|to| to == path));
    }
    if is_same { Err(Error::invalid(format!("{from} cannot be copied to itself"))) } else { Ok(()) }
}

struct Reporter<'r> {
    console: &'r mut Console,
    shown: Option<(CopyStage, ProgressBar)>,
}

impl CopyObserver for Reporter<'_> {
    fn progress(&mut self, table: &TableName, stage: CopyStage, rows: u64) {
        if let Some((_, bar)) = self.shown.as_ref().filter(|(shown, _)| *shown == stage) {
            return bar.set_position(rows);
        }
        let bar = ProgressBar::hidden();
        bar.set_message(match stage {
            CopyStage::Reading => format!("Reading {table}"),
            CopyStage::Writing(total) => {
                bar.set_length(total);
                format!("Writing {table}")
            }
            CopyStage::Finishing => format!("Indexing and counting {table}"),
        });
        if self.console.stderr_is_terminal() {
            self.console.progress.show(bar.clone());
        }
        self.shown = Some((stage, bar));
    }

    fn copied(&mut self, table: &CopiedTable) -> Result<()> {
        self.console.status(table);
        self.console.flush()
    }
}
