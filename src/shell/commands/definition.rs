//! What the command table holds for each command.

use super::arguments::{Arguments, Terminator, asks_for_help};
use crate::error::Result;
use crate::shell::Shell;
use crate::shell::words::Word;

/// A command: how it is written, what `help` says of it, and what it does.
pub(in crate::shell) struct Command {
    /// Its name in lower case; for a kind of `show`, both words.
    pub name: &'static str,
    /// The length of its shortest abbreviation.
    pub shortest: usize,
    pub usage: &'static str,
    /// One sentence for the list of commands.
    pub summary: &'static str,
    /// What `help NAME` adds to the summary.
    pub details: &'static str,
    /// Runs on the tables that `help` uses.
    pub example: &'static str,
    pub ending: Terminator,
    /// It needs one flag of each of these sets. In a script, it looks for them on following lines.
    pub needs: &'static [&'static [&'static str]],
    pub reach: CommandScope,
    pub run: fn(&mut Shell, Arguments<'_>) -> Result<()>,
}

/// What a command may touch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::shell) enum CommandScope {
    /// Rows, within the group of statements around it.
    Group,
    /// The session and the database. What came before it is committed and printed first.
    Session,
    /// Other files too, so `nosqlsh check` skips it.
    Outside,
}

impl Command {
    /// Whether `words`, which start with the name, still lack a required flag.
    pub fn lacks_arguments(&self, words: &[Word<'_>]) -> bool {
        let has = |flag: &&str| words.iter().rev().skip(1).any(|word| word.is(flag));
        words.get(1).is_none_or(Word::is_flag)
            && !words.iter().any(asks_for_help)
            && !self.needs.iter().all(|flags| flags.iter().any(has))
    }
}
