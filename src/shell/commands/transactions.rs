//! `begin`, `commit` and `rollback`.

use super::arguments::Arguments;
use crate::error::{Error, ErrorKind, Result};
use crate::shell::{Shell, Stop};

pub(super) fn begin(shell: &mut Shell, arguments: Arguments<'_>) -> Result<()> {
    start(shell, arguments).inspect_err(|_| {
        // Stop even with --keep-going, which would commit the transaction's statements one by one.
        if !shell.checking {
            shell.stop = Some(Stop::Failed);
        }
    })
}

fn start(shell: &mut Shell, arguments: Arguments<'_>) -> Result<()> {
    finish(arguments)?;
    if shell.checking || shell.database.as_file().is_err() {
        let message = "a cluster has no transactions, so begin works only on a database file";
        return Err(
            Error::invalid(message).with_hint("each statement there stands once it is done")
        );
    }
    if shell.is_in_transaction() {
        return Err(
            Error::invalid("a transaction is already open").with_hint("commit or rollback ends it")
        );
    }
    shell.database.as_file()?.begin()?;
    shell.console.status("Transaction started");
    Ok(())
}

pub(super) fn commit(shell: &mut Shell, arguments: Arguments<'_>) -> Result<()> {
    if !is_open(shell, arguments)? {
        return Ok(());
    }
    shell.database.as_file()?.commit().map_err(|error| match error.kind() {
        ErrorKind::Unconfirmed => error.within("the transaction may not have been saved"),
        _ => Error::new(error.kind(), error.message()).within("nothing was committed"),
    })?;
    shell.console.status("Transaction committed");
    Ok(())
}

pub(super) fn rollback(shell: &mut Shell, arguments: Arguments<'_>) -> Result<()> {
    if is_open(shell, arguments)? {
        shell.roll_back()?;
        shell.console.status("Transaction rolled back");
    }
    Ok(())
}

/// Fails unless a transaction is open. Under `check`, the `begin` was already reported, so this
/// stays silent.
fn is_open(shell: &mut Shell, arguments: Arguments<'_>) -> Result<bool> {
    finish(arguments)?;
    if shell.checking || shell.is_in_transaction() {
        return Ok(!shell.checking);
    }
    Err(Error::invalid("no transaction is open").with_hint("begin starts one"))
}

/// Accepts the optional word, such as TRANSACTION, that other dialects put after these commands.
fn finish(mut arguments: Arguments<'_>) -> Result<()> {
    let _ = arguments.switch("transaction") || arguments.switch("work");
    arguments.finish()
}

impl Shell {
    /// Whether `begin` has started a transaction that has not ended.
    pub(in crate::shell) fn is_in_transaction(&mut self) -> bool {
        let outer = usize::from(self.is_dry_run);
        self.database.as_file().is_ok_and(|file| file.transaction_depth() > outer)
    }

    pub(in crate::shell) fn roll_back(&mut self) -> Result<()> {
        let outer = usize::from(self.is_dry_run);
        self.database.as_file()?.unwind_to(outer)
    }

    /// Makes all later work part of a transaction that is never committed. A cluster has none, so it
    /// must be open for reading only, and then `import -create` just proposes its table.
    pub fn begin_dry_run(&mut self) -> Result<()> {
        if self.database.as_file().is_err() && self.database.options().read_only {
            self.is_dry_run = true;
            return Ok(());
        }
        let file = self.database.as_file().map_err(|_| {
            Error::invalid("a cluster cannot undo statements, so --dry-run needs a database file")
                .with_hint(
                    "--read-only refuses every write, and nosqlsh copy makes a file to try on",
                )
        })?;
        file.begin_dry_run().map(|()| self.is_dry_run = true)
    }
}
