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
    pub shortest_prefix: usize,
    pub usage: &'static str,
    /// One sentence for the list of commands.
    pub summary: &'static str,
    /// What `help NAME` adds to the summary.
    pub details: &'static str,
    /// A test runs it, on the tables of `help examples`.
    pub example: &'static str,
    pub terminator: Terminator,
    /// One flag of each set is required. In a script, the command continues on the next lines
    /// until it has them.
    pub required_flags: &'static [&'static [&'static str]],
    pub scope: CommandScope,
    pub run: fn(&mut Shell, Arguments<'_>) -> Result<()>,
}

/// What a command may touch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::shell) enum CommandScope {
    /// Only rows and variables, so it shares a commit with the statements around it.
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
            && !self.required_flags.iter().all(|flags| flags.iter().any(has))
    }
}
