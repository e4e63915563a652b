//! Finds the cause of an error by trying small edits at its place.

use super::expected::{self, ExpectedItem};
use super::walk::{GrammarWalk, ParseExtent};
use super::{ParseFailure, SHOWN_CHARACTERS, quoted, token_span};
use crate::error::{Error, Span, closest};
use crate::limits;
use crate::syntax::keywords;

/// The edits of one failure share one budget of steps.
pub(super) struct Repairs<'f, 'a> {
    failure: &'f ParseFailure<'a>,
    steps: usize,
}

impl<'f, 'a> Repairs<'f, 'a> {
    pub fn new(failure: &'f ParseFailure<'a>) -> Self {
        Repairs { failure, steps: limits::DIAGNOSIS_STEPS }
    }

    /// How far the text parses with `replacement` in place of `span`, if that is past both the
    /// offending token and the next.
    fn attempt(&mut self, span: Span, replacement: &str) -> Option<ParseExtent> {
        let ParseFailure { rules, text, .. } = *self.failure;
        if self.steps == 0 {
            return None;
        }
        let edited = format!("{} {replacement} {}", &text[..span.start], &text[span.end..]);
        match GrammarWalk::reach(rules, &edited, &mut self.steps)? {
            ParseExtent::Whole => Some(ParseExtent::Whole),
            ParseExtent::Offset(offset) => {
                let offset = text.len().checked_sub(edited.len() - offset)?;
                let next = token_span(text, self.failure.span.end);
                (offset > next.start).then_some(ParseExtent::Offset(offset))
            }
        }
    }

    /// The error, if inserting a closing bracket here leaves only the last token wrong. That token
    /// is then most likely the same bracket, misplaced.
    pub fn missing_bracket(&mut self) -> Option<Error> {
        let text = self.failure.text;
        self.missing(|wanted, reach| {
            let is_last =
                |offset| token_span(text, token_span(text, offset).end).start == text.len();
            matches!(wanted.text(), Some(")" | "]" | "}"))
                && !matches!(reach, ParseExtent::Offset(offset) if !is_last(offset))
        })
    }

    /// The error, if inserting or deleting one token makes the text parse.
    pub fn missing_or_extra(&mut self) -> Option<Error> {
        let failure = self.failure;
        self.missing(|_, reach| reach == ParseExtent::Whole).or_else(|| {
            self.attempt(failure.span, "").filter(|reach| *reach == ParseExtent::Whole)?;
            let token = quoted(failure.text, failure.span);
            let expected = expected::in_words(&failure.expected);
            Some(
                failure
                    .error(format!("extraneous input {token} expecting {expected}"), failure.span),
            )
        })
    }

    /// The error, if exactly one of the expected tokens `mends` the text when it is put in.
    fn missing(&mut self, mends: impl Fn(&ExpectedItem, ParseExtent) -> bool) -> Option<Error> {
        let failure = self.failure;
        let gap = Span::new(failure.span.start, failure.span.start);
        // Where a name is allowed, any keyword would parse as one.
        let candidates = failure.expected.iter();
        let mut mending = candidates
            .filter(|it| !(failure.wants_name() && matches!(it.wanted, ExpectedItem::Keyword(_))))
            .filter(|it| {
                let reach = it.wanted.text().and_then(|text| self.attempt(gap, text));
                reach.is_some_and(|reach| mends(&it.wanted, reach))
            });
        let missing = mending.next().filter(|_| mending.next().is_none())?;
        let message =
            format!("missing {} at {}", missing.wanted, quoted(failure.text, failure.span));
        Some(failure.error(message, failure.span))
    }

    /// A hint, if the offending word or one just before it is a misspelt keyword.
    pub fn misspelt_keyword(&mut self) -> Option<String> {
        let failure = self.failure;
        let earlier = failure.before.iter().rev().map(|token| token.span);
        [failure.span].into_iter().chain(earlier).find_map(|it| self.misspelling(it))
    }

    /// A hint, if the offending word is reserved and a name would do in its place.
    pub fn reserved_word(&mut self) -> Option<String> {
        let failure = self.failure;
        let word = keywords().iter().find(|it| it.eq_ignore_ascii_case(failure.token()))?;
        if !failure.wants_name() || self.attempt(failure.span, "name")? != ParseExtent::Whole {
            return None;
        }
        let plain = || format!("{word} is a reserved word and cannot be a name");
        Some(failure.field_quoting_hint().unwrap_or_else(plain))
    }

    fn misspelling(&mut self, span: Span) -> Option<String> {
        let typed = &self.failure.text[span.start..span.end];
        if !(3..=SHOWN_CHARACTERS).contains(&typed.len()) || !typed.starts_with(char::is_alphabetic)
        {
            return None;
        }
        // A short word is close to many keywords, so the correction must make the whole statement
        // parse.
        let enough = if typed.len() > 3 { ParseExtent::Offset(0) } else { ParseExtent::Whole };
        let near = keywords().iter().filter(|it| **it != typed && closest(typed, [it]).is_some());
        let fitting: Vec<_> = near.filter(|it| self.attempt(span, it) >= Some(enough)).collect();
        let keyword = closest(typed, fitting)?;
        Some(if keyword.eq_ignore_ascii_case(typed) {
            format!("the names of functions are in lower case: write {keyword}")
        } else if span == self.failure.span {
            format!("did you mean {keyword}?")
        } else {
            format!("did you mean {keyword} instead of {typed}?")
        })
    }
}
