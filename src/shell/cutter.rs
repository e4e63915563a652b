//! Cuts a script into SQL statements, which end at `;`, and commands, which end with their line.

use super::commands::{Command, Terminator};
use super::verbs::{first_word, is_sql_verb};
use super::words::{self, LineEnd, Word};
use crate::syntax::scanner::{TokenKind, Tokens};
use crate::syntax::{self, Splitter};

/// How much text is first searched for the end of a statement that a blank line may end.
const FIRST_WINDOW: usize = 1024;

/// How many blank lines of one statement are tried as its end. Each try parses the statement.
const BLANK_LINES_TRIED: usize = 8;

/// Where the text comes from, which decides what else may end a statement.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum ScriptSource {
    /// A pipe or an argument.
    #[default]
    Stream,
    /// A file, where a blank line may stand for a semicolon.
    File,
    /// The prompt, where a command never waits for a missing argument.
    Typed,
}

/// A statement or command in the text.
#[derive(Clone, Copy)]
pub(super) struct Piece {
    pub start: usize,
    pub end: usize,
    /// The offset past its terminator.
    pub next: usize,
    /// The command that it is, if it is not SQL.
    pub command: Option<&'static Command>,
}

impl Piece {
    /// The same piece in a text that has `offset` more bytes at its start.
    #[inline]
    pub fn shifted(self, offset: usize) -> Piece {
        Piece {
            start: offset + self.start,
            end: offset + self.end,
            next: offset + self.next,
            ..self
        }
    }
}

/// Finds the first piece of a text that may still be arriving.
#[derive(Default)]
pub(super) struct Cutter {
    source: ScriptSource,
    splitter: Splitter,
    start: Option<usize>,
    /// How much of the piece the splitter has scanned.
    window: usize,
    /// Where the splitter's text starts in a command that holds a statement.
    inner: usize,
}

/// The length of a piece, without and with its terminator.
type PieceLengths = (usize, usize);

impl Cutter {
    pub fn new(source: ScriptSource) -> Self {
        Cutter { source, ..Cutter::default() }
    }

    /// The first piece of `text`. If it is incomplete, append to `text` and call again.
    #[inline]
    pub fn cut(&mut self, text: &str, at_end: bool) -> Option<Piece> {
        let start = match self.start.or_else(|| self.splitter.find_start(text)) {
            Some(start) => start,
            None if at_end => std::mem::take(&mut self.splitter).leftover(text)?,
            None => return None,
        };
        self.start = Some(start);
        let piece = &text[start..];
        let command = Command::starting(piece);
        let (length, next) = match command {
            Some(command) if command.terminator == Terminator::Line => {
                self.line(piece, command, at_end)
            }
            Some(_) => {
                let inner = inner_statement(piece, at_end)?;
                // While its name was incomplete, the command may have been scanned as SQL. Start
                // over.
                if std::mem::replace(&mut self.inner, inner) != inner {
                    (self.splitter, self.window) = Default::default();
                }
                let (length, next) = self.statement(&piece[inner..], at_end)?;
                Some((inner + length, inner + next))
            }
            None => show_line(piece).or_else(|| self.statement(piece, at_end)),
        }?;
        self.reset();
        Some(Piece { start, end: start + length, next: start + next, command })
    }

    /// Forgets the piece that has begun.
    #[inline]
    pub fn reset(&mut self) {
        *self = self.fresh();
    }

    /// A cutter for the same kind of text.
    #[inline]
    pub fn fresh(&self) -> Cutter {
        Cutter::new(self.source)
    }

    /// Whether a piece has begun and not ended.
    pub fn is_inside(&self, text: &str) -> bool {
        self.start.is_some() || self.splitter.leftover(text).is_some()
    }

    #[inline]
    fn statement(&mut self, text: &str, at_end: bool) -> Option<PieceLengths> {
        let end = loop {
            self.window = match self.source {
                ScriptSource::File => text.floor_char_boundary((4 * self.window).max(FIRST_WINDOW)),
                _ => text.len(),
            };
            let window = &text[..self.window];
            let end = self.splitter.find_end(window);
            let is_whole = end.is_some() || (at_end && window.len() == text.len());
            if self.source == ScriptSource::File
                && let Some(end) = blank_line_end(&window[..end.unwrap_or(window.len())], is_whole)
            {
                return Some((end, end));
            }
            if end.is_some() || window.len() == text.len() {
                break end;
            }
        };
        match end {
            Some(end) => Some((end, end + 1)),
            None => at_end.then(|| (self.splitter.last_end(text), text.len())),
        }
    }

    fn line(&self, text: &str, command: &Command, at_end: bool) -> Option<PieceLengths> {
        let (mut words, mut at) = (Vec::new(), 0);
        let next = loop {
            match words::read_line(text, at, &mut words) {
                LineEnd::Semicolon(end) => break end + 1,
                LineEnd::Break(end)
                    if self.continues_on_next_line(command, &words, &text[end..], at_end)? =>
                {
                    at = end + 1;
                }
                LineEnd::Break(end) => break end + 1,
                LineEnd::Text | LineEnd::Open(_) if !at_end => return None,
                LineEnd::Text => break text.len(),
                LineEnd::Open(_) => return Some((text.trim_end().len(), text.len())),
            }
        };
        Some((words.last().map_or(0, |word| word.span.end), next))
    }

    /// Whether a command that lacks an argument continues in `rest`; `None` if more text is needed
    /// to tell.
    fn continues_on_next_line(
        &self,
        command: &Command,
        words: &[Word],
        rest: &str,
        at_end: bool,
    ) -> Option<bool> {
        if self.source == ScriptSource::Typed || !command.lacks_arguments(words) {
            return Some(false);
        }
        match rest.as_bytes() {
            [_] | [_, b'\n', ..] if rest.len() > 1 || at_end => Some(false),
            _ => match rest.trim_start().as_bytes() {
                [] | [b'-'] => at_end.then_some(false),
                [b'-', next, ..] => Some(next.is_ascii_alphabetic()),
                _ => Some(words.last().is_some_and(Word::is_flag)),
            },
        }
    }
}

/// Where the statement starts in a command that holds one; `None` if more text is needed. The
/// splitter must start there, to recognise the semicolons of a DECLARE.
fn inner_statement(command: &str, at_end: bool) -> Option<usize> {
    let mut rest = command;
    loop {
        let word = first_word(rest);
        if word.len() == rest.len() && !at_end {
            return None;
        }
        if !["explain", "analyze", "show", "query", "summarize"]
            .iter()
            .any(|it| it.eq_ignore_ascii_case(word))
        {
            return Some(command.len() - rest.len());
        }
        rest = rest[word.len()..].trim_start();
    }
}

/// SHOW needs no semicolon if it is complete on its first line.
#[inline]
fn show_line(text: &str) -> Option<PieceLengths> {
    if !text.get(..5)?.eq_ignore_ascii_case("show ") {
        return None;
    }
    let end = memchr::memchr2(b'\n', b';', text.as_bytes())?;
    let line = text[..end].trim_end();
    (text.as_bytes()[end] == b'\n' && syntax::parse(line).is_ok()).then_some((line.len(), end))
}

/// The end of a complete statement that a blank line separates from the start of another.
fn blank_line_end(text: &str, is_whole: bool) -> Option<usize> {
    let mut lines = memchr::memchr_iter(b'\n', text.as_bytes());
    lines.find(|&end| text[end + 1..].trim_start_matches([' ', '\t']).starts_with('\n'))?;
    let blanks = Tokens::new(text).filter(|token| {
        token.kind == TokenKind::Whitespace && token.text(text).matches('\n').nth(1).is_some()
    });
    let candidates = blanks.filter_map(|blank| {
        let next = blank.span.end + Splitter::default().find_start(&text[blank.span.end..])?;
        let line_end = text[next..].find('\n').map(|length| next + length);
        let line_end = line_end.or(is_whole.then_some(text.len()))?;
        starts_piece(&text[next..line_end]).then_some((blank.span.start, line_end))
    });
    let parses = |end: usize| syntax::parse(&text[..end]).is_ok();
    let mut tried = candidates.take(BLANK_LINES_TRIED);
    tried.find(|&(end, next_line_end)| parses(end) && !parses(next_line_end)).map(|(end, _)| end)
}

fn starts_piece(line: &str) -> bool {
    match first_word(line) {
        // Any other SET is the clause that gives a row its TTL.
        word if word.eq_ignore_ascii_case("set") => {
            first_word(line[word.len()..].trim_start()).eq_ignore_ascii_case("local")
        }
        word => is_sql_verb(word) || Command::starting(line).is_some(),
    }
}

/// Whether every statement and command in `lines` is complete.
pub fn is_complete(lines: &str) -> bool {
    unfinished(lines).is_none()
}

/// The incomplete statement or command at the end of `text`, if there is one.
pub(super) fn unfinished(mut text: &str) -> Option<&str> {
    let mut cutter = Cutter::new(ScriptSource::Typed);
    while let Some(piece) = cutter.cut(text, false) {
        text = &text[piece.next..];
    }
    cutter.is_inside(text).then(|| &text[cutter.start.unwrap_or(0)..])
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// The pieces of `text`, when it arrives `step` bytes at a time.
    fn pieces(text: &str, source: ScriptSource, step: usize) -> Vec<&str> {
        let (mut cutter, mut found, mut at, mut arrived) = (Cutter::new(source), Vec::new(), 0, 0);
        while arrived < text.len() {
            arrived = text.ceil_char_boundary(arrived + step);
            while let Some(piece) = cutter.cut(&text[at..arrived], arrived == text.len()) {
                found.push(&text[at + piece.start..at + piece.end]);
                at += piece.next;
            }
        }
        found
    }

    #[test]
    fn commands_end_with_their_line() {
        let text =
            "mode csv # plain\nshow tables\nshow indexes\non t; put -table t\n -json '{\n}'\nex";
        let expected =
            ["mode csv", "show tables", "show indexes\non t", "put -table t\n -json '{\n}'", "ex"];
        assert_eq!(pieces(text, ScriptSource::Stream, 1), expected);
    }

    #[test]
    fn an_explained_statement_keeps_its_declarations() {
        let statements = [
            "explain DECLARE $a LONG; $b LONG; SELECT $a FROM t",
            "show query\ndeclare $a LONG; SELECT $a FROM t",
            "explain",
        ];
        assert_eq!(pieces(&statements.join(";"), ScriptSource::Stream, 1), statements);
    }

    #[test]
    fn a_blank_line_ends_only_what_is_complete_and_followed_by_a_start() {
        let statements = [
            "DELETE FROM t\n\nWHERE k = 1",
            "INSERT INTO t VALUES ('\n\nselect')\n\nSET\nTTL 1 DAYS",
            "DELETE FROM t\n\nout WHERE out.k = 1",
            "SELECT k FROM t ORDER BY k\n\nDESC",
            "SET LOCAL REGION r",
            "mode csv",
        ];
        let text = statements.join("\n \n-- it is next\n");
        assert_eq!(pieces(&text, ScriptSource::File, 1000), statements);
        assert_eq!(pieces("DROP TABLE a\n\nDROP TABLE b", ScriptSource::Stream, 1000).len(), 1);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn pieces_do_not_depend_on_how_text_arrives(
            text in r#"(mode|put|-table|explain |analyze|declare \$a long|show|tables|ddl|query|DROP TABLE t|é|[ \n;'"{}#\\=]|/\*|\*/| |\n){0,30}"#,
            source in prop::sample::select(vec![ScriptSource::Stream, ScriptSource::File]),
            step in 1..5usize,
        ) {
            prop_assert_eq!(pieces(&text, source, step), pieces(&text, source, 1000));
        }
    }
}
