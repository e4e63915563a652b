//! Group commit: consecutive statements share a transaction, and their output waits for it.

use std::time::{Duration, Instant};

use super::Shell;
use super::console::FLUSH_BYTES;
use crate::error::{ErrorKind, Result};

/// How long a group lasts: when other writers have been seen, when someone may be waiting for its
/// output, and otherwise. Longer groups write each page fewer times.
const CONTENDED_GROUP_TIME: Duration = Duration::from_millis(100);
const WATCHED_GROUP_TIME: Duration = Duration::from_secs(1);
const LONGEST_GROUP_TIME: Duration = Duration::from_secs(4);

/// It also ends once it holds back this much output.
const HELD_BYTES: usize = 128 << 20;

/// Held output beyond this waits in a temporary file.
const HELD_IN_MEMORY: usize = 8 << 20;

/// The statements since the last commit.
pub(super) struct CommitGroup {
    started: Instant,
    /// How long after its start to check again whether it should end.
    next_check: Duration,
    statements: u64,
}

impl CommitGroup {
    /// Its age, if it is time to check.
    #[inline]
    fn age_if_due(&mut self) -> Option<Duration> {
        let lasted = Some(self.started.elapsed()).filter(|it| *it >= self.next_check)?;
        self.next_check = lasted + CONTENDED_GROUP_TIME;
        Some(lasted)
    }
}

impl Shell {
    /// Makes the coming statement part of the group.
    #[inline]
    pub(super) fn join_group(&mut self) {
        let group = self.group.get_or_insert_with(|| {
            self.database.begin_group();
            CommitGroup { started: Instant::now(), next_check: CONTENDED_GROUP_TIME, statements: 0 }
        });
        group.statements += 1;
    }

    /// Commits the group. If that fails, the buffered output of its statements is dropped.
    pub(super) fn commit(&mut self) -> Result<()> {
        let Some(group) = self.group.take() else { return Ok(()) };
        self.database.commit_group().map_err(|error| {
            self.console.discard();
            let context = match (group.statements, error.kind() == ErrorKind::Unconfirmed) {
                (1, false) => "the last statement was not saved".to_owned(),
                (1, true) => "the last statement may not have been saved".to_owned(),
                (count, false) => format!("the last {count} statements were not saved"),
                (count, true) => format!("the last {count} statements may not have been saved"),
            };
            error.within(context)
        })
    }

    /// Commits, and then flushes the buffered output.
    pub(super) fn commit_and_flush(&mut self) -> Result<()> {
        self.commit()?;
        self.console.flush()
    }

    /// Commits and flushes, if the buffered output is old enough or large enough.
    #[inline]
    pub(super) fn flush_if_due(&mut self) -> Result<()> {
        if let Some(lasted) = self.group.as_mut().and_then(CommitGroup::age_if_due) {
            let is_contended = self.database.as_file().is_ok_and(|file| file.is_contended());
            let is_watched =
                || !self.database.has_uncommitted() || self.console.has_waiting_reader();
            if is_contended
                || lasted >= LONGEST_GROUP_TIME
                || lasted >= WATCHED_GROUP_TIME && is_watched()
            {
                return self.commit_and_flush();
            }
        }
        match self.console.waiting() {
            ..FLUSH_BYTES => Ok(()),
            _ if !self.database.has_uncommitted() => self.console.flush(),
            ..HELD_BYTES if self.console.spill_beyond(HELD_IN_MEMORY).is_ok() => Ok(()),
            _ => self.commit_and_flush(),
        }
    }

    /// Commits, closes the file and then flushes, which may block on the user.
    pub(super) fn release_file(&mut self) -> Result<()> {
        self.commit()?;
        let released = self.database.release();
        self.console.progress.hide();
        let flushed = self.console.flush();
        released.and(flushed)
    }
}
