//! `nosqlsh check`: scripts run against a throwaway database.

use std::io;

use super::{Console, Script, Setup, Shell};
use crate::engine::Connection;
use crate::error::{ErrorKind, Result};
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

    /// Makes a checker also report the queries that Oracle's proxy refuses to run for an SDK.
    #[must_use]
    pub fn for_sdk(self, checking_for_sdk: bool) -> Self {
        Shell { checking_for_sdk, ..self }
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
            let prepared = self.database.as_file()?.prepare(sql);
            prepared.and_then(|it| if self.checking_for_sdk { it.check_for_sdk() } else { Ok(()) })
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
