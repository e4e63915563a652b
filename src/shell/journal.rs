//! What `history`, `show faults` and `edit` remember of a session.

use std::collections::VecDeque;

use crate::limits;
use crate::output::Palette;
use crate::output::report::Report;
use crate::output::secrets::Secrets;

/// Each entry is a statement's number and a text. The oldest is first.
pub(super) type JournalEntries = VecDeque<(u64, String)>;

#[derive(Default)]
pub(super) struct Journal {
    /// The number of the running statement or command, from 1.
    pub count: u64,
    /// What was typed at the prompt.
    pub typed: JournalEntries,
    /// The headlines of errors.
    pub faults: JournalEntries,
    /// The last SQL that was typed, for `edit`.
    pub last_statement: String,
    /// The text that the next prompt starts with.
    pub draft: String,
}

impl Journal {
    /// Remembers the statement that is about to run.
    pub fn record_typed(&mut self, text: &str) {
        remember(&mut self.typed, self.count + 1, Secrets::of(text).masked(text));
    }

    /// Remembers that the running statement failed.
    pub fn record_fault(&mut self, report: &Report<'_>) {
        remember(&mut self.faults, self.count, report.headline(Palette::default()));
    }
}

fn remember(entries: &mut JournalEntries, number: u64, text: String) {
    if entries.len() == limits::HISTORY_ENTRIES {
        entries.pop_front();
    }
    entries.push_back((number, text));
}
