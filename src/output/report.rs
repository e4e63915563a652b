//! An error as the user reads it: Oracle's headline, then where it happened, a caret and a hint.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use super::secrets::Secrets;
use super::{Finding, Palette, Tone, escape_controls};
use crate::error::{Error, ErrorKind, Span};

/// The most characters of a statement, or of a message, that a headline repeats.
const HEADLINE_CHARACTERS: usize = 2000;

/// The most bytes that the source line shows before the caret, and from it on.
const CONTEXT_BYTES: usize = 200;

/// Where a statement starts in its script.
#[derive(Clone, Copy, Debug)]
pub struct Origin<'a> {
    /// The script's name.
    pub script: &'a str,
    /// The line, from 1.
    pub line: usize,
    /// How many characters stand before the statement on that line.
    pub column: usize,
}

/// An error together with the statement that caused it, free of passwords.
pub struct Report<'a> {
    error: &'a Error,
    statement: String,
    message: String,
    hint: Option<String>,
    origin: Option<Origin<'a>>,
}

impl<'a> Report<'a> {
    /// The report on `error`. What was typed at the prompt has no `origin`.
    pub fn new(error: &'a Error, statement: &str, origin: Option<Origin<'a>>) -> Self {
        let secrets = Secrets::of(statement);
        let clean = |text| shortened(&secrets.masked(text));
        let (message, hint) = (clean(error.message()), error.shell_hint().map(clean));
        Report { error, statement: secrets.masked(statement), message, hint, origin }
    }

    /// The first part, in the form of Oracle's shell.
    pub fn headline(&self, palette: Palette) -> String {
        let message = &self.message;
        let position = self.error.span().map(|span| span.line_and_column(&self.statement));
        let problem = match (position, self.error.kind()) {
            _ if self.statement.is_empty() => format!("Error: {message}"),
            (Some((line, column)), ErrorKind::Syntax) => {
                format!("Error: at ({line}, {column}) {message}, at line {line}:{column}")
            }
            (Some((line, column)), _) => format!("Error: at ({line}, {column}) {message}"),
            (None, _) => format!("Error: {message}"),
        };
        let problem = palette.paint(Tone::Error, &problem);
        match self.statement.as_str() {
            "" => problem,
            statement => {
                let repeated =
                    format!("Error handling command {}:", shortened(statement.trim_end()));
                format!("{} {problem}", palette.paint(Tone::Faint, &repeated))
            }
        }
    }

    /// The whole report, ending in a line feed. The source line is cut to `width`.
    pub fn full(&self, palette: Palette, width: usize) -> String {
        let mut lines = vec![self.headline(palette)];
        if let rules @ [_, ..] = self.error.rule_stack() {
            let stack = shortened(&format!("rule stack: [{}]", rules.join(", ")));
            lines.push(palette.paint(Tone::Faint, &stack));
        }
        let (line, _) = self.place();
        if let Some(origin) = self.origin {
            lines.push(format!("in {}, line {line}", escape_controls(origin.script)));
        }
        lines.extend(self.error.span().map(|span| self.caret(span, line, palette, width)));
        if let Some(hint) = &self.hint {
            lines.push(format!("{} {hint}", palette.paint(Tone::Strong, "hint:")));
        }
        lines.join("\n") + "\n"
    }

    /// The report as `nosqlsh check` lists it.
    pub fn finding(&self) -> Finding {
        let (line, column) = self.place();
        Finding {
            file: self.origin.map_or("", |origin| origin.script).to_owned(),
            line,
            column: column + 1,
            message: self.message.clone(),
            hint: self.hint.clone(),
            ..Finding::default()
        }
    }

    /// The line of the error in its script, from 1, and its column, from 0.
    fn place(&self) -> (usize, usize) {
        let (line, column) = self.error.span().unwrap_or_default().line_and_column(&self.statement);
        match self.origin {
            Some(origin) if line == 1 => (origin.line, origin.column + column),
            Some(origin) => (origin.line + line - 1, column),
            None => (line, column),
        }
    }

    fn caret(&self, span: Span, line: usize, palette: Palette, width: usize) -> String {
        let (source, marked) = excerpt(&self.statement, span);
        let snippet = Snippet::source(source)
            .line_start(line)
            .annotation(AnnotationKind::Primary.span(marked));
        let renderer = if palette.coloured { Renderer::styled() } else { Renderer::plain() };
        renderer.term_width(width).render(&[Group::with_level(Level::ERROR).element(snippet)])
    }
}

/// The part of the line around `span`, with control characters escaped, and the span within it.
fn excerpt(text: &str, span: Span) -> (String, Range<usize>) {
    let start = text.floor_char_boundary(span.start);
    let line_start = text[..start].rfind('\n').map_or(0, |newline| newline + 1);
    let line_end = text[start..].find('\n').map_or(text.len(), |newline| start + newline);
    let from = line_start.max(text.floor_char_boundary(start.saturating_sub(CONTEXT_BYTES)));
    let to = line_end.min(text.floor_char_boundary(start + CONTEXT_BYTES));
    let end = text.floor_char_boundary(span.end).clamp(start, to);
    let [before, marked, after] =
        [from..start, start..end, end..to].map(|part| escape_controls(&text[part]));
    (format!("{before}{marked}{after}"), before.len()..before.len() + marked.len())
}

fn shortened(text: &str) -> String {
    match text.char_indices().nth(HEADLINE_CHARACTERS) {
        Some((end, _)) => format!("{} ...", escape_controls(&text[..end])),
        None => escape_controls(text).into_owned(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn positions_count_in_the_statement_and_lines_in_the_script() {
        let error = Error::invalid("no such table").at(Span::new(14, 19)).with_hint("try t");
        let origin = Origin { script: "a.sql", line: 7, column: 3 };
        let report = Report::new(&error, "SELECT *\nFROM ghost", Some(origin));
        let expected = "\
Error handling command SELECT *
FROM ghost: Error: at (2, 5) no such table
in a.sql, line 8
  |
8 | FROM ghost
  |      ^^^^^
hint: try t
";
        assert_eq!(report.full(Palette::default(), 80), expected);
        assert_eq!(report.finding().text_line(), "a.sql:8:6: Error: no such table (hint: try t)\n");
    }

    #[test]
    fn a_huge_statement_gives_a_short_report() {
        let statement = "x".repeat(1 << 20);
        let error = Error::invalid(statement.clone()).at(Span::new(500_000, 900_000));
        assert!(Report::new(&error, &statement, None).full(Palette::default(), 80).len() < 5000);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn no_control_character_is_reported(
            text in "[a 東é\u{301}\t\r\n\u{1b}\u{9b}]{0,200}",
            (start, end, width) in (0..400usize, 0..400usize, 0..120usize),
        ) {
            let error = Error::invalid(text.clone()).at(Span::new(start, end));
            let report = Report::new(&error, &text, None).full(Palette::default(), width);
            prop_assert_eq!(escape_controls(&report), report.as_str());
        }
    }
}
