//! The shell's own commands. [`table::COMMANDS`] lists them; each is a function of the shell and
//! its [`Arguments`].

mod arguments;
mod cluster;
mod definition;
mod import;
mod limits;
mod rows;
mod schema;
mod session;
mod settings;
mod summarize;
pub(super) mod table;
mod transactions;
mod transfer;
mod upkeep;
pub(super) mod variables;

pub(super) use arguments::Terminator;
pub(super) use cluster::NO_EFFECT;
pub(super) use definition::{Command, CommandScope};

use arguments::Arguments;

use super::verbs::{first_word, is_sql_verb, may_be_query};
use super::{Shell, help};
use crate::error::Result;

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
            if may_be_query(rest) && rest.len() > first_word(rest).len() {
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
            word.len() >= command.shortest_prefix
                && command.name.get(..word.len()).is_some_and(|it| it.eq_ignore_ascii_case(word))
        })
    }
}

impl Shell {
    pub(super) fn run_command(&mut self, command: &'static Command, text: &str) -> Result<()> {
        match command.scope {
            CommandScope::Outside if self.checking => return Ok(()),
            CommandScope::Group => {}
            CommandScope::Session | CommandScope::Outside => self.commit_and_flush()?,
        }
        let arguments = Arguments::new(command.name, command.usage, command.terminator, text)?;
        if arguments.is_help_request() && command.name != "help" {
            return self.print_help(command.name);
        }
        if command.scope != CommandScope::Outside {
            return (command.run)(self, arguments);
        }
        self.progress_bar("Working", None);
        let done = (command.run)(self, arguments);
        self.console.progress.hide();
        done
    }

    fn print_help(&mut self, subject: &str) -> Result<()> {
        let page = help::about(subject, self.console.palette())?;
        self.console.styled_result(&page);
        Ok(())
    }
}
