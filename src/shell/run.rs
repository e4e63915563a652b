//! The loop that runs a script, and what happens when a statement fails.

use std::time::{Duration, Instant};

use indicatif::ProgressBar;

use super::cutter::Piece;
use super::{Script, Shell, Stop, pipelining, side_by_side};
use crate::error::{Error, ErrorKind, Result};
use crate::output::report::{Origin, Report};

/// How long a fast writer may take to refill the pipe before we commit without it.
const PIPE_REFILL_TIMEOUT: Duration = Duration::from_millis(2);

/// How long the database stays open for input that has not come yet.
const IDLE_TIMEOUT: Duration = Duration::from_millis(50);

impl Shell {
    /// Runs `script`, unless an earlier one has stopped the shell. What it did is committed, and its
    /// output and errors are printed, by the time this returns.
    pub fn run(&mut self, mut script: Script) {
        self.stdin_is_in_use |= script.is_stdin();
        self.folders.push(script.folder().map(Into::into));
        let was_in_transaction = self.is_in_transaction();
        let mut bar = None;
        while self.stop.is_none() {
            match script.next() {
                Some(piece) => {
                    self.step(&mut script, piece);
                    self.follow_streak(&mut script, piece);
                }
                None if script.has_ended() => break,
                None => {
                    self.show_progress(&script, &mut bar);
                    self.read_more(&mut script);
                }
            }
        }
        self.folders.pop();
        if self.stop == Some(Stop::OutputClosed) {
            self.skipped_statements |= has_more(&mut script);
        }
        if let Err(error) = self.commit_and_flush() {
            self.fail(&error, "", None);
        }
        // At the prompt, a `commit` would otherwise keep the part before the error.
        if self.stop == Some(Stop::Failed)
            && !was_in_transaction
            && self.is_in_transaction()
            && let Err(error) = self.roll_back()
        {
            self.fail(&error, "", None);
        }
    }

    /// Runs one piece of `script`, and reports it if it fails.
    #[inline]
    pub(super) fn step(&mut self, script: &mut Script, piece: Piece) {
        self.journal.count += 1;
        let text = script.text(piece);
        let started = self.settings.timer.then(Instant::now);
        if self.total_cost.is_some() {
            // Discard the units of an earlier failed statement or Tab completion.
            self.database.take_units();
        }
        let done = self.canceller.check().and_then(|()| match piece.command {
            None => self.run_sql(text),
            Some(command) => self.run_command(command, text),
        });
        let done = if self.checking { self.review_piece(script, piece, done) } else { done };
        if let Err(error) = done {
            // Print the notes now, or they would seem to be about the next statement.
            if let Err(error) = self.print_notes() {
                self.fail(&error, "", None);
            }
            let (origin, text) = script.locate(Some(piece));
            return self.fail(&error, text, origin);
        }
        if let Err(error) = self.after_statement(started) {
            self.fail(&error, "", None);
        }
    }

    #[inline]
    pub(super) fn count_streaks(&mut self, script: &Script, last: Piece) {
        let is_query = side_by_side::is_query(last, script.text(last));
        self.query_streak = if is_query { self.query_streak + 1 } else { 0 };
        self.statement_streak = if last.command.is_none() { self.statement_streak + 1 } else { 0 };
    }

    /// Starts helper threads after a long run of statements or queries.
    #[inline]
    fn follow_streak(&mut self, script: &mut Script, last: Piece) {
        self.count_streaks(script, last);
        let has_writes = self.statement_streak >= pipelining::STREAK + self.query_streak;
        if has_writes && self.query_streak < side_by_side::STREAK && self.stop.is_none() {
            self.run_pipelined(script);
        }
        if self.query_streak >= side_by_side::STREAK
            && self.stop.is_none()
            && let Err(error) = self.run_in_parallel(script)
        {
            self.fail(&error, "", None);
        }
    }

    #[inline]
    fn after_statement(&mut self, started: Option<Instant>) -> Result<()> {
        if self.total_cost.is_some() {
            self.print_cost();
        }
        self.print_notes()?;
        if let Some(started) = started.filter(|_| self.settings.timer) {
            self.commit()?;
            let time = started.elapsed();
            self.console.status(format_args!(
                "\nTime: {}sec {}ms",
                time.as_secs(),
                time.subsec_millis()
            ));
        }
        self.flush_if_due()
    }

    /// Prints the back end's pending notes.
    pub(super) fn print_notes(&mut self) -> Result<()> {
        self.database.take_notes().iter().try_for_each(|note| self.note(note))
    }

    /// Prints a remark on standard error, after the output that it follows.
    pub(super) fn note(&mut self, text: &str) -> Result<()> {
        self.commit_and_flush()?;
        self.console.note(text);
        Ok(())
    }

    fn read_more(&mut self, script: &mut Script) {
        if let Err(error) = self.wait_for(script) {
            return self.fail(&error, "", None);
        }
        // The input may have been sent after a commit that the group's snapshot lacks.
        self.database.as_file().into_iter().for_each(|file| file.refresh_snapshot());
        if let Err(error) = script.read() {
            self.fail(&error, "", script.locate(None).0);
            self.stop.get_or_insert(Stop::Failed);
        }
    }

    /// Waits until `script` can be read. If that takes more than a moment, commits, flushes and
    /// closes the file first.
    fn wait_for(&mut self, script: &Script) -> Result<()> {
        if script.is_ready(Some(if script.expects_more_input() {
            PIPE_REFILL_TIMEOUT
        } else {
            Duration::ZERO
        })) {
            return Ok(());
        }
        self.commit_and_flush()?;
        if script.is_ready(Some(IDLE_TIMEOUT)) {
            return Ok(());
        }
        self.release_file()?;
        self.signals.while_idle(|| script.is_ready(None));
        self.canceller.check()
    }

    /// Shows how much of a long script file has run, unless its output shows that already.
    fn show_progress(&mut self, script: &Script, bar: &mut Option<ProgressBar>) {
        let Some((read, length)) =
            script.progress().filter(|(read, length)| (1..*length).contains(read))
        else {
            return;
        };
        let is_showing = bar.is_some() && self.console.progress.is_shown();
        if !is_showing && (self.console.quiet || self.console.screen().is_none()) {
            *bar = Some(self.progress_bar("Running", Some(length)));
        }
        if let Some(bar) = bar {
            bar.set_position(read);
        }
    }

    /// A bar for work of `length` steps, or a spinner. It shows only on a terminal, if the work lasts.
    pub(super) fn progress_bar(&self, doing: &'static str, length: Option<u64>) -> ProgressBar {
        let bar = ProgressBar::hidden().with_message(doing);
        if let Some(length) = length {
            bar.set_length(length);
        }
        if self.console.stderr_is_terminal() {
            self.console.progress.show(bar.clone());
        }
        bar
    }

    /// Reports `error`, after committing and printing what came before it, and decides whether to
    /// go on. An error that belongs to no statement comes with an empty one, and always stops.
    #[cold]
    pub(super) fn fail(&mut self, error: &Error, statement: &str, origin: Option<Origin<'_>>) {
        if error.kind() == ErrorKind::OutputClosed {
            self.stop.get_or_insert(Stop::OutputClosed);
            return;
        }
        let settled = self.commit_and_flush();
        let report = Report::new(error, statement, origin);
        if self.checking && origin.is_some() {
            self.review.add_error(self.journal.count, report.finding());
        } else {
            let text = report.full(self.console.error_palette(), self.console.error_width());
            self.console.print_error(&text);
        }
        self.journal.record_fault(&report);
        self.failed = true;
        let would_recur =
            matches!(error.kind(), ErrorKind::Cancelled | ErrorKind::Busy | ErrorKind::Corrupt);
        // Continuing would commit only a part of a transaction.
        let breaks_transaction = !self.folders.is_empty() && self.is_in_transaction();
        if !self.keep_going || breaks_transaction || would_recur || statement.is_empty() {
            self.stop.get_or_insert(Stop::Failed);
        }
        if let Err(error) = settled {
            self.fail(&error, "", None);
        }
    }
}

/// Whether `script` may hold a further statement.
fn has_more(script: &mut Script) -> bool {
    while script.next().is_none() {
        if script.has_ended() {
            return false;
        }
        if !script.is_ready(Some(IDLE_TIMEOUT)) || script.read().is_err() {
            break;
        }
    }
    true
}
