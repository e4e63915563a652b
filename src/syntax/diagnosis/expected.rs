//! Summarises the expected tokens, so that a message needs no long list.

use std::fmt;

use pest_meta::ast::RuleType;

use super::rules::{GrammarRule, Pattern};
use super::walk::Attempt;

/// The most things that a message lists.
const LISTED: usize = 7;

/// Something that could have stood at the place of an error.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ExpectedItem {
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
    pub wanted: ExpectedItem,
    /// Outermost first.
    pub rule_stack: Vec<&'g str>,
}

/// One name for all the tokens that can start `rule`.
fn summary(rule: &GrammarRule) -> Option<ExpectedItem> {
    Some(match rule.name.as_str() {
        "statement" => ExpectedItem::Statement,
        "condition" | "operand" | "path" | "leading_operand" | "leading_path" => {
            ExpectedItem::Expression
        }
        "test"
        | "null_test"
        | "step"
        | "arithmetic_operator"
        | "additive_operator"
        | "multiplicative_operator"
        | "concat"
        | "OR" => ExpectedItem::Operator,
        "type_definition" => ExpectedItem::Type,
        "id" | "table_id" | "field_name" | "index_name" | "table_alias" | "json_counter_path" => {
            ExpectedItem::Name
        }
        "variable" => ExpectedItem::Variable,
        "DSTRING" | "SSTRING" => ExpectedItem::String,
        "number" => ExpectedItem::Number,
        "INT_CONSTANT" | "signed_int" => ExpectedItem::WholeNumber,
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
    if all.iter().any(|it| it.wanted == ExpectedItem::Operator) {
        // These can also continue an expression, though their rules do not show it.
        all.retain(|it| !matches!(it.wanted.text(), Some("(" | "AND")));
    }
    // Any name can be continued, and any column could be a counter's path, so listing these is no
    // help.
    let wants_type = all.iter().any(|it| it.wanted == ExpectedItem::Type);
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

fn single(attempt: &Attempt<'_>) -> Option<ExpectedItem> {
    let pattern = match attempt.token {
        Pattern::End => return Some(ExpectedItem::End),
        Pattern::Rule(_) => &attempt.open.last()?.0.body,
        literal => literal,
    };
    let text = spelling(pattern)?;
    Some(if text.starts_with(char::is_alphabetic) {
        ExpectedItem::Keyword(text)
    } else {
        ExpectedItem::Symbol(text)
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

impl ExpectedItem {
    /// Its text, if there is only one.
    pub fn text(&self) -> Option<&str> {
        match self {
            ExpectedItem::Keyword(text) | ExpectedItem::Symbol(text) => Some(text),
            _ => None,
        }
    }
}

impl fmt::Display for ExpectedItem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            ExpectedItem::Keyword(keyword) => keyword,
            ExpectedItem::Symbol(symbol) => return write!(f, "'{symbol}'"),
            ExpectedItem::Statement => "a statement",
            ExpectedItem::Expression => "an expression",
            ExpectedItem::Operator => "an operator",
            ExpectedItem::Type => "a type",
            ExpectedItem::Name => "a name",
            ExpectedItem::Variable => "a variable",
            ExpectedItem::String => "a string",
            ExpectedItem::Number => "a number",
            ExpectedItem::WholeNumber => "a whole number",
            ExpectedItem::End => "the end of the statement",
        })
    }
}
