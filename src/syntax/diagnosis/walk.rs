//! Matches text against the grammar as pest does, but notes where tokens fail to match.

use pest_meta::ast::RuleType;

use super::rules::{GrammarRule, GrammarRules, Pattern};
use crate::limits;

/// Patterns open at once: enough for the deepest statement, and well within a thread's stack.
const DEPTH: usize = 32 * limits::NESTING;

/// How far a text parses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ParseExtent {
    /// Parsing fails at the token with this offset.
    Offset(usize),
    /// The text is a statement.
    Whole,
}

/// A token that would have been accepted.
pub struct Attempt<'g> {
    /// A literal, an atomic rule or the end.
    pub token: &'g Pattern,
    /// The rules that were open, outermost first, each with the offset at which it began.
    pub open: Vec<(&'g GrammarRule, usize)>,
    /// How many of them were open before any choice was made at this token.
    pub committed: usize,
}

pub struct GrammarWalk<'g, 't> {
    rules: &'g GrammarRules,
    text: &'t str,
    /// Zero once either limit is reached, after which nothing matches.
    steps_left: usize,
    depth: usize,
    /// Inside a token, nothing is skipped.
    in_token: bool,
    /// Inside a token or a negative lookahead, failures are not recorded as expectations.
    muted: bool,
    open: Vec<(&'g GrammarRule, usize)>,
    /// How many rules were open at the first choice that began at the watched offset.
    first_choice: Option<usize>,
    furthest: usize,
    /// The offset at which attempts are recorded.
    watched: Option<usize>,
    attempts: Vec<Attempt<'g>>,
}

impl<'g, 't> GrammarWalk<'g, 't> {
    /// How far `text` fits, or `None` if `steps` run out first. The steps taken are deducted.
    pub fn reach(rules: &'g GrammarRules, text: &'t str, steps: &mut usize) -> Option<ParseExtent> {
        let mut walk = GrammarWalk::new(rules, text, *steps, None);
        let end = walk.pattern(&rules.start, 0);
        *steps = walk.steps_left;
        (*steps > 0)
            .then_some(end.map_or(ParseExtent::Offset(walk.furthest), |_| ParseExtent::Whole))
    }

    /// The tokens that were tried at `offset`, in the order of the grammar.
    pub fn attempts(rules: &'g GrammarRules, text: &'t str, offset: usize) -> Vec<Attempt<'g>> {
        let mut walk = GrammarWalk::new(rules, text, limits::DIAGNOSIS_STEPS, Some(offset));
        walk.pattern(&rules.start, 0);
        walk.attempts
    }

    fn new(
        rules: &'g GrammarRules,
        text: &'t str,
        steps_left: usize,
        watched: Option<usize>,
    ) -> Self {
        GrammarWalk {
            rules,
            text,
            steps_left,
            depth: 0,
            in_token: false,
            muted: false,
            open: Vec::new(),
            first_choice: None,
            furthest: 0,
            watched,
            attempts: Vec::new(),
        }
    }

    /// The end of what `pattern` matches at `at`.
    fn pattern(&mut self, pattern: &'g Pattern, at: usize) -> Option<usize> {
        if self.depth == DEPTH {
            self.steps_left = 0;
        }
        self.steps_left = self.steps_left.checked_sub(1)?;
        self.depth += 1;
        let end = match pattern {
            Pattern::Rule(index) => self.rule(pattern, &self.rules.all[*index], at),
            Pattern::Sequence(parts) => self.sequence(parts, at),
            Pattern::Choice(alternatives) => {
                self.choosing(at, |this| this.choice(alternatives, at))
            }
            Pattern::Optional(inner) => {
                self.choosing(at, |this| this.pattern(inner, at)).or(Some(at))
            }
            Pattern::Repeated(inner) => Some(self.repeated(inner, at)),
            Pattern::Ahead(inner) => self.pattern(inner, at).and(Some(at)),
            Pattern::NotAhead(inner) => {
                self.quietly(inner, at, self.in_token).map_or(Some(at), |_| None)
            }
            _ => self.terminal(pattern, at),
        };
        self.depth -= 1;
        end
    }

    /// Runs `attempt`, which tries one of several ways to go on at `at`.
    fn choosing(
        &mut self,
        at: usize,
        attempt: impl FnOnce(&mut Self) -> Option<usize>,
    ) -> Option<usize> {
        let outer = self.first_choice;
        if self.watched == Some(at) {
            self.first_choice = outer.or(Some(self.open.len()));
        }
        let end = attempt(self);
        self.first_choice = outer;
        end
    }

    fn rule(&mut self, call: &'g Pattern, rule: &'g GrammarRule, at: usize) -> Option<usize> {
        self.open.push((rule, at));
        let end = if rule.kind == RuleType::Atomic {
            self.quietly(&rule.body, at, true).or_else(|| self.fail(call, at))
        } else {
            self.pattern(&rule.body, at)
        };
        self.open.pop();
        end
    }

    fn sequence(&mut self, parts: &'g [Pattern], mut at: usize) -> Option<usize> {
        let (first, rest) = parts.split_first()?;
        at = self.pattern(first, at)?;
        for part in rest {
            at = self.skip(at);
            at = self.pattern(part, at)?;
        }
        Some(at)
    }

    fn choice(&mut self, alternatives: &'g [Pattern], at: usize) -> Option<usize> {
        for alternative in alternatives {
            if let Some(end) = self.pattern(alternative, at) {
                return Some(end);
            }
        }
        None
    }

    fn repeated(&mut self, inner: &'g Pattern, mut at: usize) -> usize {
        let mut next = at;
        while let Some(end) = self.choosing(next, |this| this.pattern(inner, next)) {
            at = end;
            next = self.skip(end);
        }
        at
    }

    fn skip(&mut self, at: usize) -> usize {
        if self.in_token { at } else { self.quietly(&self.rules.gap, at, true).unwrap_or(at) }
    }

    fn quietly(&mut self, pattern: &'g Pattern, at: usize, in_token: bool) -> Option<usize> {
        let outer = (self.muted, self.in_token);
        (self.muted, self.in_token) = (true, in_token);
        let end = self.pattern(pattern, at);
        (self.muted, self.in_token) = outer;
        end
    }

    fn terminal(&mut self, pattern: &'g Pattern, at: usize) -> Option<usize> {
        let rest = &self.text[at..];
        let length = match pattern {
            Pattern::Text(text) => rest.starts_with(text).then_some(text.len()),
            Pattern::TextInAnyCase(text) => {
                rest.get(..text.len()).filter(|it| it.eq_ignore_ascii_case(text)).map(str::len)
            }
            Pattern::Range(low, high) => {
                rest.chars().next().filter(|it| (low..=high).contains(&it)).map(char::len_utf8)
            }
            Pattern::AnyCharacter => rest.chars().next().map(char::len_utf8),
            Pattern::Start => (at == 0).then_some(0),
            _ => rest.is_empty().then_some(0),
        };
        length.map(|length| at + length).or_else(|| self.fail(pattern, at))
    }

    fn fail(&mut self, token: &'g Pattern, at: usize) -> Option<usize> {
        if !self.muted {
            self.furthest = self.furthest.max(at);
            if self.watched == Some(at) {
                self.attempts.push(Attempt {
                    token,
                    open: self.open.clone(),
                    committed: self.first_choice.unwrap_or(self.open.len()),
                });
            }
        }
        None
    }
}
