//! Runs one SQL statement and prints its reply.

use std::io::Write;

use super::Shell;
use super::commands::table::COMMANDS;
use super::console::{Channel, FLUSH_BYTES};
use super::foreign;
use super::verbs::{first_word, is_select};
use crate::engine::Reply;
use crate::error::{Error, ErrorKind, Result};
use crate::exec::{ResultRow, RowSink};
use crate::output::RowWriter;
use crate::value::Field;

impl Shell {
    #[inline]
    pub(super) fn run_sql(&mut self, sql: &str) -> Result<()> {
        if self.checking {
            return self.check_sql(sql);
        }
        if self.database.has_uncommitted()
            && is_select(sql)
            && self.database.as_file().is_ok_and(|file| file.is_long_query(sql))
        {
            self.commit_and_flush()?;
        }
        self.join_group();
        let writer = RowWriter::new(self.mode, self.console.rows_target());
        let channel = self.console.rows();
        let before = channel.waiting();
        let full_at = channel.buffer.tail.len() + FLUSH_BYTES;
        let mut printer = Printer { writer, channel, full_at, is_held: false, has_printed: false };
        let reply = self.database.stream(sql, &mut printer);
        if reply.is_ok() || printer.has_printed {
            printer.writer.finish(&mut printer.channel.buffer.tail);
        } else {
            printer.channel.buffer.truncate(before);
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

/// If the first word starts no statement, it may be a mistyped command, or another shell's.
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

struct Printer<'a> {
    writer: RowWriter,
    channel: &'a mut Channel,
    full_at: usize,
    /// Whether the rows must wait for a commit, on disk if they are many.
    is_held: bool,
    has_printed: bool,
}

impl Printer<'_> {
    #[cold]
    fn make_room(&mut self) -> Result<()> {
        (self.full_at, self.has_printed) = (FLUSH_BYTES, !self.is_held);
        let made = match self.is_held {
            true => self.channel.spill(),
            false => self.channel.flush().map_err(Error::from),
        };
        made.map_err(|error| error.within("cannot write the rows"))
    }
}

impl RowSink for Printer<'_> {
    fn begin(&mut self, columns: &[Field]) -> Result<()> {
        self.writer.begin(columns);
        Ok(())
    }

    fn hold(&mut self) {
        self.is_held = true;
    }

    fn row(&mut self, row: ResultRow<'_>) -> Result<()> {
        self.writer.row(row.iter(), &mut self.channel.buffer.tail);
        if self.channel.buffer.tail.len() >= self.full_at { self.make_room() } else { Ok(()) }
    }
}
