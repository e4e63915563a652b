//! Finds the statements of a script, which may arrive in pieces.

use super::scanner::{self, TokenKind, Tokens};
use crate::error::Span;

/// Looks for the start of a statement, and then for its end.
///
/// A search that returns `None` needs more text: call it again with the same text and more after
/// it, and it goes on where it stopped. A search that succeeds leaves the splitter as new.
#[derive(Clone, Debug, Default)]
pub struct Splitter {
    /// The first byte that has not been looked at.
    at: usize,
    inside: SplitterState,
    /// Just past the last semicolon of a DECLARE prolog, or 0.
    prolog_end: usize,
}

#[derive(Clone, Copy, Debug, Default)]
enum SplitterState {
    #[default]
    Code,
    String(u8),
    LineComment,
    BlockComment {
        start: usize,
    },
}

impl Splitter {
    /// The offset of the next statement in `text`, past blanks, semicolons and comments. Only here
    /// does `--` start a comment.
    pub fn find_start(&mut self, text: &(impl AsRef<[u8]> + ?Sized)) -> Option<usize> {
        let bytes = text.as_ref();
        loop {
            self.leave_string_or_comment(bytes)?;
            match *bytes.get(self.at..)? {
                [] | [b'/' | b'-'] | [b'/', b'*'] => return None,
                [byte, ..] if byte == b';' || scanner::is_blank(byte) => self.at += 1,
                [b'#', ..] | [b'/', b'/', ..] | [b'-', b'-', ..] => {
                    self.enter(SplitterState::LineComment, 1)
                }
                [b'/', b'*', next, ..] if next != b'+' => {
                    self.enter(SplitterState::BlockComment { start: self.at }, 2);
                }
                _ => return Some(std::mem::take(self).at),
            }
        }
    }

    /// Call this when [`find_start`](Self::find_start) fails at the end of a script. It gives the
    /// offset of anything unfinished, such as an open comment; parsing that gives the right error.
    pub fn leftover(&self, text: &(impl AsRef<[u8]> + ?Sized)) -> Option<usize> {
        match self.inside {
            SplitterState::BlockComment { start } => Some(start),
            SplitterState::Code if self.at < text.as_ref().len() => Some(self.at),
            _ => None,
        }
    }

    /// The offset of the semicolon that ends the statement with which `statement` starts.
    pub fn find_end(&mut self, statement: &(impl AsRef<[u8]> + ?Sized)) -> Option<usize> {
        let bytes = statement.as_ref();
        if self.at == 0 {
            self.at = plain_prefix(bytes);
        }
        loop {
            self.leave_string_or_comment(bytes)?;
            match *bytes.get(self.at..)? {
                [] | [b'/'] => return None,
                [quote @ (b'"' | b'\''), ..] => self.enter(SplitterState::String(quote), 1),
                [b'#', ..] | [b'/', b'/', ..] => self.enter(SplitterState::LineComment, 1),
                [b'/', b'*', ..] => self.enter(SplitterState::BlockComment { start: self.at }, 2),
                [b';', ..] if self.ends_declaration(bytes) => {
                    self.at += 1;
                    self.prolog_end = self.at;
                }
                [b';', ..] => return Some(std::mem::take(self).at),
                _ => self.at += 1,
            }
        }
    }

    /// Call this when [`find_end`](Self::find_end) fails at the end of a script. It gives the
    /// length of the last statement, without trailing blanks or a semicolon.
    pub fn last_end(&self, statement: &(impl AsRef<[u8]> + ?Sized)) -> usize {
        let bytes = statement.as_ref();
        match Tokens::starting_at(bytes, self.prolog_end).significant().next() {
            None if self.prolog_end > 0 => self.prolog_end - 1,
            // A form feed is no blank in this dialect.
            _ => bytes.iter().rposition(|byte| !scanner::is_blank(*byte)).map_or(0, |at| at + 1),
        }
    }

    fn enter(&mut self, inside: SplitterState, opener_length: usize) {
        self.inside = inside;
        self.at += opener_length;
    }

    /// Skips to the end of the current string or comment, or returns `None` if the text ends first.
    #[inline]
    fn leave_string_or_comment(&mut self, bytes: &[u8]) -> Option<()> {
        let end = match self.inside {
            SplitterState::Code => return Some(()),
            SplitterState::String(quote) => scanner::string_end(bytes, self.at, quote),
            SplitterState::LineComment => scanner::line_end(bytes, self.at).ok_or(bytes.len()),
            // The last byte may be the first half of `*/`.
            SplitterState::BlockComment { .. } => scanner::block_comment_end(bytes, self.at)
                .ok_or(self.at.max(bytes.len().saturating_sub(1))),
        };
        let (Ok(at) | Err(at)) = end;
        self.at = at;
        end.ok().map(|_| self.inside = SplitterState::Code)
    }

    /// Whether the semicolon at hand follows a declaration rather than a statement.
    fn ends_declaration(&self, bytes: &[u8]) -> bool {
        let part = &bytes[self.prolog_end..self.at];
        if self.prolog_end == 0 && !matches!(part, [b'd' | b'D', b'e' | b'E', b'c' | b'C', ..]) {
            return false;
        }
        let text = |span: Span| &part[span.start..span.end];
        let mut tokens = Tokens::new(part).significant();
        let mut next_is = |test: &dyn Fn(scanner::Token) -> bool| tokens.next().is_some_and(test);
        (self.prolog_end > 0 || next_is(&|it| text(it.span).eq_ignore_ascii_case(b"declare")))
            && next_is(&|it| it.kind == TokenKind::Variable)
            && next_is(&|it| it.kind == TokenKind::Word)
            // More words after the type mean that its semicolon was forgotten.
            && tokens.clone().next().is_none_or(|it| text(it.span) == b"(")
            && tokens.last().is_none_or(|it| text(it.span) == b")")
    }
}

/// The offset of the first semicolon, if counting quotes shows that it is outside any string, or
/// else 0. The loop has no branches, so it vectorises.
fn plain_prefix(bytes: &[u8]) -> usize {
    let Some(end) = memchr::memchr(b';', bytes) else { return 0 };
    let (mut odd_quotes, mut double, mut single, mut special) = (0u8, 0u8, 0u8, 0u8);
    for &byte in &bytes[..end] {
        let is = |other: u8| u8::from(byte == other);
        odd_quotes ^= is(b'"') | is(b'\'');
        double |= is(b'"');
        single |= is(b'\'');
        special |= is(b'\\') | is(b'/') | is(b'#');
    }
    // With both kinds of quote, one may be inside the other, so they must be followed in order.
    let toggled = |open: u8, at: usize| {
        if open == 0 {
            bytes[at]
        } else if open == bytes[at] {
            0
        } else {
            open
        }
    };
    let is_open = || match double & single {
        0 => odd_quotes != 0,
        _ => memchr::memchr2_iter(b'"', b'\'', &bytes[..end]).fold(0, toggled) != 0,
    };
    if special == 0 && !is_open() { end } else { 0 }
}

/// Where the statements of a whole script stand, without their closing semicolons.
pub fn statements(script: &str) -> impl Iterator<Item = Span> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let rest = script.get(at..)?;
        let mut splitter = Splitter::default();
        let start = at + splitter.find_start(rest).or_else(|| splitter.leftover(rest))?;
        let statement = &script[start..];
        let mut splitter = Splitter::default();
        let end = splitter.find_end(statement);
        at = end.map_or(script.len(), |end| start + end + 1);
        Some(Span::new(start, start + end.unwrap_or_else(|| splitter.last_end(statement))))
    })
}
