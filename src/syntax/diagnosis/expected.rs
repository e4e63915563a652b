//! Summarises the expected tokens, so that a message needs no long list.

use std::fmt;

use pest_meta::ast::RuleType;

use super::rules::{Pattern, Rule};
use super::walk::Attempt;

/// The most things that a message lists.
const LISTED: usize = 7;

/// Something that could have stood at the place of an error.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Wanted {
    /// A keyword, or a phrase that counts as one.
    Keyword(String),
    /// Punctuation.
    Symbol(String),
    Statement,
    Expression,
    Operator,
    Type,
    Name,
    Variable,
    String,
    Number,
    WholeNumber,
    End,
}

/// What was expected, and by which rules.
pub struct Expectation<'g> {
    pub wanted: Wanted,
    /// Outermost first.
    pub rule_stack: Vec<&'g str>,
}

/// One name for all the tokens that can start `rule`.
fn summary(rule: &Rule) -> Option<Wanted> {
    Some(match rule.name.as_str() {
        "statement" => Wanted::Statement,
        "condition" | "operand" | "path" | "leading_operand" | "leading_path" => Wanted::Expression,
        "test"
        | "null_test"
        | "step"
        | "arithmetic_operator"
        | "additive_operator"
        | "multiplicative_operator"
        | "concat"
        | "OR" => Wanted::Operator,
        "type_definition" => Wanted::Type,
        "id" | "table_id" | "field_name" | "index_name" | "table_alias" | "json_counter_path" => {
            Wanted::Name
        }
        "variable" => Wanted::Variable,
        "DSTRING" | "SSTRING" => Wanted::String,
        "number" => Wanted::Number,
        "INT_CONSTANT" | "signed_int" => Wanted::WholeNumber,
        _ => return None,
    })
}

/// The distinct expectations of the attempts at `offset`.
pub fn expectations<'g>(attempts: &[Attempt<'g>], offset: usize) -> Vec<Expectation<'g>> {
    let mut all: Vec<Expectation<'g>> = Vec::new();
    for expectation in attempts.iter().filter_map(|attempt| expectation(attempt, offset)) {
        if all.iter().all(|known| known.wanted != expectation.wanted) {
            all.push(expectation);
        }
    }
    if all.iter().any(|it| it.wanted == Wanted::Operator) {
        // These can also continue an expression, though their rules do not show it.
        all.retain(|it| !matches!(it.wanted.text(), Some("(" | "AND")));
    }
    // Any name can be continued, and any column could be a counter's path, so listing these is no
    // help.
    let wants_type = all.iter().any(|it| it.wanted == Wanted::Type);
    all.retain(|it| match it.rule_stack.last().copied() {
        Some(
            "namespace_name" | "table_name" | "table_reference" | "name_path" | "json_counter_path",
        ) => it.wanted.text().is_none(),
        Some("json_counter_definition") => !wants_type,
        _ => true,
    });
    all
}

fn expectation<'g>(attempt: &Attempt<'g>, offset: usize) -> Option<Expectation<'g>> {
    let mut open = attempt.open.iter().enumerate();
    let summed_up = open.find_map(|(level, &(rule, start))| {
        summary(rule).filter(|_| start == offset).map(|wanted| (wanted, level + 1))
    });
    let (wanted, levels) = match summed_up {
        Some(summed_up) => summed_up,
        None => (single(attempt)?, attempt.open.len()),
    };
    let shown = attempt.open[..levels].iter().filter(|(rule, _)| rule.kind == RuleType::Normal);
    Some(Expectation { wanted, rule_stack: shown.map(|(rule, _)| rule.name.as_str()).collect() })
}

fn single(attempt: &Attempt<'_>) -> Option<Wanted> {
    let pattern = match attempt.token {
        Pattern::End => return Some(Wanted::End),
        Pattern::Rule(_) => &attempt.open.last()?.0.body,
        literal => literal,
    };
    let text = spelling(pattern)?;
    Some(if text.starts_with(char::is_alphabetic) {
        Wanted::Keyword(text)
    } else {
        Wanted::Symbol(text)
    })
}

/// The first way to write a token.
fn spelling(pattern: &Pattern) -> Option<String> {
    match pattern {
        Pattern::Text(text) | Pattern::TextInAnyCase(text) => Some(text.clone()),
        Pattern::Choice(alternatives) => spelling(alternatives.first()?),
        Pattern::Sequence(parts) => Some(
            parts
                .iter()
                .filter_map(spelling)
                .filter(|it| !it.is_empty())
                .collect::<Vec<_>>()
                .join(" "),
        ),
        _ => None,
    }
}

/// `A, B or C`
pub fn in_words(expected: &[Expectation<'_>]) -> String {
    let mut words: Vec<String> = expected.iter().map(|it| it.wanted.to_string()).collect();
    if words.len() > LISTED {
        // Alternatives come from the innermost rule outwards, so the last ones close something.
        words.splice(LISTED - 3..words.len() - 2, ["...".to_owned()]);
    }
    match words.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} or {last}", rest.join(", ")),
        _ => words.concat(),
    }
}

impl Wanted {
    /// Its text, if there is only one.
    pub fn text(&self) -> Option<&str> {
        match self {
            Wanted::Keyword(text) | Wanted::Symbol(text) => Some(text),
            _ => None,
        }
    }
}

impl fmt::Display for Wanted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Wanted::Keyword(keyword) => keyword,
            Wanted::Symbol(symbol) => return write!(f, "'{symbol}'"),
            Wanted::Statement => "a statement",
            Wanted::Expression => "an expression",
            Wanted::Operator => "an operator",
            Wanted::Type => "a type",
            Wanted::Name => "a name",
            Wanted::Variable => "a variable",
            Wanted::String => "a string",
            Wanted::Number => "a number",
            Wanted::WholeNumber => "a whole number",
            Wanted::End => "the end of the statement",
        })
    }
}
