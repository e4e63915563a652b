//! `help`: the syntax and an example of every statement, command and function.

use super::commands::table::COMMANDS;
use super::commands::{Command, NO_EFFECT};
use crate::error::{Error, Result};
use crate::functions::{self, Function};
use crate::output::{Palette, Tone};

/// Topics are separated by `== `. Each has its names, its text, its syntax and its example,
/// separated by lines of `--`.
const STATEMENTS: &str = include_str!("statements.txt");

/// The width at which text is wrapped, so that it fits 80 columns when indented.
const WIDTH: usize = 76;

/// What is said of a statement or of a part of the language.
struct Topic {
    /// Its name and aliases, separated by commas.
    names: &'static str,
    text: &'static str,
    syntax: &'static str,
    example: &'static str,
}

impl Topic {
    fn all() -> impl Iterator<Item = Topic> {
        STATEMENTS.split("\n== ").skip(1).filter_map(|section| {
            let (names, rest) = section.split_once('\n')?;
            let mut parts = rest.split("\n--\n").map(str::trim_end);
            Some(Topic {
                names,
                text: parts.next()?,
                syntax: parts.next()?,
                example: parts.next()?,
            })
        })
    }

    fn names(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.names.split(", ")
    }
}

/// Everything that `help` can be asked about.
pub fn topics() -> impl Iterator<Item = String> {
    let statements = Topic::all().flat_map(|topic| topic.names());
    let commands = COMMANDS.iter().map(|command| command.name);
    let functions = functions::all().map(|function| function.name);
    statements.chain(commands).chain(functions).chain(["functions"]).map(str::to_owned)
}

/// The help on `subject`, whose words are in lower case and separated by single blanks.
pub(super) fn about(subject: &str, palette: Palette) -> Result<String> {
    let page = HelpFormatter(palette);
    match subject {
        "" => return Ok(page.overview()),
        "functions" => return Ok(page.functions()),
        _ => {}
    }
    // `create` stands for `create table`, `create index` and the rest.
    let is_about = |name: &str| {
        name.strip_prefix(subject).is_some_and(|it| it.is_empty() || it.starts_with(' '))
    };
    let statements = Topic::all().filter(|topic| topic.names().any(is_about));
    let mut pages: Vec<_> =
        statements.map(|it| page.entry(it.text, it.syntax, it.example)).collect();
    pages.extend(COMMANDS.iter().filter(|it| is_about(it.name)).map(|it| page.command(it)));
    pages.extend(functions::find(subject).map(|function| page.function(function)));
    if pages.is_empty() {
        let unknown = || {
            let error = Error::invalid(format!("there is no help on {subject}"));
            error.with_hint("help alone lists the topics").suggesting(subject, topics())
        };
        return Command::named(subject).map(|command| page.command(command)).ok_or_else(unknown);
    }
    Ok(pages.join("\n\n"))
}

/// Lays out help in the colours of a palette.
struct HelpFormatter(Palette);

impl HelpFormatter {
    fn section(&self, heading: &str, body: &str) -> String {
        format!("{}\n  {}", self.0.paint(Tone::Strong, heading), body.replace('\n', "\n  "))
    }

    fn entry(&self, text: &str, syntax: &str, example: &str) -> String {
        format!(
            "{text}\n\n{}\n\n{}",
            self.section("Syntax", syntax),
            self.section("Example", example)
        )
    }

    fn command(&self, command: &Command) -> String {
        let text = wrapped(&format!("{} {}", command.summary, command.details), " ", "");
        let joint = if command.usage.matches(" [").count() > 1 { " [" } else { " |" };
        self.entry(text.trim_end(), &wrapped(command.usage, joint, "  "), command.example)
    }

    fn function(&self, function: &Function) -> String {
        self.entry(
            &wrapped(function.help, " ", ""),
            function.signature,
            &function_example(function),
        )
    }

    fn overview(&self) -> String {
        let (inert, commands): (Vec<_>, Vec<_>) =
            COMMANDS.iter().partition(|it| it.summary == NO_EFFECT);
        let lines: Vec<_> =
            commands.iter().map(|it| format!("{:<13}{}", it.name, it.summary)).collect();
        [
            self.section("SQL, which ends with ;", &list(Topic::all().filter_map(|it| it.names().next()))),
            self.section("Commands, which end with their line", &lines.join("\n")),
            self.section("Accepted from Oracle's shell, without effect", &list(inert.iter().map(|it| it.name))),
            "Type \"help select\", \"help mode\" or \"help functions\" for more, and\n\"help examples\" for the tables that the examples use.".to_owned(),
        ]
        .join("\n\n")
    }

    fn functions(&self) -> String {
        let family = |(heading, functions): &(&str, &[Function])| {
            self.section(heading, &list(functions.iter().map(|function| function.name)))
        };
        let families: Vec<_> = functions::FAMILIES.iter().map(family).collect();
        format!("{}\n\nType \"help substring\", for instance, for more.", families.join("\n"))
    }
}

fn function_example(function: &Function) -> String {
    let call = function.example;
    match function.example_result {
        Some("true") => format!("SELECT name FROM users $u WHERE {call};"),
        Some(result) => format!("SELECT {call} FROM users $u LIMIT 1;\n# gives {result}"),
        None => format!("SELECT {call} FROM users $u;"),
    }
}

/// `names` separated by commas, on as many lines as they need.
fn list<'a>(names: impl Iterator<Item = &'a str>) -> String {
    wrapped(&names.collect::<Vec<_>>().join(", "), ", ", "")
}

/// `text` wrapped to the width, breaking only at occurrences of `joint`.
fn wrapped(text: &str, joint: &str, indent: &str) -> String {
    let blank = joint.find(' ').unwrap_or(0);
    let ends = text.match_indices(joint).map(|(at, _)| at + blank).chain([text.len()]);
    let (mut out, mut start, mut width) = (String::new(), 0, 0);
    for end in ends {
        let mut part = &text[start..end];
        if width > 0 && width + part.len() > WIDTH {
            out += &format!("\n{indent}");
            (part, width) = (part.trim_start(), indent.len());
        }
        out += part;
        (start, width) = (end, width + part.len());
    }
    out
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::shell::verbs::SQL_VERBS;

    #[test]
    fn every_topic_is_whole_and_fits_a_narrow_terminal() {
        assert_eq!(Topic::all().count(), STATEMENTS.matches("\n== ").count());
        assert_eq!(STATEMENTS.lines().find(|line| line.len() > 78), None);
    }

    #[test]
    fn every_statement_command_and_function_has_help() {
        for subject in topics().chain(SQL_VERBS.map(str::to_owned)).filter(|it| it != "functions") {
            let page = about(&subject, Palette::default()).unwrap();
            assert!(page.contains("\nSyntax\n") && page.contains("\nExample\n  "), "{page}");
        }
    }
}
