//! Explains a failed parse.
//!
//! pest reports neither the exact offending token nor the open rules, so the same grammar is walked
//! again. The error is at the first token that no statement can continue with. Small repairs are
//! then tried there, and the one that parses furthest decides the message.

pub(super) mod ahead;
mod expected;
mod habits;
mod repairs;
mod rules;
mod stack;
mod walk;

use std::collections::VecDeque;

use super::scanner::{Token, TokenKind, Tokens};
use crate::error::{Error, ErrorKind, Span};
use crate::limits;
use expected::{Expectation, ExpectedItem};
use repairs::Repairs;
use rules::{GrammarRules, RULES};
use walk::{GrammarWalk, ParseExtent};

/// How many tokens before the offending one may hold the cause. A misspelt keyword often parses as
/// a name, and the error shows a little later.
const LOOK_BACK: usize = 3;

/// The most rules that an error shows.
const SHOWN_RULES: usize = 16;

/// The most characters of a token that a message quotes.
const SHOWN_CHARACTERS: usize = 40;

/// The error for `text`, which pest gave up on near `rough_offset`.
pub(super) fn diagnose(text: &str, rough_offset: usize) -> Error {
    ParseFailure::find(text).map(ParseFailure::explain).unwrap_or_else(|| {
        let span = token_span(text, rough_offset);
        error(format!("mismatched input {}", quoted(text, span)), span, vec!["parse".to_owned()])
    })
}

/// Whether the grammar walk accepts `text` as a statement, if it can tell.
#[cfg(test)]
pub(super) fn accepts(text: &str) -> Option<bool> {
    let mut steps = limits::DIAGNOSIS_STEPS;
    Some(GrammarWalk::reach(RULES.as_ref()?, text, &mut steps)? == ParseExtent::Whole)
}

/// The position at which parsing fails.
struct ParseFailure<'a> {
    rules: &'static GrammarRules,
    text: &'a str,
    /// The offending token; empty at the end of the text.
    span: Span,
    /// The last few tokens before it.
    before: VecDeque<Token>,
    expected: Vec<Expectation<'static>>,
    rule_stack: Vec<String>,
}

impl<'a> ParseFailure<'a> {
    fn find(text: &'a str) -> Option<Self> {
        let rules = RULES.as_ref()?;
        let mut steps = limits::DIAGNOSIS_STEPS;
        let ParseExtent::Offset(offset) = GrammarWalk::reach(rules, text, &mut steps)? else {
            return None;
        };
        let mut before = VecDeque::new();
        for token in Tokens::new(text).significant().take_while(|it| it.span.start < offset) {
            if before.len() == LOOK_BACK {
                before.pop_front();
            }
            before.push_back(token);
        }
        let attempts = GrammarWalk::attempts(rules, text, offset);
        let expected = expected::expectations(&attempts, offset);
        let rule_stack = stack::rule_stack(rules, text, &attempts, offset);
        Some(ParseFailure {
            rules,
            text,
            span: token_span(text, offset),
            before,
            expected,
            rule_stack,
        })
    }

    fn token(&self) -> &'a str {
        &self.text[self.span.start..self.span.end]
    }

    fn wants(&self, wanted: &ExpectedItem) -> bool {
        self.expected.iter().any(|it| it.wanted == *wanted)
    }

    fn wants_name(&self) -> bool {
        self.wants(&ExpectedItem::Name) || self.wants(&ExpectedItem::Expression)
    }

    fn explain(self) -> Error {
        if let Some(error) = self.unclosed().or_else(|| self.malformed_name()) {
            return error;
        }
        let mut repairs = Repairs::new(&self);
        let hint = (repairs.reserved_word())
            .or_else(|| habits::hint(&self))
            .or_else(|| repairs.misspelt_keyword());
        // Once the cause is known, suggesting a token that merely makes the text parse would
        // mislead.
        let error = (repairs.missing_bracket())
            .or_else(|| if hint.is_none() { repairs.missing_or_extra() } else { None })
            .unwrap_or_else(|| self.mismatch());
        hint.into_iter().fold(error, Error::with_hint)
    }

    fn error(&self, message: String, span: Span) -> Error {
        error(message, span, self.rule_stack.clone())
    }

    fn mismatch(&self) -> Error {
        let (token, expected) = (quoted(self.text, self.span), expected::in_words(&self.expected));
        self.error(format!("mismatched input {token} expecting {expected}"), self.span)
    }

    fn unclosed(&self) -> Option<Error> {
        // The slash of an unclosed comment may have parsed as a division.
        let here = Tokens::starting_at(self.text, self.span.start).next();
        let what =
            self.before.back().copied().into_iter().chain(here).find_map(|it| match it.kind {
                TokenKind::UnterminatedString => Some("string"),
                TokenKind::UnterminatedComment => Some("comment"),
                _ => None,
            })?;
        let opening = Span::new(self.span.start, self.text.ceil_char_boundary(self.span.start + 1));
        Some(self.error(format!("this {what} is never closed"), opening))
    }

    /// Oracle reads these words as names before it objects, so its position is that of the next token.
    fn malformed_name(&self) -> Option<Error> {
        let token = Tokens::starting_at(self.text, self.span.start).next()?;
        if token.kind != TokenKind::Word || !self.wants_name() {
            return None;
        }
        let word = quoted(self.text, self.span);
        let next = token_span(self.text, self.span.end);
        if self.token().eq_ignore_ascii_case("mr_counter") {
            return Some(
                self.error(format!("{word} is a reserved word and cannot be a name"), next),
            );
        }
        if self.token().starts_with(char::is_alphabetic) {
            return None;
        }
        let error = self.error(format!("Identifiers must start with a letter: {word}"), next);
        Some(self.field_quoting_hint().into_iter().fold(error, Error::with_hint))
    }

    /// Any text can name a field of a path, if it is quoted.
    fn field_quoting_hint(&self) -> Option<String> {
        let is_field =
            self.before.back()?.text(self.text) == "." && self.wants(&ExpectedItem::String);
        (is_field && self.token().len() <= SHOWN_CHARACTERS)
            .then(|| format!("put the field's name in quotes: .\"{}\"", self.token()))
    }
}

fn error(message: String, span: Span, mut rules: Vec<String>) -> Error {
    if rules.len() > SHOWN_RULES {
        rules.splice(SHOWN_RULES / 2..=rules.len() - SHOWN_RULES / 2, ["...".to_owned()]);
    }
    Error::new(ErrorKind::Syntax, message).at(span).with_rule_stack(rules)
}

/// The first token from `offset` on, or else the end of the text.
fn token_span(text: &str, offset: usize) -> Span {
    let token = Tokens::starting_at(text, offset).significant().next();
    token.map_or(Span::new(text.len(), text.len()), |token| token.span)
}

/// A token for a message: short, and with nothing in it that a terminal would act on.
fn quoted(text: &str, span: Span) -> String {
    let token = &text[span.start..span.end];
    if token.is_empty() {
        return "'<EOF>'".to_owned();
    }
    let mut shown = String::new();
    for character in token.chars().take(SHOWN_CHARACTERS) {
        match character {
            '"' | '\'' | '\\' => shown.push(character),
            _ => shown.extend(character.escape_debug()),
        }
    }
    let cut = if token.chars().nth(SHOWN_CHARACTERS).is_some() { "..." } else { "" };
    format!("'{shown}{cut}'")
}
