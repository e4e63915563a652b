//! Runs one SQL statement and prints its reply.

use std::io::Write;

use super::Shell;
use super::commands::table::COMMANDS;
use super::console::{Channel, FLUSH_BYTES};
use super::cutter::first_word;
use super::foreign;
use crate::engine::Reply;
use crate::error::{Error, ErrorKind, Result};
use crate::exec::{ResultRow, RowSink};
use crate::output::RowWriter;
use crate::syntax::{self, ast::Statement};
use crate::value::Field;

impl Shell {
    #[inline]
    pub(super) fn run_sql(&mut self, sql: &str) -> Result<()> {
        if self.checking {
            return self.check_sql(sql);
        }
        self.join_group();
        let writer = RowWriter::new(self.mode, self.console.rows_target());
        let channel = self.console.rows();
        let before = channel.waiting();
        let mut printer = Printer {
            sql,
            writer,
            full_at: channel.buffer.len() + FLUSH_BYTES,
            channel,
            after_writes: self.database.has_uncommitted(),
            overflow: None,
        };
        let reply = self.database.stream(sql, &mut printer);
        match (&reply, printer.overflow) {
            (Ok(_), _) | (_, Some(Overflow::Print)) => {
                printer.writer.finish(&mut printer.channel.buffer)
            }
            (_, Some(Overflow::CommitFirst)) => {
                printer.channel.truncate(before);
                self.settle()?;
                return self.run_sql(sql);
            }
            _ => printer.channel.truncate(before),
        }
        match reply.map_err(|error| with_command_hint(error, sql))? {
            Reply::Rows(count) => self.console.rows_returned(count),
            Reply::Changed => self.console.status("Statement completed successfully"),
            Reply::Unchanged => self.console.status("Statement did not require execution"),
            Reply::Text(text) => self.print_answer(sql, &text)?,
        }
        Ok(())
    }
}

/// Text that is no statement from its first word on may be a mistyped command, or another shell's.
#[cold]
fn with_command_hint(error: Error, sql: &str) -> Error {
    if let Some(ours) = sql.lines().next().and_then(foreign::equivalent)
        && error.kind() == ErrorKind::Syntax
    {
        return error.with_hint(format!("type {ours}"));
    }
    let is_at_start = error.span().is_some_and(|span| span.start == 0);
    if error.kind() != ErrorKind::Syntax || !is_at_start || error.hint().is_some() {
        return error;
    }
    let names = COMMANDS.iter().map(|command| command.name);
    error.with_hint("help lists the statements and commands").suggesting(first_word(sql), names)
}

/// What to do with a result that outgrows the buffer.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Overflow {
    /// Nothing is uncommitted, so the rows may be shown as they come.
    Print,
    /// A query after uncommitted writes gives up, to run again once they are committed.
    CommitFirst,
    /// The rows that a write returns must wait for its commit, so they wait on disk.
    Spill,
}

struct Printer<'a> {
    sql: &'a str,
    writer: RowWriter,
    channel: &'a mut Channel,
    full_at: usize,
    after_writes: bool,
    overflow: Option<Overflow>,
}

impl Printer<'_> {
    #[cold]
    fn make_room(&mut self) -> Result<()> {
        let overflow = self.overflow.get_or_insert_with(|| match syntax::parse(self.sql) {
            Ok(Statement::Query(_)) if self.after_writes => Overflow::CommitFirst,
            Ok(Statement::Query(_)) => Overflow::Print,
            _ => Overflow::Spill,
        });
        self.full_at = FLUSH_BYTES;
        let made = match overflow {
            Overflow::Print => self.channel.flush(),
            Overflow::Spill => self.channel.spill(),
            Overflow::CommitFirst => return Err(Error::new(ErrorKind::Cancelled, "commit first")),
        };
        made.map_err(|error| Error::from(error).within("cannot write the rows"))
    }
}

impl RowSink for Printer<'_> {
    fn begin(&mut self, columns: &[Field]) -> Result<()> {
        self.writer.begin(columns);
        Ok(())
    }

    fn row(&mut self, row: ResultRow<'_>) -> Result<()> {
        self.writer.row(row.iter(), &mut self.channel.buffer);
        if self.channel.buffer.len() >= self.full_at { self.make_room() } else { Ok(()) }
    }
}
