//! The shell's own commands. [`table::COMMANDS`] lists them; each is a function of the shell and
//! its [`Arguments`].

mod arguments;
mod cluster;
mod import;
mod limits;
mod rows;
mod schema;
mod session;
pub(super) mod settings;
mod summarize;
pub(super) mod table;
mod transactions;
mod transfer;
mod upkeep;
pub(super) mod variables;

pub(super) use cluster::NO_EFFECT;

use arguments::Arguments;

use super::cutter::{first_word, is_sql_verb};
use super::words::Word;
use super::{Shell, help};
use crate::error::Result;

/// A command: how it is written, what `help` says of it, and what it does.
pub(super) struct Command {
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
    pub ending: Ending,
    /// It needs one flag of each of these sets. In a script, it looks for them on following lines.
    pub needs: &'static [&'static [&'static str]],
    pub reach: Reach,
    pub run: fn(&mut Shell, Arguments<'_>) -> Result<()>,
}

/// Where the text of a command ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Ending {
    /// At the end of its line, or at a semicolon before that.
    Line,
    /// At a semicolon, since it holds a SQL statement.
    Semicolon,
}

/// What a command may touch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reach {
    /// Rows, within the group of statements around it.
    Group,
    /// The session and the database. What came before it is committed and printed first.
    Session,
    /// Other files too, so `nosqlsh check` skips it.
    Outside,
}

impl Command {
    /// The command that `text` starts with.
    #[inline]
    pub fn starting(text: &str) -> Option<&'static Command> {
        let word = first_word(text);
        if word.eq_ignore_ascii_case("show") {
            let kind = first_word(text[word.len()..].trim_start_matches([' ', '\t']));
            let is_kind = |name: &str| name.eq_ignore_ascii_case(kind);
            return table::COMMANDS
                .iter()
                .find(|it| it.name.strip_prefix("show ").is_some_and(is_kind));
        }
        if word.eq_ignore_ascii_case("summarize") {
            let rest = text[word.len()..].trim_start_matches([' ', '\t']);
            let (verb, after) = rest.split_at(first_word(rest).len());
            let is_query = ["select", "declare"].iter().any(|it| it.eq_ignore_ascii_case(verb));
            if is_query && !after.is_empty() {
                return Some(&table::SUMMARIZE_QUERY);
            }
        }
        if is_sql_verb(word) {
            return None;
        }
        let word = if text.starts_with('?') { "?" } else { word };
        let stands_alone =
            text[word.len()..].chars().next().is_none_or(|it| it.is_whitespace() || it == ';');
        Command::named(word).filter(|_| stands_alone)
    }

    /// The command that `word` names or abbreviates.
    pub fn named(word: &str) -> Option<&'static Command> {
        let word = if word == "?" { "help" } else { word };
        table::COMMANDS.iter().find(|command| {
            word.len() >= command.shortest
                && command.name.get(..word.len()).is_some_and(|it| it.eq_ignore_ascii_case(word))
        })
    }

    /// Whether `words`, which start with the name, still lack a required flag.
    pub fn lacks_arguments(&self, words: &[Word<'_>]) -> bool {
        let has = |flag: &&str| words.iter().rev().skip(1).any(|word| word.is(flag));
        words.get(1).is_none_or(Word::is_flag)
            && !words.iter().any(arguments::asks_for_help)
            && !self.needs.iter().all(|flags| flags.iter().any(has))
    }
}

impl Shell {
    pub(super) fn run_command(&mut self, command: &'static Command, text: &str) -> Result<()> {
        match command.reach {
            Reach::Outside if self.checking => return Ok(()),
            Reach::Group => {}
            Reach::Session | Reach::Outside => self.settle()?,
        }
        let arguments = Arguments::new(command, text)?;
        if arguments.ask_for_help() && command.name != "help" {
            let page = help::about(command.name, self.console.palette())?;
            self.console.styled_result(&page);
            return Ok(());
        }
        if command.reach != Reach::Outside {
            return (command.run)(self, arguments);
        }
        self.progress_bar("Working", None);
        let done = (command.run)(self, arguments);
        self.console.progress.hide();
        done
    }
}
