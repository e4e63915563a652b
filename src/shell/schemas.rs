//! Work on schemas that changes no database: `nosqlsh check` and `nosqlsh diff`.

use std::io;
use std::path::Path;

use super::{Console, Exit, Script, Setup, Shell};
use crate::describe;
use crate::engine::Database;
use crate::error::{ErrorKind, Result};
use crate::schema::MemoryCatalog;
use crate::storage::is_database;
use crate::syntax::scanner::{Token, TokenKind, Tokens};

impl Shell {
    /// A shell that runs scripts against a throwaway database and prints only their errors, each
    /// on one line of `errors`.
    pub fn checker(errors: impl io::Write + 'static) -> Self {
        let setup = Setup { keep_going: true, ..Setup::default() };
        let console = Console::new(io::sink(), errors);
        Shell { checking: true, ..Shell::new(Database::in_memory(), console, setup) }
    }

    /// Validates `script`, however the one before it ended.
    pub fn check(&mut self, script: Script) {
        self.stop = None;
        self.run(script);
    }

    /// Runs `sql` for its errors and its effect on the schema.
    pub(super) fn check_sql(&mut self, sql: &str) -> Result<()> {
        self.join_group();
        let is_external =
            |token: Token| token.kind == TokenKind::Variable && token.text(sql) == "?";
        let verb = super::cutter::first_word(sql).to_ascii_lowercase();
        // Nothing binds variables here, and no query is worth its time.
        let checked = if verb == "declare" || verb == "select" || Tokens::new(sql).any(is_external)
        {
            self.database.explain(sql).map(drop)
        } else {
            self.database.execute(sql).map(drop)
        };
        checked.or_else(
            |error| if error.kind() == ErrorKind::NeedsCluster { Ok(()) } else { Err(error) },
        )
    }
}

/// Prints the statements that lead from the schema at `old` to that at `new`. Each is a database or
/// a script.
pub fn diff(old: &Path, new: &Path, mut console: Console) -> Result<Exit> {
    let (Some(old), Some(new)) = (schema_at(old)?, schema_at(new)?) else {
        return Ok(Exit::Failure);
    };
    let diff = describe::diff(&old, &new)?;
    if diff.is_empty() {
        console.note("the schemas are the same");
    } else {
        console.result(&diff.to_string());
    }
    console.flush().map(|()| Exit::Success)
}

/// The schema in a database or a script; `None` if the script has errors, which are then reported.
fn schema_at(path: &Path) -> Result<Option<MemoryCatalog>> {
    if is_database(path) {
        return Database::open(path).with_catalog(MemoryCatalog::copy_of).map(Some);
    }
    let mut shell = Shell::checker(io::stderr());
    shell.run(Script::open(path)?);
    if shell.failed {
        return Ok(None);
    }
    shell.database.with_catalog(MemoryCatalog::copy_of).map(Some)
}
