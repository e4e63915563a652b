//! Group commit: consecutive statements share a transaction, and their output waits for it.

use std::time::{Duration, Instant};

use super::Shell;
use super::console::FLUSH_BYTES;
use crate::error::Result;

/// A group ends after this long, or once it holds back this much output.
const LONGEST: Duration = Duration::from_secs(1);
const HELD_BYTES: usize = 8 << 20;

/// The clock is read after each of a group's first statements, and then once in this many.
const STATEMENTS_PER_LOOK: u64 = 32;

/// The statements since the last commit.
pub(super) struct Group {
    started: Instant,
    statements: u64,
}

impl Group {
    #[inline]
    fn has_lasted(&self) -> bool {
        (self.statements < STATEMENTS_PER_LOOK
            || self.statements.is_multiple_of(STATEMENTS_PER_LOOK))
            && self.started.elapsed() >= LONGEST
    }
}

impl Shell {
    /// Makes the coming statement part of the group.
    #[inline]
    pub(super) fn join_group(&mut self) {
        let group = self.group.get_or_insert_with(|| {
            self.database.begin_group();
            Group { started: Instant::now(), statements: 0 }
        });
        group.statements += 1;
    }

    /// Ends the group. If that fails, the output that would tell of its statements is dropped.
    pub(super) fn commit(&mut self) -> Result<()> {
        let Some(group) = self.group.take() else { return Ok(()) };
        self.database.commit_group().map_err(|error| {
            self.console.discard();
            error.within(match group.statements {
                1 => "the last statement was not saved".to_owned(),
                count => format!("the last {count} statements were not saved"),
            })
        })
    }

    /// Commits, and then prints what waited for that.
    pub(super) fn settle(&mut self) -> Result<()> {
        self.commit()?;
        self.console.flush()
    }

    /// Settles if output has waited long enough, or there is enough of it.
    #[inline]
    pub(super) fn settle_if_due(&mut self) -> Result<()> {
        let waiting = self.console.waiting();
        if waiting >= HELD_BYTES || self.group.as_ref().is_some_and(Group::has_lasted) {
            self.settle()?;
            // A long script takes turns with the processes that wait for it.
            if self.database.as_file().is_ok_and(|database| database.is_awaited()) {
                self.database.release()
            } else {
                Ok(())
            }
        } else if waiting >= FLUSH_BYTES && !self.database.has_uncommitted() {
            self.console.flush()
        } else {
            Ok(())
        }
    }

    /// Settles, and leaves the file to other processes. That comes before printing, which may wait
    /// for the user.
    pub(super) fn rest(&mut self) -> Result<()> {
        self.commit()?;
        let released = self.database.release();
        self.console.progress.hide();
        let flushed = self.console.flush();
        released.and(flushed)
    }
}
