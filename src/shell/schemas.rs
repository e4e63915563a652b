//! Work on schemas that changes no database: `nosqlsh check` and `nosqlsh diff`.

use std::io;

use super::{Console, Exit, Script, Setup, Shell};
use crate::cancel::Canceller;
use crate::describe;
use crate::engine::{Connection, Options};
use crate::error::{ErrorKind, Result};
use crate::remote::{Access, Place};
use crate::schema::MemoryCatalog;
use crate::storage::is_database;
use crate::syntax::scanner::{TokenKind, Tokens};
use crate::value::Arithmetic;

impl Shell {
    /// A shell that runs scripts against a throwaway database and prints only their errors, each
    /// on one line of `errors`.
    pub fn checker(arithmetic: Arithmetic, errors: impl io::Write + 'static) -> Self {
        let setup = Setup { keep_going: true, ..Setup::default() };
        let console = Console::new(io::sink(), errors);
        let mut database = Connection::in_memory();
        database.set_arithmetic(arithmetic);
        Shell { checking: true, ..Shell::new(database, console, setup) }
    }

    /// Validates `script`, however the one before it ended.
    pub fn check(&mut self, script: Script) {
        self.stop = None;
        self.run(script);
    }

    /// Runs `sql` for its errors and its effect on the schema.
    pub(super) fn check_sql(&mut self, sql: &str) -> Result<()> {
        self.join_group();

        let verb = super::cutter::first_word(sql).to_ascii_lowercase();
        // Nothing binds variables here, and no query is worth its time.
        let checked = if verb == "declare" || verb == "select" || self.has_variables(sql)? {
            self.database.explain(sql).map(drop)
        } else {
            self.database.each_row(sql, &mut |_| Ok(())).map(drop)
        };
        checked.or_else(
            |error| if error.kind() == ErrorKind::NeedsCluster { Ok(()) } else { Err(error) },
        )
    }

    /// Whether `sql` needs values to run. Only the checker can tell a variable from an alias.
    fn has_variables(&mut self, sql: &str) -> Result<bool> {
        Ok(Tokens::new(sql).any(|token| token.kind == TokenKind::Variable)
            && self.database.as_file()?.prepare(sql)?.variables().next().is_some())
    }
}

/// Prints the statements that lead from the schema at `old` to that at `new`. Each is a database, a
/// script or a cluster.
pub fn diff([old, new]: [&Place; 2], access: &Access, mut console: Console) -> Result<Exit> {
    let [old_access, new_access] = Place::share(access, [old, new]);
    let (Some(old), Some(new)) = (schema_at(old, &old_access)?, schema_at(new, &new_access)?)
    else {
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
