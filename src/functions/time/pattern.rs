//! The patterns of Java's `DateTimeFormatter`, in English.

use std::rc::Rc;

use crate::error::{Error, ErrorKind, Result};
use crate::functions::memo::Memo;
use crate::limits;
use crate::value::text::excerpt;
use crate::value::timestamp::{MONTHS, WEEKDAYS};

/// The pattern that Oracle takes to mean ISO 8601, with a fraction and an offset.
pub(super) const DEFAULT: &str = "uuuu-MM-dd['T'HH:mm:ss]";

/// One piece of a pattern.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum PatternToken {
    Literal(char),
    /// `[`: what follows may be missing from the text that is read.
    Open,
    /// `]`.
    Close,
    /// A pattern letter that stands for a number, and how often it is repeated.
    Number(u8, usize),
    /// One that stands for a word. It is full for four letters, one letter for five, or else short.
    Word(u8, usize),
    /// One that stands for an offset or a zone.
    Zone(u8, usize),
}

pub(super) fn compiled(pattern: &str) -> Result<Rc<Vec<PatternToken>>> {
    thread_local!(static PATTERNS: Memo<Vec<PatternToken>> = const { Memo::new() });
    if pattern.len() > limits::PATTERN && pattern.chars().count() > limits::PATTERN {
        let rule = format!("a pattern may have at most {} characters", limits::PATTERN);
        return Err(Error::new(ErrorKind::Limit, rule));
    }
    PATTERNS.with(|memo| {
        memo.get(pattern.as_bytes(), || {
            compile(pattern)
                .map_err(|it| it.within(format_args!("the pattern {:?}", excerpt(pattern))))
        })
    })
}

fn compile(pattern: &str) -> Result<Vec<PatternToken>> {
    let mut tokens = Vec::new();
    let mut characters = pattern.chars().peekable();
    let (mut is_quoted, mut depth) = (false, 0);
    while let Some(character) = characters.next() {
        let token = match character {
            '\'' if characters.next_if_eq(&'\'').is_none() => {
                is_quoted = !is_quoted;
                continue;
            }
            _ if is_quoted => PatternToken::Literal(character),
            '[' => PatternToken::Open,
            ']' if depth > 0 => PatternToken::Close,
            ']' | '{' | '}' | '#' => return Err(needs_quotes(&character.to_string())),
            'a'..='z' | 'A'..='Z' => {
                let repeats = std::iter::from_fn(|| characters.next_if_eq(&character)).count();
                field(character as u8, 1 + repeats)?
            }
            _ => PatternToken::Literal(character),
        };
        depth += i32::from(token == PatternToken::Open) - i32::from(token == PatternToken::Close);
        tokens.push(token);
    }
    if is_quoted {
        return Err(Error::invalid("a quote is not closed"));
    }
    Ok(tokens)
}

fn field(letter: u8, count: usize) -> Result<PatternToken> {
    // Java's stand-alone forms are the same as the ordinary ones in English.
    let letter = match letter {
        b'L' => b'M',
        b'q' => b'Q',
        b'c' if count != 2 => b'e',
        _ => letter,
    };
    Ok(match (letter, count) {
        (b'u' | b'y' | b'Y' | b'A' | b'n' | b'N' | b'g', ..=19)
        | (b'S', ..=9)
        | (b'D', ..=3)
        | (b'M' | b'Q' | b'e' | b'd' | b'w' | b'h' | b'H' | b'k' | b'K' | b'm' | b's', ..=2)
        | (b'W' | b'F', 1) => PatternToken::Number(letter, count),
        (b'e', ..=5) => PatternToken::Word(b'E', count),
        (b'G' | b'M' | b'Q' | b'E', ..=5) | (b'a', 1) => PatternToken::Word(letter, count),
        (b'Z', ..=3) => PatternToken::Zone(b'x', 2),
        (b'Z', 4) => PatternToken::Zone(b'O', 4),
        (b'Z', 5) => PatternToken::Zone(b'X', 5),
        (b'X' | b'x', ..=5) | (b'O', 1 | 4) | (b'V', 2) | (b'z' | b'v', 4) => {
            PatternToken::Zone(letter, count)
        }
        (b'z' | b'v', ..4) => {
            return Err(Error::invalid("short names of time zones are ambiguous")
                .with_hint("write zzzz for the full name, VV for the id or XXX for the offset"));
        }
        _ => return Err(needs_quotes(&char::from(letter).to_string().repeat(count))),
    })
}

fn needs_quotes(part: &str) -> Error {
    Error::invalid(format!("{} stands for no part of a timestamp", excerpt(part)))
        .with_hint("put plain text in single quotes, as in yyyy-MM-dd'T'HH:mm")
}

/// The words that `count` of `letter` stand for, each with its number.
pub(super) fn words(letter: u8, count: usize) -> impl Iterator<Item = (i64, &'static str)> {
    let (first, words): (i64, &[&str]) = match (letter, count) {
        (b'M', _) => (1, &MONTHS),
        (b'E', _) => (1, &WEEKDAYS),
        (b'G', 4) => (0, &["Before Christ", "Anno Domini"]),
        (b'G', _) => (0, &["BC", "AD"]),
        (b'Q', 3) => (1, &["Q1", "Q2", "Q3", "Q4"]),
        (b'Q', _) => (1, &["1st quarter", "2nd quarter", "3rd quarter", "4th quarter"]),
        _ => (0, &["AM", "PM"]),
    };
    let size = match count {
        4 => usize::MAX,
        5 => 1,
        _ => 3,
    };
    (first..).zip(words.iter().map(move |word| &word[..word.len().min(size)]))
}
